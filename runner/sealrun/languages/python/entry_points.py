"""Routes in Flask, FastAPI and Django, and flags in argparse, optparse and Click."""

from collections.abc import Iterator

from sealrun.languages.entry_points import ANY, METHODS, Call, calls_in, entry_symbols, known_methods
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Symbol
from sealrun.model import regex as re


def entry_points(file: SourceFile) -> Iterator[Symbol]:
    for call in calls_in(file, "call"):
        yield from entry_symbols(call.line, _routes(call), call.option_flags())


def _routes(call: Call) -> list[str]:
    if call.first is None:
        return call.routes() if call.is_decorator and call.name.upper() in METHODS and not call.arguments else []
    if re.search(r"(^|/)urls\.py$", call.file.path):
        declares = call.is_router or call.name in ("path", "re_path")
    else:
        declares = call.is_decorator and call.is_router and (call.has_route_path or not call.first)
    # Flask's `route` takes only GET unless it says otherwise.
    return call.routes(known_methods(call.named_methods, "GET" if call.name == "route" else ANY)) if declares else []
