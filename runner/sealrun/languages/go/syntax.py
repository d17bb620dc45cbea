"""The nodes of Go's grammar."""

from sealrun.languages.topics.syntax import Syntax

SYNTAX = Syntax(
    layout=("empty_statement",),
    calls={"call_expression": ("function",)},
    literals=("interpreted_string_literal", "raw_string_literal", "rune_literal"),
    numbers=("int_literal", "float_literal"),
    lists=("argument_list",),
    unit_constants=r"time\.(?:Nano|Micro|Milli)?(?:[Ss]econd|Minute|Hour)\b",
    # A struct's tags.
    metadata="`",
)
