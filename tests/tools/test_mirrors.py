"""Which mirror variables a step gets, and what clients print when a registry lacks something."""

import pytest

from sealrun.execution.mirrors import unless_the_mirrors
from sealrun.execution.registries import Registries
from sealrun.execution.result_parts import CommandOutput, Decision
from sealrun.model.run import Contact, Counts, Status
from sealrun.tools.host_settings import read_host_settings
from sealrun.tools.mirror_settings import mirrors_for

PIP, NPM = "https://mirror.invalid/simple/", "https://mirror.invalid/npm/"
FILE = "https://mirror.invalid/npm/a/-/a-1.0.0.tgz"
DEFAULTS = {"index.invalid": "python", "packages.invalid": "npm"}
KNOWN = Registries(("index.invalid:443", "packages.invalid:443", "mirror.invalid:443"), DEFAULTS)
UV, NODE = {"UV_DEFAULT_INDEX"}, {"npm_config_registry", "pnpm_config_registry"}


@pytest.fixture
def mirrors(tmp_path):
    settings = {"PIP_INDEX_URL": PIP, "npm_config_registry": NPM, "BUNDLE_MIRROR__ALL": "https://mirror.invalid/gems"}
    cargo = {"SEALRUN_CARGO_MIRROR": "sparse+https://mirror.invalid/cargo/"}
    return read_host_settings({"HOME": str(tmp_path), **settings, **cargo}).mirrors


def uv_lock(index):
    return f'[[package]]\nname = "a"\nsource = {{ registry = "{index}" }}\n'


OWN_INDEX = '[[tool.uv.index]]\nname = "own"\nurl = "https://own.invalid/simple"\n'
WITHHELD = [
    ({}, "npm ci --registry https://own.invalid; git diff", set()),
    ({"b/uv.lock": uv_lock("https://index.invalid/simple")}, "", UV),
    ({"uv.lock": uv_lock(PIP)}, "", set()),
    ({"uv.lock": uv_lock(PIP) + uv_lock("https://own.invalid/simple"), "pyproject.toml": OWN_INDEX}, "", set()),
    ({"a/pyproject.toml": f"{OWN_INDEX}default = true\n"}, "", UV),
    ({"a/requirements/dev.txt": "--index-url https://own.invalid/simple\n"}, "", UV),
    ({}, "UV_INDEX_URL=https://own.invalid/simple", UV),
    ({}, "pip-compile requirements.in", UV | {"PIP_INDEX_URL"}),
    ({"pdm.lock": 'files = [{url = "https://index.invalid/a.whl"}]'}, "", {"PDM_PYPI_URL"}),
    ({"pdm.lock": 'files = [{file = "a.whl"}]'}, "", set()),
    ({"Pipfile": "[packages]\n", "Pipfile.lock": "{}"}, "", {"PIP_INDEX_URL"}),
    ({"Pipfile": "[[source]]\n", "Pipfile.lock": "{}"}, "", set()),
    ({".npmrc": "registry=https://own.invalid/\n"}, "", NODE),
    ({".npmrc": "registry=https://packages.invalid/\n@own:registry=https://own.invalid/\n"}, "", set()),
    ({"b/.npmrc": "registry=https://own.invalid/\n"}, "", set()),
    ({".yarnrc.yml": 'npmRegistryServer: "https://own.invalid"\n'}, "", {"YARN_NPM_REGISTRY_SERVER"}),
    ({".yarnrc.yml": 'npmScopes:\n  own:\n    npmRegistryServer: "https://own.invalid"\n'}, "", set()),
    ({}, "npm config set registry http://localhost:4873", NODE),
    ({"bun.lock": "{}"}, "bun install", set()),
    ({"bun.lock": "{}"}, "bun install\ngit diff --exit-code", NODE),
]


@pytest.mark.parametrize(("files", "script", "withheld"), WITHHELD)
def test_a_mirror_overrules_neither_a_project_nor_its_lock_file(repo, mirrors, files, script, withheld):
    with repo.commit(files).tree() as tree:
        assert set(mirrors) - set(mirrors_for(mirrors, tree, ["a"], script, lambda: DEFAULTS)) == withheld


def test_a_mirror_is_spelt_as_the_lock_file_has_it(repo, mirrors):
    with repo.commit({"uv.lock": uv_lock(PIP.rstrip("/"))}).tree() as tree:
        assert mirrors_for(mirrors, tree, ["."], "", dict)["UV_DEFAULT_INDEX"] == PIP.rstrip("/")


def test_a_mirror_without_tls_is_trusted(tmp_path):
    given = {"PIP_INDEX_URL": "http://me:secret@a.invalid:81/simple", "npm_config_registry": "http://b.invalid:82/"}
    found = read_host_settings({"HOME": str(tmp_path), **given}).mirrors
    assert (found["PIP_TRUSTED_HOST"], found["YARN_UNSAFE_HTTP_WHITELIST"]) == ("a.invalid:81", "b.invalid")


