"""The call syntax of workload files: `function(buffer, symbol, 16)`."""

import re
from dataclasses import dataclass

from coldcache.errors import InputError

MAX_ARGUMENTS = 32
MAX_CALL_CHARACTERS = 4096

_CALL = re.compile(r"([^(),]+)\(([^()]*)\)\s*;?")
_INTEGER = re.compile(r"([+-]?(?:0x[0-9a-f]+|0b[01]+|[0-9]+))u?l{0,2}", re.IGNORECASE | re.ASCII)
_NAME = re.compile(r"[\w.$@:+-]+")


@dataclass(frozen=True)
class FunctionCall:
    function: str
    arguments: tuple[int | str, ...]  # A 32-bit word, or the name of a buffer, symbol or size.

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(str, self.arguments))})"


def is_name(text: str) -> bool:
    """Whether a call can hold this text as a function or an argument."""
    return bool(_NAME.fullmatch(text))


def parse_call(text: str) -> FunctionCall:
    if len(text) > MAX_CALL_CHARACTERS:
        raise InputError(f"The call is over the limit of {MAX_CALL_CHARACTERS} characters.")
    match = _CALL.fullmatch(text.strip())
    if not match or not is_name(match[1].strip()):
        raise InputError(f"{text!r} is not a call. Write it like encrypt(ctx, input, output, 16).")
    words = match[2].split(",") if match[2].strip() else []
    if len(words) > MAX_ARGUMENTS:
        raise InputError(f"The call has {len(words)} arguments; the limit is {MAX_ARGUMENTS}.")
    return FunctionCall(match[1].strip(), tuple(_parse_argument(word) for word in words))


def _parse_argument(text: str) -> int | str:
    # A name always stands for its address, so C's `&` adds nothing.
    word = re.sub(r"\s*\+\s*", "+", text.strip().removeprefix("&").strip())
    if word == "NULL":
        return 0
    if integer := _INTEGER.fullmatch(word):
        return _parse_word(integer[1])
    if not is_name(word):
        raise InputError(f"The argument {text.strip()!r} is not an integer, a buffer or a symbol.")
    return word


def _parse_word(digits: str) -> int:
    try:
        value = int(digits, 0)
    except ValueError:
        raise InputError(f"{digits} could be octal or decimal. Drop the leading zero.") from None
    if not -(1 << 31) <= value < 1 << 32:
        raise InputError(f"{digits} does not fit in 32 bits. Pass it as two words, low first.")
    return value & 0xFFFF_FFFF
