import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.ci.expressions import (
    UNKNOWN,
    ExpressionError,
    Partial,
    Scope,
    evaluate,
    holds,
    interpolate,
    references,
    render,
    truthy,
    validate,
)
from sealrun.model.ci import literal

SCOPE = Scope(
    {
        "matrix": {"OS": "Linux", "python": 3.1, "tools": [{"name": "tox", "tags": ["a", "b"]}, {"name": "nox"}]},
        "steps": Partial({"done": {"outcome": "success"}}),
        "needs": {"a": {"result": "failure"}, "b": UNKNOWN},
    }
)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("MATRIX.os == 'LINUX'", True),
        ("matrix.absent == false", True),
        ("'false' == false", False),
        ("'3.10' == matrix.python", True),
        ("'3.9' < '3.10'", False),
        ("' 0x1F ' == 31", True),
        ("NaN != NaN", True),
        ("fromJSON('[]') == fromJSON('[]')", False),
        ("matrix.tools == matrix.tools", True),
        ("1 < 2 == true && !0", True),
        ("'' || 0 || 'last'", "last"),
        ("'it''s ''x'''", "it's 'x'"),
        ("matrix.tools.*.name", ["tox", "nox"]),
        ("matrix.tools[*].tags.*", ["a", "b"]),
        ("matrix.tools[1.9]['NAME']", "nox"),
        ("matrix.tools[-1]", None),
        ("contains(matrix.tools.*.name, 'TOX')", True),
        ("contains(matrix.tools.*.name, 'to')", False),
        ("startsWith(matrix.python, 3) && endsWith('Straße', 'SSE')", False),
        ("format('{{{0}}} {1} {2} {3}', 1.0, 1e21, null, matrix)", "{1} 1E+21  Object"),
        ("join(fromJSON('[1, true, null]'), '-')", "1-true-"),
        ("toJSON(matrix.tools[1])", '{\n  "name": "nox"\n}'),
        ("""fromJSON('{a: [''x'', "y,]",],}')""", {"a": ["x", "y,]"]}),
        ("case(false, fromJSON(''), 1 == 1, 'second', 'default')", "second"),
        ("false && fromJSON('')", False),
        ("false && steps.later.outcome", False),
        ("steps.done.outcome", "success"),
        ("contains(needs.*.result, 'failure')", True),
        ("(steps.later.outcome && false) || 'settled'", "settled"),
        ("contains(needs.*.result, 'cancelled')", UNKNOWN),
        ("steps.later.outcome == 'x'", UNKNOWN),
        ("steps.*.outcome", UNKNOWN),
        ("toJSON(needs)", UNKNOWN),
        ("steps.later.outcome || 'x'", UNKNOWN),
        ("hashFiles('*.lock')", UNKNOWN),
    ],
)
def test_values(expression, expected):
    value = evaluate(expression, SCOPE)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ('a == "b"', "single quotes"),
        ("a = b", "unexpected `=`"),
        ("(1", "unexpected end"),
        ("'open", "unexpected"),
        ("lower('A')", "no function `lower`"),
        ("contains(1)", "too few"),
        ("case(true, 1, false, 2)", "odd number"),
        ("case('yes', 1, 2)", "true or false"),
        ("format('{1}', 0)", "more arguments"),
        ("fromJSON('')", "not JSON"),
        ("fromJSON('" + "[" * 5000 + "]" * 5000 + "')", "fromJSON"),
        ("!" * 60 + "a", "50 levels"),
        ("(" * 5000 + "1" + ")" * 5000, "50 levels"),
        ("1 == " * 60 + "1", "50 levels"),
        ("'" + "x" * 21_000 + "'", "longer than"),
        ("format('{0}{0}{0}{0}{0}{0}{0}{0}', " * 20 + "'x'" + ")" * 20, "more than"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_their_cause(expression, cause):
    with pytest.raises(ExpressionError, match=cause):
        evaluate(expression, SCOPE)


def test_templates():
    assert interpolate("${{ matrix.python }}", SCOPE) == 3.1
    assert interpolate("py${{ matrix.python }} ${{ '}}' }}", SCOPE) == "py3.1 }}"
    assert interpolate("a ${{ needs.b }}", SCOPE) is UNKNOWN
    assert render("a ${{ needs.b }}", SCOPE) is None
    assert render("a ${{ needs.b }}", SCOPE, "?") == "a ?"
    assert render("${{ hashFiles('a', 'b') }}", Scope({}, hash_files="+".join)) == "a+b"
    with pytest.raises(ExpressionError, match="not closed"):
        render("${{ a }", SCOPE)


@pytest.mark.parametrize(
    ("condition", "results"),
    [
        ("", (True, False, False)),
        ("matrix.os", (True, False, False)),
        ("${{ always() }}", (True, True, True)),
        ("failure()", (False, True, False)),
        ("!cancelled() && needs.b.result == 'success'", (None, None, None)),
        ("needs.b.result && false", (False, False, False)),
        ("needs.b.result || true", (True, False, False)),
        ("${{ false }} && ${{ false }}", (True, False, False)),
    ],
)
def test_conditions_after_success_failure_and_a_skip(condition, results):
    assert tuple(holds(condition, Scope(SCOPE.contexts, each)) for each in ("success", "failure", "skipped")) == results


def test_references():
    assert references("${{ Needs.A.outputs['X'] }} ${{ env[matrix.key].z }}") == {
        ("needs", "a", "outputs", "x"),
        ("env",),
        ("matrix", "key"),
    }
    assert references("always() && needs.*.result", condition=True) == {("always()",), ("needs",)}
    assert references("needs.a") == set()
    with pytest.raises(ExpressionError, match="`secrets` is not available"):
        validate("${{ format('{0}', secrets.a) }}", {"github"})


@given(st.text("${}' a\n", max_size=20))
def test_a_literal_gives_its_text(text):
    assert render(literal(text), SCOPE) == text


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.text(max_size=5),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
        max_leaves=8,
    )
)
def test_json_is_that_of_the_standard_library(value):
    assert evaluate("toJSON(a)", Scope({"a": value})) == json.dumps(value, indent=2, ensure_ascii=False)
    assert evaluate("fromJSON(toJSON(a))", Scope({"a": value})) == value


@given(
    st.recursive(
        st.sampled_from(["u", "u.x", "0", "'a'", "true", "null"]),
        lambda inner: (
            st.builds("({} {} {})".format, inner, st.sampled_from(["&&", "||", "==", "<"]), inner)
            | st.builds("!{}".format, inner)
            | st.builds("contains({}, {})".format, inner, inner)
        ),
        max_leaves=8,
    ),
    st.sampled_from([None, "", "a", 1, {"x": "a"}, ["a"]]),
)
def test_what_is_settled_early_holds_for_any_later_value(expression, later):
    early = holds(expression, Scope({"u": UNKNOWN}))
    assert early in (None, truthy(evaluate(expression, Scope({"u": later}))))


@given(st.lists(st.sampled_from([*"()[].,*!'<-1 ", "&&", "==", "matrix", "join", "format", "fromJSON"]), max_size=9))
def test_nonsense_has_a_json_value_or_a_clear_error(parts):
    with contextlib.suppress(ExpressionError):
        assert isinstance(evaluate("".join(parts), SCOPE), type(None) | bool | float | str | list | dict)
