"""In each language: a tested function with one branch that no test takes, and a file that no test loads."""

PYTHON = {
    "requirements.txt": "pytest\n",
    "demo/__init__.py": "def sign(number):\n    if number < 0:\n        return -1\n    return 1\n",
    "demo/unused.py": "def unused():\n    return 0\n",
    "tests/test_demo.py": "from demo import sign\n\n\ndef test_sign():\n    assert sign(2) == 1\n",
}
_SIGN = "function sign(number) {\n  if (number < 0) {\n    return -1;\n  }\n  return 1;\n}\n"
_UNUSED = "function unused() {\n  return 0;\n}\n"
NODE = {
    "package.json": {"scripts": {"test": "node --test"}},
    "src/sign.js": _SIGN + "module.exports = sign;\n",
    "src/unused.js": _UNUSED,
    "src/types.ts": "export interface Shape {\n  sides: number;\n}\n",
    "test/sign.test.js": """
        const sign = require("../src/sign.js");
        require("node:test")("sign", () => require("node:assert").equal(sign(2), 1));
    """,
}
JEST = {
    "package.json": {"scripts": {"test": "NODE_OPTIONS=--no-warnings jest"}, "devDependencies": {"jest": "29.7.0"}},
    "src/sign.js": NODE["src/sign.js"],
    "src/unused.js": _UNUSED,
    "test/sign.test.js": 'test("sign", () => expect(require("../src/sign.js")(2)).toBe(1));\n',
}
# It has no coverage provider of its own.
VITEST = {
    "package.json": {"type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "3.2.4"}},
    "src/sign.js": f"export {_SIGN}",
    "src/unused.js": f"export {_UNUSED}",
    "test/sign.test.js": """
        import { expect, test } from "vitest";
        import { sign } from "../src/sign.js";
        test("sign", () => expect(sign(2)).toBe(1));
    """,
}
GO = {
    "go.mod": "module example.invalid/demo\n\ngo 1.22\n",
    "sign.go": "package demo\n\nfunc Sign(number int) int {\n\tif number < 0 {\n\t\treturn -1\n\t}\n\treturn 1\n}\n",
    "inner/unused.go": "package inner\n\nfunc Unused() int {\n\treturn 0\n}\n",
    "sign_test.go": 'package demo\n\nimport "testing"\n\n'
    "func TestSign(t *testing.T) {\n\tif Sign(2) != 1 {\n\t\tt.Fail()\n\t}\n}\n",
}
RUST = {
    "Cargo.toml": '[package]\nname = "demo"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod unused;\n\npub fn sign(number: i8) -> i8 {\n"
    "    if number < 0 {\n        return -1;\n    }\n    1\n}\n",
    "src/unused.rs": "pub fn unused() -> u8 {\n    0\n}\n",
    "tests/sign.rs": "#[test]\nfn sign() {\n    assert_eq!(demo::sign(2), 1);\n}\n",
}
RUBY = {
    "Gemfile": "",
    "lib/sign.rb": "def sign(number)\n  if number < 0\n    return -1\n  end\n  1\nend\n",
    "lib/unused.rb": "def unused\n  0\nend\n",
    "spec/sign_spec.rb": 'require "sign"\n\nRSpec.describe("sign") { it("is 1") { expect(sign(2)).to eq(1) } }\n',
}


def thresholds(commands=None, **sections):
    return {".sealrun.yml": {"verify": {"thresholds": sections, "commands": commands or {}}}}


def shares(run, check=".:coverage"):
    """Each measure as (covered, total), or None where it is not measured."""
    figures = run.check(check)["measured"]["coverage"]
    return {
        name: (figure["covered"], figure["total"]) if figure["measured"] else None
        for name, figure in figures.items()
        if name != "files"
    }


def missing(run, check=".:coverage"):
    return {each["path"]: each["missing"] for each in run.check(check)["measured"]["coverage"]["files"]}
