"""Other programs' draws: their files and objects, their weights, and their chains."""

import gzip
import io
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.special import logit

import compare
from compare.inputs.draws.files import read_draws
from tests.fits import RATE, read

THETA = np.random.default_rng(1).beta(3, 9, (2, 20))
POSTERIOR = xr.Dataset({"theta": (("chain", "draw"), THETA)}, {"chain": [0, 1], "draw": range(20)})
TABLE = POSTERIOR.to_dataframe().reset_index()
LONG = TABLE.assign(deviance=5.0).melt(["chain", "draw"], var_name="Parameter")


def match(draws, rename=None):
    reading = read(draws, rename, **RATE)
    return reading.draws, reading.match.notes


def assert_reads(draws, expected=THETA, rename="theta=pi"):
    matched, notes = match(draws, rename)
    assert matched.names == ("logodds",)
    assert_allclose(matched.values[..., 0], logit(np.atleast_2d(expected)))
    return notes


def cmdstan_csv(draws, warmup=0, **settings):
    settings = {"stan_version_major": 2, "method": "sample", "num_samples": len(draws), **settings}
    return (
        "".join(f"#   {name} = {value} (Default)\n" for name, value in settings.items())
        + "lp__,divergent__,theta\n"
        + "-9,1,0.99\n" * warmup
        + "# Adaptation terminated\n"
        + "".join(f"-7,{int(i == 3)},{draw}\n" for i, draw in enumerate(draws))
        + "#  Elapsed Time: 0.1 seconds\n"
    )


def test_cmdstan_files_are_chains_and_count_once(save):
    paths = [save(cmdstan_csv(chain), f"out-{i}.csv") for i, chain in enumerate(THETA)]
    assert assert_reads([*paths, paths[0]]) == []
    assert match(paths, "theta=pi")[0].statistics["diverging"].sum() == 2


@pytest.mark.parametrize("flag", ["1", "true"])
def test_saved_warmup_is_dropped_however_the_file_comes(save, monkeypatch, flag):
    text = cmdstan_csv(THETA[0], warmup=4, num_warmup=10, thin=3, save_warmup=flag).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
    for source in (save(text), save(gzip.compress(text), "draws.csv.gz"), "-"):
        assert_reads(source, THETA[0])


def test_a_stopped_run_loses_only_its_half_written_draw(save):
    text = cmdstan_csv(THETA[0])
    path = save(text[: text.index(str(THETA[0, 15])) + 3])
    (note,) = assert_reads(path, THETA[0, :15])
    assert "stops after 15 of its 20 draws" in note


def test_fixed_param_has_no_warmup_to_drop(save):
    settings = {"num_warmup": 10, "save_warmup": "true", "algorithm": "fixed_param"}
    assert_reads(save(cmdstan_csv(THETA[0], **settings)), THETA[0])


def test_stan_output_that_is_not_draws(save):
    with pytest.raises(compare.InputError, match="optimize method"):
        match(save(cmdstan_csv(THETA[0], method="optimize")))
    with pytest.raises(compare.InputError, match="holds no draws"):
        match(save(cmdstan_csv([])))


@pytest.mark.parametrize(
    "named", [["index"], ["chain1", "chain2"], ["chain1", "index"], ["index", "chain2", "chain1"]]
)
def test_coda_files_in_any_combination(save, named):
    folder = save("deviance 1 20\ntheta 21 40\n", "CODAindex.txt").parent
    for number, chain in enumerate(THETA, 1):
        lines = [f"{1001 + i % 20}  {x}\n" for i, x in enumerate([5.0] * 20 + list(chain))]
        save("".join(lines), f"CODAchain{number}.txt")
    assert_reads([folder / f"CODA{name}.txt" for name in named])


def test_coda_files_that_lack_their_partner(save):
    chain = save("1 0.5\n2 0.4\n", "CODAchain1.txt")
    with pytest.raises(compare.InputError, match="no CODA index"):
        match(chain)
    save("theta 1 20\n", "CODAindex.txt")
    with pytest.raises(compare.InputError, match="shorter than CODAindex"):
        match(chain)
    with pytest.raises(compare.InputError, match="no CODA chain"):
        match(save("theta 1 20\n", "otherindex.txt"))


