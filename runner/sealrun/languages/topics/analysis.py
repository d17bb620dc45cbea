"""The topic `analysis`: the checks that read a language's code without running it.

`languages/NAME/analysis.py` defines `ANALYSIS = Analysis(...)`. Both checks take their files from `Sources.suffixes`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class LanguageServer:
    # Its folder under `images/`. `images/pygls/ask_language_server.py` starts it by the same name.
    name: str
    version: str
    # The language's files that it cannot read.
    skipped_suffixes: tuple[str, ...] = ()
    # The code may import what the build writes, so the server starts from the build's workspace.
    needs_build: bool = False


@dataclass(frozen=True, kw_only=True)
class Analysis:
    # Whether lizard, which measures complexity, reads the language.
    complexity: bool = False
    # A caveat to show beside its complexity figures.
    complexity_note: str = ""
    # Asked for diagnostics on the changed files.
    language_server: LanguageServer | None = None
