@ A toy cipher, in assembly so that its counts owe nothing to a compiler.
        .global fill, set_key, encrypt, log
        .type   fill, %function
fill:   ldr     r0, =table
        mov     r1, #255
1:      eor     r2, r1, #MASK
        strb    r2, [r0, r1]
        subs    r1, r1, #1
        bpl     1b
        mov     pc, lr

        .type   set_key, %function
set_key:
        ldr     r3, [r1]
        add     r3, r3, r2
        str     r3, [r0]
        b       log

        .type   encrypt, %function
encrypt:
        ldr     r0, [r0]
        ldr     r12, =table
1:      subs    r2, r2, #1
        ldrb    r3, [r1, r2]
        eor     r3, r3, r0
        and     r3, r3, #255
        ldrb    r3, [r12, r3]
        strb    r3, [r1, r2]
        bne     1b
        mov     pc, lr

        .type   log, %function
log:    svc     #0
        mov     pc, lr

        .bss
        .balign 32
table:  .space  256
        .size   table, 256
