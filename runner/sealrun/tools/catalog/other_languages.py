"""Tools of C, PHP and .NET. These languages have no default checks, and run only through their CI."""

from collections.abc import Iterator

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call
from sealrun.tools.catalog import late
from sealrun.tools.output.record import Output
from sealrun.tools.record import Tool

_NAMES_A_COMPILER = re.compile(r"(?:CC|CXX|FC|-DCMAKE_(?:C|CXX|Fortran)_COMPILER(?::\w+)?)=(.*)")


def _compilers_and_generator(call: Call) -> Iterator[str]:
    settings = [*call.arguments, *(f"{name}={call.env[name]}" for name in ("CC", "CXX", "FC") if name in call.env)]
    for found in filter(None, map(_NAMES_A_COMPILER.fullmatch, settings)):
        yield from (word.rpartition("/")[2] for word in found[1].split())
    if call.name == "meson" or any(word.removeprefix("-G").startswith("Ninja") for word in call.arguments):
        yield "ninja"


TOOLS = (
    Tool(
        "cmake", starts=_compilers_and_generator, output=Output(check_cause=late("output.other_languages:check_cause"))
    ),
    Tool("meson", guesses_goals=True, starts=_compilers_and_generator),
    Tool(
        "ctest",
        kind=Kind.TESTS,
        online=True,
        output=Output(
            summaries=(
                r"^\d+% tests passed(?:, (?P<tally>\d+ tests failed))? out of (?P<total>\d+)$",
                r"^No tests were found!!!(?P<tally>)",
            ),
            failed_tests=(r"^\t *\d+ - (\S+) \((?:Failed|Timeout|Not Run|SEGFAULT|ILLEGAL|Subprocess aborted)\)",),
        ),
    ),
    Tool(
        "composer",
        valued=("-d", "--working-dir"),
        installs="install|i|update|u|upgrade|require|remove|reinstall|global (?:require|update|install)",
        describes="config|diagnose",
    ),
    Tool(
        "phpunit",
        output=Output(
            summaries=(
                r"^OK \((?P<total>\d+) tests?, \d+ assertions?\)(?P<tally>)",
                r"^Tests: (?P<total>\d+), Assertions: \d+(?P<words_first>.*)\.$",
                r"^No tests executed!(?P<tally>)",
            )
        ),
    ),
    Tool(
        "dotnet",
        guesses_goals=True,
        installs="restore|(?:tool|workload) (?:install|restore|update)",
        describes="--info|--list-(?:sdks|runtimes)",
        publishes="dotnet nuget push",
        output=Output(
            findings=(
                r"^ *(?P<path>[^\s(]+)\((?P<line>\d+),\d+\): (?P<severity>error|warning) "
                r"(?P<rule>(?:CS|FS|BC|CA|IDE)\d+): (?P<message>.*?)(?: \[[^\[\]]*\])?$",
            ),
            summaries=(
                r"^(?:Passed|Failed|Skipped)! +- (?P<words_first>Failed: +\d+, Passed: +\d+, Skipped: +\d+), Total:",
                r"^No test (?:is available in|matches the given testcase filter) (?P<tally>)",
            ),
        ),
    ),
)
