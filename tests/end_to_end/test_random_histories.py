"""On 1,000 random histories, a run that reuses what it can says what a run with no reuse says.

A project's histories form a tree: each adds a commit to an earlier one, and runs with the caches that all have left.
"""

import random
import re
from pathlib import Path

import pytest

import sealrun
from tests.end_to_end import histories, random_projects

pytestmark = [pytest.mark.engine, pytest.mark.slow]
HISTORIES_A_PROJECT = 20


def outcome(run):
    def said(check):
        log = Path(run.run_dir, check.evidence.log).read_text() if check.evidence and check.kind != "deps" else ""
        return re.findall(r"(?m)^(?:seen .*|sum=.*)$", log)

    return run.verdict, {each.id: (each.status, each.tests, said(each)) for each in run.checks}


def agree(repo, tmp_path, chance, count, edit):
    """A run that took nothing from a cache needs no second one."""
    sealrun.run(repo.path)
    twin, tips, reused, verdicts = repo.clone(tmp_path / "twin"), [repo.head], 0, set()
    for number in range(count):
        # The later half are on a branch, which has its own caches and reads the default branch's.
        branch = "main" if number < count // 2 else "topic"
        repo.git("checkout", "-q", "-B", branch, chance.choice(tips[-4:]))
        edit()
        tips.append(repo.head)
        run = sealrun.run(repo.path)
        verdicts.add(str(run.verdict))
        if any(each.cached or each.warm for each in run.checks):
            twin.git("fetch", "-q", "origin", branch)
            twin.git("checkout", "-q", "-B", branch, "FETCH_HEAD")
            assert outcome(run) == outcome(sealrun.run(sealrun.Request(twin.path, no_cache=True)))
        reused += sum(bool(each.reused) and each.kind != "deps" for each in run.checks)
    print(f"{count} histories, {reused} checks reused, verdicts {sorted(verdicts)}")
    assert verdicts <= {"pass", "fail"}


@pytest.mark.parametrize(("kind", "seed"), [*(("configured", n) for n in range(42)), *(("job", n) for n in range(5))])
def test_shell_projects(repo, tmp_path, kind, seed):
    chance = random.Random(f"{kind} {seed}")
    random_projects.start(repo, chance, getattr(random_projects, kind)(chance))
    agree(repo, tmp_path, chance, HISTORIES_A_PROJECT, lambda: random_projects.edit(repo, chance))


@pytest.mark.parametrize("language", [name for name in histories.PROJECTS if name != "shell"])
def test_each_language(repo, tmp_path, language):
    """The project uses only some of its parts, so an edit to one may or may not matter."""
    chance, project = random.Random(language), histories.PROJECTS[language]
    used, unused = ["a0", "a1"], {"NOTES": "0\n", "docs/guide": "0\n"}
    for name in used:
        repo.write(project.part(name, 1))
    repo.commit(project.frame(used, 0, 0) | unused)

    def edit():
        name, value = chance.choice([*used, *unused]), chance.randint(1, 9)
        repo.commit(project.part(name, value) if name in used else {name: f"{value}\n"})

    agree(repo, tmp_path, chance, HISTORIES_A_PROJECT // 2, edit)
