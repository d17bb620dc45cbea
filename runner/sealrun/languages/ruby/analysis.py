"""Ruby's complexity."""

from sealrun.languages.topics.analysis import Analysis

ANALYSIS = Analysis(
    complexity=True, complexity_note="Ruby's cognitive complexity is counted without the cost of nesting."
)
