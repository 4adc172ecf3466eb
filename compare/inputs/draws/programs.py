"""What brms, rstanarm and bambi call each parameter.

Each function gives every name that the parameter could have. There are several, since the data
do not show whether a column was made a factor in the formula or before it.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import islice, permutations, product

from compare.inputs.draws.parameters import Parameter
from compare.inputs.model.coefficients import Coefficient, Part
from compare.inputs.model.fit_coding import Package
from compare.inputs.model.formula.r_text import NUMBER, format_r_number, list_r_spellings
from compare.inputs.model.formula.syntax import QUOTED

_MOST_SPELLINGS = 500  # of one interaction
_QUOTED_OR_NUMBER = re.compile(rf"{QUOTED}|(?<![\w.])({NUMBER})L?(?![\w.])")
# brms:::rename
_BRMS_SYMBOLS = str.maketrans(
    {
        **dict.fromkeys(" ()[],\"'?`", ""),
        "+": "P",
        "-": "M",
        "*": "MU",
        "/": "D",
        "^": "E",
        "=": "EQ",
        "$": "USD",
    }
)

# Saved beside the parameters: brms's centred intercept and its Stan program's own variables,
# rstanarm's effects of a new level, bambi's standard-normal effects, and log densities.
BY_PRODUCTS = re.compile(
    r"Intercept|lprior|prior_.+|(z|L|Cor|r)_[\d_]+\W.+|.+_NEW_.+|mean_PPD|log.posterior"
    r"|.+\|.+_offset(\[.+\])?|deviance"
)
# Only a group term has such a name: in brms, in rstanarm and in bambi.
GROUP_NAMES = re.compile(
    r"(sd|cor)_.+__.+|r_\D.*\[.+,\D.*\]|b\[.+ .+:.+\]|Sigma\[.+:.+\]|[^\[|]+\|.+"
)
COVARIANCE = re.compile(r"Sigma(\[.+:.+\]|\.\D.*)")


def detect_package(variable_names: Collection[str]) -> Package | None:
    """Identify the package by a name that only it gives. brms also saves an `Intercept`."""
    patterns: dict[Package, str] = {
        "brms": r"b_Intercept|lprior|sd_.+__Intercept",
        "rstanarm": r".*\(Intercept\).*|X\.Intercept\.|mean_PPD",
        "bambi": r"Intercept",
    }
    for package, pattern in patterns.items():
        if any(re.fullmatch(pattern, name) for name in variable_names):
            return package
    return None


def brms(parameter: Parameter) -> Iterator[str]:
    """From its R/rename_pars.R."""
    spellings = [[n.translate(_BRMS_SYMBOLS) for n in _r_names(c)] for c in parameter.columns]
    for (group, levels), (first, *second) in product(_groupings(parameter), product(*spellings)):
        match parameter.kind:
            case "coefficient":
                yield f"b_{first}"
            case "sd":
                yield f"sd_{group}__{first}"
            case "correlation":
                yield f"cor_{group}__{first}__{second[0]}"
                yield f"cor_{group}__{second[0]}__{first}"
            case "effect":
                yield f"r_{group}[{'_'.join(levels).replace(' ', '.')},{first}]"


def rstanarm(parameter: Parameter) -> Iterator[str]:
    """From its make_b_nms and get_Sigma_nms. Sigma is a covariance."""
    spellings = map(_r_names, parameter.columns)
    for (group, levels), columns in product(_groupings(parameter), product(*spellings)):
        first, last = columns[0], columns[-1]
        match parameter.kind:
            case "coefficient":
                yield first
            case "sd" | "correlation":
                yield f"Sigma[{group}:{last},{first}]"
                yield f"Sigma[{group}:{first},{last}]"
            case "effect":
                yield f"b[{first} {group}:{':'.join(levels).replace(' ', '_')}]"


def bambi(parameter: Parameter) -> Iterator[str]:
    """A term is one variable, and its levels are coordinates. There are no correlations."""
    spellings = _bambi_terms(parameter.columns[0])
    for (group, levels), (term, index) in product(_groupings(parameter), spellings):
        level, element = ":".join(levels), f"[{index}]" if index else ""
        match parameter.kind:
            case "coefficient":
                yield f"{term or 'Intercept'}{element}"
            case "sd":
                yield f"{term or 1}|{group}_sigma{element}"
            case "effect" if index:
                yield f"{term}|{group}[{index},{level}]"
                yield f"{term}|{group}[{level},{index}]"
            case "effect":
                yield f"{term or 1}|{group}[{level}]"


def own(parameter: Parameter) -> Iterator[str]:
    """A group's bare label is too common a name for one variable to be taken for its effect."""
    if parameter.name != parameter.level:
        yield parameter.name


