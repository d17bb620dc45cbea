"""The table or list under a Markdown plan's "Acceptance Criteria" heading."""

from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from sealrun.model import regex as re
from sealrun.model.errors import UsageError

Entry = tuple[str, dict[str, object]]

_TITLE = re.compile(r"acceptance\s+criteri(a|on)", re.IGNORECASE)
_COLUMNS = {
    "id": r"id|#|no\.?|ac|ref",
    "proof": r"proofs?\b.*|verif\w+.*|evidence|how\b.*|commands?|tests?|checks?",
    "text": r"text|(acceptance )?criteri\w+|description|requirements?|statement|what\b.*",
    "files": r"(proof )?files",
    "directory": r"directory|folder",
}
_ID = re.compile(
    r"[*_`\[(]*+([A-Za-z]{1,10}[-_.]?\d[\w.-]{0,60}?)(?:[*_`\])]++[:.]?|[:.)][*_]*+|(?= +[-\u2013\u2014\ufffd] ))"
    r"\s+(?:[-\u2013\u2014\ufffd] +)?"
)
_BARE_ID = re.compile(r"(AC[-_]?\d[\w.-]*)\s+")
_PROOF = re.compile(r"(\()?[*_]*\b(?:proof|verified by|verification|verify)[*_]*:[*_]*\s*", re.IGNORECASE)
_TRAILING = re.compile(
    r"(?:\s(?:--?|[\u2013\u2014\ufffd\u2192]|[-=]>)\s+(`.+`|manual)|\s[(\[](manual)[)\]])\.?$", re.IGNORECASE
)
_LISTS = ("bullet_list", "ordered_list")


def entries_in_plan(name: str, text: str) -> Iterator[Entry]:
    """Each with its place. The section ends at the next heading of its own level."""
    blocks = SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(text)).children
    lines, level, found = text.split("\n"), "", False
    for block in blocks:
        title = _text_of(block) if block.type in ("heading", "paragraph") else ""
        if block.type == "heading" and block.tag <= level:
            level = ""
        if not level and _TITLE.search(title) and (block.type == "heading" or _TITLE.fullmatch(title.strip("*_: "))):
            level, found = block.tag if block.type == "heading" else "h6", True
        elif level and block.type == "table":
            yield from _rows(name, block, lines)
        elif level and block.type in _LISTS:
            yield from ((_place(name, item), _item(name, item)) for item in block.children)
        elif level and _is_stray(block, title):
            # A criterion that is silently passed over would count as met.
            raise UsageError(
                f"{_place(name, block)}: this is in neither a table nor a list",
                "Leave no blank line in a table, and start each item of a list with `- `.",
            )
    if not found:
        raise UsageError(f'{name} has no "Acceptance Criteria" heading', "Add one, with a table or a list under it.")


def _is_stray(block: SyntaxTreeNode, text: str) -> bool:
    """Whether it looks like a criterion, and Markdown takes it for something else."""
    if block.type == "paragraph":
        starts = re.match(r"[|\u2022]|([-*+]|\d+[.)])[\xa0\[]", text) or _BARE_ID.match(text.replace(":", " "))
        return bool(starts or _PROOF.search(text))
    if block.type == "heading":
        return bool(_BARE_ID.match(text.replace(":", " ")))
    return block.type == "code_block" or any(each.type in (*_LISTS, "table") for each in block.walk())


def _place(name: str, node: SyntaxTreeNode) -> str:
    return f"{name}:{node.map[0] + 1 if node.map else 1}"


def _text_of(node: SyntaxTreeNode) -> str:
    return " ".join(each.content.replace("\n", " ") for each in node.children if each.type == "inline").strip()


def _rows(name: str, table: SyntaxTreeNode, lines: list[str]) -> Iterator[Entry]:
    head, *rows = (row for part in table.children for row in part.children)
    titles = [" ".join(_text_of(cell).strip("*_`").lower().split()) for cell in head.children]
    columns: dict[str, int] = {}
    for at, title in enumerate(titles):
        if key := next((key for key, names in reversed(_COLUMNS.items()) if re.fullmatch(names, title)), None):
            columns.setdefault(key, at)
    if missing := next((key for key in ("text", "proof") if key not in columns), None):
        raise UsageError(
            f"{_place(name, table)}: the table has no {missing} column", "Head it `| ID | Criterion | Proof |`."
        )
    for row in rows:
        source = lines[row.map[0]].strip() if row.map else ""
        if len(re.split(r"(?<!\\)\|", source.removeprefix("|").removesuffix("|"))) > len(titles):
            raise UsageError(
                f"{_place(name, row)}: the row has more cells than the table", r"Write a pipe in a cell as `\|`."
            )
        cells = {key: text for key, at in columns.items() if (text := _text_of(row.children[at]))}
        entry: dict[str, object] = {
            key: text.strip("*`") if key in ("id", "directory") else text for key, text in cells.items()
        }
        if "files" in cells:
            entry["files"] = re.findall(r"[^\s,`]+", cells["files"])
        yield from [(_place(name, row), entry)] if entry else []


def _item(name: str, item: SyntaxTreeNode) -> dict[str, object]:
    paragraphs = [each for each in item.walk() if each.type == "paragraph"]
    first, *rest = [re.sub(r"^\[[ xX]?\]\s*", "", _text_of(each)) for each in paragraphs] or [""]
    entry: dict[str, object] = {}
    if named := _ID.match(first) or _BARE_ID.match(first):
        entry["id"], first = named[1], first[named.end() :]
    texts, proofs = [], []
    for text in (first, *rest):
        if label := _PROOF.search(text):
            proof = text[label.end() :].strip()
            proofs.append(proof.removesuffix(".").removesuffix(")") if label[1] else proof)
            text = text[: label.start()]
        elif trailing := _TRAILING.search(text):
            proofs.append(trailing[1] or trailing[2])
            text = text[: trailing.start()]
        texts.append(text.rstrip(" -\u2013\u2014|;,\\"))
    if len(proofs) > 1:
        raise UsageError(f"{_place(name, item)}: the item has {len(proofs)} proofs", "Give each an item of its own.")
    if proofs == [""] and (fence := next((each for each in item.walk() if each.type == "fence"), None)):
        return entry | {"text": " ".join(texts), "command": fence.content}
    return entry | {"text": " ".join(texts), "proof": next(iter(proofs), None)}
