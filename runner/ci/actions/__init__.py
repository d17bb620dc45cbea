"""The table of actions: those whose work sealrun does itself, and those that cannot or need not run here."""

from collections.abc import Mapping

from runner.ci.provision import Provision
from runner.ci.reading import Fetch
from runner.model.ci import Disposition, Ruling
from runner.source.tree import Tree


def knows(uses: str) -> bool:
    return uses.partition("@")[0].lower() == "actions/checkout"


def provide(uses: str, inputs: Mapping[str, str], tree: Tree, fetch: Fetch, origin: str) -> Provision:
    return Provision(Ruling(Disposition.PROVIDED, "the workspace holds the commit"))
