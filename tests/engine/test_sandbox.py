"""What every back end must do for a sandbox that stays open. The other engines' suites run it too."""

import random
import threading
from contextlib import closing, contextmanager

import pytest

from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Command, Files, Job, Outbox
from sealrun.model.errors import EngineError, InterruptError
from sealrun.model.limits import MIB, Limits
from tests.engine.harness import sidecar
from tests.engines import ON_GVISOR, SLOWDOWN

pytestmark = pytest.mark.engine


class Steps:
    def __init__(self, sandbox):
        self.sandbox = sandbox

    def run(self, command, **settings):
        log = bytearray()
        outcome, self.files = self.sandbox.run(Command(command, **settings), log.extend)
        self.log = bytes(log)
        return outcome

    def output(self, command, **settings):
        outcome = self.run(command, **settings)
        assert outcome.succeeded, (outcome, self.log)
        return self.log.decode().strip()


@contextmanager
def opened(harness, *layers, image=None, **settings):
    job = Job(image or harness.image, "", layers or (harness.tree,), tracked=harness.tree, **settings)
    with closing(harness.engine.open(job)) as sandbox:
        yield Steps(sandbox)


def test_steps_share_files_and_processes_but_not_logs_or_variables(harness):
    with opened(harness) as steps:
        outcome = steps.run(r"printf 'out\377\1\n'; echo err >&2; head -c 3000000 /dev/zero; printf '\1'; exit 42")
        assert (outcome.exit_code, outcome.limit) == (42, None)
        assert steps.log == b"out\xff\x01\nerr\n" + bytes(3_000_000) + b"\x01"
        assert steps.run("false | cat").exit_code == 1

        late = "until [ -e /tmp/go ]; do sleep 0.05; done; seq 100000; touch /tmp/done; sleep 500"
        assert steps.output(f"({late}) & echo $! > /tmp/pid; echo started > /dev/stderr") == "started"
        wait = "touch /tmp/go; until [ -e /tmp/done ]; do sleep 0.05; done; kill $(cat /tmp/pid)"
        assert steps.output(wait, timeout=60) == ""
        assert steps.output("yes & echo $! > /tmp/pid; echo last; sleep 0.01; echo very last").count("last") == 2
        assert steps.output("kill $(cat /tmp/pid)") == ""

        env = {"SECRET": "it's\n$x", "INPUT_A-B": "odd", "LARGE": "x" * 100_000, "command": "own"}
        script = 'printenv SECRET INPUT_A-B command; echo ${#LARGE} $PWD "${PATH%%:*}"'
        said = steps.output(script, env=env, directory="dir", path=("/first",))
        assert said == "it's\n$x\nodd\nown\n100000 /sealrun/repo/dir /first"
        assert "SECRET" not in steps.output("env")
        assert steps.output("pwd; env --list-signal-handling true", directory="/tmp") == "/tmp"
        assert (steps.run("true", directory="absent").exit_code, b"absent" in steps.log) == (1, True)

        with pytest.raises(EngineError, match="cut short"):
            steps.run("kill -9 $PPID; exit 0")


def test_files_go_in_and_only_regular_ones_come_out(harness):
    large = random.Random(0).randbytes(20 * MIB)
    with opened(harness) as steps:
        give = {"home/deep/er/run": b"#!/bin/sh\necho ran", "home/out/large": large, "repo/a.txt": b"new"}
        assert steps.output("~/deep/er/run; cat a.txt", give=give, take="home/out", most=30 * MIB) == "ran\nnew"
        assert steps.files == Files({"large": large})
        script = (
            "cd ~/out; ls; ln -s /etc/passwd link; mkfifo pipe; mkdir folder; touch folder/x empty; chmod 0 folder;"
            "printf 12 > ./-a$'\\n'b; printf 34 > .dot; printf 123456 > big; exit 3"
        )
        assert (steps.run(script, take="home/out", most=5).exit_code, steps.log) == (3, b"")
        assert steps.files == Files({"-a\nb": b"12", ".dot": b"34", "empty": b""}, ("big",))
        steps.output("rmdir ~/out; ln -s /etc ~/out", take="home/out")
        assert steps.files == Files({})
        with pytest.raises(EngineError, match="inside the workspace"):
            steps.run("true", give={"../tmp/x": b""})
        with pytest.raises(EngineError, match="could not be written"):
            steps.run("true", give={"repo/a.txt/below": b""})


def test_an_outbox_comes_back_from_a_job_and_from_a_step_and_no_layer_keeps_it(harness):
    large = random.Random(0).randbytes(MIB)
    script = "ls ~/out; ~/tool; cp ~/large ~/out; head -c 2000000 /dev/zero > ~/out/over; exit 3"
    settings = {
        "give": {"home/tool": b"#!/bin/sh\nprintf 'ran\\1'", "home/large": large},
        "outbox": Outbox("home/out", 2 * MIB, 'echo noise; echo "$WORD $PWD" > ~/out/collected; exit 9'),
        "env": {"WORD": "word"},
        "directory": "dir",
    }
    expected = Files({"collected": b"word /sealrun/repo/dir\n", "large": large}, ("over",))

    outcome = harness.run(script, keep=True, forbidden=("word /sealrun",), **settings)
    assert (outcome.exit_code, harness.log, outcome.outbox, outcome.leaks) == (3, b"ran\x01", expected, ())

    with opened(harness, outcome.layer) as steps:
        assert steps.output("ls -A ~/out; touch ~/out/stale") == ""
        outcome = steps.run(f"touch ~/taken/file; {script}", take="home/taken", **settings)
        assert (outcome.exit_code, steps.log, outcome.outbox) == (3, b"ran\x01", expected)
        assert steps.files == Files({"file": b""})
        assert (steps.run("ls -A ~/out").outbox, steps.log) == (None, b"")


