"""Hands a check the compiler's caches of its last pass, and keeps this one's for the next."""

import shlex
from contextlib import suppress
from dataclasses import replace

from runner.engine.protocol import Job, Outcome, Sink
from runner.model.errors import WorkspaceError
from runner.model.keys import digest
from runner.model.limits import MIB
from runner.model.plan import Step, Warm
from runner.pipeline.context import Context
from runner.pipeline.notebook import read_note, write_note

WARM = "warm:"
# Caches only grow. Past this, the check starts cold, and leaves a small one again.
_GROWTH, _LEEWAY = 3, 256 * MIB
# What the step would find without them is never replaced.
_COPY = """
(cd "$1" && for path in {paths}; do [ ! -e "$path" ] || find "$path" -type f,l,d -print0; done) |
    {{ grep -zvE -e {without} || [ $? = 1 ]; }} |
    tar -C "$1" --null --no-recursion --format=posix -T - -cf - | tar --skip-old-files -xf -
"""


def run_warm(context: Context, step: Step, job: Job, log: Sink) -> Outcome:
    # What had the network or a secret may hold either.
    if not step.warm or not context.warm or job.network or job.services or context.access.secrets:
        return context.run(step, "running", job, log)
    family = WARM + digest(step.id, step.directory, dict(job.env), job.image.id)
    subject = ("cold size", context.cache.scope.repository, family)
    largest = min(read_note(*subject).get("bytes", 0) * _GROWTH + _LEEWAY, job.limits.disk // 4)
    job, outcome = replace(job, keep=True), None
    if (earlier := context.cache.find(family=family)) and earlier.size <= largest:
        with suppress(WorkspaceError):
            outcome = context.run(step, "running", replace(job, warm=earlier, warm_up=warm_up(step.warm)), log)
    outcome = outcome or context.run(step, "running", job, log)
    if outcome.layer and outcome.succeeded:
        if not outcome.warm:
            write_note({"bytes": outcome.layer.size}, *subject)
        context.cache.publish(outcome.layer, "", f"compiler caches for {step.id}", family=family)
    return outcome


def warm_up(warm: Warm) -> str:
    copy = _COPY.format(paths=" ".join(warm.paths), without=shlex.quote(warm.without or "^$"))
    return f'bash -eo pipefail -c {shlex.quote(copy)} copy "$1" || exit\n{warm.then}'
