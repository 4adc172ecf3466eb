"""A request, to the model that the backends get and an account of how it was understood."""

from dataclasses import replace
from pathlib import Path

from backends.model import Model
from compare.inputs import limits
from compare.inputs.model.coefficients import Coefficient, Part
from compare.inputs.model.data_hash import compute_data_hash
from compare.inputs.model.problem_record import Problem
from compare.inputs.model.propriety import refuse_improper
from compare.inputs.model.request import Request
from compare.inputs.model.scaling import priors_by_name, standardized
from compare.inputs.model.simulation import simulate
from compare.inputs.model.summary import with_parameters
from compare.records.data import DataSummary

__all__ = ["Problem", "load_problem", "read_problem"]

_PRONOUNS = Path(__file__).parents[2] / "data" / "pronouns.csv"
_PRONOUNS_CREDIT = (
    "Counted from the Universal Dependencies English Web Treebank 2.12, by Stanford University "
    "and its annotators, CC BY-SA 4.0."
)


def load_problem(request: Request, unscaled: Problem | None = None) -> Problem:
    """`unscaled` is the result of `read_problem(request)`, if the caller already has it."""
    has_table = not (request.counts or request.simulation)
    problem = unscaled or (read_problem(request) if has_table else _without_table(request))
    by_name = priors_by_name(request.priors.by_name, problem.coefficients)
    priors = replace(request.priors, by_name=by_name)
    if problem.is_intercept_a_slope and not request.has_intercept_prior:
        priors = replace(priors, intercept=priors.slopes)
    is_centred = request.standardize and problem.model.has_intercept
    is_centred = is_centred and not problem.is_intercept_a_slope
    model = standardized(replace(problem.model, priors=priors), request, is_centred)
    refuse_improper(model)
    data = with_parameters(problem.data, model, is_centred)
    data = replace(data, data_hash=compute_data_hash(model))
    if request.has_intercept_prior and not model.has_intercept:
        unused = "There is no intercept, so --prior is not used; see --slope-prior."
        data = replace(data, notes=[*data.notes, unused])
    if model.n_predictors:
        from compare.inputs.model.cautions import design_cautions  # SciPy is slow to import

        data = replace(data, notes=data.notes + design_cautions(model))
    if not request.collapse:
        fix = "drop --no-collapse"
        limits.enforce(data.trials, limits.UNCOLLAPSED_ROWS, "rows", fix)
        columns = model.n_coefficients + sum(len(term.columns) for term in model.terms)
        limits.enforce(data.trials * columns, limits.DESIGN_CELLS, "rows times coefficients", fix)
        model = model.expanded()
    return replace(problem, model=model, data=data, beta_reference=request.beta_reference)


def _without_table(request: Request) -> Problem:
    if (simulation := request.simulation) is None:
        assert request.counts is not None
        model, source = Model.from_counts(*request.counts, request.priors), "the given counts"
    else:
        truth = "from the prior" if simulation.rate is None else f"at a rate of {simulation.rate:g}"
        model = simulate(simulation, request.priors)
        source = f"a simulation {truth}, seed {simulation.seed}"
    bars = [f"({' + '.join(['1', *term.columns[1:]])} | {term.name})" for term in model.terms]
    data = DataSummary(
        source=source,
        event="a success",
        successes=int(model.successes.sum()),
        trials=int(model.trials.sum()),
        rows=len(model.trials),
        formula="y ~ " + " + ".join([*(model.predictor_names or ["1"]), *bars]),
    )
    slopes = {name: Coefficient((Part(name, (name,)),)) for name in model.predictor_names}
    columns = slopes | {"intercept": Coefficient(())}
    return Problem(
        model,
        data,
        coefficients=tuple(slopes.values()),
        term_columns=tuple(tuple(columns[name] for name in term.columns) for term in model.terms),
    )


def read_problem(request: Request) -> Problem:
    """Return the model of the table's own rows, before scaling and the checks of its priors."""
    # Counts and simulations have no need of pandas.
    from compare.inputs.model.observations import read_observations
    from compare.inputs.tables import open_table

    if request.data is not None:
        return read_observations(open_table(request.data, request.header, request.sheet), request)
    response = replace(request.response, outcome=request.response.outcome or "accusative")
    if not (response.trials or response.failures):
        response = replace(response, trials="tokens")
    table = replace(open_table(_PRONOUNS), source="the built-in English pronouns")
    problem = read_observations(table, replace(request, response=response))
    return replace(problem, data=replace(problem.data, credit=_PRONOUNS_CREDIT))
