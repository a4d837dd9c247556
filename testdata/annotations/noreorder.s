	.text
	.align 4
	.type put, @function
put:
	add %o1, 1, %g1
	stx %g1, [%o0]
	retl
	 nop
	.size put, .-put

	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -192, %sp
	.cfi_remember_state
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	add %fp, 2039, %o0
	call put
	 mov 8, %o1
	ldx [%fp+2039], %g1
	return %i7+8
	.cfi_restore_state
	 sra %g1, 0, %o0
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
