"""Tells settings from dependencies in pom.xml and build.gradle, so that a change can run with the base's settings."""

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join
from sealrun.tools.pom import parse_xml

_MARKUP = re.compile(r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<(/?)([\w.:-]+)[^<>]*?(/?)>", re.DOTALL)
_SECTIONS = ("packaging", "build", "profiles")
# Properties that plugins read without being told to.
_CHECK_PROPERTY = re.compile(r"(?i)skip|test|fail|groups|argLine|surefire|checkstyle|spot|pmd|enforcer|jacoco|rat\.")
_TEXT = r"""(?:[\w.:@+-]|\$\{[\w.]+\}|\$\w)+"""
_DEPENDENCY = re.compile(
    rf"""\s*(?:\w*(?:mplementation|Only|Processor|Api)|api)[ (]+(?:(?:platform|project)\()?"""
    rf"""(?:["']{_TEXT}["']|libs\.[\w.]+)\)*\s*"""
)
_VERSION = re.compile(r"""\s*version *=? *["'][\w.+-]+["']\s*""")

Spans = dict[str, tuple[int, int]]


def restore_pom(base: Tree, head: Tree, path: str) -> tuple[list[str], str]:
    old, new = base.text(path), head.text(path)
    if path not in base:
        # A new module has no earlier settings, and no earlier tests to lose.
        return [], new
    before, after = _spans(old), _spans(new)
    used = {name for each in _SECTIONS for name in re.findall(r"\$\{([\w.-]+)\}", _part(old, before, each))}

    def is_setting(name: str) -> bool:
        holder, _, own = name.partition("/")
        is_property = holder == "properties" and own and not own.lower().endswith("version")
        return name in _SECTIONS or bool(is_property and (own in used or _CHECK_PROPERTY.search(own)))

    names = [name for name in {**before, **after} if is_setting(name)]
    names += ["modules"] * _drops_a_module(head, path, old, new)
    changed = [name for name in names if _part(old, before, name).split() != _part(new, after, name).split()]
    edits = []
    for name in changed:
        holder = name.rpartition("/")[0] or "project"
        end = new.rfind("</", *after[holder]) if holder in after else -1
        if name not in after and end < 0:
            return [each.replace("/", ".") for each in changed], old
        edits.append((*after.get(name, (end, end)), _part(old, before, name)))
    pieces, position = [], 0
    for start, end, text in sorted(edits):
        pieces += [new[position:start], text]
        position = end
    return [each.replace("/", ".") for each in changed], "".join([*pieces, new[position:]])


def _spans(text: str) -> Spans:
    """Where the root, its children and its properties are. Editing the text keeps its layout, which may be checked."""
    spans: Spans = {}
    opened: list[tuple[str, int]] = []
    for found in _MARKUP.finditer(text):
        if found[2] and not found[1]:
            opened.append((found[2], found.start()))
        if opened and (found[1] or found[3]):
            name, start = opened.pop()
            if len(opened) < 2:
                spans[name] = start, found.end()
            elif len(opened) == 2 and opened[1][0] == "properties":
                spans[f"properties/{name}"] = start, found.end()
    return spans


def _part(text: str, spans: Spans, name: str) -> str:
    return text[slice(*spans.get(name, (0, 0)))]


def _drops_a_module(head: Tree, path: str, old: str, new: str) -> bool:
    """One that is still there, and whose tests would no longer run."""
    before, after = (
        {(each.text or "").strip() for each in parse_xml(text).iterfind("modules/module")} for text in (old, new)
    )
    return any(join(folder_of(path), name, "pom.xml") in head for name in before - after)


def restore_gradle_script(base: Tree, head: Tree, path: str) -> tuple[list[str], str]:
    """It is a program, so any line but a plain dependency or the project's version may change a check."""
    old, new = base.text(path), head.text(path)
    if path not in base:
        return ["scripts"], new
    if _program(old) == _program(new):
        return [], new
    known = set(old.splitlines())
    added = [line for line in new.splitlines() if line not in known and _DEPENDENCY.fullmatch(line)]
    return ["scripts"], old + ("\n".join(["", "dependencies {", *added, "}", ""]) if added else "")


def _program(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if line.strip())
    return [line for line in lines if not (_DEPENDENCY.fullmatch(line) or _VERSION.fullmatch(line))]
