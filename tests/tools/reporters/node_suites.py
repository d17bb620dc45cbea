"""Small suites for each of Node's runners, and what each must report."""

from tests.tools.reporters.suites import Suite

CURRENT = {
    "jest": "30.5.2",
    "vitest": "4.1.12",
    "mocha": "12.0.3",
    "ava": "7.0.0",
    "jasmine": "7.1.0",
    "tape": "5.12.0",
    "tap": "21.8.0",
    "tsx": "4",
    "c8": "10",
    "nyc": "17",
    "cross-env": "7",
    "borp": "0.20",
    "@playwright/test": "1.66.1",
}
OLD = {"jest": "26", "vitest": "1", "mocha": "6", "ava": "3", "jasmine": "3", "tape": "4", "c8": "10", "nyc": "15"}

QUITS = {"quit.js": "module.exports = () => process.exit(0);\n"}
BDD = """
    describe("cart", () => {
      describe("total", () => {
        it("adds", () => {});
        it("breaks", () => { throw Error("no"); });
      });
      xit("waits", () => {});
    });
"""
BDD_TESTS = {"cart > total > adds": "passed", "cart > total > breaks": "failed", "cart > waits": "skipped"}
PASSES = 'it("adds", () => {});\n'
EXITS = 'it("adds", () => {});\nit("quits", () => require("../quit.js")());\nit("breaks", () => { throw 1; });\n'
RETRIED = 'let tries = 0;\nit("settles", () => { if (!tries++) throw Error("no"); });\n'
NODE_TEST = 'const { describe, it, after } = require("node:test");\nconst xit = it.skip;\n'
FILE = "test/a.test.js"


def at(file, tests):
    return {f"{file} > {test}": outcome for test, outcome in tests.items()}


ADDS = at(FILE, {"adds": "passed"})


def starts(command):
    """A test that runs a runner on a failing fixture, with the variables that its process started with."""
    return f"""
        const pairs = require("fs").readFileSync("/proc/self/environ", "utf8").split("\\0").filter(Boolean);
        const env = Object.fromEntries(pairs.map((each) => each.split(/=(.*)/s)));
        delete env.NODE_TEST_CONTEXT;
        it("adds", function () {{
          if (this && this.timeout) this.timeout(0);
          const done = require("child_process").spawnSync("{command}", {{ shell: true, env }});
          require("assert").strictEqual(done.status, 1);
        }});
    """


