"""AES's tables, computed from their definitions in FIPS 197."""

from collections.abc import Callable, Sequence

FIELD_POLYNOMIAL = 0x11B
AFFINE_CONSTANT = 0x63

# What a byte in row 0 adds to each row of its column.
MIX_COLUMN = (2, 1, 1, 3)
INV_MIX_COLUMN = (14, 9, 13, 11)
NO_MIXING = (1, 0, 0, 0)


def multiply(a: int, b: int) -> int:
    """The product in GF(2^8)."""
    product = 0
    while b:
        if b & 1:
            product ^= a
        a = (a << 1) ^ (FIELD_POLYNOMIAL if a & 0x80 else 0)
        b >>= 1
    return product


def powers(base: int, count: int) -> list[int]:
    values = [1]
    while len(values) < count:
        values.append(multiply(values[-1], base))
    return values


def affine(byte: int) -> int:
    spread = byte ^ (byte << 1) ^ (byte << 2) ^ (byte << 3) ^ (byte << 4)
    return (spread ^ (spread >> 8) ^ AFFINE_CONSTANT) & 0xFF


def sbox() -> list[int]:
    nonzero = powers(3, 255)  # 3 generates the field, so the inverse of 3^n is 3^-n
    inverse = {0: 0} | {value: nonzero[-exponent] for exponent, value in enumerate(nonzero)}
    return [affine(inverse[byte]) for byte in range(256)]


def inv_sbox() -> list[int]:
    return sorted(range(256), key=sbox().__getitem__)


def column_tables(box: Sequence[int], factors: Sequence[int], rows: int) -> list[int]:
    """For each of the first `rows` rows, the little-endian column that each byte there yields."""
    return [
        sum(multiply(byte, factor) << 8 * ((row + i) % 4) for i, factor in enumerate(factors))
        for row in range(rows)
        for byte in box
    ]


TABLES: dict[str, Callable[[], Sequence[int]]] = {
    "aes_sbox": sbox,
    "aes_inv_sbox": inv_sbox,
    "aes_round_constants": lambda: powers(2, 10),
    "aes_enc_table": lambda: column_tables(sbox(), MIX_COLUMN, rows=1),
    "aes_dec_table": lambda: column_tables(inv_sbox(), INV_MIX_COLUMN, rows=1),
    "aes_enc_tables": lambda: column_tables(sbox(), MIX_COLUMN, rows=4),
    "aes_dec_tables": lambda: column_tables(inv_sbox(), INV_MIX_COLUMN, rows=4),
    "aes_enc_last_tables": lambda: column_tables(sbox(), NO_MIXING, rows=4),
    "aes_dec_last_tables": lambda: column_tables(inv_sbox(), NO_MIXING, rows=4),
}
