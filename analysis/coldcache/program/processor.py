"""What sources are built for: the compiler's name for a core, and where its code and data go."""

from typing import NamedTuple

_OLD = ("-marm", "-mfloat-abi=soft")
# The first ARMv4 one serves all three old architectures, so that they run one binary.
_CPUS = {
    "armv4": "strongarm1110",
    "armv4t": "arm7tdmi",
    "armv5te": "xscale",
    "armv6-m": "cortex-m0plus",
    "armv7-m": "cortex-m3",
    "armv7e-m": "cortex-m4",
    "armv7-a": "cortex-a5",
}
_FPUS = {
    ("armv7e-m", "single"): "fpv4-sp-d16",
    ("armv7e-m", "double"): "vfpv4-d16",
    ("armv7-a", "double"): "vfpv4-d16",
}

DEFAULT_BASE = 0x1_0000


class CoreFlags(NamedTuple):
    core: tuple[str, ...]  # left out if the user names a core
    state: tuple[str, ...]  # which the user's flags follow, and so override

    @property
    def is_old(self) -> bool:
        return self.core[0].removeprefix("-mcpu=") in list(_CPUS.values())[:3]


DEFAULT_FLAGS = CoreFlags((f"-mcpu={_CPUS['armv4']}",), _OLD)


class Processor(NamedTuple):
    isa: str = "armv4"
    fpu: str = "none"
    divides: bool = False  # on ARMv7-A
    code_address: int = DEFAULT_BASE
    data_address: int | None = None  # after the code, unless it is given

    @property
    def is_old(self) -> bool:
        return self.isa in ("armv4", "armv4t", "armv5te")

    def choices(self, *, wants_thumb: bool = False) -> list[CoreFlags]:
        """In the order that they are tried, until a source compiles."""
        cpu = "cortex-a7" if self.divides else _CPUS[self.isa]
        if self.is_old:
            own = CoreFlags((f"-mcpu={cpu}",), _OLD)
            return list(dict.fromkeys([own] if wants_thumb else [DEFAULT_FLAGS, own]))
        # Floats are passed in core registers, where a workload's calls can put them.
        fpu = _FPUS.get((self.isa, self.fpu))
        core = (f"-mcpu={cpu}", *([f"-mfpu={fpu}", "-mfloat-abi=softfp"] if fpu else []))
        states = ["-mthumb", *["-marm"] * (self.isa == "armv7-a")]
        return [CoreFlags(core, (state, "-mfloat-abi=soft")) for state in states]
