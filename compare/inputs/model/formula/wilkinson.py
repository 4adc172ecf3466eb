"""The algebra of Wilkinson's notation, by formulaic, which is slow to import.

formulaic runs a variable's text as Python, so it sees only stand-ins for them: v0, v1 and so on.
"""

from functools import partial, reduce
from operator import mul
from typing import Any

import pandas as pd
from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser, DefaultOperatorResolver
from formulaic.parser.types import Operator, OrderedSet

from compare.errors import InputError
from compare.inputs import limits

_IN_PRECEDENCE = 250  # as in R: between formulaic's for * and for :


def expand(plain: str, texts: dict[str, str]) -> list[tuple[str, ...]] | None:
    """Each term's stand-ins, of which the intercept has none. None if it is not a formula."""
    parser = DefaultFormulaParser(operator_resolver=_CheckedOperators(texts))
    try:
        terms = Formula(plain, _parser=parser)
    except FormulaicError, RecursionError, LookupError, TypeError:
        return None
    return [tuple(f.expr for f in term.factors if f.expr != "1") for term in terms]


def full_rank_blocks(plain: str, is_factor: dict[str, bool]) -> list[list[tuple[str, bool]]]:
    """For each block of columns its stand-ins, and whether each loses a level.

    That depends only on which variables are factors, so two made-up rows are enough to ask it.
    """
    rows = {name: pd.Categorical([0, 1]) if is_factor[name] else [0.0, 1.0] for name in is_factor}
    matrix = Formula(plain).get_model_matrix(pd.DataFrame(rows), context={})
    blocks = (block for term in matrix.model_spec.structure for block in term.scoped_terms)
    return [
        [(f.factor.expr, f.reduced) for f in block.factors] for block in blocks if block.factors
    ]


class _CheckedOperators(DefaultOperatorResolver):  # type: ignore[misc]
    """formulaic's operators, held to the limit at each step, and refused where R would mislead."""

    def __init__(self, texts: dict[str, str]) -> None:
        super().__init__()
        self.texts = texts

    @property
    def operators(self) -> list[Operator]:
        return [
            Operator(
                each.symbol,
                arity=each.arity,
                precedence=_IN_PRECEDENCE if each.symbol == "in" else each.precedence,
                associativity=each.associativity,
                fixity=each.fixity,
                to_terms=partial(self._apply, each) if each.arity == 2 else each.to_terms,
            )
            for each in super().operators
            if each.symbol not in "~|."
        ]

    def _apply(self, operator: Operator, left: Any, right: Any) -> Any:
        symbol, has_number = operator.symbol, any(str(t).isdigit() for t in (*left, *right))
        if symbol in ("^", "**"):
            return self._power(left, right)
        if has_number and (symbol not in "+-" or any(str(t).isdigit() and t != "1" for t in right)):
            raise InputError(
                "a formula's operators join terms; put arithmetic inside I(), as I(x/2)"
            )
        if symbol == "in":  # formulaic would add the main effects of the right, and R does not
            return OrderedSet(reduce(mul, right, term) for term in left)
        if symbol in "*:" and len(left) == 1 and list(left) == list(right):
            raise InputError(f"a formula writes a square as I({self._text(left)}**2); fix it")
        if symbol == "-" and (absent := [t for t in right if t not in left and t != "1"]):
            name = self._text(absent)
            raise InputError(f"- removes a term, and {name} is not one; subtract inside I()")
        return _within_limit(operator.to_terms(left, right))

    def _power(self, terms: Any, exponent: Any) -> Any:
        """`(a + b + c)^2` is the interactions up to that order, and so `x^2` is just x."""
        power = str(next(iter(exponent), ""))
        if len(exponent) != 1 or not power.isdigit() or any(str(t).isdigit() for t in terms):
            raise InputError("^ takes terms and a whole number, as (a + b)^2; or use I(x**2)")
        if len(terms) == 1:
            raise InputError(f"a formula writes a power as I({self._text(terms)}**{power}); fix it")
        result = terms
        for _ in range(min(int(power), len(terms)) - 1):
            result = _within_limit(OrderedSet(a * b for a in result for b in terms))
        return result

    def _text(self, terms: Any) -> str:
        return ":".join(self.texts.get(f.expr, f.expr) for f in next(iter(terms)).factors)


def _within_limit(terms: Any) -> Any:
    limits.enforce(
        len(terms), limits.COEFFICIENTS, "terms or more", "use fewer terms or interactions"
    )
    return terms
