	.text
	.align 4
	.type seventh, @function
seventh:
	retl
	 ldx [%sp+2223], %o0
	.size seventh, .-seventh

	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -192, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	mov 7, %g1
	stx %g1, [%sp+2223]
	mov 1, %o0
	mov 2, %o1
	mov 3, %o2
	mov 4, %o3
	mov 5, %o4
	call seventh
	 mov 6, %o5
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
