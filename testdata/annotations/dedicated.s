	.text
	.align 4
	.global main
	.type main, @function
main:
	save %sp, -128, %sp
	mov 0, %l7
	mov 3, %g1
	add %l7, %g1, %l7
.L0_0:
	addcc %g1, -1, %g1
	bne,a,pt %icc, .L0_0
	 add %l7, %g1, %l7
	sra %l7, 0, %i0
	ret
	 restore
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
