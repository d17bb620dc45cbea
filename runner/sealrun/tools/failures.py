"""Where tests failed."""

from collections.abc import Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.run import Finding
from sealrun.tools.catalog import all_tools
from sealrun.tools.findings import DIAGNOSTICS, Reader

_OUTSIDE = re.compile(r"node_modules/|node:|site-packages/|^/(usr|opt|var|rustc)/|/sealrun/home/")


def is_outside(path: str) -> bool:
    """Whether a stack frame's file belongs to a dependency or a toolchain."""
    return bool(_OUTSIDE.search(path))


def _by_runners(lines: Sequence[str]) -> Iterator[Finding]:
    for read in dict.fromkeys(read for tool in all_tools() for read in tool.output.failure_readers):
        yield from read(lines)


def _compile_errors(lines: Sequence[str]) -> Iterator[Finding]:
    """A test command often compiles or lints first."""
    frames = tuple(extension for tool in all_tools() for extension in tool.output.frame_extensions)
    for read in DIAGNOSTICS:
        for found in read(lines):
            if found.severity == "error" and (found.rule or not found.path.endswith(frames)):
                yield found


TEST_FAILURES: tuple[Reader, ...] = (_by_runners, _compile_errors)
