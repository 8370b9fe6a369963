@ 32-bit division of r0 by r1: the quotient in r0, the remainder in r1.
@ Like a C library's, it takes longer the larger the quotient is.
#include "aeabi.h"

function __aeabi_uidiv
function __aeabi_uidivmod
        cmp     r1, #0
        moveq   r1, r0                  @ By zero: the quotient is zero.
        moveq   r0, #0
        moveq   pc, lr
        mov     r2, #1                  @ The quotient bit that r1 stands for.
1:      cmp     r1, #0x80000000         @ Line the divisor up with the dividend.
        cmpcc   r1, r0
        movcc   r1, r1, lsl #1
        movcc   r2, r2, lsl #1
        bcc     1b
        mov     r3, #0
2:      cmp     r0, r1
        subcs   r0, r0, r1
        orrcs   r3, r3, r2
        mov     r1, r1, lsr #1
        movs    r2, r2, lsr #1
        bne     2b
        mov     r1, r0
        mov     r0, r3
        mov     pc, lr

function __aeabi_idiv
function __aeabi_idivmod
        push    {r4, r5, r6, lr}
        eor     r4, r0, r1              @ The quotient's sign.
        movs    r5, r0                  @ The remainder's sign.
        rsbmi   r0, r0, #0
        cmp     r1, #0
        rsbmi   r1, r1, #0
        bl      __aeabi_uidivmod
        cmp     r4, #0
        rsbmi   r0, r0, #0
        cmp     r5, #0
        rsbmi   r1, r1, #0
        pop     {r4, r5, r6, pc}
