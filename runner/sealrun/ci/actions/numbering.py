"""The actions that are skipped when --ci-job numbers a job's checks. Adding one here changes those checks' ids."""

from sealrun.model import regex as re

_SET_UP = re.compile(
    r"actions/(checkout|cache(/restore|/save)?|setup-(python|node|go))|astral-sh/setup-uv|pnpm/action-setup"
    r"|oven-sh/setup-bun|ruby/setup-ruby|dtolnay/rust-toolchain|actions-rust-lang/setup-rust-toolchain"
    r"|actions-rs/toolchain|swatinem/rust-cache",
    re.IGNORECASE,
)


def takes_no_number(uses: str) -> bool:
    """Whether the action only sets the job up."""
    return bool(_SET_UP.fullmatch(uses.partition("@")[0]))
