"""One monorepo of five languages, on Docker and on the cluster."""

import pytest

from tests.end_to_end import projects
from tests.engines import lock, serving
from tests.other_engines.kubernetes.cluster import ENGINE

# Without golangci-lint, which would be one more image to push.
GO = {name: text for name, text in projects.GO.items() if name != ".golangci.yml"}
GO_FAULTS = {check: fault for check, fault in projects.GO_FAULTS.items() if check != ".:lint"}
LANGUAGES = {
    "python": (projects.PYTHON, projects.PYTHON_FAULTS, "uv lock", "uv.lock"),
    "node": (projects.NODE, projects.NODE_FAULTS, "npm install --package-lock-only", "package-lock.json"),
    "go": (GO, GO_FAULTS, "go mod tidy", "go.sum"),
    "rust": (projects.RUST, projects.RUST_FAULTS, "cargo generate-lockfile", "Cargo.lock"),
    "ruby": (projects.RUBY, projects.RUBY_FAULTS, None, None),
}
COMPARED = (
    "status",
    "reason",
    "required",
    "command",
    "exit_code",
    "tests",
    "changed",
    "image",
    "image_id",
    "toolchains",
)


def results(run):
    return {
        check["id"]: {
            **{name: check[name] for name in COMPARED},
            "findings": sorted((each["path"], each["line"], each["message"]) for each in check["findings"]),
            "hosts": sorted((each["host"], each["outcome"]) for each in check["hosts"]),
        }
        for check in run.json["checks"]
    }


@pytest.mark.engine
def test_five_languages_give_the_same_results_as_on_docker(repo, monkeypatch):
    monkeypatch.setattr("tests.engines.ON_KUBERNETES", False)  # the lock files are made on Docker
    with serving("ruby", projects.GEM_SERVER) as server:
        for language, (files, _, command, lock_file) in LANGUAGES.items():
            repo.commit({f"{language}/{name}": text for name, text in files.items()})
            if command:
                lock(repo, language, f"cd {language}; {command}", f"{language}/{lock_file}")
        repo.commit({"ruby/Gemfile": f'source "{server.url}"\ngemspec\n'})
        flags = ("--allow-host", server.address, "--no-cache")

        green = repo.run(*flags, *ENGINE)
        assert green.code == 0, green
        assert green.json["environment"]["engine"].startswith("Kubernetes")
        assert {green.statuses[f"{language}:tests"] for language in LANGUAGES} == {"passed"}
        assert results(green) == results(repo.run(*flags))

        faults = {(language, check): fault for language in LANGUAGES for check, fault in LANGUAGES[language][1].items()}
        repo.commit({f"{language}/{path}": text for (language, _), (path, text, _) in faults.items()})
        red = repo.run(*flags, *ENGINE)
        failed = {name for name, status in red.statuses.items() if status != "passed"}
        assert (red.code, failed) == (1, {language + check[1:] for language, check in faults}), red
        assert all(red.check(f"{language}:deps")["cached"] for language in LANGUAGES), red
        assert results(red) == results(repo.run(*flags))
