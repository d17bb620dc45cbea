"""Reads Maven's XML files: a project's pom.xml, and the user's settings."""

from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, ParseError, fromstring

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join

_MOST_REFERENCES = 8
# Maven knows HTML's entities too. Leaving all others out also means that none can expand.
_OTHER_ENTITY = re.compile(r"&(?:(?:amp|lt|gt|quot|apos);|([^\s&;#]{1,100};))")


def parse_xml(text: str) -> Element:
    """Without namespaces. It is empty if the text cannot be parsed, which Maven itself will then report."""
    try:
        root = fromstring(_OTHER_ENTITY.sub(lambda found: "" if found[1] else found[0], text.strip()))
    except (ParseError, ValueError):
        return Element("")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def text_at(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


@lru_cache(maxsize=1024)
def read_pom(tree: Tree, folder: str) -> Element:
    return parse_xml(tree.text(join(folder, "pom.xml")))


@lru_cache(maxsize=64)
def module_folders(tree: Tree, folder: str) -> tuple[str, ...]:
    """The project's own folder, then those of its modules and of theirs, in any profile."""
    found, seen = [folder], {folder}
    for current in found:
        for module in read_pom(tree, current).iterfind(".//modules/module"):
            path = join(current, (module.text or "").strip())
            path = folder_of(path) if path.endswith(".xml") else path
            if path not in seen and join(path, "pom.xml") in tree:
                found.append(path)
                seen.add(path)
    return tuple(found)


@lru_cache(maxsize=1024)
def properties(pom: Element) -> dict[str, str]:
    return {each.tag: (each.text or "").strip() for each in pom.iterfind("properties/*")}


def resolved(value: str, *poms: Element) -> str:
    """Follows a value that is only a reference, such as `${java.version}`. The first POM that defines it decides."""
    for _ in range(_MOST_REFERENCES):
        if not (value.startswith("${") and value.endswith("}")):
            break
        value = next(filter(None, (properties(pom).get(value[2:-1]) for pom in poms)), "")
    return value


def plugins(pom: Element) -> Iterator[tuple[str, Element]]:
    """By artifact, those that a plain build may run: its own, and those of profiles that can activate themselves."""
    for holder in (pom, *pom.iterfind("profiles/profile[activation]")):
        yield from ((text_at(each, "artifactId"), each) for each in holder.iterfind("build/plugins/plugin"))


def plugin(pom: Element, artifact: str) -> Element | None:
    """One that every build has."""
    return next(
        (each for each in pom.iterfind("build/plugins/plugin") if text_at(each, "artifactId") == artifact), None
    )
