"""The model's parameters, each with what another program would build its name from."""

from dataclasses import dataclass
from typing import Literal

from compare.inputs.model.coefficients import Coefficient
from compare.inputs.model.problem import Problem


@dataclass(frozen=True)
class Parameter:
    """`columns` holds one column of the design, or a correlation's two."""

    name: str
    kind: Literal["coefficient", "sd", "correlation", "effect"]
    columns: tuple[Coefficient, ...]
    group: str = ""
    level: str = ""


def parameters_of(problem: Problem) -> list[Parameter]:
    """In the model's order."""
    model, names = problem.model, problem.model.parameter_names
    fixed = (
        [Coefficient(()), *problem.coefficients] if model.has_intercept else problem.coefficients
    )
    found = [Parameter(names[i], "coefficient", (column,)) for i, column in enumerate(fixed)]
    terms = list(zip(model.terms, model.term_blocks, problem.term_columns, strict=True))
    for term, blocks, columns in terms:
        for name, column in zip(names[blocks.sds], columns, strict=True):
            found.append(Parameter(name, "sd", (column,), term.name))
    for term, blocks, columns in terms:
        for name, (i, j) in zip(names[blocks.correlations], term.pairs, strict=True):
            found.append(Parameter(name, "correlation", (columns[i], columns[j]), term.name))
    for term, blocks, columns in terms:
        cells = [(level, column) for level in term.labels for column in columns]
        for name, (level, column) in zip(names[blocks.effects], cells, strict=True):
            found.append(Parameter(name, "effect", (column,), term.name, level))
    return found
