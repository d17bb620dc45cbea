"""Java's complexity."""

from sealrun.languages.topics.analysis import Analysis

ANALYSIS = Analysis(complexity=True)
