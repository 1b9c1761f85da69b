"""What is concluded about operands with unknown parts, against trying values one by one."""

import operator
import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wouldrun.evaluator.questions import Question, guess, question_of, usual_results, values_for
from wouldrun.model.status import Operator
from wouldrun.rules.references import Unknown, joined, resolve
from wouldrun.rules.tasks.if_else import Result

X, Y, FULL = Unknown("", "x"), Unknown("", "y"), Unknown("", "full", never_empty=True)
OPERATORS = {each.symbol: each for each in Operator}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
symbols = st.sampled_from(sorted(OPERATORS))
operands = st.lists(st.sampled_from(["a", "b", "ab", "1", "2", X, Y, FULL]), max_size=4).map(joined)
values = st.fixed_dictionaries({each: st.text("ab12", min_size=each.never_empty, max_size=2) for each in (X, Y, FULL)})
more = settings(max_examples=max(settings().max_examples, 500))


def text_of(parts, known):
    return "".join(known.get(part, part) for part in parts)


def compared(left, symbol, right):
    if symbol not in ORDERS:
        return str((left == right) == (symbol == "==")).lower()
    with suppress(InvalidOperation):
        return str(ORDERS[symbol](Decimal(left), Decimal(right))).lower()
    return "not a number"


def usually(left, symbol, right):
    return compared(left, symbol, right).replace("not a number", "false")


@more
@given(operands, symbols, operands, values)
def test_the_plainest_form_has_the_result_of_the_comparison(left, symbol, right, known):
    asked = question_of(left, OPERATORS[symbol], right)
    if isinstance(asked, Question):
        asked = asked.given({unknown: joined([text]) for unknown, text in known.items()})
    assert asked == compared(text_of(left, known), symbol, text_of(right, known))


@given(operands, symbols, operands)
def test_a_comparison_and_its_mirror_image_are_one_question(left, symbol, right):
    mirrored = question_of(right, OPERATORS[MIRRORED.get(symbol, symbol)], left)
    assert left == right or question_of(left, OPERATORS[symbol], right) == mirrored


@more
@given(
    st.permutations([X, Y, FULL]),
    st.lists(st.text("ab", max_size=2), min_size=2, max_size=4),
    st.text("ab", max_size=6),
)
def test_a_pattern_is_open_just_when_some_values_make_it_the_text(unknowns, texts, text):
    parts = joined([texts[0], *(each for pair in zip(unknowns, texts[1:], strict=False) for each in pair)])
    pattern = "".join({X: ".*", Y: ".*", FULL: ".+"}.get(part, part) for part in parts)
    asked = question_of(parts, Operator.EQUAL_TO, joined([text]))
    if not re.fullmatch(pattern, text):
        assert (asked, question_of(parts, Operator.NOT_EQUAL, joined([text]))) == ("false", "true")
    elif FULL not in parts:
        assert text_of(parts, values_for({asked: Result.TRUE})) == text
    else:
        assert isinstance(asked, Question)


@pytest.mark.parametrize(
    ("left", "symbol", "right", "result"),
    [
        (("a", X), "==", ("b", Y), "false"),
        ((X, "a"), "!=", (Y, "b"), "true"),
        (("a", X, "b"), "==", ("a", X, "b"), "true"),
        (("v", X), ">", ("1",), "not a number"),
        ((X,), ">", ("1..2",), "not a number"),
    ],
)
def test_what_no_value_could_change_is_decided(left, symbol, right, result):
    assert question_of(left, OPERATORS[symbol], right) == result


def test_what_both_sides_share_is_no_part_of_the_question():
    bare = question_of((X,), Operator.EQUAL_TO, ("7",))
    assert question_of(("ab", X, "cd"), Operator.EQUAL_TO, ("ab7cd",)) == bare
    assert question_of((Y, "ab", X, "cd", Y), Operator.EQUAL_TO, (Y, "ab7cd", Y)) == bare


