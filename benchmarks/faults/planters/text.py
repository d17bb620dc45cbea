"""Faults that suit any language."""

from collections.abc import Iterator

from benchmarks.faults.planters.site import Change, Planter, Site

README = r"^README(\.\w+)?$"
GENERATED = r"^(<!-- (auto|begin|start)\w*[: ].*-->|.*Code generated .* DO NOT EDIT.*)\n"


def _generated(site: Site) -> Iterator[Change]:
    yield from site.replace(site.files(r"\.(md|go)$"), GENERATED, r"\g<0>// planted\n")


PLANTERS: dict[str, Planter] = {
    "whitespace": lambda site: site.append(site.files(README), "\nA planted line. \n"),
    "final-newline": lambda site: site.append(site.files(README), "\nA planted line."),
    "spelling": lambda site: site.append(site.files(README), "\nYou will recieve a planted line.\n"),
    "generated": _generated,
}
