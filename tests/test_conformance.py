"""What every built-in backend must do. Each runs for real, in its own process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from backends.priors import (
    LKJ,
    Beta,
    Cauchy,
    Exponential,
    Flat,
    HalfCauchy,
    HalfNormal,
    HalfStudentT,
    Normal,
    Priors,
    StudentT,
)
from backends.registry import BUILT_IN
from backends.settings import Settings
from compare.errors import InputError
from compare.harness.jobs import Job, code_of
from compare.harness.local import LocalRunner
from compare.inputs.samplers import parse_backends
from compare.reference import reference_for
from tests import densities
from tests.models import small_model
from tests.trials import model_for, verdict_on

SHORT = Settings(chains=2, warmup=30, draws=20, cores=2)
# Enough to show a gross fault, which is what a slip in an adapter makes.
MEDIUM = Settings(chains=2, warmup=150, draws=150, cores=2)

INTERCEPT, SLOPE = ["intercept"], ["intercept", "x"]
GROUPED = small_model([("g", 4, INTERCEPT)], 1, priors=Priors(group_sd=HalfNormal(0.3)))
SLOPES = small_model(
    [("subject", 3, SLOPE), ("item", 4, INTERCEPT)],
    predictors=1,
    priors=Priors(group_sd=HalfNormal(0.5), correlation=LKJ(2)),
)
CROSSED = small_model(
    [("subject", 3, SLOPE), ("item", 4, INTERCEPT), ("item", 4, ["x"])],
    predictors=3,
    offset=True,
    priors=Priors(
        StudentT(3, 1, 2), Cauchy(-1, 2), HalfStudentT(3, 0.7), LKJ(2), (("b", Normal(1, 3)),)
    ),
)
MANY_SLOPES = small_model(
    [("item", 2, SLOPE), ("subject", 3, ["intercept", "x", "y", "z"])],
    trials=1,
    has_intercept=False,
    priors=Priors(group_sd=Exponential(3), correlation=LKJ(0.7)),
)
ONE_INTERCEPT = small_model([("g", 4, INTERCEPT)], priors=Priors(group_sd=HalfCauchy(2)))
# Every prior, every kind of term in both parameterisations, and each of Stan's likelihoods.
FORMS = {
    "one rate": (small_model(priors=Priors(Normal(1, 2))), False),
    "Beta, binary": (small_model(trials=1, priors=Priors(Beta(0.5, 3))), False),
    "regression": (small_model(predictors=2, priors=Priors(Cauchy(1, 2), Flat())), False),
    "no intercept, binary": (small_model(predictors=2, trials=1, has_intercept=False), False),
    "offset, binary": (small_model([], 1, trials=1, offset=True, priors=Priors(Flat())), False),
    "one intercept": (GROUPED, False),
    "one intercept, centered": (ONE_INTERCEPT, True),
    "crossed": (CROSSED, False),
    "crossed, centered": (CROSSED, True),
    "many slopes": (MANY_SLOPES, False),
    "many slopes, centered": (MANY_SLOPES, True),
    "past 32-bit counts": (
        replace(GROUPED, successes=GROUPED.successes * 1e9, trials=GROUPED.trials * 1e9),
        False,
    ),
}


@pytest.fixture(scope="module", params=BUILT_IN)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def run():
    with closing(LocalRunner(timeout=900)) as runner:

        def run(text, model, settings, seed=0):
            (backend,) = parse_backends(text)
            return runner.run(Job(backend, code_of(backend), model, settings, seed))

        yield run


@pytest.fixture(scope="module")
def sample(run):
    def sample(*arguments):
        done = run(*arguments)
        assert done.draws is not None, done.log
        return done.draws

    return sample


def assert_agrees(sample, text, model, draws=700):
    """More draws may settle an `inconclusive`, but it never passes."""
    for factor in (1, 3, 9):
        found = sample(text, model, replace(MEDIUM, draws=factor * draws))
        result = verdict_on(found, model)
        if result.verdict != "inconclusive":
            break
    assert result.verdict == "agrees", result.reason
    return found


class Laplace(Normal):
    family = "laplace"


def check_densities(library):
    for form, (model, centered) in FORMS.items():
        theirs, ours = densities.differences(library, model, centered)
        assert abs(ours) > 1e-3, form
        assert theirs == pytest.approx(ours, rel=1e-9, abs=1e-6), form
    if gradient_of := densities.AUTODIFF.get(library):
        for form in ("Beta, binary", "regression", "crossed", "many slopes"):
            model = FORMS[form][0]
            # At zero, where `abs` and `max` have no derivative, and elsewhere.
            points = np.outer([0, 0.5], np.random.default_rng(0).normal(size=model.dimension))
            value, gradient = model.log_density_and_gradient(points)
            their_value, their_gradient = gradient_of(model.log_density, points)
            assert their_value == pytest.approx(value.sum()), form
            assert their_gradient == pytest.approx(gradient, rel=1e-9, abs=1e-9), form
    for role in ("intercept", "slopes", "group_sd"):
        unknown = replace(GROUPED, priors=Priors(**{role: Laplace(0, 1)}))
        with pytest.raises(ValueError, match="no distribution for a laplace prior"):
            densities.differences(library, unknown, False)


@pytest.mark.parametrize("library", densities.LIBRARIES)
def test_its_log_density_is_the_models_and_an_unknown_prior_is_an_error(library):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(check_densities, library).result()


def test_a_seed_repeats_on_any_cores_while_seeds_and_chains_differ(name, sample):
    text = name if name == "mh" else f"{name}:max_treedepth=3"
    # Only mh has another sampler for one rate.
    for model in [SLOPES, model_for(counts="70/100")] if name == "mh" else [SLOPES]:
        first, other = (sample(text, model, SHORT, seed).values for seed in (1, 2))
        again = sample(text, model, replace(SHORT, cores=1), 1).values
        np.testing.assert_array_equal(first, again)
        assert len({chain.tobytes() for chain in (*first, *other)}) == 4


def test_it_agrees_on_one_rate_and_counts_its_steps(name, sample):
    draws = assert_agrees(sample, name, model_for(counts="70/100"))
    steps = draws.statistics["n_steps"]
    assert steps.min() >= 1
    if name != "mh":  # whose sampler for one rate needs no gradient
        assert steps.sum() + MEDIUM.chains * MEDIUM.warmup <= draws.gradient_evaluations
        assert draws.gradient_evaluations < 5 * steps.sum()


def test_it_agrees_on_groups(name, sample):
    assert_agrees(sample, name, GROUPED, draws=1100)


@pytest.mark.parametrize("library", [name for name in BUILT_IN if name != "mh"])
def test_its_centered_model_agrees(library, sample):
    """The groups differ clearly, so that the centered posterior has no funnel."""
    model = small_model([("g", 6, INTERCEPT)], rows=6, priors=Priors(Normal(0, 0.1)))
    model = replace(model, successes=np.array([3.0, 8, 20, 22, 30, 36]), trials=np.full(6, 40.0))
    assert_agrees(sample, f"{library}:centered=true", model)


@pytest.mark.parametrize("library", ["stan", "nutpie"])
def test_the_fast_libraries_agree_on_crossed_terms_and_slopes(library, sample):
    assert_agrees(sample, f"{library}:target_accept=0.95", SLOPES, draws=2000)


@pytest.mark.parametrize(
    "options",
    [
        {"counts": "0/0", "prior": "normal:1.5,0.5", "collapse": False},
        {"counts": "0/1000", "prior": "normal:0,5"},
        {"counts": "270000000/1000000000"},
        {"counts": "17/4000000000", "prior": "beta:1,1"},
        {"counts": "10/10", "prior": "beta:0.05,0.05"},
    ],
    ids=str,
)
def test_hard_inputs_neither_break_nor_bias_it(name, sample, options):
    model = model_for(**options)
    result = verdict_on(sample(name, model, MEDIUM), model)
    assert result.verdict in ("agrees", "inconclusive"), result.reason
    for each in result.parameters.values():
        assert abs(each.gap_sds) < 6 / np.sqrt(each.ess_bulk)
        assert each.ess_bulk > 3


def test_each_of_its_options_takes_effect(name, sample):
    options = ["target_accept=0.95"]
    if name != "mh":
        options += ["centered=true", "max_treedepth=1"]
        options += ["metric=low-rank" if name == "nutpie" else "metric=dense"]
    # These do not adapt their metric in a shorter warm-up.
    settings = replace(SHORT, warmup=160) if name in ("stan", "pymc", "mh") else SHORT
    runs = {sample(f"{name}:{each}", GROUPED, settings).values.tobytes() for each in ("", *options)}
    assert len(runs) == 1 + len(options)


def test_nutpie_declines_to_sample_without_warm_up(run):
    done = run("nutpie", GROUPED, replace(SHORT, warmup=0))
    assert done.record.declined
    assert "raise --warmup" in done.record.failure


@pytest.mark.parametrize(
    "text",
    [
        "stan:method=laplace",
        "stan:method=pathfinder",
        "stan:method=advi",
        "pymc:method=advi",
        "pyro:method=svi,iterations=500",
    ],
)
def test_an_approximation_repeats_and_is_close_to_a_normal_posterior(text, sample):
    model = small_model(predictors=1, trials=12)
    first, other, again = (sample(text, model, MEDIUM, seed) for seed in (1, 2, 1))
    assert first.approximate
    assert first.gradient_evaluations > 0
    np.testing.assert_array_equal(first.values, again.values)
    assert not np.array_equal(first.values, other.values)
    # The optimisers' own error is most of the gap. An unfitted or misread one is ten sds off.
    slope, exact = first.values[..., 1], reference_for(model).marginals["a"]
    assert abs(slope.mean() - exact.mean) < 2 * exact.sd
    assert 0.4 < slope.std() / exact.sd < 2.5


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("stan:method=svi", "nuts or laplace or pathfinder or advi"),
        ("stan:method=laplace,metric=dense", "metric is not for method=laplace"),
        ("pymc:iterations=100", "iterations is not for method=nuts"),
        ("nutpie:method=advi", "method"),
    ],
)
def test_an_option_of_another_method_is_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_backends(text)
