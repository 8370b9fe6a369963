"""A microcontroller's flash and address map. docs/microcontrollers.md describes each field."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from coldcache.errors import InputError
from coldcache.machine.caches import LineBytes
from coldcache.machine.core import Delay
from coldcache.support.schema import Address, Schema, Size
from coldcache.support.units import parse_size

_HEX = r"0x[0-9a-f_]{1,9}"
_SPAN = re.compile(rf"\s*({_HEX})\s*(?:(?:-|\.\.|:)\s*({_HEX})|\+(.+))\s*", re.IGNORECASE)


class Span(NamedTuple):
    address: int
    size: int

    @property
    def end(self) -> int:
        return self.address + self.size

    def holds(self, address: int) -> bool:
        return self.address <= address < self.end

    def meets(self, address: int, size: int) -> bool:
        return address < self.end and self.address < address + size


def parse_span(text: str) -> Span:
    if not (match := _SPAN.fullmatch(text)):
        raise InputError(f"{text!r} is not an address range. Write it like 0x40023800+1k.")
    start = int(match[1], 16)
    span = Span(start, int(match[2], 16) - start if match[2] else parse_size(match[3].strip()))
    if span.size <= 0 or span.end > 1 << 32:
        raise InputError(f"The range {text} must end after its start, and within 32 bits.")
    return span


def _checked(text: str) -> str:
    parse_span(text)
    return text


_Range = Annotated[str, AfterValidator(_checked)]
_Ranges = Annotated[
    tuple[_Range, ...],
    BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given),
]


class Flash(Schema):
    """With a size, the caches lie in front of it alone, and all else is RAM with no wait states."""

    address: Address = 0
    size: Annotated[Size, Field(le=1 << 28)] = 0
    shared_cache: bool = False
    boot_alias: bool = False
    # The rest are for the Cortex-M3 pipeline.
    line_bytes: LineBytes | None = None  # the machine's, unless it is given
    prefetch: bool = False
    data_port: bool = False
    lookup_cycles: Delay = 0
    mode_register: Address | None = None
    starts_cached: bool | None = None

    @property
    def span(self) -> Span:
        return Span(self.address, self.size)


class AddressMap(Schema):
    ram: _Ranges = ()
    code_ram: _Ranges = ()  # on the bus that flash is on
    bit_band: bool = False
    peripherals: dict[str, _Range] = Field(default_factory=dict)  # only their names are known

    def __hash__(self) -> int:
        return hash((self.ram, self.code_ram, self.bit_band, *self.peripherals.items()))

    @property
    def all_ram(self) -> list[Span]:
        return [parse_span(text) for text in (*self.ram, *self.code_ram)]
