"""Reads Surefire's and Failsafe's XML as `hooks/maven-reports.awk` copies it, and what Gradle's hook writes."""

from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.reported_tests import Case, CaseOutcome
from sealrun.tools.reporters.junit import read_testcases
from sealrun.tools.reporters.lines import read_lines
from sealrun.tools.reporters.wrapping import STARTED, in_project

# What a parameter's `toString` may hold: an object's hash, a lambda's address, a temporary folder or a random UUID.
_CHANGING = re.compile(
    r"(\$\$Lambda)[$\d]*/(?:0x)?[0-9a-f]+|([\w;]@)[0-9a-f]{4,8}\b|(/tmp/[A-Za-z_.-]*)\d{6,}"
    r"|()\b[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}\b"
)


def read_maven_report(report: bytes) -> list[Case]:
    if report == STARTED:
        return []
    first, _, rest = report.partition(b"\n")
    second, _, xml = rest.partition(b"\n")
    module, source = in_project(first.decode(errors="replace").removeprefix("module ")), second.decode(errors="replace")
    found = read_testcases(xml)
    if module is None:
        return []
    cases = []
    for each in found:
        test, owner = each.attributes.get("name", ""), each.attributes.get("classname", "")
        is_in_source = source.rpartition(".")[0].endswith("/" + owner.partition("$")[0].replace(".", "/"))
        # A class that is skipped as a whole, or whose set-up fails, has a case with no name.
        full_name = f"{module}{'::' * bool(module)}{owner}{'.' * bool(test)}{test}"
        cases.append(Case(_stable(full_name), each.outcome, _method(test), source if is_in_source else ""))
    return cases


def read_gradle_report(report: bytes) -> list[Case]:
    """A plugin may run a failed test again, in the same task."""
    cases: list[Case] = []
    failed: dict[str, int] = {}
    for each in read_lines(report):
        case = replace(each, id=_stable(each.id.removesuffix("()")), name=_method(each.name))
        at = failed.pop(each.id, len(cases))
        cases[at : at + 1] = [case]
        if case.outcome is CaseOutcome.FAILED:
            failed[each.id] = at
    return cases


def _stable(test: str) -> str:
    return _CHANGING.sub(lambda found: f"{found[1] or found[2] or found[3] or ''}*", test)


def _method(test: str) -> str:
    return str(re.split(r"[(\[{]", test, maxsplit=1)[0])
