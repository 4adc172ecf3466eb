"""Measure the verdict's false alarms and its power: `python -m bench.error_rates`."""

import argparse
import importlib
import logging
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scipy import stats

from backends.settings import usable_cores
from bench import error_studies as studies
from compare.harness.machine import own_versions
from compare.judge import Criteria
from compare.report.blocks import Code, Heading, TextTable, markdown
from tests.trials import passes_usual_checks, run_trials, tally


def carry_out(study, first_seed, scale):
    logging.disable(logging.CRITICAL)
    prepare, start = importlib.import_module(study.module).prepare, time.perf_counter()
    seeds = range(first_seed, first_seed + max(round(study.runs * scale), 1))
    is_own, criteria = study.module.startswith("tests."), Criteria(tolerance=study.tolerance)
    results = run_trials(
        prepare, study.data, study.settings, seeds, is_own, criteria, **study.options
    )
    reasons = [r.reason for r in results if r.verdict == "disagrees"][:1]
    print(
        study.title,
        dict(tally(results)),
        f"{time.perf_counter() - start:.0f} s",
        *reasons,
        flush=True,
    )
    return results


def share(count, results):
    return f"{count} ({count / len(results):.1%})"


def alarms(results):
    return sum(result.verdict in ("disagrees", "failed") for result in results)


def seeds(results):
    return f"{statistics.median(len(result.runs) for result in results):g}"


def joined(groups):
    return [result for results in groups.values() for result in results]


def false_alarms(built_in, correct, twins):
    rows = built_in | correct | {"the corrected twins of the faults below": joined(twins)}
    everything, ours = joined(rows), joined(built_in)
    count, undecided = alarms(everything), tally(ours)["inconclusive"]
    ceiling = stats.beta.ppf(0.95, count + 1, len(everything) - count)
    return [
        Heading("False alarms"),
        f"Correct samplers were called wrong in {count} of {len(everything):,} runs, over all "
        f"tests and looks: {count / len(everything):.3%}, with a 95% upper bound of {ceiling:.3%}. "
        f"The nominal rate is 0.1%. On the built-in data, the first {len(built_in)} rows, "
        f"{undecided} of {len(ours):,} runs ({undecided / len(ours):.1%}) were inconclusive. "
        "The samplers that are not built in are in tests/samplers/chains.py and libraries.py.",
        TextTable(
            ["correct sampler", "runs", "median seeds", "false alarms", "inconclusive"],
            [
                [name, f"{len(r):,}", seeds(r), str(alarms(r)), share(tally(r)["inconclusive"], r)]
                for name, r in rows.items()
            ],
        ),
        "Every row counts, including those where NUTS diverges or sticks: by genre it can miss the "
        "largest values of group_sd, and on correlated slopes the smallest.",
    ]


def power(faults):
    return [
        Heading("Power"),
        "The first ten faults are for one rate, in tests/samplers/broken.py. The others are for "
        "regression and groups, in tests/samplers/faulty.py. Each runs on data, named there, where "
        "it matters: no-subtree-check, for one, agrees on a regression with ten slopes. The last "
        "column counts first runs that fail R-hat < 1.01 and ESS > 400, the usual checks. That ESS "
        "is ours, which is lower than ArviZ's for dependent chains, such as duplicates.",
        TextTable(
            [
                "fault",
                "runs",
                "median seeds",
                "denied agrees",
                "disagrees",
                "caught by R-hat and ESS",
            ],
            [
                [
                    *(name, str(len(r)), seeds(r), share(len(r) - tally(r)["agrees"], r)),
                    str(tally(r)["disagrees"]),
                    share(sum(not passes_usual_checks(each) for each in r), r),
                ]
                for name, r in faults.items()
            ],
        ),
    ]


def at_tolerance(shifted):
    verdicts = ["agrees", "inconclusive", "disagrees"]
    return [
        Heading("With a tolerance"),
        f"Exact draws of one rate are shifted, and judged with --tolerance {studies.TOLERANCE}. At "
        "the boundary, either verdict is an error, and each has a nominal rate of 0.1%.",
        TextTable(
            ["the shift is", "median seeds", *verdicts],
            [
                [name, seeds(r), *(str(tally(r)[v]) for v in verdicts)]
                for name, r in shifted.items()
            ],
        ),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs/error-rates.md"))
    parser.add_argument("--scale", type=float, default=1.0, help="times the usual number of runs")
    arguments = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    groups = [studies.BUILT_IN, studies.CORRECT, studies.fault_studies(corrected=True)]
    groups += [studies.fault_studies(corrected=False), studies.AT_TOLERANCE]
    every = [study for group in groups for study in group]
    # A process for each study, so that no library meets another's threads.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(len(usable_cores()), spawn, max_tasks_per_child=1) as pool:
        futures = iter(
            [pool.submit(carry_out, s, 10**6 * i, arguments.scale) for i, s in enumerate(every)]
        )
        *correct, faults, shifted = ({s.title: next(futures).result() for s in g} for g in groups)
    page = [
        Heading("The verdict's error rates", 1),
        "Each run is judged as run judges it by default: 4 chains of 1,000 warm-up and 1,000 draws "
        "unless its row gives a size, with further seeds for a doubtful result and for any sampler "
        "that is not built in. This page is written by:",
        Code("make error-rates"),
        *false_alarms(*correct),
        *power(faults),
        *at_tolerance(shifted),
        "Versions: " + ", ".join(f"{name} {v}" for name, v in own_versions().items()) + ".",
    ]
    arguments.out.write_text(markdown(page))


if __name__ == "__main__":
    main()
