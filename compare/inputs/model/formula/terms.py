"""A right-hand side such as `a * b + log(x)`, to its terms."""

import re
from dataclasses import dataclass, replace

from compare.errors import InputError
from compare.inputs import limits
from compare.inputs.model.formula.expressions import (
    Expression,
    of_column,
    parse_expression,
    with_backticks,
)
from compare.inputs.model.formula.parser import NAME, PACKAGE
from compare.inputs.model.formula.syntax import unbracketed
from compare.inputs.tables import DataTable

_TOKEN = re.compile(
    rf"(?P<operator>%in%|\*\*|[-+*:/^()\s])|(?P<number>[0-9]+(?![\w.]))"
    rf"|(?P<call>{PACKAGE}{NAME}\s*(?=\()|(?=\{{))|(?P<name>`[^`]*`|{NAME})"
)
_INTERCEPT = of_column("Intercept")

Term = tuple[Expression, ...]
Block = list[tuple[Expression, bool]]  # its variables, and whether each loses a level


@dataclass(frozen=True, eq=False)
class Terms:
    """Each term is a product of variables. Main effects come first, as in R.

    brms's `0 + Intercept` is an intercept that is treated as one more slope. `mentioned` has every
    variable in the order of the text, with offsets and the variables of removed terms.
    """

    has_intercept: bool
    terms: tuple[Term, ...] = ()
    offsets: tuple[Expression, ...] = ()
    is_intercept_a_slope: bool = False
    mentioned: tuple[Expression, ...] = ()

    @property
    def variables(self) -> list[Expression]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))


def parse_terms(text: str, table: DataTable) -> Terms:
    if text == "1":
        return Terms(has_intercept=True)
    from compare.inputs.model.formula.wilkinson import expand

    plain, variables = _with_stand_ins(with_backticks(text, table), table)
    _validate_signs(plain)
    expanded = expand(plain, {name: variable.text for name, variable in variables.items()})
    if expanded is None:
        raise InputError(f"{text[:80]!r} is not a formula; write it as 'a + b * c'")
    terms = [tuple(variables[name] for name in term) for term in expanded if term]
    offsets = [term for term in terms if any(each.function == "offset" for each in term)]
    if any(len(term) > 1 for term in offsets):
        raise InputError("an offset is in no interaction; add it as a term, as '+ offset(x)'")
    if any(part.function == "offset" and (part,) not in offsets for part in variables.values()):
        raise InputError("in R, - does not remove an offset; delete it from the formula")
    slopes = tuple(term for term in terms if term not in offsets)
    mentioned = tuple(variable for variable in variables.values() if variable is not _INTERCEPT)
    found = Terms(() in expanded, slopes, tuple(term[0] for term in offsets), mentioned=mentioned)
    if _INTERCEPT not in found.variables:
        return found
    slopes = tuple(term for term in slopes if _INTERCEPT not in term)
    if found.has_intercept or set(found.terms) - set(slopes) != {(_INTERCEPT,)}:
        raise InputError("Intercept stands alone after a 0; write it as '0 + Intercept + x'")
    return replace(found, has_intercept=True, terms=slopes, is_intercept_a_slope=True)


def _validate_signs(plain: str) -> None:
    """Refuse the uses of a sign or a 0 that formulaic reads differently from R."""
    if re.search(r"(\+\s*-|-\s*[-+])[-+\s]*[(v]", plain):
        raise InputError("a term follows two signs; write + to add it, or - to remove it")
    top_level_positions = set(unbracketed(plain))
    for removal in re.finditer(r"(?<![\w^*])0\b|-[-+\s]*1\b", plain):
        if removal.start() not in top_level_positions:
            raise InputError(
                "0 and -1 drop the intercept of all terms; write them outside brackets"
            )


def _with_stand_ins(text: str, table: DataTable) -> tuple[str, dict[str, Expression]]:
    variables: dict[str, Expression] = {}
    stand_ins: dict[str, str] = {}

    def stand_in(source: str) -> str:
        is_reserved = source == "`Intercept`" and _is_only_ones("Intercept", table)
        expression = _INTERCEPT if is_reserved else parse_expression(source, table)
        name = stand_ins.setdefault(expression.text, f"v{len(stand_ins)}")
        if variables.setdefault(name, expression).column != expression.column:
            raise InputError(f"{expression.text} is both a column and an expression; keep one")
        limits.enforce(len(variables), limits.COEFFICIENTS, "variables or more", "use fewer")
        return f" {name} "

    plain, start = "", 0
    while start < len(text):
        if (token := _TOKEN.match(text, start)) is None:
            raise InputError(_why_not(text, start))
        word, end = token[0], token.end()
        if token.lastgroup == "call":
            brackets = unbracketed(text[end:])
            end += next(position for position in brackets if position > 0) + 1
            call = text[start:end]
            word = stand_in(call[1:-1] if call.startswith("{") else call)
        elif token.lastgroup == "name":
            name = word.strip("`")
            columns = [name] if name in table.names else table.matrices.get(name, [name])
            word = f"({'+'.join(stand_in(f'`{column}`') for column in columns)})"
        plain, start = plain + word, end
    return plain, variables


def _is_only_ones(name: str, table: DataTable) -> bool:
    """Or absent. The data that brms keeps in a fit have such a column."""
    return name not in table.names or set(table.load([name])[name].values) <= {"1", "1.0"}


def _why_not(text: str, position: int) -> str:
    if text[position] == "|":
        return f"{text[:80]!r} has a | outside a group term; add each as '+ (1 + x | g)'"
    if re.match(r"\.(?!\w)", text[position:]):
        return "a formula takes no . for all columns; name them, as 'a + b'"
    return (
        f"{text[:80]!r} is not a formula from {text[position:][:20]!r} on; put arithmetic inside "
        "I(), and an unusual name inside backticks"
    )


def codings(terms: Terms, factors: set[Expression]) -> list[Block]:
    """The blocks of columns that give the terms a design of full rank."""
    from compare.inputs.model.formula.wilkinson import full_rank_blocks

    variables = {f"v{number}": variable for number, variable in enumerate(terms.variables)}
    stand_in = {variable: name for name, variable in variables.items()}
    summands = [":".join(stand_in[variable] for variable in term) for term in terms.terms]
    plain = " + ".join(["1" if terms.has_intercept else "0", *summands])
    blocks = full_rank_blocks(plain, {name: v in factors for name, v in variables.items()})
    return [[(variables[name], loses_level) for name, loses_level in block] for block in blocks]


def codings_in_r(terms: Terms, factors: set[Expression]) -> list[Block]:
    """A block for each term, by the rule of R's `terms.formula` and `model.matrix`.

    A factor loses a level if the rest of its term is within an earlier term. Without an
    intercept, the first factor to appear loses none.
    """
    first = (
        None if terms.has_intercept else next((v for v in terms.variables if v in factors), None)
    )
    blocks = []
    for position, term in enumerate(terms.terms):
        earlier = [set(), *map(set, terms.terms[:position])]
        losing = {v for v in factors - {first} if any(set(term) - {v} <= e for e in earlier)}
        blocks.append([(variable, variable in losing) for variable in term])
        first = None if first in term else first
    return blocks
