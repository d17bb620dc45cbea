"""The key of a step's result: all that the step sees, in named parts so that a miss can be explained."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace

from sealrun.config.access import Access
from sealrun.config.host import HostSettings
from sealrun.engine.recipes import recipe_for
from sealrun.evidence.store import log_names
from sealrun.execution.cache.result_store import ResultKey
from sealrun.execution.context import secrets_of
from sealrun.model.errors import SealrunError
from sealrun.model.keys import digest, own_code
from sealrun.model.plan import ImageSpec, Kind, Plan, Step
from sealrun.source.snapshot import Snapshot

# The fields of a step that only order or label it, or that have a part of the key to themselves.
_NOT_SETTINGS = {"command", "env", "origin", "required", "needs", "twin", "view", "warm"}
FILES, EARLIER = "files", "earlier steps"


@dataclass(frozen=True)
class KeyInputs:
    """What a run's steps see, beside the plan."""

    snapshot: Snapshot
    base_snapshot: Snapshot | None
    access: Access
    host: HostSettings
    # A hash of the settings that select the engine, so that no connection is needed.
    engine: str
    keep_going: bool = False
    base_tests_snapshot: Snapshot | None = None


class ResultKeys:
    def __init__(self, plan: Plan, inputs: KeyInputs) -> None:
        self.plan = plan
        self.inputs = inputs
        self.steps = plan.by_id
        self._log_names = log_names(self.steps)
        self.by_reads = plan.reuses_by_reads and not inputs.access.untrusted
        self._keys: dict[str, ResultKey] = {}

    def of(self, step: Step) -> ResultKey:
        if step.id not in self._keys:
            self._keys[step.id] = self._key(step)
        return self._keys[step.id]

    def sources(self, step: Step) -> list[Step]:
        """The steps whose workspaces it may start from: the nearest first, and its install last."""
        return [each for each in self._earlier(step) if each.runs]

    def snapshot_of(self, step: Step) -> Snapshot:
        inputs = self.inputs
        own = inputs.base_tests_snapshot if step.base_tests else inputs.base_snapshot if step.base_settings else None
        return (own or inputs.snapshot).narrowed(step.view)

    def _earlier(self, step: Step) -> Iterator[Step]:
        chain = [step]
        while earlier := chain[-1].builds_on:
            chain.append(self.steps[earlier])
        yield from chain[1:]
        installs = dict.fromkeys(each.environment for each in chain if each.uses_dependencies)
        yield from (self.steps[name] for name in installs if name in self.steps and name != step.id)

    def _key(self, step: Step) -> ResultKey:
        environment, inputs, sources = self.plan.environment(step), self.inputs, self.sources(step)
        access = inputs.access
        rest = {name: value for name, value in asdict(step).items() if name not in _NOT_SETTINGS}
        parts = {
            FILES: self.snapshot_of(step).key,
            "command": step.command,
            "image": [asdict(environment.image), recipe_tag(environment.image)],
            "variables": [dict(each) for each in (step.env, environment.env, access.env, inputs.host.mirrors)],
            "limits": asdict(access.limits),
            "tokens, tunnels or --as-of": access.network_key,
            "secrets": sorted(access.names()["secrets"]),
            "settings": [rest, asdict(replace(environment, image=ImageSpec(), env={}))],
            "log name": self._log_names[step.id],
            EARLIER: [str(self.of(each)) for each in sources],
            "the engine or your settings": inputs.engine,
            "sealrun": own_code(),
        }
        inherited = (
            f"it starts from {each.id}, which always runs" for each in sources if self.of(each).uncacheable_reason
        )
        uncacheable_reason = self._uncacheable_reason(step) or next(inherited, None)
        return self.key_of(
            parts, step, {EARLIER: [self.of(each).apart_from_files for each in sources]}, uncacheable_reason
        )

    def key_of(
        self, parts: Mapping[str, object], step: Step, without_files: Mapping[str, object], why_not: str | None = None
    ) -> ResultKey:
        """`without_files` replaces the other parts that change with the commit."""
        hashed = {name: digest(part) for name, part in parts.items()}
        apart = digest({**hashed, FILES: None, **without_files}) if self.by_reads else ""
        return ResultKey(hashed, self.snapshot_of(step), apart, why_not)

    def _uncacheable_reason(self, step: Step) -> str | None:
        if step.unsupported:
            return "it cannot be run"
        if step.kind is Kind.DEPS:
            return None  # it uses the network, but a new run would get the same layers from the cache
        if step.network or step.installs or self.inputs.access.online:
            return "it has the network"
        if secrets_of(self.inputs.access, step):
            return "it has a secret"
        if step.services or step.scan or step.measure or step.launch:
            return "it depends on more than the commit"
        return None


def surroundings(inputs: KeyInputs) -> dict[str, object]:
    """The parts of a key that all of a run's jobs share."""
    access = inputs.access
    return {
        "variables": [dict(access.env), dict(inputs.host.mirrors), access.install_hosts, access.private_hosts],
        "limits": asdict(access.limits),
        "tokens, tunnels or --as-of": access.network_key,
        "the engine or your settings": inputs.engine,
        "sealrun": own_code(),
    }


def recipe_tag(spec: ImageSpec) -> str | None:
    try:
        return spec.reference or recipe_for(spec).tag
    except SealrunError:
        return None  # the step itself will report it
