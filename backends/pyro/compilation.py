"""Compile a scalar function of a Pyro model, together with autograd's gradient of it.

`torch.compile` cannot see through Pyro's effect handlers, and alone it is slower than eager mode.
`make_fx` first records the tensor operations that the handlers leave, and those are compiled.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx

from backends.cxx import require_compiler

_INDUCTOR_OPTIONS = {
    # One C++ file for the whole graph. A file for each kernel takes up to three times as long.
    "cpp_wrapper": True,
    # The precompiled header would go to the worker's temporary directory, and be used once.
    "cpp_cache_precompile_headers": False,
    # No pool of compiler processes may stay alive while a backend is timed.
    "compile_threads": 1,
    # torch's own generator, in float64. Inductor's draws in float32.
    "fallback_random": True,
}


class _CompiledFunction(torch.autograd.Function):  # type: ignore[misc]
    """Presents one call, which returns a value and its gradients, as a differentiable operation."""

    @staticmethod
    def forward(context: Any, value_and_gradients: Any, *inputs: Any) -> Any:
        # torch would compile again whenever `requires_grad` changed.
        value, *context.gradients = value_and_gradients(*(tensor.detach() for tensor in inputs))
        return value

    @staticmethod
    def backward(context: Any, output_gradient: Any) -> tuple[Any, ...]:
        return None, *(output_gradient * gradient for gradient in context.gradients)


def compile_with_gradient(
    function: Callable[..., Any], inputs: Sequence[Any]
) -> Callable[..., Any]:
    """Return a compiled, differentiable `function(*tensors)`, for tensors shaped like `inputs`.

    `inputs` must require gradients, and `function` must not branch on a tensor's value. All
    compilation is done before this returns.
    """

    def compute_value_and_gradients(*tensors: Any) -> tuple[Any, ...]:
        value = function(*tensors)
        return value.detach(), *torch.autograd.grad(value, tensors)

    options = _INDUCTOR_OPTIONS | {"cpp.cxx": (require_compiler(),)}
    graph = make_fx(compute_value_and_gradients)(*inputs)
    compiled = torch.compile(graph.forward, fullgraph=True, dynamic=False, options=options)

    def evaluate(*tensors: Any) -> Any:
        return _CompiledFunction.apply(compiled, *tensors)

    torch.autograd.grad(evaluate(*inputs), inputs)  # torch compiles on the first call
    return evaluate
