"""Which packages a failure names as having moved."""

from dataclasses import replace

import pytest

from sealrun.evidence import store
from sealrun.model.downloads import Download, DownloadRecord
from sealrun.model.plan import Kind
from sealrun.model.run import Platform, Result, Run, Status, Verdict
from sealrun.verify.drift import explain_drift
from sealrun.verify.verdict import Decision


def checks(status, *files):
    """A file that starts with `~` came with a cache."""
    downloads = tuple(
        Download(
            f"https://a.invalid/{each.strip('~')}-py3-none-any.whl",
            each,
            1,
            "package",
            "inherited" if "~" in each else "fetched",
        )
        for each in files
    )
    install = Result(".:deps", ".", Kind.DEPS, True, Status.PASSED, downloads=downloads)
    return install, Result(".:tests", ".", Kind.TESTS, True, status)


def ran(repo, results, **fields):
    folder, tree = store.new_run_folder(None), repo.git("rev-parse", "HEAD^{tree}")
    run = Run(folder.name, str(folder), repo.head, tree, Verdict.PASS, results, Platform("1"), record=DownloadRecord())
    store.save(replace(run, **fields), "", str(repo.path))


def moved(repo, *files):
    with repo.tree() as tree:
        decision = explain_drift(Decision(None, checks(Status.FAILED, *files), Verdict.FAIL, (), False), tree)
    return [(each.name, each.before, each.after) for each in decision.checks[1].moved]


@pytest.fixture
def passed(repo):
    ran(repo.commit({"requirements.txt": "my_lib==1.0\nother\n"}), checks(Status.PASSED, "my_lib-1.0", "other-1.0"))
    return repo


def test_only_a_new_version_of_a_package_that_it_had_counts(passed):
    assert moved(passed, "my_lib-1.0", "other-1.0", "added-1.0") == []
    assert moved(passed, "my_lib-1.0", "other-2.0", "~other-1.0") == [("other", "1.0", "2.0")]


def test_a_version_that_the_commit_asks_for_is_no_drift(passed):
    passed.commit({"requirements.txt": "My-Lib==1.1\nother\n"})
    assert moved(passed, "my_lib-1.1", "other-2.0") == [("other", "1.0", "2.0")]


def test_the_last_pass_of_own_code_is_the_one_that_counts(passed):
    ran(passed, checks(Status.PASSED, "other-1.5"))
    ran(passed, checks(Status.FAILED, "other-1.6"))
    ran(passed, checks(Status.PASSED, "other-1.7"), untrusted=True)
    assert moved(passed, "other-2.0") == [("other", "1.5", "2.0")]
