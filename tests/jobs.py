"""Run jobs through real workers, without the judge or the report."""

import textwrap
from contextlib import closing
from pathlib import Path

from backends.model import Model
from backends.priors import Beta, Priors
from backends.settings import Settings
from compare.harness.jobs import Job, code_of
from compare.harness.local import LocalRunner
from compare.harness.store import Store
from compare.inputs.samplers import parse_backends

COIN = Model.from_counts(70, 100, Priors(Beta(4, 4)))
SMALL = Settings(chains=2, warmup=10, draws=10)


def write_sampler(sample, before="", name="mine.py"):
    """`sample` is the body of sample(seed), with `shape` for the draws'."""
    Path(name).write_text(
        f"import os, time\nimport numpy as np\n{before}\n"
        "def prepare(model, settings):\n"
        "    shape = settings.chains, settings.draws\n"
        "    def sample(seed):\n"
        f"{textwrap.indent(textwrap.dedent(sample), ' ' * 8)}\n"
        "    return sample\n"
    )
    return name


def jobs_for(backend, seeds=(1,), model=COIN, settings=SMALL):
    (chosen,) = parse_backends(backend)
    code = code_of(chosen)
    return [Job(chosen, code, model, settings, seed) for seed in seeds]


def completed(jobs, folder="o"):
    """As a command that is interrupted once these jobs have run."""
    with closing(LocalRunner(timeout=300)) as runner:
        store = Store(Path(folder), runner, lambda _: None, lambda: None)
        store.complete(jobs)
    return store


def run_once(backend, **options):
    (job,) = jobs_for(backend, **options)
    return completed([job]).load(job)
