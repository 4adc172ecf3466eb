"""The sentences that say who is right, and who is fastest."""

import math

from compare.records.comparison import BackendResult, Case
from compare.report import numbers
from compare.report.blocks import Bullets
from compare.report.numbers import rough
from compare.report.parameters import fault_of

_NAMED_UNCHECKED = 8


def verdict_word(result: BackendResult) -> str:
    return "declined" if result.declined else result.verdict


def joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _posterior_name(case: Case) -> str:
    """Exact, unless it has a Monte Carlo error of its own."""
    if case.reference.doubt:
        return "posterior"
    exact = case.reference.method in ("quadrature", "closed form")
    return "exact posterior" if exact else "reference posterior"


def ess_per_second(result: BackendResult) -> float | None:
    """An approximation's draws are cheap because they are not the posterior's, so it has none."""
    return None if result.approximate else result.ess_per_second


def seconds_to_error(result: BackendResult) -> float:
    """A sampler owes its error to all its runs. More runs only measure an approximation's."""
    if result.approximate:
        return result.seconds.get("sample", 0.0)
    return sum(run.seconds.get("sample", 0.0) for run in result.runs)


def is_ranked(result: BackendResult, case: Case) -> bool:
    """With no accurate reference nothing can agree, and it is enough not to be rejected."""
    return result.verdict == ("inconclusive" if case.reference.doubt else "agrees")


def answer(case: Case) -> str:
    ranked = {label: r for label, r in case.backends.items() if is_ranked(r, case)}
    sentences = _verdicts(case)
    if len({run.hardware for result in ranked.values() for run in result.runs}) > 1:
        sentences.append("They ran on different hardware, so their speeds are not ranked.")
    elif case.tolerance is not None and not case.reference.doubt:
        sentences += _soonest_within_tolerance(ranked, case.tolerance)
    else:
        sentences += _fastest(ranked, case)
    if case.tolerance is None and any(
        r.approximate and fault_of(r) for r in case.backends.values()
    ):
        sentences.append("To accept an approximation that is close enough, give --tolerance.")
    return " ".join(sentences)


def describe_tolerance(case: Case) -> list[str]:
    """Return a sentence that states the case's tolerance, or none if it has no tolerance."""
    return [] if case.tolerance is None else [f"The tolerance is {case.tolerance:g} posterior sds."]


def _verdicts(case: Case) -> list[str]:
    target = f"with the {_posterior_name(case)}"
    phrases = {
        "agrees": (f"agrees {target}", f"agree {target}"),
        "disagrees": (f"disagrees {target}", f"disagree {target}"),
        "inconclusive": ("is inconclusive", "are inconclusive"),
        "failed": ("failed", "failed"),
        "declined": ("declined this model", "declined this model"),
    }
    sentences = describe_tolerance(case)
    for word, (singular, plural) in phrases.items():
        if labels := [label for label, r in case.backends.items() if verdict_word(r) == word]:
            sentences.append(f"{joined(labels)} {plural if len(labels) > 1 else singular}.")
    total = len(case.reference.parameters)
    for result in case.backends.values():
        if result.unchecked and result.verdict == "agrees":
            sentences.append(f"That covers {total - len(result.unchecked)} of {total} parameters.")
    if case.reference.doubt:
        sentences.append(
            f"The reference is not accurate enough ({case.reference.doubt}), so a backend can be "
            "shown wrong, but not right."
        )
    return list(dict.fromkeys(sentences))


def _fastest(ranked: dict[str, BackendResult], case: Case) -> list[str]:
    speeds = [(speed, label) for label, r in ranked.items() if (speed := ess_per_second(r))]
    if not speeds:
        return []
    (best, label), *slower = sorted(speeds, reverse=True)
    if not slower:
        return [f"{label} makes {rough(best)} effective draws a second."]
    among = ""
    if len(ranked) < len(case.backends):
        among = "Of those not rejected, " if case.reference.doubt else "Of those that agree, "
    second, runner_up = slower[0]
    return [
        f"{among}{label} is fastest: {rough(best)} effective draws a second, "
        f"{rough(best / second)} times {runner_up}."
    ]


def seconds_to_tolerance(result: BackendResult, tolerance: float) -> float:
    """Proving an error small takes more runs than reaching it, and approximations pay for one.

    A sampler's error falls as one over the square root of its runs, so it pays for as many whole
    runs as would bring its error, plus two Monte Carlo errors, down to the tolerance.
    """
    seconds, runs = seconds_to_error(result), len(result.runs)
    if result.approximate or result.error is None:
        return seconds
    error = abs(result.error.sds) + 2 * result.error.mcse
    return seconds * min(math.ceil(runs * (error / tolerance) ** 2) / runs, 1)


def _soonest_within_tolerance(ranked: dict[str, BackendResult], tolerance: float) -> list[str]:
    times = sorted(
        (time, label) for label, r in ranked.items() if (time := seconds_to_tolerance(r, tolerance))
    )
    if not times:
        return []
    (least, label), *slower = times
    took = f"about {numbers.seconds(least)}"
    rival = f", against {numbers.seconds(slower[0][0])} for {slower[0][1]}" if slower else ""
    return [f"The fastest way to reach the tolerance is {label}: {took}{rival}."]


def reasons(case: Case) -> Bullets:
    """Why each backend does not agree. The table says all there is of those that do."""
    items = []
    for label, result in case.backends.items():
        if result.verdict != "agrees" or len(case.backends) == 1:
            logs = [run.log for run in result.runs if run.log and run.failure]
            log = f" (see {logs[0]})" if logs else ""
            items.append(f"{label}: {result.reason.rstrip('.')}{log}.")
        if result.unchecked:
            names, rest = result.unchecked[:_NAMED_UNCHECKED], result.unchecked[_NAMED_UNCHECKED:]
            listing = joined([*names, f"{len(rest):,} more"] if rest else names)
            items.append(f"{label}: not checked: {listing}.")
    return Bullets(items)
