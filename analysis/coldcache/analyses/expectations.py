"""Whether a call did what its workload file expects. If not, it likely took an error path."""

import numpy as np

from coldcache.engines.measurements import Measurements


def wrong_return(measured: Measurements, trials: slice = slice(None)) -> list[str]:
    """A sentence, if a call in these trials did not return `returns`."""
    operation = measured.guest.experiment.operation
    if operation.returns is None:
        return []
    returned = np.ascontiguousarray(measured.outputs[trials]).view("<u4")
    if not len(wrong := returned[returned != operation.returns]):
        return []
    found, expected = (_spelt(int(word)) for word in (wrong[0], operation.returns))
    return [
        f"{operation.block.function} returned {found}, and `returns` says {expected}, so this may "
        "have measured only an error path. Check `prepare`, the arguments and the buffer sizes."
    ]


def unmet(measured: Measurements, trials: slice = slice(None)) -> list[str]:
    """Sentences on `returns` and `must_reach`."""
    operation, symbols = measured.guest.experiment.operation, measured.guest.image.symbols
    missed = [
        n for n in operation.must_reach if symbols.code_address(n) & ~1 not in measured.reached
    ]
    return wrong_return(measured, trials) + [
        f"{operation.block.function} never entered {name}, which `must_reach` names, so this may "
        "have measured only an error path. If the compiler inlined it, mark it noinline."
        for name in missed
    ]


def _spelt(word: int) -> str:
    signed = word - (word >> 31 << 32)
    return str(signed) if abs(signed) < 1 << 16 else f"{word:#x}"
