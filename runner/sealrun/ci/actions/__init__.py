"""The table of actions: those whose work sealrun does itself, and those that cannot or need not run here."""

from collections.abc import Mapping
from importlib import import_module

from sealrun.ci.actions.table import entry_for
from sealrun.ci.provision import Provision
from sealrun.ci.reading import Fetch
from sealrun.model.ci import Disposition, Ruling
from sealrun.source.tree import Tree


def knows(uses: str) -> bool:
    return entry_for(uses) is not None


def provide(
    uses: str,
    inputs: Mapping[str, str],
    tree: Tree,
    fetch: Fetch,
    origin: str,
    *,
    has_id: bool = False,
    commit: str = "",
    processor: str = "",
) -> Provision:
    """Returns what sealrun does in place of an action that the table knows.

    `origin` is the file that uses it, `commit` the one that its job runs for, and `processor` what it runs on.
    """
    entry = entry_for(uses)
    assert entry
    if entry.ruling is Disposition.NOT_GATING:
        for name, value in inputs.items():
            if name.lower() in entry.gates_with and value.strip().lower() == "true":
                reason = f"with `{name}` it can fail CI, and it needs a hosted service"
                return Provision(Ruling(Disposition.ELSEWHERE, reason, entry.gap))
        return Provision(Ruling(entry.ruling, entry.reason), measures=entry.measures)
    if entry.ruling is not Disposition.PROVIDED:
        return Provision(Ruling(entry.ruling, entry.reason, entry.gap), blocks=entry.blocks)
    # A cached run of a project without workflows never gets here, and saves these imports.
    from sealrun.ci.actions.tools import install
    from sealrun.ci.actions.use import UnsupportedError, Use

    use = Use(entry, uses, inputs, tree, fetch, origin, has_id)
    use.commit = commit or use.commit
    try:
        use.refuse_other_inputs(processor)
        if entry.tool:
            install(use, entry.tool, use.fill(entry.version, quoted=False))
        use.run(use.fill(entry.script))
        use.check(use.fill(entry.command), use.fill(entry.directory, quoted=False))
        if entry.logic:
            module, _, function = entry.logic.partition(".")
            getattr(import_module(f"{__name__}.logic.{module}"), function)(use)
    except UnsupportedError as error:
        return use.refusal(str(error))
    return use.provision()
