"""What a step finds of the machine that it was written for."""

import pytest

from tests.end_to_end.test_ci_jobs import by_step
from tests.planning.workflows import CHECKOUT, job, workflows

pytestmark = pytest.mark.engine

# Each holds on GitHub's Ubuntu runner.
PROBES = r"""
test "$USER:$LOGNAME:$HOME:$SHELL" = "$(whoami):$(getent passwd "$(id -u)" | cut -d: -f1,6,7)"
test "$(umask) $LANG $(date +%Z) $(locale charmap)" = "0022 C.UTF-8 UTC UTF-8"
test "$(id -u)" != 0 && id -gn
test ! -t 0 && test ! -t 1 && test -z "$(cat)"
test -w "$RUNNER_TEMP" && test -w "$RUNNER_TOOL_CACHE" && test -w "$AGENT_TOOLSDIRECTORY"
test "$XDG_CONFIG_HOME" = "$HOME/.config" && test -w "$XDG_RUNTIME_DIR"
test "$ImageOS $RUNNER_OS" = "ubuntu24 Linux" && test -n "$ImageVersion"
test "$(stat -c %a /tmp /dev/shm /var/tmp . plain tool | xargs)" = "1777 1777 1777 755 644 755"
cp tool /tmp && /tmp/tool && test "$(readlink link)" = plain
test "$(ulimit -n)" -ge 8192
getent hosts "$(hostname)" && getent ahosts localhost
python3 -c 'import multiprocessing, pty; multiprocessing.Lock(); pty.openpty()'
python3 -c 'import socket as s; s.socket(s.AF_INET6).bind(("::1", 0))'
TZ=Asia/Tokyo date +%Z | grep JST && LC_ALL=en_US.UTF-8 locale charmap | grep UTF-8
echo a > /dev/stdout && echo a > /dev/stderr && echo a | tee /dev/stderr | cat /dev/stdin <(echo b)
echo ab | awk '{print gensub(/a/, "c", 1)}' | grep cb
for each in wget rsync gpg sqlite3 zstd jq zip bc; do $each --version; done && ssh -V
ssh-keygen -q -t ed25519 -N '' -f /tmp/key
! git config user.name && git -c user.name=a -c user.email=a@example.invalid commit --allow-empty -m a
cp tool /usr/local/bin/own && /usr/local/bin/own && own && mkdir /opt/own
sudo install -o root -g root tool /usr/local/bin/other && other && sudo chown -R root:root /opt/own
echo 'int own(void) { return 0; }' | sudo gcc -shared -xc - -o /usr/local/lib/libown.so && sudo ldconfig
echo 'int own(void); int main(void) { return own(); }' | gcc -xc - -lown -o /tmp/a && /tmp/a
sudo ln -s /usr/bin/true /usr/bin/linked && sudo cp tool /usr/bin && sudo chmod +x /usr/bin/tool && linked && tool
sudo rm -rf /usr/share/dotnet /usr/local/lib/android /opt/ghc && sudo rm /var/lib/man-db/auto-update
"""
# A program that no plan can see being installed.
HIDDEN_INSTALL = "set -e\nname=fig\nsudo apt-get install -y ${name}let\n"


def test_a_job_finds_what_a_hosted_runner_has(repo):
    lines = (line.replace('"', '\\"').replace("$", "\\$") for line in PROBES.strip().split("\n"))
    script = "".join(
        f'bash -c "{line}" || {{ echo "probe {number} failed"; bad=1; }}\n' for number, line in enumerate(lines)
    )
    repo.write({"plain": "", "tool": "#!/bin/sh\n"} | workflows(test=job(CHECKOUT, f'{script}test -z "$bad"')))
    (repo.path / "link").symlink_to("plain")
    result = repo.commit().run()
    assert result.code == 0, result


def test_what_needs_root_is_an_error_even_where_the_script_goes_on(repo):
    scripts = {
        "fails": "sudo touch /etc/a",
        "tolerated": "sudo touch /etc/a || true",
        "silent": "sudo sh -c 'touch /etc/a 2> /dev/null' || true",
        "inside": "sudo sh -c 'touch /etc/a; true'",
        "skips": """sudo sh -c '[ "$(id -u)" = 0 ] || echo "skipped: not root"'""",
        "who": 'test "$(sudo whoami)" = root',
    }
    steps = [{"name": name, "run": script, "if": "always()"} for name, script in scripts.items()]
    result = repo.commit(workflows(test=job({"name": "harmless", "run": "sudo sh -c true"}, *steps))).run()
    assert by_step(result) == {"harmless": "passed", **dict.fromkeys(scripts, "error")}, result
    assert all("no step runs as root" in each["reason"] for each in result.json["checks"] if each["status"] == "error")


@pytest.mark.slow
def test_a_package_that_make_installs_ends_up_in_the_image(repo):
    files = {"install": HIDDEN_INSTALL, "Makefile": "check:\n\tsh install\n\tfiglet hi\n"}
    pipeline = {".gitlab-ci.yml": {"check": {"image": "debian:13", "script": ["apt-get install -y make", "make"]}}}
    result = repo.commit(files | pipeline | workflows(test=job(CHECKOUT, "make check"))).run()
    assert (result.code, list(result.statuses.values())) == (0, ["passed"] * 2), result


@pytest.mark.slow
def test_configured_checks_have_sudo_and_later_ones_what_it_installed(repo):
    commands = {
        "deps": "sh install && cp /usr/bin/figlet /usr/local/bin/copy",
        "test": "figlet a && /usr/local/bin/copy a && test $LOGNAME = $USER",
    }
    result = repo.commit({"install": HIDDEN_INSTALL, ".sealrun.yml": {"verify": {"commands": commands}}}).run()
    assert result.code == 0, result
    assert all(each["reused"] for each in repo.run().json["checks"] if each["evidence"])


@pytest.mark.slow
def test_a_usual_program_is_added_where_no_stand_in_sees_it(repo):
    steps = ("/usr/bin/m4 --version", "python3 -c 'import yaml'", {"name": "unknown", "run": "no-such-program"})
    assert list(by_step(repo.commit(workflows(test=job(*steps))).run()).values()) == ["passed", "passed", "error"]


@pytest.mark.slow
def test_what_only_root_would_do_is_an_error_where_ci_is_root(repo):
    test = "import os, unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
    test += "    @unittest.skipUnless(os.geteuid() == 0, 'mounts')\n    def test_b(self): self.fail()\n"
    scripts = {
        "branch": "if [ $(id -u) = 0 ]; then exit 1; fi",
        "inside": "sh ci/outer.sh",
        "says": "printf 'Skipped: %s root' needs",
        "silent": "python3 -m unittest",
        "sudo": '[ $(id -u) = 0 ] || SUDO=sudo; test -n "$SUDO"',
    }
    steps = [{"name": name, "run": script, "if": "always()"} for name, script in scripts.items()]
    files = {"test_a.py": test, "ci/outer.sh": 'sh "$(dirname "$0")/inner.sh"', "ci/inner.sh": '[ "$USER" != root ]'}
    result = repo.commit(files | workflows(test=job(*steps, container="debian:13"))).run("--ci-job", "test")
    assert by_step(result) == dict.fromkeys(scripts, "error") | {"sudo": "passed"}, result
    result = repo.commit(workflows(test=job(*steps))).run("--ci-job", "test")
    assert by_step(result) == dict.fromkeys(scripts, "passed"), result
