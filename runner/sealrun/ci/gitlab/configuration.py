"""The merged files as stages, variables and job definitions, checked as GitLab checks them."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from sealrun.ci.gitlab import rules
from sealrun.ci.gitlab.documents import Map, flat, size, text
from sealrun.ci.gitlab.errors import MAX_JOBS, Budget, LimitError, Place, RejectedError, UndefinedError
from sealrun.ci.gitlab.merging import Resolver
from sealrun.ci.gitlab.templates import Missing
from sealrun.ci.gitlab.variables import declared
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling

_GLOBAL_DEFAULTS = ("image", "services", "before_script", "after_script", "cache")
_RESERVED = (*_GLOBAL_DEFAULTS, "default", "stages", "variables", "workflow")
_DEFAULTS = " ".join(_GLOBAL_DEFAULTS) + " artifacts hooks id_tokens identity interruptible retry tags timeout"
_COMMON = "extends stage only except rules variables inherit allow_failure when needs resource_group environment"
_TRIGGER_KEYS = f"{_COMMON} interruptible trigger parallel start_in manual_confirmation"
_JOB_KEYS = (
    f"{_COMMON} {_DEFAULTS} script run start_in dependencies coverage parallel release publish pages inputs "
    "manual_confirmation secrets dast_configuration"
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


@dataclass(frozen=True)
class Cell:
    # As in `test 1/3` or `test: [a, b]`.
    title: str
    label: str = ""
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Definition:
    name: str
    place: Place
    keys: Map
    cells: tuple[Cell, ...]
    # Set if it builds on an include that was not read.
    ruling: Ruling | None = None

    @property
    def stage(self) -> str:
        return text(self.keys.get("stage")) or "test"

    @property
    def is_trigger(self) -> bool:
        return self.keys.get("trigger") is not None


class Configuration:
    def __init__(self, merged: Map, missing: list[Missing], budget: Budget) -> None:
        self.missing = missing
        self._budget = budget
        entries, rulings = self._resolve(merged)
        self.workflow = entries.map("workflow")
        rules.validate(self.workflow, ("always", "never"))
        self.variables = declared(entries)
        stages = entries.texts("stages") or ["build", "test", "deploy"]
        self.stages = list(dict.fromkeys([".pre", *(each for each in stages if each != ".post"), ".post"]))
        self._default = _default(entries)
        names = [name for name in entries if name not in _RESERVED and not name.startswith(".")]
        if max(len(names), len(self.stages)) > MAX_JOBS:
            raise too_many_jobs(merged.place)
        self.jobs = {name: self._definition(name, entries, rulings.get(name)) for name in names}
        if not self.jobs and not missing:
            raise RejectedError(merged.place, "it must define at least one job that is not hidden")
        if sum(len(job.cells) for job in self.jobs.values()) > MAX_JOBS:
            raise too_many_jobs(merged.place)

    def ruling_for_undefined(self, error: UndefinedError) -> Ruling:
        """What becomes of a job that uses an undefined name. Unless an unread include may define it, that is fatal."""
        # A scanner's template has the more exact pattern of names, so it is tried first.
        for missing in sorted(self.missing, key=lambda each: not each.defines):
            if any(map(missing.may_define, error.names)):
                if missing.defines:
                    return missing.ruling
                return Ruling(Disposition.UNSUPPORTED, f"{error.message}, and {missing.ruling.reason}")
        raise error

    def _resolve(self, merged: Map) -> tuple[Map, dict[str, Ruling]]:
        resolver, entries, rulings = Resolver(merged, self._budget), Map(merged.place), {}
        lenient = Resolver(merged, self._budget, lenient=True)
        for name in merged:
            try:
                entries.put(name, resolver.entry(name), merged.at(name))
            except UndefinedError as error:
                rulings[name] = self.ruling_for_undefined(error)
                entries.put(name, lenient.entry(name), merged.at(name))
        # If a key that all jobs inherit is undefined, the ruling applies to every job.
        if shared := next((rulings[name] for name in _RESERVED if name in rulings), None):
            rulings = dict.fromkeys(merged, shared)
        return entries, rulings

    def _definition(self, name: str, entries: Map, ruling: Ruling | None) -> Definition:
        place, own = entries.at(name), entries[name]
        if not isinstance(own, Map):
            raise RejectedError(place, f"the job `{name}` must be a mapping with `script` or `trigger`")
        keys = Map(place).absorb(own)
        mirrors = isinstance(own.get("needs"), Map) and "pipeline" in own["needs"] and "script" not in own
        if own.get("trigger") is not None or mirrors:
            keys.put("trigger", own.get("trigger") or own["needs"]["pipeline"], own.at("trigger"))
            _without_nulls(own).allow(_TRIGGER_KEYS, f"the trigger job `{name}`")
        else:
            _without_nulls(own).allow(_JOB_KEYS, f"the job `{name}`")
            for key in inherited(own, "default", list(self._default)):
                if keys.get(key) is None:
                    keys.put(key, self._default[key], self._default.at(key))
        self._budget.spend(size(keys))
        _validate(name, keys)
        job = Definition(name, place, keys, tuple(cells(name, keys, self._budget)), ruling)
        names = [name, *keys.texts("extends")]
        try:
            if not ruling and not (job.is_trigger or keys.get("script") or keys.get("run")):
                raise UndefinedError(place, f"the job `{name}` has no `script` or `trigger`", *names)
            if job.stage not in self.stages:
                self._place_stage(job)
        except UndefinedError as error:
            return Definition(name, place, keys, job.cells, self.ruling_for_undefined(error))
        return job

    def _place_stage(self, job: Definition) -> None:
        if not job.ruling and all(each.defines for each in self.missing):
            message = f"the job `{job.name}` is in the stage `{job.stage}`, which is not among {', '.join(self.stages)}"
            raise RejectedError(job.keys.at("stage"), message)
        # An unread include may list it. Its place is then not known, and the order of writing stands in.
        self.stages.insert(-1, job.stage)


def too_many_jobs(place: Place) -> LimitError:
    return LimitError(place, f"it has more than {MAX_JOBS:,} jobs, which is sealrun's limit")


def inherited(job: Map, key: str, names: list[str]) -> list[str]:
    """Those of the defaults, or of the global variables, that `inherit` lets through."""
    given = job.map("inherit").get(key)
    if given is None or isinstance(given, bool):
        return [] if given is False else names
    wanted = set(job.map("inherit").texts(key))
    return [name for name in names if name in wanted]


def cells(name: str, owner: Map, budget: Budget) -> Iterator[Cell]:
    parallel, place = owner.get("parallel"), owner.at("parallel")
    if parallel is None:
        yield Cell(name)
    elif isinstance(parallel, Map):
        parallel.allow("matrix", "`parallel`")
        if not parallel.maps("matrix"):
            raise RejectedError(place, "`parallel:matrix` is empty")
        for axes in parallel.maps("matrix"):
            choices = [axes.texts(key) for key in axes]
            if math.prod(map(len, choices)) > MAX_JOBS:
                raise too_many_jobs(place)
            for values in itertools.product(*choices):
                label = ", ".join(values)
                budget.spend(20 + len(values), len(label))
                yield Cell(f"{name}: [{label}]", label, dict(zip(axes, values, strict=True)))
    elif type(parallel) is not int or parallel < 1:
        raise RejectedError(place, "`parallel` must be a number from 1 up, or a matrix")
    elif parallel > MAX_JOBS:
        raise too_many_jobs(place)
    else:
        budget.spend(20 * parallel)
        yield from (Cell(f"{name} {index}/{parallel}", f"{index}/{parallel}") for index in range(1, parallel + 1))


def seconds(duration: str) -> int | None:
    """From `1h 30m`, `90 minutes`, `1:30:00` or a number of seconds."""
    duration = duration[:200].lower().strip()
    if re.fullmatch(r"[0-9]+(:[0-9]+){0,2}", duration):
        return sum(int(part) * 60**power for power, part in enumerate(reversed(duration.split(":")))) or None
    parts = re.findall(r"(?<![0-9])([0-9]++(?:\.[0-9]++)?)\s*+(?!mo)([smhdw])", duration)
    return round(sum(float(number) * _SECONDS[unit] for number, unit in parts)) or None


def _without_nulls(keys: Map) -> Map:
    kept = Map(keys.place)
    for key, value in keys.items():
        if value is not None:
            kept.put(key, value, keys.at(key))
    return kept


def _default(entries: Map) -> Map:
    default = _without_nulls(entries.map("default"))
    default.allow(_DEFAULTS, "`default`")
    for key in _GLOBAL_DEFAULTS:
        if entries.get(key) is not None:
            if key in default:
                raise RejectedError(entries.at(key), f"`{key}` is given both at the top level and under `default`")
            default.put(key, entries[key], entries.at(key))
    return default


def _nesting(value: object) -> int:
    return 1 + max(map(_nesting, value), default=0) if isinstance(value, list) else 0


def _validate(name: str, keys: Map) -> None:
    for key in ("before_script", "script", "after_script"):
        if not all(isinstance(each, str) for each in flat(keys.get(key))):
            message = f"`{key}` of `{name}` must hold only strings; put quotes around an entry such as `a: b` or `true`"
            raise RejectedError(keys.at(key), message)
        if _nesting(keys.get(key)) > 10:
            raise RejectedError(keys.at(key), f"the lists in `{key}` of `{name}` are nested more than 10 deep")
    rules.validate(keys, (*rules.WHEN, "never"))
    if keys.get("rules") and (clash := [key for key in ("only", "except") if keys.get(key) is not None]):
        raise RejectedError(keys.at(clash[0]), f"the job `{name}` may not have `{clash[0]}` together with `rules`")
    if keys.get("when") not in (None, *rules.WHEN):
        raise RejectedError(keys.at("when"), f"`when` of `{name}` must be one of {', '.join(rules.WHEN)}")
    if not isinstance(keys.get("allow_failure"), bool | Map | None):
        raise RejectedError(keys.at("allow_failure"), "`allow_failure` must be true, false or have `exit_codes`")
    if not isinstance(keys.get("needs"), list | Map | None):
        raise RejectedError(keys.at("needs"), f"`needs` of `{name}` must be a list")
    if not isinstance(keys.get("image"), str | Map | None):
        raise RejectedError(keys.at("image"), f"`image` of `{name}` must be a string or a mapping")
    declared(keys)
    artifacts = keys.map("artifacts")
    artifacts.allow("name untracked paths reports when expire_in expose_as exclude public access", "`artifacts`")
    caches = [each for each in flat(keys.get("cache")) if isinstance(each, Map)]
    for key_of_cache in (each["key"] for each in caches if isinstance(each.get("key"), Map)):
        if key_of_cache.get("files") is not None and len(key_of_cache.texts("files")) not in (1, 2):
            raise RejectedError(key_of_cache.at("files"), "a cache's key takes one or two `files`")
    for owner, key in [(keys, "dependencies"), (keys, "tags"), *((each, "paths") for each in (artifacts, *caches))]:
        if not isinstance(owner.get(key), list | None):
            raise RejectedError(owner.at(key), f"`{key}` of `{name}` must be a list")
