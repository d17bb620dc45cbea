"""Counts and descriptions of what happened to each CI step, for every format."""

import json
from collections.abc import Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.ci import CiEntry, Disposition
from sealrun.model.plan import Kind
from sealrun.model.run import Counts, Run, Status
from sealrun.model.text import counted, listing, one_line

# What a reader must see comes first.
ORDER = (
    Disposition.UNSUPPORTED,
    Disposition.WAIVED,
    Disposition.RUN,
    Disposition.PROVIDED,
    Disposition.ELSEWHERE,
    Disposition.NOT_GATING,
)
_VERSIONED = re.compile(r"(\w+) (\d+(?:\.\d+)*)")
_MOST_GAPS = 8
_LONGEST_NAME = 70
# An action that sealrun provides may do a part of its work only on GitHub.
_WITH_GAPS = (Disposition.ELSEWHERE, Disposition.PROVIDED, Disposition.RUN)


def steps_ran(run: Run) -> int:
    """The steps whose check passed or failed, and those that sealrun provided in the same jobs."""
    ran = {each.id for each in run.checks if each.status in (Status.PASSED, Status.FAILED)}
    jobs = {(each.job, each.cell) for each in run.ci if each.check in ran}
    done = (each for each in run.ci if each.disposition in (Disposition.RUN, Disposition.PROVIDED))
    return sum(each.check in ran if each.check else (each.job, each.cell) in jobs for each in done)


def test_counts(run: Run) -> Counts:
    """Each project counts once, by the job and cell that ran the most, since the others repeat its tests.

    A cell in which tests failed comes first. The base's tests, run again on a change, are not the change's own.
    """
    found: dict[tuple[str, str, str], Counts] = {}
    for each in run.checks:
        if each.tests and each.kind in (Kind.TESTS, Kind.CUSTOM) and not each.id.is_twin:
            key = each.project, each.job, each.cell or each.id.cell
            found[key] = found.get(key, Counts()) + each.tests
    ranked = sorted(found.items(), key=lambda pair: (pair[1].failed > 0, pair[1].passed + pair[1].failed))
    return sum({project: counts for (project, _, _), counts in ranked}.values(), Counts())


def not_covered(entries: Sequence[CiEntry], first: Sequence[str] = ()) -> str:
    """Such as "Windows, macOS, Python 3.11 to 3.13, 2 waived steps"."""
    gaps = dict.fromkeys([*first, *(each.gap for each in entries if each.gap and each.disposition in _WITH_GAPS)])
    versions: dict[str, list[str]] = {}
    for found in filter(None, map(_VERSIONED.fullmatch, gaps)):
        versions.setdefault(found[1], []).append(found[2])
    words = [gap for gap in gaps if not _VERSIONED.fullmatch(gap)]
    words += [f"{name} {_span(each)}" for name, each in versions.items()]
    waived = sum(each.disposition is Disposition.WAIVED for each in entries)
    return ", ".join(filter(None, [listing(words, _MOST_GAPS), counted(waived, "waived step") if waived else ""]))


def _span(versions: list[str]) -> str:
    ordered = sorted(versions, key=lambda each: [int(part[:9]) for part in each.split(".")])
    return " and ".join(ordered) if len(ordered) < 3 else f"{ordered[0]} to {ordered[-1]}"


def step_labels(entries: Sequence[CiEntry]) -> dict[str, str]:
    """By check id: its job and step as CI names them, such as `job ci.yml:lint, step "Run ruff"`.

    A check is left out if its id already holds both names in full.
    """
    by_check: dict[str, list[CiEntry]] = {}
    for entry in entries:
        if entry.check:
            by_check.setdefault(entry.check, []).append(entry)
    labels = {}
    for check, (first, *others) in by_check.items():
        # A job that cannot run at all has one check for all of its steps.
        step = "" if others else short_step_name(first)
        if not _words(check) >= _words(f"{first.job.partition(':')[2]} {step}"):
            labels[check] = one_line(f"job {first.job_id}", _LONGEST_NAME) + (f', step "{step}"' if step else "")
    return labels


def short_step_name(entry: CiEntry) -> str:
    """An unnamed step goes by its script or its action, whose commit hash is cut short."""
    return one_line(re.sub("(?<=@[0-9a-f]{12})[0-9a-f]{28}", "", entry.step), _LONGEST_NAME)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def waiver_line(entry: CiEntry) -> str:
    return f'ci: {{waive: {{{json.dumps(entry.waiver)}: "REASON"}}}}'


def explanation(entry: CiEntry) -> str:
    waiver = f"to accept that, add `{waiver_line(entry)}` to .sealrun.yml" if entry.waiver else ""
    later = "whether it runs is decided during the run" if entry.conditional else ""
    return "; ".join(filter(None, [entry.reason, waiver, later]))


def by_job(entries: Sequence[CiEntry]) -> Iterator[tuple[str, ...]]:
    """A row for the steps of each job that share a disposition. Steps that did not run also get the reason."""
    rows: dict[tuple[Disposition, str, str], list[CiEntry]] = {}
    for each in entries:
        needs_reason = each.disposition not in (Disposition.RUN, Disposition.PROVIDED)
        rows.setdefault((each.disposition, each.job, (each.reason or "") * needs_reason), []).append(each)
    for (disposition, job, reason), own in sorted(rows.items(), key=lambda row: ORDER.index(row[0][0])):
        cells, names = len({each.cell for each in own}), list(dict.fromkeys(each.step for each in own))
        steps = names[0][:40] if len(names) == 1 else counted(len(own), "step")
        yield disposition, job, steps + f" in {cells} cells" * (cells > 1), reason
