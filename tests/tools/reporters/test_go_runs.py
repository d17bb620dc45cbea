"""The real `go test` under its reporter."""

import pytest

from tests.tools.reporters.steps import PLAIN, run_steps

pytestmark = pytest.mark.engine

SUITE = """
    package shop

    import (
        "fmt"
        "os"
        "os/exec"
        "syscall"
        "testing"
    )

    func TestTable(t *testing.T) {
        t.Run("side by side", func(t *testing.T) { t.Parallel(); t.Log("fine") })
        t.Run("later", func(t *testing.T) { t.Skip("not yet") })
        t.Run("sum", func(t *testing.T) {
            if os.Getenv("DO") == "fail" {
                t.Error("wrong\\nsum")
            }
        })
    }

    func TestOdd(t *testing.T) {
        switch os.Getenv("DO") {
        case "exit":
            syscall.Exit(0)
        case "panic":
            panic("boom")
        case "print":
            fmt.Print("no newline")
        case "nest":
            inner := exec.Command(os.Getenv("GO"), "test", "-v", "./testdata/inner")
            inner.Stdout = os.Stdout
            if err := inner.Run(); err != nil {
                t.Fatal(err)
            }
        }
    }

    func Example() {
        fmt.Println(1)
        // Output: 1
    }
"""
FILES = {
    "go.mod": "module example.invalid/shop\n\ngo 1.13\n",
    "shop_test.go": SUITE,
    "cmd/main.go": 'package main\n\nfunc main() { println("ran") }\n',
    "db/db_test.go": """
        package db

        import (
            "os"
            "testing"
        )

        func TestMain(m *testing.M) { os.Exit(0) }
        func TestQuery(t *testing.T) {}
    """,
    "testdata/inner/inner_test.go": 'package inner\n\nimport "testing"\n\nfunc TestInner(t *testing.T) {}\n',
    "own": '#!/bin/sh\necho "own runner"\nexec "$@"\n',
    "Makefile": "GOFLAGS ?= -tags=own\nall:\n\tgo build $(GOFLAGS) ./...\n\tGOFLAGS=$(GOFLAGS) go test .\n",
}
ROOT = {
    "TestTable": "passed",
    "TestTable/side_by_side": "passed",
    "TestTable/later": "skipped",
    "TestTable/sum": "passed",
    "TestOdd": "passed",
    "Example": "passed",
}
FAILING = ROOT | {"TestTable": "failed", "TestTable/sum": "failed"}
SAME_OUTPUT = f"""{PLAIN}
for flags in "" -v; do
  DO=fail go test $flags > /tmp/armed || echo "exit $?" >> /tmp/armed
  DO=fail plain go test $flags > /tmp/plain || echo "exit $?" >> /tmp/plain
  diff <(sed -E 's/[0-9.]+s//' /tmp/armed) <(sed -E 's/[0-9.]+s//' /tmp/plain)
done
"""


def test_each_test_is_reported_and_the_output_stays(repo):
    ran = run_steps(repo, FILES, {"all": "go test ./...", "same": SAME_OUTPUT, "exit": "DO=exit go test ."})
    assert (ran["all"].exit_code, ran["all"].outcomes) == (0, ROOT | {"db::TestQuery": "skipped"})
    assert ran["all"].places["TestTable/sum"] == ("TestTable", "shop_test.go")
    assert (ran["same"].exit_code, ran["same"].outcomes) == (0, FAILING), ran["same"].log
    assert (ran["exit"].exit_code, ran["exit"].is_unfinished, ran["exit"].outcomes) == (0, True, {})


@pytest.mark.slow
@pytest.mark.parametrize("version", ["1.26", "1.13"])
def test_every_way_to_start_the_tests_reports_the_same(repo, version):
    alike = {
        "twice": 'go test . | cat; go test . | tee /tmp/log; test -z "$(grep cached /tmp/log)"',
        "json": "DO=print go test -json -count=2 -cover .",
        "no newline": "DO=print go test -v=false .",
        "make": "make",
        "own flag": 'go test -exec "$PWD/own" -v . | grep "own runner"',
        "own variable": 'GOFLAGS="-exec=$PWD/own" go test -v . | grep "own runner"',
        "nested": "DO=nest GO=$(command -v go) go test -v .",
        "benchmarks": "go test -bench . .",
    }
    none = {
        "no tests": "go test ./cmd",
        "other commands": "go vet . && go run ./cmd && go test -c -o /tmp/binary . && go test -list . .",
        "only links": "go test -exec true .",
    }
    setup = {"uses": "actions/setup-go@v5", "with": {"go-version": version}}
    ran = run_steps(repo, FILES, alike | none | {"panic": "DO=panic go test . | cat"}, setup)
    for name in alike | none:
        seen = (ran[name].exit_code, ran[name].is_unfinished, ran[name].outcomes)
        assert seen == (0, False, ROOT if name in alike else {}), f"{name}: {ran[name].log}"
    assert ran["panic"].outcomes["TestOdd"] == "failed"
    assert "panic: boom" in ran["panic"].log
