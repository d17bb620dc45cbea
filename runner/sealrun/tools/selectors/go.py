"""Selects tests in `go test`."""

from collections.abc import Sequence

from sealrun.model import regex as re
from sealrun.tools.files import folder_of
from sealrun.tools.selectors.base import Invocation, Pick, any_of, dropping, operands

_GO_TEST = re.compile(r"^func ((?:Test(?!Main\b)|Example|Fuzz)\w*)", re.MULTILINE)
_GO_VALUED = ("-coverpkg", "-coverprofile", "-o", "-exec", "-modfile", "-outputdir")


def go_test(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not all(each.file.endswith("_test.go") for each in picks if each.file) or "-args" in found.call.argv:
        return None
    names = [
        name for each in picks for name in ([each.title] if each.name else _GO_TEST.findall(found.tree.text(each.file)))
    ]
    if not names:
        return None
    call = found.call.without(valued=("-run",))
    packages = list(dict.fromkeys(f"./{folder_of(path)}".removesuffix("/.") for path in found.files(picks)))
    listed = [
        at for at in operands(call, _GO_VALUED, 2) if call.argv[at].startswith((".", "$")) or "..." in call.argv[at]
    ]
    return found.command(dropping(call, listed) if packages else call, f"-run=^{any_of(names)}$", *packages)
