"""Whether one script still does all that another did. It errs towards no, which costs only an approval."""

from collections.abc import Iterator

from sealrun.model import regex as re

Words = tuple[str, ...]
# With one of these, a line's status may not be its first command's.
_OPERATORS = re.compile(r"[|;`]|\$\(|(?:^|[^>&])&(?:[^>&]|$)")
# After one of these, a line may not run, or its failure may not count.
_CONTROL = re.compile(
    r"^(?:if|elif|else|case|for|while|until|function|trap|alias|eval|set \+\w*[eo]\w*|cd|pushd)\b"
    r"|^[({]|\b(?:exit|return|exec)\b|<<|\(\)|\bPATH="
)
_LENIENT_FLAG = re.compile(
    r"--?(?:[\w.]+[-.])?(?:exit|ignore|exclude|disable|skip|allow|no-(?:fail|error|strict|verify|run)|fail-under|fail-on"
    r"|cov-fail|no-cov|fix|write|dry-run|if-present|help|version|config|select|max-|cap-lints|D[\w.]*(?:skip|ignore))"
    r"|-[hAcwi]$|-fn$|--\S*=false$",
    re.IGNORECASE,
)
_VERSION = re.compile(r"(?:==|@)(?:v?\d[\w.*+-]*|[0-9a-f]{40}|latest|main|master)$")
_SAYS = ("echo", "printf")


def demands(script: str) -> list[Words]:
    """Its commands, less those that only install or print."""
    found = [words for line in _lines(script) for words in _commands(line)]
    return [each for each in found if not _is_incidental(each)] or found


def offers(script: str, earlier: str) -> list[Words]:
    """Its commands that are sure to count as they did in `earlier`: those before any control flow that is new."""
    known, found = set(_lines(earlier)), list[Words]()
    for line in _lines(script):
        if line not in known and _CONTROL.search(line):
            break
        found += _commands(line)
    return found


def is_plain(script: str) -> bool:
    """Whether nothing in it could hide a command's failure."""
    return not any("||" in line or line.startswith(("set +e", "trap ", "exit 0")) for line in _lines(script))


def extends(words: Words, earlier: Words, *, any_launcher: bool) -> bool:
    """Whether it is the earlier command with more arguments, none of which is known to make a tool more lenient."""
    if words == earlier:
        return True
    if not (any_launcher or words[0] == earlier[0]) or words[0] in ("!", ":", "true", *_SAYS):
        return False
    added, at = [], 0
    for word in words:
        if at < len(earlier) and word == earlier[at]:
            at += 1
        else:
            added.append(word)
    return at == len(earlier) and not any(_OPERATORS.search(each) or _LENIENT_FLAG.match(each) for each in added)


def _lines(script: str) -> Iterator[str]:
    lines = (" ".join(line.split()) for line in script.replace("\\\n", " ").split("\n"))
    return (line for line in lines if line and not line.startswith("#"))


def _commands(line: str) -> Iterator[Words]:
    for command in [line] if _OPERATORS.search(line) else line.split(" && "):
        if words := tuple(_VERSION.sub("", each) for each in command.split()):
            yield words


def _is_incidental(words: Words) -> bool:
    plain = not any(each == "&&" or _OPERATORS.search(each) for each in words)
    return plain and (words[0] in _SAYS or "install" in words[1:4])
