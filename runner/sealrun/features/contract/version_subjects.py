"""What a stated version is the version of, and which lines speak of that."""

from collections.abc import Callable
from dataclasses import dataclass

from sealrun.features.contract.stated import VERSION, StatedValue
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.toolchains import toolchain_lines, toolchain_names
from sealrun.features.contract.words import words
from sealrun.languages.file_roles import PRODUCT, Role
from sealrun.languages.source_file import Line
from sealrun.model import regex as re

_DROPS = re.compile(r"(?i)\b(drop|remov|stop|delet|no longer|don't|do not|disabl|skip|exclud)")
_ACTS = re.compile(
    r"(?i)\b(bump|upgrad|updat|downgrad|pin|requir|add|test|use|using|run|build|switch|mov|rais|sets?\b|minimum"
    r"|msrv|lock"
    r"|support|against|enabl)"
)
_REMARKS = re.compile(r"(?i)\b(fix|work|compat|bug|warning|error|fail|because|which|broke|since|released)")
_OWN = re.compile(
    r"(?i)(^|\b(releas\w*|version|prepar\w*|prep|start\w*|tag\w*|publish\w*|cut|bump\w*|this is|changelog)\W*"
    r"( (for|to|of|the|as|number|release|version|entry|entries))*) ?$"
)
_SETS_OWN = re.compile(r"(?i)(?<![a-z-])(?<![a-z]_)version_*[\"']?(\s*:\s*[\w&]+)?\s*[:=]")
_HEADING = re.compile(rf"(?i)[#=\s]*\[?(version |release )?v?{VERSION}\b")
_LINKING = re.compile(rf"(?i)(?:\b(?:from|to|at|and|or|back|instead of)\b|[,/^~>=`<\u2192-]|(?<![\w.])v?{VERSION}|\s)$")
_NAME = re.compile(r"([\w@][\w@./-]*)[`\"']?(?: (?:version|requirement|dependency|crate|gem|action|tool|up))*@?$")
_NOT_A_PACKAGE = words("release start prepare version next gem crate package project development dev")


@dataclass(frozen=True)
class VersionSubject:
    name: str
    concerns: Callable[[Line], bool]
    # The sentence says that the change sets it, and does not just mention it.
    asserted: bool


def drops(before: str) -> bool:
    """Whether the last verb before a version takes it away."""
    last = [*_DROPS.finditer(before)][-1:]
    adopts = r"(?i)(,|\band|\bbut|\bto) (now )?(add|use|requir|test|run|bump)|\bto $"
    return bool(last) and not re.search(adopts, before[last[0].end() :])


def subject_of(statement: Statement, stated: StatedValue) -> VersionSubject:
    lead = stated.before
    while link := _LINKING.search(lead):
        lead = lead[: link.start()]
    prose = re.sub(r"`[^`]*`|\S{1,200}[-/]\S+", " ", stated.before)
    moves = re.search(rf"from `?v?{VERSION}`? to ", f"{stated.before}{stated.written}{stated.after}")
    acts = bool(_ACTS.search(prose) or _DROPS.search(prose) or moves) and not _REMARKS.search(prose)
    if tool := re.search(rf"(?i)(?<![\w/@-])({toolchain_names()})( versions?| support| requirement)?$", lead):
        pattern = toolchain_lines(tool[1])
        # The version in `uses: actions/setup-node@v3` is the action's.
        return VersionSubject(
            tool[1], lambda line: not re.search(r"@v\d", line.code) and _says(line, pattern, in_path=True), acts
        )
    named = _NAME.search(lead)
    if _OWN.search(lead) and not (named and lead.lower().endswith("version") and words(named[1]) - _NOT_A_PACKAGE):
        return VersionSubject("the version", _gives_own_version, statement.title or statement.source == "description")
    if not named or not words(named[1]):
        return VersionSubject("the version", lambda line: False, acts and statement.title)
    name = named[1].rstrip(".")
    spelled = "[-_]".join(map(re.escape, re.split("[-_]", name)))
    # `eslint` is not `@eslint/js`, but `github/codeql-action` is `github/codeql-action/init`.
    pattern = rf"(?<![\w@-]){spelled}(?![\w-]{'' if '/' in name else '|/(?!v?[0-9])'})"
    return VersionSubject(name, lambda line: _says(line, pattern), acts or (statement.title and lead == named[0]))


def _says(line: Line, pattern: str, *, in_path: bool = False) -> bool:
    """Whether the line matches; or, if it holds only a version, the lines that it belongs to."""
    texts = [line.text, *([line.file.path] if in_path and len(line.file.texts) < 3 else [])]
    if not words(re.sub(r"(?i)version|rev|specifier|channel|\w*\d[\w.-]*", "", line.code)):
        above = line.file.texts[max(0, line.number - 2) : line.number - 1]
        texts += [*line.enclosing(1), *(each for each in above if re.match(r"\W*(name|repo)\b", each))]
    return any(re.search(pattern, text, re.IGNORECASE) for text in texts)


def _gives_own_version(line: Line) -> bool:
    if line.file.role is Role.DOCS:
        return bool(_HEADING.match(line.text))
    if line.file.role not in PRODUCT:
        return line.file.path.lower().rpartition("/")[2] in ("version", "version.txt")
    return bool(_SETS_OWN.search(line.code)) and not line.lists_dependency
