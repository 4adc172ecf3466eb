"""Judge one seed of each backend, then take more where compare/judge/looks.py asks for them."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from backends.contract import Draws
from compare.judge import Criteria
from compare.judge.looks import LOOK_SHARES, MAX_ESS_LOSS, WANTED_SHIFT, seeds_wanted
from compare.records.comparison import BackendResult, Case
from compare.records.run import RunRecord
from compare.verbs.judging import References, case_of


def judge_in_looks(
    find_references: Callable[[int], References],
    is_users_own: Mapping[str, bool],
    sample: Callable[[dict[str, int]], None],
    load: Callable[[str, int], tuple[RunRecord, Draws | None]],
    settings: dict[str, int],
    criteria: Criteria,
) -> tuple[References, Case]:
    """Backends go by their labels. `sample` runs as many seeds in all as it is given for each,
    `load` gives one of those runs, and `find_references` is `references_for` a number of draws.
    """
    criteria = replace(criteria, max_ess_loss=MAX_ESS_LOSS)
    wanted = dict.fromkeys(is_users_own, 1)
    sample(wanted)

    # Only now, so that ArviZ is imported beside the backends' libraries.
    from compare.judge.scoring import MeasuredRun, measure, score

    references = find_references(settings["chains"] * settings["draws"] // settings["thin"])
    measured: dict[str, list[MeasuredRun]] = {label: [] for label in wanted}
    results: dict[str, BackendResult] = {}
    for look, share in enumerate(LOOK_SHARES, 1):
        spent = replace(criteria, false_alarm_rate=share * criteria.false_alarm_rate)
        for label, runs in measured.items():
            if len(runs) < wanted[label]:
                against = references.problem.model, references.exact, references.beta
                runs += [measure(load(label, i), *against) for i in range(len(runs), wanted[label])]
                results[label] = score(runs, references.exact, spent)
        more = {
            label: seeds
            for label, result in results.items()
            if (seeds := seeds_wanted(result, is_users_own[label], criteria.tolerance))
            > wanted[label]
        }
        if look == len(LOOK_SHARES) or not more:
            break
        sample(more)
        wanted |= more
        if look == 1 and (finer := _finer(references, find_references, criteria)):
            references, measured = finer, {label: [] for label in wanted}
    return references, case_of(references, results, settings, criteria)


def _finer(
    references: References, find_references: Callable[[int], References], criteria: Criteria
) -> References | None:
    """A reference with more points, if this one's own error would limit the further looks."""
    # A test sees about five Monte Carlo errors, and the draws get half of that variance.
    draws = round(2 * (5 / min(WANTED_SHIFT, criteria.tolerance or WANTED_SHIFT)) ** 2)
    if min(marginal.ess for marginal in references.exact.marginals.values()) >= draws:
        return None
    finer = find_references(draws)
    return None if finer.exact.doubt else finer
