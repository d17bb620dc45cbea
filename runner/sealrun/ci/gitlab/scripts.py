"""A job's scripts as steps, and the shell that GitLab's runner gives them."""

from collections.abc import Iterator

from sealrun.ci.gitlab.artifacts import DOTENV
from sealrun.ci.gitlab.documents import Map
from sealrun.ci.gitlab.pipeline import Job
from sealrun.ci.gitlab.variables import after_dotenv
from sealrun.model.ci import STATE, Disposition, JobStep, Ruling, literal

_WRAPPER, _VARIABLES = f"{STATE}/gitlab-run", f"{STATE}/gitlab-variables"
# The runner prints each entry before it runs it, so `$?` never reaches from one entry to the next. It evaluates them
# all under errexit, which lets `false && true` and `! true` pass, except in the last entry.
_RUN = rf"""# Usage: gitlab-run SCRIPT LINE...   Each LINE is the first of an entry.
if [ "$1" != --chosen ]; then
  for _shell in /usr/local/bin/bash /usr/bin/bash /bin/bash; do
    if [ -x $_shell ]; then exec $_shell "$0" --chosen "$@"; fi
  done
else
  shift
fi
_trim() {{ _trimmed=${{1#"${{1%%[![:space:]]*}}"}}; _trimmed=${{_trimmed%"${{_trimmed##*[![:space:]]}}"}}; }}
if [ -f {DOTENV} ]; then
  while IFS= read -r _line; do
    case $_line in *=*) ;; *) continue ;; esac
    _trim "${{_line%%=*}}"; _name=$_trimmed
    case $_name in '' | [0-9]* | *[!A-Za-z0-9_]*) continue ;; esac
    _trim "${{_line#*=}}"
    eval "_ci_$_name=\$_trimmed; export $_name=\"\$_trimmed\""
  done < {DOTENV}
  . {_VARIABLES}
fi
case ${{FF_ENABLE_BASH_EXIT_CODE_CHECK-}} in
  true | 1) _check='_status=$?; if [ $_status -ne 0 ]; then exit $_status; fi' ;;
  *) _check= ;;
esac
_file=$1 _number=0 _text=
shift
while IFS= read -r _line || [ -n "$_line" ]; do
  _number=$((_number + 1))
  if [ "$_number" = "${{1-}}" ]; then
    shift
    eval "_entry_$_number=\$_line"
    _text="$_text${{_text:+$_check}}
printf '\$ %s\\n' \"\$_entry_$_number\"
"
  fi
  _text="$_text$_line
"
done < "$_file"
set --
if (set -o pipefail) 2> /dev/null; then set -o pipefail; fi
set -o errexit
: | (eval "$_text")
"""
_PUBLISHING = {"release": "it only publishes a release", "pages": "it only publishes the site"}


def script_steps(job: Job) -> Iterator[JobStep]:
    keys = job.keys
    if keys.map("hooks").get("pre_get_sources_script"):
        ruling = Ruling(Disposition.PROVIDED, "it prepares for the checkout, which sealrun makes itself")
        yield JobStep(str(keys.at("hooks")), "pre_get_sources_script", ruling=ruling)
    if keys.get("run"):
        ruling = Ruling(Disposition.UNSUPPORTED, "sealrun does not run GitLab's functions, which `run` lists")
        yield JobStep(str(keys.at("run")), "run", ruling=ruling)
    else:
        script, shell = _script(keys, "before_script", "script")
        yield JobStep(str(keys.at("script")), "script", script=script, shell=shell)
    for key, reason in _PUBLISHING.items():
        if keys.get(key) or (key == job.definition.name == "pages" and key not in keys):
            yield JobStep(str(keys.at(key)), key, ruling=Ruling(Disposition.NOT_GATING, reason))
    if keys.texts("after_script"):
        script, shell = _script(keys, "after_script")
        counts = job.expanded.get("AFTER_SCRIPT_IGNORE_ERRORS") == "false"
        yield JobStep(
            str(keys.at("after_script")),
            "after_script",
            condition="always()",
            script=script,
            shell=shell,
            env={"CI_JOB_STATUS": "${{ job.status == 'success' && 'success' || 'failed' }}"},
            continue_on_error="" if counts else "true",
        )


def files(job: Job, *, has_dotenv: bool) -> dict[str, str]:
    if not has_dotenv:
        return {_WRAPPER: _RUN}
    values = {name: value for name, value in job.predefined.items() if name not in job.expanded} | job.expanded
    return {_WRAPPER: _RUN, _VARIABLES: "\n".join(after_dotenv(job.variables, values, job.context.passed)) + "\n"}


def _script(keys: Map, *names: str) -> tuple[str, str]:
    entries = [entry.strip() for name in names for entry in keys.texts(name)]
    for name, spec in keys.map("inputs").items():
        default = "".join(spec.texts("default")) if isinstance(spec, Map) else ""
        for written in (f"${{{{ job.inputs.{name} }}}}", f"${{{{job.inputs.{name}}}}}"):
            entries = [entry.replace(written, default) for entry in entries]
    starts, line = [], 1
    for entry in entries:
        starts.append(str(line))
        line += entry.count("\n") + 1
    return literal("\n".join(entries) + "\n"), " ".join(["sh", _WRAPPER, "{0}", *starts])
