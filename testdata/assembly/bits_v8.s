	.text
	.align 4
	.global load32_align4
	.type load32_align4, @function
load32_align4:
	ldub [%o0], %g1
	ldub [%o0+1], %g2
	ldub [%o0+2], %g3
	ldub [%o0+3], %g4
	sll %g2, 8, %g2
	or %g1, %g2, %g1
	sll %g3, 16, %g2
	or %g1, %g2, %g1
	sll %g4, 24, %g2
	retl
	 or %g1, %g2, %o0
	.size load32_align4, .-load32_align4

	.align 4
	.global bswap32
	.type bswap32, @function
bswap32:
	srl %o0, 8, %g1
	sethi %hi(0xff0000), %g2
	or %g2, 255, %g2
	and %g1, %g2, %g1
	and %o0, %g2, %g2
	sll %g2, 8, %g2
	or %g2, %g1, %g1
	srl %g1, 16, %g2
	sll %g1, 16, %g1
	retl
	 or %g1, %g2, %o0
	.size bswap32, .-bswap32

	.align 4
	.global ctlz32
	.type ctlz32, @function
ctlz32:
	srl %o0, 16, %g2
	mov 0, %g1
	cmp %g2, 0
	bne,a .L2_0
	 mov 16, %g1
.L2_0:
	or %g1, 8, %g2
	srl %o0, %g2, %g3
	cmp %g3, 0
	bne,a .L2_1
	 mov %g2, %g1
.L2_1:
	or %g1, 4, %g2
	srl %o0, %g2, %g3
	cmp %g3, 0
	bne,a .L2_2
	 mov %g2, %g1
.L2_2:
	srl %o0, %g1, %g2
	sll %g2, 1, %g2
	sethi %hi(0xffffa800), %g3
	or %g3, 592, %g3
	srl %g3, %g2, %g2
	and %g2, 3, %g2
	or %g1, %g2, %g1
	xor %g1, 31, %g1
	cmp %o0, 0
	be,a .L2_3
	 mov 32, %g1
.L2_3:
	retl
	 mov %g1, %o0
	.size ctlz32, .-ctlz32

	.align 4
	.global cttz32
	.type cttz32, @function
cttz32:
	add %o0, -1, %g1
	andn %g1, %o0, %g1
	srl %g1, 1, %g2
	sethi %hi(0x55555400), %g3
	or %g3, 341, %g3
	and %g2, %g3, %g2
	sub %g1, %g2, %g1
	sethi %hi(0x33333000), %g2
	or %g2, 819, %g2
	and %g1, %g2, %g3
	srl %g1, 2, %g1
	and %g1, %g2, %g1
	add %g3, %g1, %g1
	srl %g1, 4, %g2
	add %g1, %g2, %g1
	sethi %hi(0xf0f0c00), %g2
	or %g2, 783, %g2
	and %g1, %g2, %g1
	srl %g1, 8, %g2
	add %g1, %g2, %g1
	srl %g1, 16, %g2
	add %g1, %g2, %g1
	retl
	 and %g1, 127, %o0
	.size cttz32, .-cttz32

	.section ".note.GNU-stack", "", @progbits
