"""An untrusted change cannot switch off the base's checks through their conditions, or choose what root installs."""

import pytest

from sealrun.ci.vetting import unvetted
from sealrun.model.errors import SealrunError
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.verify.ci_support import Support
from tests.planning.plans import PYTHON
from tests.planning.workflows import job, workflows

NOT_DOCS = "!contains(github.event.head_commit.message, '[docs]')"


def on(trigger, **jobs):
    return {".github/workflows/ci.yml": {"on": trigger, "jobs": jobs}}


def untrusted(repo, base, change, message="work", branch="work", **request):
    repo.commit(PYTHON | base).branch(branch)
    repo.commit({"app.py": "", **change}, message)
    return repo.planned(untrusted=True, base="main", **request)


def twins(planned):
    return [step.command for step in planned.plan.steps if step.base_settings and step.job and step.runs]


@pytest.mark.parametrize(
    ("trigger", "types", "message", "branch", "repeated"),
    [
        ("push", job("mypy .", **{"if": NOT_DOCS}), "[docs] typo", "work", ["mypy ."]),
        ("push", job("mypy .", **{"if": NOT_DOCS}), "typo", "work", []),
        ("push", job({"run": "mypy .", "if": NOT_DOCS}), "[docs] typo", "work", ["mypy ."]),
        ({"push": {"branches": ["work"]}}, job("mypy .", **{"if": NOT_DOCS}), "[docs]", "work", ["mypy ."]),
        ("pull_request", job("mypy .", **{"if": "github.head_ref != 'docs'"}), "typo", "docs", ["mypy ."]),
        ({"push": {"paths": ["lib/**"]}}, job("mypy .", **{"if": NOT_DOCS}), "[docs]", "work", []),
    ],
)
def test_a_check_that_the_message_or_branch_skips_runs_as_the_bases(repo, trigger, types, message, branch, repeated):
    assert twins(untrusted(repo, on(trigger, test=job("pytest"), types=types), {}, message, branch)) == repeated


def test_the_bases_own_message_skips_nothing(repo):
    repo.commit(PYTHON | on("push", test=job("pytest"), types=job("mypy .", **{"if": NOT_DOCS})), "[docs] a")
    repo.branch("work")
    repo.commit({"app.py": ""}, "[docs] b")
    assert twins(repo.planned(untrusted=True, base="main")) == ["mypy ."]


def test_jobs_that_no_one_event_starts_leave_the_run_incomplete(repo):
    types = job("mypy .", **{"if": NOT_DOCS})
    base = on("push", test=job("pytest"), types=types, docs=job("mkdocs build", **{"if": NOT_DOCS[1:]}))
    planned = untrusted(repo, base, on("push", test=job("pytest"), types=types), "[docs]")
    [refused] = [step for step in planned.plan.steps if step.unsupported]
    assert (twins(planned), refused.required, "ci.yml:docs" in refused.unsupported) == (["mypy ."], True, True)


@pytest.mark.parametrize(
    ("condition", "change", "files"),
    [
        ("hashFiles('flags/marker') != ''", {"flags/marker": None}, {"flags/marker": True}),
        ("hashFiles('flags/marker') != '' && env.A != 'b'", {"flags/marker": None}, {"flags/marker": True}),
        ("hashFiles('**/skip') == ''", {"a/skip": ""}, {"a/skip": False}),
        ("hashFiles('flags/marker') != ''", {"flags/marker": "other"}, {}),
        ("hashFiles('flags/**') != ''", {"flags/marker": None}, {}),
        ("hashFiles('new') != ''", {"new": ""}, {}),
    ],
)
def test_a_file_that_turns_a_condition_off_is_put_back_for_the_bases_job(repo, condition, change, files):
    base = workflows(test=job({"run": "pytest", "if": condition})) | {"flags/marker": "", "flags/other": ""}
    planned = untrusted(repo, base, change)
    assert twins(planned) == ["pytest"] * len(files)
    assert {path: path in planned.base_settings_tree for path in files} == files


def test_only_the_bases_packages_and_well_known_ones_enter_an_image(repo):
    def installing(*names):
        return workflows(test=job(*(f"sudo apt-get install -y {name}" for name in names), "pytest"))

    plan = untrusted(repo, installing("figlet"), installing("figlet libpq-dev", "cowsay")).plan
    images = {each.id: each.image.packages for each in plan.environments if each.id.startswith("job:")}
    assert images == {"job:ci.yml:test": ("figlet", "libpq-dev"), "job:ci.yml:test@base": ("figlet",)}
    assert [each.disposition for each in plan.ci] == ["run", "unsupported", "run"]
    assert "cowsay" in plan.ci[1].reason
    assert "cowsay" in repo.planned(base="main").plan.environments[-1].image.packages


@pytest.mark.parametrize("wants", ["package cowsay", "tool cowpy", "package zsh\npackage cowsay"])
def test_a_running_step_of_an_untrusted_change_gets_only_what_is_well_known(wants):
    support, image = Support(None, keep_going=False), ImageSpec(packages=("figlet",))
    assert support.widened(image, wants, untrusted=False) != image
    with pytest.raises(SealrunError, match="may not add cow"):
        support.widened(image, wants, untrusted=True)
    assert support.widened(image, "package zsh\ntool actionlint", untrusted=True).packages == ("figlet", "zsh")


def test_a_tool_of_the_bases_may_have_another_version():
    old, new = (ImageSpec((Toolchain("conda-cowpy", (version,)),)) for version in "12")
    assert (unvetted(new, [old]), unvetted(new, [])) == ([], ["conda-cowpy"])
