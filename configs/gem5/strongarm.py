"""Runs a static 32-bit ARM program on a StrongARM-like system. It needs nothing but gem5.

Statistics go to stats.txt in gem5's output folder, and the exit code is the program's.
"""

from __future__ import annotations

import argparse
import sys

import m5
from core import CPUS
from m5.objects import Root
from machine_file import line_bytes, read_machine, without_counterpart
from system import finish, make_system


def address_range(text: str) -> range:
    start, _, size = text.partition("+")
    return range(int(start, 0), int(start, 0) + int(size, 0))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--machine", default="sa1110", help="a machine's name or file (%(default)s)")
parser.add_argument("--cpu", choices=CPUS, default=CPUS[0], help="the CPU model (%(default)s)")
parser.add_argument(
    "--route",
    type=address_range,
    action="append",
    default=[],
    metavar="ADDRESS+SIZE",
    help="send the lines that this covers through the mini-cache, such as 0x11000+256",
)
parser.add_argument("program", help="a static ARM EABI executable")
parser.add_argument("arguments", nargs=argparse.REMAINDER, help="its arguments")
options = parser.parse_args()

try:
    machine = read_machine(options.machine)
except (OSError, ValueError, ImportError) as error:
    parser.error(f"cannot read the machine {options.machine}: {error}")
for what in without_counterpart(machine):
    parser.error(f"gem5 cannot model {what}")
if options.route and not machine["minicache"]["size"]:
    parser.error(f"{options.machine} has no mini-cache for --route")

line = line_bytes(machine)
lines = {at for span in options.route for at in range(span.start // line * line, span.stop, line)}
command = [options.program, *options.arguments]
system = make_system(machine, options.cpu, command, routed=[(at, at + line) for at in lines])
finish(system)
root = Root(full_system=False, system=system)

m5.disableAllListeners()
m5.instantiate()
stop = m5.simulate()
print(f"Stopped at tick {m5.curTick()}: {stop.getCause()}")
sys.exit(stop.getCode())
