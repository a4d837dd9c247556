	.text
	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -176, %sp
	.cfi_remember_state
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	! %o0: xs : int list
	call labs
	 mov -2, %o0
	! %i0: xs : int list
	mov %o0, %i0
	call labs
	 mov -1, %o0
	add %i0, %o0, %g1
	return %i7+8
	.cfi_restore_state
	 sra %g1, 0, %o0
	.cfi_endproc
	.size main, .-main

	.global labs
	.section ".note.GNU-stack", "", @progbits
