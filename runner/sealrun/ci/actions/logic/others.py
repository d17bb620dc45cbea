"""The set-up action of Ruby, and the checks and wrappers that belong to no language."""

import json
import shlex

from sealrun.ci.actions.logic.python import tool_version_from_ref
from sealrun.ci.actions.logic.versions import version_in
from sealrun.ci.actions.tools import install, plain_version
from sealrun.ci.actions.use import UnsupportedError, Use, items, words
from sealrun.model import regex as re
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.files import read_json, string, strings

_RUBY_FILES = (".ruby-version", ".tool-versions", "mise.toml")


def setup_ruby(use: Use) -> None:
    folder, version = use["working-directory"] or ".", use["ruby-version"] or "default"
    if version == "default" or version in _RUBY_FILES:
        names = _RUBY_FILES if version == "default" else (version,)
        path = next(filter(None, (use.find(folder, name) for name in names)), None) or use.required(folder, names[0])
        version = version_in(use.tree, path, "ruby")
    use.call("common", "use", "ruby", use.toolchain("ruby", re.sub(r"^ruby(-|$)", "", version)))
    use.run('output ruby-prefix "$(ruby -e \'print RbConfig::CONFIG["prefix"]\')"')
    if number := plain_version(use["bundler"]):
        use.downloads = True
        wanted = shlex.quote(number if number.count(".") > 1 else f"~> {number}.0")
        use.run(f"gem list --silent -i '^bundler$' -v {wanted} || gem install --no-document bundler -v {wanted}")
    if use.flag("bundler-cache"):
        # Gems that the image has need no registry. With a lock file, the action refuses to change it.
        use.check('gemfile=${BUNDLE_GEMFILE:-Gemfile}; [ -f "$gemfile" ] || [ -f gems.rb ] || exit 0', folder)
        use.check('if [ -f "$gemfile.lock" ] || [ -f gems.locked ]; then export BUNDLE_FROZEN=true; fi')
        use.check("bundle install --local || bundle install")


def setup_protoc(use: Use) -> None:
    """conda-forge puts a major version of the C++ library before protoc's own, as in 4.25 for 25."""
    number = plain_version(use["version"])
    release = int(number.partition(".")[0]) if number else 0
    first = {22: 4, 26: 5, 30: 6, 34: 7}
    library = max((major for start, major in first.items() if release >= start), default=3)
    install(use, "protoc", f"{library}.{number}" if release >= 21 else number or use["version"])


def typos(use: Use) -> None:
    install(use, "typos", tool_version_from_ref(use))


def zizmor(use: Use) -> None:
    version = use["version"]
    if version == "latest" and use.source:
        # Newer releases of the action list the images that they may run, and `latest` is one of those.
        images = dict(re.findall(r"^(\S+) +(sha256:\w+)$", use.source.text("support/versions"), re.M))
        version = next(
            (name for name, image in images.items() if image == images.get("latest") and plain_version(name)), ""
        )
    install(use, "zizmor", version)
    if use.flag("online-audits"):
        use.reason += ", without the audits that ask GitHub's API"
        use.gap = "zizmor's online audits"


def actionlint(use: Use) -> None:
    for helper in ("shellcheck", "pyflakes"):
        if use.flag(helper):
            install(use, helper)
    off = [f"-{helper}=" for helper in ("shellcheck", "pyflakes") if not use.flag(helper)]
    command = " ".join([shlex.join(["actionlint", *off, *words(use["flags"])]), *items(use["files"])])
    command += "" if use.flag("fail-on-error") else ' || [ "$?" = 1 ]'
    use.check("shopt -s globstar nullglob\n" * bool(use["files"]) + command, use["working-directory"])


def shellcheck(use: Use) -> None:
    paths = (use["ignore"] or use["ignore_paths"]).split()
    excluded = [("-path", form) for path in paths for form in (f"*./{path}/*", f"*/{path}/*", path)]
    excluded += [("-name", name) for name in use["ignore_names"].split()]
    finder = shlex.join([use["scandir"] or ".", *(word for pair in excluded for word in ("!", *pair))])
    more = shlex.quote("\n".join(use["additional_files"].split()))
    each = "" if use["check_together"] else " -n1"
    checker = use.fill("shellcheck {{severity --severity}} {{format --format}}")
    use.check(
        f"ADDITIONAL_FILES={more} {use.helper_command('checks')} shell_scripts {finder} | xargs -0r{each} {checker}"
    )


