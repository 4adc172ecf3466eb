"""Run a sampler in this process and judge it: the quick way to make many verdicts."""

import warnings
from collections import Counter
from dataclasses import asdict, replace
from functools import cache, partial

from backends.contract import checked_draws
from backends.settings import Settings
from compare.harness.jobs import seeds_from
from compare.inputs.model.problem import load_problem
from compare.inputs.model.request import parse_request
from compare.judge import Criteria
from compare.judge.looks import MOST_SEEDS
from compare.judge.run_summary import summarize_run
from compare.judge.verdict import judge
from compare.records.run import RunRecord
from compare.reference import reference_for
from compare.verbs.judging import references_for
from compare.verbs.looks import judge_in_looks
from tests.known import PUBLIC_MODELS

# A false-alarm rate at which a test passes on any seed, in practice.
ANY_SEED = 1e-6
STRICT = Criteria(ANY_SEED)


def model_for(data=None, **options):
    return load_problem(parse_request(data, options, seed=1)).model


def draws_of(prepare, model, settings=Settings(), seed=0, **options):  # noqa: B008
    return checked_draws(prepare(model, settings, **options)(seed), model, settings)


def verdict_on(draws, model, false_alarm_rate=ANY_SEED, reference=None, **criteria):
    """`draws` is one run's, or a list of runs to pool."""
    runs = draws if isinstance(draws, list) else [draws]
    reference = reference or reference_for(model)
    summaries = [summarize_run(run, model, reference) for run in runs]
    return judge(
        summaries,
        reference,
        Criteria(false_alarm_rate, **{"has_independent_chains": True} | criteria),
    )


def run_trials(prepare, data, settings, seeds, is_own=True, criteria=Criteria(), **options):  # noqa: B008
    """As `run` judges by default, further seeds included. `data` holds the model's options."""
    problem = load_problem(parse_request(None, data, seed=1)) if isinstance(data, dict) else data
    find_references = cache(partial(references_for, problem))
    sample = prepare(problem.model, settings, **options)

    def trial(seed):
        def load(_, index):
            output = sample(seeds_from(seed, MOST_SEEDS)[index])
            return RunRecord(), checked_draws(output, problem.model, settings)

        _, case = judge_in_looks(
            find_references, {"it": is_own}, lambda _: None, load, asdict(settings), criteria
        )
        return case.backends["it"]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return [replace(trial(seed), parameters={}) for seed in seeds]


def passes_usual_checks(result):
    """What R-hat < 1.01 and ESS > 400 would have said of its first run."""
    first = result.runs[0]
    return (first.r_hat or 2) < 1.01 and min(first.ess_bulk or 0, first.ess_tail or 0) > 400


def tally(trials):
    return Counter(trial.verdict for trial in trials)


def public_model(folder, name):
    file, options = PUBLIC_MODELS[name]
    return model_for(folder / file, **options)