@pytest.mark.parametrize(("symbol", "result"), [(">", "false"), (">=", "true")])
def test_a_number_against_itself_has_one_result(symbol, result):
    asked = question_of((X,), OPERATORS[symbol], (X,))
    assert {asked.result(each) for each in ("-1", "0", "5")} == {result}


CONSTANTS = ["", "1", "1.0", "1.00", "2", "5", "other", "x"]
TRIED = [*CONSTANTS, "0", "1.000", "1.5", "2.0", "3", "5.0", "9", "word"]
comparisons = st.lists(st.tuples(symbols, st.sampled_from(CONSTANTS)), min_size=1, max_size=4, unique=True).map(
    lambda some: [(symbol, text) for symbol, text in some if symbol not in ORDERS or text[:1].isdigit()] or [("==", "")]
)


def questions_on(unknown, some):
    return [Question((unknown,), OPERATORS[symbol], joined([text])) for symbol, text in some]


@more
@given(comparisons, st.sampled_from([X, FULL]))
def test_the_results_that_go_together_are_those_that_numbers_and_the_constants_give(some, unknown):
    found = usual_results(questions_on(unknown, some))
    assert all(results == tuple(usually(value, *each) for each in some) for results, value in found.items())
    assert unknown is X or "" not in found.values()
    # A word that is none of the constants counts only where no number is compared.
    words = [text for _, text in some] + ["word"] * (not any(text[:1].isdigit() for _, text in some))
    for value in (each for each in TRIED if (each[:1].isdigit() or each in words) and (each or unknown is X)):
        results = tuple(compared(value, *each) for each in some)
        assert tuple(usually(value, *each) for each in some) in found
        # A value that fails no condition is preferred, since its command shows the point.
        assert "not a number" in results or results == tuple(compared(found[results], *each) for each in some)


@given(comparisons)
def test_a_guess_is_true_unless_the_earlier_guesses_rule_that_out(some):
    settled = {}
    for count, question in enumerate(questions_on(X, some), 1):
        wanted = (*settled.values(), "true")
        is_possible = any(wanted == tuple(usually(value, *each) for each in some[:count]) for value in TRIED)
        settled[question] = guess(question, settled)
        assert settled[question] == str(is_possible).lower()


@pytest.mark.parametrize("wanted", list(product(["true", "false"], repeat=3)))
def test_values_are_found_for_related_conditions_unless_there_are_none(wanted):
    sides = [((X,), (Y,)), ((Y,), ("5",)), ((X,), ("5",))]
    found = values_for(
        {question_of(a, Operator.GREATER_THAN, b): Result(each) for (a, b), each in zip(sides, wanted, strict=True)}
    )
    if wanted == ("true", "true", "false"):  # x > y > 5, and yet not x > 5
        assert found is None
    else:
        assert tuple(usually(text_of(a, found), ">", text_of(b, found)) for a, b in sides) == wanted


def test_a_value_that_cannot_be_empty_is_never_given_as_empty():
    assert [values_for({Question((each,), Operator.EQUAL_TO, ()): Result.TRUE}) for each in (X, FULL)] == [
        {X: ""},
        None,
    ]


@pytest.mark.parametrize(
    ("text", "one", "other", "same"),
    [
        ("{{workspace.id}}", "a", "call/b", True),
        ("${var.x}", "a", "call/b", True),
        ("{{job.run_id}}", "call/deep/a", "call/deep/b", True),
        ("{{job.run_id}}", "a", "call/a", False),
        ("{{job.run_id}}", "call/one/a", "call/two/a", False),
        ("{{task.run_id}}", "a", "b", False),
    ],
)
def test_an_unknown_is_the_same_text_as_far_as_its_owner_reaches(text, one, other, same):
    assert (resolve(text, path=one).parts == resolve(text, path=other).parts) == same


@pytest.mark.parametrize(
    "texts",
    [("{{task.run_id}}", "{{task.execution_count}}"), ("${var.x}", "${var.y}"), ("${var.x}${var.y}", "${var.x}var.y")],
)
def test_two_references_are_two_unknowns(texts):
    assert resolve(texts[0]).parts != resolve(texts[1]).parts
