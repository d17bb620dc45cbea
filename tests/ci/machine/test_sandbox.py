import pytest

from sealrun.ci import machine
from sealrun.model.plan import ImageSpec
from tests.ci.machine.sandbox import started

pytestmark = pytest.mark.engine

WHEEL = """
mkdir -p /tmp/wheel/hello-1.dist-info && cd /tmp/wheel
echo 'def main(): print("hello")' > hello.py
printf 'Metadata-Version: 2.1\nName: hello\nVersion: 1\n' > hello-1.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > hello-1.dist-info/WHEEL
printf '[console_scripts]\nhello = hello:main\n' > hello-1.dist-info/entry_points.txt
touch hello-1.dist-info/RECORD && zip -qr ../hello-1-py3-none-any.whl . && cd /tmp
"""


def image(*wants):
    return machine.widened(ImageSpec(), "\n".join(wants))


def test_python_is_writable_and_no_virtual_environment():
    with started(image("toolchain python")) as steps:
        steps.output('python -c "import sys, ssl; assert sys.prefix == sys.base_prefix"; test -z "${VIRTUAL_ENV:-}"')
        assert steps.output(f"{WHEEL}\nuv pip install -q --system hello-*.whl; hello") == "hello"
        log = steps.output("pip install -q --user -I /tmp/hello-*.whl; command -v hello")
        assert log == "/sealrun/home/.local/bin/hello"
        assert steps.output("sealrun-use python 3.x") == steps.output('dirname "$(command -v python)"')
        assert steps.wants("sealrun-use python 3.9") == "toolchain python 3.9"
        assert steps.wants("UV_OFFLINE=0 uv run -p 3.10 python -V") == "toolchain python 3.10"
        assert steps.wants("UV_OFFLINE=0 uv run -p pypy3.11 python -V") == "toolchain python pypy3.11"
        # pip looks at rustc whenever it goes to an index.
        assert steps.wants("pip install six; python -mpip install six") == ""


def test_what_the_image_lacks_is_asked_for():
    with started(ImageSpec()) as steps:
        steps.output("sudo apt-get update -qq; sudo -E apt-get -o A=b install -y git jq=1.6; apk add build-base")
        steps.output("echo 'echo hi' > t; sudo install t /usr/local/bin/greet; greet; sudo rm -rf /usr/share/dotnet")
        expected = {
            "env -i PATH=$PATH sudo A=b apt install -y libmysqlclient-dev git": "package default-libmysqlclient-dev",
            "apt-get install npm": "toolchain node",
            "apt-get install git python3.11-venv": "toolchain python 3.11",
            "sealrun-want tool nodejs 20": "toolchain node 20",
            "sealrun-use go go1.22.x": "toolchain go 1.22",
            "sealrun-use ruby ruby-3.4": "toolchain ruby 3.4",
            "sealrun-use rust 1.80-x86_64-unknown-linux-gnu": "toolchain rust 1.80",
            "sudo locale-gen de_DE.UTF-8": "package locales-all",
            "sudo touch /etc/a": "root sudo touch /etc/a",
            "sudo -u postgres true": "root sudo -u postgres true",
            "sudo test -f /etc/a": "",
            "cmake --version": "package cmake",
            "yq --version": "tool go-yq",
            "sealrun-want tool just v1.40": "tool just 1.40",
            "python3 -m pip list": "toolchain python",
            "go version": "toolchain go",
            "cargo +1.80 test": "toolchain rust 1.80",
            "docker ps": "program docker",
            "gh auth token": "",
        }
        assert {script: steps.wants(script) for script in expected} == expected


def test_only_downloads_stay_in_the_cache():
    kept = ["cargo/registry/cache/a", "go-mod/cache/a", "npm/_cacache/a", "uv/sdists-v9/pypi/a"]
    others = ["cargo/bin/a", "cargo/config.toml", "cargo/registry/src/a", "npm/_npx/a", "uv/sdists-v9/editable/a"]
    others += ["pypoetry/virtualenvs/a", "go-mod/unpacked/a", "bun/a", "go-build/a", ".left", "left by/a test"]
    others += ["cargo/git/db/a", "go-mod/cache/vcs/a", "uv/git-v0/db/a"]
    fill = "mkdir -p ~/.cache; cd ~/.cache\n" + "".join(f"install -D /dev/null '{each}'\n" for each in kept + others)
    fill += "chmod 0 'left by'; ln -s /sealrun/repo pip"
    listing = "cd ~/.cache; find . ! -type d | cut -c3- | sort"
    # The machine of an image that sealrun knows nothing of.
    with started(ImageSpec(), seen_as=ImageSpec(reference="team/build"), before=fill) as steps:
        assert steps.output(listing).splitlines() == kept
        steps.output(fill)
        steps.output("sh end", give={"repo/end": steps.machine.end.encode()})
        assert steps.output(listing).splitlines() == kept
        assert steps.wants("apt-get install -y git cmake") == "package cmake"


