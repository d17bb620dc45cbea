"""The real `cargo test` and nextest under their reporter."""

import pytest

from tests.tools.reporters.steps import PLAIN, run_steps

pytestmark = pytest.mark.engine

MANIFEST = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "{}"\n'
UNIT = """
    #[test]
    fn it_works() {
        match std::env::var("DO").as_deref() {
            Ok("exit") => std::process::exit(0),
            Ok("abort") => std::process::abort(),
            Ok("fail") => panic!("wrong"),
            Ok("nest") => {
                let inner = std::process::Command::new("cargo").arg("test").current_dir("fixture").status();
                assert!(inner.unwrap().success())
            }
            _ => {}
        }
    }

    #[test]
    #[ignore = "not\\nyet"]
    fn later() {}
"""
LIBRARY = """
    /// ```ignore
    /// unfinished(
    /// ```
    /// ```
    /// shop::total();
    /// ```
    /// ```compile_fail
    /// shop::none();
    /// ```
    pub fn total() {}

    #[cfg(test)]
    mod cart;
"""
SMALL = {"Cargo.toml": MANIFEST.format("shop", 2024), "src/lib.rs": LIBRARY, "src/cart.rs": UNIT}
WORKSPACE = SMALL | {
    "Cargo.toml": SMALL["Cargo.toml"] + '[workspace]\nmembers = ["my-tool"]\nexclude = ["fixture"]\n',
    "my-tool/Cargo.toml": MANIFEST.format("my-tool", 2021) + '[[test]]\nname = "own"\nharness = false\n',
    "my-tool/src/main.rs": "fn main() {}\n#[test]\nfn it_works() {}\n",
    "my-tool/tests/own.rs": "fn main() { assert_eq!(std::env::args().count(), 1) }\n",
    "my-tool/tests/cli.rs": '#[test]\nfn it_works() { std::env::var("CARGO_BIN_EXE_my-tool").unwrap(); }\n',
    "fixture/Cargo.toml": MANIFEST.format("fixture", 2021),
    "fixture/src/lib.rs": "#[test]\nfn inner() {}\n",
    "own": '#!/bin/sh\necho "$1" >> /tmp/own\nshift\nexec "$@"\n',
}
UNITS = {"src/lib.rs::cart::it_works": "passed", "src/lib.rs::cart::later": "skipped"}
EXAMPLES = {
    "src/lib.rs - total (example 1)": "passed",
    "src/lib.rs - total (example 2)": "passed",
    "src/lib.rs - total (example 3)": "skipped",
}
TOOL = {
    "my-tool/src/main.rs::it_works": "passed",
    "my-tool/tests/cli.rs::it_works": "passed",
    "my-tool/tests/own.rs": "passed",
}


def same_output(arguments):
    return f"""{PLAIN}
        export RUST_TEST_THREADS=1
        cargo test {arguments} > /tmp/armed 2>&1 || echo "exit $?" >> /tmp/armed
        plain cargo test {arguments} > /tmp/plain 2>&1 || echo "exit $?" >> /tmp/plain
        diff <(sed -E 's/[0-9.]+s|\\([0-9]+\\)//g' /tmp/armed) <(sed -E 's/[0-9.]+s|\\([0-9]+\\)//g' /tmp/plain)
    """


def test_each_test_is_reported_and_the_output_stays(repo):
    scripts = {
        "all": "cargo test",
        "same": f"export DO=fail\n{same_output('--lib')}",
        "exit": "DO=exit cargo test --lib",
    }
    ran = run_steps(repo, SMALL, scripts)
    assert (ran["all"].exit_code, ran["all"].outcomes) == (0, UNITS | EXAMPLES), ran["all"].log
    assert ran["all"].places["src/lib.rs::cart::later"] == ("later", "src/cart.rs")
    assert "logfile" not in ran["all"].log
    assert ran["same"].exit_code == 0, ran["same"].log
    assert ran["same"].outcomes == UNITS | {"src/lib.rs::cart::it_works": "failed"}
    assert (ran["exit"].exit_code, ran["exit"].is_unfinished, ran["exit"].outcomes) == (0, True, {})


def with_runner(key, runner):
    settings = f"mkdir -p .cargo; cat > .cargo/config.toml << 'END'\n[target.{key}]\nrunner = {runner}\nEND\n"
    return f"{settings}: > /tmp/own; cargo test; rm -r .cargo; "


@pytest.mark.slow
def test_every_way_to_start_the_tests_reports_the_same(repo):
    host = "x86_64-unknown-linux-gnu"
    expected = {
        "workspace": ("cargo test --workspace", UNITS | EXAMPLES | TOOL),
        "same output": (same_output("--workspace"), UNITS | EXAMPLES | TOOL),
        "quiet": ("cargo test -q --lib -- --nocapture 2> /tmp/err; test ! -s /tmp/err", UNITS),
        "filtered": ("cargo test --lib -- --skip it_works", {"src/lib.rs::cart::later": "skipped"}),
        "own log": ("cargo test --lib -- --logfile /tmp/mine; grep 'ok cart' /tmp/mine", UNITS),
        "rustup": ("rustup run stable cargo test --lib", UNITS),
        "nested": ("DO=nest cargo test --lib", UNITS),
        "variable": (
            f'CARGO_TARGET_{host.upper().replace("-", "_")}_RUNNER="./own set" cargo test --lib; grep set /tmp/own',
            UNITS,
        ),
        "by name": (with_runner(host, '"./own named"') + "grep named /tmp/own", UNITS | EXAMPLES),
        "by cfg": (
            with_runner("'cfg(all(unix, not(target_os = \"none\")))'", '["./own", "cfg"]') + "grep cfg /tmp/own",
            UNITS | EXAMPLES,
        ),
        "for another": (with_runner("'cfg(windows)'", '"./own other"') + "test ! -s /tmp/own", UNITS | EXAMPLES),
        "not followed": (with_runner(host, '["./own", "two words"]') + "grep 'two words' /tmp/own", {}),
        "no tests": ("cargo run -p my-tool; cargo test --no-run; cargo test --lib -- --list", {}),
    }
    scripts = {name: script for name, (script, _) in expected.items()}
    ran = run_steps(repo, WORKSPACE, scripts | {"abort": "DO=abort cargo test --lib -- --test-threads 1"})
    for name, (_, outcomes) in expected.items():
        seen = (ran[name].exit_code, ran[name].is_unfinished, ran[name].outcomes)
        assert seen == (0, False, outcomes), f"{name}: {ran[name].log}"
    assert (ran["abort"].exit_code, ran["abort"].outcomes) == (101, {})
    assert "signal: 6, SIGABRT" in ran["abort"].log


@pytest.mark.slow
def test_nextest(repo):
    settings = "[profile.ci]\nretries = 1\n[profile.ci.junit]\npath = 'own.xml'\n"
    scripts = {
        "plain": "cargo nextest run",
        "own report": "cargo nextest run --profile ci; test -s target/nextest/ci/own.xml",
        "exit": "DO=exit cargo nextest run",
        "fail": "DO=fail cargo nextest run",
    }
    setup = {"uses": "taiki-e/install-action@nextest"}
    ran = run_steps(repo, SMALL | {".config/nextest.toml": settings}, scripts, setup)
    assert {name: (each.exit_code, each.outcomes) for name, each in ran.items()} == {
        "plain": (0, {"shop cart::it_works": "passed"}),
        "own report": (0, {"shop cart::it_works": "passed"}),
        "exit": (0, {"shop cart::it_works": "skipped"}),
        "fail": (100, {"shop cart::it_works": "failed"}),
    }
