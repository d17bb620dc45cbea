"""Go's coverage: a wrapper around `go` has each `go test` write a profile."""

import posixpath

from sealrun.languages.topics.coverage import CoverageTool, PathResolver, probe_scripts
from sealrun.languages.topics.project import lines
from sealrun.model import regex as re
from sealrun.model.measures import Probe
from sealrun.model.plan import Step
from sealrun.source.tree import Tree


def _probe(_tree: Tree, _step: Step) -> Probe:
    start = lines(
        'mkdir -p "$SEALRUN_PROBE/bin"',
        'ln -s "$(command -v go)" "$SEALRUN_PROBE/go"',
        'install "$SEALRUN_PROBE/go.sh" "$SEALRUN_PROBE/bin/go"',
        'export PATH="$SEALRUN_PROBE/bin:$PATH"',
    )
    report = lines(
        'for profile in "$SEALRUN_PROBE"/*.profile; do',
        '    [ -s "$profile" ] || continue',
        '    cd "$(cat "$profile.folder")"',
        '    { cat "$profile"; go tool cover -func="$profile"; } > "$SEALRUN_PROBE/out/go.${profile##*/}.report"',
        "done",
    )
    note = "Go counts statements in place of lines."
    return Probe(
        "go", start, report, probe_scripts("go", "go.sh"), ("branch",), "The tests must run through `go test`.", note
    )


def _path_resolver(tree: Tree) -> PathResolver:
    """A profile names a file by its package's import path."""
    modules = {
        match[1]: posixpath.dirname(path)
        for path in tree.named("go.mod")
        if (match := re.search(r'(?m)^module\s+"?([^\s"]+)', tree.text(path)))
    }

    def resolve(printed: str) -> list[str]:
        owners = sorted((name for name in modules if printed.startswith(f"{name}/")), key=len, reverse=True)
        return [posixpath.join(modules[name], printed.removeprefix(f"{name}/")) for name in owners]

    return resolve


COVERAGE = CoverageTool(
    probe=_probe,
    report_tools={"go": "go test -cover"},
    test_tools=("go",),
    path_resolver=_path_resolver,
)
