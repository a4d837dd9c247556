	.text
	.align 4
	.type identity, @function
identity:
	retl
	 nop
	.size identity, .-identity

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
	mov 40, %g1
	stx %g1, [%fp+2039]
	! %o0: is a pointer
	call identity
	 add %fp, 2039, %o0
	! %i0: is a pointer
	mov %o0, %i0
	call identity
	 mov 2, %o0
	ldx [%i0], %g1
	add %g1, %o0, %g1
	return %i7+8
	.cfi_restore_state
	 sra %g1, 0, %o0
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
