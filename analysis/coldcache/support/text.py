"""Keeping users' text as text."""

from collections.abc import Iterable

FORMULA = r"^([-+=@\t\r])"  # how text starts that a spreadsheet would run


def printable(text: object) -> str:
    """Text with control characters spelt out, so that a name cannot steer the terminal."""
    return "".join(
        char if char.isprintable() or char == "\n" else char.encode("unicode_escape").decode()
        for char in str(text)
    )


def encodable(text: str, encoding: str = "utf-8") -> str:
    """With what the encoding lacks spelt out. UTF-8 lacks the stray bytes of a file's name."""
    return text.encode(encoding, "backslashreplace").decode(encoding)


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'s' * (count != 1)}"
