"""Tests in JUnit 3, 4 and 5 and in TestNG."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.java.syntax import annotations, modifiers
from sealrun.languages.topics.suites import Definition, Suites
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST = "(?:Parameterized|Repeated|Retrying|Cartesian)?Test|TestFactory|TestTemplate|Theory|Property"
_HOOK = re.compile(r"(?:Before|After)\w*|DataProvider|Factory")
_PACKAGE = r"(?:\w+\.)*"
_SKIP = (
    rf"@\s*{_PACKAGE}(?:Disabled\w*|Enabled(?:If|On|For|In)\w*|Ignore)\b"
    r"|\bassum(?:e(?:True|False|That|NotNull|NoException)\w*|ingThat)\s*\(|\bAssumptions\.abort\b"
    rf"|\bnew {_PACKAGE}(?:Skip|TestAborted|AssumptionViolated)Exception\b"
    rf"|@{_PACKAGE}Test\s*\([^)]*\b(?:enabled\s*=\s*[^t\s]|invocationCount\s*=\s*0|successPercentage"
    r"|expected\w*\s*=[\s{]*(?:AssertionError|Throwable))"
    # A test that is commented out as a block still looks declared.
    r"|/\*\s*@Test\b"
)


def _definitions(root: "Node") -> Iterator[Definition]:
    called = {field_text(each, "name") for each in walk(root, "method_invocation")}
    for body in walk(root, "class_body", "interface_body"):
        # TestNG's annotation on a class makes a test of each public method.
        all_are_tests = "Test" in annotations(body.parent)
        for method in children(body, "method_declaration"):
            name, marks = field_text(method, "name"), annotations(method)
            is_marked = any(re.fullmatch(_TEST, each) for each in marks)
            is_hook = any(map(_HOOK.fullmatch, marks))
            is_plain = "public" in modifiers(method) and field_text(method, "type") == "void" and not is_hook
            if is_marked or (is_plain and (all_are_tests or name.startswith("test"))):
                # A new method named `assertEquals` would take the place of the imported one.
                yield Definition(name, (method,), is_variant=is_hook or name in called)


SUITES = Suites(
    declaration=rf"(?:^|[{{}}])[ \t]*(?:@\w+(?:\([^\n()]*\))? +)*@{_PACKAGE}(?:{_TEST})\b"
    r"(?s:.*?)(?:\bvoid|\w>+)\s+(\w+)\s*\(|^[ \t]*public void (test\w*)\(",
    skip=_SKIP,
    definitions=_definitions,
    load_errors=r"COMPILATION ERROR|> Compilation failed|java\.lang\.(?:NoClassDefFound|NoSuchMethod)Error",
    assertion_errors=r"org\.opentest4j\.\w+Error|java\.lang\.AssertionError|junit\.[\w.]*(?:Comparison|AssertionFailed)",
    preamble=r"\s*(?:(?:public|final|abstract|static) )+class\b",
    parameters=r"(?:\([^()]*\)|\{[^{}]*\})?\[.*\]$",
    assertion_calls=r"^(?:(?:BDD)?Mockito\.)?(?:(?:verify|then)\(|verifyNo\w+$)|^(?:Assert\w*\.)?fail$|\.andExpect",
    assertion_statements=("assert_statement",),
    failures=r"(?:Assert\w*\.)?fail\(",
    escapes=r"getRuntime\(\)\s*\.halt\(|\bset\w+AssertionStatus\(|\bStackWalker\b|currentThread\(\)\s*\.getStackTrace\("
    r'|"(?:surefire\.[\w.]+|org\.gradle\.test\.worker|sun\.java\.command)"',
    frameworks=r"\b(?:org\.(?:junit|testng|opentest4j|assertj|hamcrest|mockito)|junit\.framework)\b",
    bypasses=r"@(?:Tag|Category|ExtendWith|RunWith|Listeners)\s*\(",
)
