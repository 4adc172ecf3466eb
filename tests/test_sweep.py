import shlex
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import arviz as az
import pandas as pd
import psutil
import pytest

import compare
from compare.cli.main import status_of
from compare.inputs.plan import AUDIT_PLAN, read_plan
from compare.judge.ranking import rank
from tests.commands import BROKEN, ROOT, UNRULY, is_alive, start, wait_until
from tests.jobs import write_sampler
from tests.samplers.broken import FAULTS


def write_plan(*backends, seeds=4):
    Path("plan.toml").write_text(
        f"backends = {list(backends)}\nseeds = {seeds}\npriors = ['beta:4,4', 'beta:10,10']\n"
        "[[data]]\ncounts = ['70/100', '5/10']\n"
    )
    return "plan.toml"


def draws_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder, "draws").iterdir()}


def runs_of(results):
    return [
        run for case in results.record.cases for row in case.backends.values() for run in row.runs
    ]


def test_a_sweep_crosses_its_plan_and_ranks_only_what_agrees():
    wrong = f"{BROKEN}:fault=prior-ignored"
    results = compare.sweep(write_plan("mh", f"{UNRULY}:pause=0.02", wrong, seeds=2))
    cases = {case.name: case for case in results.record.cases}
    assert len(cases) == 4
    ranking = cases["5/10 beta:10,10"].ranking
    assert wrong not in [each.backend for each in ranking]
    assert all(each.first_run_seconds > each.repeat_run_seconds for each in ranking)
    assert [each.ess_per_second for each in ranking] == sorted(
        (e.ess_per_second for e in ranking), reverse=True
    )
    assert len(pd.read_csv(results.folder / "runs.csv")) == 4 * 3 * 2
    assert len({run.seconds["import"] for run in runs_of(results)}) == 3  # one import a backend
    assert {path.stem for path in (results.folder / "figures").iterdir()} == {"size", "error"}
    assert "Which should I use?" in repr(results)
    assert shlex.quote(wrong) in cases["5/10 beta:10,10"].commands[wrong]
    assert cases["5/10 beta:10,10"].commands[wrong] in (results.folder / "report.md").read_text()
    assert compare.load(results.folder).record == results.record

    row = cases["70/100 beta:4,4"].backends["mh"]
    elsewhere = replace(row, runs=[replace(run, hardware="another") for run in row.runs])
    both = {"here": replace(row, verdict="agrees"), "there": replace(elsewhere, verdict="agrees")}
    assert len({each.hardware for each in rank(both)}) == 2


def test_a_killed_and_damaged_sweep_resumes_to_the_same_draws():
    plan = write_plan(f"{UNRULY}:pause=0.05")
    compare.sweep(plan, out="whole")
    parent = start("sweep", plan, "--out", "broken")
    wait_until(lambda: len(list(Path("broken/jobs").glob("*.json"))) >= 5)
    family = psutil.Process(parent.pid).children(recursive=True)
    parent.kill()
    parent.communicate()
    wait_until(lambda: not any(map(is_alive, family)), seconds=20)

    before = {path: path.read_bytes() for path in Path("broken/jobs").glob("*.json")}
    for path in (next(iter(before)), next(Path("broken/draws").glob("*.nc"))):
        path.write_bytes(path.read_bytes()[:100])
    compare.sweep(plan, out="broken")
    assert draws_in("broken") == draws_in("whole")
    assert sum(path.read_bytes() == content for path, content in before.items()) >= len(before) - 2


