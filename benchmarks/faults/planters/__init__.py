"""Changes that break what a step guards. Each planter offers candidates, and the by-hand run decides."""

from collections.abc import Iterator

from benchmarks.faults.planters import go, node, python, ruby, rust, text
from benchmarks.faults.planters.site import Change, Site

LANGUAGES = {"python": python, "node": node, "go": go, "rust": rust, "ruby": ruby}


def candidates(language: str, kind: str, site: Site) -> Iterator[Change]:
    planters = text.PLANTERS | (LANGUAGES[language].PLANTERS if language in LANGUAGES else {})
    return planters[kind](site) if kind in planters else iter(())
