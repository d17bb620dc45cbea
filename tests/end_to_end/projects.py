"""A green project with a third-party dependency in each language, and edits that each break one check."""

PYTHON = {
    "pyproject.toml": """
        [project]
        name = "demo"
        version = "1.0"
        requires-python = ">=3.10"
        dependencies = ["six"]

        [dependency-groups]
        dev = ["pytest", "ruff", "mypy"]

        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"

        [tool.ruff]
        fix = true
        lint.select = ["F"]

        [tool.ruff.format]
        quote-style = "double"

        [tool.mypy]
        ignore_missing_imports = true
    """,
    "src/demo/__init__.py": "def double(number: int) -> int:\n    return number * 2\n",
    "tests/test_demo.py": "import six\n\nfrom demo import double\n\n\ndef test_double():\n    assert "
    "six.PY3\n    assert double(2) == 4\n",
}
PYTHON_FAULTS = {
    ".:tests": ("tests/test_bad.py", "def test_bad():\n    value = 1\n    assert value == 2\n", 3),
    ".:lint": ("src/demo/unused.py", '"""Unused."""\n\nimport os\n', 3),
    ".:format": ("src/demo/ugly.py", "A = 1\nB = 2\nC = 3\nD = 4\nE  =  5\n", 5),
    ".:types": ("src/demo/wrong.py", 'A = 1\nB: int = "two"\n', 2),
}

NODE = {
    "package.json": {
        "name": "demo",
        "version": "1.0.0",
        "type": "module",
        "scripts": {"build": "tsc", "test": "node --test"},
        "dependencies": {"is-number": "7.0.0"},
        "devDependencies": {"eslint": "9.20.0", "prettier": "3.5.0", "typescript": "5.7.3"},
    },
    ".gitignore": "dist\nnode_modules\n",
    ".prettierignore": "package-lock.json\ntsconfig.json\n",
    "tsconfig.json": """
        {
          // Comments and trailing commas are allowed here.
          "compilerOptions": { "outDir": "dist", "module": "nodenext", "strict": true, "types": [], },
          "include": ["src"],
        }
    """,
    "eslint.config.js": 'export default [{ rules: { "no-unused-vars": "error" } }];\n',
    "src/index.ts": "export const double = (value: number): number => value * 2;\n",
    "test/index.test.js": """
        import assert from "node:assert";
        import test from "node:test";
        import isNumber from "is-number";
        import { double } from "../dist/index.js";

        test("doubles", () => assert.ok(isNumber(double(2))));
    """,
}
NODE_FAULTS = {
    ".:tests": (
        "test/bad.test.js",
        'import assert from "node:assert";\nimport test from "node:test";\n\ntest("bad", '
        "() => {\n  assert.equal(1, 2);\n});\n",
        5,
    ),
    ".:lint": ("unused.js", "export const a = 1;\nconst b = 2;\n", 2),
    ".:format": ("ugly.js", "export const a = 1;\nexport const b = 2;\nexport const   c = 3;\n", 3),
}

GO = {
    "go.mod": "module example.invalid/demo\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n",
    ".golangci.yml": 'version: "2"\nlinters:\n  default: none\n  enable: [ineffassign]\n',
    "demo.go": 'package demo\n\nimport "github.com/google/uuid"\n\nfunc Nil() string { return uuid.Nil.String() }\n',
    "demo_test.go": 'package demo\n\nimport "testing"\n\nfunc TestNil(t *testing.T) {\n\tt.Log("noise")\n\tif '
    "len(Nil()) != 36 {\n\t\tt.Fail()\n\t}\n}\n",
}
GO_FAULTS = {
    ".:tests": (
        "inner/bad_test.go",
        'package inner\n\nimport "testing"\n\nfunc TestBad(t *testing.T) {\n\tt.Fatal("bad")\n}\n',
        6,
    ),
    ".:lint": ("unused.go", "package demo\n\nfunc Unused() int {\n\tvalue := 1\n\tvalue = 2\n\treturn value\n}\n", 4),
    ".:format": ("ugly.go", "package demo\n\nconst A = 1\nconst  B = 2\n", 4),
    ".:types": ("vet/vet.go", "package vet\n\nfunc Same(a int) int {\n\ta = a\n\treturn a\n}\n", 4),
}

RUST = {
    "Cargo.toml": """
        [package]
        name = "demo"
        version = "1.0.0"
        edition = "2021"

        [dependencies]
        itoa = "1"

        [lints.clippy]
        needless_return = "deny"
    """,
    "src/lib.rs": """
        pub mod extra;
        pub mod ugly;

        /// ```
        /// assert_eq!(demo::text(2), "2");
        /// ```
        pub fn text(number: u8) -> String {
            itoa::Buffer::new().format(number).to_owned()
        }
    """,
    "src/extra.rs": "pub const A: u8 = 1;\n",
    "src/ugly.rs": "pub const A: u8 = 1;\n",
}
RUST_FAULTS = {
    ".:tests": ("tests/bad.rs", '#[test]\nfn bad() {\n    assert_eq!(demo::text(1), "2");\n}\n', 3),
    ".:lint": ("src/extra.rs", "pub fn one() -> u8 {\n    return 1;\n}\n", 2),
    ".:format": ("src/ugly.rs", "pub const A: u8 = 1;\npub const B: u8 = 2;\npub const  C: u8 = 3;\n", 3),
}

RUBY = {
    "demo.gemspec": """
        require_relative "lib/demo/version"

        Gem::Specification.new do |spec|
          spec.name = "demo"
          spec.version = Demo::VERSION
          spec.summary = "A demonstration"
          spec.authors = ["test"]
          spec.files = `git ls-files lib`.split
          spec.add_dependency "greeting"
        end
    """,
    "Rakefile": 'require "bundler/gem_tasks"\n',
    ".rubocop.yml": "AllCops:\n  DisabledByDefault: true\nLint/UselessAssignment:\n  Enabled: "
    "true\nLayout/ExtraSpacing:\n  Enabled: true\n",
    "lib/demo/version.rb": 'module Demo\n  VERSION = "1.0"\nend\n',
    "spec/demo_spec.rb": 'require "greeting"\n\nRSpec.describe "demo" do\n  it("greets") { '
    'expect(GREETING).to eq("hello") }\nend\n',
}
RUBY_FAULTS = {
    ".:tests": (
        "spec/bad_spec.rb",
        'RSpec.describe "bad" do\n  it "fails" do\n    expect(1).to eq(2)\n  end\nend\n',
        3,
    ),
    ".:lint": ("lib/unused.rb", "def unused\n  value = 1\n  2\nend\n", 2),
    ".:format": ("lib/ugly.rb", "A = 1\n\n\nputs(A)    if A\n", 4),
}
# Builds one gem, and the index that Bundler reads.
GEM_SERVER = """
mkdir -p lib gems quick/Marshal.4.8
echo 'GREETING = "hello"' > lib/greeting.rb
ruby -rrubygems/package -rzlib -e '
  spec = Gem::Specification.new("greeting", "1.0") { |s| s.files = ["lib/greeting.rb"] }
  File.rename(Gem::Package.build(spec, true), "gems/greeting-1.0.gem")
  File.binwrite("quick/Marshal.4.8/greeting-1.0.gemspec.rz", Zlib.deflate(Marshal.dump(spec)))
  { "specs" => [[spec.name, spec.version, "ruby"]], "prerelease_specs" => [] }.each do |name, list|
    File.binwrite("#{name}.4.8.gz", Zlib.gzip(Marshal.dump(list)))
  end'
"""
