"""One case's jobs, from their seeds to its verdicts."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property, partial

from backends.contract import Draws
from backends.registry import Backend
from backends.settings import Settings
from compare.harness.jobs import Job, Progress, code_of, seeds_from
from compare.harness.store import Store
from compare.inputs.model.problem import Problem
from compare.inputs.options import Seeds
from compare.judge import Criteria
from compare.judge.looks import MOST_SEEDS
from compare.records.comparison import Case
from compare.verbs.judging import References, judge_case, references_for
from compare.verbs.looks import judge_in_looks


@dataclass(frozen=True, eq=False)
class CaseJobs:
    name: str
    problem: Problem
    settings: Settings
    backends: list[Backend]
    seeds: Seeds

    @cached_property
    def by_backend(self) -> dict[str, list[Job]]:
        """All that the case may need. If the number of seeds is open, few take them all."""
        seeds = self.seeds.listed or seeds_from(self.seeds.first, self.seeds.count or MOST_SEEDS)
        codes = [code_of(backend) for backend in self.backends]
        return {
            backend.label: [Job(backend, code, self.problem.model, self.settings, s) for s in seeds]
            for backend, code in zip(self.backends, codes, strict=True)
        }

    def first_look(self) -> list[Job]:
        return self._first(dict.fromkeys(self.by_backend, self.seeds.count or 1))

    def judge(
        self, store: Store, criteria: Criteria, progress: Progress
    ) -> tuple[References, Case]:
        """Runs further seeds where the verdict needs them, unless their number was given."""
        if self.seeds.count:
            return self.judge_finished(store, criteria, progress)

        def sample(wanted: Mapping[str, int]) -> None:
            store.complete(self._first(wanted))
            progress(f"Judging {self.name}")

        return judge_in_looks(
            partial(self._references, progress),
            {backend.label: not backend.is_built_in for backend in self.backends},
            sample,
            lambda label, index: store.load(self.by_backend[label][index]),
            self._recorded_settings(),
            criteria,
        )

    def judge_finished(
        self, store: Store, criteria: Criteria, progress: Progress
    ) -> tuple[References, Case]:
        """A backend that has no finished run shows as interrupted."""
        jobs = {
            label: [*filter(store.has, own)] or own[:1] for label, own in self.by_backend.items()
        }
        draws = max(map(len, jobs.values())) * self.settings.chains * self.settings.kept
        references = self._references(progress, draws)
        runs = {label: map(store.load, own) for label, own in jobs.items()}
        return references, judge_case(references, runs, self._recorded_settings(), criteria)

    def draws_of(self, store: Store, label: str) -> Iterator[Draws]:
        return (draws for _, draws in map(store.load, self.by_backend[label]) if draws)

    def _references(self, progress: Progress, draws: int) -> References:
        progress(f"Judging {self.name}")
        references = references_for(self.problem, draws, progress)
        progress(f"Judging {self.name}")
        return references

    def _first(self, seeds: Mapping[str, int]) -> list[Job]:
        return [job for label, count in seeds.items() for job in self.by_backend[label][:count]]

    def _recorded_settings(self) -> dict[str, int]:
        first = self.seeds.listed[0] if self.seeds.listed else self.seeds.first
        repeats = {"repeats": self.seeds.count} if self.seeds.count else {}
        return asdict(self.settings) | {"seed": first} | repeats