def test_a_full_disk_stops_the_sweep_and_loses_nothing(monkeypatch):
    plan, opened, written = write_plan(UNRULY, seeds=2), Path.open, []

    def until_full(path, mode="r", *arguments, **options):
        if mode == "w+b":
            written.append(path)
        target = Path("/dev/full") if mode == "w+b" and len(written) > 3 else path
        return opened(target, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", until_full)
        with pytest.raises(compare.InputError, match=r"resume with --out full"):
            compare.sweep(plan, out="full")
    assert compare.sweep(plan, out="full").reused == 3
    assert len(draws_in("full")) == 8


def test_failures_are_tried_again():
    plan = write_plan(f"{UNRULY}:needs=fixed", seeds=1)
    assert compare.sweep(plan, out="o").verdict == "failed"
    Path("fixed").touch()
    assert all(run.draws for run in runs_of(compare.sweep(plan, out="o")))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("backend = ['mh']", "did you mean 'backends'"),
        ("seeds = 2", "names no data"),
        ("[[data]]\ncounts = '3/2'", "data table 1: --counts 3/2"),
        ("[[data]]\nfile = 'none.csv'", "cannot read"),
        ("seeds = 100000\n[[data]]\ncounts = '1/2'", "over the limit"),
        ("[[data]", "not valid TOML"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_runs(text, cause):
    Path("plan.toml").write_text(text)
    with pytest.raises(compare.InputError, match=cause):
        compare.sweep("plan.toml", out="o")
    assert not Path("o").exists()


def test_the_example_plan_crosses_its_sizes():
    simulations = [
        case.request.simulation for case in read_plan(ROOT / "examples/sizes.toml").cases
    ]
    assert (1000, 5, ()) in [(each.rows, each.predictors, each.groups) for each in simulations]
    assert len(simulations) == 7


def test_mh_passes_the_audit():
    results = compare.audit("mh")
    assert results.verdict == "agrees", results
    assert len(results.record.cases) == len(read_plan(AUDIT_PLAN).cases) > 30


CASE_THAT_SHOWS = {
    "upside-down-hastings": "rare events",
    "missing-jacobian": "rare events",
    "prior-ignored": "strong Beta prior",
    "precision-for-sd": "tiny sample",
    "warmup-left-in": "a billion trials",
    "float32": "a billion trials",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_audit_has_a_case_for_every_broken_sampler(fault):
    results = compare.audit(f"{BROKEN}:fault={fault}", cases=CASE_THAT_SHOWS.get(fault, "coin"))
    assert results.verdict in ("disagrees", "failed")


def test_an_audit_lengthens_a_doubtful_run_and_prints_the_command_that_repeats_it():
    results = compare.audit("mh", cases=["Funnel"], chains=2, warmup=50, draws=16)
    (case,) = results.record.cases
    command = case.commands["mh"]
    assert ("--chains 2 --warmup 50" in command, "--draws 16" in command) == (True, False)
    assert case.runs_as_planned("mh")[0].ess_bulk < 100
    status_of([*shlex.split(command)[1:], "--out", "again"])
    assert compare.load("again").backends["mh"].ess_bulk == case.backends["mh"].ess_bulk


def test_a_dask_cluster_survives_losing_a_worker(tmp_path):
    """The workers run in a folder of their own, and jobs on one machine never overlap."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, spans = f"tcp://127.0.0.1:{port}", tmp_path / "spans"
    Path("timed.py").write_text(
        "import time, numpy as np\n"
        f"LOW = float(open({str(tmp_path / 'low')!r}).read())\n"
        "def prepare(model, settings):\n"
        "    def sample(seed):\n"
        "        start = time.time(); time.sleep(0.05)\n"
        f"        print(start, time.time(), file=open({str(spans)!r}, 'a'), flush=True)\n"
        "        return {'pi': np.random.default_rng(seed).uniform(LOW, 1, (4, 1000))}\n"
        "    return sample\n"
    )
    plan, away = write_plan("timed.py"), tmp_path / "away"
    away.mkdir()
    Path("low").write_text("0")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def dask(*words):
        return subprocess.Popen([sys.executable, "-m", "dask", *words, *local], cwd=away)

    cluster = [dask("scheduler", "--port", str(port))]
    cluster += [dask("worker", address, "--no-nanny", "--nthreads", "2") for _ in range(2)]
    try:
        parent = start("sweep", plan, "--scheduler", address, "--out", "remote")
        wait_until(lambda: len(list(Path("remote/jobs").glob("*.json"))) >= 4)
        victim = max(cluster[1:], key=lambda each: len(psutil.Process(each.pid).children()))
        family = psutil.Process(victim.pid).children(recursive=True)
        victim.kill()
        parent.communicate(timeout=180)
        wait_until(lambda: not any(map(is_alive, family)), seconds=20)

        Path("low").write_text("0.9")  # the Dask worker lives on, and must not keep the old value
        edited = compare.audit("timed.py", cases="coin", draws=1000, scheduler=address)
        (run,) = runs_of(edited)
        assert az.from_netcdf(edited.folder / run.draws).posterior["pi"].min() >= 0.9
        Path("low").write_text("0")

        options = {"cases": "coin", "scheduler": address, "out": "built-in"}
        first, again = (compare.audit("mh", **options) for _ in range(2))
        assert (first.reused, again.reused > 0) == (0, True)
    finally:
        for process in cluster:
            process.kill()
            process.wait()

    times = pd.read_csv(spans, sep=" ", names=["start", "end"]).sort_values("start")
    assert (times.start.to_numpy()[1:] >= times.end.to_numpy()[:-1]).all()
    assert {run.host for run in runs_of(compare.load("remote"))} == {socket.gethostname()}
    compare.sweep(plan, out="here")
    assert draws_in("remote") == draws_in("here")


def test_a_plan_with_no_seeds_takes_more_for_a_users_sampler():
    Path("plan.toml").write_text('[[data]]\ncounts = "70/100"\nprior = "beta:4,4"\ndraws = 500')
    (case,) = compare.sweep("plan.toml", backends=UNRULY).record.cases
    assert len(case.backends[UNRULY].runs) > 1
    assert "--repeats" not in case.commands[UNRULY]


def test_sweep_tolerance_decides_the_verdict_and_is_recorded(capsys):
    """The draws are 0.3 posterior sds too high in the log-odds."""
    sample = """
    pi = np.random.default_rng(seed).beta(74, 34, shape)
    return {"logodds": np.log(pi / (1 - pi)) + 0.3 * 0.209}
    """
    Path("plan.toml").write_text('[[data]]\ncounts = "70/100"\nprior = "beta:4,4"')
    backend = write_sampler(sample)
    assert compare.sweep("plan.toml", backends=backend, tolerance=0.1).verdict == "disagrees"
    arguments = ["sweep", "plan.toml", "--backend", backend, "--tolerance", "0.6", "--out", "o"]
    assert status_of(arguments) == 0
    record = compare.load("o").record
    assert record.cases[0].tolerance == 0.6
    assert "--tolerance 0.6" in record.command
    assert "--tolerance 0.6" in record.cases[0].commands[backend]
    for text in (capsys.readouterr().out, Path("o/report.md").read_text()):
        assert "The tolerance is 0.6 posterior sds." in " ".join(text.split())
    with pytest.raises(compare.InputError, match="--tolerance"):
        compare.sweep("plan.toml", tolerance=-1)


def test_sweep_recommends_an_approximation_within_the_tolerance():
    sample = 'return {"pi": np.random.default_rng(seed).beta(74, 34, shape), "approximate": True}'
    Path("plan.toml").write_text('[[data]]\ncounts = "70/100"\nprior = "beta:4,4"')
    results = compare.sweep("plan.toml", backends=write_sampler(sample), tolerance=0.3)
    text = " ".join(repr(results).split())
    assert "the quickest is mine.py." in text
    assert "Times are to reach the tolerance" in text


def test_a_dry_run_shows_each_case_and_samples_nothing(tmp_path, capsys):
    (tmp_path / "plan.toml").write_text('[[data]]\ncounts = ["3/200", "70/100"]\n')
    assert status_of(["sweep", "plan.toml", "--dry-run"]) == 0
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("3 of 200", "70 of 100", "2 case(s)"))
    assert [path.name for path in tmp_path.iterdir()] == ["plan.toml"]
