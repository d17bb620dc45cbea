"""Actions that push what earlier steps changed. Later steps may fail on their outputs, or on a tree that is dirty."""

import shlex

import yaml

from sealrun.ci.actions.use import UnsupportedError, Use, words
from sealrun.model import regex as re


def auto_commit(use: Use) -> None:
    options = (use[name] for name in ("status_options", "add_options"))
    use.call("commits", "auto_commit", use["repository"] or ".", *options, *(use["file_pattern"].split() or ["."]))


def add_and_commit(use: Use) -> None:
    use.run(f"cd {shlex.quote(use['cwd'] or '.')}")
    for command, name in (("add", "add"), ("rm", "remove")):
        # The action passes over a path that matches nothing.
        for arguments in _commands(use[name]):
            use.run(f"git {command} {shlex.join(words(arguments))} || true")
    use.call("commits", "add_and_commit")


def create_pull_request(use: Use) -> None:
    if not use.has_id:
        return use.not_gating("it only proposes what earlier steps changed")
    paths = [each.strip() for each in re.split(r"[,\n]", use["add-paths"]) if each.strip()]
    return use.call("commits", "propose_changes", use["path"] or ".", use["branch"], *paths)


def _commands(text: str) -> list[str]:
    """The arguments of one git command, or a YAML list of such."""
    if not text.startswith(("[", "- ")):
        return [text] * bool(text)
    try:
        listed = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return [text]
    if not (isinstance(listed, list) and all(isinstance(each, str) for each in listed)):
        raise UnsupportedError("its list of files to add or remove holds something other than text")
    return listed
