"""Load data and a model as the verbs do, without the reference."""

from compare.inputs.model.observations import read_observations
from compare.inputs.model.problem import load_problem
from compare.inputs.model.request import parse_request
from compare.inputs.tables import open_table


def problem_of(data=None, *, raw=False, **options):
    """If `raw`, the table's own rows in its own units."""
    request = parse_request(data, options, 1)
    return read_observations(open_table(data), request) if raw else load_problem(request)
