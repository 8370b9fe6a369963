@ The program that gem5 loads. gem5's Python cannot reach guest registers or memory, so this does it
@ on request, for configs/gem5/driver.py. It lives in a memory of its own that no cache holds.

    .syntax unified
    .arch   armv7-a
    .arm
    .text

    .equ    READ_FILE, 0x50
    .equ    WORK_BEGIN, 0x5a
    .equ    WORK_END, 0x5b
    .equ    OUR_WORK, 0xcc
    .equ    REQUEST_BYTES, 64

@ One of gem5's pseudo-instructions. Each overwrites r0 and r1.
    .macro  m5 function
    .inst   0xee000110 | \function << 16
    .endm

@ Returns to Python. The barrier empties the pipeline, so what follows always takes the same time.
    .macro  pause function=WORK_BEGIN, code=#OUR_WORK
    mov     r0, \code
    m5      \function
    mov     r0, #0                  @ or the barrier might commit before Python has looked
    isb
    .endm

    .macro  routine name
    .global \name
    .type   \name, %function
\name:
    .endm

@ A call that ends at `until` jumps here, where a single instruction can reach.
routine stopped
    b       returned

@ A request is the address of a routine, then r0 to r11, sp, and the address of a function to call.
routine serve
    dsb
    ldr     r0, request             @ completes only when every earlier store has
    pause
    adr     r0, request
    mov     r2, #REQUEST_BYTES
    mov     r1, #0
    mov     r3, #0
    mov     r4, #0
    mov     r5, #0
    m5      READ_FILE
    isb                             @ or an out-of-order core would read it too soon
    adr     r12, request
    ldr     r8, [r12], #4
    ldm     r12, {r0-r7}
    bx      r8

@ Copies r2 bytes to r0. As with a system call, cached lines are updated, but not moved or dirtied.
routine write_memory
    mov     r4, #REQUEST_BYTES      @ the bytes follow the request in its file
    m5      READ_FILE
    isb
    b       serve

@ Loads from r0 up to r1, in steps of r2.
routine touch
    ldrb    r3, [r0], r2
    cmp     r0, r1
    bne     touch
    b       serve

routine system_call
    svc     #0
    b       serve

routine call
    bl      1f
returned:
    pause   WORK_END, r0            @ which hands the return value to Python
    b       serve
1:  pause
    ldm     r12!, {r0-r11}
    ldr     sp, [r12], #4
    msr     APSR_nzcvq, #0
    @ ldr pc, [r12], -r12: clears r12 too. gem5 does not predict this form of jump. If it did,
    @ MinorCPU would fetch the function of the call before into the instruction cache.
    .inst   0xe61cf00c
    .space  64                      @ fetching runs on, and must not reach the return below

@ Calling this shows what a call costs when the function does nothing.
routine nothing
    bx      lr

request:
    .space  REQUEST_BYTES
