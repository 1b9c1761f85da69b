"""How an If/else task compares its operands (COND-1, COND-3)."""

import operator
import re
from decimal import Decimal
from functools import lru_cache

from wouldrun.model.status import Operator

SYMBOLS = {
    Operator.EQUAL_TO: "==",
    Operator.NOT_EQUAL: "!=",
    Operator.GREATER_THAN: ">",
    Operator.GREATER_THAN_OR_EQUAL: ">=",
    Operator.LESS_THAN: "<",
    Operator.LESS_THAN_OR_EQUAL: "<=",
}
NUMERIC = {
    Operator.GREATER_THAN: operator.gt,
    Operator.GREATER_THAN_OR_EQUAL: operator.ge,
    Operator.LESS_THAN: operator.lt,
    Operator.LESS_THAN_OR_EQUAL: operator.le,
}
_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?\s*")


@lru_cache(maxsize=8192)
def number_in(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def compare(left: str, op: Operator, right: str) -> bool | None:
    """The outcome, or None if a numeric operator meets something that is not a number."""
    if op not in NUMERIC:
        return (left == right) == (op is Operator.EQUAL_TO)
    one, other = number_in(left), number_in(right)
    return None if one is None or other is None else bool(NUMERIC[op](one, other))


def branch_name(outcome: bool) -> str:
    return "true" if outcome else "false"
