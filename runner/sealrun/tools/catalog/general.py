"""Tools that belong to no language that sealrun knows."""

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call
from sealrun.tools.catalog import late
from sealrun.tools.output.record import Output
from sealrun.tools.record import STYLE_KINDS, Settings, Tool
from sealrun.tools.roles import Launcher, TaskRunner

# What a container of the project's own may be told to run. Other commands stay unknown.
_IN_A_CONTAINER = re.compile(r"pytest|python3?|coverage|uv|poetry|npm|npx|pnpm|yarn|bundle|go|cargo|(\./)?bin/rails")
_DOCKER_VALUED = ("-e", "--env", "-u", "--user", "-w", "--workdir", "-v", "--volume", "-p", "--name", "--entrypoint")


def _before_the_containers_command(call: Call) -> int:
    """For `docker exec`, `compose exec` and `compose run`."""
    argv = call.argv
    verbs = ("run", "exec") if "compose" in argv[:2] or argv[0].endswith("compose") else ("exec",)
    verb = next((at for at, word in enumerate(argv) if word in verbs), len(argv))
    after = range(verb + 1, len(argv))
    names = [at for at in after if not argv[at].startswith("-") and argv[at - 1] not in _DOCKER_VALUED]
    return names[0] + 1 if names and _IN_A_CONTAINER.fullmatch("".join(argv[names[0] + 1 : names[0] + 2])) else 0


def _after_the_duration(call: Call) -> int:
    return next((at + 1 for at, word in enumerate(call.argv) if word[:1].isdigit()), 0)


_CHECKS = (
    Tool(
        "shellcheck",
        kind=Kind.LINT,
        settings=Settings((".shellcheckrc", "shellcheckrc")),
        suppression="shellcheck disable",
    ),
    Tool("actionlint", kind=Kind.LINT, settings=Settings((".github/actionlint.y*ml",))),
    Tool("yamllint", kind=Kind.LINT, settings=Settings((".yamllint*",)), suppression="yamllint disable"),
    Tool("typos", kind=Kind.LINT, settings=Settings(("*typos.toml",), {"pyproject.toml": ("tool.typos",)})),
    Tool("hadolint", kind=Kind.LINT, settings=Settings((".hadolint.y*ml",)), suppression="hadolint (?:global )?ignore"),
    Tool("zizmor", kind=Kind.LINT, settings=Settings(("zizmor.y*ml",)), online=True, suppression="zizmor: *ignore"),
    Tool("vale", kind=Kind.LINT, settings=Settings((".vale.ini", "_vale.ini")), online=True),
    Tool("shfmt", kind=Kind.FORMAT),
    Tool(
        "clang-format",
        kind=Kind.FORMAT,
        settings=Settings((".clang-format", "_clang-format")),
        suppression="clang-format off",
    ),
    Tool("taplo", kind=Kind.FORMAT, settings=Settings((".taplo.toml", "taplo.toml")), online=True),
    Tool("mdformat", kind=Kind.FORMAT, settings=Settings((".mdformat.toml",))),
    Tool("bats", kind=Kind.TESTS, online=True),
    Tool(
        "editorconfig",
        settings=Settings((".editorconfig",), affects=STYLE_KINDS),
    ),
    Tool("sonar-scanner", suppression="nosonar"),
    Tool("lizard", suppression="lizard forgive"),
    Tool("detect-secrets", suppression="pragma: allowlist"),
    Tool("gitleaks", settings=Settings((".gitleaks.toml",), affects=(Kind.SECURITY,)), suppression="gitleaks:allow"),
    Tool("osv-scanner", settings=Settings(("osv-scanner.toml",), affects=(Kind.SECURITY,))),
    Tool(
        "semgrep",
        settings=Settings((".semgrep.y*ml", "semgrep.y*ml", ".semgrep/*"), affects=(Kind.SECURITY,)),
        suppression="nosemgrep",
    ),
)

