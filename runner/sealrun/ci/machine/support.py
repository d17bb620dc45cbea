"""The languages' `machine` records, and the tables that combine them with what a runner has for no language."""

from collections.abc import Mapping
from functools import cache

from sealrun.languages.registry import records
from sealrun.languages.topics.machine import ActionRuntime, MachineSupport
from sealrun.tools import runner_programs


@cache
def supported() -> Mapping[str, MachineSupport]:
    return records("machine", MachineSupport)


@cache
def language_of_program() -> Mapping[str, str]:
    return {
        program: language
        for language, each in supported().items()
        for program in (*each.runner_programs, *each.dependent_programs)
    }


@cache
def language_of_package() -> Mapping[str, str]:
    return {package: language for language, each in supported().items() for package in each.packages}


@cache
def package_of_program() -> Mapping[str, str]:
    """Debian's packages. A program that a language claims comes from its toolchain instead."""
    return {name: package for name, package in runner_programs.PACKAGE_OF.items() if name not in language_of_program()}


@cache
def tool_of_program() -> Mapping[str, str]:
    """conda-forge's packages."""
    return runner_programs.TOOL_OF | {name: tool for each in supported().values() for name, tool in each.tools.items()}


@cache
def action_runtime() -> tuple[str, ActionRuntime]:
    """The language that runs JavaScript actions, and how."""
    return next((name, each.action_runtime) for name, each in supported().items() if each.action_runtime)
