"""What every back end must do, with overlays and with copies. `scripts/test-engines` runs it on other engines."""

import hashlib
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import NOT_STARTED, CacheKey, Files, Job
from sealrun.engine.recording.recorder import Recorder, by_request
from sealrun.engine.recording.store import DownloadStore
from sealrun.model.downloads import Download
from sealrun.model.errors import EngineError, InterruptError
from sealrun.model.limits import MIB, Limits
from sealrun.model.workspace import SYSTEM
from tests.engine.harness import Harness, sidecar
from tests.engines import INTERFACES, ON_GVISOR, ON_KUBERNETES, SLOWDOWN, open_engine, read

pytestmark = pytest.mark.engine
# gVisor looks at a folder's mode before its mount.
READ_ONLY = b"Permission denied" if ON_GVISOR else b"Read-only"


def test_the_exit_status_and_every_byte_of_the_log_arrive(harness):
    outcome = harness.run(r"printf 'out\377\n'; echo err >&2; head -c 3000000 /dev/zero; exit 42")
    assert (outcome.exit_code, outcome.limit) == (42, None)
    assert harness.log == b"out\xff\nerr\n" + bytes(3_000_000)


@pytest.mark.parametrize("command", ["false\ntrue", "false | cat"])
def test_a_failure_inside_a_command_is_not_lost(harness, command):
    assert harness.run(command).exit_code == 1


def test_a_background_process_does_not_hold_the_step_open(harness):
    outcome = harness.run("sleep 500 & echo started", limits=Limits(timeout=100))
    assert (outcome.succeeded, harness.log) == (True, b"started\n")


def test_a_step_that_kills_its_launcher_is_no_pass(harness):
    with pytest.raises(EngineError, match="cut short"):
        harness.run("kill -9 $PPID; exit 0")


def test_writes_stay_private_unless_the_layer_is_used(each_way):
    built = each_way.run("echo made > new; rm a.txt; mv dir moved; echo kept > ~/note", keep=True).layer
    assert each_way.output("cat a.txt dir/b.txt; test ! -e new; test ! -e ~/note") == "onetwo"
    assert (
        each_way.output("cat new ~/note moved/deep/c.txt; test ! -e a.txt; test ! -e dir", built) == "made\nkept\nthree"
    )
    assert each_way.run("touch other", built).changed == ()


def test_a_standalone_layer_goes_under_a_snapshot_and_hides_nothing(each_way):
    fetch = "rm -r dir; mkdir dir; echo dep > dir/dep; echo stale > a.txt; mkdir ~/.cache; echo got > ~/.cache/file"
    fetched = each_way.run(fetch, keep=True, standalone=True).layer
    assert each_way.output("cat a.txt dir/b.txt dir/dep", each_way.tree, fetched) == "onetwodep"
    assert each_way.output("cat ~/.cache/file; test ! -e dir/dep", downloads=fetched) == "got"


def test_a_change_is_a_difference_in_content_or_mode(each_way):
    assert each_way.run("touch a.txt; : >> dir/b.txt; printf three > dir/deep/c.txt; echo x > untracked").changed == ()
    assert set(each_way.run("printf ONE > a.txt; chmod +x .hidden; rm -r dir/deep; echo >> odd*").changed) == {
        "a.txt",
        ".hidden",
        "dir/deep/c.txt",
        "odd *\nname",
    }
    assert set(each_way.run("rm -r dir; mkdir dir; printf two > dir/b.txt; ln -sf dir/b.txt a.txt").changed) == {
        "a.txt",
        "dir/deep/c.txt",
    }


def test_only_regular_files_inside_the_tree_are_read(each_way):
    layer = each_way.run("ln -s /etc/passwd link; ln -s /etc folder; mkfifo pipe; echo big > file", keep=True).layer
    patterns = ["repo/link", "repo/folder/passwd", "repo/pipe", "repo/../../etc/passwd", "/etc/passwd", "repo/absent"]
    assert each_way.engine.read([layer], patterns, 10_000) == Files({})
    assert each_way.engine.read([layer], ["repo/f*", "repo/**/c.txt"], 100) == Files(
        {"repo/file": b"big\n", "repo/dir/deep/c.txt": b"three"}
    )
    assert each_way.engine.read([layer], ["repo/dir"], 4) == Files({"repo/dir/b.txt": b"two"}, ("repo/dir/deep/c.txt",))


def test_an_exported_layer_can_be_put_back(harness):
    layer = harness.run("echo kept > ~/file; ln -s a.txt link", keep=True, standalone=True).layer
    copy = harness.engine.put(list(harness.engine.export(layer)))
    assert harness.output("cat ~/file link; touch ~/file new", copy) == "kept\none"


