"""A run of guest memory."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Segment:
    address: int
    size: int
    data: bytes = field(repr=False)  # May be shorter than `size`; the rest is zero.
    writable: bool
    executable: bool

    @property
    def end(self) -> int:
        return self.address + self.size
