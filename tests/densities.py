"""Each library's own log density at two points, and what its adapter makes of those points.

Stan, Pyro and NumPyro transform sds and correlations as the model does, so their densities need
no Jacobian to be compared with its own.
"""

import numpy as np

from backends.form import data_of, form_of, named_draws, stack_chains
from backends.model import cholesky_factor


def two_points(like):
    rng = np.random.default_rng(0)
    return [{name: rng.normal(0, 0.5, np.shape(x)) for name, x in like.items()} for _ in range(2)]


def as_one_chain(points):
    return {name: values[None] for name, values in stack_chains(points).items()}


def stan(model, centered):
    """Its points are where two chains start: a step so small leaves them there."""
    from backends.stan.program import compiled_program, sites_of, stan_data

    options = {"iter_warmup": 0, "iter_sampling": 1, "adapt_engaged": False, "inits": 1.0}
    options |= {"step_size": 1e-12, "max_treedepth": 1, "sig_figs": 17, "show_progress": False}
    data = stan_data(model, centered)
    fit = compiled_program().sample(data, chains=2, seed=0, save_profile=True, **options)
    sites = sites_of(fit.draws(), fit.column_names, model)
    return fit.method_variables()["lp__"][0], named_draws(sites, model, centered)


def pymc(model, centered):
    from backends.pymc.program import build, draws_from, form_and_data

    graph = build(*form_and_data(model, centered))
    outputs = [graph.logp(), *graph.replace_rvs_by_values(graph.free_RVs)]
    evaluate = graph.compile_fn(outputs, inputs=graph.value_vars, mode="FAST_COMPILE")
    shapes = {
        value.name: np.zeros(variable.type.shape)
        for value, variable in zip(graph.value_vars, graph.free_RVs, strict=True)
    }
    densities, points = [], []
    for point in two_points(shapes):
        density, *values = evaluate(point)
        points.append({rv.name: value for rv, value in zip(graph.free_RVs, values, strict=True)})
        packed = [value for name, value in points[-1].items() if name.startswith("packed")]
        densities.append(density + sum(map(packed_log_jacobian, packed)))
    return densities, draws_from(as_one_chain(points), model, centered)


def packed_log_jacobian(packed):
    """From a row's log sd and unconstrained correlations to its entries, the last as a log."""
    rows = np.split(packed, np.cumsum(range(1, int(np.sqrt(2 * len(packed))))))
    return sum(np.log(np.linalg.norm(row[i:])) for row in rows for i in range(len(row) - 1))


def pyro(model, centered):
    import torch

    from backends.pyro.nuts import compile_potential

    start, potential, transforms = compile_potential(model, centered)
    points = [{name: torch.tensor(x) for name, x in each.items()} for each in two_points(start)]
    sites = [{name: transforms[name].inv(x) for name, x in each.items()} for each in points]
    densities = [-potential(point).item() for point in points]
    assert_gradient_matches_eager_mode(model, centered, potential, points[0])
    return densities, named_draws(as_one_chain(sites), model, centered)


def assert_gradient_matches_eager_mode(model, centered, compiled, point):
    """A wrong gradient would leave the draws right, and only slow NUTS down."""
    import torch
    from pyro.infer.mcmc.util import initialize_model
    from pyro.ops.integrator import potential_grad

    from backends.pyro.program import program_of

    eager = initialize_model(program_of(model, centered), max_plate_nesting=0)[1]
    actual, expected = (potential_grad(potential, point) for potential in (compiled, eager))
    torch.testing.assert_close(actual, expected, rtol=1e-9, atol=1e-9)


def numpyro(model, centered):
    import jax
    from numpyro.infer.util import constrain_fn, initialize_model, potential_energy

    from backends.numpyro.program import program

    given = form_of(model, centered), jax.device_put(data_of(model))

    def start():
        return initialize_model(jax.random.PRNGKey(0), program, model_args=given).param_info.z

    @jax.jit
    def evaluate(point):
        return -potential_energy(program, given, {}, point), constrain_fn(program, given, {}, point)

    densities, sites = zip(*map(evaluate, two_points(jax.eval_shape(start))), strict=True)
    return np.array(densities), named_draws(as_one_chain(sites), model, centered)


def centering_log_jacobian(model, x):
    """Of the map from each level's z to its effects, diag(sd) L z."""
    total = 0.0
    for term, blocks in zip(model.terms, model.term_blocks, strict=True):
        factor = cholesky_factor(x[blocks.correlations], len(term.columns))
        total += len(term.labels) * (x[blocks.sds].sum() + np.log(np.diag(factor)).sum())
    return total


def differences(name, model, centered):
    """The library's and the model's, between the two points."""
    densities, draws = LIBRARIES[name](model, centered)
    values = np.empty((2, model.dimension))
    for variable, block in model.blocks.items():
        values[:, block] = draws[variable][0]
    points = model.unconstrain(values)
    ours = model.log_density(points)
    if centered:
        ours -= [centering_log_jacobian(model, x) for x in points]
    return float(densities[0] - densities[1]), float(ours[0] - ours[1])


LIBRARIES = {"stan": stan, "pymc": pymc, "pyro": pyro, "numpyro": numpyro}  # nutpie runs PyMC's


def by_jax(log_density, points):
    import jax

    value, gradient = jax.jit(jax.value_and_grad(lambda x: log_density(x).sum()))(points)
    return float(value), np.asarray(gradient)


def by_torch(log_density, points):
    import torch

    x = torch.tensor(points, requires_grad=True)
    value = sum(log_density(point) for point in x)
    value.backward()
    return value.item(), x.grad.numpy()


# Checked in the process that has already imported each.
AUTODIFF = {"numpyro": by_jax, "pyro": by_torch}
