"""Overrides the version in a set-up action's inputs, for --matrix and `toolchains` in the configuration."""

from collections.abc import Mapping

_INPUTS = {"rust": "toolchain"}


def with_versions(inputs: Mapping[str, str], versions: Mapping[str, str]) -> dict[str, str]:
    """`versions` maps a language to its version. An input that names a version file for it is dropped."""
    names = {_INPUTS.get(language, f"{language}-version"): version for language, version in versions.items()}
    return {name: value for name, value in inputs.items() if name.removesuffix("-file") not in names} | names
