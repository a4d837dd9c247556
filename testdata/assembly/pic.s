	.register %g2, #scratch
	.register %g3, #scratch

	.text
	.align 4
	.global choose
	.type choose, @function
choose:
	cmp %o0, 5
	bgu,pn %xcc, .L0_6
	 sllx %o0, 2, %g2
	save %sp, -176, %sp
	sethi %pc22(_GLOBAL_OFFSET_TABLE_-4), %g1
	rd %pc, %g3
	add %g1, %pc10(_GLOBAL_OFFSET_TABLE_+4), %g1
	add %g1, %g3, %g1
	sethi %gdop_hix22(.L1_0), %g3
	xor %g3, %gdop_lox10(.L1_0), %g3
	ldx [%g1+%g3], %g3, %gdop(.L1_0)
	ldsw [%g3+%g2], %g2
	jmp %g3+%g2
	 nop
.L0_0:
	sethi %gdop_hix22(outside), %g2
	xor %g2, %gdop_lox10(outside), %g2
	return %i7+8
	 ldx [%g1+%g2], %o0, %gdop(outside)
.L0_1:
	sethi %gdop_hix22(inside), %g2
	xor %g2, %gdop_lox10(inside), %g2
	return %i7+8
	 ldx [%g1+%g2], %o0, %gdop(inside)
.L0_2:
	sethi %tgd_hi22(mine), %g2
	add %g2, %tgd_lo10(mine), %g2
	add %g1, %g2, %o0, %tgd_add(mine)
	call __tls_get_addr, %tgd_call(mine)
	 nop
	ret
	 restore %g0, %o0, %o0
.L0_3:
	sethi %gdop_hix22(choose), %g2
	xor %g2, %gdop_lox10(choose), %g2
	return %i7+8
	 ldx [%g1+%g2], %o0, %gdop(choose)
.L0_4:
	ret
	 restore %g0, 1, %o0
.L0_5:
	ret
	 restore %g0, 2, %o0
.L0_6:
	retl
	 mov 0, %o0
	.size choose, .-choose

	.section .rodata, "a", @progbits
	.align 4
.L1_0:
	.word .L0_0-.L1_0
	.word .L0_1-.L1_0
	.word .L0_2-.L1_0
	.word .L0_3-.L1_0
	.word .L0_4-.L1_0
	.word .L0_5-.L1_0

	.bss
	.align 8
	.type inside, @object
inside:
	.skip 8
	.size inside, 8

	.section .tbss, "awT", @nobits
	.align 8
	.global mine
	.type mine, @tls_object
mine:
	.skip 8
	.size mine, 8

	.global outside
	.global _GLOBAL_OFFSET_TABLE_
	.global __tls_get_addr
	.section ".note.GNU-stack", "", @progbits