def save_coda(save, monitors, index="CODAindex.txt", chain="CODAchain{}.txt"):
    """`monitors` gives each one's first iteration and its (chain, draw) values."""
    ends = np.cumsum([draws.shape[1] for _, draws in monitors.values()])
    for number in range(2):
        rows = [row for first, x in monitors.values() for row in enumerate(x[number], first)]
        save("".join(f"{i}\t{x}\n" for i, x in rows), chain.format(number + 1))
    spans = zip(monitors, [0, *ends[:-1]], ends, strict=True)
    return save("".join(f"{name} {start + 1} {end}\n" for name, start, end in spans), index)


@pytest.mark.parametrize(
    "names", [("codaIndex.txt", "coda{}.txt"), ("jags.ind", "jags{}.out")], ids=["WinBUGS", "old"]
)
def test_coda_files_under_other_names(save, names):
    index = save_coda(save, {"theta": (1, THETA)}, *names)
    assert_reads(index)
    assert_reads(sorted(index.parent.iterdir()))


def test_monitors_that_pool_the_chains_are_no_chain(save):
    index = save_coda(save, {"theta": (1, THETA)})
    save("pD 1 20\n", "CODAindex0.txt")
    save("".join(f"{i} 0.9\n" for i in range(20)), "CODAchain0.txt")
    save("pD 0.9\n", "CODAtable0.txt")
    assert_reads(index)
    assert_reads(sorted(index.parent.iterdir()))


def test_no_monitor_is_cut_to_another(save):
    index = save_coda(save, {"deviance": (11, THETA[:, 10:]), "theta": (1, THETA)})
    assert_reads(index)
    model = {"data": {"y": [0, 1, 1], "x": [1, 2, 4]}, "formula": "y ~ x"}
    for late in ((11, THETA[:, 10:]), (21, THETA)):
        index = save_coda(save, {"x": late, "intercept": (1, THETA)})
        with pytest.raises(compare.InputError, match="save them together"):
            read(index, **model)
        assert read(index, only="intercept", **model).draws.lengths == [20, 20]


def test_numpy_and_netcdf_files(tmp_path):
    np.save(tmp_path / "a.npy", THETA)
    np.savez(tmp_path / "a.npz", theta=THETA)
    xr.DataTree.from_dict({"posterior": POSTERIOR}).to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    for name in ("a.npy", "a.npz", "a.nc"):
        assert_reads(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(),
        TABLE.to_csv(index=False, sep=";", decimal=","),
        TABLE.sample(frac=1, random_state=1).to_csv(index=False, sep=" "),
        TABLE.to_csv(index=False, header=[".chain", ".iteration", "THETA"]),
        pd.concat([TABLE.assign(theta=0.9, warmup=True), TABLE.assign(warmup=False)]).to_csv(),
        TABLE.assign(model="mine", lp=[None] + [1] * 39).to_csv(na_rep="NA") + "\n\n",
        LONG.sample(frac=1, random_state=1).to_csv(),
        *(
            pd.DataFrame(THETA.T, columns=[name.format(1), name.format(2)]).to_csv()
            for name in ("chain{}.theta", "chain:{}.theta", "theta_chain{}", "X{}.theta")
        ),
    ],
    ids=range(11),
)
def test_tables_of_chains(save, text):
    assert_reads(save(text))


@pytest.mark.parametrize("bare", [True, False])
def test_one_unnamed_column(save, bare):
    text = pd.Series(THETA[0]).to_csv(index=not bare, header=not bare)
    assert "read as pi" in assert_reads(save(text), THETA[0], None)[-1]


OBJECTS = {
    "array": THETA,
    "lists": THETA.tolist(),
    "vector of one": THETA[..., None],
    "dict with settings": {"theta": THETA, "step": 0.3, "name": "mh", "sites": ["theta"]},
    "frame": TABLE,
    "indexed frame": POSTERIOR.to_dataframe(),
    "dataset": POSTERIOR,
    "tree": xr.DataTree.from_dict({"posterior": POSTERIOR}),
    "transposed variable": POSTERIOR.theta.T,
    "stacked": POSTERIOR.stack(sample=("chain", "draw")),
    "long frame": LONG,
    "a dict for each chain": [{"theta": chain} for chain in THETA],
    "a value for each chain": {"theta": THETA, "acceptance_rate": np.ones(2), "step": np.ones(2)},
}


