"""What a project's GitLab pipeline runs."""

import re
from collections.abc import Iterator
from typing import Any

from runner.source.tree import Tree
from runner.stacks.automation.calls import Call, Job
from runner.stacks.automation.shell import split
from runner.stacks.files import Table, read_yaml, string, strings, table

FILE = ".gitlab-ci.yml"
_IMAGE = re.compile(r"(?:.*/)?(python|node|golang|rust|ruby):(\d[\d.]*)")


def pipeline_calls(tree: Tree) -> Iterator[Call]:
    pipeline = read_yaml(tree, FILE)
    defaults = {key: pipeline[key] for key in ("image", "before_script") if key in pipeline} | table(
        pipeline, "default"
    )
    for name, own in pipeline.items():
        job: Table = dict(defaults)
        for part in [*(table(pipeline, parent) for parent in strings(own, "extends")), table(own)]:
            job |= part
        if (
            name.startswith(".")
            or "script" not in job
            or job.get("when") == "manual"
            or re.search("deploy|release|publish|pages", name)
        ):
            continue
        image = _IMAGE.match(string(job, "image") or string(job, "image", "name"))
        versions = {image[1].removesuffix("lang"): image[2]} if image else {}
        variables = table(pipeline, "variables") | table(job, "variables")
        env = {key: value for key, value in variables.items() if isinstance(value, str) and "$" not in value}
        template = Call(
            (), ".", FILE, Job(name, in_ci=True, versions=versions), env, tolerated=job.get("allow_failure") == "true"
        )
        yield from split("\n".join(_lines([job.get("before_script"), job["script"]])), template)


def _lines(value: Any) -> list[str]:
    return [line for item in value for line in _lines(item)] if isinstance(value, list) else strings(value)
