"""Rust's complexity and language server."""

from sealrun.languages.topics.analysis import Analysis, LanguageServer

ANALYSIS = Analysis(complexity=True, language_server=LanguageServer("rust-analyzer", "1"))
