"""Whatever a sampler or the machine does, the others finish and nothing is lost or left behind."""

import os
import signal
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import compare
from backends.cache import cache_folder
from compare.harness.folder import claim
from compare.harness.local import LocalRunner
from tests.commands import UNRULY, cli, is_alive, results_in, start, wait_until
from tests.jobs import jobs_for, run_once

COIN = {"counts": "70/100", "prior": "beta:4,4", "repeats": 1}
COIN_FLAGS = ["--counts", "70/100", "--prior", "beta:4,4", "--repeats", "1"]
FAULTS = {
    "raise": "ValueError: a *bad* | step",
    "exit": "SystemExit: 3",
    "crash": "Segmentation fault",
    "nan": "1 NaN or infinite",
    "transpose": "must be (4, 1000)",
    "misname": "must return logodds or pi",
    "no-sampler": "must return a function",
    "fork": "returned twice",
    "bytes": "ValueError: caf",
}


def test_each_fault_becomes_a_row_and_the_others_finish(capfd):
    Path("typo.py").write_text("def prepare(:\n")
    Path("empty.py").touch()
    Path("needy.py").write_text("import a_library_that_is_missing\n")
    expected = {f"{UNRULY}:act={act}": reason for act, reason in FAULTS.items()}
    expected |= {"typo.py": "SyntaxError", "empty.py": "define prepare", "needy.py": "a_library"}
    noisy, declining = f"{UNRULY}:act=print", f"{UNRULY}:act=decline"
    results = compare.run(**COIN, backends=[*expected, declining, noisy])

    for label, reason in expected.items():
        row = results.backends[label]
        assert row.verdict == "failed"
        assert reason in row.reason
        assert reason in (results.folder / row.runs[0].log).read_text()
    assert (results.backends[declining].declined, results.backends[declining].reason) == (
        True,
        "not today",
    )
    assert results.backends[noisy].ess_bulk > 2000
    assert "more noise" in (results.folder / results.backends[noisy].runs[0].log).read_text()
    assert "noise" not in "".join(capfd.readouterr())
    assert results.exit_status == 1
    assert max(map(len, repr(results).splitlines())) <= 80
    assert not [
        child for child in psutil.Process().children() if "backends.worker" in child.cmdline()
    ]


def test_a_sampler_that_hangs_is_timed_out():
    (job,) = jobs_for(f"{UNRULY}:act=hang")
    with closing(LocalRunner(timeout=300)) as runner:
        record = runner.run(job, sampling_limit=0.3).record
    assert record.timed_out
    assert "timed out after 0.3 s" in record.failure


def test_our_own_crash_is_not_a_verdict(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['numpy'] = None")
    done = cli("run", env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])})
    assert (done.returncode, "there is no verdict" in done.stderr) == (70, True)


def test_a_reader_that_stops_early_does_not_change_the_status():
    process = start("run", "--counts", "1/2", "--dry-run")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_missing_extra_says_how_to_install_it(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['nutpie'] = None")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    assert "[nutpie] extra" in run_once("nutpie")[0].failure


def test_a_wrong_cmdstan_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    assert "unset CMDSTAN" in run_once("stan")[0].failure


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_an_interrupted_run(how):
    parent = start(
        "run", *COIN_FLAGS, "--backend", UNRULY, "--backend", f"{UNRULY}:act=hang", "--out", "o"
    )
    wait_until(Path("hanging").exists)
    family = psutil.Process(parent.pid).children(recursive=True)
    assert any(process.name() == "sleep" for process in family)
    with pytest.raises(compare.InputError, match="another run is writing"):
        compare.run(**COIN, backends=[UNRULY, f"{UNRULY}:act=hang"], out="o")

    parent.send_signal(how)
    _, errors = parent.communicate(timeout=120)
    wait_until(lambda: not any(map(is_alive, family)), seconds=20)
    assert len(list(Path("o/draws").iterdir())) == 1
    if how == signal.SIGINT:
        assert (parent.returncode, "Traceback" in errors) == (130, False)
        assert results_in("o")["backends"][UNRULY]["ess_bulk"] > 2000


def test_earlier_results_are_never_overwritten():
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    with pytest.raises(compare.InputError, match="already holds other files"):
        compare.run(**COIN, backends=UNRULY, out="mine")
    assert [path.name for path in Path("mine").iterdir()] == ["notes.txt"]

    with claim(None, "run", "a") as one, claim(None, "run", "a") as other:
        assert one != other


def test_a_report_is_set_aside_only_if_it_would_change(monkeypatch, tmp_path):
    monkeypatch.setenv("SAMPLER_COMPARE_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    first = compare.run(**COIN, backends="mh", out="~/coin")
    assert compare.load("~/coin").folder == tmp_path / "home/coin"
    with pytest.raises(compare.InputError, match="results of other data or settings"):
        compare.run(**COIN, backends="mh", seed=2, out=first.folder)
    again = compare.run(**COIN, backends="mh", out=first.folder)
    assert (again.record, "Reused 1 finished" in repr(again)) == (first.record, True)
    assert not (first.folder / "earlier").exists()

    (first.folder / "report.md").write_text("my own notes")
    compare.run(**COIN, backends="mh", out=first.folder)
    assert (first.folder / "earlier/1/report.md").read_text() == "my own notes"


def test_a_damaged_or_newer_folder_is_refused_clearly():
    for content, cause in (('{"format": 1, "ve', "damaged"), ('{"format": 2}', "upgrade")):
        Path("results.json").write_text(content)
        with pytest.raises(compare.InputError, match=cause):
            compare.load(".")
