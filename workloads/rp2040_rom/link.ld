/* The RP2040's ROM, less its vectors: with nothing below 0x10, a null pointer still faults. */

/* Until its start-up code has run, the SDK's pointers to routines hold their codes. The lowest with
   the Thumb bit is C4, or 0x3443, and a call there must fault too. */
MEMORY { rom (rx) : ORIGIN = 0x10, LENGTH = 0x3440 - 0x10 }

PHDRS { all PT_LOAD FLAGS(5); }

SECTIONS
{
    /DISCARD/ : { *(.ARM.exidx*) }

    .rodata : { KEEP(*(.header)) *(.rodata .rodata.*) } >rom :all
    /* Errors and notes go by these two names. */
    .unmodelled : { *(.unmodelled) } >rom :all
    .supplied : { *(.text .text.*) } >rom :all

    HIDDEN(code_start = ADDR(.supplied));
    HIDDEN(code_end = ADDR(.supplied) + SIZEOF(.supplied));
}