PROGRAMS: tuple[Callable[[Parameter], Iterator[str]], ...] = (brms, rstanarm, own, bambi)


def _groupings(parameter: Parameter) -> list[tuple[str, list[str]]]:
    """The grouping and the level of each of its columns. lme4 turns a/b into b:a."""
    columns = parameter.group.split(":")
    levels = parameter.level.split(":", len(columns) - 1)
    if len(columns) == 1:
        return [(parameter.group, [level]) for level in list_r_spellings(parameter.level)]
    if len(levels) < len(columns):
        levels = [""] * len(columns)
    orders = islice(permutations(zip(columns, levels, strict=True)), _MOST_SPELLINGS)
    return [(":".join(name for name, _ in each), [level for _, level in each]) for each in orders]


def _deparse(text: str) -> str:
    """Respell the numbers in `text` as R does in a name: .50 is 0.5, and 100000 is 1e+05."""
    return _QUOTED_OR_NUMBER.sub(
        lambda match: format_r_number(float(match[1])) if match[1] else match[0], text
    )


def _expressions(part: Part, factor_functions: tuple[str, ...]) -> list[str]:
    """The part's variable as another formula might have it, the likeliest first."""
    as_typed = part.as_typed or part.expression
    spellings = [_deparse(as_typed), as_typed, part.expression]
    variable = part.expression
    while inner := re.fullmatch(r"(?:C|relevel|ordered)\(([^,]+)(,.*)?\)", variable):
        variable = inner[1]
    if part.levels:
        spellings += [variable, *(f"{function}({variable})" for function in factor_functions)]
    if variable.strip("`") in part.columns:
        spellings.append(re.sub(r"[^\w.]", ".", variable.strip("`")))  # R's read.csv does so
    elif not part.levels:
        spellings.append(f"I({variable})")
    return list(dict.fromkeys(spellings))


def _interactions(parts: list[list[tuple[str, str]]]) -> Iterator[tuple[tuple[str, str], ...]]:
    """Each program puts an interaction's variables in an order of its own."""
    spellings = (each for choice in product(*parts) for each in permutations(choice))
    return islice(spellings, _MOST_SPELLINGS)


def _r_suffixes(part: Part) -> list[str]:
    if part.level is not None and part.index:  # contr.treatment(3) names its dummies 2 and 3
        positions = [str(position + 1) for position in range(len(part.levels))]
        labels = [label for label in list_r_spellings(part.level) if label not in positions]
        return [str(part.index), *labels]
    if part.level is not None:
        return list_r_spellings(part.level)[::-1]
    if part.levels and part.suffix[1] in ".^":  # an ordered factor's [.L], [.Q], [.C] or [^4]
        return [part.suffix[1:-1]]
    suffixes = [str(part.index)] if part.index else ["", "TRUE"]  # R may hold 0 and 1 as logical
    return suffixes if part.r_suffix is None else list(dict.fromkeys([part.r_suffix, *suffixes]))


@lru_cache(maxsize=1024)
def _r_names(column: Coefficient) -> list[str]:
    """As model.matrix names its columns: dose5mg:log(age), or poly(x, 2)1."""
    parts = [
        [
            (expression.replace("**", "^").replace("np.", ""), suffix)
            for expression in _expressions(part, ("factor", "as.factor"))
            for suffix in _r_suffixes(part)
        ]
        for part in column.parts
    ]
    return [":".join(map("".join, each)) or "(Intercept)" for each in _interactions(parts)]


@lru_cache(maxsize=1024)
def _bambi_terms(column: Coefficient) -> list[tuple[str, str]]:
    """The term, and the coordinate in it. A basis counts from 0, and a truth is a number."""

    def coordinates(part: Part) -> list[str]:
        if part.level is None:
            return ["" if part.index is None else str(part.index - 1)]
        labels = list_r_spellings(part.level)
        return [*labels, ""] if "TRUE" in labels and len(part.levels) == 2 else labels

    parts = [list(product(_expressions(part, ("C",)), coordinates(part))) for part in column.parts]
    return [
        (":".join(term for term, _ in each), ", ".join(index for _, index in each if index))
        for each in _interactions(parts)
    ]
