"""Hands a check the compiler's caches of its last pass, and keeps this one's for the next."""

import shlex
import time
from contextlib import suppress
from dataclasses import replace

from sealrun.engine.protocol import Image, Job, Layer, Outcome, Sink
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.watching import FROM_CACHE
from sealrun.execution.context import Context
from sealrun.model.errors import WorkspaceError
from sealrun.model.keys import digest
from sealrun.model.limits import MIB
from sealrun.model.plan import Step
from sealrun.model.reads import NOTHING, UNRECORDED
from sealrun.tools.download_caches import build_settings

WARM = "warm:"
# Caches only grow. Past this, the check starts cold, and leaves a small one again.
_GROWTH, _LEEWAY = 3, 256 * MIB
# Lasting files are copied with the rest until they come to this many bytes, and to this share of the read-only layer.
FEW_BYTES, _SMALL_SHARE = 8 * MIB, 0.25
# Go renews the time of an entry that is an hour old, and an overlay would copy the file for that.
_POSTDATE = 'find "$HOME" -type f -exec touch -d "1 year" {} +'
# What the step would find without them is never replaced.
_COPY = """
(cd "$1" && for path in {paths}; do
    [ ! -e "$path" ] || find "$path" '(' -type f,l -o -empty ')' -print0
done) | {{ grep -zvE -e {without} || [ $? = 1 ]; }} |
    tar -C "$1" --null --no-recursion --format=posix -T - -cf - | tar --skip-old-files -xf -
"""


def run_warm(context: Context, step: Step, job: Job, log: Sink) -> Outcome:
    # What had the network or a secret may hold either.
    if not step.warm or not context.warm or job.network or job.services or context.access.secrets:
        return context.run(step, "running", job, log)
    settings = build_settings(context.snapshot_for(step).tree) if step.warm.same_settings else ""
    # With a token, it holds what was compiled from private packages.
    family = WARM + digest(step.id, step.directory, dict(job.env), job.image.id, settings, context.recording.key)
    subject = ("cold size", context.cache.scope.repository, family)
    largest = min(read_note(*subject).get("bytes", 0) * _GROWTH + _LEEWAY, job.limits.disk // 4)
    job, outcome = replace(job, keep=True, warm_up=step.warm.first), None
    if (
        (earlier := context.cache.find(family=family))
        and earlier.size <= largest
        and not hides_reads(context, job.image, earlier, family)
    ):
        with suppress(WorkspaceError):
            layers = (*job.layers, *read_only_layer(context, step, step.warm.lasting, job, earlier, family, largest))
            script = f"{step.warm.first}\n{copying(step.warm.paths, step.warm.without)}\n{step.warm.then}"
            outcome = context.run(step, "running", replace(job, layers=layers, warm=earlier, warm_up=script), log)
    outcome = outcome or context.run(step, "running", job, log)
    if outcome.layer and outcome.succeeded:
        if not outcome.warm:
            write_note({"bytes": outcome.layer.size}, *subject)
        context.cache.publish(outcome.layer, "", f"compiler caches for {step.id}", family=family)
    return outcome


def hides_reads(context: Context, image: Image, cache: Layer, family: str) -> bool:
    """Every later generation would depend on all files, so it is better to start cold.

    A step may use git only when it starts cold. So that is tried no more than once a day.
    """
    if cache.reads not in (UNRECORDED, FROM_CACHE) or not context.can_watch(image):
        return False
    subject = ("started cold", context.scope.repository, family)
    if cache.reads == FROM_CACHE and time.time() - read_note(*subject).get("at", 0) < 24 * 3600:
        return False
    if cache.reads == FROM_CACHE:
        write_note({"at": time.time()}, *subject)
    return True


def read_only_layer(
    context: Context,
    step: Step,
    lasting: tuple[str, ...],
    job: Job,
    earlier: Layer,
    family: str,
    largest: int,
    *,
    queued: bool = True,
) -> tuple[Layer, ...]:
    """Moves the lasting files of earlier passes into a read-only layer under the workspace, to save copying them."""
    if not (lasting and context.supports_overlay):
        return ()
    family, script = f"{family}:settled", copying(lasting, "")
    subject = ("bytes that do not last", context.cache.scope.repository, family)
    found = context.cache.find(family=family)
    fits = found and found.size + earlier.size <= largest and not hides_reads(context, job.image, found, family)
    read_only = (found,) if found and fits else ()
    size = sum(each.size for each in read_only)
    if earlier.size - read_note(*subject).get("bytes", 0) < max(FEW_BYTES, size * _SMALL_SHARE):
        return read_only

    def make_layer() -> Layer | None:
        adding = Job(job.image, _POSTDATE, read_only, keep=True, standalone=True, warm=earlier, warm_up=script)
        adding = replace(adding, limits=job.limits)
        outcome = context.run(step, "storing its caches", adding, lambda _: None, sees=NOTHING, queued=queued)
        if not (outcome.layer and outcome.succeeded):
            return None
        write_note({"bytes": max(0, earlier.size + size - outcome.layer.size)}, *subject)
        return outcome.layer

    description = f"settled compiler caches for {step.id}"
    layer = context.cache.obtain(digest("settled", earlier.id), description, make_layer, family=family)
    return (layer,) if layer else read_only


def copying(paths: tuple[str, ...], without: str) -> str:
    copy = _COPY.format(paths=" ".join(paths), without=shlex.quote(without or "^$"))
    return f'bash -eo pipefail -c {shlex.quote(copy)} copy "$1" || exit'
