@ Loads the registers and flags from `state`, runs the word at `tested`, and stores them back.
@ Each landing stores to its own word of `landings`, so that memory shows where a branch went.

    .syntax unified
    .arch   armv5te
    .arm
    .text
    .global frame, tested, state, scratch, frame_end

    .macro  land index
    str     pc, landings + 4 * \index
    .endm

frame:
    str     lr, return_address
    ldr     r0, status
    msr     cpsr_f, r0
    adr     r0, state
    ldmia   r0, {r0-r14}
    b       tested
    land    0
    b       1f
tested:
    .word   0
    land    1
    land    2
    land    3
1:  str     r0, state
    adr     r0, state + 4
    stmia   r0, {r1-r14}
    mrs     r0, cpsr
    and     r0, r0, #0xf8000000
    str     r0, status
    ldr     pc, return_address
return_address:
    .word   0
    .balign 16
state:
    .space  4 * 15
status:
    .word   0
landings:
    .space  4 * 4
scratch:
    .space  256
frame_end:
