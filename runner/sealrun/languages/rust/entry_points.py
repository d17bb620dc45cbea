"""Routes in axum, Actix and Rocket, and flags in clap."""

from collections.abc import Iterator

from sealrun.languages.entry_points import METHODS, Call, calls_in, entry_symbols, known_methods
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Symbol
from sealrun.model import regex as re
from sealrun.source.syntax import field_text


def entry_points(file: SourceFile) -> Iterator[Symbol]:
    for call in calls_in(file, "call_expression", "attribute"):
        yield from entry_symbols(call.line, _routes(call), _flags(call))


def _routes(call: Call) -> list[str]:
    if call.node.type == "attribute":
        declares = call.has_route_path or call.first == "" or (call.name.upper() in METHODS and not call.arguments)
    else:
        declares = call.has_route_path and call.takes_handler
    if not (declares and call.is_router):
        return []
    # As in `route("/users", get(list).post(create))`.
    return call.routes(known_methods(re.findall(r"\b([a-z]+)\(", call.arguments_text)))


def _flags(call: Call) -> Iterator[str]:
    if call.name == "long" and call.first:
        yield f"--{call.first}"
    elif call.name in ("arg", "clap", "structopt") and (
        long := re.search(r'\blong\b(?: ?= ?"(.*?)")?', call.arguments_text)
    ):
        field = call.node.parent
        while field and field.type != "field_declaration":
            field = field.next_named_sibling
        if name := long[1] or (field and field_text(field, "name").replace("_", "-")):
            yield f"--{name}"
