"""Which of another program's variables becomes which parameter."""

import re

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import compare
from backends.contract import Draws
from compare.harness.store import save_draws
from tests.fits import constants, read
from tests.trials import model_for

RNG = np.random.default_rng(0)
DATA = {
    "y": RNG.integers(0, 2, 60),
    "x": RNG.uniform(1, 2, 60),
    "z": RNG.normal(size=60),
    "k": RNG.integers(1, 4, 60),
    "flag": RNG.random(60) < 0.5,
    "f": np.resize(["c", "a", "b"], 60),
    "arm": RNG.choice(["control", "drug+ 2.5"], 60),
    "dose": np.resize(["5mg", "10mg", "20mg", "10mg"], 60),
    "g": np.resize(["g2", "g10", "g1", "g1", "g2"], 60),
    "site": np.resize(["north", "old town"], 60),
    "id": np.resize([4, 1, 2, 2], 60),
}


def matched(formula, names, rename=None, **options):
    reading = read(constants(names), rename, data=DATA, formula=f"y ~ {formula}", **options)
    return reading.match.variables


def as_r_reads_it(name):
    """make.names, which read.csv applies."""
    return re.sub(r"^(?=\W)", "X", name).translate(dict.fromkeys(b"()[]:, +^|>!&", "."))


# A formula, one of its parameters, and its names in brms, rstanarm and bambi.
NAMES = [
    ("x", "intercept", "b_Intercept", "(Intercept)", "Intercept"),
    ("f", "f[T.c]", "b_fc", "fc", "f[c]"),
    ("arm", "arm[T.drug+ 2.5]", "b_armdrugP2.5", "armdrug+ 2.5", "arm[drug+ 2.5]"),
    ("flag", "flag[T.true]", "b_flagTRUE", "flagTRUE", "flag"),
    ("factor(k)", "C(k)[T.2]", "b_factork2", "factor(k)2", "C(k)[2]"),
    ("factor(k)", "C(k)[T.3]", "b_k3", "as.factor(k)3", "k[3]"),
    ("I(z > 0)", "I(z > 0)", "b_Iz>0TRUE", "I(z > 0)TRUE", "I(z > 0)"),
    ("log(x)", "log(x)", "b_logx", "log(x)", "np.log(x)"),
    ("I(x^2)", "I(x ** 2)", "b_IxE2", "I(x^2)", "I(x ** 2)"),
    ("I(x - z) + I(x + z)", "I(x - z)", "b_IxMz", "I(x - z)", "I(x - z)"),
    ("poly(x, 2)", "poly(x, 2)[2]", "b_polyx22", "poly(x, 2)2", None),
    ("ns(x, 2)", "ns(x, 2)[2]", "b_nsx22", "ns(x, 2)2", None),
    ("ordered(k)", "ordered(k)[.Q]", "b_k.Q", "ordered(k).Q", None),
    ("I(!flag & z > 0)", "I(not flag and z > 0)", "b_I!flag&z>0TRUE", None, None),
    (
        "relevel(factor(k), ref='2')",
        "relevel(C(k), ref='2')[T.1]",
        "b_relevelfactorkrefEQ21",
        "k1",
        None,
    ),
    ("x * f", "x:f[T.b]", "b_fb:x", "x:fb", "x:f[b]"),
    (
        "f * site",
        "f[T.b]:site[T.old town]",
        "b_fb:siteoldtown",
        "siteold town:fb",
        "f:site[b, old town]",
    ),
    ("0 + f", "f[a]", "b_fa", "fa", "f[a]"),
    ("(1 | g)", "group_sd", "sd_g__Intercept", "Sigma[g:(Intercept),(Intercept)]", "1|g_sigma"),
    (
        "(1 | site)",
        "old town",
        "r_site[old.town,Intercept]",
        "b[(Intercept) site:old_town]",
        "1|site[old town]",
    ),
    ("(1 + x || g)", "group_sd[g, x]", "sd_g__x", "Sigma[g:x,x]", "x|g_sigma"),
    ("(1 + x || g)", "g[g10, x]", "r_g[g10,x]", "b[x g:g10]", "x|g[g10]"),
    ("(1 + f || g)", "g[g1, f[T.b]]", "r_g[g1,fb]", "b[fb g:g1]", "f|g[b,g1]"),
    ("(1 + x | g)", "group_cor[g, intercept, x]", "cor_g__Intercept__x", None, None),
    ("(1 | g/f)", "g:f[g2:c]", "r_g:f[g2_c,Intercept]", "b[(Intercept) f:g:c:g2]", "1|g:f[g2:c]"),
]


