"""The data and model as they are understood, with no sampling."""

from typing import Any, Unpack

from compare.inputs.draws.options import CheckOptions, parse_draws_options
from compare.inputs.model.request import parse_request
from compare.inputs.options import DEFAULT_SEED, parse_seed
from compare.report.description import Description
from compare.verbs.check import read_fit


def describe(
    data: Any = None,
    *,
    draws: Any = None,
    seed: int = DEFAULT_SEED,
    **options: Unpack[CheckOptions],
) -> Description:
    """Given `draws`, as for `check`, it also says which variable became which parameter."""
    request = parse_request(data, parse_draws_options(options)[1], parse_seed(seed))

    # Only now, so that a mistake in the options is told at once.
    from compare.verbs.judging import build_problem

    if draws is None:
        return Description.of(build_problem(request).data)
    from compare.inputs.draws.reading import describe_reading

    return Description.of(describe_reading(read_fit(draws, data, seed, options).reading))
