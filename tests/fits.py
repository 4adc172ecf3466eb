"""Read draws as `check` does, with no judging."""

import numpy as np

from compare.inputs.draws.files import read_draws
from compare.inputs.draws.options import parse_draws_options
from compare.inputs.draws.reading import read_as
from compare.inputs.model.request import parse_request

RATE = {"counts": "2/10", "prior": "beta:1,1"}


def read(draws, rename=None, data=None, **options):
    how, options = parse_draws_options({"rename": rename, **options})
    return read_as(read_draws(draws), parse_request(data, options, seed=1), how)


def constants(names):
    """Draws in which each variable is constant at its position, counted from 1."""
    return {name: np.full((2, 10), float(i)) for i, name in enumerate(names, 1)}
