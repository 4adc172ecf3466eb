"""What each family of tests returns, and the words that they share."""

from dataclasses import dataclass, replace

from compare.records.comparison import Finding


@dataclass(frozen=True)
class Fault:
    """A family's worst finding, with the sentence to print if its p-value is small enough."""

    finding: Finding
    reason: str

    def within(self, share: float) -> Fault:
        """For a family that gets this share of the false-alarm rate (Bonferroni)."""
        p_value = min(self.finding.p_value / share, 1.0)
        return replace(self, finding=replace(self.finding, p_value=p_value))


def too_high_or_low(sds: float) -> str:
    size = f"{abs(sds):,.0f}" if 10 <= abs(sds) < 1e9 else f"{abs(sds):.2g}"
    return f"{size} posterior sds too {'high' if sds > 0 else 'low'}"


def too_wide_or_narrow(sds: float) -> str:
    """`sds` is the gap in an sd, over the posterior's."""
    if sds >= 9:
        return f"{1 + sds:.3g} times too wide"
    size = f"{abs(sds):.1%}" if abs(sds) < 0.1 else f"{abs(sds):,.0%}"
    return f"{size} too {'wide' if sds > 0 else 'narrow'}"


def in_errors(errors: float) -> str:
    return f"({errors:,.1f} Monte Carlo errors)"
