import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.execution.jobs.graph import JobGraph
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.security import SECRETS, Scan
from sealrun.model.shards import parse_shard
from sealrun.verify.shards.split import joined_plan, split, take_shard
from tests.end_to_end.projects import GO, NODE, PYTHON
from tests.planning.workflows import job, workflows


def step(name, kind, **more):
    return Step(name, ".", kind, **({"command": "true"} | more))


@st.composite
def plans(draw):
    steps = [step(name, Kind.DEPS, environment=name) for name in ("d0", "d1")]
    for number in range(draw(st.integers(0, 12))):
        earlier = st.sampled_from([each.id for each in steps])
        more = {
            "environment": draw(st.sampled_from(["d0", "d1"])),
            "needs": tuple(draw(st.lists(earlier, max_size=2))),
            "builds_on": draw(st.none() | earlier),
            "twin": draw(st.none() | earlier),
            "skipped": draw(st.integers(0, 5)) == 0,
        }
        steps.append(step(f"s{number}", draw(st.sampled_from([Kind.BUILD, Kind.TESTS, Kind.LINT])), **more))
    return Plan((), (), tuple(steps))


@given(plans(), st.integers(1, 6))
def test_every_check_runs_once_with_all_that_it_needs(plan, count):
    shards = split(plan, count)
    running = {each.id: each for each in plan.steps if each.runs}
    assert set().union(*shards) == running.keys()
    for each in running.values():
        containing = [shard for shard in shards if each.id in shard]
        assert len(containing) == 1 or each.kind in (Kind.DEPS, Kind.BUILD)
        assert all(
            {*each.needs, each.builds_on, each.twin, each.environment} & running.keys() <= one for one in containing
        )
    taken = [take_shard(plan, index, count) for index in range(1, count + 1)]
    assert len({shard.plan for _, shard in taken}) == 1
    assert all(joined_plan([each]).steps == plan.steps for each in taken)


def test_projects_are_spread_evenly_and_keep_their_checks_near():
    kinds = (Kind.DEPS, Kind.TESTS, Kind.LINT)
    plan = Plan(
        (), (), tuple(step(f"{name}:{kind}", kind, environment=f"{name}:deps") for name in "abcd" for kind in kinds)
    )
    assert [sorted({name[0] for name in shard}) for shard in split(plan, 2)] == [["a", "c"], ["b", "d"]]


def test_no_shard_with_logs_goes_without_the_scan_that_masks_secrets():
    steps = (step("a", Kind.TESTS), step("b", Kind.TESTS), step("scan", Kind.SECURITY, scan=Scan(category=SECRETS)))
    assert split(Plan((), (), steps), 4) == [{"a", "scan"}, {"b", "scan"}, {"scan"}, set()]


def test_every_job_of_ci_runs_on_one_shard_even_with_no_check(repo):
    gate = {"uses": "re-actors/alls-green@v1", "with": {"jobs": "${{ toJSON(needs) }}"}}
    node = {"uses": "actions/setup-node@v4", "with": {"cache": "npm"}}
    plan = (
        repo.commit(workflows(a=job("make"), b=job("make b"), gate=job(gate, needs="b"), lock=job(node))).planned().plan
    )
    shards = [take_shard(plan, index, 3) for index in (1, 2, 3)]
    active = [sorted(each.id.partition(":")[2] for each in JobGraph(part).active) for part, _ in shards]
    assert sorted(map(" ".join, active)) in (["", "a lock", "b gate"], ["", "a", "b gate lock"])
    assert sorted(joined_plan(shards).jobs, key=str) == sorted(plan.jobs, key=str)


def test_processes_agree_on_the_split_and_the_plan(repo, tmp_path):
    projects = {"py": PYTHON, "js": NODE, "go": GO}
    repo.commit({f"{folder}/{path}": text for folder, files in projects.items() for path, text in files.items()})
    clones = (repo, repo.clone(tmp_path / "clone"))
    plans = [
        each.sealrun("plan", "--full", "--shard", "2/3", "--json", env={"PYTHONHASHSEED": str(seed)})
        for seed, each in enumerate(clones)
    ]
    assert plans[0].json == plans[1].json
    assert {check["status"] for check in plans[0].json["checks"]} >= {"planned", "skipped"}


@pytest.mark.parametrize("text", ["", "2", "0/3", "4/3", "1/0", "a/b", "-1/2", "1/2/3", "1/100000", "\u0661/\u0662"])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(UsageError, match="--shard"):
        parse_shard(text)
