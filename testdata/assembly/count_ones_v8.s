	.text
	.align 4
	.global count
	.type count, @function
count:
	and %o0, 255, %g1
	srl %g1, 1, %g2
	and %g2, 85, %g2
	sub %g1, %g2, %g1
	and %g1, 51, %g2
	srl %g1, 2, %g1
	and %g1, 51, %g1
	add %g2, %g1, %g1
	srl %g1, 4, %g2
	add %g1, %g2, %g1
	retl
	 and %g1, 15, %o0
	.size count, .-count

	.section ".note.GNU-stack", "", @progbits
