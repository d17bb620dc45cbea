"""How a proof differs from its frozen form, and whether it may now ask for less."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

import yaml

from sealrun.features.accept.record import FrozenProof
from sealrun.languages.manifests import is_named
from sealrun.languages.suites import has_unreadable_tests, suite_pattern, suites_of
from sealrun.model import regex as re
from sealrun.model.acceptance import Fingerprint, HttpProbe, Proof, ProofKind
from sealrun.source.diff import text_diff

_MOST_LINES = 200
# Added lines that can keep the old ones from running or from counting.
_BYPASSES = (
    r"\b(exit|return|exec|trap|x?fail\w*|\w*skip\w*|todo|only|ignore|xit|try|except|catch|if|unless|mock\w*|\w*patch)\b"
    r"|set \+e|\|\||/\*|\"\"\"|'''|<<"
)


def what_differs(old: Fingerprint, new: Fingerprint) -> list[str]:
    parts = ["its text"] if old.criterion.text != new.criterion.text else []
    parts += ["its proof"] if old.criterion.proof != new.criterion.proof else []
    files = [path for path in sorted({*old.files, *new.files}) if old.files.get(path, "") != new.files.get(path, "")]
    return [*parts, *files] or (["its command"] if old.commands != new.commands else [])


def difference(old: FrozenProof, new: FrozenProof | None) -> str:
    """A unified diff of the definition, and of each file whose text is available."""
    before, after = _documents(old), _documents(new) if new else {}
    lines = [
        line
        for name in dict.fromkeys([*before, *after] if new else ["criterion"])
        if (hunks := text_diff(before.get(name, ""), after.get(name, ""), 3))
        for line in (f"--- {name}", f"+++ {name}", *(row for hunk in hunks for row in (hunk.header, *hunk.rows)))
    ]
    rest = len(lines) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], *([f"[{rest} more lines]"] if rest > 0 else [])])


def _documents(frozen: FrozenProof) -> dict[str, str]:
    def plain(pairs: list[tuple[str, object]]) -> dict[str, object]:
        return {name: str(value) if isinstance(value, str) else value for name, value in pairs if value}

    definition = yaml.safe_dump(asdict(frozen.fingerprint, dict_factory=plain), sort_keys=False, width=200)
    return {"criterion": definition, **frozen.texts}


def weakenings(old: FrozenProof, new: FrozenProof | None) -> list[str]:
    """The ways in which the new form may ask for less than the old. A doubtful change counts as one."""
    if new is None:
        return ["the criterion is removed"]
    before, after = old.fingerprint, new.fingerprint
    reworded = re.findall(r"[\w<>=%]+", before.criterion.text.lower()) != re.findall(
        r"[\w<>=%]+", after.criterion.text.lower()
    )
    found = ["its text changed"] if reworded else []
    if before.criterion.proof.kind is ProofKind.MANUAL:
        return found
    found += _of_proof(before.criterion.proof, after.criterion.proof)
    if before.criterion.proof.tests and not found and not set(before.commands) <= set(after.commands):
        found.append("its tests run with a different command")
    return [*found, *_of_files(before, after, old.texts, new.texts)]


def _of_proof(old: Proof, new: Proof) -> Iterator[str]:
    if old.kind is not new.kind:
        yield f"its proof was {old.kind}, and is {new.kind}"
        return
    if old.directory != new.directory:
        yield "it runs in another folder"
    yield from (f"it no longer runs {name}" for name in old.tests if name not in new.tests)
    if old.command != new.command and not re.fullmatch(
        rf"{re.escape(str(old.command))} && [^|;&\n]+", str(new.command)
    ):
        yield "its command changed"
    if old.http and new.http and not _asks_as_much(old.http, new.http):
        yield "its probe asks something else, or accepts more"


def _asks_as_much(old: HttpProbe, new: HttpProbe) -> bool:
    statuses = [set(each.status or range(100, 400)) for each in (old, new)]
    same_request = replace(new, status=old.status, contains=old.contains, json=old.json) == old
    return (
        same_request
        and statuses[1] <= statuses[0]
        and set(old.contains) <= set(new.contains)
        and old.json in (None, new.json)
    )


def _of_files(old: Fingerprint, new: Fingerprint, before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    for path, sha256 in new.files.items():
        if _is_loaded_unasked(path) and sha256 and path not in old.files and any(old.files.values()):
            yield f"{path} is new, and can change what the tests do"
    for path, sha256 in old.files.items():
        if sha256 is None or new.files.get(path) == sha256:
            continue
        if not new.files.get(path):
            yield f"{path} is no longer part of it"
        elif path not in before or path not in after or has_unreadable_tests(path):
            yield f"{path} changed, and cannot be compared"
        elif (added := _added_lines(before[path], after[path])) is None:
            yield f"lines of {path} were altered or removed"
        elif escape := next((each for each in added if _bypasses(path, each, before[path])), None):
            yield f"{path} gains a line that may bypass others: {escape.strip()[:100]}"
        elif not after[path].startswith(before[path].rstrip()) and any(
            re.match(r"\s*[\w.]+ *=", each) for each in added
        ):
            yield f"{path} gains an assignment among its old lines"


def _is_loaded_unasked(path: str) -> bool:
    return bool((suites := suites_of(path)) and is_named(path, suites.implicit_files))


def _bypasses(path: str, line: str, old_text: str) -> bool:
    if suite_pattern(lambda each: each.bypasses, _BYPASSES, re.IGNORECASE).search(line):
        return True
    if (suites := suites_of(path)) and re.search(suites.skip, line):
        return True
    # A second definition of a name takes the place of the first.
    defined = re.match(r"\s*((?:def|class|function) \w+)", line)
    return bool(defined and re.search(rf"\b{defined[1]}\b", old_text))


def _added_lines(before: str, after: str) -> list[str] | None:
    """None unless every old line is still there, in order."""
    kept = [line.rstrip() for line in reversed(before.splitlines()) if line.strip()]
    added = []
    for line in map(str.rstrip, after.splitlines()):
        if kept and line == kept[-1]:
            kept.pop()
        elif line:
            added.append(line)
    return None if kept else added
