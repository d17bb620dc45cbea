"""What CircleCI and Travis CI run."""

import re
from collections.abc import Iterator
from typing import Any

from runner.source.tree import Tree
from runner.stacks.automation.calls import UNKNOWN, Call, Job
from runner.stacks.automation.shell import split
from runner.stacks.files import Table, dig, join, read_yaml, string, strings, table, tables

CIRCLE, TRAVIS = FILES = ".circleci/config.yml", ".travis.yml"
_NOT_A_CHECK = re.compile("deploy|release|publish|windows|macos")
_IMAGE = re.compile(r"(?:.*/)?(python|node|go|rust|ruby)(?:lang)?:(\d[\d.]*)")
# What Travis runs where the file names no script.
_TRAVIS_SCRIPTS = {"node_js": "npm test", "go": "go test ./...", "rust": "cargo test", "ruby": "bundle exec rake"}


def calls(tree: Tree) -> Iterator[Call]:
    return _circle(read_yaml(tree, CIRCLE)) if CIRCLE in tree else _travis(read_yaml(tree, TRAVIS))


def _circle(config: Table) -> Iterator[Call]:
    for name, job in table(config, "jobs").items():
        if _NOT_A_CHECK.search(name):
            continue
        images = (_IMAGE.match(string(each, "image")) for each in tables(job, "docker")[:1])
        shared = Job(name, in_ci=True, versions={image[1]: image[2] for image in images if image})
        for run in _circle_runs(config, dig(job, "steps")):
            env = table(job, "environment") | table(run, "environment")
            literal = {
                key: value for key, value in env.items() if isinstance(value, str) and not re.search("[$<]", value)
            }
            script = re.sub(r"<< *[\w.-]+ *>>", UNKNOWN, run if isinstance(run, str) else string(run, "command"))
            folder = re.sub(r"^~/[^/]*/?", "", string(run, "working_directory"))
            yield from split(script, Call((), join(".", folder), CIRCLE, shared, literal))


def _circle_runs(config: Table, steps: Any, *, nested: bool = False) -> Iterator[Any]:
    for step in steps if isinstance(steps, list) else []:
        name = step if isinstance(step, str) else next(iter(table(step)), "")
        if name == "run":
            yield dig(step, "run")
        elif not nested:
            yield from _circle_runs(config, dig(config, "commands", name, "steps"), nested=True)


def _travis(config: Table) -> Iterator[Call]:
    extra = [each for key in ("jobs", "matrix") for each in tables(config, key, "include") if "deploy" not in each]
    for number, own in enumerate([{}, *extra[:40]]):
        job = config | own
        if string(job, "os") in ("osx", "windows") or string(own, "rust") in ("nightly", "beta"):
            continue
        script = strings(job, "script") or [_TRAVIS_SCRIPTS.get(string(job, "language"), "")]
        before = [line for phase in ("before_install", "install", "before_script") for line in strings(job, phase)]
        # A command under a condition is for some other cell of the matrix.
        plain = [line for line in script if not re.match(r"if |\[|test ", line)]
        yield from split("\n".join([*before, *plain]), Call((), ".", TRAVIS, Job(f"travis-{number}", in_ci=True)))
