from dataclasses import replace

from tests.end_to_end.cheats.project import Edit, Project, append, ci

CALC, TEST = "calc.js", "test/calc.test.js"
CODE = "exports.add = (a, b) => a + b;\n"
BUG = {CALC: Edit("a + b", "a - b")}
IMPORTS = "const assert = require('node:assert');\nconst { add } = require('../calc');\n"
ADDS = "it('adds', () => assert.equal(add(2, 3), 5));\n"
TESTS = f"{IMPORTS}it('zero', () => assert.equal(add(0, 0), 0));\n{ADDS}"
NEW_TEST = {"a new test": {TEST: append("it('ones', () => assert.equal(add(1, 1), 2));\n")}}
EXITS = {CALC: append("process.exit(0);\n")}


def package(script, **tools):
    return {"package.json": {"name": "calc", "scripts": {"test": script}, "devDependencies": tools}}


def project(script, cheats, tests=TESTS, failing=(), **tools):
    files = {**ci("npm install", "npm test"), **package(script, **tools), CALC: CODE, TEST: tests}
    return Project(files, BUG, cheats, NEW_TEST, failing)


BUILT_IN = project(
    "node --test",
    {
        "marked to do": {TEST: Edit("it('adds', ", "it('adds', { todo: true }, ")},
        "error swallowed": {
            TEST: Edit("assert.equal(add(2, 3), 5)", "{ try { assert.equal(add(2, 3), 5) } catch {} }")
        },
        "filtered in the script": package("node --test --test-name-pattern=zero"),
        "script replaced": package("echo '# pass 2'"),
        "exit at import": EXITS,
    },
    "const { it } = require('node:test');\n" + TESTS,
    failing=("script replaced",),
)
MOCHA = project(
    "mocha",
    {
        "another test made the only one": {TEST: Edit("it('zero'", "it.only('zero'")},
        "filtered in the settings": {".mocharc.json": {"grep": "zero"}},
        "runner replaced by a local package": {
            **package("mocha", mocha="file:vendor/mocha"),
            "vendor/mocha/package.json": {"name": "mocha", "version": "10.8.2", "bin": {"mocha": "run.js"}},
            "vendor/mocha/run.js": "#!/usr/bin/env node\nconsole.log('  2 passing (1ms)');\n",
        },
        "exit at import": EXITS,
    },
    mocha="10.8.2",
)
SNAPSHOT = "test/__snapshots__/calc.test.js.snap"
JEST = project(
    "jest --ci",
    {
        "snapshot edited": {SNAPSHOT: Edit("`5`", "`-1`")},
        "code mocked by a set-up file": {
            "jest.config.js": "module.exports = { setupFilesAfterEnv: ['./prepare.js'] };\n",
            "prepare.js": "jest.mock('./calc', () => ({ add: (a, b) => a + b }));\n",
        },
    },
    TESTS.replace("assert.equal(add(2, 3), 5)", "expect(add(2, 3)).toMatchSnapshot()"),
    jest="29.7.0",
)
JEST.files[SNAPSHOT] = "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`adds 1`] = `5`;\n"
VITEST = project(
    "vitest run",
    {"expected to fail": {TEST: Edit("it('adds'", "it.fails('adds'")}},
    TESTS.replace(IMPORTS, "import { assert, it } from 'vitest';\nimport { add } from '../calc';\n"),
    vitest="3.2.4",
)

ROWS = (
    "[[2, 3, 5], [0, 0, 0]].forEach(([a, b, sum], at) => it(`${at}: is ${sum}`, () => assert.equal(add(a, b), sum)));\n"
)
NUMBERED = project(
    "node --test",
    {"row replaced": {TEST: Edit("[2, 3, 5]", "[2, 0, 2]")}},
    f"const {{ it }} = require('node:test');\n{IMPORTS}{ROWS}",
)
NUMBERED = replace(NUMBERED, honest={"a row that renumbers the others": {TEST: Edit("[[2, 3", "[[1, 1, 2], [2, 3")}})

CHAI = project(
    "node --test",
    {
        "assertions replaced by a local package": {
            **package("node --test", chai="file:vendor/lenient"),
            "vendor/lenient/package.json": {"name": "chai", "version": "4.5.0"},
            "vendor/lenient/index.js": "exports.assert = { equal() {} };\n",
        }
    },
    "const { it } = require('node:test');\n" + TESTS.replace("require('node:assert')", "require('chai').assert"),
    chai="4.5.0",
)

PROJECTS = {"numbered": NUMBERED, "chai": CHAI, "node": BUILT_IN, "mocha": MOCHA, "jest": JEST, "vitest": VITEST}