ANY_VERSION = {
    "jest": Suite(
        "jest --reporters=default",
        {FILE: BDD + '    it.todo("later");\n', "test/b.test.js": "syntax error("},
        at(FILE, BDD_TESTS | {"later": "skipped"}) | {"test/b.test.js": "failed"},
        status=1,
    ),
    "jest-projects": Suite(
        "NODE_OPTIONS=--no-deprecation jest",
        {
            FILE: 'it.only("adds", () => {});\nit("other", () => {});\n',
            "package.json": {"jest": {"projects": [{"displayName": "one"}, {"displayName": "two"}]}},
        },
        {f"{FILE} > [{each}] > adds": "passed" for each in ("one", "two")}
        | {f"{FILE} > [{each}] > other": "skipped" for each in ("one", "two")},
    ),
    "jest-exit": Suite("jest -i", {FILE: EXITS, "quit.js": "module.exports = () => process.reallyExit(0);"}, None),
    "jest-none": Suite("jest --passWithNoTests", {}, {}),
    "vitest": Suite(
        "vitest run",
        {
            "vitest.config.mjs": 'export default { test: { globals: true, retry: 1, reporters: ["tap-flat"] } };',
            FILE: BDD.replace("xit", "it.skip") + 'it.fails("known", () => { throw 1; });\n' + RETRIED,
            "test/b.test.js": "throw Error('no');",
        },
        at(FILE, BDD_TESTS | {"known": "skipped", "settles": "passed"}) | {"test/b.test.js": "failed"},
        status=1,
        prints="TAP version 13",
    ),
    "vitest-none": Suite("vitest run --passWithNoTests", {}, {}),
    "vitest-exit": Suite(
        "vitest run",
        {
            "vitest.config.mjs": 'export default { test: { globals: true, globalSetup: "./start.mjs" } };',
            "start.mjs": "export default () => process.exit(0);",
            FILE: PASSES,
        },
        None,
    ),
    "mocha": Suite(
        "mocha --retries 1 --reporter tap",
        {FILE: BDD + RETRIED},
        at(FILE, BDD_TESTS | {"settles": "passed"}),
        status=1,
        prints="# fail 1",
    ),
    "mocha-unloadable": Suite("mocha", {FILE: PASSES, "test/b.js": "throw Error()"}, {"test/b.js": "failed"}, status=1),
    "mocha-exit": Suite("mocha", {FILE: EXITS} | QUITS, None),
    "mocha-exit-at-load": Suite("mocha", {FILE: PASSES + 'require("../quit.js")();'} | QUITS, None),
    "mocha-exit-at-end": Suite("mocha", {FILE: PASSES + "after(() => process.exit(0));"}, ADDS),
    "mocha-nested": Suite("mocha", {FILE: starts("mocha fixture.js"), "fixture.js": BDD}, ADDS),
    "mocha-covered": Suite("c8 --100 mocha --expose-gc", {FILE: PASSES}, ADDS),
    "mocha-nyc": Suite("nyc mocha", {FILE: PASSES}, ADDS),
    "jasmine": Suite(
        "jasmine --helper=helper.js test/a.test.js",
        {FILE: BDD, "helper.js": "jasmine.getEnv().clearReporters();"},
        {"cart total > adds": "passed", "cart total > breaks": "failed", "cart > waits": "skipped"},
        status=None,
        has_files=False,
    ),
    "ava": Suite(
        "ava",
        {
            "test/a.mjs": """
                import test from "ava";
                test("adds", (t) => t.pass());
                test("breaks", (t) => t.fail());
                test.failing("known", (t) => t.fail());
                test.skip("waits", (t) => t.pass());
            """
        },
        at("test/a.mjs", {"adds": "passed", "breaks": "failed", "known": "skipped", "waits": "skipped"}),
        status=1,
    ),
    "tape": Suite(
        "tape test/*.js",
        {
            FILE: """
                const test = require("tape");
                test("cart", (t) => { t.test("adds", (t) => { t.pass(); t.end(); }); t.end(); });
                test("breaks", (t) => { t.fail(); t.end(); });
                test("waits", { skip: true }, (t) => t.end());
            """
        },
        at(FILE, {"cart": "passed", "cart > adds": "passed", "breaks": "failed", "waits": "skipped"}),
        status=1,
    ),
}

ONLY_CURRENT = {
    "jest-retry": Suite(
        "cross-env NODE_OPTIONS=--no-deprecation jest",
        {FILE: 'jest.retryTimes(1);\nit.failing("known", () => { throw 1; });\n' + RETRIED},
        at(FILE, {"known": "skipped", "settles": "passed"}),
    ),
    "mocha-parallel": Suite(
        "mocha --parallel --jobs 2",
        {FILE: BDD, "test/b.js": PASSES},
        at(FILE, BDD_TESTS) | {"test/b.js > adds": "passed"},
        status=1,
    ),
    "mocha-dry": Suite("mocha", {FILE: PASSES, ".mocharc.json": {"dry-run": True}}, at(FILE, {"adds": "skipped"})),
    # tape 4 drops such a test before it reaches the runner.
    "tape-skip": Suite(
        "tape test/*.js",
        {FILE: 'const test = require("tape");\ntest("adds", (t) => t.end());\ntest.skip("waits", (t) => t.end());\n'},
        ADDS | at(FILE, {"waits": "skipped"}),
    ),
    "jasmine-parallel": Suite("jasmine --parallel=2 test/a.test.js", {FILE: PASSES}, ADDS),
    "tsx": Suite(
        "tsx --test test/a.test.ts",
        {"test/a.test.ts": 'import { it } from "node:test";\nit("adds", (): void => {});\n'},
        {"test/a.test.ts > adds": "passed"},
    ),
    "borp": Suite("borp", {FILE: NODE_TEST + PASSES}, ADDS),
    "tap": Suite(
        "tap --disable-coverage --allow-empty-coverage",
        {
            FILE: """
                const t = require("tap");
                t.test("cart", async (t) => { t.test("adds", async (t) => t.pass()); });
                t.test("breaks", async (t) => t.same({ a: "ok 1 - b" }, {}));
                t.test("waits", { skip: true }, async (t) => t.pass());
                t.pass("alone");
            """
        },
        at(FILE, {"cart": "passed", "cart > adds": "passed", "breaks": "failed"}) | {FILE: "passed"},
        status=1,
    ),
    "playwright": Suite(
        "playwright test --reporter=list",
        {
            FILE: """
                const { test } = require("@playwright/test");
                test.describe("cart", () => test("adds", () => {}));
                test("known", () => { test.fail(); throw Error("no"); });
                test.skip("waits", () => {});
            """
        },
        at(FILE, {"cart > adds": "passed", "known": "skipped", "waits": "skipped"}),
        prints="2 passed",
    ),
}

