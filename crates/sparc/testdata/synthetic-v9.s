! Other spellings of instructions that only V9 has.
	.register %g2, #scratch
start:
	clrx [%g2+8]; clruw %o0; clruw %o0, %o1; signx %o0; signx %o0, %o1
	cas [%o0], %o1, %o2; casl [%o0], %o1, %o2; casx [%o0], %o1, %o2; casxl [%o0], %o1, %o2
	casa [%o0] #ASI_P, %o1, %o2; casxa [%o0] %asi, %o1, %o2
	ldxa [%o0] #ASI_PNF, %o1; lduwa [%o0] %asi, %o1; stxa %o1, [%o0+8] %asi; ldda [%o0] #ASI_BLK_P, %f0
	membar #LoadLoad | #StoreStore; membar #Sync; membar 15
	prefetch [%o0+64], #one_write; prefetch [%o0], #n_reads_strong; flush [%o0]; flushw
	ba %xcc, start; nop; b,pt %icc, start; nop; bne,a,pn %xcc, 1f; nop; be %xcc, elsewhere; nop
1:	brz %o0, start; nop; brnz,a,pn %o0, elsewhere; nop; fbl,pn %fcc2, 1b; nop
	movne %icc, 1, %o0; movcs %xcc, %o1, %o0; move %fcc1, -1, %o0; movre %o0, 5, %o1; fmovdg %icc, %f0, %f32
	faddd %d0, %d2, %d62; faddq %q0, %q4, %q8; fcmpd %fcc3, %f0, %f2
	rd %ccr, %o0; wr %g0, 0x80, %asi; wr %o0, 0, %fprs; rd %tick, %o0; rd %pc, %o0; rd %stick, %o0
	rdpr %pil, %o0; wrpr %o0, %pil; wrpr 15, %pil; wrpr %o0, 2, %pstate; rdhpr %hpstate, %o0
	ta %xcc, 0x6d; illtrap 0; return %i7+8; nop; iprefetch start
	setuw 0xffffffff, %o0; setsw -1, %o0; setsw 0x12345678, %o0; setsw elsewhere, %o0
	setsw 0x80000000, %o0; setsw 0xffffffff, %o0; move %ncc, 1, %o0; bne,pn %ncc, start; nop
	sethi %hh(elsewhere), %o0; or %o0, %hm(elsewhere), %o0; sethi %lm(elsewhere), %o0
	sethi %uhi(0x123456789abcdef0), %o0; or %o0, %ulo(0x123456789abcdef0), %o0
	sethi %h44(elsewhere), %o0; or %o0, %m44(elsewhere), %o0; ldx [%o0+%l44(elsewhere)], %o0
	sethi %h44(0xabcdef01234), %o0; or %o0, %m44(0xabcdef01234), %o0; or %o0, %l44(0xabcdef01234), %o0
	sethi %hix(elsewhere), %o0; xor %o0, %lox(elsewhere), %o0; sethi %hix(-5000), %o0; xor %o0, %lox(-5000), %o0
	.data
	.align 8
	.xword start, -1, elsewhere-., %r_disp64(elsewhere)
	.byte 1
	.uaxword elsewhere+1
