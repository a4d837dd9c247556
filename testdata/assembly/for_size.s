	.register %g2, #scratch

	.text
	.align 4
	.global fast
	.type fast, @function
fast:
	sllx %o0, 3, %g1
	sllx %o0, 4, %g2
	add %g1, %g2, %g1
	srax %g1, 63, %g2
	srlx %g2, 61, %g2
	add %g1, %g2, %g1
	srax %g1, 3, %o0
	ldx [%o2], %g1
	ldx [%o2+8], %g2
	stx %g1, [%o1]
	stx %g2, [%o1+8]
	ldx [%o2+16], %g1
	ldx [%o2+24], %g2
	stx %g1, [%o1+16]
	stx %g2, [%o1+24]
	ldx [%o2+32], %g1
	ldx [%o2+40], %g2
	stx %g1, [%o1+32]
	retl
	 stx %g2, [%o1+40]
	.size fast, .-fast

	.align 4
	.global small
	.type small, @function
small:
	save %sp, -176, %sp
	mulx %i0, 24, %g1
	mov 48, %o2
	mov %i1, %o0
	sdivx %g1, 8, %i0
	call memcpy
	 mov %i2, %o1
	ret
	 restore
	.size small, .-small

	.align 4
	.global smallest
	.type smallest, @function
smallest:
	save %sp, -176, %sp
	mulx %i0, 24, %g1
	mov 48, %o2
	mov %i1, %o0
	sdivx %g1, 8, %i0
	call memcpy
	 mov %i2, %o1
	ret
	 restore
	.size smallest, .-smallest

	.global memcpy
	.section ".note.GNU-stack", "", @progbits
