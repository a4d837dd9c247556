	.text
	.align 4
	.type clamp, @function
clamp:
	cmp %o0, %o1
	bne,pn %xcc, .L0_0
	 add %o0, 2, %g1
	retl
	 sub %g1, %o1, %o0
.L0_0:
	sllx %o0, 1, %g1
	add %o0, %g1, %g1
	retl
	 add %g1, %o1, %o0
	.size clamp, .-clamp

	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	mov 2, %o0
	call clamp
	 mov 1, %o1
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
