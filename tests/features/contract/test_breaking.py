import pytest

from tests.features.contract.changes import check, checked, statuses

CARGO = {"Cargo.toml": '[package]\nname = "demo"\n'}
INIT = {"pkg/__init__.py": ""}


def broken(repo, before, after):
    return {each.name: each.change for each in checked(repo, before, after).breaking}


@pytest.mark.parametrize(
    ("path", "around", "before", "after", "expected"),
    [
        (
            "pkg/a.py",
            INIT,
            "def gone(): ...\ndef _own(): ...\ndef f(a): ...\ndef g(a): ...\ndef h(a, b=1): ...\ndef k(a): ...\n"
            "class C:\n  def m(self): ...\n  def up(self): ...\nclass D:\n  def m(self): ...\n",
            "def f(a, b): ...\ndef g(a, b=1): ...\ndef h(a, *, b=1): ...\ndef k(b): ...\n"
            "class B:\n  def up(self): ...\nclass C(B): ...\n",
            {"pkg.a.gone": "removed", "pkg.a.C.m": "removed", "pkg.a.D": "removed"}
            | dict.fromkeys(["pkg.a.f", "pkg.a.h", "pkg.a.k"], "changed"),
        ),
        (
            "pkg/a.py",
            INIT,
            "def f[T](a: T): ...\ntype X = int\n",
            "def f[T](): ...\ntype X = int\n",
            {"pkg.a.f": "changed"},
        ),
        (
            "index.js",
            {"package.json": {"name": "demo"}},
            "function f(a) {}\nfunction g(a) {}\nfunction own() {}\nclass C { m() {} _p() {} }\n"
            "module.exports = { f, g, C, gone() {} };\n",
            "function f(a, b) { return b.c; }\nfunction g(a, b) { b = b || {}; }\nclass C {}\n"
            "module.exports = { f, g, C };\n",
            {"f": "changed", "C.m": "removed", "gone": "removed"},
        ),
        (
            "src/a.ts",
            {"package.json": {"name": "demo", "main": "dist/index.js"}, "src/index.ts": "export * from './a.js';\n"},
            "export const f = (a: string) => 1;\nexport function g(a) {}\nexport interface I { a: 1; b: 2 }\n"
            "export class C { private p() {} }\nexport enum E { A, B }\n",
            "export const f = (a: number) => 1;\nexport function g(z, b?: 1) {}\nexport interface I { a: 1 }\n"
            "export class C {}\nexport enum E { A }\n",
            {"f": "changed", "I.b": "removed", "E.B": "removed"},
        ),
        (
            "a.go",
            {},
            "package a\nfunc Gone() {}\nfunc own() {}\nfunc F(a int) {}\nfunc G(a, b int) {}\nfunc R() int {}\n"
            "type S struct { X int; y int }\nfunc (s *S) M() {}\ntype I interface { A() }\n",
            "package a\nfunc F(a string) {}\nfunc G(x int, y int) {}\nfunc R() (int, error) {}\n"
            "type S struct { base }\ntype base struct{}\nfunc (base) M() {}\ntype I interface { A(); B() }\n",
            {"Gone": "removed", "F": "changed", "R": "changed", "S.X": "removed", "I.B": "added"},
        ),
        (
            "src/a.rs",
            CARGO | {"src/lib.rs": "mod a;\npub use a::{f, g, E, S, T};\n"},
            "pub fn hidden() {}\npub fn f(a: u8) {}\npub fn g(a: &str) {}\npub enum E { A }\n"
            "#[derive(Clone)]\npub struct S { pub x: u8 }\nimpl S { pub fn m(&self) {} fn p() {} }\npub trait T {}\n",
            "pub fn f(a: u16) {}\npub fn g<'a>(b: &'a str) {}\npub enum E { A, B }\n"
            "pub struct S { x: u8 }\npub trait T { fn must(); fn may() {} }\n",
            {"f": "changed", "E::B": "added", "T::must": "added"}
            | dict.fromkeys(["S::x", "S::m", "S as Clone"], "removed"),
        ),
        (
            "lib/a.rb",
            {},
            "module A\n  class C\n    attr_accessor :x\n    def self.make; end\n    def f(a); end\n    def g(a); end\n"
            "    def shown; end\n    private\n    def own; end\n  end\nend\n",
            "module A\n  class C\n    attr_reader :x\n    def f(a, b:); end\n    def g(z, b: 1); end\n"
            "    private\n    def shown; end\n  end\nend\n",
            {"A::C#f": "changed"} | dict.fromkeys(["A::C#x=", "A::C.make", "A::C#shown"], "removed"),
        ),
    ],
)
def test_public_names_and_signatures(repo, path, around, before, after, expected):
    assert broken(repo, around | {path: before}, {path: after}) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (INIT | {"pkg/a.py": "def f(): ...\n"}, {"pkg/a.py": "from pkg.b import f\n", "pkg/b.py": "def f(): ...\n"}),
        ({"a.go": "package a\nfunc F() {}\n"}, {"a.go": "package a\n", "b.go": "package a\n\nfunc F() {\n}\n"}),
        ({"internal/a.go": "package a\nfunc F() {}\n"}, {"internal/a.go": "package a\n"}),
        ({"main.go": "package main\nfunc F() {}\n"}, {"main.go": "package main\n"}),
        (
            CARGO | {"src/lib.rs": "pub fn f() {}\n"},
            {"src/lib.rs": "mod a;\npub use a::*;\n", "src/a.rs": "pub fn f() {}\n"},
        ),
        (
            {"index.js": "exports.f = () => 1;\n"},
            {"index.js": "exports.f = require('./a').f;\n", "a.js": "exports.f = () => 1;"},
        ),
        ({"index.js": "exports.f = 1;\n", "a.js": "exports.g = 1;\n"}, {"a.js": "exports.h = 1;\n"}),
        ({"tests/test_a.py": "def test_a(): ...\n"}, {"tests/test_a.py": None}),
        ({"a.js": "axios.get('/a', options);\n"}, {"a.js": None}),
        ({"a.js": "app.get('/a/:id', f);\n"}, {"a.js": "app.get('/a/:key', f);\n"}),
    ],
)
def test_moves_and_private_changes_break_nothing(repo, before, after):
    assert broken(repo, before, after) == {}