def test_rust_is_never_another_than_was_asked_for():
    with started(image("toolchain rust")) as steps:
        steps.output("rustup toolchain install stable --profile minimal -c clippy,rustfmt; rustup default stable")
        assert steps.output("cargo +1.96 clippy -V; rustup run stable rustc -V").count("1.96") == 2
        pinned = """printf '[toolchain]\nchannel = "%s"\ntargets = [\n"%s",\n]\n' > rust-toolchain.toml"""
        expected = {
            "cargo +nightly fmt": "toolchain rust nightly",
            "RUSTUP_TOOLCHAIN=beta rustc -V": "toolchain rust beta",
            "rustup component add miri": "rust-part rust with-miri",
            "rustup component add rust-src": "rust-part rust src",
            f"{pinned % ('stable', 'wasm32-wasip1')}; cargo -V": "rust-part rust std-wasm32-wasip1",
            f"{pinned % ('nightly', '')}; mkdir a; cd a; cargo -V": "toolchain rust nightly",
            "rustup default 1.80.1": "toolchain rust 1.80.1",
        }
        assert {script: steps.wants(script) for script in expected} == expected
        assert "1.96" in steps.output("rustup override set stable; cd a; cargo -V")
        # The default that could not be had is not forgotten.
        assert steps.wants("cd /tmp; cargo -V") == "toolchain rust 1.80.1"


def test_the_jobs_own_rust_is_the_default():
    with started(ImageSpec((machine.toolchain("rust", "1.96", machine.FORCED),))) as steps:
        assert steps.output("rustup default").startswith("1.96-")
        steps.output("sealrun-use rust stable")
        assert steps.output("rustup default").startswith("stable-")


def test_node_installs_globally_and_has_nvm():
    with started(image("toolchain node")) as steps:
        package = """echo '{"name": "hello", "version": "1.0.0", "bin": "a.js"}' > package.json"""
        script = """printf '#!/usr/bin/env node\nconsole.log("hello")' > a.js"""
        assert steps.output(f"{package}; {script}; npm install --global --silent --no-audit .; hello") == "hello"
        assert steps.output("echo v24 > .nvmrc; source ~/.nvm/nvm.sh; nvm install").startswith("Now using node v24")
        assert steps.wants("nvm use lts/iron") == "toolchain node 20"
        assert steps.output(f"{steps.machine.node('node20')} -p 1+1") == "2"


@pytest.mark.slow
def test_pythons_side_by_side():
    with started(image("toolchain python", "toolchain python 3.10"), online=True) as steps:
        steps.output("python -m pip install -qU pip tox; python -m venv v; v/bin/pip --version", online=True)
        tox = "printf '[testenv]\nskip_install = true\ncommands = python -V' > tox.ini; tox -e py310"
        assert "Python 3.10" in steps.output(tox, online=True)
        assert "Python 3.10" in steps.output("uv python install 3.10; uv run python -V", online=True)
        steps.output("sealrun-use python 3.10")
        assert "3.10" in steps.output("pip install -q six; python -c 'import six; print(six)'", online=True)


@pytest.mark.slow
def test_corepack_gives_the_named_manager():
    with started(image("toolchain node"), online=True) as steps:
        steps.output("""echo '{"packageManager": "pnpm@9.15.0"}' > package.json; corepack enable""", online=True)
        assert steps.output("pnpm --version") == "9.15.0"


@pytest.mark.slow
def test_a_rust_target_with_no_operating_system():
    with started(image("toolchain rust", "rust-part rust std-thumbv7em-none-eabihf")) as steps:
        build = "cargo build -q --target thumbv7em-none-eabihf"
        steps.output("rustup target add thumbv7em-none-eabihf; cargo init -q --lib --name a")
        assert "can't find crate for `std`" in steps.run(build).log
        steps.output(f"echo '#![no_std] extern crate alloc; pub use alloc::vec::Vec;' > src/lib.rs; {build}")


@pytest.mark.slow
def test_rubies_side_by_side():
    gem = """
    mkdir -p bin; echo 'puts RUBY_VERSION' > bin/hello
    echo 'Gem::Specification.new("hello", "1") { |s| s.summary = s.author = "a"; s.executables = ["hello"] }' > spec
    gem build --silent spec 2> /dev/null; gem install --silent --local hello-1.gem
    echo 'gem "hello"' > Gemfile; rm -f Gemfile.lock; bundle install --quiet --local; bundle exec hello
    """
    with started(image("toolchain ruby", "toolchain ruby 3.4")) as steps:
        assert steps.output(gem).splitlines()[-1].startswith("3.3.")
        steps.output("sealrun-use ruby 3.4")
        assert steps.output(gem).splitlines()[-1].startswith("3.4.")
