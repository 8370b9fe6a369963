"""The coefficients of the Taylor series, in units of 2^-63."""

from math import factorial

_ONE = 1 << 63
_TERMS = 24


def inverse_factorials() -> list[int]:
    return [_ONE // factorial(n) for n in range(_TERMS)]


def inverse_odd_numbers() -> list[int]:
    return [_ONE // (2 * n + 1) for n in range(_TERMS)]


TABLES = {"inverse_factorials": inverse_factorials, "inverse_odd_numbers": inverse_odd_numbers}
