"""The diagnostics, the tests and the verdict."""

from dataclasses import dataclass

FALSE_ALARM_RATE = 0.001


@dataclass(frozen=True)
class Criteria:
    """With a `tolerance`, in posterior sds, an error within it agrees.

    `only` names the parameters to judge. Without it, draws that lack some cannot agree.

    Shuffled particles may be worth `max_ess_loss` times fewer draws than they appear to be. The
    spread between chains can rule that out only if the run `has_independent_chains`. A sampler's
    file may cut one population into chains, since the contract asks for that shape.
    """

    false_alarm_rate: float = FALSE_ALARM_RATE
    tolerance: float | None = None
    only: tuple[str, ...] | None = None
    max_ess_loss: float = 20.0
    has_independent_chains: bool = False
