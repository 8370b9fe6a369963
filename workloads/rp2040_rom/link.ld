/* The RP2040's ROM, less its vectors: with nothing below 0x10, a null pointer still faults. */

MEMORY { rom (rx) : ORIGIN = 0x10, LENGTH = 16K - 0x10 }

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