@pytest.mark.parametrize(
    ("path", "code", "names"),
    [
        ("a.py", "@app.route('/a', methods=['POST'])\ndef _f(): ...", ["POST /a"]),
        ("a.py", "_r = APIRouter(prefix='/v1')\n@_r.get('/a/{id}')\ndef _f(): ...", ["GET /v1/a/{id}"]),
        ("urls.py", "_u = [path('a/', f)]", ["ANY /a/"]),
        ("a.js", "router.route('/a').get(f).put(g);", ["GET /a", "PUT /a"]),
        ("a.ts", "@Controller('cats')\nclass C {\n  @Get(':id')\n  f() {}\n}", ["GET /cats/:id"]),
        ("a.go", 'package main\nfunc f() { mux.HandleFunc("DELETE /a", h) }', ["DELETE /a"]),
        ("a.go", 'package main\nfunc f() { r.HandleFunc("/a", h).Methods("PUT") }', ["PUT /a"]),
        ("a.rs", '#[get("/a")]\nfn f() { Router::new().route("/b", post(h)); }', ["GET /a", "POST /b"]),
        ("a.rb", "get '/a' do\n  1\nend", ["GET /a"]),
        ("config/routes.rb", "post 'a', to: 'a#b'", ["POST /a"]),
        ("a.py", "p.add_argument('-v', '--verbose', help='not --quiet')", ["-v", "--verbose"]),
        ("a.js", "program.option('-p, --port <n>', 'see --help');", ["-p", "--port"]),
        ("a.go", 'package main\nfunc f() { cmd.Flags().StringVar(&x, "name", "", "") }', ["--name"]),
        ("a.rs", "struct A {\n  #[arg(short, long)]\n  dry_run: bool,\n}", ["--dry-run"]),
        (
            "a.go",
            'package main\nfunc f() {\nv := r.Group("/v1")\nv.GET("/a", h)\nflag.Bool("q", true, "")\n}',
            ["GET /v1/a", "--q"],
        ),
        ("a.js", "yargs.option('port', { type: 'number' });", ["--port"]),
        ("a.py", "@click.command()\n@click.option('--out')\ndef main(out): ...", ["--out"]),
        ("a.rb", "opts.on('--[no-]color') { }", ["--color"]),
    ],
)
def test_routes_and_flags(repo, path, code, names):
    assert broken(repo, {path: code + "\n"}, {path: "\n"}) == dict.fromkeys(names, "removed")


def test_what_counts_as_declared(repo):
    repo.commit({"a.py": "def fetch(): ...\ndef store(): ...\n"}).commit({"a.py": "\n"})

    def undeclared(text, **terms):
        return [each.name for each in check(repo, text, **terms).breaking if not each.declared]

    assert undeclared("Tidy fetch and store") == ["a.fetch", "a.store"]
    assert undeclared("Remove `fetch` and `store`") == undeclared("feat!: a new interface") == []
    assert (
        undeclared("Tidy\n\nBREAKING CHANGE: fetch is gone")
        == undeclared("## Breaking changes\n- fetch")
        == ["a.store"]
    )
    assert (
        undeclared("feat!: a new interface", strict=True)
        == undeclared("## Breaking changes\nNone")
        == ["a.fetch", "a.store"]
    )
    assert statuses(check(repo, "No breaking changes.")) == ["mismatch"]
    assert [(each.rule, each.level) for each in check(repo, "Remove fetch").problems] == [
        ("missing_breaking_change", "fail")
    ]


def test_a_file_that_does_not_parse_proves_nothing_either_way(repo):
    report = checked(repo, {"a.py": "def f(): ...\n"}, {"a.py": "def f(:\n"}, "No breaking changes.")
    assert (report.breaking, statuses(report)) == ((), ["unverified"])
    assert "a.py" in report.notes[0]


def test_python_is_read_and_never_imported(repo, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    assert broken(repo, {"pkg/__init__.py": code + "def f(): ...\n"}, {"pkg/__init__.py": code}) == {"pkg.f": "removed"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("entry", "module", "star", "name"),
    [
        ("pkg/__init__.py", "pkg/m{}.py", "from .m{} import *\n", "def f{}(): ...\n"),
        ("index.js", "m{}.js", "export * from './m{}'\n", "export const f{} = 1\n"),
    ],
)
def test_a_long_chain_of_star_imports_is_not_read_and_says_so(repo, entry, module, star, name):
    chain = {module.format(n): star.format(n + 1) + name.format(n) for n in range(70)}
    report = checked(repo, {"package.json": {}, entry: star.format(0), **chain}, {module.format(69): "\n"})
    assert (report.breaking, f"may be missed: {module.format(69)}" in " ".join(report.notes)) == ((), True)
