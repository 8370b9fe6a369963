"""A paper's figures, from configs/papers/. Nothing else reads those files."""

from pydantic import Field

from coldcache.papers.experiments import Rows
from coldcache.papers.result import Cell, Table
from coldcache.support.files import CONFIGS_FOLDER, read_toml
from coldcache.support.schema import Schema


class PublishedTable(Schema):
    name: str
    title: str
    columns: tuple[str, ...]
    rows: dict[str, tuple[int | float, ...]]
    calibration: tuple[str, ...] = ()  # the rows from which a model parameter was taken

    def beside(self, simulated: Rows) -> Table:
        cells = [
            Cell(row, column, figure, ours, calibration=row in self.calibration)
            for row, figures in self.rows.items()
            for column, figure, ours in zip(self.columns, figures, simulated[row], strict=True)
        ]
        return Table(self.name, self.title, tuple(cells))


class Paper(Schema):
    title: str
    source: str
    caveat: str = ""  # how far the figures can be compared
    tables: tuple[PublishedTable, ...]
    summaries: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # tables to average over


def load_paper(name: str) -> Paper:
    path = CONFIGS_FOLDER / "papers" / f"{name}.toml"
    return Paper.parse(read_toml(path), str(path))
