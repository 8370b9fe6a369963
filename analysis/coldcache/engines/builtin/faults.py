"""Turning a fault of the engine into a message: what happened, where, and the way on."""

from coldcache.engines._native import Fault
from coldcache.engines.job import Job
from coldcache.errors import ColdcacheError, GuestError
from coldcache.program.disassembly import disassemble
from coldcache.program.segment import PAGE_BYTES
from coldcache.support.units import format_size

_CHECK_THE_CALL = "Check the call's arguments, the buffer sizes, and `init` in the workload file."
_USE_GEM5 = "use --engine gem5"
_USE_ARMV5 = "Use --machine xscale, or --set core.isa=armv5te"


def explain(fault: Fault, job: Job) -> ColdcacheError:
    return GuestError(f"{job.guest.workload.reference}: {_describe(fault, job)}")


def _describe(fault: Fault, job: Job) -> str:
    machine = job.machine
    culprit = _instruction(fault.pc, job)
    target = _place(fault.address, job)
    lacks = f"but {machine.name} is {machine.core.isa}"
    match fault.cause:
        case "armv4t":
            return f"{culprit} needs ARMv4T or later, {lacks}. {_USE_ARMV5}."
        case "armv5te":
            return f"{culprit} needs ARMv5TE, {lacks}. {_USE_ARMV5}."
        case "aes":
            return f"{culprit} is a custom AES instruction. Add --set core.aes_instructions=true."
        case "system-call":
            return (
                f"{culprit} is a system call, and there is no kernel. Call code that only "
                "computes, or list the function that leads here, such as fopen or printf, under "
                "`stubs` in the workload file."
            )
        case "thumb":
            caller = "" if fault.pc == fault.address else f", reached from {culprit},"
            return (
                f"{_instruction(fault.address, job)}{caller} is Thumb code, which the built-in "
                f"engine does not run. Build with -marm, or {_USE_GEM5}."
            )
        case "wild-fetch":
            branch = fault.last_branch
            origin = f" The last branch was {_instruction(branch, job)}." if branch else ""
            return f"execution reached {target}, which holds no code.{origin} {_CHECK_THE_CALL}"
        case "wild-load" | "wild-store":
            verb = "loads from" if fault.cause == "wild-load" else "stores to"
            return f"{culprit} {verb} {target}, where nothing is mapped. {_wild_advice(fault, job)}"
        case "read-only-store":
            return f"{culprit} stores to {target}, which is read-only. {_CHECK_THE_CALL}"
        case "unaligned":
            return (
                f"{culprit} uses the unaligned address {target}, which has no defined result "
                f"before ARMv6. Align the data, or {_USE_GEM5}."
            )
        case "runaway":
            return (
                f"a call ran {job.options.max_instructions:,} instructions without "
                f"returning, and was stopped at {culprit}. If it is no runaway loop, raise "
                "--max-instructions."
            )
        case "cancelled":
            return "the run was cancelled."
        case _:
            return (
                f"{culprit} is undefined in user-mode ARMv4 to ARMv5TE. If it is floating-point "
                f"or newer code, {_USE_GEM5}. Otherwise the program has trapped or run into data."
            )


def _wild_advice(fault: Fault, job: Job) -> str:
    stack = job.guest.stack
    if 0 < stack.address - fault.address <= 2 * PAGE_BYTES:
        return f"The stack has passed its limit of {format_size(stack.size)}."
    return job.guest.image.unset_data or _CHECK_THE_CALL


def _instruction(address: int, job: Job) -> str:
    return f"`{disassemble(job.guest.image, address)}` at {_place(address & ~1, job)}"


def _place(address: int, job: Job) -> str:
    symbols = job.guest.symbols
    return f"{address:#x} ({symbols.describe(address)})" if symbols.at(address) else f"{address:#x}"
