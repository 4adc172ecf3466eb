"""Which of another program's variables is which of the model's parameters."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from backends.model import Floats, Model
from compare.errors import InputError, listed, unknown
from compare.inputs.draws.external import UNNAMED, ExternalDraws, split_element
from compare.inputs.draws.names import match_names
from compare.inputs.draws.options import DrawsOptions
from compare.inputs.draws.other_formula import refuse_another_formula
from compare.inputs.draws.parameters import parameters_of
from compare.inputs.draws.programs import BY_PRODUCTS
from compare.inputs.draws.renames import apply_renames
from compare.inputs.draws.statistics import WEIGHTS, find_weights, is_statistic
from compare.inputs.draws.vectors import Vector, vectors_of
from compare.inputs.model.problem import Problem


@dataclass(frozen=True)
class Match:
    """`variables` gives theirs for each of our parameters, or for `pi`.

    `weights` names their variable by its kind, if there is one.
    """

    variables: dict[str, str]
    weights: dict[str, str]
    only: tuple[str, ...] | None
    by_position: set[str]
    unread: list[str]
    notes: list[str]


def match_variables(external: ExternalDraws, problem: Problem, options: DrawsOptions) -> Match:
    model, theirs, parameters = problem.model, external.variables, parameters_of(problem)
    vectors = vectors_of(problem, parameters, options.level_order)
    scalars = dict.fromkeys(
        ("pi", "logodds", "intercept") if model.is_one_rate else model.parameter_names
    )
    renamed = apply_renames(theirs, scalars, vectors, options)
    found, notes = dict(renamed.found), [*external.notes, *renamed.notes]
    weights = {kind: found.pop(kind) for kind in WEIGHTS if kind in found and kind not in scalars}

    def unread() -> list[str]:
        taken = {*found.values(), *weights.values(), *renamed.unused}
        return [name for name in theirs if name not in taken]

    if model.is_one_rate:
        found |= _match_rate(found, unread(), external, problem, notes)
    else:
        found |= match_names(unread(), [each for each in parameters if each.name not in found])
        for name in scalars.keys() & {"intercept", "group_sd"}:
            found = _lone(name, unread()) | found
    if not found:
        raise _no_match([name for name in unread() if not is_statistic(name)], model)
    refuse_another_formula(unread(), found, parameters)
    weights = weights or find_weights(unread())
    for kind, name in weights.items():
        notes.append(f"The draws are weighted: {name} is read as their {kind.replace('_', ' ')}.")

    left = [name for name in unread() if not (is_statistic(name) or BY_PRODUCTS.fullmatch(name))]
    if bases := dict.fromkeys(name.partition("[")[0] for name in left):
        notes.append(f"Not judged, as the model has nothing of that name: {listed(bases)}.")
    only = _chosen(options.only, found, vectors, model) if options.only else None
    return Match(found, weights, only, renamed.by_position, list(bases), notes)


def _lone(name: str, theirs: Collection[str]) -> dict[str, str]:
    """The variable of this name in any letter case, be it a vector of one."""
    called = [each for each in theirs if split_element(each)[0].lower() == name]
    return {name: called[0]} if len(called) == 1 else {}


def _match_rate(
    renamed: dict[str, str],
    unread: list[str],
    external: ExternalDraws,
    problem: Problem,
    notes: list[str],
) -> dict[str, str]:
    if "intercept" in renamed:
        return {"logodds": renamed.pop("intercept")}
    if renamed.keys() & {"pi", "logodds"}:  # the user has chosen
        return {}
    if unnamed := _lone(UNNAMED, unread):
        scale = _evident_scale(external.variables[unnamed[UNNAMED]].values, problem.model)
        notes.append(f"The draws have no name and were read as {scale}; --rename overrides that.")
        return {scale: unnamed[UNNAMED]}
    own = _lone("pi", unread) | _lone("logodds", unread)
    return own or match_names(unread, parameters_of(problem))


def _evident_scale(values: Floats, model: Model) -> str:
    """Values from 0 to 1 are rates, unless they sit right at the data's log-odds instead."""
    if np.any((values < 0) | (values > 1)):
        return "logodds"
    rate, middle = (model.successes.sum() + 1) / (model.trials.sum() + 2), np.median(values)
    return "logodds" if 4 * abs(middle - np.log(rate / (1 - rate))) < abs(middle - rate) else "pi"


def _no_match(theirs: list[str], model: Model) -> InputError:
    theirs = theirs or ["THEIRS"]
    if not model.is_one_rate:
        first = next(iter(model.blocks))
        fix = f"add --rename {theirs[0]}={first}, and so on for {listed(model.blocks)}"
    elif len(theirs) > 1 and all(re.fullmatch(r"(column|[VX])?\d+", name) for name in theirs):
        fix = f"if each is a chain, head them chain1, chain2; if not, add --rename {theirs[0]}=pi"
    else:
        fix = f"add --rename {theirs[0]}=pi for a rate, or {theirs[0]}=logodds for log-odds"
    return InputError(f"none of {listed(theirs)} is a parameter of the model; {fix}")


def _chosen(
    only: tuple[str, ...], found: dict[str, str], vectors: dict[str, Vector], model: Model
) -> tuple[str, ...]:
    """The parameters that `--only` names: singly, in blocks, or by their variables."""
    meanings: dict[str, tuple[str, ...]]
    if model.is_one_rate:
        meanings = dict.fromkeys(("pi", "logodds", "intercept", *found.values()), ("logodds",))
        found = {"logodds": ""}
    else:
        meanings = {
            theirs: (ours,) for ours, theirs in found.items() if ours in model.parameter_names
        }
        meanings |= {name: vector.parameters for name, vector in vectors.items()}
        meanings |= {name: (name,) for name in model.parameter_names}
    chosen: set[str] = set()
    for name in only:
        if name not in meanings:
            raise unknown("parameter or block", name, meanings)
        chosen.update(meanings[name])
    ordered = tuple(name for name in model.parameter_names if name in chosen)
    if lacking := [name for name in ordered if name not in found]:
        raise InputError(f"--only names {listed(lacking)}, which the draws lack; add a --rename")
    return ordered
