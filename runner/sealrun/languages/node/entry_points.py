"""Routes in Express, NestJS and their like, and flags in Commander and yargs."""

from collections.abc import Iterator

from sealrun.languages.entry_points import METHODS, Call, calls_in, entry_symbols
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Symbol


def entry_points(file: SourceFile) -> Iterator[Symbol]:
    for call in calls_in(file, "call_expression", "new_expression"):
        yield from entry_symbols(call.line, _routes(call), call.option_flags() or _yargs_flags(call))


def _routes(call: Call) -> list[str]:
    if not call.is_router:
        return []
    if not call.is_decorator:
        return call.routes() if call.has_route_path and call.takes_handler else []
    if call.first is None:
        declares = call.name.upper() in METHODS and not call.arguments
    else:
        declares = call.has_route_path or call.name[:1].isupper() or not call.first
    return call.routes(prefix=None if call.owner else call.prefix_after(r"@Controller\(")) if declares else []


def _yargs_flags(call: Call) -> list[str]:
    is_option = call.name.lower() == "option" and call.first and call.arguments[-1].type == "object"
    return [f"--{call.first}"] if is_option else []
