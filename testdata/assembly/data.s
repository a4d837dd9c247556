	.text
	.align 4
	.type start, @function
start:
	retl
	 nop
	.size start, .-start

	.bss
	.align 16
	.global zeros
	.type zeros, @object
zeros:
	.skip 4096
	.size zeros, 4096

	.section .rodata.str1.1, "aMS", @progbits, 1
.Ltext:
	.asciz "a \"b\"\\\n"

	.data
	.align 8
	.type record, @object
record:
	.xword 0x1000000fffffffe
	.xword .Ltext+2
	.size record, 16

	.section .data.shared, "awG", @progbits, shared, comdat
	.align 8
	.weak shared
	.hidden shared
	.type shared, @object
shared:
	.xword 0x3ff8000000000000
	.size shared, 8

	.section .mine, "aw", @progbits
	.align 2
	.global "with space"
	.protected "with space"
	.type "with space", @object
"with space":
	.half 7
	.size "with space", 2

	.section .init_array.00101, "aw", @init_array
	.align 8
	.xword start

	.type tentative, @object
	.comm tentative, 4, 4
	.weak other
	.type other, @object
	.set other, zeros
	.size other, 4096
	.section ".note.GNU-stack", "", @progbits