@pytest.fixture
def result_for(tmp_path, mirrors):
    def result_of_log(log, mirrors=mirrors, **fields):
        (tmp_path / "log").write_text(log)
        failed = Decision(Status.FAILED, "exit 1")
        return unless_the_mirrors(
            failed, CommandOutput(exit_code=1, **fields), tmp_path / "log", mirrors, mirrors, KNOWN
        )

    return result_of_log


# From the clients' own output, with other names and addresses.
LACKING = [
    f"npm error code E403\nnpm error 403 403 Forbidden - GET {FILE}",
    "npm error code ETARGET\nnpm error notarget No matching version found for a@1.0.0.",
    f" ERR_PNPM_FETCH_404  GET {FILE}: Not Found - 404",
    f"Error: ERR_PNPM_TARBALL_HTTP_STATUS\n  Tarball server returned HTTP 403 for {FILE}",
    "a@1.0.0 could not be checked against minimumReleaseAge (version not present in registry manifest)",
    f'error Error: {FILE}: Request failed "403 Forbidden"',
    'error Couldn\'t find any versions for "a" that matches "1.0.0"',
    "YN0001: │ HTTPError: Response code 403 (Forbidden)",
    f"YN0035: │   Response Code: 404 (Not Found)\nYN0035: │   Request Method: GET\nYN0035: │   Request URL: {FILE}",
    "YN0082: │ a@npm:1.0.0: No candidates found",
    f"error: GET {FILE} - 403",
    'error: No version matching "1.0.0" found for specifier "a" (but package exists)',
    f"  ERROR: HTTP error 403 while getting {PIP}a.whl#sha256=47 (from {PIP}a/)",
    "ERROR: No matching distribution found for a==1",
    f"  cause: HTTP status client error (404 Not Found) for url ({PIP}a.whl)",
    "  cause: Because there is no version of a==1 and you require a==1, we can conclude",
    "Because a was not found in the\n      package registry and you require a==1",
    f"UnpackError: Download failed: Client error '403 Forbidden' for \nurl \n'{PIP}a.whl#sha256=47\n21'",
    "pdm.exceptions.CandidateNotFound: No candidate is found for `a` that matches",
    'error: failed to select a version for the requirement `a = "^1"` (locked to 1.0.0)',
    f"failed to get successful HTTP response from `{FILE}` (127.0.0.1), got 403",
    f"go: a@v1.0.0: reading {FILE}: 403 Forbidden",
    "Your bundle is locked to a (1.0.0) from rubygems repository",
]
OWN_FAULTS = [
    "npm error `npm ci` can only install packages when your package.json and package-lock.json are in sync.",
    "error: The lockfile at `uv.lock` needs to be updated, but `--locked` was provided.",
    "Because you require six==1.16.0 and six==1.15.0, we can conclude that your requirements are unsatisfiable.",
    f"npm warn 404 Not Found - GET {FILE}\nnpm error command failed",
    f"npm error code E401\nnpm error 401 Unauthorized - GET {FILE}",
    "npm error 403 403 Forbidden - GET https://own.invalid/a",
    f'-version = "1"\n+version = "2"\n-url = "https://index.invalid/a"\n+url = "{PIP}a"',
]


@pytest.mark.parametrize("log", LACKING)
def test_what_the_mirror_lacks_is_an_error_that_names_it(result_for, log):
    result = result_for(log)
    assert result.status is Status.ERROR
    assert "mirror.invalid" in result.reason.partition(" lacks")[0]
    assert "token" not in result.hint
    assert result_for(log, mirrors={}).status is Status.FAILED or "403" in log
    assert result_for(log, tests=Counts(failed=1)).status is Status.FAILED


@pytest.mark.parametrize("log", OWN_FAULTS)
def test_other_failures_stay_as_they_are(result_for, log):
    assert result_for(log).reason == "exit 1"


def test_a_mirror_that_the_client_did_not_ask_is_not_blamed(result_for):
    asked = (Contact("index.invalid", 443, "allowed"),)
    assert result_for("Because there is no version of a==1", hosts=asked).status is Status.FAILED
    assert (
        result_for("npm error code ETARGET", {"npm_config_registry": "https://packages.invalid/"}).status
        is Status.FAILED
    )


def test_a_public_registry_that_forbids_a_version_is_a_mirror(result_for):
    log = "npm error {0} {0} {1} - GET https://packages.invalid/a/-/a-1.0.0.tgz"
    assert result_for(log.format(403, "Forbidden"), {}).reason.startswith(
        "the mirror that answers for packages.invalid"
    )
    assert result_for(log.format(404, "Not Found"), {}).status is Status.FAILED


def test_a_diff_of_nothing_but_addresses_is_an_error(result_for):
    log = f'--- a/lock\n+++ b/lock\n-{{ url = "https://index.invalid/a", size = 1 }}\n+{{ url = "{PIP}a" }}\n'
    assert result_for(log).reason.startswith("the mirror mirror.invalid put its own addresses")
