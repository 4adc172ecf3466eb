"""Parse a variable's text with R's operator precedence, into Python's syntax tree nodes.

Python's operators (`and`, `or`, `not`, `in`, `//`, `%`) keep Python's precedence, so that
`ast.unparse` prints a tree as text that parses to the same tree. No text is run as code.
"""

import ast
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto

from compare.inputs.model.formula.r_text import NUMBER
from compare.inputs.model.formula.syntax import QUOTED

NAME = r"[^\W\d][\w.]*"
PACKAGE = r"(?:splines::|stats::|base::)?"
_TOKEN = re.compile(
    r"(?P<symbol>%in%|%/?%|\*\*|//|&&|\|\||[<>=!]=|(?:not\s+in|and|or|not|in)(?![\w.]))"
    rf"|(?P<quoted>{QUOTED})|(?P<number>{NUMBER})L?|{PACKAGE}(?P<function>{NAME})\s*\("
    rf"|(?P<keyword>{NAME})\s*=(?!=)|(?P<name>{NAME})|(?P<character>\S)"
)


class _Precedence(IntEnum):
    """From the loosest to the tightest, as in R's ?Syntax."""

    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SPECIAL = auto()
    RANGE = auto()
    SIGN = auto()
    POWER = auto()


_PREFIX_OPERATORS: dict[str, tuple[_Precedence, ast.unaryop]] = {
    **dict.fromkeys(("!", "not"), (_Precedence.NOT, ast.Not())),
    "-": (_Precedence.SIGN, ast.USub()),
    "+": (_Precedence.SIGN, ast.UAdd()),
}
_INFIX_OPERATORS: dict[str, tuple[_Precedence, ast.AST]] = {
    **dict.fromkeys(("|", "||", "or"), (_Precedence.OR, ast.Or())),
    **dict.fromkeys(("&", "&&", "and"), (_Precedence.AND, ast.And())),
    "==": (_Precedence.COMPARISON, ast.Eq()),
    "!=": (_Precedence.COMPARISON, ast.NotEq()),
    "<": (_Precedence.COMPARISON, ast.Lt()),
    "<=": (_Precedence.COMPARISON, ast.LtE()),
    ">": (_Precedence.COMPARISON, ast.Gt()),
    ">=": (_Precedence.COMPARISON, ast.GtE()),
    "in": (_Precedence.COMPARISON, ast.In()),
    "not in": (_Precedence.COMPARISON, ast.NotIn()),
    "+": (_Precedence.SUM, ast.Add()),
    "-": (_Precedence.SUM, ast.Sub()),
    "*": (_Precedence.PRODUCT, ast.Mult()),
    "/": (_Precedence.PRODUCT, ast.Div()),
    "//": (_Precedence.PRODUCT, ast.FloorDiv()),
    "%": (_Precedence.PRODUCT, ast.Mod()),
    "%/%": (_Precedence.SPECIAL, ast.FloorDiv()),
    "%%": (_Precedence.SPECIAL, ast.Mod()),
    "%in%": (_Precedence.SPECIAL, ast.In()),
    ":": (_Precedence.RANGE, ast.Slice()),
    **dict.fromkeys(("^", "**"), (_Precedence.POWER, ast.Pow())),
}


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str


_END = _Token("end", "")


def parse_tree(
    text: str, resolve_name: Callable[[str], ast.expr], resolve_function: Callable[[str], str]
) -> ast.expr:
    """Parse `text`, or raise SyntaxError. `resolve_name` gets a quoted name with its backticks."""
    tokens = deque([*map(_build_token, _TOKEN.finditer(text)), _END])
    tree = _Parser(tokens, resolve_name, resolve_function).parse_expression()
    if tokens[0] is not _END:
        raise SyntaxError(f"unexpected {tokens[0].text!r}")
    return tree


