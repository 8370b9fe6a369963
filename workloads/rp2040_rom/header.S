/* How firmware finds the routines of the RP2040's ROM, version 3. The layout and the codes are those
   that the Pico SDK reads, in pico/bootrom.h and pico/bootrom/sf_table.h. */
    .syntax unified
    .thumb

.macro begin name, type
    .type \name, %\type
\name:
.endm

.macro end name
    .size \name, . - \name
.endm

/* lld has no 16-bit relocation. Adding a short address to a whole word leaves its upper half. */
.macro pointer target
    .reloc ., R_ARM_ABS32, \target
    .hword 0
.endm

.macro entry code, target
    .ascii "\code"
    pointer \target
.endm

/* An entry whose routine stops the run, since it needs hardware that is not modelled. */
.macro unmodelled code, name
    entry \code, \name
    .pushsection .unmodelled, "ax"
    begin \name, function
    udf #0
    end \name
    .popsection
.endm

/* A comparison also leaves its result in the flags, and keeps r3. */
.macro with_flags name, body
    .pushsection .text
    begin \name, function
    push {r3, lr}
    bl \body
    cmp r0, #0
    pop {r3, pc}
    end \name
    .popsection
.endm

.macro routines format, names:vararg
    .irp name, \names
    .word \format\()_\name
    .endr
.endm

.macro number_table format, sin, to_other
    with_flags \format\()_compare, \format\()_order
    with_flags \format\()_compare_fast, \format\()_order_unflushed
    begin \format\()_table, object
    routines \format, add, subtract, multiply, divide, compare_fast, compare_fast, sqrt
    routines \format, to_int, to_fixed, to_uint, to_ufixed
    routines \format, from_int, from_fixed, from_uint, from_ufixed
    routines \format, cos, \sin, tan, sincos, exp, log, compare, atan2
    routines \format, from_int64, from_fixed64, from_uint64, from_ufixed64
    routines \format, to_int64, to_fixed64, to_uint64, to_ufixed64, \to_other
    end \format\()_table
.endm

    .section .header, "a"
    .balign 4
    begin header, object
    .ascii "Mu"
    .byte 1, 3
    pointer function_table
    pointer data_table
    pointer table_lookup
    .hword 0
    end header

    begin function_table, object
    entry P3, popcount32
    entry R3, reverse32
    entry L3, clz32
    entry T3, ctz32
    entry MS, memset
    entry S4, memset4
    entry MC, memcpy
    entry C4, memcpy44
    unmodelled UB, reset_usb_boot
    unmodelled DT, debug_trampoline
    unmodelled DE, debug_trampoline_end
    unmodelled WV, wait_for_vector
    unmodelled IF, connect_internal_flash
    unmodelled EX, flash_exit_xip
    unmodelled RE, flash_range_erase
    unmodelled RP, flash_range_program
    unmodelled FC, flash_flush_cache
    unmodelled CX, flash_enter_cmd_xip
    .hword 0
    end function_table

    begin data_table, object
    entry GR, revision
    entry CR, maker
    entry SF, float_table
    entry SD, double_table
    entry FZ, table_words
    /* What to copy, to run floats or doubles from RAM. Here the two share their code. */
    entry FS, code_start
    entry FE, code_end
    entry DS, code_start
    entry DE, code_end
    .hword 0
    end data_table

maker:
    .asciz "coldcache's stand-in for the RP2040's ROM"
    .balign 4
revision:
    .word 0
    /* The SDK expects this count two bytes before the table. */
    .hword 0
table_words:
    .byte (double_table - float_table) / 4, 0
    /* The SDK's sincosf calls the entry for the sine, and takes the cosine from r1. */
    number_table float, sincos, to_double
    number_table double, sin, to_float
