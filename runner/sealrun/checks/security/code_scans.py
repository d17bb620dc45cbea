"""The scans of the whole tree: for secrets, and by Semgrep's rules."""

import shlex
from collections.abc import Iterator

from sealrun.config.security import Security
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.plan import Environment, ImageSpec, Kind, Step, Toolchain
from sealrun.model.security import SAST, SECRETS, Scan
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.tools.files import join, within
from sealrun.tools.security.code import EXAMPLE_RULESET, SEMGREP_REGISTRY

_VERSIONS = {"gitleaks": "8", "semgrep": "1.190.0"}
_BUILTIN_RULES = "/opt/sealrun/semgrep-rules.yml"
_PROJECT_RULES = (".semgrep.yml", ".semgrep.yaml", ".semgrep", "semgrep.yml", "semgrep.yaml")
_IN_REGISTRY = re.compile(r"auto|[prs]/[\w.:-]+")


def code_scans(context: PlanContext) -> Iterator[tuple[Step, Environment]]:
    settings = context.config.verify.security or Security()
    origin = ".gitleaks.toml" if ".gitleaks.toml" in context.tree else "default"
    yield _step_for(Scan("gitleaks", SECRETS, "find-secrets", "low" if settings.fail_on_secrets else None), origin)
    yield _semgrep(context, settings)


def _step_for(scan: Scan, origin: str) -> tuple[Step, Environment]:
    tool = scan.tool
    step = Step(
        StepId.of(".", Kind.SECURITY, tool),
        ".",
        Kind.SECURITY,
        scan.command,
        origin,
        tool,
        tool,
        uses_dependencies=False,
        scan=scan,
    )
    return step, Environment(tool, ".", ImageSpec((Toolchain(tool, (_VERSIONS[tool],)),)))


def _semgrep(context: PlanContext, settings: Security) -> tuple[Step, Environment]:
    own = [name for name in _PROJECT_RULES if _holds_rules(context, name)]
    sources = [_source(context, name) for name in settings.sast_config or own or ("builtin",)]
    online = any(map(_IN_REGISTRY.fullmatch, sources))
    # Semgrep refuses `auto` without its metrics.
    options = ["--json", "--quiet", f"--metrics={'on' if 'auto' in sources else 'off'}", "--no-rewrite-rule-ids"]
    command = shlex.join(["semgrep", "scan", *options, *(f"--config={each}" for each in sources)])
    scan = Scan("semgrep", SAST, command, settings.fails_at, service=SEMGREP_REGISTRY.name if online else "")
    return _step_for(scan, context.config_file if settings.sast_config else own[0] if own else "default")


def _holds_rules(context: PlanContext, path: str) -> bool:
    return path in context.tree or any(each.endswith((".yml", ".yaml")) for each in context.tree.under(path))


def _source(context: PlanContext, name: str) -> str:
    if name == "builtin":
        return _BUILTIN_RULES
    path = join(".", name.replace("\\", "/"))
    if name != "auto" and within(path, ".") and _holds_rules(context, path):
        return f"./{path}"
    if _IN_REGISTRY.fullmatch(name):
        return name
    raise UsageError(
        f"{context.config_file}: `verify.security.sast_config` names `{name}`, and the commit has no rules there",
        f"Give a file or folder from the repository's root, `builtin`, `auto`, or a name such as {EXAMPLE_RULESET}.",
    )
