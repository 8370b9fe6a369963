"""What a trial puts in a call's buffers: their sizes, and which bytes are drawn or pinned."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from coldcache.errors import InputError
from coldcache.program.image import Image
from coldcache.support.names import choose, suggestion
from coldcache.support.units import format_size, parse_bytes
from coldcache.workload.calls import ByteRange
from coldcache.workload.spec import Operation, Sizes, Workload
from coldcache.workload.tables import spell
from coldcache.workload.workload_file import MAX_BUFFER_BYTES


class Part(NamedTuple):
    name: str  # of a buffer, or of one of the program's variables
    start: int
    size: int
    column: int  # where its bytes start in a row of the trials' array


@dataclass(frozen=True)
class Contents:
    buffers: Sizes  # a message's come last, so that its length moves nothing else
    secret: tuple[Part, ...]  # the columns of `Trials.keys`
    public: tuple[Part, ...]  # those of `Trials.inputs`
    shared: tuple[Part, ...]  # those of `Trials.shared`: the call's `public` ranges
    drawn: tuple[Part, ...]  # no list names them, and they start as the seed has them
    unlisted: tuple[str, ...]  # the buffers that may start as zeros, for want of anything else
    values: tuple[tuple[str, bytes], ...]
    length: int | None  # of the message, if there is one
    notes: tuple[str, ...]

    @property
    def secret_bytes(self) -> int:
        return size_of(self.secret)

    @property
    def public_bytes(self) -> int:
        return size_of(self.public)


def size_of(parts: Iterable[Part]) -> int:
    return sum(part.size for part in parts)


def parse_pins(given: Any) -> dict[str, str]:
    """`--buffer` as a mapping to hex digits, from one or from `NAME=HEX` texts."""
    texts = [given] if isinstance(given, str) else given
    pairs = given.items() if isinstance(given, Mapping) else (t.partition("=")[::2] for t in texts)
    pins: dict[str, str] = {}
    for name, value in pairs:
        if not isinstance(value, str | bytes) or not value:
            raise InputError(f"--buffer {name} has no bytes. Write it like nonce=00ff.")
        digits = parse_bytes(f"value of {name}", value).hex()
        if pins.setdefault(name.strip(), digits) != digits:
            raise InputError(f"--buffer {name} is given twice, with different values. Give one.")
    return pins


def find_contents(
    workload: Workload,
    operation: Operation,
    pins: Mapping[str, str],
    draw: Iterable[str],
    length: int | None,
    image: Callable[[], Image],
) -> Contents:
    sizes = dict(operation.buffers + workload.buffers)
    values = dict(operation.values)
    values |= {spell(name, sizes): bytes.fromhex(digits) for name, digits in pins.items()}
    if operation.message:
        first = operation.message[0]
        length = _checked_length(
            len(values.get(first, b"")) or sizes[first] if length is None else length, operation
        )
        for name in operation.message:
            del sizes[name]
            sizes[name] = length
    elif length is not None:
        raise InputError(f"--length is the size of a `message`, and {workload.name} names none.")

    def room_in(name: str) -> int:
        return sizes[name] if name in sizes else _variable_size(name, image(), sizes)

    def parts(ranges: Iterable[ByteRange]) -> tuple[Part, ...]:
        found, column = [], 0
        for each in sorted(ranges, key=lambda each: each.name in operation.message):
            span = each.within(room_in(each.name))
            found.append(Part(each.name, span.start, len(span), column))
            column += len(span)
        return tuple(found)

    notes = []
    for name, value in values.items():
        if len(value) > room_in(name):
            raise InputError(f"{name} holds {room_in(name):,} bytes, and was given {len(value):,}.")
        if len(value) < room_in(name):
            notes.append(f"Only the first {len(value):,} bytes of {name} were given.")
    secret, public = parts(operation.secret), parts(map(ByteRange, operation.random))
    given = {name: len(values.get(name, b"")) for name in sizes if name not in operation.random}
    unlisted = tuple(name for name, size in given.items() if size < sizes[name])
    chosen = (choose("unlisted buffer", name, unlisted) for name in draw)
    drawn = parts(ByteRange(name, given[name]) for name in chosen)
    return Contents(
        tuple(sizes.items()),
        secret,
        public,
        parts(operation.public),
        drawn,
        unlisted,
        tuple(values.items()),
        length,
        tuple(notes),
    )


def _checked_length(length: int, operation: Operation) -> int:
    if not 0 < length <= MAX_BUFFER_BYTES:
        limit = format_size(MAX_BUFFER_BYTES)
        raise InputError(f"A message's length must be from 1 byte to {limit}, not {length:,}.")
    if length % operation.length_step:
        raise InputError(f"A length of {length:,} is no multiple of `length_step`. Change one.")
    return length


def _variable_size(name: str, image: Image, buffers: Iterable[str]) -> int:
    try:
        symbol = image.symbols.resolve(name)
    except InputError as error:
        raise InputError(f"'{name}' is no buffer. {suggestion(name, buffers) or error}") from None
    is_writable = (s.writable and s.address <= symbol.address < s.end for s in image.segments)
    if not any(is_writable) or not 0 < symbol.size <= MAX_BUFFER_BYTES:
        raise InputError(
            f"'{name}' is neither a buffer nor a writable variable of up to "
            f"{format_size(MAX_BUFFER_BYTES)}, so it cannot be filled."
        )
    return symbol.size