@pytest.mark.parametrize("case", NAMES, ids=lambda case: case[1])
def test_the_names_of_brms_rstanarm_and_bambi(case):
    formula, ours, *theirs = case
    for name in filter(None, theirs):
        assert matched(formula, [name]) == {ours: name}
    for name in map(as_r_reads_it, filter(None, theirs[:2])):
        if "-" not in name:
            assert matched(formula, [name]) == {ours: name}


def test_bambi_counts_a_basis_from_zero():
    names = ["Intercept", "poly(x, 2)[0]", "poly(x, 2)[1]"]
    assert list(matched("poly(x, 2)", names).values()) == names


@pytest.mark.parametrize("formula", ["1", "x"])
def test_the_centred_intercept_of_brms_is_passed_over(formula):
    reading = read(
        constants(["Intercept", "b_Intercept", "lprior"]), data=DATA, formula=f"y ~ {formula}"
    )
    assert (list(reading.match.variables.values()), reading.match.notes) == (["b_Intercept"], [])


def test_sigma_is_a_covariance():
    sigma = {"(Intercept),(Intercept)": 4.0, "x,(Intercept)": -3.0, "x,x": 9.0}
    draws = {f"Sigma[g:{cell}]": np.full((2, 10), value) for cell, value in sigma.items()}
    values = read(draws, data=DATA, formula="y ~ (1 + x | g)").draws.values
    assert_allclose(values[0, 0], [2, 3, -0.5])


def test_a_lone_variable_is_not_taken_for_the_group_of_its_name():
    assert matched("(1 | f)", ["a", "B", "sigma"], "sigma=group_sd") == {"group_sd": "sigma"}
    assert matched("(1 | f)", "abc") == {label: label for label in "abc"}


@given(
    st.permutations(["5mg", "10mg", "20mg"]), st.sampled_from(["dose{}", "b_dose{}", "dose[{}]"])
)
def test_the_baseline_is_the_level_that_has_no_coefficient(levels, spelling):
    names = [spelling.format(level) for level in levels[1:]]
    reading = read(constants(names), data=DATA, formula="y ~ x * dose")
    assert reading.match.variables == {f"dose[T.{x}]": spelling.format(x) for x in levels[1:]}
    assert f"x:dose[T.{levels[0]}]" not in reading.problem.model.predictor_names


@pytest.mark.parametrize(
    ("formula", "names", "message"),
    [
        ("dose", ["dose5mg"], "here is the baseline of dose"),
        ("dose", ["dose5mg", "dose10mg", "dose20mg"], r"0 \+ dose"),
        ("relevel(dose, ref='20mg')", ["dose5mg", "dose20mg"], "'10mg' in the draws"),
        ("k", ["(Intercept)", "k2", "k3"], r"write factor\(k\)"),
        ("f", ["b_Intercept", "b_f.L", "b_f.Q"], r"write ordered\(f"),
        ("f", ["(Intercept)", "f1", "f2"], r"write C\(f, contr.sum\)"),
        ("0 + (1 | g)", ["b_Intercept", "sd_g__Intercept"], "'b_Intercept', which this model"),
        ("x", ["b_Intercept", "b_x", "b_z"], "'b_z', which this model lacks"),
        ("x", ["(Intercept)", "x", "b[(Intercept) g:g1]"], "which this model lacks"),
        ("(1 + x || g)", ["b_Intercept", "cor_g__Intercept__x"], "which this model lacks"),
        ("(1 + x | g)", ["1|g_sigma", "x|g_sigma"], "two bars"),
    ],
)
def test_a_fit_of_another_formula_is_refused(formula, names, message):
    with pytest.raises(compare.InputError, match=message):
        matched(formula, names)


@pytest.mark.parametrize("element", ["beta[{}]", "beta.{}", "beta.{}."])
@pytest.mark.parametrize(
    ("size", "rename", "expected"),
    [
        (2, "beta=slopes", {"x": 1, "z": 2}),
        (2, "beta.2=x", {"x": 2}),
        (2, "beta[2]=slopes[x], beta[1]=z", {"x": 2, "z": 1}),
        (3, "beta=slopes, beta[1]=intercept", {"intercept": 1, "x": 2, "z": 3}),
        (3, {"beta[3]": "intercept", "beta": "slopes"}, {"intercept": 3, "x": 1, "z": 2}),
    ],
)
def test_vectors(element, size, rename, expected):
    names = [element.format(i + 1) for i in range(size)]
    assert matched("x + z", names, rename) == {n: element.format(i) for n, i in expected.items()}


def elements(shape, first=1):
    return [f"u[{','.join(str(i + first) for i in index)}]" for index in np.ndindex(shape)]


