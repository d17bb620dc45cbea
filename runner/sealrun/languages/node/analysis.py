"""Node's complexity and language server."""

from sealrun.languages.topics.analysis import Analysis, LanguageServer

ANALYSIS = Analysis(
    complexity=True,
    language_server=LanguageServer(
        "typescript-language-server", "6.1.0", skipped_suffixes=(".vue", ".svelte"), needs_build=True
    ),
)
