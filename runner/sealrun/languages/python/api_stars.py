"""Estimates the cost of expanding `from module import *`, which copies every name along each chain of imports."""

import ast
from collections.abc import Mapping
from pathlib import PurePosixPath

from sealrun.model import regex as re

_MOST_WORK = 300_000
_PER_LINK = 1.25
_STAR = re.compile(r"(?m)^[ \t]*from[ \t]+(\.*)[ \t]*([\w.]*)[ \t]+import[ \t]*\*")


def unfolds_too_far(sources: Mapping[PurePosixPath, str]) -> bool:
    """`sources` are valid modules, by their paths from the folder that holds their package."""
    modules = {tuple(path.with_suffix("").parts[: -1 if path.stem == "__init__" else None]): path for path in sources}
    starred = {
        path: [
            modules[name]
            for dots, dotted in _STAR.findall(text)
            if (name := (*(path.parts[: -len(dots)] if dots else ()), *filter(None, dotted.split(".")))) in modules
        ]
        for path, text in sources.items()
    }
    costs: dict[PurePosixPath, float] = {}

    def cost(path: PurePosixPath) -> float:
        if path not in costs:
            costs[path] = len(ast.parse(sources[path]).body)
            costs[path] += _PER_LINK * sum(map(cost, starred[path]))
        return costs[path]

    return sum(cost(other) for others in starred.values() for other in others) > _MOST_WORK
