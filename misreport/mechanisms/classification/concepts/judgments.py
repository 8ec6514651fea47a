"""Judgments on propositions that must be logically consistent."""

import ast
import re
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, unknown
from misreport.mechanisms.classification.concepts.base import bit_patterns
from misreport.mechanisms.classification.concepts.catalogue import Labelings
from misreport.mechanisms.classification.concepts.items import Items
from misreport.mechanisms.classification.concepts.pool import GeneratedPool

_COMPARISONS = {ast.Eq: np.equal, ast.NotEq: np.not_equal, ast.LtE: np.less_equal}


class Judgments(GeneratedPool, built_in=True):
    """All yes/no judgments of the items that satisfy `rules`, such as "c == (a and b)".

    Rules use the items' names (with _ for anything but letters and digits), and, or, not,
    == (if and only if), != and <= (implies). Ties go to judging the earlier items no.
    """

    name = "judgments"
    reports_are_concepts = True

    def __init__(self, items: Items, rules: list[str]) -> None:
        super().__init__(items)
        limits.PROPOSITIONS.check(len(items), "Judge fewer at once.")
        judgments = bit_patterns(len(items))
        truth: dict[str, Array] = {}
        for name, column in zip(items.names, judgments.T, strict=True):
            spelt = re.sub(r"\W", "_", name)
            if truth.setdefault(spelt, column) is not column:
                raise InputError(f"two items are both written {spelt} in rules. Rename one.")
        consistent = np.ones(len(judgments), dtype=bool)
        for rule in rules:
            try:
                consistent &= _holds(ast.parse(rule.strip(), mode="eval").body, truth)
            except (SyntaxError, RecursionError):
                raise InputError(
                    f"rules: cannot read {rule!r}. Use item names with and, or, not, ==, != and <=."
                ) from None
        if not consistent.any():
            raise InputError("rules: they contradict one another. Remove one.")
        self._judgments = judgments[consistent]

    @cached_property
    def catalogue(self) -> Labelings:
        return Labelings(self._judgments)

    def words(self, index: int) -> str:
        verdicts = zip(self.items.names, self._judgments[index], strict=True)
        return ", ".join(f"{name}: {'yes' if held else 'no'}" for name, held in verdicts)


def _holds(node: ast.expr, truth: dict[str, Array]) -> Array:
    """Walk the formula; nothing in it is ever executed."""
    match node:
        case ast.Name(id=name):
            if name not in truth:
                raise unknown("proposition", name, truth)
            return truth[name]
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return ~_holds(operand, truth)
        case ast.BoolOp(op=op, values=values):
            join = np.logical_and if isinstance(op, ast.And) else np.logical_or
            return reduce(join, (_holds(value, truth) for value in values))
        case ast.Compare(left=left, ops=ops, comparators=rest) if all(
            type(op) in _COMPARISONS for op in ops
        ):
            sides = pairwise(_holds(side, truth) for side in (left, *rest))
            held = [_COMPARISONS[type(op)](*pair) for op, pair in zip(ops, sides, strict=True)]
            return np.logical_and.reduce(held)
    raise SyntaxError
