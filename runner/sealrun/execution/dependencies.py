"""Installs an environment's dependencies: a download and then a set-up, or else one full install."""

from collections.abc import Callable
from dataclasses import asdict, replace

from sealrun.config.access import FETCH, INSTALL
from sealrun.engine.protocol import Job, Layer, Outcome
from sealrun.evidence.logs import LogWriter
from sealrun.execution.cache.downloads import Downloads
from sealrun.execution.cache.rebasing import offer, unaffected_key
from sealrun.execution.cache.result_store import UNLOCKED_LIFETIME
from sealrun.execution.context import Context, forbidden_text
from sealrun.execution.downloads.concluding import conclude
from sealrun.execution.downloads.faults import departures, spoiled
from sealrun.execution.downloads.layer_records import LayerRecord
from sealrun.execution.machine import on_fitting_image, on_machine
from sealrun.execution.mirrors import unless_the_mirrors
from sealrun.execution.resolution import generated_lock_files, pinned_files, record_resolution
from sealrun.execution.result_parts import CommandOutput, ResultParts
from sealrun.execution.results import note_container
from sealrun.execution.sandbox_causes import refusal, sandbox_cause
from sealrun.execution.wants import read_wants
from sealrun.model.downloads import FETCHED, Download, settled
from sealrun.model.errors import EngineError
from sealrun.model.keys import digest
from sealrun.model.plan import Environment, Step
from sealrun.model.reads import NOTHING, UNRECORDED, Reads
from sealrun.model.run import PHASE_TITLES, Contact, Phase, Result
from sealrun.model.text import listing, strip_escapes
from sealrun.tools.causes import Cause, install_cause
from sealrun.tools.download_caches import client_settings

_LOG_END = 400_000

Layers = tuple[Layer, ...]


def install_dependencies(context: Context, step: Step, planned: Environment) -> tuple[Result, Layers, str]:
    """Also gives the id of the layer in which it chose its versions."""
    layers: Layers = ()
    resolved_in = ""

    def run(environment: Environment) -> tuple[ResultParts, Layer | None, str]:
        nonlocal layers, resolved_in
        installer = Installer(context, step, environment)
        parts, layers = installer.run()
        resolved_in = installer.resolved_in
        return parts, layers[-1] if layers else None, installer.wants

    return on_fitting_image(context, step, planned, (), run)[0].build(), layers, resolved_in


