"""The topic `coverage`: how a language's test suite is measured.

`languages/NAME/coverage.py` defines `COVERAGE = CoverageTool(...)`. The test command is never changed, so that it
works behind make, tox or a script. A `Probe` (see `model/measures.py`) has shell lines that run before the command
and turn measuring on, as by a variable, and a command that writes the reports afterwards. The reports may be in any
format that `tools/coverage/reports.py` lists. A probe's scripts live in `languages/NAME/probe/`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files

from sealrun.model.measures import Probe
from sealrun.model.plan import Environment, Step
from sealrun.source.tree import Tree

# From a file's name in a report to the paths, from the repository's root, that it may stand for.
PathResolver = Callable[[str], Iterable[str]]


@dataclass(frozen=True, kw_only=True)
class CoverageTool:
    # The probe for one test step. Its name must be the language's.
    probe: Callable[[Tree, Step], Probe]
    # Folders under `images/` that go on top of the suite's image, with their versions.
    images: Mapping[str, str] = field(default_factory=dict)
    # The tool to credit for a report, by the first part of the report's name: `TOOL` in `TOOL.N.report`.
    report_tools: Mapping[str, str]
    # In an image with several languages, a test step is measured as this one's if its `tool` is among these.
    test_tools: tuple[str, ...] = ()
    # Its test steps are named after any program that a script runs, so it takes those that no language lists.
    takes_other_tools: bool = False
    # For reports that name a file by its package and not by its path. The likeliest path comes first.
    path_resolver: Callable[[Tree], PathResolver] | None = None
    # A command to add to the install, which has the network, if the probe needs a package that the project lacks.
    # It must not fail: without the package, only coverage is lost.
    download: Callable[[Tree, Step, Environment], str] = lambda _tree, _step, _environment: ""
    # Text that only that command has, so that it is added to an install once.
    download_mark: str = ""


def probe_scripts(language: str, *names: str) -> dict[str, str]:
    """For `Probe.scripts`: these files of `languages/NAME/probe/`."""
    return {name: (files(f"sealrun.languages.{language}") / "probe" / name).read_text() for name in names}
