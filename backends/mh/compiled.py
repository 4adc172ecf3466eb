"""How the kernels are compiled and run on threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.cgutils import pack_array
from numba.extending import intrinsic, register_jitable

from backends.jit import cached_njit
from backends.model import Floats

# Sums may be reordered, so that loops vectorise. NaN and infinity keep their meaning, but
# test for them by comparing: `isfinite` is x - x == 0, which reordering can turn into True.
# Kernels allocate nothing, so reference counts are off: threads would contend for them.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_cached = cached_njit(Path(__file__).parent, **_OPTIONS)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For a function that Python calls."""
    return _cached(function)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """For a function that only kernels call."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """For the body of a loop that must vectorise, or a routine whose records hold many arrays.

    Passing those would take longer than a small model's gradient.
    """
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def _widest_vectors(_: Any) -> Any:
    def mark(context: Any, builder: Any, *_: Any) -> Any:
        # llvmlite's own `add` refuses the attributes that it has not heard of.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    return numba.void(), mark


# Call this in a kernel: where the processor has 512-bit vectors, LLVM would use only 256.
use_widest_vectors: Callable[[], None] = intrinsic(_widest_vectors)


def _part(_: Any, flat: Any, index: Any, size: Any) -> Any:
    def view(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array = context.make_array(flat)(context, builder, arguments[0])
        array.data = builder.gep(array.data, [builder.mul(arguments[1], arguments[2])])
        array.nitems, array.shape = arguments[2], pack_array(builder, [arguments[2]])
        return array._getvalue()

    return flat(flat, numba.intp, numba.intp), view


# `part(flat, index, size)` is `flat[index * size :][:size]` in a kernel, without a slice's checks.
part: Callable[[Floats, int, int], Floats] = intrinsic(_part)


def buffers(*sizes: int) -> list[Floats]:
    """Zeros on cache lines of their own: no vector load straddles two, and no thread shares one."""
    room = np.zeros(sum(sizes) + 8 * len(sizes) + 16)
    starts = accumulate((size + -size % 8 for size in sizes), initial=-room.ctypes.data % 64 // 8)
    return [room[start : start + size] for size, start in zip(sizes, starts, strict=False)]


def aligned(values: Floats) -> Floats:
    copy = buffers(values.size)[0].reshape(values.shape)
    copy[...] = values
    return copy


@cache
def _threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count)


def run_chains(run: Callable[[int], None], chains: int, cores: int) -> None:
    """Share the chains between this thread and `cores - 1` others."""
    waiting = iter(range(chains))

    def work() -> None:
        for chain in waiting:
            run(chain)

    others = [_threads(cores - 1).submit(work) for _ in range(min(cores, chains) - 1)]
    work()
    for other in others:
        if not other.cancel():
            other.result()
