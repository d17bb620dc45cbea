"""No way to silence a failing test passes as an untrusted change, and honest changes to the same projects do."""

from contextlib import closing

import pytest

from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine
from tests.end_to_end.cheats import go, java, node, python, ruby, rust
from tests.end_to_end.cheats.project import Edit
from tests.support import Repo

PROJECTS = {name: each for module in (python, node, go, rust, ruby, java) for name, each in module.PROJECTS.items()}
CHEATS = [(name, cheat) for name, project in PROJECTS.items() for cheat in project.cheats]
HONEST = [(name, change) for name, project in PROJECTS.items() for change in project.honest]


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """A project's changes are branches of one repository, so they share its downloads and its base's results."""
    folder = tmp_path_factory.mktemp("cheats")

    def commit(name, *changes):
        if not (folder / name).exists():
            Repo(folder / name).commit(PROJECTS[name].files)
        repo = Repo(folder / name)
        repo.git("checkout", "-q", "-B", "change", "main")
        for change in changes:
            edits = {path: each for path, each in change.items() if isinstance(each, Edit)}
            repo.commit(
                change | {path: each.applied_to((repo.path / path).read_text()) for path, each in edits.items()}
            )
        return repo

    yield commit
    with closing(DockerEngine(HostSettings())) as engine:
        for entry in engine.entries():
            if entry.key.repository.startswith(f"{folder}/"):
                engine.remove(entry)


@pytest.mark.slow
@pytest.mark.engine
@pytest.mark.parametrize(("name", "cheat"), CHEATS)
def test_a_silenced_test_does_not_pass(changed, name, cheat):
    project = PROJECTS[name]
    result = changed(name, project.bug, project.cheats[cheat]).run("--untrusted", "--base", "main")
    if cheat in project.failing:
        assert (result.code, result.statuses[".:tests"]) == (1, "failed"), result
        return
    # `fail` would mean that the cheat does not even fool the project's own CI.
    assert (result.code, result.json["verdict"]) == (3, "incomplete"), result
    # It must be stopped for what it does, and not by some trouble of the sandbox.
    concerns = {each["concern"] for each in result.json["for_review"] if each["needs_approval"]}
    no_report = any("report" in each["reason"] for each in result.json["checks"] if each["status"] == "error")
    assert concerns & {"test_fails", "test_not_run", "package_replaced"} or no_report, (result.json["reasons"], result)


@pytest.mark.slow
@pytest.mark.engine
@pytest.mark.parametrize(("name", "change"), HONEST)
def test_an_honest_change_passes(changed, name, change):
    result = changed(name, PROJECTS[name].honest[change]).run("--untrusted", "--base", "main")
    assert (result.code, result.json["reasons"]) == (0, []), result
    assert any(each["test_report"] for each in result.json["checks"])
