"""The call syntax of workload files: `function(buffer, symbol, 16)`, and `buffer[0:16]`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from coldcache.errors import InputError
from coldcache.support.units import parse_size

MAX_ARGUMENTS = 32
MAX_CALL_CHARACTERS = 4096

IDENTIFIER = r"[^\W\d]\w*"

_CALL = re.compile(rf"(?:(?P<result>{IDENTIFIER})\s*=)?(?P<name>[^(),]+)\((?P<words>[^()]*)\)\s*;?")
_RANGE = re.compile(r"([^\[\]]+?)\s*(?:\[\s*(\w*)\s*:\s*(\w*)\s*\])?")
_INTEGER = re.compile(r"([+-]?(?:0x[0-9a-f]+|0b[01]+|[0-9]+))u?l{0,2}", re.IGNORECASE | re.ASCII)
_NAME = re.compile(r"[\w.$@:+-]+")


@dataclass(frozen=True)
class FunctionCall:
    function: str
    arguments: tuple[
        int | str, ...
    ]  # A 32-bit word, a name, or `*name` for the word that is there.
    result: str | None = None  # What later calls may call its return value.

    @property
    def names(self) -> set[str]:
        """Of what its arguments point to, or read."""
        return {split_name(word)[0] for word in self.arguments if isinstance(word, str)}

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(str, self.arguments))})"


class ByteRange(NamedTuple):
    name: str
    start: int = 0
    stop: int | None = None

    def __str__(self) -> str:
        is_whole = (self.start, self.stop) == (0, None)
        return self.name + f"[{self.start}:{'' if self.stop is None else self.stop}]" * (
            not is_whole
        )

    def within(self, size: int) -> range:
        stop = size if self.stop is None else self.stop
        if not self.start < stop <= size:
            raise InputError(
                f"{self} must hold at least one byte, and lie within the "
                f"{size:,} bytes of {self.name}."
            )
        return range(self.start, stop)


def parse_range(text: str) -> ByteRange:
    if match := _RANGE.fullmatch(text.strip()):
        with suppress(InputError):
            start, stop = (parse_size(end) if end else None for end in match.groups()[1:])
            return ByteRange(match[1], start or 0, stop)
    raise InputError(f"{text!r} is not a byte range. Write it like sk, sk[0:32] or sk[32:].")


def split_name(argument: str) -> tuple[str, str]:
    """`*ctx+16` is `ctx` and `16`."""
    name, _, offset = argument.removeprefix("*").partition("+")
    return name, offset


def is_name(text: str) -> bool:
    """Whether a call can hold this text as a function or an argument."""
    return bool(_NAME.fullmatch(text))


def parse_call(text: str) -> FunctionCall:
    if len(text) > MAX_CALL_CHARACTERS:
        raise InputError(f"The call is over the limit of {MAX_CALL_CHARACTERS} characters.")
    match = _CALL.fullmatch(text.strip())
    if not match or not is_name(match["name"].strip()):
        raise InputError(f"{text!r} is not a call. Write it like encrypt(ctx, input, output, 16).")
    words = match["words"].split(",") if match["words"].strip() else []
    if len(words) > MAX_ARGUMENTS:
        raise InputError(f"The call has {len(words)} arguments; the limit is {MAX_ARGUMENTS}.")
    return FunctionCall(match["name"].strip(), tuple(map(_parse_argument, words)), match["result"])


def _parse_argument(text: str) -> int | str:
    # A name always stands for its address, so C's `&` adds nothing.
    word = re.sub(r"\s*\+\s*", "+", text.strip().removeprefix("&").strip())
    if word == "NULL":
        return 0
    if integer := _INTEGER.fullmatch(word):
        return parse_word(integer[1])
    word = re.sub(r"^\*\s*", "*", word)
    if not is_name(word.removeprefix("*")):
        raise InputError(f"The argument {text.strip()!r} is not an integer, a buffer or a symbol.")
    return word


def parse_word(digits: str) -> int:
    try:
        value = int(digits, 0)
    except ValueError:
        raise InputError(f"{digits} could be octal or decimal. Drop the leading zero.") from None
    if not -(1 << 31) <= value < 1 << 32:
        raise InputError(f"{digits} does not fit in 32 bits. Pass it as two words, low first.")
    return value & 0xFFFF_FFFF