@pytest.mark.parametrize(
    ("formula", "names", "rename", "message"),
    [
        ("x + z", elements(3), "u=slopes", r"if one is the intercept, add --rename 'u\[1\]=int"),
        ("x + z + k", elements(2), "u=slopes", "has 3 slopes and u has 2"),
        ("x + z + k", elements(3), "u[1]=intercept,u=slopes", "has 2 left"),
        ("x + z", ["u"], "u=slopes", "not a vector"),
        ("(1 | f)", ["u[a]", "u[d]"], "u=group_effects", "u has 'd'"),
        ("(1 | g)", elements(3), "u=group_effects", "order of g; add --level-order alphabetical"),
        ("dose", elements(2), "u=slopes", "baseline and the order of dose"),
    ],
)
def test_a_vector_that_does_not_fit(formula, names, rename, message):
    with pytest.raises(compare.InputError, match=message):
        matched(formula, names, rename)


@pytest.mark.parametrize(
    ("order", "groups", "slopes"),
    [
        ("natural", ["g1", "g2", "g10"], ["10mg", "20mg"]),
        ("alphabetical", ["g1", "g10", "g2"], ["20mg", "5mg"]),
        ("appearance", ["g2", "g10", "g1"], ["10mg", "20mg"]),
    ],
)
def test_the_level_order_numbers_groups_and_dummies(order, groups, slopes):
    names = [*elements(3, first=0), "beta[1]", "beta[2]"]
    found = matched("dose + (1 | g)", names, "u=group_effects,beta=slopes", level_order=order)
    assert [found[name] for name in [*groups, *(f"dose[T.{x}]" for x in slopes)]] == names


def test_numbered_groups_go_by_position_or_by_their_numbers():
    assert matched("(1 | id)", elements(3), "u=id") == {"1": "u[1]", "2": "u[2]", "4": "u[3]"}
    assert matched("(1 | id)", elements(4), "u=id") == {"1": "u[1]", "2": "u[2]", "4": "u[4]"}


@pytest.mark.parametrize("formula", ["y ~ dose + (1 | g)", "y ~ x + (1 + x | id) + (1 | g)"])
def test_the_draws_that_a_run_stored(formula, tmp_path):
    model = model_for(DATA, formula=formula)
    draws = Draws(model.parameter_names, RNG.normal(size=(2, 10, model.dimension)))
    path = tmp_path / save_draws(tmp_path, "mine", draws, model)
    assert_allclose(read(path, data=DATA, formula=formula).draws.values, draws.values)


def test_labels_go_before_positions():
    effects = xr.Dataset({"u": (("chain", "draw", "g"), RNG.normal(size=(2, 10, 3)))})
    labelled = effects.assign_coords(g=["g10", "g2", "g1"])
    reading = read(labelled, "u=group_effects", data=DATA, formula="y ~ (1 | g)")
    assert_allclose(reading.draws.values, effects.u[..., ::-1])
    assert not reading.match.notes
    assert "count from 0" in read(effects, "u[1]=x", data=DATA, formula="y ~ x").match.notes[0]


def test_the_effects_of_a_term_with_slopes():
    formula = "(1 + x | f) + (1 | site)"
    assert matched(formula, elements((3, 2)), "u=f")["f[c]"] == "u[3,1]"
    assert matched(formula, elements((2, 3)), "u=f")["f[c]"] == "u[1,3]"
    assert matched(formula, elements(3), "u=x|f")["f[b, x]"] == "u[2]"
    assert matched(formula, elements(8), "u=group_effects")["site[north]"] == "u[7]"
    assert matched(formula, elements(3), "u=group_sd")["group_sd[site]"] == "u[3]"


def test_one_chain_may_leave_out_its_axis():
    draws = {"intercept": RNG.normal(size=20), "slopes": RNG.normal(size=(20, 2))}
    values = read(draws, data=DATA, formula="y ~ x + z").draws.values
    assert_allclose(values[0], np.column_stack(list(draws.values())))


def test_only_names_parameters_blocks_or_variables():
    draws = constants(["b_Intercept", "b_x", "b_z", "sd_g__Intercept"])

    def judged(only):
        return read(draws, only=only, data=DATA, formula="y ~ x + z + (1 | g)").draws.names

    assert judged("group_sd, slopes") == ("x", "z", "group_sd")
    assert judged(["b_z", "intercept"]) == ("intercept", "z")
    with pytest.raises(compare.InputError, match="did you mean 'slopes'"):
        judged("slope")
    with pytest.raises(compare.InputError, match="which the draws lack"):
        judged("group_effects")


def test_variables_that_are_not_judged_are_named():
    draws = constants(["alpha", "beta[1]", "beta[2]", "lp__"])
    notes = read(draws, "alpha=intercept", data=DATA, formula="y ~ x + z").match.notes
    assert notes == ["Not judged, as the model has nothing of that name: 'beta'."]
