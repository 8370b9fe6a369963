"""The errors that coldcache raises on purpose. Each message names the cause and the fix."""


class ColdcacheError(Exception):
    """The base of every error below."""

    def __str__(self) -> str:
        """Always valid Unicode, though it may quote an argument that was not."""
        return super().__str__().encode(errors="backslashreplace").decode()


class InputError(ColdcacheError, ValueError):
    """A name, option or file is wrong, or asks for something that cannot be done."""


class BuildError(ColdcacheError):
    """A workload's sources did not compile."""


class GuestError(ColdcacheError):
    """The simulated program faulted, ran away or gave a wrong result."""


class EngineError(ColdcacheError):
    """An engine is missing, crashed or timed out."""


class RunawayError(GuestError):
    """A call met the limit on its instructions."""
