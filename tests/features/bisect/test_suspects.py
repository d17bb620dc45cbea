import pytest

from sealrun.features.bisect.suspects import Suspects
from sealrun.model.bisection import Outcome
from sealrun.source.repository import open_repository
from tests.features.bisect.histories import generate, git_bisect


def search(suspects, jobs, outcome_of):
    rounds = 0
    while chosen := suspects.choose(jobs):
        assert len(set(chosen)) == len(chosen) <= jobs
        suspects.learn({sha: outcome_of(sha) for sha in chosen})
        rounds += 1
    return rounds


def line(length):
    return Suspects({str(number): [str(number - 1)] for number in range(length, 0, -1)})


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(each, marks=pytest.mark.slow) for each in range(8, 200))])
def test_it_ends_where_git_does(repo, seed):
    history = generate(repo, seed, 30, lambda _, bad, broken: {"status": "125" if broken else str(int(bad))})
    expected = git_bisect(repo, history, "exit $(cat status)")

    def outcome_of(sha):
        return Outcome.SKIP if sha in history.unbuildable else Outcome.BAD if sha in history.bad else Outcome.GOOD

    with open_repository(repo.path) as repository:
        for jobs in (1, 2, 4):
            suspects = Suspects.between(repository, history.commits[:1], history.commits[-1])
            search(suspects, jobs, outcome_of)
            history.assert_agrees(set(suspects.parents), expected)


@pytest.mark.parametrize(("jobs", "most"), [(1, 6), (2, 4), (3, 3)])
def test_more_jobs_take_fewer_rounds(jobs, most):
    for culprit in range(1, 65):
        suspects = line(64)
        assert search(suspects, jobs, lambda sha, at=culprit: Outcome.BAD if int(sha) >= at else Outcome.GOOD) <= most
        assert list(suspects.parents) == [str(culprit)]


def test_a_stretch_of_unbuildable_commits_is_not_walked():
    def outcome_of(sha):
        return Outcome.SKIP if 300 < int(sha) < 700 else Outcome.BAD if int(sha) >= 900 else Outcome.GOOD

    suspects = line(1000)
    assert search(suspects, 1, outcome_of) < 14
    assert list(suspects.parents) == ["900"]


def test_a_failure_that_was_mended_is_passed_over():
    suspects = line(9)
    suspects.learn({"3": Outcome.BAD, "6": Outcome.GOOD})
    assert list(suspects.parents) == ["9", "8", "7"]