def markdownlint(use: Use) -> None:
    """Each release of the action has one version of the tool built in."""
    listed = read_json(use.source, "package.json") if use.source else {}
    if not (version := string(listed, "dependencies", "markdownlint-cli2")):
        raise UnsupportedError(f"{use.name} cannot be fetched, to tell which markdownlint-cli2 it holds")
    install(use, "markdownlint-cli2", version)
    globs = shlex.join(filter(None, use["globs"].split(use["separator"] or "\n")))
    flags = use.fill("{{config --config}} {{configpointer --configPointer}} {{fix if --fix}}")
    use.check(f"markdownlint-cli2 {globs} {flags}".strip())


def pyright(use: Use) -> None:
    if use["version"].upper() != "PATH":
        install(use, "pyright", use["version"])


def alls_green(use: Use) -> None:
    use.gates = True
    try:
        jobs = json.loads(use["jobs"])
    except (ValueError, RecursionError):
        raise UnsupportedError("its input `jobs` is not JSON") from None
    if UNKNOWN in use["jobs"] + use["allowed-failures"] + use["allowed-skips"]:
        raise UnsupportedError("only the run knows how the jobs end")
    if not jobs or not isinstance(jobs, dict):
        return use.fail("the input `jobs` is empty")
    may_fail, may_skip = _names(use["allowed-failures"]), _names(use["allowed-skips"])
    results = {name: string(job, "result") for name, job in jobs.items()}
    bad = [
        f"{name} ({result})"
        for name, result in results.items()
        if result != "success" and (result != "skipped" if name in may_skip else name not in may_fail)
    ]
    use.outputs |= {"result": "failure" if bad else "success", "success": json.dumps(not bad)}
    use.outputs["failure"] = json.dumps(bool(bad))
    return use.fail(f"these jobs had to succeed: {', '.join(bad)}") if bad else None


def _names(text: str) -> list[str]:
    try:
        return strings(json.loads(text))
    except (ValueError, RecursionError):
        return [name.strip() for name in text.split(",")]


def retry(use: Use) -> None:
    """As a loop in which the command stays readable, so that it gets its labels."""
    try:
        seconds = float(use["timeout_minutes"] or 0) * 60 or float(use["timeout_seconds"] or 0)
        attempts, wait = int(use["max_attempts"]), float(use["retry_wait_seconds"] or 0)
    except ValueError:
        raise UnsupportedError("its time-out or its number of attempts is no number") from None
    if not seconds or attempts < 1:
        return use.fail("it needs `timeout_minutes` or `timeout_seconds`, and at least one attempt")

    def attempt(command: str) -> str:
        return f"timeout {seconds:g} {use['shell'] or 'bash'} -c {shlex.quote(command)}"

    first, later = attempt(use["command"]), use["new_command_on_retry"]
    ends = ['[ "$code" = 0 ]', f'[ "$attempt" = {attempts} ]']
    ends += {"error": ['[ "$code" = 124 ]'], "timeout": ['[ "$code" != 124 ]']}.get(use["retry_on"], [])
    ends += [use.fill('[ "$code" != {{retry_on_exit_code}} ]')] * bool(use["retry_on_exit_code"])
    lines = [
        f"for attempt in $(seq {attempts}); do",
        "code=0",
        (f'if [ "$attempt" = 1 ]; then {first}; else {attempt(later)}; fi' if later else first) + " || code=$?",
        f"if {' || '.join(ends)}; then break; fi",
        f"sleep {wait:g}",
        *[use.fill("sh -c {{on_retry_command}} || true")] * bool(use["on_retry_command"]),
        "done",
        'printf \'%s\\n\' "total_attempts=$attempt" "exit_code=$code" >> "$GITHUB_OUTPUT"',
        *['exit "$code"'] * (not use.flag("continue_on_error")),
    ]
    return use.check("\n".join(lines))


def xvfb(use: Use) -> None:
    """The action runs each line as one program, with no shell."""
    launcher = use.fill("xvfb-run --auto-servernum {{options -s}}")
    for line in use.lines("run"):
        use.check(f"{launcher} {shlex.join(words(line))}", use["working-directory"])


def goreleaser(use: Use) -> None:
    arguments = words(use["args"])
    publishes = arguments[:1] not in (["check"], ["build"], ["healthcheck"]) and "--snapshot" not in arguments
    if publishes and not use.flag("install-only"):
        raise UnsupportedError("it builds and publishes a release, which needs a token")
    version = re.sub(r"^[~^>= ]+", "", use["version"])
    install(use, "goreleaser", version)
    use.check("" if use.flag("install-only") else shlex.join(["goreleaser", *arguments]), use["workdir"])


def prek(use: Use) -> None:
    use.run('output prek-version "v$(version_of prek --version)"')
    if not use.flag("install-only"):
        use.check(use.fill("prek run --show-diff-on-failure {{extra-args words}}"), use["working-directory"])
