/* The whole program in a LEON3's RAM, with the trap table first and the stack after the data. */
ENTRY(trap_table)

SECTIONS {
    . = 0x40000000;
    .text : { KEEP(*(.traps)) *(.text .text.*) *(.rodata .rodata.*) }
    .note : { *(.note.*) }
    .data : ALIGN(0x10000) { *(.data .data.*) }
    .ctors : ALIGN(4) { constructors_start = .; KEEP(*(.ctors)) KEEP(*(SORT(.ctors.*))) constructors_end = .; }
    .dtors : { destructors_start = .; KEEP(*(.dtors)) KEEP(*(SORT(.dtors.*))) destructors_end = .; }
    .bss : ALIGN(8) { zeroed_start = .; *(.bss .bss.* COMMON) . = ALIGN(8); zeroed_end = .; }
    stack_top = . + 1M;
    /DISCARD/ : { *(.eh_frame) }
}
