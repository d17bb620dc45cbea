"""A sandbox with a job's machine in it, which takes one step after another."""

from contextlib import closing, contextmanager
from dataclasses import dataclass

from sealrun.ci.machine import machine_for
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Command, Job
from sealrun.execution.registries import registries
from sealrun.model.ci import WANTS
from sealrun.source import archive
from sealrun.tools.host_settings import read_host_settings
from tests.engines import open_engine, quiet

STEP = WANTS.rpartition("/")[0]


@dataclass
class Ended:
    code: int
    log: str
    wants: str
    seconds: float


class Steps:
    def __init__(self, sandbox, machine, image_path, network, mirrors):
        self.sandbox, self.machine, self.network = sandbox, machine, network
        self.env = {**mirrors, **machine.env, "GITHUB_PATH": f"{STEP}/path", "GITHUB_ENV": f"{STEP}/env"}
        self.path = [*machine.path, image_path, *machine.fallback_path]

    def run(self, script, *, online=False, give=None):
        log = bytearray()
        env = {**self.env, **({} if online else self.machine.offline_env), "PATH": ":".join(self.path)}
        network = self.network if online else None
        command = Command(script, env=env, network=network, give=give or {}, take=_relative(STEP))
        outcome, files = self.sandbox.run(command, log.extend)
        left = {name: content.decode() for name, content in files.contents.items()}
        self.path[:0] = reversed(left.get("path", "").splitlines())
        self.env.update(line.split("=", 1) for line in left.get("env", "").splitlines())
        return Ended(outcome.exit_code, log.decode().strip(), left.get("wants", ""), outcome.seconds)

    def output(self, script, **options):
        ended = self.run(f"set -e\n{script}", **options)
        assert (ended.code, ended.wants) == (0, ""), ended.log
        return ended.log

    def wants(self, script, **options):
        ended = self.run(script, **options)
        assert ended.code != 0, ended.log
        return ended.wants.strip()


def _relative(path):
    return path.removeprefix("/sealrun/")


@contextmanager
def started(spec, *, online=False, seen_as=None, before="true"):
    """`seen_as` is the image that the machine is told of, where that is not the one which runs."""
    with open_engine() as engine:
        engine.prepare(quiet)
        image, machine, host = engine.image(spec, quiet), machine_for(seen_as or spec), read_host_settings()
        hosts = registries(engine, host, spec, quiet).hosts if online else ()
        network = NetworkPolicy(hosts, hosts) if online else None
        tree = engine.put([archive.folder("home", 0), archive.folder("repo", 0), archive.END])
        with closing(engine.open(Job(image, "", (tree,), network=network, set_up=machine_for(spec).set_up))) as sandbox:
            steps = Steps(sandbox, machine, image.path, network, host.mirrors)
            steps.output(before, give={_relative(path): content for path, content in machine.files.items()})
            steps.start = steps.run(machine.start)
            assert steps.start.code == 0, steps.start.log
            yield steps
