"""The samplers and data on which the verdict's error rates are measured."""

from dataclasses import dataclass, field

from backends.settings import Settings
from tests.samplers import broken, faulty

CHAINS, MH, STAN = "tests.samplers.chains", "backends.mh", "backends.stan"
LIBRARIES = "tests.samplers.libraries"
COIN = {"counts": "70/100", "prior": "beta:4,4"}
SKEWED = {"counts": "0/10", "prior": "beta:0.5,0.5"}
WIDE = {"counts": "0/1000", "prior": "normal:0,5"}
PRONOUN, GENRE = {"predictors": "pronoun"}, {"group": "genre"}
REGRESSION = {"simulate": "0.4/60,predictors=2"}
CORRELATED = {"simulate": "0.4/200,predictors=6,correlation=0.7"}
GROUPS = {"simulate": "0.3/600,groups=30"}
CROSSED = {"simulate": "0.4/300,predictors=1,groups=12x8,slopes=1"}
SLOPES = {"simulate": "0.4/150,predictors=1,groups=12,slopes=1", "priors_like": "brms"}
SHORT = Settings(chains=128, warmup=200, draws=100)
TOLERANCE = 0.2


@dataclass(frozen=True)
class Study:
    title: str
    module: str
    data: dict
    runs: int
    options: dict = field(default_factory=dict)
    settings: Settings = Settings()
    tolerance: float | None = None


BUILT_IN = [
    Study("pyro, the pronouns", "backends.pyro", {}, 10),
    Study("pymc, the pronouns", "backends.pymc", {}, 30),
    Study("stan, the pronouns", STAN, {}, 300),
    Study("nutpie, the pronouns", "backends.nutpie", {}, 100),
    Study("numpyro, the pronouns", "backends.numpyro", {}, 100),
    Study("stan, by pronoun", STAN, PRONOUN, 100),
    Study("stan:centered=true, by genre", STAN, GENRE, 100, {"centered": True}),
    Study("mh, the pronouns", MH, {}, 600),
    Study("mh, by pronoun", MH, PRONOUN, 400),
    Study("mh, by genre", MH, GENRE, 400),
]

CORRECT = [
    Study("mh, 500 groups", MH, {"simulate": "0.3/10000,groups=500"}, 40),
    Study("mh, crossed groups with slopes", MH, CROSSED, 100),
    Study("mh, 0/1000 under Normal(0, 5)", MH, WIDE, 300),
    Study("mh, uniform window, 3/200", MH, {"counts": "3/200"}, 300, {"proposal": "uniform"}),
    Study("stan, 0/1000 under Normal(0, 5)", STAN, WIDE, 100),
    Study("stan, 6 correlated predictors", STAN, CORRELATED, 100),
    Study("stan, 30 groups", STAN, GROUPS, 100),
    Study("numpyro, 6 correlated predictors", "backends.numpyro", CORRELATED, 100),
    Study("numpyro, 30 groups", "backends.numpyro", GROUPS, 100),
    Study("stan, by genre", STAN, GENRE, 40),
    Study("nutpie, correlated slopes", "backends.nutpie", SLOPES, 40),
    Study("numpyro, correlated slopes", "backends.numpyro", SLOPES, 40),
    Study("NumPyro's ESS, 16 walkers", LIBRARIES, REGRESSION, 40, {"kind": "ensemble_slice"}),
    Study("BlackJAX's SMC, shuffled", LIBRARIES, REGRESSION, 60, {"kind": "smc"}),
    Study("BlackJAX's nested sampler", LIBRARIES, REGRESSION, 30, {"kind": "nested"}),
    Study("autocorrelation 0.7, skewed", CHAINS, SKEWED, 100, {"correlation": 0.7}),
    Study("autocorrelation -0.7", CHAINS, COIN, 100, {"correlation": -0.7}),
    Study("70% of draws repeat the last", CHAINS, COIN, 100, {"hold": 0.7}),
    Study("rare runs of 100 repeats", CHAINS, COIN, 100, {"stick": 100}),
    Study("autocorrelation 0.98, far too short", CHAINS, COIN, 60, {"correlation": 0.98}),
    Study("chains of unequal length", CHAINS, COIN, 100, {"ragged": True}),
    Study("ensemble, 32 x 2,000, flat", CHAINS, COIN, 60, {"kind": "ensemble"}),
    Study("resampled, one rate", CHAINS, COIN, 200, {"kind": "importance", "pool": 2000}),
    Study("resampled, regression", CHAINS, REGRESSION, 100, {"kind": "importance", "pool": 4000}),
    Study("resampled and moved, as in SMC", CHAINS, REGRESSION, 100, {"kind": "resample_move"}),
    Study("weighted, one rate", CHAINS, COIN, 200, {"kind": "importance"}),
    Study("weighted, regression", CHAINS, REGRESSION, 100, {"kind": "importance"}),
    Study("128 chains of 100, one rate", CHAINS, COIN, 200, {"kind": "random_walk"}, SHORT),
    Study("128 chains of 100, regression", CHAINS, REGRESSION, 40, {"kind": "random_walk"}, SHORT),
]


def fault_studies(corrected):
    one_rate = [
        Study(
            fault,
            broken.__name__,
            {"counts": counts, "prior": str(prior)},
            30 if corrected else 100,
            {"fault": fault, "corrected": corrected},
        )
        for fault, (counts, prior) in broken.FAULTS.items()
    ]
    runs, module = 8 if corrected else 40, faulty.__name__
    return one_rate + [
        Study(fault, module, data, runs, {"fault": fault, "corrected": corrected})
        for fault, data in faulty.FAULTS.items()
    ]


AT_TOLERANCE = [
    Study(title, CHAINS, COIN, runs, {"shift": times * TOLERANCE}, tolerance=TOLERANCE)
    for title, times, runs in (
        ("half of it", 0.5, 50),
        ("equal to it", 1, 200),
        ("1.5 times it", 1.5, 50),
    )
]
