"""Twofish's fixed tables, from Schneier et al., "Twofish: A 128-Bit Block Cipher"."""

from collections.abc import Callable, Sequence

# The four 4-bit boxes from which each of the permutations q0 and q1 is built.
_NIBBLE_BOXES = (
    ("817d6f320b59eca4", "ecb81235f4a6709d", "ba5e6d90c8f32471", "d7f4126e9b3085ca"),
    ("28bdf76e31940ac5", "1e2b4c376da5f908", "4c75169a0ed82b3f", "b951c3de647f208a"),
)
_MDS = (
    (0x01, 0xEF, 0x5B, 0x5B),
    (0x5B, 0xEF, 0xEF, 0x01),
    (0xEF, 0x5B, 0x01, 0xEF),
    (0xEF, 0x01, 0xEF, 0x5B),
)
_MDS_POLYNOMIAL = 0x169
_LAST_PERMUTATIONS = (1, 0, 1, 0)


def _permute(which: int, byte: int) -> int:
    boxes = _NIBBLE_BOXES[which]
    high, low = divmod(byte, 16)
    for high_box, low_box in (boxes[:2], boxes[2:]):
        mixed = (high ^ (low >> 1 | low << 3) ^ high << 3) % 16
        high, low = int(high_box[high ^ low], 16), int(low_box[mixed], 16)
    return 16 * low + high


def _multiply(a: int, b: int) -> int:
    product = 0
    for bit in reversed(range(8)):
        product = product << 1 ^ (_MDS_POLYNOMIAL if product & 0x80 else 0)
        product ^= a * (b >> bit & 1)
    return product


def permutations() -> list[int]:
    """q0, then q1."""
    return [_permute(which, byte) for which in (0, 1) for byte in range(256)]


def mds_columns() -> list[int]:
    """For each byte of a word: its last permutation, times its column of the MDS matrix."""
    return [
        int.from_bytes(bytes(_multiply(row[column], value) for row in _MDS), "little")
        for column, which in enumerate(_LAST_PERMUTATIONS)
        for value in (_permute(which, byte) for byte in range(256))
    ]


TABLES: dict[str, Callable[[], Sequence[int]]] = {
    "twofish_q": permutations,
    "twofish_mds": mds_columns,
}
