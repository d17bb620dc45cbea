"""Which project's folder a call is about."""

from functools import lru_cache

from sealrun.languages.registry import languages
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import folder_of, join, upwards, within


@lru_cache(maxsize=64)
def _project_folders(tree: Tree, name: str) -> set[str]:
    patterns = [pattern for language in languages() if language.name == name for pattern in language.manifests[:4]]
    return {
        folder_of(path) for each in patterns for path in (tree.named_like(each) if "*" in each else tree.named(each))
    }


def folders_about(tree: Tree, call: Call, language: str, fallback: str) -> list[str]:
    """The project that it runs in, unless its arguments all name another."""
    if not within(call.directory, ".") or not tree.under(call.directory):
        return [fallback]
    folders = _project_folders(tree, language)

    def owner(path: str) -> str | None:
        return next((folder for folder in upwards(path) if folder in folders), None)

    words = (re.sub(r"/\.\.\.$|::.*", "", word.partition("=")[2] or word) for word in call.arguments)
    paths = (join(call.directory, word) for word in words if word != ".")
    named = sorted({found for path in paths if (path in tree or tree.under(path)) and (found := owner(path))})
    home = owner(call.directory)
    return named if len(named) == 1 or (named and home is None) else [home or call.directory]
