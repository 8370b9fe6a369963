/* The layout of workloads that are built from source. The build defines __image_base. */

PHDRS
{
    code PT_LOAD FLAGS(5);
    constants PT_LOAD FLAGS(4);
    variables PT_LOAD FLAGS(6);
}

SECTIONS
{
    . = __image_base;
    .text : { *(.text .text.*) } :code

    /* The hardware chooses a cache for each page, so the S-boxes get a page to themselves. */
    .sbox : ALIGN(4096) { *(.sbox*) } :constants
    .rodata : ALIGN(4096) { *(.rodata .rodata.*) } :constants

    .data : ALIGN(4096) { *(.data .data.* .got .got.*) } :variables
    . = ALIGN(SIZEOF(.data) == 0 ? 4096 : 1);
    .bss : { *(.bss .bss.* COMMON) } :variables

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .note.*) }
}
