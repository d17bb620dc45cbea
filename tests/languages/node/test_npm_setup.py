"""The project's own install scripts run once each, whichever of them `npm rebuild` runs."""

import os
import subprocess

import pytest

NPM = '#!/bin/sh\nif [ "$1" = --version ]; then echo "$VERSION"; else echo "$*"; fi\n'


@pytest.mark.parametrize(
    ("version", "scripts", "files", "later"),
    [
        ("11.13.0", ["postinstall", "prepare"], {}, ["run prepare"]),
        ("12.2.3", ["postinstall", "prepare"], {}, ["run postinstall", "run prepare"]),
        ("12.2.3", ["preinstall", "install", "postinstall"], {"binding.gyp": "{}"}, ["run install"]),
        ("12.2.3", [], {"binding.gyp": "{}"}, ["exec --call node-gyp rebuild"]),
        ("12.2.3", ["postinstall"], {".npmrc": "ignore-scripts=true\n"}, []),
    ],
)
def test_what_follows_npm_rebuild(repo, version, scripts, files, later):
    package = {"name": "demo", "scripts": dict.fromkeys([*scripts, "test"], "node a.js")}
    plan = repo.commit({"package.json": package, "bin/npm": NPM, **files}).planned().plan
    setup = next(each.install.setup for each in plan.environments if each.install)
    env = {"PATH": f"{repo.path}/bin:{os.defpath}", "VERSION": version}
    assert subprocess.check_output(["sh", "-ec", setup], env=env, text=True).splitlines() == ["rebuild", *later]
