	.text
	.align 4
	.global masked
	.type masked, @function
masked:
	add %o0, -2, %g1
	retl
	 srl %g1, 0, %o0
	.size masked, .-masked

	.align 4
	.global raised
	.type raised, @function
raised:
	srlx %o0, 4, %g1
	add %g1, -2, %g1
	retl
	 sra %g1, 0, %o0
	.size raised, .-raised

	.align 4
	.global wrapped_index
	.type wrapped_index, @function
wrapped_index:
	add %o0, %o1, %g1
	retl
	 movrlz %o0, %g1, %o0
	.size wrapped_index, .-wrapped_index

	.section ".note.GNU-stack", "", @progbits
