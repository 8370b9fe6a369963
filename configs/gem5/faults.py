"""Why a job can end early. coldcache reads the label and the reason from gem5's log."""


class Fault(Exception):
    label: str


class GuestFault(Fault):
    """Completes a sentence that starts with the name of the function that was called."""

    label = "guest fault"


class SetupFault(Fault):
    """The options ask for a system that cannot be built. A sentence without its full stop."""

    label = "setup fault"


class OutputFault(Fault):
    """gem5's debug output and its statistics disagree. Says how."""

    label = "output fault"