def test_the_sandbox_is_always_on(harness, monkeypatch):
    monkeypatch.setenv("CANARY", "host-only")
    status = harness.output("id -u; cat /proc/self/status").split("\n")
    assert status[0] == "10001"
    assert {"CapBnd:\t0000000000000000", "CapEff:\t0000000000000000"} <= set(status)
    if ON_GVISOR:  # it answers system calls itself, and its /proc shows neither setting
        assert "gVisor" in harness.output("dmesg")
    else:
        assert {"NoNewPrivs:\t1", "Seccomp:\t2"} <= set(status)
    assert harness.output("awk '$2 == \"/\" {print substr($4, 1, 3)}' /proc/mounts") == "ro,"
    interfaces = harness.output("awk -F: 'NR > 2 && $1 !~ /tunl|sit|gre|vti|tnl|erspan/ {print $1}' /proc/net/dev")
    assert interfaces.split() == ["lo", *["eth0"] * INTERFACES]
    assert harness.output("find /run /var/run /sealrun /.sealrun -type s 2>/dev/null || true") == ""
    assert "host-only" not in harness.output("env")
    assert harness.output("cp /bin/true /tmp/program; /tmp/program; getent hosts $(hostname)").startswith("127.0.0.1")
    shared = "toolbox/step.sh" if ON_KUBERNETES else "layers/0/repo/a.txt"  # a pod's step is shown no layer
    assert harness.run(f"echo x >> /.sealrun/{shared}").exit_code
    assert b"Read-only" in harness.log


def test_the_deadline_cannot_be_signalled_by_the_step(harness):
    if ON_KUBERNETES:  # the timer is process 1, which takes no such signal from inside
        state = harness.output("kill -STOP 1; kill -KILL 1; sleep 0.5; ps -o state=,args= 1")
        assert (state[0] in "RS", state.endswith("main.sh")) == (True, True)
        return
    timer = harness.output("pgrep -f 'busybox sleep' -u 10002 | wc -l")
    assert int(timer) == 2  # the init process and the timer under it
    assert (
        harness.output("for pid in $(pgrep -u 10002); do kill -STOP $pid 2>&1 || true; done").count("not permitted")
        == 2
    )


def test_the_limit_on_open_files_is_the_same_on_every_engine(harness):
    assert harness.output("ulimit -Sn; ulimit -Hn", limits=Limits(open_files=3000)).split() == ["3000", "3000"]


def test_the_time_limit_stops_a_step_and_keeps_its_log(harness):
    outcome = harness.run("trap '' TERM; echo before; sleep 500", limits=Limits(timeout=5))
    assert (outcome.limit, outcome.succeeded, harness.log) == ("timeout", False, b"before\n")


def test_a_set_up_runs_first_and_what_the_command_wants_comes_back(harness):
    set_up = f"echo 'é made' > {SYSTEM}/note"
    outcome = harness.run(f"cat {SYSTEM}/note > {SYSTEM}/wants", set_up=set_up, keep=True, forbidden=("secret",))
    assert (outcome.succeeded, outcome.wants.strip()) == (True, "é made")
    assert harness.run(f"touch {SYSTEM}/wants").exit_code == 1
    with pytest.raises(EngineError, match="no workspace"):
        harness.run("true", set_up="false")


@pytest.mark.skipif(not Path("/proc/sys/net/ipv6").exists(), reason="the kernel has no IPv6")
@pytest.mark.parametrize("company", ["none", "gate", "service"])
def test_loopback_has_both_families_and_the_usual_names(harness, company):
    script = """
import os, resource, socket
socket.create_server(("::1", 0), family=socket.AF_INET6)
for name in ("localhost", "ip6-localhost", socket.gethostname()):
    print(*sorted({each[4][0] for each in socket.getaddrinfo(name, 0)}))
print(oct(os.umask(0)), resource.getrlimit(resource.RLIMIT_STACK)[0] >> 20)
"""
    settings = {"gate": {"network": NetworkPolicy()}, "service": {"services": (sidecar(harness, "db", "sleep 99"),)}}
    seen = harness.output(f"python3 -c '{script}'", **settings.get(company, {}))
    assert seen.splitlines() == ["127.0.0.1 ::1", "::1", "127.0.0.1", "0o22 16"]