def test_each_step_has_the_limit_on_open_files(harness):
    with opened(harness, limits=Limits(open_files=3000)) as steps:
        assert steps.output("ulimit -Sn; ulimit -Hn; ulimit -c").split() == ["3000", "3000", "0"]


def test_a_limit_is_charged_to_the_step_that_met_it(harness):
    with opened(harness, limits=Limits(memory=128 * MIB, processes=400 if ON_GVISOR else 48)) as steps:
        steps.output("sleep 401 &")
        outcome = steps.run("trap '' TERM; (setsid env -i sleep 402 &); echo before; sleep 403", timeout=2 * SLOWDOWN)
        assert (outcome.limit, steps.log, steps.sandbox.alive) == ("timeout", b"before\n", True)
        assert steps.output("pgrep -af '^sleep 40' | cut -d' ' -f2-") == "sleep 401"

        outcome = steps.run("python3 -c 'x = b\"x\" * 400_000_000'")
        assert outcome.limit == ("memory" if harness.enforces("memory") else None)
        if not steps.sandbox.alive:  # where the kernel kills a container's processes together
            return
        assert steps.run("false").limit is None
        spawn = "import subprocess; [subprocess.Popen(['sleep', '60']) for _ in range(80)]"
        assert steps.run(f'python3 -c "{spawn}"').limit == ("processes" if harness.enforces("processes") else None)
        if steps.sandbox.alive:  # a pod's process limit is polled, and ends the container
            assert steps.run("false").limit is None


@pytest.mark.parametrize(
    ("command", "limits", "limit"),
    [
        ("head -c 30M /dev/zero > big", Limits(disk=10 * MIB), "disk"),
        pytest.param("head -c 30M /dev/zero > big; sleep 500", Limits(disk=10 * MIB), "disk", marks=pytest.mark.slow),
        pytest.param("sleep 500", Limits(timeout=8), "timeout", marks=pytest.mark.slow),
    ],
)
def test_the_disk_limit_and_the_jobs_time_limit_end_the_sandbox(harness, command, limits, limit):
    with opened(harness, limits=limits) as steps:
        steps.output("true")
        assert (steps.run(command).limit, steps.sandbox.alive) == (limit, False)
        assert steps.sandbox.finish(keep=False).limit == limit


def test_the_workspace_is_looked_over_at_the_end(each_way):
    fetched = each_way.run("mkdir ~/.cache; echo got > ~/.cache/file", keep=True, standalone=True).layer
    layers = (each_way.tree, each_way.put({"a.txt": "hidden", "lower": "1"}), each_way.put({"lowest": "2"}))
    with opened(each_way, *layers, downloads=fetched, forbidden=("canary-secret",)) as steps:
        assert steps.output("cat a.txt lower lowest ~/.cache/file; echo x >> dir/b.txt; sleep 500 &") == "one12got"
        steps.output("echo made > new")
        outcome = steps.sandbox.finish(keep=True)
    assert (outcome.succeeded, outcome.changed) == (True, ("dir/b.txt",))
    assert each_way.engine.read([outcome.layer], ["repo/new"], 100).contents == {"repo/new": b"made\n"}
    with opened(each_way, forbidden=("canary-secret",)) as steps:
        steps.output("printenv TOKEN > ~/token", env={"TOKEN": "canary-secret"})
        outcome = steps.sandbox.finish(keep=True)
    assert (outcome.leaks, outcome.layer) == (("home/token",), None)


def test_each_step_has_its_own_policy_and_contacts(harness):
    def asked(port, network):
        outcome = steps.run(f"curl -s --noproxy '' -x 127.0.0.1:3128 http://127.0.0.1:{port}", network=network)
        return [(each.port, each.outcome) for each in outcome.contacts]

    web, policy = sidecar(harness, "web", "python3 -m http.server 8001", ports=(8001,)), NetworkPolicy(("127.0.0.1:2",))
    with opened(harness, network=policy, services=(web,)) as steps:
        assert [asked(1, policy), asked(2, policy), asked(2, policy)] == [[(1, "denied")], *[[(2, "private")]] * 2]
        hold = "exec 3<> /dev/tcp/127.0.0.1/3128; (cat <&3; touch /tmp/closed) & curl -fso /dev/null web:8001"
        assert steps.output(f"{hold}; echo $https_proxy", network=policy) == "http://127.0.0.1:3128"
        steps.output("test ! -e /tmp/closed", network=policy)
        assert "proxy" not in steps.output("until [ -e /tmp/closed ]; do sleep 0.05; done; env", timeout=60).lower()
        assert asked(2, None) == [(2, "denied")]
        assert [(each.healthy, each.exit_code) for each in steps.sandbox.finish(keep=False).services] == [(True, None)]


@pytest.mark.slow
def test_no_step_runs_without_its_services(harness):
    with opened(harness, services=(sidecar(harness, "db", "exit 7", ports=(8001,)),)) as steps:
        assert [(each.healthy, each.exit_code) for each in steps.sandbox.services] == [(False, 7)]
        assert not steps.run("true").succeeded
        assert not steps.sandbox.finish(keep=True).succeeded


def test_cancel_stops_a_step(harness):
    started = threading.Event()
    threading.Thread(target=lambda: started.wait() and harness.engine.cancel()).start()
    with opened(harness) as steps, pytest.raises(InterruptError):
        steps.sandbox.run(Command("seq 100; sleep 500", timeout=100), lambda _: started.set())