@pytest.mark.parametrize("draws", OBJECTS.values(), ids=OBJECTS)
def test_objects(draws):
    assert_reads(draws)


def test_unnamed_draws_show_their_scale():
    assert "read as logodds" in assert_reads(logit(THETA), rename=None)[0]


def test_a_table_may_have_a_column_for_each_chain():
    assert_reads(pd.DataFrame(THETA.T).add_prefix("chain "), rename=None)


UNEQUAL = [THETA[0, :12], THETA[1]]
PADDED = np.where([[i < 12 for i in range(20)], [True] * 20], THETA, np.nan)


@pytest.mark.parametrize(
    "draws",
    [pd.DataFrame(PADDED.T).add_prefix("chain"), POSTERIOR.copy(data={"theta": PADDED})],
    ids=["columns", "ArviZ"],
)
def test_only_the_user_can_tell_padding_from_a_chain_that_blew_up(draws):
    with pytest.raises(compare.InputError, match=r"after 12 of 20 draws.* add --padded"):
        read(draws, "theta=pi", **RATE)
    reading = read(draws, "theta=pi", padded=True, **RATE)
    assert_allclose(reading.draws.values[..., 0], logit(PADDED))
    assert not reading.not_finite


@pytest.mark.parametrize(
    "draws",
    [UNEQUAL, {"theta": UNEQUAL}, TABLE.drop(range(12, 20))],
    ids=["list", "dict", "table"],
)
def test_chains_of_unequal_length_are_kept_whole(draws):
    assert_reads(draws, PADDED)
    assert not read(draws, "theta=pi", **RATE).not_finite


@pytest.mark.parametrize(
    "draws",
    [
        PADDED,
        [[*THETA[0, :11], np.nan], THETA[1]],
        pd.Series([*THETA[0], np.nan]),
        TABLE.assign(theta=PADDED.ravel()),
        POSTERIOR.copy(data={"theta": PADDED}).assign(n_steps=POSTERIOR.theta + 1),
        pd.DataFrame({"chain1": PADDED[0], "chain2": PADDED[0]}),
    ],
    ids=["array", "list", "series", "table", "ArviZ", "every column"],
)
def test_a_chain_that_ends_in_nan_is_not_a_short_one(draws):
    assert read(draws, "theta=pi", **RATE).not_finite


def test_many_short_chains():
    draws = np.random.default_rng(0).beta(3, 9, (1024, 10))
    assert_reads(draws, draws)


@pytest.mark.parametrize(
    ("name", "rename"),
    [("log_weights", ""), (".log_weight", ""), ("logw", ""), ("weight", ""), ("w", ",w=weights")],
)
@pytest.mark.parametrize("form", ["dict", "csv", "long", "npz", "netCDF"])
def test_weights_from_every_source(form, name, rename):
    logs = np.where(THETA > 0.4, -np.inf, -THETA)
    weights = logs if "log" in name else np.exp(logs)
    source, table = {"theta": THETA, name: weights}, TABLE.assign(**{name: weights.ravel()})
    if form == "csv":
        table.to_csv(source := "draws.csv")
    elif form == "long":
        source = table.melt(["chain", "draw", name])
    elif form == "npz":
        np.savez("draws.npz", **source)
        source = "draws.npz"
    elif form == "netCDF":
        statistics = POSTERIOR.copy(data={"theta": weights}).rename(theta=name)
        tree = xr.DataTree.from_dict({"posterior": POSTERIOR, "sample_stats": statistics})
        tree.to_netcdf(source := "draws.nc", engine="h5netcdf")
    draws, notes = match(source, "theta=pi" + rename)
    assert_allclose(draws.statistics["log_weights"], logs)
    assert any(f"weighted: {name} is" in note for note in notes)


def test_a_column_that_only_looks_like_weights():
    assert not match({"pi": THETA, "weight": THETA}, "weight=unused")[0].statistics
    model = {"data": {"y": [0, 1, 1], "weight": [1, 2, 4]}, "formula": "y ~ weight"}
    draws = read({"intercept": THETA, "weight": THETA}, **model).draws
    assert (draws.names, draws.statistics) == (("intercept", "weight"), {})


