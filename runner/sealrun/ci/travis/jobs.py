"""Expands the matrix and stages of .travis.yml into jobs, and each job's phases into steps."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sealrun.ci.gitlab.documents import Map, flat, text
from sealrun.ci.gitlab.errors import Budget
from sealrun.ci.reading import Inputs
from sealrun.ci.travis.conditions import ruling_if_skipped
from sealrun.ci.travis.languages import JobLanguage, file_axes, first, known_languages, language_of, record_for
from sealrun.ci.travis.services import Servers, servers_of
from sealrun.languages.topics.travis import Defaults, Travis
from sealrun.model import regex as re
from sealrun.model.ci import STATE, CiJob, Disposition, JobStep, Ruling, literal
from sealrun.model.processors import USUAL, for_another
from sealrun.model.workspace import REPO

FILE = ".travis.yml"
_SYSTEMS = {"osx": "macOS", "windows": "Windows", "freebsd": "FreeBSD"}
_AFTERWARDS = ("after_success", "after_failure", "after_script", "before_deploy", "deploy", "after_deploy")
_KNOWN_ADDONS = ("apt", "apt_packages", "homebrew", "artifacts", "ssh_known_hosts", "code_climate")
# The budget then ends at about 500 cells. Travis itself takes 200.
_COST_OF_A_CELL = 6000
_UNRELEASED = "is not a released version that sealrun can install"
_UNSUPPORTED, _NOT_GATING = Disposition.UNSUPPORTED, Disposition.NOT_GATING
_WRAPPER = f"{STATE}/travis-run"
# All phases share one shell. A failure before `script` ends the job; within it, the other entries still run.
_RUN = r"""# Usage: travis-run FILE SCRIPT LINE...   Each LINE is the first of an entry; `script` starts at line SCRIPT.
travis_retry() { "$@" || "$@" || "$@"; }
travis_wait() { if [[ $1 =~ ^[0-9]+$ ]]; then shift; fi; "$@"; }
travis_terminate() { exit "$1"; }
travis_fold() { :; }
mapfile -t _lines < "$1"
_script=$2 _failed=0 _starts=("${@:3}" $((${#_lines[@]} + 1)))
set --
for ((_at = 0; _at < ${#_starts[@]} - 1; _at++)); do
  printf -v _entry '%s\n' "${_lines[@]:_starts[_at] - 1:_starts[_at + 1] - _starts[_at]}"
  printf '$ %s\n' "${_lines[_starts[_at] - 1]}"
  eval "$_entry"
  _status=$?
  if [[ $_status != 0 ]]; then
    if ((_starts[_at] < _script)); then exit $_status; fi
    _failed=$_status
  fi
done
exit $_failed
"""


def read_jobs(config: Map, inputs: Inputs, budget: Budget) -> list[CiJob]:
    listed = config.get("jobs") or config.get("matrix")
    matrix = listed if isinstance(listed, Map) else Map(config.place)
    if isinstance(listed, list):
        matrix["include"] = listed
    stages = {_stage_name(each): each for each in flat(config.get("stages"))}
    by_stage: dict[str, dict[str, CiJob]] = {name: {} for name in stages}
    for keys, cell in _cells(config, matrix, budget):
        stage = text(keys.get("stage")).lower() or "test"
        job = _job(keys, cell, stage, inputs)
        allowed = any(_fits(each, keys) for each in matrix.maps("allow_failures"))
        guards = [each for each in (config, stages.get(stage), keys) if isinstance(each, Map) and each.get("if")]
        if inputs.forced not in (job.group, job.group.partition(":")[2]):
            job = replace(job, ruling=ruling_if_skipped(guards, inputs.event) or job.ruling)
        jobs = by_stage.setdefault(stage, {})
        job = replace(
            job, optional=allowed, cell=f"{job.cell} #{len(jobs) + 1}".strip() if job.id in jobs else job.cell
        )
        jobs[job.id] = job
    done: list[CiJob] = []
    if config.get("import"):
        step = JobStep(str(config.at("import")), "import")
        ruling = Ruling(_UNSUPPORTED, "sealrun does not support Travis's `import`")
        done.append(CiJob(f"{FILE}:import", step.source, "travis", (step,), ruling=ruling))
    for jobs in by_stage.values():
        budget.spend(len(done))
        needs = {each.group: each.group for each in done if not each.ruling}
        covered = {_scripts(each) for each in jobs.values() if not (each.ruling or each.optional)}
        for job in jobs.values():
            if job.ruling and job.ruling.reason.endswith(_UNRELEASED) and _scripts(job) in covered:
                gap = job.ruling.reason.removesuffix(_UNRELEASED).strip()
                job = replace(job, ruling=Ruling(Disposition.ELSEWHERE, job.ruling.reason, gap))
            done.append(replace(job, needs=needs))
    return done


def _scripts(job: CiJob) -> tuple[str, ...]:
    return tuple(step.script for step in job.steps)


def _stage_name(stage: Any) -> str:
    return text(stage.get("name") if isinstance(stage, Map) else stage).lower()


def _cells(config: Map, matrix: Map, budget: Budget) -> Iterator[tuple[Map, dict[str, str]]]:
    env = config.get("env")
    sections = isinstance(env, Map) and {"global", "jobs", "matrix"} & env.keys()
    base = Map(config.place).absorb(config)
    base["global_env"] = env["global"] if sections and env and "global" in env else config.get("global_env")
    base["env"] = env.get("jobs") or env.get("matrix") if sections and env else env
    for key, *others in (each.version_keys for each in known_languages()):
        if others:
            base[key] = next(filter(None, map(config.get, (key, *others))), None)
    base.pop("if", None)
    axes = {key: flat(base[key]) for key in _axes(filter(None, [record_for(config)])) if base.get(key)}
    included = matrix.maps("include")
    # With nothing to vary, the top level is only the included jobs' defaults, unless none of them runs its script.
    alone = not included or (config.get("script") and all("script" in each for each in included))
    if alone or any(len(values) > 1 for values in axes.values()):
        for values in itertools.product(*axes.values()):
            budget.spend(_COST_OF_A_CELL + len(base) + len(matrix.maps("exclude")))
            keys = Map(base.place).absorb(base)
            keys.update(zip(axes, values, strict=True))
            if not any(_fits(each, keys) for each in matrix.maps("exclude")):
                yield keys, {key: " ".join(_assignments(keys[key])) for key in axes if len(axes[key]) > 1}
    stage = "test"
    for own in included:
        budget.spend(_COST_OF_A_CELL + len(base))
        stage = text(own.get("stage")) or stage
        keys = Map(own.place).absorb(base)
        keys.update({key: values[0] for key, values in axes.items()}, stage=stage)
        varied = _axes(known_languages())
        yield keys.absorb(own), {key: " ".join(_assignments(own[key])) for key in varied if own.get(key)}


def _axes(languages: Iterable[Travis]) -> tuple[str, ...]:
    return "os", "arch", *(each.version_keys[0] for each in languages), *file_axes(), "compiler", "env"


def _fits(pattern: Map, keys: Map) -> bool:
    return bool(pattern) and all(_assignments(value) == _assignments(keys.get(key)) for key, value in pattern.items())


def _assignments(value: Any) -> list[str]:
    """An encrypted variable is left out, as it is for a fork."""
    found = []
    for each in flat(value):
        if isinstance(each, Map):
            found += [f"{name}={_quoted(text(item))}" for name, item in each.items() if name != "secure"]
        else:
            found.append(text(each))
    return found


def _quoted(value: str) -> str:
    return f'"{value}"' if " " in value and value[0] not in "\"'" else value


def _job(keys: Map, cell: dict[str, str], stage: str, inputs: Inputs) -> CiJob:
    language, event = language_of(keys), inputs.event
    defaults = language.defaults(keys, inputs)
    steps, servers = tuple(_steps(keys, language, defaults)), servers_of(keys)
    variables = {
        "CI": "true",
        "TRAVIS": "true",
        "CONTINUOUS_INTEGRATION": "true",
        "TRAVIS_OS_NAME": "linux",
        "TRAVIS_BUILD_DIR": REPO,
        "TRAVIS_BRANCH": event.target if event.pull_request else event.branch,
        "TRAVIS_COMMIT": event.commit,
        "TRAVIS_PULL_REQUEST": str(event.pull_request or "false"),
        "TRAVIS_EVENT_TYPE": "pull_request" if event.pull_request else "push",
        "TRAVIS_REPO_SLUG": event.repository,
        "TRAVIS_SECURE_ENV_VARS": "false",
        "TRAVIS_TAG": "",
        **({language.record.version_variable: language.version} if language.record and language.version else {}),
        **{variable: f"{REPO}/{first(keys, key)}" for key, variable in file_axes().items() if keys.get(key)},
        **({"CC": keys.texts("compiler")[0]} if keys.get("compiler") else {}),
        **servers.variables,
        **defaults.variables,
    }
    name = text(keys.get("name"))
    return CiJob(
        f"{FILE}:{f'{stage}/{name}' if name and stage != 'test' else name or stage}",
        str(keys.place),
        "travis",
        (*servers.steps, *steps),
        cell=", ".join(cell.values()),
        matrix=cell,
        variables=variables,
        files={_WRAPPER: defaults.prologue + _RUN},
        image=language.image,
        services=tuple(servers.services),
        ruling=_ruling(keys, language, steps, servers, inputs.processor),
    )


def _ruling(
    keys: Map, language: JobLanguage, steps: tuple[JobStep, ...], servers: Servers, processor: str
) -> Ruling | None:
    if system := _SYSTEMS.get(first(keys, "os")):
        return Ruling(Disposition.ELSEWHERE, f"it runs on {system}", system)
    if (ruling := for_another(keys.texts("arch")[:1], processor)) and ruling.gap != USUAL:
        return ruling
    if not any(step.ruling is None or step.ruling.disposition is _UNSUPPORTED for step in steps):
        return Ruling(_NOT_GATING, "it has no script, and at most deploys")
    if not language.is_supported:
        return Ruling(_UNSUPPORTED, f"sealrun does not have Travis's machine for {language.name}")
    if not language.is_released:
        return Ruling(_UNSUPPORTED, f"{language.name} {language.version} {_UNRELEASED}")
    addons = [each for each in keys.map("addons") if each not in _KNOWN_ADDONS]
    if wanted := [each for each in (*keys.texts("services"), *addons) if each not in servers.names]:
        return Ruling(_UNSUPPORTED, f"it needs {wanted[0]} from Travis's machine")
    return None


def _steps(keys: Map, language: JobLanguage, defaults: Defaults) -> Iterator[JobStep]:
    unnamed = {"install": defaults.install, "script": defaults.script}

    def phase(name: str) -> list[str]:
        given = list(unnamed.get(name, ())) if keys.get(name) is None else keys.texts(name)
        return [] if given in (["skip"], ["true"]) else [each.strip() for each in given if each.strip()]

    addons = keys.map("addons")
    apt = addons["apt"] if isinstance(addons.get("apt"), Map) else addons
    packages = [*apt.texts("packages" if apt is not addons else "apt"), *addons.texts("apt_packages")]
    before = [f"sudo apt-get install -y {' '.join(packages)}"] if packages else []
    before += [f"export {each}" for key in ("global_env", "env") for each in _assignments(keys.get(key)) if each]
    installs, script, source = phase("before_install") + phase("install"), phase("script"), str(keys.at("script"))
    for package in language.record.preinstalled if language.record else ():
        if re.search(package.used, " ".join(script)) and package.name not in " ".join(installs):
            ruling = Ruling(Disposition.PROVIDED, f"Travis's {language.name.capitalize()} comes with {package.name}")
            yield JobStep(str(keys.at("language")), package.name, script=package.command, shell="sh", ruling=ruling)
    before += installs + phase("before_script")
    if script:
        starts = list(itertools.accumulate((each.count("\n") + 1 for each in before + script), initial=1))
        shell = " ".join(map(str, ["bash", _WRAPPER, "{0}", starts[len(before)], *starts[:-1]]))
        yield JobStep(source, "script", script=literal("\n".join(before + script) + "\n"), shell=shell)
    else:
        skips = keys.get("script") is not None
        ruling = Ruling(_NOT_GATING, "it is skipped") if skips else Ruling(_UNSUPPORTED, "the file names no `script`")
        yield JobStep(source, "script", ruling=ruling)
    for name in (each for each in _AFTERWARDS if keys.get(each)):
        reason = "it only deploys" if "deploy" in name else "Travis ignores its result"
        yield JobStep(str(keys.at(name)), name, ruling=Ruling(_NOT_GATING, reason))
