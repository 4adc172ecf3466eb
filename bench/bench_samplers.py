"""Every backend on the built-in rate, and mh against each peer at each of its settings.

A round is one seed. pytest-benchmark times the call to the worker; ESS a second uses the
worker's own clock, as `run` does.
"""

from contextlib import closing
from dataclasses import dataclass, replace

import pytest

from backends.model import Model
from backends.settings import Settings, usable_cores
from compare.harness.jobs import Job, code_of, seeds_from
from compare.harness.local import LocalRunner
from compare.inputs.samplers import parse_backends
from compare.judge import Criteria
from compare.judge.scoring import measure, score
from compare.reference import Reference, reference_for
from tests.known import MIXED_MODELS, PUBLIC_MODELS
from tests.trials import model_for

USUAL = Settings(cores=min(len(usable_cores()), 4))
# For slow cases. It halves the wait on two cores, and leaves everyone's ESS a second as it was.
ONE_CHAIN_A_CORE = replace(USUAL, chains=max(USUAL.cores, 2))
SEEDS, SECONDS_FOR_SEEDS = 5, 2
GENEROUS_ESS_A_DRAW = 2  # what a stopped peer is credited with; none here comes near it
AMPLE_LEAD = 20  # over the target, so a slow peer need not be timed beyond it

# Each list starts with the likeliest to win, so that the others can be stopped sooner.
DIAGONAL = ["nutpie", "stan", "numpyro"]
DENSE = ["stan:metric=dense", "numpyro:metric=dense", "nutpie:metric=low-rank"]
REGRESSION = [*DENSE, "nutpie", "stan"]
FEW_GROUPS = [*DIAGONAL, DENSE[0], DENSE[2], "nutpie:centered=true", "stan:centered=true"]
FEW_GROUPS += [f"{name},centered=true" for name in DENSE]
# A dense metric over scores of groups has more entries than warm-up has draws.
MANY_GROUPS = ["numpyro", "numpyro:centered=true", "nutpie", f"{DENSE[2]},centered=true", "stan"]
MIXED = [*MANY_GROUPS, "nutpie:centered=true", "stan:centered=true"]
LARGE = ["numpyro", "nutpie"]  # a run takes up to a minute, so only the likeliest are tried

WIDE, DEEP = "predictors=50,correlation=0.3", "groups=5000"
SLOPES = "predictors=1,groups=200x100,slopes=1"


@dataclass(frozen=True)
class Case:
    options: dict
    peers: list[str]
    settings: Settings = USUAL
    file: str | None = None


def public_case(name, file, options):
    if name in MIXED_MODELS:
        return Case(options, MIXED, ONE_CHAIN_A_CORE, file)
    if name in ("documents", "contraception", "dative", "rats"):
        return Case(options, MANY_GROUPS, ONE_CHAIN_A_CORE, file)
    if "group" in options or "group_by_row" in options:
        return Case(options, FEW_GROUPS, file=file)
    return Case(options, REGRESSION if "predictors" in options else DIAGONAL, file=file)


def large_case(design, peers=LARGE):
    return Case({"simulate": f"0.3/20000,{design}"}, peers, ONE_CHAIN_A_CORE)


CASES = {
    "pronouns": Case({}, [*DIAGONAL, "pymc", "pyro"]),
    "by pronoun": Case({"predictors": "pronoun"}, REGRESSION),
    "by genre": Case({"group": "genre"}, FEW_GROUPS),
    "500 rows, 50 predictors": Case({"simulate": f"0.3/500,{WIDE}"}, REGRESSION),
    "20,000 rows, 50 predictors": large_case(WIDE, DENSE[1:]),
    "20,000 rows, 5,000 groups": large_case(DEEP),
    "20,000 rows, both": large_case(f"{WIDE},{DEEP}"),
    "200 subjects by 100 items, with slopes": large_case(SLOPES),
}
CASES |= {name: public_case(name, *each) for name, each in (PUBLIC_MODELS | MIXED_MODELS).items()}


@dataclass
class Contest:
    """With the ESS a second so far of mh, and of its best peer."""

    model: Model
    reference: Reference
    ours: float = 0.0
    best_peer: float = 0.0

    def seconds_allowed(self, generous_ess):
        """A peer is stopped once it cannot be the best of them, or cannot come near mh."""
        cannot_win = generous_ess / max(self.best_peer, 1)
        far_behind = max(AMPLE_LEAD * generous_ess / max(self.ours, 1), 10)
        return max(min(cannot_win, far_behind, 60), 20 if self.model.is_one_rate else 2)


@pytest.fixture(scope="module")
def runner():
    with closing(LocalRunner(timeout=900)) as runner:
        yield runner


@pytest.fixture(scope="module")
def contests():
    return {}


@pytest.mark.parametrize(
    ("name", "label"),
    [(name, label) for name, case in CASES.items() for label in ["mh", *case.peers]],
)
def test_sampling(benchmark, request, runner, contests, name, label):
    case = CASES[name]
    if name not in contests:
        path = case.file and request.getfixturevalue("public_data") / case.file
        model = model_for(path, **case.options)
        contests[name] = Contest(model, reference_for(model))
    contest, (backend,), runs, measured = contests[name], parse_backends(label), [], []
    model, reference = contest.model, contest.reference
    jobs = [Job(backend, code_of(backend), model, case.settings, s) for s in seeds_from(1, SEEDS)]
    assert runner.prepare(jobs[0]).failure is None
    generous_ess = GENEROUS_ESS_A_DRAW * case.settings.chains * case.settings.draws
    limit = contest.seconds_allowed(generous_ess)

    def next_seed(limit=None):
        runs.append(runner.run(jobs[len(runs)], sampling_limit=limit))

    def result():
        for run in runs[len(measured) :]:
            measured.append(measure((run.record, run.draws), model, reference))
        return score(measured, reference, Criteria())

    benchmark.pedantic(next_seed, (limit,), rounds=SEEDS if model.is_one_rate else 1)
    benchmark.extra_info |= {"kind": "sampler", "case": name, "backend": label}
    if runs[-1].record.timed_out:
        benchmark.extra_info |= {"verdict": "stopped", "at_most": generous_ess / limit}
        return
    row = result()
    assert row.verdict != "failed", row.reason
    if label == "mh" or (row.ess_per_second or 0) > 0.85 * contest.best_peer:
        # With thousands of parameters, judging a seed takes longer than sampling it.
        seeds = SECONDS_FOR_SEEDS / row.seconds["sample"] if model.dimension < 1000 else 1
        if label == "mh" and row.verdict == "inconclusive":
            seeds = max(seeds, 3)
        while len(runs) < min(seeds, SEEDS):
            next_seed()
        row = result()
    if label == "mh":
        contest.ours = row.ess_per_second
    elif row.verdict != "disagrees":
        contest.best_peer = max(contest.best_peer, row.ess_per_second or 0)
    benchmark.extra_info |= {
        "verdict": row.verdict,
        "seeds": len(runs),
        "ess_bulk": row.ess_bulk,
        "ess_per_second": row.ess_per_second,
        "seconds": row.seconds,
        "peak_memory_mb": row.peak_memory_mb,
    }