def test_the_memory_limit_holds_or_the_engine_says_that_it_cannot(harness):
    outcome = harness.run("python3 -c 'x = b\"x\" * 400_000_000'", limits=Limits(memory=64 * MIB))
    assert outcome.limit == ("memory" if harness.enforces("memory") else None)


def test_the_process_limit_holds_or_the_engine_says_that_it_cannot(harness):
    spawn = "import subprocess; [subprocess.Popen(['sleep', '60']) for _ in range(60)]"
    if ON_GVISOR:  # its own threads count, and it ends when it gets no more
        with pytest.raises(EngineError):
            harness.run(f'python3 -c "{spawn}"', limits=Limits(processes=32))
        return
    outcome = harness.run(f'python3 -c "{spawn}"', limits=Limits(processes=32))
    assert outcome.limit == ("processes" if harness.enforces("processes") else None)


@pytest.mark.parametrize(
    "command",
    [
        "head -c 30M /dev/zero > big",
        "head -c 30M /dev/zero > ~/big; sleep 60",
        "mkdir hidden; exec 3> hidden/big; chmod 0 hidden; head -c 2G /dev/zero >&3; sleep 60",
    ],
    ids=["at the end", "while it runs", "out of sight"],
)
def test_the_disk_limit_stops_a_step(harness, command):
    outcome = harness.run(command, limits=Limits(disk=10 * MIB, timeout=50))
    assert (outcome.limit, outcome.succeeded) == ("disk", False)


def test_a_layer_with_forbidden_text_is_not_kept(each_way):
    hide = r"printf 'a\0canary-secret' | tee ~/token > ~/locked; chmod 0 ~/locked"
    outcome = each_way.run(hide, keep=True, forbidden=("canary-secret",))
    assert (outcome.leaks, outcome.layer, outcome.succeeded) == (("home/token", "home/locked"), None, False)
    assert each_way.run("echo harmless > ~/token", keep=True, forbidden=("canary-secret",)).layer


def test_the_gate_answers_from_a_record_under_a_certificate_that_every_client_trusts(harness, tmp_path):
    content, url = bytes(range(256)) * 12_000, "https://registry.invalid/a-1.tgz"
    download = Download(url, hashlib.sha256(content).hexdigest(), len(content))
    (tmp_path / download.sha256).write_bytes(content)
    recorder = Recorder(DownloadStore(tmp_path), [by_request([download])])
    # The first reads a variable, and the second the system's bundle.
    script = f"curl -fsS {url} | sha256sum; env -u SSL_CERT_FILE wget -qO- {url} | sha256sum; curl -s {url}/other"
    outcome = harness.run(script, network=NetworkPolicy(replays=True, offline=True, recorder=recorder))
    assert (harness.log.count(download.sha256.encode()), outcome.downloads) == (2, (download,)), harness.log
    assert {each.outcome for each in outcome.contacts} == {"replayed", "not_recorded"}
    assert harness.run("grep -r 'PRIVATE[ ]KEY' /.sealrun/trust", network=NetworkPolicy()).exit_code != 0


def test_the_gate_refuses_what_the_policy_does_not_name_and_logs_it(harness):
    policy = NetworkPolicy(allowed=("127.0.0.1:2",))
    statuses = harness.output(
        "for port in 1 2; do curl -so /dev/null --noproxy '' -w '%{http_code} ' http://127.0.0.1:$port; done",
        network=policy,
    )
    assert statuses == "403 403"
    outcome = harness.run(
        "curl -s --noproxy '' http://127.0.0.1:1 http://127.0.0.1:2; grep -c eth /proc/net/dev", network=policy
    )
    assert [(each.port, each.outcome) for each in outcome.contacts] == [(1, "denied"), (2, "private")]
    assert harness.log.endswith(b"\n%d\n" % INTERFACES)


def test_services_are_healthy_first_confined_and_found_by_name(harness):
    log = bytearray()
    facts = "id -u; echo $OWN ${THEIRS:-unseen}; grep CapBnd /proc/self/status; grep -c eth /proc/net/dev"
    script = (
        f"sleep 0.5; cd /data; ({facts}; ls /sealrun/repo; touch /usr/x) > facts 2>&1; python3 -um http.server 8001"
    )
    web = sidecar(harness, "web", script, env={"OWN": "own"}, writable=("/data",), ports=(8001,), log=log.extend)
    script = "curl -fso /tmp/copy web:8001/facts; sleep 500"
    later = sidecar(harness, "later", script, health=("test", "-s", "/tmp/copy"), after=("web",))
    outcome = harness.run("curl -fsS web.test:8001/facts", services=(web, later), env={"THEIRS": "seen"})
    assert outcome.succeeded, harness.log
    assert harness.log.startswith(b"10001\nown unseen\nCapBnd:\t0000000000000000\n%d\n" % INTERFACES)
    assert (b"a.txt" in harness.log, READ_ONLY in harness.log) == (False, True)
    assert [(each.name, each.healthy, each.exit_code) for each in outcome.services] == [
        ("web", True, None),
        ("later", True, None),
    ]
    assert log.count(b"GET /facts") == 2


