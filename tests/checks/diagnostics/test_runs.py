"""The real language servers."""

import pytest

from tests.checks import samples

pytestmark = [pytest.mark.engine, pytest.mark.slow]

TYPESCRIPT = {**samples.NODE, "tsconfig.json": {"compilerOptions": {"strict": True}}, "src/old.ts": "let a: 1 = 2;\n"}


def said(run, server):
    return [(each["path"], each["line"], each["priority"]) for each in run.check(f".:runtime:{server}")["findings"]]


@pytest.mark.parametrize(
    ("server", "files", "change", "expected"),
    [
        (
            "pyright",
            {**samples.PYTHON, "demo/old.py": "A: int = ''\n"},
            {"demo/new.py": "import pytest\n\nA: int = 'one'\npytest.__name__ == 1\n", "demo/fine.py": "B = 1\n"},
            [("demo/new.py", 3, "P1"), ("demo/new.py", 4, "P2")],
        ),
        (
            "typescript-language-server",
            TYPESCRIPT,
            {"src/new.ts": 'export const a: number = "one";\nconst unused = 1;\n', "src/fine.ts": "export {};\n"},
            [("src/new.ts", 1, "P1"), ("src/new.ts", 2, "P3")],
        ),
        (
            "gopls",
            samples.GO,
            {
                "inner/new.go": 'package inner\n\nvar A int = "one"\n',
                "vet.go": 'package demo\n\nimport "fmt"\n\nfunc Say() { fmt.Printf("%d", "one") }\n',
            },
            [("inner/new.go", 3, "P1"), ("vet.go", 5, "P2")],
        ),
        (
            "rust-analyzer",
            samples.RUST,
            {
                "src/unused.rs": "pub fn unused() {\n    let spare = 1;\n}\n",
                "tests/new.rs": "#[test]\nfn new() {\n    nowhere();\n}\n",
            },
            [("tests/new.rs", 3, "P1"), ("src/unused.rs", 2, "P2"), ("src/unused.rs", 2, "P3")],
        ),
    ],
    ids=["pyright", "typescript", "gopls", "rust-analyzer"],
)
def test_each_server_reports_on_the_changed_files_and_never_blocks(repo, server, files, change, expected):
    base = repo.commit(files).head
    run = repo.commit(change).run("--base", base, "--only", f".:runtime:{server},complexity")
    check = run.check(f".:runtime:{server}")
    assert said(run, server) == expected, run
    assert sorted(check["measured"]["diagnostics"]["answered"]) == sorted(change)
    assert (run.code, check["status"], check["required"]) == (0, "failed", False)


def test_what_a_check_reported_is_dropped(repo):
    base = repo.commit({**samples.PYTHON, "requirements.txt": "pytest\nmypy\n", "mypy.ini": "[mypy]\n"}).head
    repo.commit({"demo/new.py": "A: int = 'one'\nA == 1\n"})
    run = repo.run("--base", base, "--only", ".:runtime:pyright,types")
    assert run.places(".:types") == ["demo/new.py:1"], run
    assert said(run, "pyright") == [("demo/new.py", 2, "P2")]
    assert run.check(".:runtime:pyright")["measured"]["diagnostics"]["repeats"] == 1


def test_a_server_that_hangs_is_noted(repo):
    """The project's own TypeScript is the one that is asked, and this one answers for one file only."""
    tsserver = """
        require("node:readline").createInterface({ input: process.stdin })
          .on("line", (line) => answer(JSON.parse(line), console.log));
        process.on("message", (request) => answer(request));
        function answer({ seq, command, arguments: given }, print) {
          if (command === "semanticDiagnosticsSync" && given.file.endsWith("slow.ts")) return;
          const response = { type: "response", request_seq: seq, command, success: true, body: [] };
          const text = JSON.stringify(response);
          print ? print(`Content-Length: ${text.length + 1}\\r\\n\\r\\n${text}`) : process.send(response);
        }
    """
    stub = {
        "node_modules/typescript/lib/tsserver.js": tsserver,
        "node_modules/typescript/package.json": {"version": "5.0.0"},
    }
    base = repo.commit({**TYPESCRIPT, **stub, ".sealrun.yml": {"verify": {"commands": {"deps": "true"}}}}).head
    repo.commit({"src/quick.ts": "export {};\n", "src/slow.ts": "export {};\n"})
    run = repo.run("--base", base, "--only", ".:runtime:typescript-language-server")
    check = run.check(".:runtime:typescript-language-server")
    assert (run.code, check["notes"]) == (0, ["No diagnostics for src/slow.ts: no answer in 5 s."]), run
