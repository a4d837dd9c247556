	.register %g2, #scratch

	.text
	.align 4
	.global main
	.type main, @function
main:
	mov 0, %g1
	mov 4, %g2
.L0.summing:
	! the hot loop
	add %g1, %g2, %g1
.L0_0:
	addcc %g2, -1, %g2
	bne,a,pt %icc, .L0_0
	 add %g1, %g2, %g1
	retl
	 sra %g1, 0, %o0
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
