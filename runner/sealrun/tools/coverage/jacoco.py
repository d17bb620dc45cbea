"""Reads JaCoCo's XML reports. A file is located as `MODULE:shop/Cart.java`, by the name of its group or report."""

import posixpath
from collections.abc import Iterator, Mapping
from xml.parsers.expat import ExpatError, ParserCreate

from sealrun.model import regex as re
from sealrun.tools.coverage.hits import Hits, Locate, ReportFormat, merge

# A name is repeated for each of its members.
_LONGEST_NAME = 500
_SPARE_BRANCHES = 10_000


class _Reader:
    def __init__(self, size: int) -> None:
        self.files: dict[str, Hits] = {}
        self._modules: list[str] = []
        self._package = self._class = ""
        self._file = Hits()
        self._method: tuple[int, str] | None = None
        # Branches come as counts, which must not claim far more memory than the report takes.
        self._branches_left = size // 4 + _SPARE_BRANCHES

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = " ".join(attributes.get("name", "")[:_LONGEST_NAME].split())
        if tag in ("report", "group"):
            self._modules.append(name)
        elif tag == "package":
            self._package = name
        elif tag == "class":
            self._class = name.rpartition("/")[2]
            self._open(attributes.get("sourcefilename", ""))
        elif tag == "sourcefile":
            self._open(name)
        elif tag == "method":
            signature = "".join(attributes.get("desc", "").split())
            self._method = _number(attributes, "line"), f"{self._class}.{name}{signature}"
        elif tag == "counter" and self._method and attributes.get("type") == "METHOD":
            merge(self._file.functions, {self._method: _number(attributes, "covered") > 0})
        elif tag == "line":
            self._add_line(*(_number(attributes, each) for each in ("nr", "ci", "cb", "mb")))

    def end(self, tag: str) -> None:
        if tag in ("report", "group"):
            self._modules.pop()
        elif tag == "method":
            self._method = None

    def _open(self, name: str) -> None:
        printed = f"{''.join(self._modules[-1:])}:{posixpath.join(self._package, name)}"
        self._file = self.files.setdefault(printed, Hits())

    def _add_line(self, line: int, instructions: int, covered: int, missed: int) -> None:
        """As in JaCoCo's totals, a line ran if any of its instructions did. It does not say which branches ran."""
        self._branches_left -= covered + missed
        if self._branches_left < 0:
            raise ValueError("too many branches")
        merge(self._file.lines, {line: instructions > 0})
        merge(self._file.branches, {(line, f"0,{each}"): each < covered for each in range(covered + missed)})


def _number(attributes: Mapping[str, str], name: str) -> int:
    text = attributes.get(name, "0")
    if not (text.isdecimal() and len(text) < 10):
        raise ValueError(f"{name} is no count")
    return int(text)


def _refuse_declarations(_name: str, _system: str | None, _public: str | None, has_declarations: bool) -> None:
    """Without them no entity can expand. The DTD that a report names is never loaded."""
    if has_declarations:
        raise ValueError("it has a DTD of its own")


def _read(text: str, locate: Locate) -> Iterator[tuple[str, Hits]]:
    """A damaged report gives nothing, since a part of one could give too high a figure."""
    reader, parser = _Reader(len(text)), ParserCreate()
    parser.StartDoctypeDeclHandler = _refuse_declarations
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    try:
        parser.Parse(text.lstrip("\ufeff \r\n"), True)
    except (ExpatError, ValueError):
        return
    for printed, hits in reader.files.items():
        if found := locate(printed):
            yield found[0], hits


JACOCO = ReportFormat(lambda text: bool(re.match(r"(?s)\ufeff?\s*<.*(?:JACOCO|\breport name=)", text[:1000])), _read)
