import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.ci import machine
from sealrun.ci.machine.toolchains import language_versions
from sealrun.engine.recipes import FOLDER, recipe_for
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.plan import ImageSpec, Toolchain


def image_for(repo, files, *arguments):
    repo.commit(files or {"README": ""})
    with repo.tree() as tree:
        return machine.image_for(tree, *arguments)


def wanted(language, version=""):
    return machine.toolchain(language, version, "ci.yml")


@pytest.mark.parametrize(
    ("language", "text", "versions"),
    [
        ("python", "", "3.13"),
        ("python", "3.x", "3.13"),
        ("python", "3.10", "3.10"),
        ("python", "3.11.4", "3.11.4 3.11"),
        ("python", ">=3.9 <3.12", "3.11"),
        ("python", ">=3.14", "3.15"),
        ("python", "3.14-dev", "3.14"),
        ("python", "3.14.0-rc.1", "3.14"),
        ("node", "lts/iron", "20"),
        ("node", "20.x", "20"),
        ("node", ">=18", "24"),
        ("node", "^20.19.0 || ^22", "22"),
        ("node", "16 - 18", "18"),
        ("go", "1.22.x", "1.22"),
        ("go", "~1.22.1", "1.22"),
        ("go", "^1.21", "1.26"),
        ("go", "oldstable", "1.25"),
        ("rust", "stable-x86_64-unknown-linux-gnu", "1.96"),
        ("rust", "stable minus 2 releases", "1.94"),
        ("rust", "1.56.1", "1.56.1 1.56"),
        ("ruby", "ruby-3.4", "3.4"),
    ],
)
def test_a_version_as_ci_writes_it(language, text, versions):
    assert wanted(language, text).versions == tuple(versions.split())
    assert machine.unavailable(wanted(language, text)) is None
    assert machine.is_sure(wanted(language, text))


@pytest.mark.parametrize(
    ("language", "text", "versions"),
    [
        ("python", "pypy-3.10", "pypy3.10"),
        ("python", "pypy3", "pypy3.11"),
        ("python", "pypy-3.9-v7.3.x", "pypy3.9"),
        ("python", "pypy3.10-7.3.17", "pypy3.10-7.3.17 pypy3.10"),
        ("python", "3.14t-dev", "3.14t"),
        ("python", "cpython-3.13.1+freethreaded", "3.13.1t 3.13t"),
        ("python", "3.16-dev", "3.16"),
        ("node", "21", "21"),
        ("go", "1.27.0-rc.2", "1.27rc2"),
        ("rust", "nightly-x86_64-unknown-linux-gnu", "nightly"),
        ("rust", "beta-2025-01-09", "beta-2025-01-09"),
        ("rust", "1.31.0", "1.31.0 1.31"),
    ],
)
def test_a_version_that_an_installer_may_have(language, text, versions):
    found = wanted(language, text)
    assert (found.versions, machine.unavailable(found), machine.is_sure(found)) == (
        tuple(versions.split()),
        None,
        False,
    )
    image = machine.widened(ImageSpec((wanted(language),)), f"toolchain {language} {text}")
    assert recipe_for(image).source == recipe_for(ImageSpec((Toolchain(language, found.versions),)))


def test_no_flavour_stands_in_for_another():
    asked = ["python 3.13.1t", "python 3.13", "python 3.13t", "rust nightly-2025-01-01", "rust nightly"]
    image = machine.widened(ImageSpec(), "\n".join(f"toolchain {each}" for each in asked))
    assert str(image) == "python 3.13.1t + python-3-13 3.13 + rust nightly-2025-01-01 + rust-nightly nightly"
    assert recipe_for(machine.widened(image, "rust-part rust-nightly src")).arguments == ("rust-nightly", "src")


def test_only_a_floating_version_is_installed_again_the_next_day(monkeypatch):
    def tags(seconds):
        monkeypatch.setattr(time, "gmtime", lambda: real(seconds))
        return [recipe_for(ImageSpec((wanted("rust", each),))).tag for each in ("nightly", "nightly-2025-01-01")]

    real = time.gmtime
    assert [one == other for one, other in zip(tags(0), tags(86400), strict=True)] == [False, True]


def test_what_cannot_be_had_is_left_out_unless_the_whole_job_needs_it():
    image = machine.widened(ImageSpec(), "toolchain rust nightly\nrust-part rust src\ntoolchain rust 1.80")
    assert str(machine.without(image, Toolchain("rust", ("nightly",)))) == "rust 1.80"
    assert str(machine.without(image, image.toolchains[1])) == "rust nightly + rust-1-80 1.80"
    for origin in (machine.FORCED, "rust:1.31"):
        own = Toolchain("rust", ("1.31",), origin)
        assert machine.without(ImageSpec((own,)), Toolchain("rust", ("1.31",))) is None


@pytest.mark.parametrize(
    "asked",
    [
        *("python pypy2.7", "python 3.12t", "python 3.5", "python graalpy-24", "python >=4", "python 2.x"),
        *("python pypy-3.11-nightly", "node 0.10", "node nightly", "node 22t", "go tip", "go 1.14", "rust pypy3.9"),
        *("ruby jruby", "ruby head", "ruby 3.0"),
    ],
)
def test_what_cannot_be_had_is_named(asked):
    language, version = asked.split()
    assert f"{version} is not available" in machine.unavailable(wanted(language, version))


@given(
    st.sampled_from(["python", "node", "go", "rust", "ruby"]), st.text("0123456789.x*^~<>=| -vdeprc\n٣", max_size=14)
)
def test_any_version_is_refused_or_has_a_recipe(language, text):
    found = wanted(language, text)
    assert machine.unavailable(found) or recipe_for(ImageSpec((found,))).parent.folder == language


