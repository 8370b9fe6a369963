"""The two ways in which a system call can fail."""


class StopError(Exception):
    """It ends the run. The first sentence says what happened, and any others what to do."""


class FailedError(Exception):
    """The guest is told, by this errno."""

    def __init__(self, number: int) -> None:
        self.number = number
