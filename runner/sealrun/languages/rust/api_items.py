"""The symbols of one Rust item: itself, and its fields, variants or methods."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sealrun.languages.rust import syntax
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import ANY_TYPE, Parameter, Symbol, at, type_text
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

KINDS = {
    "function_item": "function",
    "function_signature_item": "function",
    "struct_item": "struct",
    "union_item": "union",
    "enum_item": "enum",
    "trait_item": "trait",
    "type_item": "type",
    "associated_type": "type",
    "const_item": "constant",
    "static_item": "constant",
}


def is_public(node: "Node") -> bool:
    return any(text_of(each) == "pub" for each in children(node, "visibility_modifier"))


def attributes(node: "Node") -> str:
    return " ".join(map(text_of, syntax.attributes(node)))


def is_hidden(node: "Node") -> bool:
    return bool(re.search(r"doc\(hidden\)|cfg\((all\()?test\b", attributes(node)))


def bare_name(written: str) -> str:
    return re.sub(r"(?s)<.*", "", written).rpartition("::")[2].strip()


def item_symbols(file: SourceFile, node: "Node", owner: str = "") -> Iterator[Symbol]:
    name = "::".join(filter(None, [owner, field_text(node, "name")]))
    symbol = Symbol("", name, KINDS[node.type], at(file, node), owner=owner)
    if symbol.kind == "function":
        yield _function(symbol, node)
        return
    yield replace(symbol, type=_plain(node.child_by_field_name("type"), node)) if symbol.kind == "constant" else symbol
    for listed in re.findall(r"derive\(([^)]*)\)", attributes(node)):
        yield from (implementation(file, node, name, each) for each in listed.split(",") if each.strip())
    members = [each for each in children(node.child_by_field_name("body")) if not is_hidden(each)]
    fields = [each for each in members if each.type == "field_declaration"]
    exhaustive = "non_exhaustive" not in attributes(node)
    for member in members:
        inner = Symbol("", f"{name}::{field_text(member, 'name')}", "field", at(file, member), owner=name)
        if member.type == "enum_variant":
            holds = _plain(member.child_by_field_name("body"), node) or "nothing"
            yield replace(inner, kind="variant", type=holds, binds_users=exhaustive)
        elif member in fields and is_public(member):
            built_by_users = exhaustive and all(map(is_public, fields))
            yield replace(inner, type=_plain(member.child_by_field_name("type"), node), binds_users=built_by_users)
        elif member.type in KINDS:
            required = member.type in ("function_signature_item", "associated_type")
            sealed = "Sealed" in field_text(node, "bounds")
            yield from (replace(each, binds_users=required and not sealed) for each in item_symbols(file, member, name))


def impl_symbols(file: SourceFile, node: "Node") -> Iterator[Symbol]:
    owner = bare_name(field_text(node, "type"))
    if trait := field_text(node, "trait"):
        yield implementation(file, node, owner, trait)
    for member in () if trait else children(node.child_by_field_name("body"), *KINDS):
        if is_public(member) and not is_hidden(member):
            yield from item_symbols(file, member, owner)


def implementation(file: SourceFile, node: "Node", owner: str, trait: str) -> Symbol:
    return Symbol("", f"{owner} as {bare_name(trait)}", "implementation", at(file, node), owner=owner)


def _function(symbol: Symbol, node: "Node") -> Symbol:
    parameters = []
    for each in children(node.child_by_field_name("parameters"), "parameter", "self_parameter"):
        if each.type == "self_parameter":
            parameters.append(Parameter("self", type=_plain(each, node).removeprefix("mut ")))
        else:
            parameters.append(
                Parameter(field_text(each, "pattern"), type=_plain(each.child_by_field_name("type"), node))
            )
    returns = _plain(node.child_by_field_name("return_type"), node).replace("Self", symbol.owner) or "()"
    modifiers = " ".join(map(text_of, children(node, "function_modifiers"))).split()
    kind = " ".join([*(each for each in modifiers if each == "async"), "method" if symbol.owner else "function"])
    return replace(symbol, kind=kind, parameters=tuple(parameters), type=returns)


def _plain(node: "Node | None", item: "Node") -> str:
    """A type without its paths and lifetimes, for comparison. A generic type may accept anything."""
    text = re.sub(r"\w*::\b|\bdyn |#\[[^\]]*\] ?", "", type_text(node))
    text = re.sub(r"'\w+(, | )?", "", text).replace("<>", "")
    generics = re.findall(r"[<,] ?([A-Z]\w*)", field_text(item, "type_parameters"))
    return ANY_TYPE if "impl " in text or set(generics) & set(re.findall(r"\w+", text)) else text