def _build_token(match: re.Match[str]) -> _Token:
    kind = str(match.lastgroup)
    if kind in ("symbol", "character"):
        return _Token("symbol", " ".join(match[kind].split()))
    return _Token(kind, match[kind])


@dataclass(frozen=True)
class _Parser:
    """A precedence-climbing parser, which consumes `tokens`."""

    tokens: deque[_Token]
    resolve_name: Callable[[str], ast.expr]
    resolve_function: Callable[[str], str]

    def parse_expression(self, min_precedence: int = _Precedence.OR) -> ast.expr:
        left, previous_precedence = self._parse_operand(), None
        while self.tokens[0].kind == "symbol" and self.tokens[0].text in _INFIX_OPERATORS:
            precedence, operator = _INFIX_OPERATORS[self.tokens[0].text]
            if precedence < min_precedence:
                break
            if precedence == previous_precedence == _Precedence.COMPARISON:
                raise SyntaxError("join comparisons with &")
            self.tokens.popleft()
            is_right_associative = precedence == _Precedence.POWER
            right = self.parse_expression(precedence if is_right_associative else precedence + 1)
            left, previous_precedence = _build_operation(left, operator, right), precedence
        return left

    def _parse_operand(self) -> ast.expr:
        token = self.tokens.popleft()
        match token.kind, token.text:
            case "number", digits:
                return ast.Constant(int(digits) if digits.isdecimal() else float(digits))
            case "quoted", quoted if not quoted.startswith("`"):
                return ast.Constant(quoted[1:-1])
            case (("name" | "quoted"), name):
                return self.resolve_name(name)
            case "function", name:
                return self._parse_call(self.resolve_function(name))
            case "symbol", symbol if symbol in _PREFIX_OPERATORS:
                precedence, operator = _PREFIX_OPERATORS[symbol]
                return ast.UnaryOp(operator, self.parse_expression(precedence))
            case "symbol", "[":
                return ast.List(self._parse_items("]", self.parse_expression))
            case "symbol", "(":
                items = self._parse_items(")", self.parse_expression)
                return items[0] if len(items) == 1 else ast.Tuple(items)
        raise SyntaxError(f"unexpected {token.text!r}" if token.text else "it is incomplete")

    def _parse_call(self, function: str) -> ast.Call:
        arguments = self._parse_items(")", self._parse_argument)
        keywords = [argument for argument in arguments if isinstance(argument, ast.keyword)]
        if len({keyword.arg for keyword in keywords}) < len(keywords):
            raise SyntaxError(f"an argument of {function}() is repeated")
        positional = [argument for argument in arguments if isinstance(argument, ast.expr)]
        return ast.Call(ast.Name(function), positional, keywords)

    def _parse_argument(self) -> ast.expr | ast.keyword:
        if self.tokens[0].kind == "keyword":
            return ast.keyword(self.tokens.popleft().text, self.parse_expression())
        return self.parse_expression()

    def _parse_items[Item](self, closing: str, parse_item: Callable[[], Item]) -> list[Item]:
        items = []
        while not self._consume(closing):
            items.append(parse_item())
            if not self._consume(",") and self.tokens[0] != _Token("symbol", closing):
                raise SyntaxError(f"expected {closing!r}, not {self.tokens[0].text!r}")
        return items

    def _consume(self, symbol: str) -> bool:
        if is_next := self.tokens[0] == _Token("symbol", symbol):
            self.tokens.popleft()
        return is_next


def _build_operation(left: ast.expr, operator: ast.AST, right: ast.expr) -> ast.expr:
    match operator:
        case ast.operator():
            return ast.BinOp(left, operator, right)
        case ast.cmpop():
            return ast.Compare(left, [operator], [right])
        case ast.boolop() if isinstance(left, ast.BoolOp) and left.op is operator:
            return ast.BoolOp(operator, [*left.values, right])
        case ast.boolop():
            return ast.BoolOp(operator, [left, right])
    return ast.Call(ast.Name("seq"), [left, right])  # in a name, : would read as an interaction
