"""Rust, Go and Ruby."""

import pytest

from tests.planning.plans import GO, RUBY, RUST, Defaults, Planned, under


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


def test_a_crate_does_not_have_tests_for_being_under_a_tests_folder(repo):
    smoke = under("tests/smoke", {**RUST, "src/lib.rs": ""})
    planned = Defaults(repo, RUST, smoke, ci=["cd tests/smoke; cargo build"])
    assert planned.projects == [".", "tests/smoke"]
    assert "tests/smoke:tests" not in planned.commands


def test_go_tests_are_named_and_never_cached(repo):
    assert Planned(repo, GO).commands[".:tests"] == "go test -v -count=1 ./..."
    through_make = Planned(repo, {"Makefile": "test:\n\tgo test ./...\n"}).steps[".:tests"]
    assert (through_make.command, through_make.env) == ("make test", {"GOFLAGS": "-modcacherw -v -count=1"})


def test_the_tools_of_a_go_target_come_at_the_versions_that_it_names(repo):
    makefile = "lint:\n\tgo install mvdan.cc/gofumpt@v0.9.1\n\tgofumpt -l .\n\tstaticcheck ./...\n\tgolangci-lint run\n"
    planned = Planned(repo, GO, {"Makefile": makefile})
    assert ("golangci-lint" in planned.versions(".:lint"), planned.versions()) == (True, {"go": "1.26"})
    assert "staticcheck@latest\n" in planned.install(".:lint").fetch
    assert planned.install(".:lint").fetch.endswith("gofumpt@v0.9.1")
