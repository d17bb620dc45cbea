"""Rust, Go and Ruby."""

import pytest

from tests.stacks.plans import GO, RUBY, RUST, Planned, under
from tests.support import workflow


def test_cargo_gets_no_flag_that_changes_what_is_tested(repo):
    planned = Planned(repo, RUST)
    assert list(planned.commands.values()) == [
        "cargo build",
        "cargo check",
        "cargo clippy",
        "cargo fmt --all --check",
        "cargo test --no-fail-fast",
    ]
    assert (planned.steps[".:lint"].builds_on, planned.steps[".:tests"].builds_on) == (None, ".:build")


def test_the_toolchains_own_tools_count_unless_ci_leaves_them_out(repo):
    commands = Planned(
        repo, RUST, workflow("cargo test --features a", "cargo clippy -- -D warnings", "cargo test --target other")
    ).commands
    assert commands == {
        ".:build": "cargo build",
        ".:lint": "cargo clippy -- -D warnings",
        ".:tests": "cargo test --no-fail-fast --features a",
    }


def test_a_check_that_ci_runs_only_on_nightly_is_not_required(repo):
    planned = Planned(repo, RUST, workflow("cargo test", "cargo +nightly fmt"))
    assert (planned.commands[".:format"], planned.steps[".:format"].required) == ("cargo fmt --check", False)
    assert "nightly" in planned.plan.notes[0]


def test_a_cargo_workspace_is_fetched_from_its_manifests_and_stand_ins(repo):
    planned = Planned(
        repo, {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n'}, under("crates/a", {**RUST, "build.rs": ""})
    )
    assert (planned.projects, planned.commands[".:tests"]) == (["."], "cargo test --no-fail-fast --workspace")
    assert planned.install().inputs == ("Cargo.toml", "crates/a/Cargo.toml")
    assert planned.install().stubs.keys() == {"crates/a/src/lib.rs", "crates/a/build.rs"}
    assert not planned.install().locked


def test_go_modules_are_projects_if_they_have_tests(repo):
    assert Planned(
        repo, GO, under("exp", GO), under("_tools", GO), {"gen/go.mod": "module gen\n", "gen/a.go": ""}
    ).projects == [".", "exp"]


def test_a_go_workspace_is_fetched_once(repo):
    planned = Planned(repo, {"go.work": "go 1.22\nuse (\n\t./a\n\t./b // second\n)\n"}, under("a", GO), under("b", GO))
    assert [name for name in planned.steps if name.endswith(("deps", "tests"))] == [".:deps", "a:tests", "b:tests"]
    assert planned.install("a:tests").inputs == ("a/go.mod", "b/go.mod", "go.work")


def test_vendored_modules_are_not_downloaded(repo):
    assert "download" not in Planned(repo, GO, {"vendor/modules.txt": ""}).install().whole


def test_go_tests_keep_cis_flags_and_are_never_cached(repo):
    commands = Planned(repo, GO, workflow("go test -race ./...", "go test -fuzz=A .")).commands
    assert commands == {".:build": "go build -o /dev/null ./...", ".:tests": "go test -v -count=1 -race ./..."}


@pytest.mark.parametrize(
    ("settings", "versions"),
    [
        ("linters: {}\n", {"go": "1.24", "golangci-lint": "1.64.8"}),
        ('version: "2"\n', {"go": "1.26", "golangci-lint": "2.12.2"}),
    ],
)
def test_golangci_lint_is_a_release_that_reads_the_settings(repo, settings, versions):
    assert Planned(repo, GO, {".golangci.yml": settings}).versions(".:lint") == versions


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (RUBY, "bundle exec rspec"),
        (
            {"gems.rb": 'gem "rake"\n', "Rakefile": "Rake::TestTask.new\n", "test/test_a.rb": ""},
            "bundle exec rake test",
        ),
        ({"Gemfile": 'gem "minitest"\n', "test/a_test.rb": ""}, "bundle exec ruby -Ilib -Itest"),
        ({"a.gemspec": "", "spec/a_spec.rb": ""}, "rspec"),
        ({**RUBY, "Gemfile": 'gem "rake"\n', **workflow("rake")}, "bundle exec rake"),
    ],
)
def test_ruby_suites(repo, files, command):
    assert Planned(repo, files).commands[".:tests"].startswith(command)


