"""The nodes of Ruby's grammar."""

from sealrun.languages.topics.syntax import Syntax

SYNTAX = Syntax(
    layout=("empty_statement",),
    calls={"call": ("receiver", "method")},
    constructors=("initialize",),
    literals=("regex",),
    strings=("string",),
    string_contents=("string_content",),
    keyed=("pair",),
    numbers=("integer", "float"),
    reflowed=("heredoc_content",),
    lists=("argument_list",),
)
