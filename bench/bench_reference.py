"""The reference against the first release's, and against Stan's sampling of the same model."""

import io
import json
import os
import subprocess
import sys
import tarfile
import time

import pytest

from backends import stan
from backends.settings import Settings, usable_cores
from bench.bench_races import note_race
from bench.measure import measure
from compare.reference import reference_for
from tests.commands import ROOT
from tests.known import MIXED_MODELS
from tests.trials import model_for

FIRST_RELEASE = "da6c8f7"
SETTINGS = Settings(cores=min(len(usable_cores()), 4))
# Both releases can run this. It prints the seconds for 10,000 effective points, set-up included.
TIMED = """
import time
from tests.trials import model_for, reference_for
reference_for(model_for(simulate="0.3/100,predictors=2,groups=5"))
model = model_for(simulate="0.3/20000,predictors=16,groups=450")
start = time.perf_counter()
ess = reference_for(model).ess
print((time.perf_counter() - start) * 10_000 / ess)
"""


def seconds_in(folder):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return json.loads(measure(sys.executable, "-P", "-c", TIMED, env=environment)["last_line"])


def test_effective_points_a_second(benchmark, tmp_path):
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(tmp_path / "old", filter="data")
    theirs = seconds_in(tmp_path / "old")
    ours = benchmark.pedantic(seconds_in, (ROOT,), rounds=1)
    title = "the reference, 10,000 effective points on 20,000 rows"
    note_race(benchmark, title, ours, theirs, theirs / 10, f"a tenth of {FIRST_RELEASE}")


@pytest.mark.parametrize("name", MIXED_MODELS)
def test_a_mixed_model_against_stan(benchmark, public_data, name):
    file, options = MIXED_MODELS[name]
    model = model_for(public_data / file, **options)
    reference_for(model_for(group="genre"))  # load the kernels
    sample, start = stan.prepare(model, SETTINGS), time.perf_counter()
    sample(1)
    theirs, start = time.perf_counter() - start, time.perf_counter()
    # As accurate as `run` asks for, to judge those draws.
    wanted = 2 * SETTINGS.chains * SETTINGS.draws
    assert benchmark.pedantic(reference_for, (model, wanted), rounds=1).doubt is None
    ours = time.perf_counter() - start
    note_race(benchmark, f"the reference, {name}", ours, theirs, theirs, "Stan's sampling")
