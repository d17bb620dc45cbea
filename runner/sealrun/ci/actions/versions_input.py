"""Has a set-up action take another version than the one that the workflow gives it."""

from collections.abc import Mapping

_INPUTS = {"rust": "toolchain"}


def with_versions(inputs: Mapping[str, str], versions: Mapping[str, str]) -> dict[str, str]:
    """`versions` are by stack."""
    names = {_INPUTS.get(stack, f"{stack}-version"): version for stack, version in versions.items()}
    return {name: value for name, value in inputs.items() if name.removesuffix("-file") not in names} | names
