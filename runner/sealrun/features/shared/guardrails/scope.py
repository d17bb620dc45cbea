"""A repair stays where the failure is: in the files that it points at, and those that they import."""

from collections.abc import Iterator

from sealrun.features.shared.guardrails.change import Change
from sealrun.features.shared.proposers.protocol import Edits
from sealrun.languages.import_graph import ImportGraph
from sealrun.languages.sources import is_test_file
from sealrun.model.repair import Breach, Guardrail
from sealrun.source.tree import SYMLINK, Tree, parents


def unwritable(tree: Tree, edits: Edits) -> Iterator[Breach]:
    """Edits that no patch may contain. They are looked for before the change is made into a tree."""
    for path, file in edits.items():
        entry = tree.entries.get(path)
        if "\0" in path or {"", ".", "..", ".git"}.intersection(path.lower().replace("\\", "/").split("/")):
            problem = "it is outside the repository's files"
        elif any(each in tree.submodules for each in (path, *parents(path))) or (entry and entry.lfs_object):
            problem = "it belongs to a submodule, or to LFS"
        elif (file and file[0] == SYMLINK) or (entry and entry.mode == SYMLINK):
            problem = "it is a link"
        elif tree.under(path) or any(each in tree or edits.get(each) for each in parents(path)):
            problem = "it puts a file in a folder's place, or a folder in a file's"
        else:
            continue
        yield Breach(Guardrail.SCOPE, path, problem)


def scope_breaches(change: Change) -> Iterator[Breach]:
    pointed = change.target.files
    others = [path for path in change.paths if path not in pointed]
    origin = change.origin or change.before
    known = set(ImportGraph(origin).reach(pointed)) if others else set()
    # An import that the change itself adds can bring in a new file, but no old one.
    new = [path for path in others if path not in origin]
    reached = set(ImportGraph(change.after).reach(pointed)) if new else set()
    for path in change.paths:
        if path not in change.after or (change.before.text(path).strip() and not change.after.text(path).strip()):
            if not change.mechanical:
                yield Breach(Guardrail.SCOPE, path, "deleting or emptying a file hides its errors")
        elif path in new:
            if path not in reached and not (change.target.new_tests and is_test_file(path)):
                yield Breach(Guardrail.SCOPE, path, "nothing that the failure points at imports this new file")
        elif path in others and path not in known:
            yield Breach(Guardrail.SCOPE, path, "the failure does not point at it or import it")
