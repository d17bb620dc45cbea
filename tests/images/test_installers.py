"""What conda-forge lacks, from the real rustup and uv and a mirror on loopback."""

import io
import json
import tarfile
from contextlib import closing

import docker
import pytest

from sealrun.ci import machine
from sealrun.model.errors import UnavailableError
from sealrun.model.plan import ImageSpec, Toolchain
from tests.ci.machine.sandbox import started
from tests.engines import open_engine, quiet
from tests.images.mirrors import TARGET
from tests.planning.workflows import CHECKOUT, job, setup_python, workflows

pytestmark = pytest.mark.engine
slow = pytest.mark.slow


def setup_rust(version, **inputs):
    return {"uses": "dtolnay/rust-toolchain@master", "with": {"toolchain": version, **inputs}}


def prints(command, text):
    return f'{command} | tee /dev/stderr | grep -qF "{text}"'


def dispositions(result):
    return [each["disposition"] for each in result.json["ci"]]


def image_of(language, *versions):
    with open_engine() as engine:
        return engine.image(ImageSpec((Toolchain(language, versions),)), quiet)


def test_a_nightly_is_unsupported_until_the_mirror_has_it(repo, mirror, made_up):
    made_up("nightly-2001-01-01")
    repo.commit(workflows(test=job(setup_rust("nightly-2001-01-01"), prints("rustc -V", "1.99.0-nightly"))))
    result = repo.run()
    assert (result.code, dispositions(result)) == (3, ["unsupported", "unsupported"]), result
    lacking, blocked = sorted(result.json["checks"], key=lambda each: each["status"] == "blocked")
    assert "rust nightly-2001-01-01 is not available: rustup failed" in lacking["reason"]
    assert "RUSTUP_DIST_SERVER" in lacking["hint"] and '"ci.yml:test"' in lacking["hint"]
    assert (blocked["status"], blocked["evidence"]) == ("blocked", None)
    assert mirror.asked.count(mirror.asked[0]) == 1

    mirror.add_rust("nightly", "1.99.0-nightly", "2001-01-01")
    result = repo.run("--no-cache")
    assert result.code == 0, result
    assert [each["toolchains"] for each in result.json["checks"]] == [{"rust": "nightly-2001-01-01"}]


@slow
def test_a_script_gets_beta_and_its_parts_beside_stable(repo, mirror, made_up):
    made_up("beta-2001-01-02")
    mirror.add_rust("beta", "1.98.0-beta", "2001-01-02")
    steps = [
        f"rustup toolchain install beta -c miri,rust-src -t {TARGET}",
        prints("cargo +beta test", "cargo 1.98.0-beta test"),
        prints("rustup run beta cargo-miri", "miri 1.98.0-beta"),
        prints("rustup +beta target list --installed", TARGET),
        prints("rustc -V", "rustc 1.96."),
        {"run": "rustup run beta cargo-clippy", "name": "absent"},
    ]
    result = repo.commit(workflows(test=job(*steps))).run()
    assert (result.code, dispositions(result)) == (3, ["run"] * 5 + ["unsupported"]), result
    assert [each["status"] for each in result.json["checks"] if each["required"]].count("passed") == 5
    assert "does not contain component 'clippy'" in result.json["ci"][-1]["reason"]


@slow
def test_a_step_can_use_parts_from_conda_forge():
    wants = "toolchain rust\nrust-part rust src\nrust-part rust std-wasm32-unknown-unknown"
    with started(machine.widened(ImageSpec(), wants)) as steps:
        steps.output("rustup component add rust-src; rustup target add wasm32-unknown-unknown")
        steps.output("echo > a.rs; rustc --crate-type lib --target wasm32-unknown-unknown a.rs")


@slow
def test_a_release_from_conda_forge_gets_a_target_from_rustup(mirror, made_up):
    release = image_of("rust", "1.96").toolchains["rust"]
    mirror.add_rust(release, release, "2001-01-03")
    spec = machine.widened(ImageSpec(), f"toolchain rust\nrust-part rust std-{TARGET}")
    try:
        with started(spec) as steps:
            assert steps.output(f"cat $(rustc --print sysroot)/lib/rustlib/{TARGET}/lib/libstd.rlib") == release
            assert "(0000000" not in steps.output(f"rustup target add {TARGET}; rustc -V")
    finally:
        with open_engine() as engine:
            engine.images.remove(engine.image(spec, quiet))