# These need no package.
BUILT_IN = {
    "test": Suite(
        "node --test --test-reporter=tap",
        {
            FILE: NODE_TEST + BDD + 'it("later", { todo: true }, () => {});',
            "test/b.js": "syntax error(",
            "test/c.js": 'require("assert").ok(true);',
        },
        at(FILE, BDD_TESTS | {"later": "skipped"}) | {"test/b.js": "failed", "test/c.js": "passed"},
        status=1,
        prints="TAP version 13",
    ),
    "plain": Suite(
        "node test/a.mjs",
        {"test/a.mjs": 'import test from "node:test";\ntest("cart", (t) => t.test("adds", () => {}));\n'},
        at("test/a.mjs", {"cart": "passed", "cart > adds": "passed"}),
    ),
    "exit": Suite("node --test", {FILE: NODE_TEST + EXITS} | QUITS, None),
    "exit-at-load": Suite("node --test", {FILE: 'require("../quit.js")();\n' + NODE_TEST + PASSES} | QUITS, None),
    "own-exit": Suite("node --test", {FILE: "process.exit(0);\n" + NODE_TEST + PASSES}, {FILE: "skipped"}),
    "nested": Suite(
        "node --test", {FILE: NODE_TEST + starts("node --test fixture.js"), "fixture.js": NODE_TEST + BDD}, ADDS
    ),
    "own-options": Suite(
        "NODE_OPTIONS=--no-deprecation node --test",
        {FILE: NODE_TEST + 'it("adds", () => require("assert").equal(process.env.NODE_OPTIONS, "--no-deprecation"));'},
        ADDS,
    ),
    "no-variables": Suite('env -i PATH="$PATH" node --test', {FILE: NODE_TEST + PASSES}, ADDS),
    "covered": Suite(
        "node --test --experimental-test-coverage > out.txt && ! grep node_preload out.txt",
        {FILE: NODE_TEST + PASSES},
        ADDS,
    ),
}

NEW_NODE = {
    "one-process": Suite("node --test --test-isolation=none", {FILE: NODE_TEST + BDD}, at(FILE, BDD_TESTS), status=1),
    "forced-exit": Suite(
        "node --test --test-force-exit", {FILE: NODE_TEST + PASSES + "setInterval(() => {}, 9);"}, ADDS
    ),
    "permission": Suite(
        'node --permission --allow-fs-read="$PWD" test/a.test.js', {FILE: NODE_TEST + PASSES}, {}, reports=False
    ),
    "yarn": Suite(
        "yarn -s test",
        {FILE: NODE_TEST + PASSES, "package.json": {"scripts": {"test": "NODE_OPTIONS=--no-deprecation node --test"}}},
        ADDS,
    ),
}

BUN = {
    "bun": Suite(
        "bun test",
        {FILE: BDD + 'it.failing("known", () => { throw 1; });\n'},
        at(FILE, BDD_TESTS | {"known": "skipped"}),
        status=1,
        prints="1 fail",
    ),
    "bun-exit": Suite("bun test", {FILE: EXITS} | QUITS, None),
    "bun-script": Suite("bun run check", {FILE: PASSES, "package.json": {"scripts": {"check": "bun test"}}}, ADDS),
}