def test_the_default_go_is_the_one_that_is_precompiled():
    assert f'DEFAULT = "{language_versions()["go"].default}"' in (FOLDER / "go/go_stack.py").read_text()


def test_actions_come_first_and_programs_get_the_pin(repo):
    asked = [wanted("python", "3.9"), wanted("go"), wanted("python", "3.12"), wanted("python", "3.9")]
    programs = ["npm", "pytest", "python3.10", "wget", "m4", "yq", "time", "./own", machine.ACTION_NODE]
    image = image_for(repo, {".nvmrc": "16\n"}, "", asked, ["libmysqlclient-dev", "git", "$odd"], programs)
    assert str(image).split(" + ") == [
        *("go 1.26", "python 3.9", "python-3-12 3.12", "node 16", "node-24 24", "python-3-10 3.10"),
        *("conda-go-yq latest", "default-libmysqlclient-dev", "m4"),
    ]
    assert machine.machine_for(image).node("node20") == "/opt/node-24/bin/node"
    assert recipe_for(image).parent.arguments == ("conda-go-yq", "latest")


def test_a_rust_toolchain_file_is_there_beside_the_actions_version(repo):
    files = {"rust-toolchain.toml": '[toolchain]\nchannel = "1.80"\n'}
    assert str(image_for(repo, files, "", [wanted("rust")], [], [])) == "rust 1.96 + rust-1-80 1.80"


@pytest.mark.parametrize(
    ("reference", "image"),
    [
        ("python:3.12-slim-bookworm", "python 3.12"),
        ("docker.io/library/node:20.11-alpine3.19", "node 20.11"),
        ("node:iron-slim", "node 20"),
        ("mirror.example.org/golang:1.22@sha256:" + "0" * 64, "go 1.22"),
        ("registry.example.org/docker/library/ruby", "ruby 3.3"),
        ("rust:1-slim", "rust 1.96"),
        ("cimg/python:3.11-browsers", "python 3.11"),
        ("registry.example.org/astral-sh/uv:0.9-python3.12-bookworm", "python 3.12"),
        ("ubuntu:24.04", "base"),
        ("someone/python:3.12", None),
        ("registry.example.org/team/node:20", None),
        ("rustlang/rust:nightly", None),
    ],
)
def test_only_well_known_images_are_replaced(repo, reference, image):
    assert str(image_for(repo, {}, reference, [], [], [])) == (image or reference)
    assert bool(machine.stand_in_note(reference)) == bool(image)


def test_dockers_go_fetches_no_other_go(repo):
    images = [image_for(repo, {"image": each}, each, [], [], ["go"]) for each in ("golang:1.26", "")]
    assert [machine.machine_for(each).env["GOTOOLCHAIN"] for each in images] == ["local", "auto"]


def test_wants_go_on_top_of_the_image():
    image = ImageSpec((wanted("rust"),), ("wget",))
    wants = "package xvfb py3-yaml\ntoolchain rust 1.80\nrust-part rust src\ntool go-yq v4.50\nroot make install\n"
    wider = machine.widened(image, wants)
    assert [each.name for each in wider.toolchains] == ["rust", "rust-1-80", "rust-1-96-src", "conda-go-yq"]
    assert wider.packages == ("python3-yaml", "wget", "xauth", "xvfb")
    with pytest.raises(SealrunError, match="`make install` needs root"):
        machine.widened(wider, wants)


@pytest.mark.parametrize(
    ("wants", "cause"),
    [
        ("toolchain go tip", "Go tip is not available"),
        ("toolchain python", "adding to the image cannot provide"),
        ("toolchain base 1", "does not understand"),
        ("program docker", "no container engine"),
        ("missing the Rust component miri", "miri`, which is not available"),
        ("package -oFoo=1", "not the name of a Debian package"),
        ("package libc6-", "not the name of a Debian package"),
        ("tool other::thing 1", "not the name of a conda-forge package"),
        ("tool jq $(id)", "not a released version"),
        ("rust-part python src", "does not understand"),
        ("root \x1b[2J`", r"`\?\[2J\?` needs root"),
        ("\n".join(f"tool a{number}" for number in range(5000)), "over 24 toolchains"),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_a_want_that_cannot_be_met_has_its_cause(wants, cause):
    with pytest.raises(SealrunError, match=cause):
        machine.widened(ImageSpec((wanted("python"),)), wants)


def test_nothing_is_added_to_an_image_of_the_projects():
    with pytest.raises(SealrunError, match="cannot be added to the image team/build"):
        machine.widened(ImageSpec(reference="team/build"), "package wget")


_WORDS = st.sampled_from(["package", "tool", "toolchain", "rust-part", "rust", "go", "src", "std-a", "1.80", "1", "a"])


@given(st.lists(st.lists(_WORDS | st.text(max_size=5), max_size=4).map(" ".join), max_size=4).map("\n".join))
def test_any_wants_are_refused_or_have_a_recipe(wants):
    image = ImageSpec((wanted("rust"),))
    try:
        wider = machine.widened(image, wants)
    except SealrunError as error:
        assert error.cause.isprintable()
    else:
        assert wider.toolchains[0] == image.toolchains[0]
        assert recipe_for(wider).parent


@pytest.mark.parametrize("name", ["extra", "conda-../x", "conda-a b", "python-3-10;", "kotlin-2"])
def test_a_recipe_takes_only_plain_names(name):
    with pytest.raises(UsageError):
        recipe_for(ImageSpec((Toolchain(name, ("1",)),)))
