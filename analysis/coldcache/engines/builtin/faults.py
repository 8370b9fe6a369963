"""Turning a fault of the engine into a message: what happened, where, and the way on."""

from coldcache.engines._native import Fault
from coldcache.engines.job import Job
from coldcache.errors import ColdcacheError, GuestError
from coldcache.experiments.guest import Guest, exhaustion
from coldcache.program.disassembly import disassemble

_CHECK_THE_CALL = "Check the call's arguments, the buffer sizes, and `init` in the workload file."
_LARGEST_FRAME = 1 << 30
_USE_ARMV5 = "Use --machine xscale, or --set core.isa=armv5te"


def explain(fault: Fault, job: Job) -> ColdcacheError:
    guest = job.polluter.guest if fault.space and job.polluter else job.guest
    return GuestError(f"{guest.experiment.workload.reference}: {_describe(fault, guest, job)}")


def _describe(fault: Fault, guest: Guest, job: Job) -> str:
    machine, is_whole = job.machine, guest.experiment.operation.command is not None
    check = "Check the program." if is_whole else _CHECK_THE_CALL
    use_gem5 = "run it on gem5 with configs/gem5/strongarm.py" if is_whole else "use --engine gem5"
    culprit = describe_instruction(fault.pc, guest)
    target = _place(fault.address, guest)
    lacks = f"but {machine.name} is {machine.core.isa}"
    match fault.cause:
        case "armv4t":
            return f"{culprit} needs ARMv4T or later, {lacks}. {_USE_ARMV5}."
        case "armv5te":
            return f"{culprit} needs ARMv5TE, {lacks}. {_USE_ARMV5}."
        case "aes":
            return f"{culprit} is a custom AES instruction. Add --set core.aes_instructions=true."
        case "thumb":
            caller = "" if fault.pc == fault.address else f", reached from {culprit},"
            return (
                f"{describe_instruction(fault.address, guest)}{caller} is Thumb code, which the "
                f"built-in engine does not run. Build with -marm, or {use_gem5}."
            )
        case "wild-fetch":
            branch = fault.last_branch
            origin = (
                f" The last branch was {describe_instruction(branch, guest)}." if branch else ""
            )
            return f"execution reached {target}, which holds no code.{origin} {check}"
        case "wild-load" | "wild-store":
            verb = "loads from" if fault.cause == "wild-load" else "stores to"
            advice = _exhaustion(fault, guest) or guest.image.unset_data or check
            return f"{culprit} {verb} {target}, where nothing is mapped. {advice}"
        case "read-only-store":
            return f"{culprit} stores to {target}, which is read-only. {check}"
        case "unaligned":
            return (
                f"{culprit} uses the unaligned address {target}, which has no defined result "
                f"before ARMv6. Align the data, or {use_gem5}."
            )
        case "runaway":
            what, ending = ("it", "ending") if is_whole else ("a call", "returning")
            return (
                f"{what} ran {job.options.max_instructions:,} instructions without {ending}, and "
                f"was stopped at {culprit}. If it is no runaway loop, raise --max-instructions."
            )
        case "cancelled":
            return "the run was cancelled."
        case _:
            return (
                f"{culprit} is undefined in user-mode ARMv4 to ARMv5TE. If it is floating-point "
                f"or newer code, {use_gem5}. Otherwise the program has trapped or run into data."
            )


def _exhaustion(fault: Fault, guest: Guest) -> str | None:
    """A large frame, or a large block, may reach far past the end of what it lies in."""
    function = guest.symbols.at(fault.pc)
    if 0 < guest.stack.address - fault.stack_pointer < _LARGEST_FRAME:
        return exhaustion(guest, guest.stack.address - 1)
    if guest.heap and fault.address > guest.heap.start and function and "alloc" in function.name:
        return exhaustion(guest, guest.heap.grown.end)
    return exhaustion(guest, fault.address)


def describe_instruction(address: int, guest: Guest) -> str:
    return f"`{disassemble(guest.image, address)}` at {_place(address & ~1, guest)}"


def _place(address: int, guest: Guest) -> str:
    symbols = guest.symbols
    return f"{address:#x} ({symbols.describe(address)})" if symbols.at(address) else f"{address:#x}"
