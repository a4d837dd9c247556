! Other spellings of instructions, which V8 and V9 share.
start:
	nop
	mov 5, %o0; mov %o1, %o2; mov %y, %o0; mov %o0, %y; mov 3, %y; mov %asr17, %o0
	cmp %o0, %o1; cmp %o0, -1; tst %o3
	not %o0; not %o0, %o1; neg %o0; neg %o0, %o1
	inc %o0; inc 4, %o0; inccc %o0; inccc 4, %o0
	dec %o0; dec 4, %o0; deccc %o0; deccc 4, %o0
	btst 8, %o0; btst %o1, %o0; bset 8, %o0; bset %o1, %o0; bclr 8, %o0; btog 8, %o0
	clr %o0; clr [%o0]; clr [%o0+4]; clrb [%o0+%o1]; clrh [%fp-2]
	add 1, %o0, %o1; and 1, %o0, %o1; or 1, %o0, %o1; xor 1, %o0, %o1; smul 3, %o0, %o1
	ld [4+%o0], %o1; ld [8], %o1; ld [%fp+-8], %r9; ld [ %fp - 8 + 4 ], %f3; st %f3, [%sp+(1<<6)]
	lda [%o0] 4, %o1; sta %o1, [%o0+%o2] (8+2)
	jmp %o0; nop; jmp %o0+8; nop; call %o0; nop; call %o0+%o1, 2; nop
	call start, 0; nop; call elsewhere; nop; ret; restore; retl; nop
	save; save %sp, -96, %sp; restore %o0, 1, %o0
	b start; nop; b,a 1f; bz start; nop; bnz,a start; nop; bcs start; nop; bgeu elsewhere; nop
1:	fbz 1b; nop; fbnz,a 1b; nop; fba 1b; nop
	t 3; ta 0x10; tne %o0+1; te %o0
	unimp 12; flush %o0+8; iflush %o0; stbar
	wr %o0, %y; wr 5, %y; wr %o0, %o1, %y
	set 0, %o0; set 4095, %o0; set 4096, %o0; set 0x12345678, %o0; set 0x7ffffc00, %o0
	set 0x80000001, %o0; set elsewhere+4, %o0; set start, %o0
	sethi 0x3fffff, %o0; sethi %hi(0xdeadbeef), %o0; or %o0, %lo(0xdeadbeef), %o0
	mov 2f-1b, %o0; mov 'a', %o0; mov elsewhere, %o0
2:	sethi %hi(_GLOBAL_OFFSET_TABLE_-4), %l7; add %l7, %lo(_GLOBAL_OFFSET_TABLE_+(.-2b)), %l7
	sethi %hi(elsewhere), %o0; ld [%o0+%lo(elsewhere)], %o0; ld [%lo(elsewhere)+%o0], %o0
	sethi %pc22(elsewhere), %o0; or %o0, %pc10(elsewhere), %o0
	sethi %gdop_hix22(elsewhere), %o0; xor %o0, %gdop_lox10(elsewhere), %o0
	ld [%l7+%o0], %o0, %gdop(elsewhere)
	sethi %tgd_hi22(variable), %o0; add %o0, %tgd_lo10(variable), %o0
	add %l7, %o0, %o0, %tgd_add(variable); call __tls_get_addr, %tgd_call(variable); nop
	sethi %tie_hi22(variable), %o0; add %o0, %tie_lo10(variable), %o0
	ld [%l7+%o0], %o0, %tie_ld(variable); add %o1, %o0, %o0, %tie_add(variable)
	sethi %tle_hix22(variable), %o0; xor %o0, %tle_lox10(variable), %o0
	NOP; Add %o0, 1, %o0; BNE,a start; SET 5, %o0
	.MACRO Twice Operand; inc \Operand; inc \Operand; .ENDM
	.IF 0; nop; .ELSE; tWICE %o1; .ENDIF; .PURGEM TWICE