def test_ruby_linters(repo):
    commands = Planned(repo, RUBY, {".rubocop.yml": "", "sorbet/config": ""}).commands
    assert [commands[f".:{kind}"] for kind in ("types", "lint", "format")] == [
        "srb tc",
        "rubocop --except Layout",
        "rubocop --only Layout",
    ]
    assert Planned(repo, {"Gemfile": 'gem "standard"\n'}).commands[".:lint"] == "bundle exec standardrb"
    assert Planned(repo, workflow("bundle exec rubocop -A lib")).commands[".:lint"] == "rubocop lib --except Layout"


@pytest.mark.parametrize(
    ("run", "flags"),
    [
        ("cargo nextest run --profile ci -p a --features b", ["--features b -p a"]),
        ("cargo llvm-cov clean; cargo llvm-cov --all-features --lcov", ["--all-features"]),
        ("cargo hack test --each-feature", ["", "--all-features"]),
        ("cargo hack test --feature-powerset --depth 2", [""]),
        ("cargo test --target x86_64-unknown-linux-gnu -F a", ["-F a"]),
        ("cargo test ${{ vars.FLAGS }} --all-features", ["--all-features"]),
    ],
)
def test_cargo_tests_the_features_that_ci_does(repo, run, flags):
    tests = [command for name, command in Planned(repo, RUST, workflow(run)).commands.items() if "tests" in name]
    assert tests == [f"cargo test --no-fail-fast {each}".strip() for each in flags]


def test_rustdoc_is_a_check_where_its_warnings_are_denied(repo):
    assert ".:lint" not in Planned(repo, RUST, workflow("cargo test", "cargo doc")).commands
    assert Planned(repo, workflow("RUSTDOCFLAGS=-Dwarnings cargo doc")).commands[".:lint"] == "cargo doc"


def test_the_action_that_denies_warnings_unasked_does_so_here(repo):
    ci = workflow({"uses": "actions-rust-lang/setup-rust-toolchain@v1"}, "cargo test")
    assert Planned(repo, RUST, ci).steps[".:tests"].env == {"RUSTFLAGS": "-D warnings"}


def test_a_crate_does_not_have_tests_for_being_under_a_tests_folder(repo):
    smoke = under("tests/smoke", {**RUST, "src/lib.rs": ""})
    assert "tests/smoke:tests" not in Planned(repo, RUST, smoke, workflow("cd tests/smoke; cargo build")).commands


@pytest.mark.parametrize(
    ("run", "flags"),
    [
        ("go test -tags a -race $(go list ./...)", "-race -tags=a"),
        ("go test -race -bench . -benchmem ./...", "-race"),
        ("richgo test -race ./...", "-race"),
        ("go run gotest.tools/gotestsum@latest -- -race ./...", "-race"),
    ],
)
def test_go_tests_keep_the_flags_that_choose_them(repo, run, flags):
    assert Planned(repo, GO, workflow(run)).commands[".:tests"] == f"go test -v -count=1 {flags} ./..."


def test_go_tools_come_at_the_versions_that_ci_installs(repo):
    planned = Planned(
        repo,
        GO,
        workflow(
            "go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.9.0 run",
            "go install mvdan.cc/gofumpt@v0.9.1",
            'test -z "$(gofumpt -extra -l .)"',
            "staticcheck ./...",
        ),
    )
    assert planned.versions(".:lint:golangci-lint")["golangci-lint"] == "2.9.0"
    assert planned.install(".:lint:staticcheck").fetch.endswith("staticcheck@latest")
    assert planned.install(".:format").fetch.endswith("gofumpt@v0.9.1")
    assert "gofumpt -extra -d" in planned.commands[".:format"]


def test_ruby_tests_use_the_bundle_that_was_installed(repo):
    assert not Planned(repo, RUBY, workflow("rspec", env={"BUNDLE_GEMFILE": "other.rb"})).steps[".:tests"].env


def test_another_job_counts_where_it_tests_more_of_the_workspace(repo):
    jobs = {"test": "", "member": "-p a", "full": "--all-features", "integration": "-p b", "bare": "--lib"}
    commands = Planned(
        repo, RUST, *(workflow(f"cargo test {flags}", job=name) for name, flags in jobs.items())
    ).commands
    tests = {command.partition("--no-fail-fast")[2].strip() for name, command in commands.items() if "tests" in name}
    assert tests == {"", "-p a", "--all-features"}


def test_no_default_step_mends_a_lock_file_that_the_tests_want_fresh(repo):
    lock = {"Cargo.lock": '[[package]]\nname = "demo"\n'}
    planned = Planned(repo, RUST, lock, workflow("cargo test --locked"))
    assert (planned.commands[".:build"], planned.install().whole) == ("cargo build --locked", "cargo fetch --locked")
    assert Planned(repo, workflow("cargo test")).commands[".:build"] == "cargo build"
