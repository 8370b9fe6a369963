@ `enter` loads every register from STATE, the pc included. `leave_N` stores them back, but for rN,
@ which it needs for itself.

    .syntax unified
    .thumb
    .text
    .equ    CORE, 0                     @ r0 to r12, and the pc
    .equ    OTHERS, 56                  @ sp, lr, APSR and FPSCR; then the doubles

    .macro  function name
    .global \name
    .type   \name, %function
\name:
    .endm

    function enter
    ldr     r0, =STATE
    str     lr, [r0, #-4]
    add     r1, r0, #OTHERS
    ldm     r1!, {r2-r5}
    mov     sp, r2
    mov     lr, r3
    vldm    r1!, {d0-d15}
#if __ARM_ARCH_PROFILE == 'A'
    .fpu    vfpv4
    vldm    r1, {d16-d31}
#endif
    vmsr    fpscr, r5
    msr     APSR_nzcvqg, r4
    clrex
    ldm     r0, {r0-r12, pc}

    .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    function leave_\n
    ldr     r\n, =STATE
    stm     r\n, {r0-r12}
    mov     r0, r\n
    b       leave
    .endr

leave:
    add     r1, r0, #OTHERS
    mov     r2, sp
    mov     r3, lr
    mrs     r4, APSR
    and     r5, r4, #0xf8000000
    and     r4, r4, #0x000f0000
    orr     r4, r5
    vmrs    r5, fpscr
    bic     r5, #0x00370000             @ short vectors, which these cores lack
    stm     r1!, {r2-r5}
    vstm    r1!, {d0-d15}
#if __ARM_ARCH_PROFILE == 'A'
    vstm    r1, {d16-d31}
#endif
    ldr     pc, [r0, #-4]
