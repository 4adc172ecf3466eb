"""A variable's text, such as `log(age + 1)`, to a syntax tree over the table's columns."""

import ast
import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from compare.errors import InputError
from compare.inputs.model.formula.contrasts import CONTRASTS
from compare.inputs.model.formula.functions import FACTOR_FUNCTIONS, FUNCTIONS
from compare.inputs.model.formula.parser import NAME, parse_tree
from compare.inputs.model.formula.syntax import QUOTED
from compare.inputs.tables import DataTable

CONSTANTS = {"np.pi": math.pi, "Inf": math.inf, "NA": math.nan}
_TRUTHS = {"TRUE": True, "FALSE": False, "True": True, "False": False}
_UNLESS_A_COLUMN: dict[str, ast.expr] = {
    "T": ast.Constant(True),
    "F": ast.Constant(False),
    "pi": ast.Name("np.pi"),
    **{name: ast.Name(name) for name in (*CONSTANTS, *CONTRASTS)},
}
_ALIASES = {"factor": "C", "as.factor": "C", "as.ordered": "ordered"}
_WHAT_IS_ALLOWED = (
    "use columns, numbers, operators and the functions that docs/data.md lists, such as log, "
    "scale, poly, bs, C and I"
)


@dataclass(frozen=True, eq=False)
class Expression:
    """`columns` gives the table's column for each name in the tree that is one."""

    tree: ast.expr
    columns: dict[str, str]
    as_typed: str = ""

    @property
    def column(self) -> str | None:
        """The column, if the expression is nothing more."""
        return self.columns.get(self.tree.id) if isinstance(self.tree, ast.Name) else None

    @property
    def function(self) -> str | None:
        return ast.unparse(self.tree.func) if isinstance(self.tree, ast.Call) else None

    @property
    def text(self) -> str:
        return self.column or ast.unparse(self.tree)

    @property
    def can_create_missing_values(self) -> bool:
        """Whether it can be NA in a row that has all its columns."""
        names = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        return "NA" in names - self.columns.keys() or self.calls({"cut"})

    @property
    def can_ignore_missing_values(self) -> bool:
        """Whether it can have a value in a row where an operand is NA."""
        nodes = ast.walk(self.tree)
        has_operator = any(isinstance(node, ast.BoolOp | ast.In | ast.NotIn) for node in nodes)
        return has_operator or self.calls({"ifelse", "where", "is.na"})

    def calls(self, functions: Collection[str]) -> bool:
        called = (node.func for node in ast.walk(self.tree) if isinstance(node, ast.Call))
        return any(ast.unparse(each).removeprefix("np.") in functions for each in called)


def of_column(name: str) -> Expression:
    return Expression(ast.Name(name), {name: name})


def with_backticks(text: str, table: DataTable) -> str:
    """Quote names such as At-Bats and Damage Incident, so that users need not.

    A name that is also an expression over other columns, such as factor(gear), is that expression.
    """

    def quote_name(match: re.Match[str]) -> str:
        if match[1] or _is_expression(match[2], table):
            return match[0]
        _validate_implicit_column(match[2])
        return f"`{match[2]}`"

    text = re.sub(r"""\bQ\((["'])(.+?)\1\)""", r"`\2`", text)  # as Patsy quotes a name
    for name in sorted(_list_irregular_names(text, table), key=len, reverse=True):
        text = re.sub(rf"({QUOTED})|(?<![\w.])({re.escape(name)})(?![\w.])", quote_name, text)
    return text


def list_shadowed_columns(text: str, table: DataTable) -> list[str]:
    """List the columns that `text` spells without backticks, but that are read as expressions."""
    names = _list_irregular_names(re.sub(QUOTED, "", text), table)
    return [name for name in names if _is_expression(name, table)]


def _list_irregular_names(text: str, table: DataTable) -> list[str]:
    return [n for n in table.names if n in text and n[0].isalpha() and not re.fullmatch(NAME, n)]


def _is_expression(text: str, table: DataTable) -> bool:
    try:
        return bool(_parse_quoted(text, text, table).columns)
    except InputError:
        return False


def _validate_implicit_column(name: str) -> None:
    """Refuse a column of R's model frame whose values do not show its role in the formula."""
    function, bracket, _ = name.partition("(")
    if bracket and function in (*FACTOR_FUNCTIONS, *_ALIASES, "offset"):
        raise InputError(
            f"the data have a column called {name!r}, but not the columns to evaluate it from; put "
            f"it in backticks, as {'offset' if function == 'offset' else 'factor'}(`{name}`)"
        )


def parse_expression(text: str, table: DataTable) -> Expression:
    """Only columns, numbers, text, operators and the listed functions get through."""
    if text[:1] == text[-1:] == "`" and text[1:-1] in table.names:  # even one with a backtick in it
        return of_column(table.find(text[1:-1]))
    return _parse_quoted(with_backticks(text, table), text, table)


def _parse_quoted(quoted_text: str, as_typed: str, table: DataTable) -> Expression:
    columns: dict[str, str] = {}

    def resolve_name(name: str) -> ast.expr:
        if name in _TRUTHS:
            return ast.Constant(_TRUTHS[name])
        if name in _UNLESS_A_COLUMN and name not in table.names:
            return _UNLESS_A_COLUMN[name]
        column = table.find(name.strip("`"))
        identifier = column if column.isidentifier() else f"`{column}`"
        columns[identifier] = column
        return ast.Name(identifier)

    try:
        tree = parse_tree(quoted_text, resolve_name, _resolve_function)
        ast.unparse(tree)  # which recurses as deeply as any later step
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else "it is too long"
        raise InputError(
            f"{as_typed[:80]!r} is not understood ({cause}); {_WHAT_IS_ALLOWED}"
        ) from None
    return Expression(tree, columns, as_typed)


def _resolve_function(name: str) -> str:
    if name.removeprefix("np.") not in FUNCTIONS and name not in (*CONTRASTS, *_ALIASES):
        raise InputError(f"a formula has no function {name}(); {_WHAT_IS_ALLOWED}")
    return _ALIASES.get(name, name)
