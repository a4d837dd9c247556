	.register %g2, #scratch
	.register %g3, #scratch

	.text
	.align 4
	.global row_times_column
	.type row_times_column, @function
row_times_column:
	.cfi_startproc
	sllx %o3, 3, %g1
	neg %g1, %g2
	add %o1, %g1, %g3
	add %o0, %g1, %g4
.L0_0:
	ldx [%g3+%g2], %g5
	ldx [%o2], %o0
	mulx %g5, %o0, %g5
	stx %g5, [%g4+%g2]
	add %g2, 8, %g2
	brnz,pt %g2, .L0_0
	 add %o2, %g1, %o2
	retl
	 nop
	.cfi_endproc
	.size row_times_column, .-row_times_column

	.align 4
	.global until_zero
	.type until_zero, @function
until_zero:
	.cfi_startproc
	mov 0, %g1
	sllx %g1, 3, %g2
.L1_0:
	ldx [%o0+%g2], %g2
	brz,pn %g2, .L1_1
	 add %g1, 1, %g1
	cmp %g1, %o1
	bne,a,pt %xcc, .L1_0
	 sllx %g1, 3, %g2
.L1_1:
	retl
	 mov %g2, %o0
	.cfi_endproc
	.size until_zero, .-until_zero

	.section ".note.GNU-stack", "", @progbits
