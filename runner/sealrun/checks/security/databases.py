"""Advisory databases as cached layers: refreshed daily through the proxy, or read from the user's folder.

Nothing of a repository's is present while one is made, so all repositories share them.
"""

import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import resources
from pathlib import Path

from sealrun.checks.security.endpoints import UnscannableError, endpoint
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Job, Layer, Outcome
from sealrun.execution.cache.layers import LayerCache
from sealrun.execution.context import Context
from sealrun.languages.registry import records
from sealrun.languages.topics.audit import Audit
from sealrun.model.keys import digest
from sealrun.model.plan import ImageSpec, Step
from sealrun.model.run import Contact
from sealrun.model.security import Database
from sealrun.model.text import one_line
from sealrun.source import archive
from sealrun.source.scope import SHARED, Scope
from sealrun.source.tree import parents
from sealrun.tools.security import osv
from sealrun.tools.security.records import ADVISORIES, AdvisoryDatabase
from sealrun.tools.security.scanners import DATABASES

FACTS = f"{ADVISORIES}/database.json"
_BUILDER = resources.files("sealrun.tools.security") / "database_builder.py"


@dataclass(frozen=True)
class Advisories:
    name: str
    source: str
    layer: Layer
    from_folder: bool = False
    notes: tuple[str, ...] = ()
    contacts: tuple[Contact, ...] = ()

    def metadata(self, facts: str) -> Database:
        found = json.loads(facts)
        age = datetime.now(UTC) - datetime.fromisoformat(found["newest"]) if found["newest"] else None
        days = None if age is None else max(0.0, round(age.total_seconds() / 86400, 1))
        return Database(
            self.name, self.source, found["advisories"], found["newest"], days, found["fetched_at"], found["sha256"]
        )


def advisories_for(context: Context, step: Step, name: str) -> Advisories:
    known = {each: AdvisoryDatabase(each, osv.SOURCE, ecosystem=each) for each in _ecosystems()} | DATABASES
    if not (database := known.get(name)):
        raise UnscannableError(f"`{name}` is not an advisory database that this version of sealrun knows")
    folder = context.advisories
    try:
        if folder:
            return _from_folder(context, step, database, folder.resolve())
        return _downloaded(context, step, database)
    except UnscannableError as error:
        remedy = (
            f"Put advisories for {name} in that folder; docs/full.md has its layout."
            if folder
            else "Check the network, proxy and mirror, or pass --advisories DIR."
        )
        raise UnscannableError(f"no advisory database for {name}: {error.cause}", remedy) from None


def _ecosystems() -> set[str]:
    return {each.ecosystem for each in records("audit", Audit).values()}


def _downloaded(context: Context, step: Step, database: AdvisoryDatabase) -> Advisories:
    name, found = database.name, endpoint(context, database.source.name)
    url = f"{found.url}/{database.ecosystem}/all.zip" if database.ecosystem else found.url
    cache = LayerCache(context.engine, Scope(found.url, SHARED))
    family = digest("advisories", name, url, _BUILDER.read_text())
    contacts: list[Contact] = []

    def make() -> Layer:
        built = _build(context, step, [name, url], (), replace(found.network, offline=context.access.offline))
        contacts.extend(built.outcome.contacts)
        return _layer_of(built)

    try:
        key = digest(family, datetime.now(UTC).date().isoformat())
        layer = cache.obtain(key, f"advisories for {name}", make, family=family)
    except UnscannableError as error:
        if earlier := cache.find(family=family):
            note = f"The advisories could not be refreshed, so the last copy was used: {error.cause}."
            return Advisories(name, url, earlier, notes=(note,), contacts=tuple(contacts))
        raise
    assert layer
    return Advisories(name, url, layer, contacts=tuple(contacts))


def _from_folder(context: Context, step: Step, database: AdvisoryDatabase, folder: Path) -> Advisories:
    name = database.name

    def make() -> Layer:
        given = context.engine.put(archive.coalesce(_stream(files)))
        return _layer_of(_build(context, step, [name], (given,), None))

    try:
        files = (
            _osv_files(folder, database.ecosystem) if database.ecosystem else _checkout_files(folder, database.folder)
        )
        if not files:
            raise UnscannableError(f"{folder} holds no advisory for it")
        states = [
            (key, (found := path.stat()).st_size, found.st_mtime_ns, found.st_ctime_ns) for key, path in files.items()
        ]
        family = digest("advisories", name, _BUILDER.read_text())
        cache = LayerCache(context.engine, Scope(str(folder), SHARED))
        layer = cache.obtain(digest(family, states), f"advisories for {name}", make, family=family)
    except OSError as error:
        raise UnscannableError(f"{error.filename or folder} cannot be read: {error.strerror}") from None
    assert layer
    return Advisories(name, str(folder), layer, from_folder=True)


def _walk(folder: Path, skipped: set[str]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(each for each in folders if not each.startswith(".") and each not in skipped)
        yield from (Path(parent, each) for each in sorted(names) if not each.startswith("."))


def _osv_files(folder: Path, ecosystem: str) -> dict[str, Path]:
    """Loose files and archives at any depth, except the archives of other ecosystems."""
    others = _ecosystems() - {ecosystem}
    return {
        str(path.relative_to(folder)): path
        for path in _walk(folder, {"__MACOSX"})
        if path.suffix.lower() in (".json", ".zip") and not (path.name == "all.zip" and path.parent.name in others)
    }


def _checkout_files(folder: Path, marker: str) -> dict[str, Path]:
    found = next((each for each in (folder / marker, *sorted(folder.glob(f"*/{marker}"))) if each.is_dir()), None)
    return {str(path.relative_to(found.parent)): path for path in _walk(found, set())} if found else {}


def _stream(files: dict[str, Path]) -> Iterator[bytes]:
    members = {f"home/given/{name}": path for name, path in files.items()}
    yield from (archive.folder(name, 0) for name in sorted({"repo", *(up for name in members for up in parents(name))}))
    for name, path in members.items():
        yield from archive.stream(name, path.stat().st_size, archive.chunks_of(path), 0)
    yield archive.END


@dataclass(frozen=True)
class _Built:
    outcome: Outcome
    last_line: str


def _build(
    context: Context, step: Step, arguments: list[str], layers: tuple[Layer, ...], network: NetworkPolicy | None
) -> _Built:
    image = context.engine.image(ImageSpec(), lambda text: context.observer.progress(step.id, text))
    command = shlex.join(["python3", "-IS", "-c", _BUILDER.read_text(), *arguments])
    output = bytearray()
    job = Job(image, command, layers, network=network, keep=True, standalone=True)
    outcome = context.run(step, "downloading advisories", job, output.extend)
    return _Built(outcome, one_line(output.decode(errors="replace").strip().rpartition("\n")[2], 300))


def _layer_of(built: _Built) -> Layer:
    outcome = built.outcome
    if outcome.succeeded and outcome.layer:
        return outcome.layer
    if stopped := next((each for each in outcome.contacts if not each.was_served), None):
        verb = "needs --allow-host" if stopped.outcome in ("denied", "private") else "could not be reached"
        raise UnscannableError(f"{stopped.host}:{stopped.port} {verb}")
    if outcome.limit:
        raise UnscannableError(f"making it ran into the {outcome.limit} limit")
    raise UnscannableError(built.last_line or f"exit {outcome.exit_code}")
