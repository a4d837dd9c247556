	.register %g2, #scratch

	.text
	.align 4
	.global rounds
	.type rounds, @function
rounds:
.L0_0:
	xor %o1, %o4, %g1
	and %o2, %o3, %g2
	mov %o3, %o4
	mov %o2, %o3
	mov %o1, %o2
	add %o0, -1, %o0
	brnz,pt %o0, .L0_0
	 add %g1, %g2, %o1
	retl
	 mov %o1, %o0
	.size rounds, .-rounds

	.section ".note.GNU-stack", "", @progbits
