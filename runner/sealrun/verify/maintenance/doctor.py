"""What this machine has and lacks. It builds and installs nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sealrun.config.folders import state_folder, user_config_file
from sealrun.config.host import HostSettings, without_credentials
from sealrun.config.load import load_user_config
from sealrun.engine.bootstrap import bootstrap_tool
from sealrun.engine.docker.connection import engine_faults
from sealrun.engine.docker.description import Description
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.docker.sandbox import capped_limits
from sealrun.engine.recipes import recipe_for
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.limits import Limits, format_size
from sealrun.model.plan import ImageSpec
from sealrun.model.text import counted
from sealrun.source.git import Git
from sealrun.tools.host_settings import read_host_settings
from sealrun.tools.installers import refuse_unknown_variables

_OLDEST_GIT = (2, 31)


@dataclass(frozen=True)
class Diagnosis:
    name: str
    # ok, note or problem
    status: str
    detail: str


def diagnose() -> Iterator[Diagnosis]:
    host = read_host_settings()
    for name, examine in (("git", _git), ("settings", _settings), ("engine", _engine)):
        try:
            yield from examine(host)
        except SealrunError as error:
            yield Diagnosis(name, "problem", str(error))


def _git(_host: HostSettings) -> Iterator[Diagnosis]:
    version = Git(Path.cwd()).text("version")
    recent = tuple(map(int, re.findall(r"\d+", version)[:2])) >= _OLDEST_GIT
    yield Diagnosis(
        "git", "ok" if recent else "problem", version if recent else f"{version} is too old. Install 2.31 or later."
    )


def _settings(host: HostSettings) -> Iterator[Diagnosis]:
    refuse_unknown_variables(load_user_config().installers)
    file, state = user_config_file(), state_folder()
    yield Diagnosis("settings", "ok", str(file) + ("" if file.exists() else " (absent)"))
    writable = os.access(next(folder for folder in (state, *state.parents) if folder.exists()), os.W_OK)
    yield Diagnosis(
        "runs",
        "ok" if writable else "problem",
        str(state) + ("" if writable else " is not writable. Set XDG_STATE_HOME."),
    )
    yield Diagnosis("certificates", "ok", f"{host.certificates.count(b'BEGIN CERT')} from the host's CA bundles")
    yield Diagnosis("mirrors", "ok", ", ".join(f"{name}={value}" for name, value in host.mirrors.items()) or "none")
    yield Diagnosis(
        "proxy",
        "ok",
        ", ".join(f"{name}={without_credentials(value)}" for name, value in host.proxies.items()) or "none",
    )


def _engine(host: HostSettings) -> Iterator[Diagnosis]:
    with closing(DockerEngine(host, set_up=False)) as engine, engine_faults("answer"):
        platform, about, limits = engine.describe(), engine.description(), Limits(**load_user_config().limits.given())
        system = platform.engine.partition(" on ")[2]
        kind = f"{'rootless ' * about.is_rootless}{about.product} {about.version} on {system}"
        facts = f"{platform.architecture}, {counted(platform.cpus, 'core')}, {format_size(about.memory)}"
        yield Diagnosis("engine", "ok", f"{kind}, {facts}, cgroup v{about.cgroup_version}")
        if (memory := capped_limits(limits, about.memory).memory) < limits.memory:
            problem = f"a step can have only {format_size(memory)}, and not {format_size(limits.memory)}"
            yield Diagnosis("memory", "note", f"{problem}. {about.remedy_for_little_memory}")
        if host.uses_loopback and (remedy := about.remedy_for_loopback):
            yield Diagnosis("network", "note", f"the engine may not reach your proxy or mirror on loopback. {remedy}")
        if not (base := engine.images.local(recipe_for(ImageSpec()).tag)):
            fallback = (
                "or else builds it from Debian's packages"
                if bootstrap_tool()
                else "which needs an image registry, or else mmdebstrap"
            )
            yield Diagnosis("images", "note", f"none yet; the first run pulls Debian, {fallback}")
            yield Diagnosis("limits", "note", "not tried yet. Run `sealrun images build base`, and then this again.")
            return
        yield Diagnosis("images", "ok", f"{len(engine.images.all())} built")
        platform = engine.prepare(lambda _: None)
        copies = platform.workspace == "copy"
        yield Diagnosis(
            "workspaces", "note" if copies else "ok", "copies, which are slower than overlays" if copies else "overlays"
        )
        if not engine.can_watch(base):
            yield Diagnosis("reads", "note", "not recorded on this engine, so each new commit runs every check")
        yield from _limits(platform.unenforced_limits, about, engine.most_open_files, limits)


def _limits(dropped: Sequence[str], about: Description, open_files: int | None, limits: Limits) -> Iterator[Diagnosis]:
    notes = [
        f"the engine cannot limit {name}, so it refuses untrusted runs. {about.remedy_for(name)}" for name in dropped
    ]
    if open_files and open_files < limits.open_files:
        remedy = "Raise the engine's own hard limit, as with LimitNOFILE= in its systemd unit."
        notes.append(f"a process can open only {open_files} files, and not {limits.open_files}. {remedy}")
    yield from [Diagnosis("limits", "note", each) for each in notes] or [Diagnosis("limits", "ok", "all enforced")]
