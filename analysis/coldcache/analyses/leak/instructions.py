"""The few things that laying blame must know of ARM's encoding."""

from coldcache.workload.image import Image

_ALWAYS = 0xE
_FURTHEST_TEST = 32  # instructions before a conditional one

# Each is (mask, value).
_B = (0x0F00_0000, 0x0A00_0000)
_BL = (0x0F00_0000, 0x0B00_0000)
_BLX = (0x0FFF_FFF0, 0x012F_FF30)
_MOV_LR_PC = (0x0FFF_FFFF, 0x01A0_E00F)
_SETS_FLAGS = (0x0C10_0000, 0x0010_0000)
_HALFWORD_LOAD = (0x0E00_0090, 0x0000_0090)  # or a multiply; it overlaps the one above


def is_call(image: Image, pc: int) -> bool:
    """Whether the jump at `pc` will return to the next instruction."""
    word = _word(image, pc)
    return _is(word, _BL) or _is(word, _BLX) or _is(_word(image, pc - 4), _MOV_LR_PC)


def is_branch(image: Image, pc: int) -> bool:
    """Whether the jump at `pc` is a plain B, which neither calls nor returns."""
    return _is(_word(image, pc), _B) and not is_call(image, pc)


def decision(image: Image, pc: int) -> int:
    """Where the source decides whether the instruction at `pc` takes effect.

    A branch has the line of its `if`. But ARM compilers often make the body conditional instead,
    and then only the test that sets the flags has that line.
    """
    word, function = _word(image, pc), image.symbols.at(pc)
    if word >> 28 >= _ALWAYS or _is(word, _B) or function is None:
        return pc
    for earlier in range(pc - 4, function.address - 1, -4)[:_FURTHEST_TEST]:
        word = _word(image, earlier)
        if word >> 28 == _ALWAYS and (_is(word, _B) or is_call(image, earlier)):
            break
        if _is(word, _SETS_FLAGS) and not _is(word, _HALFWORD_LOAD):
            return earlier
    return pc


def _word(image: Image, address: int) -> int:
    return int.from_bytes(image.read(address, 4), "little")


def _is(word: int, pattern: tuple[int, int]) -> bool:
    return word & pattern[0] == pattern[1]
