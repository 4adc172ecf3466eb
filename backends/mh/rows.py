"""The likelihood and its gradient: where nearly all the sampling time goes."""

import math
from typing import Any, NamedTuple

import numpy as np

from backends.mh.compiled import aligned, inlined, use_widest_vectors
from backends.mh.elementary import exp, log_likelihood, residual
from backends.mh.layout import row_columns
from backends.mh.linear import add_dots, add_rows, add_scaled, fill
from backends.model import Floats, Model

_BLOCK = 512  # rows at a time, so that the gradient finds them still in the cache
_LANES = 32  # blocks are padded to whole vector loops


class Rows(NamedTuple):
    """The data in blocks. Each array starts with the block, and ends with the rows within it.

    Padding has no trials. Each column of a group term has an `index` of every row's effect.
    Those with a `design` come first, and the rest are random intercepts.
    """

    successes: Floats
    failures: Floats
    predictors: Floats
    offset: Floats
    index: Any
    design: Floats
    has_intercept: bool
    is_binary: bool


def rows_of(model: Model) -> Rows:
    model = model.binary_if_cheap()
    count = len(model.trials)
    blocks = math.ceil(count / _BLOCK)
    size = _LANES * math.ceil(count / blocks / _LANES)
    # Neighbouring rows of one group would queue up to add to the same sum.
    order = np.arange(blocks * size).reshape(_LANES, -1).T.reshape(blocks, size).copy()
    real = order < count
    order %= count

    def in_blocks(columns: Any) -> Any:
        return np.reshape(columns, (-1, count))[:, order].transpose(1, 0, 2)

    columns = row_columns(model)
    slopes = [(index, design) for index, design in columns if np.any(design != 1)]
    intercepts = [(index, design) for index, design in columns if np.all(design == 1)]
    return Rows(
        successes=aligned(model.successes[order] * real),
        failures=aligned((model.trials - model.successes)[order] * real),
        predictors=aligned(in_blocks(model.predictors.T)).reshape(blocks, -1),
        offset=aligned(in_blocks([] if model.offset is None else model.offset)).reshape(blocks, -1),
        index=in_blocks([index for index, _ in slopes + intercepts]).astype(np.uint32, order="C"),
        design=aligned(in_blocks([design for _, design in slopes])),
        has_intercept=bool(model.has_intercept),
        is_binary=model.is_binary,
    )


@inlined
def add_likelihood(
    rows: Rows, values: Floats, gradient: Floats, block: Floats, with_density: bool
) -> float:
    """Add to the gradient in the coefficients and effects. Return the log likelihood, if wanted."""
    use_widest_vectors()
    blocks, columns, size = rows.index.shape
    first, with_design = int(rows.has_intercept), rows.design.shape[1]
    last = first + rows.predictors.shape[1] // size
    total = 0.0
    for b in range(blocks):
        # `block` holds the rows' log-odds first, and then their residuals.
        fill(block, values[0] if rows.has_intercept else 0.0)
        if rows.offset.size:
            add_scaled(block, 1.0, rows.offset[b])
        add_rows(block, rows.predictors[b], values[first:last])
        for c in range(with_design):
            for i in range(size):
                block[i] += values[rows.index[b, c, i]] * rows.design[b, c, i]
        for c in range(with_design, columns):
            for i in range(size):
                block[i] += values[rows.index[b, c, i]]

        successes, failures, summed = rows.successes[b], rows.failures[b], 0.0
        if not with_density:
            for i in range(size):
                block[i] = residual(successes[i], failures[i], block[i])
                summed += block[i]
        elif rows.is_binary:
            # One log serves the block: each factor is at most 2, so the product cannot overflow.
            product = 1.0
            for i in range(size):
                sign, odds = successes[i] - failures[i], exp(-abs(block[i]))
                margin = sign * block[i]
                factor = 1.0 + abs(sign) * odds
                total += 0.5 * (margin - abs(margin))
                product *= factor
                block[i] = sign * (1.0 if margin < 0.0 else odds) / factor
                summed += block[i]
            total -= math.log(product)
        else:
            for i in range(size):
                total += log_likelihood(successes[i], failures[i], block[i])
                block[i] = residual(successes[i], failures[i], block[i])
                summed += block[i]

        if rows.has_intercept:
            gradient[0] += summed
        add_dots(gradient[first:last], rows.predictors[b], block)
        for c in range(with_design):
            for i in range(size):
                gradient[rows.index[b, c, i]] += block[i] * rows.design[b, c, i]
        for c in range(with_design, columns):
            for i in range(size):
                gradient[rows.index[b, c, i]] += block[i]
    return total