@slow
def test_the_oldest_cell_runs_if_it_can_be_had_and_is_not_covered_otherwise(repo, mirror, made_up):
    made_up("1.30.1")
    steps = [setup_rust("${{ matrix.rust }}"), "rustc -V | grep -v 1.30"]
    test = job(*steps, strategy={"matrix": {"rust": ["stable", "1.30.1"]}})
    repo.commit(workflows(test=test, after=job("test -d .", needs="test")))
    result = repo.sealrun("run")
    assert (result.code, "not covered: Rust 1.30.1" in result.out) == (0, True), result
    mirror.add_rust("1.30.1", "1.30.1", "2001-01-04")
    result = repo.run(env={"RUSTUP_DIST_SERVER": f"{mirror.url}/"})
    assert [each["cell"] for each in result.json["checks"] if each["status"] == "failed"] == ["1.30.1"], result


@slow
def test_a_job_whose_image_names_the_version_runs_on_no_other(repo, mirror):
    gitlab = {"test": {"image": "node:7", "script": ["node -v"]}}
    result = repo.commit({".gitlab-ci.yml": gitlab}).run()
    assert (result.code, set(dispositions(result))) == (3, {"unsupported"}), result
    assert "node 7 is not available" in result.json["checks"][0]["reason"]
    assert not any(each["evidence"] for each in result.json["checks"])


@slow
def test_a_download_must_match_its_checksum(mirror, made_up, monkeypatch, user_config):
    made_up("7.99.1")
    mirror.add_node("7.99.1")
    monkeypatch.delenv("NVM_NODEJS_ORG_MIRROR")
    with pytest.raises(UnavailableError, match="allows its own installer only a mirror"):
        image_of("node", "7")
    assert not mirror.asked
    user_config.write_text(json.dumps({"installers": {"NVM_NODEJS_ORG_MIRROR": f"{mirror.url}/node"}}))
    name = next(each for each in mirror.files if each.endswith(".tar.gz"))
    mirror.files[name] += b"\0"
    with pytest.raises(UnavailableError, match="does not match its checksum"):
        image_of("node", "7")
    mirror.add_node("7.99.1")
    assert image_of("node", "7").toolchains == {"node": "7.99.1"}


@slow
def test_one_release_has_one_image_however_it_is_spelt():
    series = image_of("go", "1.26")
    release = series.toolchains["go"]
    assert {image_of("go", release, "1.26").id, image_of("go", release).id} == {series.id}


def real_python(version):
    """conda-forge's, without the programs that uv or sealrun would add."""
    image = image_of("python", version)
    with closing(docker.from_env()) as client:
        api = client.api
        container = api.create_container(image.id, ["true"])
        try:
            data = b"".join(api.get_archive(container, f"/toolchains/python-{image.toolchains['python']}")[0])
        finally:
            api.remove_container(container)
    packed = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(data)) as source, tarfile.open(fileobj=packed, mode="w") as tar:
        for member in source:
            _, _, path = member.name.partition("/")
            if path.startswith(("bin", "lib")) and "__pycache__" not in path and path != "bin/python":
                tar.addfile(member, source.extractfile(member) if member.isreg() else None)
    return packed.getvalue()


WORKS = "python -m venv v && v/bin/python -c 'import ssl' && pip --version && touch $(python -c '{}')/written"
WORKS = WORKS.format('import sysconfig; print(sysconfig.get_path("purelib"))')


@slow
@pytest.mark.parametrize(
    ("real", "listed", "asked", "proof"),
    [
        ("pypy3.9", ("pypy", "3.9.99"), "pypy-3.9.99", "sys.implementation.name == 'pypy'"),
        ("3.13t", ("cpython", "3.13.99", "freethreaded"), "3.13.99t", "not sys._is_gil_enabled()"),
    ],
)
def test_another_python_from_uvs_mirror(repo, mirror, made_up, real, listed, asked, proof):
    made_up(release := asked.replace("-", ""))
    mirror.add_python(*listed[:2], real_python(real), *listed[2:])
    steps = [CHECKOUT, setup_python(asked), f'python -c "import sys; assert {proof}"', WORKS]
    result = repo.commit(workflows(test=job(*steps))).run(env=mirror.env)
    assert result.code == 0, result
    assert {each["toolchains"]["python"] for each in result.json["checks"] if each["evidence"]} == {release}


@slow
def test_other_pythons_from_conda_forge_are_not_taken_for_the_standard_one():
    wants = "toolchain python\ntoolchain python 3.13t\ntoolchain python pypy3.9"
    with started(machine.widened(ImageSpec(), wants)) as steps:
        assert "free-threading" not in steps.output("python -VV; python3.13 -VV")
        assert "free-threading" in steps.output("python3.13t -VV")
        assert "free-threading" in steps.output("UV_OFFLINE=0 uv run -q -p 3.13t python -VV")
        for version, word in (("pypy3.9", "PyPy"), ("3.13t", "free-threading")):
            steps.output(f"sealrun-use python {version}")
            assert word in steps.output(f"rm -rf v; {WORKS}; python -VV")
        steps.output("sealrun-use python 3.13")
        assert "free-threading" not in steps.output("python -VV")
