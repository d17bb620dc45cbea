"""Routes in Rails and Sinatra, and flags in OptionParser."""

from collections.abc import Iterator

from sealrun.languages.entry_points import calls_in, entry_symbols
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Symbol
from sealrun.model import regex as re


def entry_points(file: SourceFile) -> Iterator[Symbol]:
    is_route_table = bool(re.search(r"(^|/)routes\.rb$", file.path))
    for call in calls_in(file, "call"):
        declares = call.first is not None if is_route_table else call.has_route_path and call.takes_handler
        yield from entry_symbols(call.line, call.routes() if declares and call.is_router else [], call.option_flags())
