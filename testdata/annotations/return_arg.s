	.register %g2, #scratch
	.register %g3, #scratch

	.text
	.align 4
	.type divide, @function
divide:
	sdivx %o0, %o1, %g1
	mulx %g1, %o1, %g2
	sub %o0, %g2, %o1
	retl
	 mov %g1, %o0
	.size divide, .-divide

	.align 4
	.type bump, @function
bump:
	retl
	 add %g2, 1, %g2
	.size bump, .-bump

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
	mov 17, %o0
	call divide
	 mov 5, %o1
	mov 1, %g2
	mov %o0, %i1
	call bump
	 mov %o1, %i0
	sllx %i1, 1, %g1
	sllx %i1, 3, %g3
	add %g1, %g3, %g1
	add %g1, %i0, %g1
	add %g1, %g2, %g1
	return %i7+8
	.cfi_restore_state
	 sra %g1, 0, %o0
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
