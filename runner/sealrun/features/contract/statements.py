"""Cuts a description or a commit message into the sentences in which its author asserts something."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt

from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus, Quote, Trial
from sealrun.model.text import strip_escapes

DESCRIPTION = "description"
_LONGEST = 600
_TYPES = "feat|feature|fix|bugfix|hotfix|docs?|tests?|ci|build|chore|refactor|perf|style|revert|deps"
_PREFIX = re.compile(rf"(?i)({_TYPES})(?:\(([^)]*)\))?(!)?:\s*")
# Text that its author did not write, or that is not shown: templates, and the release notes that bots paste.
_UNSAID = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<details.*?(?:</details>|\Z)|\n---\nupdated-dependencies:.*")
_TRAILER = re.compile(r"(?im)^(?:[a-z]+-(?:by|id|on)|[a-z]+-off-by|co-authored-by|cc):.*$")
_ASIDE_HEADING = re.compile(
    r"(?i)test(s|ing| plan)?$|how (to|has|was|did)|checklist|screenshot|background|motivation|context|before|problem"
    r"|future|follow.?up|next steps|out of scope|not included|non.?goals|todo|alternative|steps to|repro|benchmark"
)
_REPORT_HEADING = re.compile(r"(?i)test(s|ing| plan)?$|how (has|was|did)|checklist")
_NOT_ASSERTED = re.compile(
    r"(?i)\?$|\b(previously|formerly|used to|currently|originally|would|could|might|maybe|perhaps|todo|follow.?up"
    r"|in (the|a) (future|later|separate|next))\b|^(before|if|when|once|see"
    r"|in #\d+)\b|\b(i|we) (ran|tested|tried|measured)\b"
    r"|^(revert|this reverts|merge (branch|pull|remote|tag))\b"
)
_EXAMPLE = re.compile(r"(?i)\b(e\.g\.|for example|for instance|such as)[^)]*")
_ABOUT_DOCS = re.compile(r"(?i)(fix|correct|update|improve)\w* ([\w ]{1,20} in )?(the )?(readme|docs|documentation)\S*")
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!?])\s+(?=[A-Z`*\"'])")
_COLUMNS = dict.fromkeys(("from", "before", "old", "previous"), "from ") | dict.fromkeys(("to", "after", "new"), "to ")
_VERB_FIRST = re.compile(r"(?i)(add|fix|remove|update|change|set) ")
# People often give each sentence a line, and no full stop.
_NEW_LINE = re.compile(rf"\n(?=BREAKING|(?:{_TYPES})\b[^\s:]*:|[A-Z][a-z]+ )")
_BREAKING = re.compile(r"(?i)\bbreaking\b|\bbackwards?[- ]incompatib|\bbreaks (\w+ ){0,2}(compat|api|callers)")
NOT_BREAKING = re.compile(
    r"(?i)\b(no|non|not an?|not|without( any)?|zero)[- ]+(\w+ )?breaking|\bbreaking( changes?)?\W+(none|no|n/?a)\b"
    r"|(?<!not )(?<!no longer )\bbackwards?[- ]compatible\b|\bno (public )?api changes?\b"
)


@dataclass(frozen=True)
class Statement:
    text: str
    source: str = DESCRIPTION
    title: bool = False
    # The type of a conventional commit, or what the heading above it amounts to: feat, fix, docs and so on.
    label: str = ""
    # The sentence without its conventional prefix.
    body: str = ""
    breaking: bool = False
    # False for background, plans and questions. They count as a mention, and make no claim.
    asserted: bool = True
    # It would be asserted, but for a heading such as "Testing" or "Checklist".
    is_aside: bool = False

    def claim(self, kind: ClaimKind, status: ClaimStatus, reason: str, *evidence: Quote | Trial) -> Claim:
        return Claim(self.text, kind, status, reason, tuple(dict.fromkeys(evidence)), self.source)


def read_statements(message: str, source: str = DESCRIPTION) -> list[Statement]:
    message = _TRAILER.sub("", _UNSAID.sub("", strip_escapes(message))).strip()
    if source != DESCRIPTION:
        # Git's subject is a block of its own, and a line that begins with `#12` is no heading.
        message = re.sub(r"\A(.*)\n(?=[^a-z\n])", r"\1\n\n", message)
    found: list[Statement] = []
    for heading, block in _blocks(message):
        for sentence in _SENTENCE_END.split(block):
            found.append(_statement(sentence[:_LONGEST], heading, source, title=not found and not heading))
    reverts = bool(found) and found[0].text.lower().startswith("revert")
    return [replace(each, asserted=False, is_aside=False) for each in found] if reverts else found


def _blocks(message: str) -> Iterator[tuple[str, str]]:
    """Each paragraph, list item or table row, with the heading that it is under."""
    heading, quoted, first = "", 0, True
    row: list[str] = []
    columns: list[str] = []
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("lheading").parse(message)
    for before, token in zip([None, *tokens], tokens, strict=False):
        quoted += {"blockquote_open": 1, "blockquote_close": -1}.get(token.type, 0)
        if token.type == "tr_close":
            yield from [(heading, _row_text(row, columns))] if row else []
            row = []
        columns = [] if token.type == "table_open" else columns
        if token.type != "inline" or before is None or quoted:
            continue
        text = _plain(token.content)
        if before.type in ("td_open", "th_open"):
            (row if before.type == "td_open" else columns).append(text)
        elif _is_heading(text, marked=before.type == "heading_open", first=first):
            heading = text.rstrip(":")
        elif text and not text.startswith("[ ]"):
            lines = _NEW_LINE.split(token.content)
            yield from ((heading, re.sub(r"^\[[xX]\] ", "", _plain(line))) for line in lines)
        first = False


def _row_text(cells: list[str], columns: list[str]) -> str:
    """A row under the headings Before and After reads as "from this to that"."""
    links = (_COLUMNS.get(each.lower().removesuffix(" value"), "") for each in columns)
    return " ".join(link + cell for link, cell in zip(links, cells, strict=False))


def _is_heading(text: str, *, marked: bool, first: bool) -> bool:
    """A long heading at the top is the title, and makes a claim like any sentence."""
    if marked:
        return not first or len(text.split()) <= 2 or bool(_ASIDE_HEADING.match(text))
    return bool(re.fullmatch(r"[\w-]+( [\w-]+){0,2}:", text)) and not _VERB_FIRST.match(text)


def _plain(markdown: str) -> str:
    text = re.sub(r"!?\[([^\]\n]{1,200})\](\([^)\s]{1,500}\)|\[\w{1,20}\])", r"\1", " ".join(markdown.split()))
    return text.replace("**", "").translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\""))


def _statement(text: str, heading: str, source: str, *, title: bool) -> Statement:
    prefix = _PREFIX.match(text)
    body = text[prefix.end() :] if prefix else text
    body = _EXAMPLE.sub("", body)
    under_breaking = bool(_BREAKING.search(heading))
    if under_breaking and re.match(r"(?i)(none|no|n/?a|nothing)\b(?! longer)", text):
        text = body = f"{heading}: {text}"
    label = prefix[1].lower() if prefix else "docs" if _ABOUT_DOCS.fullmatch(text) else _label_of(heading)
    return Statement(
        text,
        source,
        title,
        {"feature": "feat", "bugfix": "fix", "hotfix": "fix", "doc": "docs", "tests": "test"}.get(label, label),
        body,
        bool((prefix and prefix[3]) or under_breaking or _BREAKING.search(text)) and not NOT_BREAKING.search(text),
        not (_ASIDE_HEADING.match(heading) or _NOT_ASSERTED.search(body)),
        bool(_REPORT_HEADING.match(heading)) and not _NOT_ASSERTED.search(body),
    )


def _label_of(heading: str) -> str:
    if re.fullmatch(r"(?i)(bug ?)?fix(es|ed)", heading):
        return "fix"
    return "feat" if re.fullmatch(r"(?i)(new )?features|added", heading) else ""
