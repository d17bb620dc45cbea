"""The three kinds of change that need no runtime check. A mix of kinds, or any doubt, gets the check."""

import json
from collections.abc import Sequence
from dataclasses import replace

import yaml

from sealrun.checks.runtime.version_bumps import is_version_bump
from sealrun.config.documents import load_yaml
from sealrun.languages.manifests import is_manifest
from sealrun.languages.registry import any_of, records
from sealrun.languages.sources import source_suffixes
from sealrun.languages.topics.runtime import RuntimeSupport
from sealrun.model import derive
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.runtime import Exemption
from sealrun.planning.context import PlanContext
from sealrun.source.tree import Tree
from sealrun.tools.files import parse_toml

DOCUMENTATION, CONFIGURATION, VERSIONS = (
    "documentation alone",
    "configuration alone, with no change in behaviour",
    "version bumps alone",
)
_DOCUMENT = re.compile(
    r"(?i)(.*/)?(readme|licen[cs]e|copying|notice|authors|contributors|change(log|s)|history|news)(\.(txt|md|rst|adoc))?"
    r"|((docs?|documentation|\.github)/.*|[^/]*)\.(md|markdown|rst|adoc)|(docs?|documentation)/.*\.(png|jpe?g|gif|svg|webp)"
)
_OTHER_CODE = (".sh", ".html")
_MOST_CODE_BYTES = 64 << 20
# Only editors, formatters and bots read these.
_INERT = re.compile(
    r"(.*/)?\.(editorconfig|prettierrc(\.\w+)?|markdownlint\.\w+|yamllint(\.\w+)?)|\.vscode/[^/]+"
    r"|\.github/(dependabot\.ya?ml|FUNDING\.yml|ISSUE_TEMPLATE/[^/]+)|\.?renovate(rc)?\.json|\.pre-commit-config\.yaml"
)
_QUOTE = "[\"'`]"
_PLAIN_FILE = 0o100644


def with_exemption(steps: Sequence[Step], plan: Plan, context: PlanContext) -> Sequence[Step]:
    """Naming the kind with --only asks for the checks whatever the change."""
    if context.options.base is None or Kind.RUNTIME in context.options.named or not any(step.launch for step in steps):
        return steps
    try:
        found = classify(context.options.base.at_fork_with(context.tree), context.tree)
    except SealrunError:
        found = None
    if found is None:
        return steps
    if found.change == DOCUMENTATION and any(step.launch and (step.launch.site or step.launch.pages) for step in steps):
        return steps  # the documents may be the pages
    builds = (
        [step for step in plan.steps if step.kind is Kind.BUILD and step.can_run] if found.change == VERSIONS else []
    )
    if found.change == VERSIONS and {step.project for step in steps if step.launch} - {each.project for each in builds}:
        return steps  # no build can pass
    found = replace(found, builds=tuple(each.id for each in builds))
    return [
        derive.after(derive.with_launch(step, replace(step.launch, exemption=found)), found.builds)
        if step.launch
        else step
        for step in steps
    ]


def classify(before: Tree, after: Tree) -> Exemption | None:
    def state(tree: Tree, path: str) -> tuple[int, str] | None:
        return (entry.mode, entry.oid) if (entry := tree.entries.get(path)) else None

    paths = sorted(
        path for path in before.entries.keys() | after.entries.keys() if state(before, path) != state(after, path)
    )
    modes = {tree.entries[path].mode for tree in (before, after) for path in paths if path in tree}
    if modes != {_PLAIN_FILE} or before.submodules != after.submodules:
        return None
    try:
        if all(map(_DOCUMENT.fullmatch, paths)):
            change = None if _program_may_read(after, paths) else DOCUMENTATION
        elif all(_keeps_behaviour(before, after, path) for path in paths):
            change = CONFIGURATION
        else:
            change = (
                VERSIONS
                if all(
                    path in before and path in after and is_version_bump(path, before.text(path), after.text(path))
                    for path in paths
                )
                else None
            )
    except (ValueError, RecursionError, yaml.YAMLError):
        return None
    return Exemption(change, tuple(paths)) if change else None


def _program_may_read(tree: Tree, paths: Sequence[str]) -> bool:
    """Whether code names one of the files, their folder or their ending, or a manifest names one that was deleted."""
    names = {part for path in paths for part in (path.rpartition("/")[2], path.partition("/")[0])}
    endings = {path.rpartition(".")[2] for path in paths if "." in path}
    languages = records("runtime", RuntimeSupport).values()
    before = any_of([_QUOTE, *(each.names_file for each in languages)]).pattern
    by_name = rf"(?:{before})[\w./*-]{{0,255}}?(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?:{_QUOTE}|/|$)"
    by_ending = [rf"(?:{_QUOTE}|[*}}])\.{re.escape(each)}(?:{_QUOTE}|$)" for each in endings]
    pattern = re.compile("|".join([by_name, *by_ending]), re.MULTILINE)
    code = _code_files(tree)
    if sum(tree.entries[path].size for path in code) > _MOST_CODE_BYTES or any(
        pattern.search(tree.text(path)) for path in code
    ):
        return True
    gone = [path.rpartition("/")[2] for path in paths if path not in tree]
    manifests = [path for path in tree.entries if is_manifest(path)] if gone else []
    return any(name in tree.text(path) for name in gone for path in manifests)


def _code_files(tree: Tree) -> list[str]:
    languages = records("runtime", RuntimeSupport).values()
    groups = (_OTHER_CODE, *source_suffixes().values(), *(each.code_suffixes for each in languages))
    suffixes = tuple(suffix for group in groups for suffix in group)
    packaging = {name for each in languages for name in each.packaging_scripts}
    return [
        path
        for path in tree.entries
        if path.endswith(suffixes)
        and not path.startswith(("doc/", "docs/"))
        and path.rpartition("/")[2] not in packaging
    ]


def _keeps_behaviour(before: Tree, after: Tree, path: str) -> bool:
    """It parses, and either says what it said or is read by nothing that runs."""
    if _INERT.fullmatch(path):
        return path not in after or _meaning(after, path) is not None
    return (
        path in before
        and path in after
        and (old := _meaning(before, path)) is not None
        and old == _meaning(after, path)
    )


def _meaning(tree: Tree, path: str) -> str | None:
    """All but comments and layout. Order and types count. It raises if the file does not parse."""
    data = tree.read(path) or b""
    text = data.decode()
    if path.endswith(".json"):
        return repr(json.loads(text, object_pairs_hook=lambda pairs: {"pairs": pairs}))
    if path.endswith(".toml"):
        return repr(parse_toml(text))
    if path.endswith((".yml", ".yaml", ".prettierrc", ".yamllint")):
        load_yaml(path, data)  # it bounds the aliases
        # Rails runs its YAML through a template first, comments and all.
        return text if "<%" in text else repr(yaml.compose(text, yaml.SafeLoader))
    if path.endswith((".ini", ".cfg", ".editorconfig")):
        kept = [line for line in text.splitlines() if line.strip() and not line.startswith(("#", ";"))]
        return repr(kept) if all(re.match(r"\[.+\]\s*$|\s+\S|[^=:]+[=:]", line) for line in kept) else None
    return None
