"""Runs a runtime step: copies the package `inside` into its container, and makes a result from that one's record."""

import base64
import io
import json
import shlex
import zipfile
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from sealrun.checks.runtime.results import NO_INTERPRETER, read_install, read_launch
from sealrun.engine.protocol import Layer
from sealrun.evidence.logs import read_log
from sealrun.execution.checks import gather_check
from sealrun.execution.context import Context
from sealrun.execution.result_parts import Decision, ResultParts
from sealrun.languages.manifests import vendored_folders
from sealrun.languages.registry import any_of, records
from sealrun.languages.topics.runtime import RuntimeSupport
from sealrun.model import derive
from sealrun.model.plan import HOME, Environment, Step
from sealrun.model.run import Result, Status
from sealrun.model.runtime import FRESH_FOLDER, OUTPUT_FOLDER, Exemption, LaunchRecord, Sample
from sealrun.model.text import listing
from sealrun.tools.end_to_end import BROWSER_QUERIES, URL_VARIABLES

_BOOT = (
    "import base64,sys;z='/tmp/.sealrun-runtime.zip';f=open(z,'wb');f.write(base64.b64decode(sys.argv[1]));f.close();"
    "sys.path.insert(0,z);from inside.main import main;sys.exit(main(*sys.argv[2:]))"
)
# Debian's own Python where there is one: the project's may be too old, and lacks the browser's driver.
_FIND_INTERPRETER = (
    'for each in /usr/bin/python3 python3; do "$each" -ISc "import sys; sys.exit(sys.version_info < (3, 9))" '
    f'2>/dev/null && exec "$each" "$@"; done; echo {shlex.quote(NO_INTERPRETER)}; exit 127'
)


@cache
def _driver() -> str:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for file in sorted(Path(__file__).with_name("inside").glob("*.py")):
            archive.writestr(zipfile.ZipInfo(f"inside/{file.name}"), file.read_bytes(), zipfile.ZIP_DEFLATED)
    return base64.b64encode(stream.getvalue()).decode()


def _shared_settings() -> dict[str, object]:
    """What the package `inside` must know of languages and tools, since it cannot import them."""
    languages = records("runtime", RuntimeSupport).values()
    return {
        "output": OUTPUT_FOLDER,
        "default_env": {name: value for each in languages for name, value in each.env.items()},
        "crash": any_of(each.crash for each in languages).pattern,
        "vendored": vendored_folders(),
        "url_variables": URL_VARIABLES,
        "browser_queries": BROWSER_QUERIES,
    }


def launcher(step: Step) -> str:
    """The program that is given the step's command."""
    launch = step.launch
    assert launch and step.command
    if launch.form in ("cli", "library") and step.command != "\n".join(each.command for each in launch.samples):
        launch = replace(launch, samples=(Sample(step.command),))  # `checks` has replaced the command
    settings = json.dumps({**asdict(replace(launch, exemption=None)), **_shared_settings()})
    return shlex.join(["/bin/sh", "-c", _FIND_INTERPRETER, "runtime", "-I", "-c", _BOOT, _driver(), settings])


def run_launch(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int = 1
) -> tuple[Result, Layer | None]:
    launch = step.launch
    assert launch
    if launch.exemption and context.passed.issuperset(launch.exemption.builds):
        return _exempt(context, step, launch.exemption), None
    if launch.form == "cli":
        environment = replace(environment, path=(f"{HOME}/{FRESH_FOLDER}/bin", *environment.path))
    driven = step if launch.form == "install" else derive.running(step, launcher=launcher(step))
    parts, layer = gather_check(context, driven, environment, layers, keep=keep, attempt=attempt)
    assert parts.evidence
    read = read_install if launch.form == "install" else read_launch
    read(parts, read_log(context.run_dir / parts.evidence.log), context.snapshot_for(step).tree)
    return parts.build(), layer


def _exempt(context: Context, step: Step, exemption: Exemption) -> Result:
    assert step.launch
    log = context.open_log(step)
    log.say(f"Not run, since the change is {exemption.change}. Its files:")
    for path in exemption.files:
        log.say(path)
    decision = Decision(Status.SKIPPED, f"the change is {exemption.change}: {listing(exemption.files)}")
    launch = LaunchRecord(step.launch.form, exemption=exemption)
    return ResultParts(step, decision, evidence=log.close(), launch=launch).build()
