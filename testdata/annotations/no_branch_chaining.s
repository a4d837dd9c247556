	.register %g2, #scratch

	.text
	.align 4
	.type scale, @function
scale:
	brnz,pn %o1, .L0_1
	 nop
	sllx %o0, 1, %g1
	add %o0, %g1, %o0
.L0_0:
	xor %o0, 5, %g1
	mulx %g1, %o0, %g1
	srax %o0, 1, %g2
	add %g1, %g2, %g1
	mulx %o1, %o1, %g2
	add %g1, %g2, %g1
	retl
	 add %g1, 10, %o0
.L0_1:
	ba,a .L0_0
	.size scale, .-scale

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
	call scale
	 mov 0, %o1
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
