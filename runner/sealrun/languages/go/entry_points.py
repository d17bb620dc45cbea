"""Routes in net/http and the usual routers, and flags in the flag and pflag packages."""

from collections.abc import Iterator

from sealrun.languages.entry_points import calls_in, entry_symbols
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Symbol
from sealrun.model import regex as re

_FLAG = re.compile(r"(?i)(flags?(et|\(\))?|^fs|^f)\.(String|Bool|U?Int|Float|Duration|Var|Func|Text|Count|IP)\w*$")


def entry_points(file: SourceFile) -> Iterator[Symbol]:
    for call in calls_in(file, "call_expression"):
        routes = call.routes() if call.is_router and call.has_route_path and call.takes_handler else []
        flags = [f"--{each}" for each in call.strings[:1] if _FLAG.search(call.callee)]
        yield from entry_symbols(call.line, routes, flags)
