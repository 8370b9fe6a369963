"""What `study` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from coldcache.analyses.breakeven.result import BreakEven
from coldcache.analyses.document import header
from coldcache.analyses.harden.result import Hardening
from coldcache.analyses.leak.result import Leakage
from coldcache.analyses.study.conclusion import conclude
from coldcache.analyses.study.pollution import PollutionMap
from coldcache.support.entry import entry_point
from coldcache.support.files import PathLike, write_text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FromStart:
    """What is found from one start state. Each tuple holds A's and then B's."""

    breakeven: BreakEven
    cycles_by_cause: tuple[Mapping[str, float], ...]
    leakage: tuple[Leakage, ...]  # in full for the chosen start, and else the verdicts only

    def to_dict(self) -> dict[str, Any]:
        return {
            "breakeven": self.breakeven.to_dict(),
            "cycles_by_cause": _by_side(self.cycles_by_cause),
            "verdicts": _by_side([each.verdicts for each in self.leakage]),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    starts: Mapping[str, FromStart]  # the first is the chosen one
    pollution: PollutionMap | None  # None on a machine with no cache
    hardening: tuple[Hardening, ...]
    command: str  # that repeats it
    option_notes: tuple[str, ...]

    @property
    def start(self) -> str:
        return next(iter(self.starts))

    @property
    def breakeven(self) -> BreakEven:
        return self.starts[self.start].breakeven

    @property
    def leakage(self) -> tuple[Leakage, ...]:
        return self.starts[self.start].leakage

    @property
    def names(self) -> tuple[str, str]:
        return self.breakeven.names

    @property
    def title(self) -> str:
        return " against ".join(self.names)

    @property
    def conclusion(self) -> dict[str, list[str]]:
        """Plain sentences, by topic."""
        return conclude(self)

    @property
    def speed_notes(self) -> tuple[str, ...]:
        by_start = {name: each.breakeven.notes for name, each in self.starts.items()}
        on_the_map = self.pollution.notes if self.pollution else ()
        return tuple(dict.fromkeys([*self.option_notes, *_attributed(by_start), *on_the_map]))

    @property
    def leakage_notes(self) -> tuple[str, ...]:
        by_name = {name: self._leak_notes(side) for side, name in enumerate(self.names)}
        return _attributed(by_name, said=self._race_notes())

    @property
    def hardening_notes(self) -> tuple[str, ...]:
        by_name = {name: each.notes for name, each in zip(self.names, self.hardening, strict=True)}
        return _attributed(
            by_name, [*self._race_notes(), *self._leak_notes(0), *self._leak_notes(1)]
        )

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.speed_notes, *self.leakage_notes, *self.hardening_notes)

    def table(self) -> "pd.DataFrame":
        """A row for each start and workload: its cycles and its verdicts."""
        import pandas as pd

        return pd.DataFrame(
            {
                "start": start,
                "workload": name,
                "first_block_cycles": float(each.breakeven.cycles(1)[side][0]),
                "steady_block_cycles": each.breakeven.per_block()[side],
                **each.leakage[side].verdicts,
            }
            for start, each in self.starts.items()
            for side, name in enumerate(self.names)
        )

    @entry_point
    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        from coldcache.present.report import render

        return render(self)

    @entry_point
    def save(self, path: PathLike) -> None:
        """Writes `to_html()`."""
        write_text(path, self.to_html())

    def to_dict(self) -> dict[str, Any]:
        race = self.breakeven
        experiments = _by_side([curve.experiment.to_dict() for curve in (race.a, race.b)])
        return {
            **header(experiments, race.seed, race.versions, self.notes),
            "conclusion": self.conclusion,
            "break_even": race.break_even,
            "start": self.start,
            "starts": {name: each.to_dict() for name, each in self.starts.items()},
            "pollution": asdict(self.pollution) if self.pollution else None,
            "leak": _by_side([each.to_dict() for each in self.leakage]),
            "harden": _by_side([each.to_dict() for each in self.hardening]),
            "command": self.command,
        }

    def __repr__(self) -> str:
        return f"<Study: {self.title}>"

    def _leak_notes(self, side: int) -> list[str]:
        return [note for each in self.starts.values() for note in each.leakage[side].notes]

    def _race_notes(self) -> list[str]:
        return [note for each in self.starts.values() for note in each.breakeven.notes]


def _by_side(values: Sequence[Any]) -> dict[str, Any]:
    return dict(zip("ab", values, strict=True))


def _attributed(notes: Mapping[str, Sequence[str]], said: Sequence[str] = ()) -> tuple[str, ...]:
    """Each new note once, after the names of those that it holds for, unless it holds for all."""
    attributed = []
    for note in dict.fromkeys(note for each in notes.values() for note in each if note not in said):
        owners = [name for name, each in notes.items() if note in each]
        attributed.append(note if len(owners) == len(notes) else f"{', '.join(owners)}: {note}")
    return tuple(attributed)
