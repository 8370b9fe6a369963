"""One countermeasure's verdicts, cycles and bytes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from coldcache.analyses.check.proof import proved_observers
from coldcache.analyses.curve import DEFAULT_MAX_BLOCKS, cycle_curve, trial_count
from coldcache.analyses.footprint import footprint
from coldcache.analyses.harden.countermeasure import Countermeasure
from coldcache.analyses.leak import with_default_phase
from coldcache.analyses.leak.exact import NONE_SEEN, Evidence, exact_test
from coldcache.analyses.leak.multiplies import multiply_caveat
from coldcache.analyses.leak.overlap import overlap_caveat, time_under_overlap
from coldcache.analyses.leak.sampler import FEWEST_DEFAULT_TRIALS, Sampler
from coldcache.engines.simulate import simulate
from coldcache.experiments.experiment import Experiment, experiment
from coldcache.experiments.scenario import SWITCH_FIELDS
from coldcache.experiments.trials import draw_trials
from coldcache.observers import OBSERVERS, USUAL

_FEWER_THAN_LEAK = 4  # times the trials, since there are a dozen tests to run


class Test(NamedTuple):
    sampler: Sampler
    evidence: dict[str, Evidence]

    @property
    def verdicts(self) -> dict[str, str]:
        return {observer: found.verdict for observer, found in self.evidence.items()}


@dataclass(frozen=True)
class Judge:
    sampler: Sampler  # of the workload as given
    at_switch: Mapping[str, Any]  # the options that say what happens at a switch
    blocks: int
    trials: int | None

    def test(self, subject: Experiment) -> tuple[Test, Test]:
        """One block that runs undisturbed, and one with a switch in its course."""
        dropped: dict[str, Any] = {"switch_every": None, "quantum": None}
        if subject.scenario.start != "polluted":
            dropped |= dict.fromkeys(SWITCH_FIELDS)
        calm = self._test(with_default_phase(experiment(subject, **dropped)))
        # The timer's first tick falls anywhere in its quantum, so this one falls within the call.
        cycles = int(calm.sampler.pilot.total()[0])
        quantum = min(subject.scenario.quantum or cycles, cycles)
        switched = experiment(calm.sampler.experiment, **self.at_switch, quantum=quantum)
        return calm, self._test(switched)

    def row(self, name: str, subject: Experiment, calm: Test, switched: Test) -> Countermeasure:
        size = footprint(subject, self.sampler.seed)
        cycles, own_notes = self._cycles(subject)
        evidence = [*calm.evidence.values(), *switched.evidence.values()]
        trials = min(found.random.pairs for found in evidence)
        is_clean = calm.verdicts["time"] == NONE_SEEN
        caveat = multiply_caveat(calm.sampler, trials) if is_clean else None
        overlap = overlap_caveat(time_under_overlap(calm.sampler, calm.verdicts, trials))
        notes = [*own_notes, *switched.sampler.watched.notes, caveat]
        notes.append(overlap and f"{name}: {overlap}")
        return Countermeasure(
            name=name,
            arguments=tuple(subject.arguments()),
            switch_arguments=tuple(switched.sampler.experiment.arguments()),
            cycles=cycles,
            bytes=size.code_bytes + size.table_bytes + size.ram_bytes,
            verdicts=calm.verdicts,
            verdicts_with_switch=switched.verdicts,
            trials=trials,
            notes=tuple(dict.fromkeys(filter(None, notes))),
            proved=proved_observers(calm.sampler, calm.verdicts),
            proved_with_switch=proved_observers(switched.sampler, switched.verdicts),
        )

    def _test(self, subject: Experiment) -> Test:
        sampler = replace(self.sampler, experiment=subject)
        trials = self.trials or max(
            sampler.default_trials() // _FEWER_THAN_LEAK, FEWEST_DEFAULT_TRIALS
        )
        return Test(sampler, exact_test(sampler, [OBSERVERS[name] for name in USUAL], trials))

    def _cycles(self, subject: Experiment) -> tuple[float, Sequence[str]]:
        sampler = self.sampler
        if subject.counts_bytes:
            subject = experiment(subject, length=subject.contents.length)
        if not subject.operation.is_cipher and self.blocks < DEFAULT_MAX_BLOCKS:
            count = trial_count(subject, self.blocks, None)
            trials = draw_trials(subject, count, blocks=self.blocks, seed=sampler.seed)
            measured = simulate(subject, trials, jobs=sampler.jobs)
            return round(float(measured.total().mean()), 1), measured.notes
        # Another workload may have shorter blocks.
        given = sampler.experiment if subject.operation.is_cipher else subject
        blocks = self.blocks * given.block_bytes // subject.block_bytes
        if subject.scenario.phase == "setup":
            subject, blocks = experiment(subject, phase="all"), 0
        curve = cycle_curve(
            subject,
            max_blocks=min(max(blocks, 1), DEFAULT_MAX_BLOCKS),
            seed=sampler.seed,
            jobs=sampler.jobs,
            progress=sampler.progress,
        )
        return round(float(curve.mean(blocks)[0]), 1), curve.notes
