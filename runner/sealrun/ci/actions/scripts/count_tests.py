"""Runs in a job: `count_tests.py FORMAT FILE...` counts the passed, failed, errored and skipped tests."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

OUTCOMES = ("passed", "failed", "errored", "skipped")


def junit(path: Path, order: tuple[str, ...] = ("failure", "error", "skipped")) -> Iterator[str]:
    """`order` decides for a test that has several of these elements."""
    root = ElementTree.parse(path).getroot()
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError(f"<{root.tag}> is not the root of a JUnit report")
    for test in root.iter("testcase"):
        held = {each.tag for each in test} | ({"skipped"} if test.get("status") in ("disabled", "ignored") else set())
        first = next((each for each in order if each in held), "passed")
        yield {"failure": "failed", "error": "errored"}.get(first, first)


def junit_skips_first(path: Path) -> Iterator[str]:
    return junit(path, ("skipped", "failure", "error"))


def mocha(path: Path) -> Iterator[str]:
    report = json.loads(path.read_bytes())
    for key, outcome in (("passes", "passed"), ("failures", "failed"), ("pending", "skipped")):
        yield from [outcome] * len(report[key])


def rspec(path: Path) -> Iterator[str]:
    for example in json.loads(path.read_bytes())["examples"]:
        yield "skipped" if example["status"] == "pending" else example["status"]


def golang(path: Path) -> Iterator[str]:
    """A test's last event is its outcome, so one that never ended has failed."""
    with path.open("rb") as lines:
        events = (json.loads(line) for line in lines if line.strip())
        last = {(each.get("Package"), each["Test"]): each["Action"] for each in events if each.get("Test")}
    return ({"pass": "passed", "skip": "skipped"}.get(action, "failed") for action in last.values())


def main(name: str, paths: list[str]) -> None:
    """The last figure is the number of files that could not be read."""
    reader = {each.__name__: each for each in (junit, junit_skips_first, mocha, rspec, golang)}[name]
    counts, unread = Counter[str](), 0
    for path in paths:
        try:
            counts.update(list(reader(Path(path))))
        except (ValueError, KeyError, TypeError, AttributeError, ElementTree.ParseError) as error:
            print(f"{path} cannot be read: {error!r}", file=sys.stderr)
            unread += 1
    print(*(counts[each] for each in OUTCOMES), unread)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