@pytest.mark.parametrize("comments", ["", "# stan_version_major = 2\n"], ids=["table", "CmdStan"])
def test_a_wide_file_takes_little_memory(comments):
    values = np.random.default_rng(0).integers(1, 10, (200, 2000))
    header = comments + ",".join(f"u.{i}" for i in range(2000))
    np.savetxt("wide.csv", values, "%d", ",", header=header, comments="")
    tracemalloc.start()
    variables = read_draws("wide.csv").variables
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert_allclose(variables["u.1999"].values, values[:, -1])
    assert kept < 20 * values.size


@pytest.mark.parametrize(
    ("draws", "rename", "message"),
    [
        (THETA.T, None, "transpose it"),
        (THETA[:, :5], None, "a chain has 5 draws"),
        ({"pi": THETA, "log_weights": THETA[0]}, None, "one weight for each draw"),
        ({"pi": THETA, "log_weights": THETA * np.nan}, None, "NaN or infinity"),
        ({"pi": THETA, "weights": THETA * 0}, None, "no draw any weight"),
        ({"pi": THETA, "weights": -THETA}, None, "negative values"),
        ({"pi": THETA, "w": THETA}, None, "w may hold the draws' weights"),
        ({"pi": THETA, "smc_weight": THETA}, None, "may hold the draws' weights"),
        ([{"pi": THETA}, {"p": THETA}], None, "files of one run"),
        (TABLE.describe(), None, "is a summary"),
        (TABLE.describe().T, None, "is a summary"),
        (pd.DataFrame({"Mean": [0.3], "MCSE": [0.1]}), None, "is a summary"),
        ({"pi": logit(THETA)}, None, "outside 0 to 1"),
        (TABLE, None, "add --rename theta=pi"),
        (TABLE, "theta", "not THEIRS=OURS"),
        (TABLE, "thetta=pi", "did you mean 'theta'"),
        (TABLE, "theta=logods", "did you mean 'logodds'"),
        ({"a": THETA, "b": THETA}, "a=pi,b=pi", "gives pi twice"),
        ({"p": np.dstack([THETA, THETA])}, "p=pi", "rename one element"),
        (pd.concat([TABLE, TABLE]), "theta=pi", "row 41 repeats an earlier 'draw'"),
        (TABLE.assign(chain=[None] + [1] * 39), "theta=pi", "names no chain"),
        (TABLE.assign(theta=["oops"] + [0.5] * 39), "theta=pi", "holds 'oops'"),
        ({"pi": THETA / 2, "logodds": logit(THETA)}, None, "not the inverse logit"),
        ([], None, "no draws"),
    ],
)
def test_bad_draws(draws, rename, message):
    with pytest.raises(compare.InputError, match=message):
        match(draws, rename)


def test_real_cmdstan_files(data_folder):
    paths = sorted((data_folder / "draws").glob("bern-*.csv"))
    assert match(paths, "theta=pi")[0].values.shape == (4, 100, 1)
    with pytest.raises(AssertionError, match="inconclusive"):
        compare.assert_agrees(paths, rename="theta=pi", **RATE)


def test_real_saved_warmup(data_folder):
    path = data_folder / "draws" / "bern_fitted_params_warmup.csv"
    assert_reads(path, pd.read_csv(path, comment="#").theta[1000:])


def test_real_coda_files(data_folder, tmp_path):
    paths = sorted((data_folder / "draws").glob("CODA*"))
    assert match(paths, "theta=pi")[0].values.shape == (4, 5000, 1)
    options = {"counts": "8/10", "prior": "beta:1,1", "rename": "theta=pi"}
    compare.check(paths, out=tmp_path / "x", **options)
    assert '"agrees"' in (tmp_path / "x" / "results.json").read_text()


def test_real_netcdf(data_folder):
    variables = read_draws(data_folder / "draws" / "centered_eight.nc").variables
    assert {"mu", "tau", "theta[Choate]", "diverging"} <= variables.keys()
    assert variables["mu"].lengths == (500,) * 4
    assert variables["mu"].values.mean() == pytest.approx(4.4, abs=0.3)


def test_columns_with_no_names_may_be_chains():
    with pytest.raises(compare.InputError, match="if each is a chain"):
        match(pd.DataFrame(THETA.T))
    assert_reads(pd.DataFrame(THETA.T, columns=["chain1", "chain2"]), rename=None)
