	.register %g2, #scratch
	.register %g3, #scratch

	.text
	.align 4
	.global ctlz64
	.type ctlz64, @function
ctlz64:
	srlx %o0, 32, %g2
	mov 0, %g1
	movrnz %g2, 32, %g1
	or %g1, 16, %g2
	srlx %o0, %g2, %g3
	movrnz %g3, %g2, %g1
	or %g1, 8, %g2
	srlx %o0, %g2, %g3
	movrnz %g3, %g2, %g1
	or %g1, 4, %g2
	srlx %o0, %g2, %g3
	movrnz %g3, %g2, %g1
	or %g1, 2, %g2
	srlx %o0, %g2, %g3
	movrnz %g3, %g2, %g1
	or %g1, 1, %g2
	srlx %o0, %g2, %g3
	movrnz %g3, %g2, %g1
	xor %g1, 63, %g1
	movrz %o0, 64, %g1
	retl
	 mov %g1, %o0
	.size ctlz64, .-ctlz64

	.align 4
	.global cttz32
	.type cttz32, @function
cttz32:
	sllx %o0, 48, %g3
	mov 32, %g1
	movrnz %g3, 48, %g1
	srl %o0, 0, %g2
	or %g1, 8, %g3
	sllx %g2, %g3, %g4
	movrnz %g4, %g3, %g1
	or %g1, 4, %g3
	sllx %g2, %g3, %g4
	movrnz %g4, %g3, %g1
	or %g1, 2, %g3
	sllx %g2, %g3, %g4
	movrnz %g4, %g3, %g1
	or %g1, 1, %g3
	sllx %g2, %g3, %g4
	movrnz %g4, %g3, %g1
	xor %g1, 63, %o0
	retl
	 movrz %g2, 32, %o0
	.size cttz32, .-cttz32

	.align 4
	.global ctpop64
	.type ctpop64, @function
ctpop64:
	sethi %hi(0xf0f0c00), %g1
	or %g1, 783, %g1
	sllx %g1, 32, %g2
	or %g2, %g1, %g1
	sllx %g1, 2, %g2
	xor %g2, %g1, %g2
	sllx %g2, 1, %g3
	xor %g3, %g2, %g3
	srlx %o0, 1, %g4
	and %g4, %g3, %g3
	sub %o0, %g3, %g3
	and %g3, %g2, %g4
	srlx %g3, 2, %g3
	and %g3, %g2, %g2
	add %g4, %g2, %g2
	srlx %g2, 4, %g3
	add %g2, %g3, %g2
	and %g2, %g1, %g1
	srlx %g1, 8, %g2
	add %g1, %g2, %g1
	srlx %g1, 16, %g2
	add %g1, %g2, %g1
	srlx %g1, 32, %g2
	add %g1, %g2, %g1
	retl
	 and %g1, 127, %o0
	.size ctpop64, .-ctpop64

	.align 4
	.global leading_bytes
	.type leading_bytes, @function
leading_bytes:
	srlx %o0, 32, %g2
	mov 0, %g1
	movrnz %g2, 32, %g1
	or %g1, 16, %g2
	srlx %o0, %g2, %g3
	movrnz %g3, %g2, %g1
	or %g1, 8, %g2
	srlx %o0, %g2, %g3
	movrnz %g3, %g2, %g1
	xor %g1, 63, %g1
	movrz %o0, 64, %g1
	retl
	 srlx %g1, 3, %o0
	.size leading_bytes, .-leading_bytes

	.align 4
	.global is_power_or_zero
	.type is_power_or_zero, @function
is_power_or_zero:
	add %o0, -1, %g1
	andcc %o0, %g1, %g0
	mov 0, %o0
	retl
	 move %xcc, 1, %o0
	.size is_power_or_zero, .-is_power_or_zero

	.section ".note.GNU-stack", "", @progbits
