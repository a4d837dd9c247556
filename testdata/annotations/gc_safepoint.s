	.text
	.align 4
	.type pause, @function
pause:
	retl
	 nop
	.size pause, .-pause

	.align 4
	.type read, @function
read:
	.cfi_startproc
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
.L1_0:
	call pause
	 mov %i0, %l0
	ldx [%l0], %i0
	ret
	 restore
	.cfi_endproc
	.size read, .-read

	.section resparc_gc_maps, "a", @progbits
	.align 4
	.word %r_disp32(.L1_0)
	.word 52, 1, 28, 14
	.word 0x7ff, 43, 0x6265666f, 0x72652072
	.word 0x65616469, 0x6e670070, 0x6f696e74, 0x65720000

	.text
	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -192, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	mov 6, %g1
	stx %g1, [%fp+2039]
	call read
	 add %fp, 2039, %o0
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
