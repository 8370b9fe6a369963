"""Is the bound right for programs whose answer can be worked out on paper?

Every program ends in a return, which is one more operation for an .S unit and needs nothing.
"""

import pytest
from helpers import assembly_workload

from coldcache import dataflow


def repeat(count, text):
    return "\n".join([text] * count)


# name: (program, critical path, unit bound, scheduled cycles)
PROGRAMS = {
    # Ten links of one cycle. Eleven operations on six units take two.
    "a chain": (repeat(10, "add r3, r3, #1"), 10, 2, 10),
    # Writing r3 again waits for nothing. 11 additions and the return fill six units twice.
    "independent additions": (repeat(11, "add r3, r0, #1"), 1, 2, 2),
    # No .D unit does logic, so the same twelve operations share four units.
    "independent logic": (repeat(11, "eor r3, r0, r1"), 1, 3, 3),
    # Only the two .S units shift.
    "independent shifts": (repeat(11, "eor r3, r0, r1, ror #8"), 1, 6, 6),
    # Two start in each of cycles 0 to 3, and the last take five.
    "independent loads": (repeat(8, "ldr r3, [r0]"), 5, 4, 8),
    # The same, as one instruction.
    "a load of several registers": ("ldm r0, {r0-r3}", 5, 2, 6),
    # 5 + 1 + 5 + 2 + 1.
    "a table lookup, a multiply and a store": (
        "ldr r3, [r0]\n and r3, r3, #12\n ldr r3, [r1, r3]\n mul r12, r3, r3\n str r12, [r2]",
        14,
        2,
        14,
    ),
    "copies are free": ("add r3, r0, #1\n mov r12, r3\n mov r3, r12\n add r3, r3, #1", 2, 1, 2),
    # 1 + 1 + 5 + 1: the load needs the byte that the store wrote.
    "a chain through memory": (
        "add r3, r0, #1\n strb r3, [r2, #3]\n ldr r3, [r2]\n add r3, r3, #1",
        8,
        1,
        8,
    ),
    # 5 + 1: it needs no other byte.
    "no chain through other bytes": (
        "add r3, r0, #1\n strb r3, [r2, #4]\n ldr r3, [r2]\n add r3, r3, #1",
        6,
        1,
        6,
    ),
    # 5 + 1: with registers enough, the value would never have gone to the stack.
    "spills are free": (
        "ldr r3, [r0]\n str r3, [sp, #-4]\n ldr r12, [sp, #-4]\n add r12, r12, #1",
        6,
        1,
        6,
    ),
    # 5 + 1 + 1.
    "a chain through the carry": ("ldr r3, [r0]\n adds r3, r3, r3\n adc r12, r0, r1", 7, 1, 7),
    "a chain through a condition": ("ldr r3, [r0]\n cmp r3, r3\n addeq r12, r0, #1", 7, 1, 7),
    "a failed condition does nothing": ("ldr r3, [r0]\n cmp r3, r3\n addne r12, r0, #1", 6, 1, 6),
    "a chain through a shift's register": ("ldr r3, [r0]\n lsl r12, r0, r3", 6, 1, 6),
    "a chain through an accumulator": ("ldr r3, [r0]\n mla r12, r0, r1, r3", 7, 1, 7),
    # The third load's address is two increments away: 1 + 1 + 5.
    "a write-back does not wait for its load": (repeat(3, "ldr r3, [r0], #4"), 7, 2, 7),
    # The four multiplies chain, 2 cycles each; no pass waits for the branch before it.
    "a loop": ("mov r3, #4\n 1: mul r0, r1, r0\n subs r3, r3, #1\n bne 1b", 8, 2, 8),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_answer_worked_out_on_paper(tmp_path, name):
    program, *expected = PROGRAMS[name]
    result = dataflow(assembly_workload(tmp_path, program))
    assert [result.critical_path, result.unit_bound, result.scheduled] == expected
    assert result.bound == max(expected[:2])