def test_a_job_does_not_start_without_its_services(harness):
    log = bytearray()
    dying = sidecar(harness, "db", "echo broken >&2; exit 7", ports=(8001,), log=log.extend)
    outcome = harness.run("echo ran", services=(dying,))
    assert (outcome.exit_code, harness.log, log) == (NOT_STARTED, b"", b"broken\n")
    assert [(each.healthy, each.exit_code) for each in outcome.services] == [(False, 7)]
    sick = sidecar(harness, "db", "sleep 500", health=("sh", "-c", "echo not yet; false"), patience=SLOWDOWN)
    (state,) = harness.run("echo ran", services=(sick,)).services
    assert (state.healthy, state.exit_code, state.detail, harness.log) == (False, None, "not yet", b"")


def test_a_job_with_the_gate_still_reaches_its_services_directly(harness):
    web = sidecar(harness, "web", "python3 -m http.server 8001", ports=(8001,))
    outcome = harness.run("getent hosts $(hostname); curl -fsS web:8001", services=(web,), network=NetworkPolicy())
    assert (outcome.succeeded, outcome.contacts) == (True, ())


def test_only_a_published_layer_outlives_its_run(tmp_path):
    key = CacheKey(str(tmp_path / "repo"), "shared", "key", "a test", family="family")
    with open_engine() as engine:
        first = Harness(engine)
        engine.publish(first.tree, key)
        newer = first.put({"a.txt": "newer"})
        engine.publish(newer, key)
        engine.publish(first.put({}), replace(key, key="expired", family="", lifetime=-1))
        unpublished = first.put({})
    with open_engine() as engine:
        assert engine.find(key.repository, ["branch", "shared"], key="key") == newer
        assert engine.find(key.repository, ["shared"], family="family") == newer
        assert read(engine, newer, "a.txt") == b"newer"
        assert engine.find(key.repository, ["branch"], key="key") is None
        assert engine.find("another", ["shared"], key="key") is None
        assert engine.find(key.repository, ["shared"], key="expired") is None
        with pytest.raises(EngineError):
            read(engine, unpublished, "a.txt")


def test_a_leased_layer_cannot_be_removed(harness, tmp_path):
    key = CacheKey(str(tmp_path / "repo"), "shared", "key", "a test")
    harness.engine.publish(harness.tree, key)
    with open_engine() as other:
        (entry,) = [each for each in other.entries() if each.key == key]
        other.reap()
        assert not other.remove(entry)
        assert harness.output("cat a.txt") == "one"
        harness.engine.close()
        assert other.remove(entry)
        assert other.find(key.repository, ["shared"], key="key") is None


def test_a_run_can_remove_the_layers_that_it_did_not_ask_for(tmp_path):
    keys = [CacheKey(str(tmp_path / "repo"), "shared", name, "a test", family=name) for name in ("asked", "other")]
    with open_engine() as engine:
        for key in keys:
            engine.publish(Harness(engine).tree, key)
    with open_engine() as engine:
        asked = engine.find(keys[0].repository, ["shared"], key="asked")
        entries = {each.key: each for each in engine.entries()}
        assert [engine.remove(entries[key]) for key in (keys[1], keys[0])] == [True, False]
        assert read(engine, asked, "a.txt") == b"one"


def test_loopback_works_by_its_names_and_the_names_cannot_be_changed(harness):
    script = """if 1:
        import socket
        with socket.create_server(("127.0.0.1", 0)) as server:
            for name in ("localhost", socket.gethostname()):
                socket.create_connection((name, server.getsockname()[1])).close()
    """
    assert harness.output(f"python3 -c '{script}'; id -un") == "sealrun"
    assert harness.run("echo '127.0.0.1 other' >> /etc/hosts").exit_code


def test_cancel_stops_a_running_job(harness):
    started = threading.Event()
    threading.Thread(target=lambda: started.wait() and harness.engine.cancel()).start()
    with pytest.raises(InterruptError):
        harness.engine.run(
            Job(harness.image, "seq 100; sleep 500", limits=Limits(timeout=100)), lambda _: started.set()
        )
