"""Python's complexity and language server."""

from sealrun.languages.topics.analysis import Analysis, LanguageServer

ANALYSIS = Analysis(complexity=True, language_server=LanguageServer("pyright", "1.1.414"))