class Installer:
    def __init__(self, context: Context, step: Step, environment: Environment) -> None:
        assert environment.install
        self._context = context
        self._step = step
        self._environment = environment
        self._install = environment.install
        self._image = context.image(step, environment)
        self._snapshot = context.snapshot_for(step)
        self._family = digest(
            environment.directory,
            environment.step_id.stem,
            [each.name for each in environment.image.toolchains],
        )
        self._phases: list[Phase] = []
        self._contacts: list[Contact] = []
        self._downloads: list[Download] = []
        # Of the last phase that ran.
        self._outcome = Outcome(0, 0)
        self._cause = Cause()
        self._pins = pinned_files(context, step, environment)
        self._fetch_reads = Reads(frozenset(self._install.inputs))
        # The last layer whose phase had the network, and so chose versions.
        self.resolved_in = ""
        # What the shims wrote down in the last phase.
        self.wants = ""
        self._log: LogWriter

    def run(self) -> tuple[ResultParts, Layers]:
        self._log = self._context.open_log(self._step)
        try:
            layers = self._download_and_set_up() or (() if read_wants(self.wants).image else self._full_install())
        finally:
            evidence = self._log.close()
        changed = layers[0].changed if layers else ()
        output = CommandOutput(
            exit_code=self._phases[-1].exit_code,
            seconds=round(sum(phase.seconds for phase in self._phases), 2),
            cached=bool(layers) and all(phase.cached for phase in self._phases if phase.name != "setup"),
            phases=tuple(self._phases),
            hosts=tuple(dict.fromkeys(self._contacts)),
            downloads=settled(self._downloads),
            changed=changed,
        )
        cause = None if layers else replace(self._cause, ours=self._cause.ours or self._environment.tools_only)
        notes = [f"Installing changed tracked files: {listing(changed)}."] if changed else []
        parts = ResultParts(self._step, output=output, notes=notes)
        parts.decide(cause)
        if not layers:
            context, of = self._context, (self._step, self._environment)
            mirrors = context.mirrors(*of), context.host.mirrors
            parts.decision = unless_the_mirrors(
                parts.decision, output, self._log.path, *mirrors, context.registries(*of)
            )
        else:
            record_resolution(self._context, self._step, self._environment, layers, self.resolved_in)
        # A later phase makes up for a download that broke in an earlier one.
        contacts = (*departures(self._contacts), *self._outcome.contacts)
        is_sound = conclude(self._context, parts, self._log.path, tuple(dict.fromkeys(contacts)), self._outcome.limit)
        note_container(parts, self._environment, self._image, evidence)
        return parts, layers if is_sound else ()

    def _download_and_set_up(self) -> Layers:
        install = self._install
        if not install.fetch:
            return ()
        fetched = self._fetch(install.fetch)
        if not fetched:
            return ()
        # Below the snapshot, nothing that was fetched can hide a tracked file.
        layers = (self._context.snapshot_layer(self._step), fetched)
        if not install.setup or self._wrote_plain_lock(layers):
            return layers
        online = install.setup_online
        layer = self._phase("install" if online else "setup", install.setup, lambda: layers, layers[0].id, fetched.id)
        return (layer,) if layer else ()

    def _wrote_plain_lock(self, layers: Layers) -> bool:
        if not self._install.plain_lock:
            return False
        present, absent = self._install.plain_lock
        written = generated_lock_files(self._context, self._step, self._environment, layers, self.resolved_in).values()
        return bool(written) and all(present in text and absent not in text for text in written)

    def _fetch(self, command: str) -> Layer | None:
        install, directory = self._install, self._environment.directory

        def manifests() -> Layers:
            return (
                self._context.engine.put(self._snapshot.part(install.inputs, install.stubs, directory)),
                *self._pins,
            )

        return self._phase("fetch", command, manifests, self._snapshot.part_key(install.inputs, install.stubs))

    def _full_install(self) -> Layers:
        snapshot = self._context.snapshot_layer(self._step, whole=True)
        layer = self._phase("whole", self._install.whole, lambda: (snapshot, *self._pins), snapshot.id)
        if not layer and self._cause.passing:
            layer = self._phase("whole", self._install.whole, lambda: (snapshot, *self._pins), snapshot.id)
        return (layer,) if layer else ()

    def _phase(self, name: str, command: str, layers: Callable[[], Layers], files: str, *below: str) -> Layer | None:
        """`files` identifies the repository's files that it sees, and `below` its other layers."""
        context, environment = self._context, self._environment
        online = name != "setup"
        if online and environment.resolution.record:
            command = f"{command}\n({environment.resolution.record}) || true"
        secrets = context.access.secrets_for(*((FETCH, INSTALL) if name == "fetch" else (INSTALL,) if online else ()))
        env = context.variables(self._step, environment, online=online)
        job = Job(
            self._image,
            command,
            directory=environment.directory,
            env=env | secrets,
            path=environment.path,
            limits=context.limits_for(self._step),
            keep=True,
        )
        job = on_machine(context, job, environment)
        apart_from_files = digest(
            name,
            self._image.id,
            [client_settings(), command],
            job.directory,
            env,
            [job.path, job.set_up],
            sorted(secrets),
            [self._step.network, context.recording.key if online else None],
            asdict(job.limits),
            [*below, *(each.id for each in self._pins)],
        )
        key = digest(apart_from_files, files)
        tree, inherits = self._snapshot.tree, name in ("fetch", "whole")
        family = Downloads.family_of(context, self._family + digest(sorted(secrets)), tree) if inherits else ""
        outcomes: list[Outcome] = []

        def make() -> Layer | None:
            downloads = Downloads.of(context, family, tree, self._image, command, env)
            downloads = downloads.within(self._fetch_reads) if name == "fetch" else downloads
            hosts = (*context.access.install_hosts, *self._step.network)
            ready = replace(
                job,
                layers=layers(),
                standalone=name == "fetch",
                tracked=None if name == "fetch" else context.snapshot_layer(self._step, whole=name == "whole"),
                network=context.network(self._step, environment, hosts, install=True) if online else None,
                downloads=downloads.layer,
                forbidden=forbidden_text(secrets),
            )
            outcomes.append(outcome := self._execute(name, ready, downloads.preparation if family else ""))
            self.wants = outcome.wants
            record = downloads.inherited.with_traffic("", outcome.downloads, outcome.contacts)
            self._take_over(record)
            if not (outcome.layer and outcome.succeeded) or read_wants(self.wants).lacked or spoiled(outcome.contacts):
                return None
            if online:
                downloads.note(outcome.layer)
                context.layer_records.keep(outcome.layer, record)
            if ready.tracked:
                offer(context.cache, apart_from_files, key, outcome.layer, self._snapshot)
            return outcome.layer

        def is_usable(found: Layer) -> bool:
            if record := context.layer_records.of(found) if online else LayerRecord():
                self._take_over(record)
            return record is not None

        lifetime = UNLOCKED_LIFETIME if online and not self._install.locked else None
        may_rebase = name != "fetch" and context.warm and context.can_watch(self._image)
        layer = None
        other = unaffected_key(context.cache, apart_from_files, self._snapshot) if may_rebase else None
        if other and (found := context.cache.find(key=other)) and is_usable(found):
            layer, key = found.on(*layers()), other
        layer = layer or context.cache.obtain(
            key,
            f"{name} for {environment.id}",
            make,
            is_usable,
            family=family,
            lifetime=lifetime,
            image=self._image.name,
            private=bool(secrets or context.access.tokens),
        )
        if layer and name == "fetch" and layer.reads == UNRECORDED:
            layer = replace(layer, reads=self._fetch_reads)  # it came from another machine
        context.add_reads(self._step, layer.reads if layer else NOTHING)
        self.resolved_in = layer.id if layer and online else self.resolved_in
        if not outcomes:
            self._log.say(f"[sealrun: {PHASE_TITLES[name]} reused from the cache, key {key}]")
            self._phases.append(Phase(name, key, True, 0, 0.0))
            return layer
        self._phases.append(Phase(name, key, False, outcomes[0].exit_code, round(outcomes[0].seconds, 2)))
        if outcomes[0].leaks:
            raise EngineError(str(self._cause.reason), str(self._cause.hint))
        return layer

    def _take_over(self, record: LayerRecord) -> None:
        """What an earlier phase fetched in this run is newer than what a cache brings."""
        fresh = {each.key for each in self._downloads if each.source == FETCHED}
        self._downloads += (each for each in record.downloads if each.source == FETCHED or each.key not in fresh)
        self._contacts += record.tunnels

    def _execute(self, name: str, job: Job, first: str) -> Outcome:
        """`first` is a script of sealrun's own, which the log leaves out."""
        end = bytearray()

        def log(data: bytes) -> None:
            self._log.write(data)
            end.extend(data)
            del end[:-_LOG_END]

        self._log.say(f"[sealrun: {PHASE_TITLES[name]}]\n$ {job.command}")
        job = replace(job, command=first + job.command)
        activity = {"fetch": "downloading", "setup": "setting up"}.get(name, "installing")
        outcome = self._context.run(self._step, activity, job, log, sees=self._fetch_reads if name == "fetch" else None)
        self._contacts += outcome.contacts
        self._outcome = outcome
        self._cause = spoiled(outcome.contacts) or self._cause
        if not outcome.succeeded:
            self._log.say(f"[sealrun: the {PHASE_TITLES[name]} failed with exit code {outcome.exit_code}]")
            output = strip_escapes(end.decode(errors="replace"))
            self._cause = (
                sandbox_cause(outcome, job.limits, self._step)
                or refusal(outcome.contacts, self._step)
                or install_cause(output)
            )
        return outcome
