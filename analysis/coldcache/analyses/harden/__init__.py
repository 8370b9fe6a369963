"""Each countermeasure's cost, and what it leaves exposed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from coldcache.analyses.curve import DEFAULT_MAX_BLOCKS, cycle_curve
from coldcache.analyses.document import versions
from coldcache.analyses.footprint import footprint
from coldcache.analyses.harden.result import (
    AS_GIVEN,
    LEAK_ON_SWITCH,
    Countermeasure,
    Hardening,
    mark_best,
)
from coldcache.analyses.leak import checked_trials, with_default_phase
from coldcache.analyses.leak.bench import FEWEST_DEFAULT_TRIALS, SECRETS, Bench
from coldcache.analyses.leak.blame import lay_blame
from coldcache.analyses.leak.exact import VERDICTS, Evidence, exact_test
from coldcache.analyses.leak.notes import blame_notes, scope_notes
from coldcache.analyses.leak.tables import Table
from coldcache.analyses.observers import OBSERVERS, sees_inside
from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment, Subject, experiment
from coldcache.experiments.guest import build_guest
from coldcache.experiments.options import Options
from coldcache.experiments.trials import DEFAULT_SEED
from coldcache.support.names import choose
from coldcache.support.progress import Progress

MAX_BLOCKS = 1 << 40

_PLACEMENTS = ("preload", "route", "lock")
_OTHER_AES = ("aes-compact", "aes-bitsliced")
_SHARE_OF_LEAKS_TRIALS = 4  # there are a dozen tests to run


def harden(
    workload: Subject,
    *,
    blocks: int = 1,
    trials: int | None = None,
    secret: str = "key",
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Hardening:
    """Preloads, routes and locks the tables that `leak` blames, as far as the machine allows.

    Cycles are for a message of `blocks` blocks. Each verdict is found twice: in the scenario as
    given, and with a switch in mid-block, to which `os` and the `pollute_` options apply too.
    """
    subject, at_switch = _split_switch_options(workload, options)
    if not sees_inside(subject):
        raise InputError("harden needs the built-in engine to find the tables. Leave out --engine.")
    if not 1 <= blocks <= MAX_BLOCKS:
        raise InputError(f"--blocks must be from 1 to {MAX_BLOCKS:,}, not {blocks:,}.")
    if subject.scenario.phase == "setup" and blocks > 1:
        raise InputError("--phase setup measures no blocks, so --blocks means nothing.")
    secret = choose("secret", secret, SECRETS)
    bench = Bench(subject, secret, 1, 0.0, None, None, seed, jobs, progress)
    judge = _Judge(bench, at_switch, blocks, None if trials is None else checked_trials(trials))

    tested = judge.test(subject)
    tables = _tables_to_protect([table for each in tested for table in lay_blame(*each)[1]])
    rows, untried = [judge.row(AS_GIVEN, subject, tested)], []
    for name, variant in _variants(subject, tables):
        if isinstance(variant, str):
            untried.append(f"Not tried: {name}. {variant}")
        else:
            rows.append(judge.row(name, variant, judge.test(variant)))

    mildest = {
        name: max((row.verdicts[name] for row in rows), key=VERDICTS.index) for name in OBSERVERS
    }
    plain = tested[0][0]
    notes = [note for row in rows for note in row.notes]
    notes += [*scope_notes(plain, mildest), *blame_notes(plain, {}, tables), *untried]
    if not tables:
        notes.append("No table is to blame, so there is nothing to preload, route or lock.")
    if any(row.outcomes["misses"] == LEAK_ON_SWITCH for row in rows):
        notes.append(
            "state probes only after the call. A process that primes the cache again at the switch "
            "could see the fills that misses sees there."
        )
    if tested[1][0].experiment.scenario.os == "none":
        notes.append("At the switch no kernel flushes the caches. Compare --os linux.")
    return Hardening(
        subject,
        mark_best(rows),
        tables,
        blocks,
        secret,
        seed,
        versions([plain.pilot]),
        tuple(dict.fromkeys(notes)),
    )


_Tested = Sequence[tuple[Bench, dict[str, Evidence]]]  # as given, and with a switch in mid-block


@dataclass(frozen=True)
class _Judge:
    bench: Bench
    at_switch: Options
    blocks: int
    trials: int | None

    def test(self, subject: Experiment) -> _Tested:
        plain = replace(self.bench, experiment=with_default_phase(subject))
        # The timer's first tick falls anywhere in its quantum, so this one falls within the call.
        quantum = int(plain.pilot.total()[0])
        changes: Options = {
            **self.at_switch,
            "quantum": min(subject.scenario.quantum or quantum, quantum),
        }
        switching = replace(plain, experiment=experiment(plain.experiment, **changes))
        return [
            (each, exact_test(each, list(OBSERVERS.values()), self._trials(each)))
            for each in (plain, switching)
        ]

    def row(self, name: str, subject: Experiment, tested: _Tested) -> Countermeasure:
        (plain, evidence), (switching, switch_evidence) = tested
        size = footprint(subject, plain.seed)
        cycles, notes = self._cycles(subject)
        return Countermeasure(
            name=name,
            arguments=tuple(subject.arguments()),
            switch_arguments=tuple(switching.experiment.arguments()),
            cycles=cycles,
            bytes=size.code_bytes + size.table_bytes + size.ram_bytes,
            verdicts={observer: found.verdict for observer, found in evidence.items()},
            verdicts_with_switch={
                observer: found.verdict for observer, found in switch_evidence.items()
            },
            trials=min(found.random.pairs for _, each in tested for found in each.values()),
            notes=(*notes, *switching.pilot.notes),
        )

    def _trials(self, bench: Bench) -> int:
        return self.trials or max(
            bench.default_trials() // _SHARE_OF_LEAKS_TRIALS, FEWEST_DEFAULT_TRIALS
        )

    def _cycles(self, subject: Experiment) -> tuple[float, Sequence[str]]:
        bench = self.bench
        # Another workload may have shorter blocks.
        blocks = self.blocks * bench.experiment.workload.block_bytes // subject.workload.block_bytes
        if subject.scenario.phase == "setup":
            subject, blocks = experiment(subject, phase="all"), 0
        curve = cycle_curve(
            subject,
            max_blocks=min(max(blocks, 1), DEFAULT_MAX_BLOCKS),
            seed=bench.seed,
            jobs=bench.jobs,
            progress=bench.progress,
        )
        return round(float(curve.mean(blocks)[0]), 1), curve.notes


def _split_switch_options(workload: Subject, options: Options) -> tuple[Experiment, Options]:
    """Options for a switch are refused in a scenario that has none, so they wait for ours."""
    given: dict[str, Any] = dict(options)
    at_switch: Any = {
        name: given.pop(name) for name in options if name.startswith(("pollute_", "os"))
    }
    subject = experiment(workload, **given)
    return experiment(subject, **at_switch) if subject.scenario.has_switches else subject, at_switch


def _tables_to_protect(blamed: Sequence[Table]) -> tuple[Table, ...]:
    """No placement hides an address, so a table that only `address` sees is left as it is."""
    exposed = [table for table in blamed if table.observers != ("address",)]
    return tuple({table.reference: table for table in exposed or blamed}.values())


def _variants(
    subject: Experiment, tables: Sequence[Table]
) -> Iterator[tuple[str, Experiment | str]]:
    """Each countermeasure's name, and its experiment or the reason why there is none."""
    references = [table.reference for table in tables]
    for placement in _PLACEMENTS if tables else ():
        yield f"{placement} {', '.join(references)}", _place(subject, placement, references)
    for name in _OTHER_AES if subject.workload.cipher == "aes" else ():
        if name != subject.workload.reference:
            kept: Any = {
                k: v for k, v in subject.options.items() if k not in (*_PLACEMENTS, "no_route")
            }
            other = experiment(name, **kept | {"key_bits": 8 * subject.key_bytes})
            machine, sboxes = other.machine, other.workload.route
            if sboxes and not machine.minicache.size and machine.dcache.lockable_ways:
                yield f"{name}, locked", _place(other, "lock", sboxes)
            else:
                yield f"{name}, routed" if sboxes and machine.minicache.size else name, other


def _place(subject: Experiment, placement: str, references: Sequence[str]) -> Experiment | str:
    change: Any = {
        placement: tuple(dict.fromkeys([*getattr(subject.scenario, placement), *references]))
    }
    variant = experiment(subject, **change)
    try:
        placed = build_guest(variant).placement
    except InputError as error:
        return str(error)
    return "That is so already." if placed == build_guest(subject).placement else variant
