"""What a step's script holds. It adds labels, tools and speed, and never decides whether the step runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sealrun.model.ci import Reach
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call


@dataclass(frozen=True)
class Label:
    """One kind of check that a step holds, with its tool."""

    kind: Kind
    tool: str
    # The folder that it is about, and that folder's language if the tool belongs to one.
    directory: str
    language: str = ""


@dataclass(frozen=True)
class Inspection:
    """All that was learned of a script without running it."""

    # In the order in which they run. An install is `deps`, and an unknown program is `custom`.
    # Shell plumbing, such as `echo` or `mkdir`, has no label.
    labels: tuple[Label, ...] = ()
    reach: Reach = Reach.REGISTRIES
    # It does nothing but install, so it may have the install's secrets.
    only_installs: bool = False
    # Bash that downloads ahead what the step needs, in the step's folder, such as `cargo fetch`. It leaves the
    # checkout as the step itself would, and its failure is ignored.
    prepare: str = ""
    # Variables that only make its output readable, and that the step's own override.
    env: Mapping[str, str] = field(default_factory=dict)
    programs: frozenset[str] = frozenset()
    # Debian packages that it installs with apt.
    packages: tuple[str, ...] = ()
    # Each language and version that it asks for by itself, as `rustup default 1.80` or `tox -e py39` does.
    versions: tuple[tuple[str, str], ...] = ()
    # It runs pre-commit's hooks.
    runs_hooks: bool = False
    calls: tuple[Call, ...] = ()
