"""Generate R formulas, and a table for them, from a seed."""

import itertools
import random

import numpy as np
import pandas as pd

ROW_COUNT = 72
MAX_LENGTH = 90  # a longer formula tends to have hundreds of columns, which are slow to compare
NUMERIC_COLUMNS = ("x", "z", "k", "age", "cigs")
TEXT_LEVELS = {
    "arm": ("control", "drug", "Placebo"),
    "site": ("north", "old town"),
    "band": ("<18", "18-24", "25-64", "65+"),
    "marker": ("ER+", "ER-", "P1_a", "P10_a"),
}
# The text columns whose natural order, the default without --priors-like, is also R's.
NATURALLY_SORTED = ("arm", "site")


def build_table():
    """`row` numbers the rows, so that the trials of a model show which rows it kept."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "y": rng.integers(0, 2, ROW_COUNT),
            "row": np.arange(1, ROW_COUNT + 1),
            "x": rng.uniform(0.5, 4, ROW_COUNT).round(2),
            "z": rng.normal(size=ROW_COUNT).round(3),
            "k": rng.integers(0, 4, ROW_COUNT),
            "age": rng.integers(5, 80, ROW_COUNT),
            "cigs": rng.integers(0, 20, ROW_COUNT),
            "dose": rng.choice([0.5, 2, 10], ROW_COUNT),
            "flag": rng.choice(["TRUE", "FALSE"], ROW_COUNT),
            "smoker": rng.choice(["TRUE", "FALSE"], ROW_COUNT),
        }
        | {name: rng.choice(levels, ROW_COUNT) for name, levels in TEXT_LEVELS.items()}
    ).astype(object)
    for name, count in {"y": 2, "z": 5, "cigs": 15, "smoker": 6, "site": 4, "dose": 3}.items():
        table.loc[rng.choice(ROW_COUNT, count, replace=False), name] = "NA"
    return table


def generate_formulas(count, seed, text_columns):
    """Expand a grammar at random. Operators get no brackets, so precedence decides the meaning."""
    rng, grammar = random.Random(seed), _build_grammar(text_columns)

    def expand(symbol, depth):
        leaves, branches = grammar[symbol]
        is_leaf = not branches or (leaves and rng.random() < 0.25 + 0.15 * depth)
        head, *fields = rng.choice(leaves if is_leaf else branches).split("{")
        pairs = (field.split("}") for field in fields)
        return head + "".join(expand(name, depth + 1) + text for name, text in pairs)

    formulas = (expand("formula", -1) for _ in itertools.count())
    return list(itertools.islice((text for text in formulas if len(text) <= MAX_LENGTH), count))


def _build_grammar(text_columns):
    """For each symbol, its templates without and with recursion."""
    text_tests = [
        template.format(name, *TEXT_LEVELS[name])
        for name in TEXT_LEVELS
        for template in (
            '{} == "{}"',
            "{0} != '{2}'",
            '{} %in% c("{}", "{}")',
            '{} %in% c("{}", NA)',
        )
    ]
    text_factors = [
        template.format(
            name, *TEXT_LEVELS[name], levels=repr(TEXT_LEVELS[name][::-1]), n=level_count
        )
        for name in text_columns
        for level_count in [len(TEXT_LEVELS[name])]
        for template in (
            'relevel(factor({0}), ref = "{2}")',
            "relevel(as.factor({0}), 2)",
            "factor({0}, levels = c{levels})",
            "ordered({0}, levels = c{levels})",
            "C(factor({0}), contr.treatment({n}))",
            "C(factor({0}), contr.treatment({n}, base = 2))",
            "C(factor({0}), contr.sum({n}))",
        )
    ]
    return {
        "formula": (
            [],
            [
                *["{terms}"] * 4,
                "0 + {terms}",
                "{terms} - 1",
                "-1 + {terms}",
                "{terms} + offset(z / 2)",
                *(
                    "{terms} + 0",
                    "0 + {terms} + 1",
                    "{terms} - 0",
                    "{terms} + -1 + {terms}",
                    "x + z + {terms} + -z",
                    "({terms} - 1)",
                ),
            ],
        ),
        "terms": (
            ["{variable}"],
            [
                *["{terms} + {terms}"] * 3,
                *("{terms} * {terms}", "{terms}:{terms}", "{terms} / {terms}"),
                *("{terms} %in% {terms}", "({terms} + {terms})", "({plain} + {plain} + {terms})^2"),
                *(
                    "x * arm - x",
                    "site * k - site:k",
                    "{terms} + z - z",
                    "(k + x + arm)^3",
                    "{plain}:(flag + z)^2",
                ),
            ],
        ),
        "plain": ([*NUMERIC_COLUMNS, "flag", "smoker", *text_columns], []),
        "variable": (
            [
                *["{plain}"] * 5,
                *["I({number})", "I({logical})", "{factor}"] * 2,
                *("{call}", "{basis}", "{cut}", "is.na({plain})"),
            ],
            [],
        ),
        "column": (NUMERIC_COLUMNS, []),
        "constant": (["1", "2", "3", "10", "2.50", ".5", "2L", "1e1"], []),
        "number": (
            [
                "{column}",
                "{column}",
                "{column} {arithmetic} {constant}",
                "{constant} {arithmetic} x",
            ],
            [
                *["{number} {arithmetic} {number}"] * 4,
                *("-{number}", "({number})", "{number}^2", "x^-1", "2^k^0.5", "({logical})"),
                *("{call}", "{call}", "{column} - {summary}", "flag * {number}"),
            ],
        ),
        "arithmetic": (["+", "-", "*", "/", "%%", "%/%"], []),
        "summary": (
            ["{reduce}(age)", "{reduce}({column}, na.rm = TRUE)", "quantile(x, 0.3)"],
            [],
        ),
        "reduce": (["mean", "median", "min", "max", "sd"], []),
        "call": (
            [
                *("{on_positive}(x)", "{on_positive}(cigs + 1)", "log(age, 2)", "log(x, base = 3)"),
                *("{on_real}({number})", "{on_real}({number})", "round({number}, 1)"),
                *("exp(z)", "expm1(z)", "tan(z)", "qlogis(x / 5)", "pmin({number}, {number})"),
                *("pmax({number}, {constant})", "scale({column})", "scale(z, scale = FALSE)"),
                *["ifelse({logical}, {number}, {constant})", "ifelse({logical}, 0, {number})"] * 2,
                *("ifelse({logical}, {number}, NA)", "as.numeric({logical})"),
                "cut(age, c(10, 40, 60), labels = FALSE)",
            ],
            [],
        ),
        "on_positive": (["log", "log2", "log10", "log1p", "sqrt"], []),
        "on_real": (
            [
                "abs",
                "sign",
                "floor",
                "ceiling",
                "round",
                "as.integer",
                "sin",
                "cos",
                "tanh",
                "asinh",
            ],
            [],
        ),
        "logical": (
            [
                *["{column} {comparison} {constant}", "{number} {comparison} {number}"] * 2,
                *("flag", "smoker", "{text_test}", "{text_test}", "is.na({plain})"),
                *("{number} %in% {set}", "{column} %in% {set}", "k %in% cigs", "arm == site"),
            ],
            [
                *["{logical} & {logical}", "{logical} | {logical}"] * 2,
                *("!{logical}", "!({logical})", "({logical})", "({logical}) == flag"),
                *("ifelse({logical}, {logical}, FALSE)", "is.na({number})"),
            ],
        ),
        "text_test": (text_tests, []),
        "comparison": (["<", "<=", ">", ">=", "==", "!="], []),
        "set": (
            ["1:3", "-1:2", "c(0, 2)", "c(1, 5:12, NA)", "3:1", "(1:4 * 2)", "seq(0, 9, 3)"],
            [],
        ),
        "levels": ([*text_columns, "k", "dose", "flag", "age %/% 30", "k / 3", "{logical}"], []),
        "factor": (
            [
                *("factor({levels})", "as.factor({levels})", "ordered({levels})", "{text_factor}"),
                *["C(factor({levels}), {contrasts})"] * 2,
                *(
                    "factor({levels}, ordered = TRUE)",
                    "C(factor({levels}), contr.treatment, base = 2)",
                ),
                *(
                    "interaction({levels}, {levels})",
                    "interaction(site, k, sep = '_', lex.order = TRUE)",
                ),
                *(
                    "ifelse({logical}, 'low', 'High')",
                    "ifelse(x > 3, '9', ifelse({logical}, arm, '10'))",
                ),
                *("{text_factor}", "factor(k, levels = 3:0)", "ordered({cut})"),
            ],
            [],
        ),
        "text_factor": (text_factors, []),
        "contrasts": (
            [f"contr.{kind}" for kind in ["sum", "helmert", "poly", "treatment", "SAS"]],
            [],
        ),
        "cut": (
            [
                "cut({column}, 3{cut_options})",
                "cut({number}, breaks = 2{cut_options})",
                "cut({column}, c(-Inf, 1, 2.5, Inf){cut_options})",
                "cut(age, 1:4 * 15{cut_options})",
                "cut(age * 1000, seq(0, 1e5, by = 25000){cut_options})",
                "cut(k, 0:3{cut_options})",
                "cut(x, quantile(x, c(0, 0.3, 0.6, 1)){cut_options})",
                "cut(cigs, c(0, 5, 20), labels = c('some', 'many'))",
            ],
            [],
        ),
        "cut_options": (
            [
                *("", "", ", right = FALSE", ", include.lowest = TRUE", ", dig.lab = 5"),
                *(", right = F, include.lowest = T", ", ordered_result = TRUE"),
            ],
            [],
        ),
        "basis": (
            [
                *("poly({column}, 2)", "poly(x, 3, raw = TRUE)", "poly(age, 1)", "ns({column}, 2)"),
                *(
                    "ns(z, knots = c(0, 0.5))",
                    "bs(z, df = 4)",
                    "bs(x, degree = 2, knots = 2)",
                    "bs(age)",
                ),
            ],
            [],
        ),
    }
