"""The options that commands share, and their parsing."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.limits import COUNTS, Limits, parse_duration, parse_size
from sealrun.model.releases import WRITTEN

if TYPE_CHECKING:
    from sealrun.verify.request import Request

F = TypeVar("F", bound=Callable[..., Any])
_CELLS = ("all", "ends", "one")
LIMIT_NAMES = [each.name for each in fields(Limits)]

_WHICH_CHECKS = (
    click.option("--quick", is_flag=True, help="Run only the deps, build and types checks."),
    click.option("--full", is_flag=True, help="Add security, coverage, complexity and runtime checks."),
    click.option(
        "--only",
        metavar="KINDS",
        multiple=True,
        help="Run only these kinds (such as lint,tests) or check ids, and what they need.",
    ),
    click.option("--skip", metavar="KINDS", multiple=True, help="Leave these kinds or check ids out."),
    click.option(
        "--matrix",
        metavar="all|ends|one|LANGUAGE=V1,V2",
        multiple=True,
        help=(
            "Which matrix cells run: all, the oldest and newest version (ends, the default), "
            "or one. Or the versions to run on, such as python=3.11,3.13."
        ),
    ),
    click.option(
        "--ci-job", metavar="NAME", help="Run this CI job and what it needs; --matrix AXIS=VALUE picks its cell."
    ),
)
_SINGLE_TESTS = (
    click.option(
        "--test",
        "tests",
        metavar="ID",
        multiple=True,
        help="Run only this test: its id as a report gives it, its name, or its file.",
    ),
    click.option("--failed", is_flag=True, help="Run only the tests and checks that failed last time."),
)
_WHAT_TO_CHECK = (
    click.argument("revision", metavar="[REV]", required=False),
    click.option("--worktree", is_flag=True, help="Verify the working tree, with untracked files."),
    click.option("--staged", is_flag=True, help="Verify what is staged."),
    *_WHICH_CHECKS,
    click.option("--base", metavar="REV", help="The revision to compare the change with."),
    click.option(
        "--untrusted",
        is_flag=True,
        help="Treat the change as untrusted: use the configuration of --base, and run its checks too.",
    ),
    click.option(
        "--pr",
        "pull_request",
        metavar="N",
        type=click.IntRange(1),
        help="Verify this pull or merge request, as untrusted code.",
    ),
)
_APPROVAL = (
    click.option(
        "--approve",
        metavar="COMMIT",
        help="Accept what an untrusted change does to the base's tests and checks, if it is this very commit.",
    ),
    click.option("--approved-by", metavar="NAME", help="Who gave the approval, for the report."),
)

limit_option = click.option(
    "--limit", metavar="NAME=VALUE", multiple=True, help=f"Set a limit: {', '.join(LIMIT_NAMES)}."
)
shard_option = click.option("--shard", metavar="I/N", help="Run part I of N; `evidence merge` joins the parts.")
no_cache_option = click.option("--no-cache", is_flag=True, help="Run every check, and reuse no earlier result.")
as_of_option = click.option(
    "--as-of", metavar="commit|DATE", help="Hide the releases that came out after the commit was made, or after DATE."
)
verbose_option = click.option("-v", "--verbose", is_flag=True, help="Show every step's output as it runs.")
out_option = click.option("--out", metavar="DIR", type=click.Path(path_type=Path), help="Make the run's folder in DIR.")
_GRANTS = (
    limit_option,
    click.option("--timeout", metavar="SECONDS", help="The time that each step may take."),
    click.option("--memory", metavar="SIZE", help="The memory that each step may use."),
    click.option("--env", metavar="NAME", multiple=True, help="Pass this environment variable to every step."),
    click.option(
        "--secret",
        "secrets",
        metavar="NAME[:TO]",
        multiple=True,
        help=(
            "Pass this variable, masked in logs, to dependency downloads. TO picks other steps: "
            "`install` (the full install too), `ci` (secrets.NAME in workflows), or a check's kind or id."
        ),
    ),
    click.option(
        "--allow-host",
        "hosts",
        metavar="HOST",
        multiple=True,
        help="Let installs reach this host, even at a private address.",
    ),
    click.option(
        "--token",
        "tokens",
        metavar="HOST=NAME",
        multiple=True,
        help=(
            "Have the network proxy add the token in this variable to downloads from HOST. No step sees it. "
            "End it with :untrusted to grant it to an untrusted run."
        ),
    ),
    click.option(
        "--tunnel",
        "tunnels",
        metavar="HOST",
        multiple=True,
        help="Pass this host's TLS through unread, for a client that refuses the proxy's certificate.",
    ),
    click.option("--offline", is_flag=True, help="Use no network: only what is cached, or is in the bundle."),
    click.option("--online", is_flag=True, help="Let every step reach any public address. Not for untrusted code."),
    click.option(
        "--allow-image",
        "images",
        metavar="IMAGE",
        multiple=True,
        help="Let the configuration use this local or private image.",
    ),
    click.option(
        "--allow-unenforced-limits",
        is_flag=True,
        help="Run untrusted code even if the engine cannot enforce every limit.",
    ),
    click.option(
        "--advisories",
        metavar="DIR",
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        help="Audit dependencies against the advisories in this folder, and download none.",
    ),
    click.option("--runtime", metavar="NAME", help="The engine's runtime for steps, such as runsc or kata."),
    click.option("--engine", type=click.Choice(["docker", "kubernetes"]), default="docker", help="Where steps run."),
)


def _all_of(options: Sequence[Callable[[F], F]]) -> Callable[[F], F]:
    return lambda function: reduce(lambda decorated, option: option(decorated), reversed(options), function)


what_to_check = _all_of(_WHAT_TO_CHECK)
which_checks = _all_of(_WHICH_CHECKS)
single_tests = _all_of(_SINGLE_TESTS)
grants = _all_of(_GRANTS)
approval = _all_of(_APPROVAL)


def make_request(given: dict[str, Any]) -> "Request":
    from sealrun.config.access import Flags
    from sealrun.verify.request import Request

    limits = [
        *given.pop("limit", ()),
        *(f"{name}={value}" for name in ("timeout", "memory") if (value := given.pop(name, None)) is not None),
    ]
    granted: dict[str, Any] = {
        name: tuple(given.pop(name, ())) for name in ("hosts", "images", "env", "secrets", "tokens", "tunnels")
    }
    lists = {name: _names(name, given.pop(name, ())) for name in ("only", "skip")}
    axes = [text for text in given.get("matrix", ()) if text.lower() not in _CELLS]
    cells = {text.lower() for text in given.pop("matrix", ()) if text not in axes}
    if len(cells) > 1:
        raise UsageError(f"--matrix {' and '.join(sorted(cells))} cannot be combined", "Pass one.")
    matrix = dict(_matrix_axis(text, versions_only=not given.get("ci_job")) for text in axes)
    switches = {name: given.pop(name, False) for name in ("online", "offline")}
    flags = Flags(limits=dict(map(_limit, limits)), as_of=given.pop("as_of", None), **switches, **granted)
    given |= {"cells": cells.pop()} if cells else {}
    return Request(Path.cwd(), matrix=matrix, flags=flags, only=lists["only"], skip=lists["skip"], **given)


def _names(flag: str, values: Sequence[str]) -> tuple[str, ...]:
    names = tuple(name.strip() for value in values for name in value.split(",") if name.strip())
    if values and not names:
        raise UsageError(f"--{flag} names no check", "Pass a kind, such as tests.")
    return names


def _matrix_axis(text: str, *, versions_only: bool) -> tuple[str, list[str]]:
    name, _, listed = text.partition("=")
    versions = list(dict.fromkeys(each.strip() for each in listed.split(",")))
    if versions_only and not all(re.fullmatch(WRITTEN, each.lower()) for each in versions):
        raise UsageError(
            f"--matrix {text} does not name versions", "Write it as python=3.11,3.13, or pass all, ends or one."
        )
    return name.strip().lower() if versions_only else name.strip(), versions


def _limit(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    if name not in LIMIT_NAMES:
        raise UsageError(f"`{name}` is not a limit", f"Choose from: {', '.join(LIMIT_NAMES)}.")
    try:
        number = int(value) if name in COUNTS else parse_duration(value) if name == "timeout" else parse_size(value)
    except ValueError as error:
        raise UsageError(f"the {name} limit: {error}") from None
    if number <= 0:
        raise UsageError(f"the {name} limit must be above zero")
    return name, number
