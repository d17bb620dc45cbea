"""What a person would type for a step: its script as written, or the plain equivalent of its action."""

import re
from shlex import quote

from benchmarks.faults.checkout import Checkout
from benchmarks.faults.toolchains import SETUPS, Store
from benchmarks.faults.workflows import Step

# The repository that stands for the remote: its default branch is the base, and `change` is what is tested.
REMOTE = "$HOME/remote"
NOTHING_TO_DO = re.compile(r"actions/(cache|upload-artifact)|codecov/|coverallsapp/|step-security/|pre-commit-ci/")
BEYOND_REGISTRIES = re.compile(
    r"(?m)(?:^|\s)(curl|wget|gh|sudo|docker|rustup|coveralls|codecov|twine upload|semantic-release|\w+ publish)\b"
    r"|(govulncheck)"
)
# Steps that take a copy of the code, and so have to run again after a change.
COPIES_CODE = re.compile(r"pip3? install (.* )?\.(\[|\s|$)")
# Corepack cannot verify signatures behind a package cache, so npm installs the manager that the project names.
ONLY_COREPACK = re.compile(r"(npm i(nstall)? -\w+ corepack(@\S+)? && )?corepack enable")
NAMED_MANAGER = """npm install --global "$(node -p 'require("./package.json").packageManager.split("+")[0]')\""""


class CannotRun(Exception):
    """The step cannot be run by hand here; the message says why."""


def copies_code(step: Step) -> bool:
    return step.uses == "actions/checkout" or COPIES_CODE.search(step.run) is not None


def script_for(step: Step, commands: str, checkout: Checkout, store: Store) -> str:
    """`commands` is all that the step is known to call."""
    if NOTHING_TO_DO.match(step.uses):
        return ""
    if step.unreadable:
        raise CannotRun(f"its expression is beyond this reader: {step.unreadable}")
    if step.uses:
        return _action(step, checkout, store)
    if ONLY_COREPACK.fullmatch(step.run.strip()):
        return NAMED_MANAGER
    if match := BEYOND_REGISTRIES.search(commands):
        raise CannotRun(f"{match[1] or match[2]} needs more than the package registries")
    if step.shell not in ("", "bash", "sh"):
        raise CannotRun(f"its shell is {step.shell}")
    return f"set -o pipefail\n{step.run}" if step.shell == "bash" else step.run


def _action(step: Step, checkout: Checkout, store: Store) -> str:
    match step.uses:
        case "actions/checkout":
            return _checkout(step, checkout)
        case "ruby/setup-ruby" if step.inputs.get("bundler-cache") == "true":
            return "bundle install --local"
        case "dtolnay/rust-toolchain" if "target" in step.inputs or "targets" in step.inputs:
            raise CannotRun("it needs another target's standard library")
        case uses if uses in SETUPS:
            return ""
        case "astral-sh/setup-uv":
            return "pip install uv"
        case "taiki-e/install-action" if step.inputs.get("tool", "").startswith("cargo-"):
            return f"cargo install --locked --debug {quote(step.inputs['tool'])}"
        case "golangci/golangci-lint-action":
            return _golangci_lint(step, store)
        case "autofix-ci/action":
            # The action fails the job whenever the earlier steps left something to commit.
            return "git add --all && git diff --staged --exit-code"
    raise CannotRun(f"{step.uses} has no plain equivalent")


def _checkout(step: Step, checkout: Checkout) -> str:
    path, ref = quote(step.inputs.get("path", ".")), step.inputs.get("ref", "")
    if other := step.inputs.get("repository"):
        source = f"{quote(f'https://github.com/{other}')} {quote(ref or 'HEAD')}"
        return f"git init -q {path}; cd {path}; git fetch -q --depth 1 {source}; git checkout -qf FETCH_HEAD"
    fetch = f"git fetch -q --tags {REMOTE} '+refs/heads/*:refs/remotes/origin/*'"
    target = quote(f"origin/{ref if ref == checkout.branch else 'change'}")
    # Link checkers read the project's address from it.
    address = f"git config remote.origin.url {quote(checkout.origin) if checkout.origin else REMOTE}"
    return f"git init -q {path}; cd {path}; {address}; {fetch}; git checkout -qf --detach {target}"


def _golangci_lint(step: Step, store: Store) -> str:
    version = step.inputs.get("version", "latest").removeprefix("v")
    if version == "latest":
        # Up to its sixth version, the action knows only golangci-lint 1.
        version = "1" if re.match(r"v[1-6]\b", step.ref) else "2"
    if prefix := store.package("golangci-lint", version):
        install = f"mkdir -p ~/.local/bin; ln -sf {quote(f'{prefix}/bin/golangci-lint')} ~/.local/bin/"
    else:
        module = "github.com/golangci/golangci-lint" + ("" if version.startswith("1") else "/v2")
        install = f"GOBIN=~/.local/bin go install {quote(f'{module}/cmd/golangci-lint@v{version}')}"
    return f"command -v golangci-lint || {{ {install}; }}\ngolangci-lint run {step.inputs.get('args', '')}"
