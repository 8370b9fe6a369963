@ A toy MAC, in assembly so that its counts owe nothing to a compiler.
        .syntax unified
        .global expand, mac, differs, verify

        .type   expand, %function
expand: ldr     r2, [r1]
        str     r2, [r0]
        ldr     r2, [r1, #4]
        eor     r2, r2, r2, ror #7
        str     r2, [r0, #4]
        mov     pc, lr
        .size   expand, . - expand

        .type   mac, %function
mac:    ldr     r0, [r0, #4]
        ldr     r12, =table
        b       2f
1:      ldrb    r3, [r1, r2]
        eor     r3, r3, r0
        and     r3, r3, #255
        ldrb    r3, [r12, r3]
        add     r0, r3, r0, ror #5
2:      subs    r2, r2, #1
        bpl     1b
        mov     pc, lr
        .size   mac, . - mac

        .type   differs, %function
differs:
        eor     r0, r0, r1
        rsb     r1, r0, #0
        orr     r0, r0, r1
        lsr     r0, r0, #31
        mov     pc, lr
        .size   differs, . - differs

        .type   verify, %function
verify: push    {r4, lr}
        mov     r4, r3
        bl      mac
        mov     r1, r4
        bl      differs
        cmp     r0, #0
        beq     1f
        mov     r0, #7
1:      pop     {r4, pc}
        .size   verify, . - verify
        .ltorg

        .section .rodata
        .balign 32
        .type   table, %object
table:  .rept   64
        .byte   99, 124, 119, 123
        .endr
        .size   table, 256
