"""The two ways in which a system call can fail."""


class StopError(Exception):
    """It ends the run. The first sentence says what happened, and any others what to do."""


class UnsupportedError(StopError):
    """A call is served, but not this use of it, which is given as a noun: "the command 9"."""


class FailedError(Exception):
    """The guest is told, by this errno."""

    def __init__(self, number: int) -> None:
        self.number = number


def require(condition: object, number: int) -> None:
    if not condition:
        raise FailedError(number)
