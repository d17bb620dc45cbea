"""Reads the profiles of `go test -coverprofile`."""

from collections.abc import Iterator

from sealrun.model import regex as re
from sealrun.tools.coverage.hits import Hits, Locate, ReportFormat

_NUMBER = r"(\d{1,9})"
_BLOCK = re.compile(rf"(.+):{_NUMBER}\.{_NUMBER},{_NUMBER}\.{_NUMBER} {_NUMBER} (\d+)")
_FUNCTION = re.compile(rf"(.+):{_NUMBER}:\t+(\S+)\t+([\d.]+)%")


def _read(text: str, locate: Locate) -> Iterator[tuple[str, Hits]]:
    """A profile, which the output of `go tool cover -func` may follow."""
    for row in text.splitlines():
        if (match := _BLOCK.fullmatch(row)) and int(match[6]) and (found := locate(match[1])):
            block = int(match[2]), min(int(match[4]), found[1]), f"{match[3]},{match[5]}", int(match[6])
            yield found[0], Hits(blocks={block: _is_positive(match[7])})
        elif (match := _FUNCTION.fullmatch(row)) and (found := locate(match[1])):
            yield found[0], Hits(functions={(int(match[2]), match[3]): _is_positive(match[4])})


def _is_positive(number: str) -> bool:
    return bool(number.strip("0."))


GO_PROFILE = ReportFormat(lambda text: text.startswith("mode: "), _read)