_TASK_RUNNERS = (
    Tool(
        "make",
        settings=Settings(scripts=("[Mm]akefile", "GNUmakefile", "*.mk")),
        tasks=TaskRunner(
            read=late("tasks.make:target_tasks"),
            has_targets=True,
            folder_flags=("-C", "--directory"),
            local_commands=late("tasks.local_commands:make_commands"),
        ),
    ),
    Tool(
        "just",
        settings=Settings(scripts=("[Jj]ustfile", ".justfile")),
        tasks=TaskRunner(
            read=late("tasks.make:target_tasks"),
            has_targets=True,
            local_commands=late("tasks.local_commands:just_commands"),
        ),
    ),
    # Both Task and taskipy install a program of this name.
    Tool(
        "task",
        settings=Settings(sections={"pyproject.toml": ("tool.taskipy",)}, scripts=("[Tt]askfile*.y*ml",)),
        tasks=TaskRunner(
            read=late("tasks.named_tasks:taskfile_tasks"), read_named=late("tasks.named_tasks:python_tasks")
        ),
    ),
    Tool(
        "pre-commit",
        variants=("pre_commit", "pre-commit-uv", "prek"),
        installs="install-hooks|prepare-hooks|install",
        download_variables="SKIP$",
        tasks=TaskRunner(read=late("tasks.hooks:hook_tasks"), runs_hooks=True, prepare=late("tasks.hooks:prepare")),
        output=Output(check_cause=late("output.hooks:check_cause")),
    ),
    *(Tool(name, guesses_goals=True) for name in ("mix", "swift", "bazel", "zig", "invoke")),
    Tool("deno", guesses_goals=True, suppression="deno-(?:lint|fmt)-ignore"),
)

_INSTALLERS = (
    Tool("apt-get", variants=("apt",), valued=("-o", "-t"), installs="install|update|upgrade|build-dep"),
    *(Tool(name, valued=("-o", "-t"), installs="install|add|update") for name in ("apk", "dnf", "yum", "brew")),
    Tool("conda", variants=("mamba", "micromamba"), installs="install|create|env (create|update)"),
    Tool("asdf", installs="install|add|update", settings=Settings((".tool-versions",))),
    Tool(
        "mise",
        installs="install|add|update",
        settings=Settings(("*mise.toml", ".rtx.toml")),
        launchers=(Launcher("exec", downloads=True),),
    ),
    Tool("proto", settings=Settings((".prototools",))),
    Tool("devbox", settings=Settings(("devbox.json",))),
)

_LAUNCHERS = (
    Tool("env", launchers=(Launcher(valued="-u"),)),
    Tool("sudo", launchers=(Launcher(),)),
    Tool("timeout", launchers=(Launcher(length=_after_the_duration),)),
    Tool("xargs", launchers=(Launcher(valued="-n -P -I -L -d", adds_arguments=True),)),
    Tool("xvfb-run", launchers=(Launcher(valued="-s --server-args"),)),
    Tool(
        "docker",
        variants=("docker-compose",),
        publishes="docker push",
        launchers=(Launcher(length=_before_the_containers_command),),
    ),
)

_PUBLISHERS = (
    *(Tool(name, publishes=f"{name} push") for name in ("git", "podman", "helm")),
    *(Tool(name, publishes=f"{name} deploy") for name in ("flyctl", "wrangler", "firebase", "netlify", "mike")),
    Tool("gh", publishes="gh release (?:create|upload|edit)"),
    Tool("semantic-release", publishes="semantic-release"),
    Tool("mkdocs", publishes="gh-deploy"),
    Tool("kubectl", publishes="kubectl (?:apply|rollout)"),
    Tool("terraform", publishes="terraform apply"),
    Tool("aws", publishes="aws s3 (?:sync|cp)"),
)

TOOLS = (*_CHECKS, *_TASK_RUNNERS, *_INSTALLERS, *_LAUNCHERS, *_PUBLISHERS)
