	.register %g7, #ignore

	.text
	.align 4
	.global walk
	.type walk, @function
walk:
	.cfi_startproc
	! %i0: pointer
	! @my.note(a, (b), "c")
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	cmp %g7, %i1
	bleu,pt %xcc, .L0_2
	 mov 0, %l7
.L0_0:
	! %l0: pointer
	! %l0: pointer
	call collect
	 mov %i0, %l0
	! %i0: pointer
	ba .L0_2
	 mov %l0, %i0
.L0_1:
	! the value
	ldx [%i0+8], %g1
	add %l7, %g1, %l7
	! %i0: pointer
	ldx [%i0], %i0
.L0_2:
.L0.again:
	! second name
.L0.empty5:
	brnz,pt %i0, .L0_1
	 nop
	ret
	 restore %g0, %l7, %o0
	.cfi_endproc
	.size walk, .-walk

	.section resparc_gc_maps, "a", @progbits
	.align 4
	.word %r_disp32(.L0_0)
	.word 48, 1, 28, 14
	.word 0x7ff, 38, 0x736c6f77, 0x20706174
	.word 0x6800706f, 0x696e7465, 0x72000000

	.text
	.align 4
	.global both
	.type both, @function
both:
	.cfi_startproc
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	call pair
	 nop
	add %o0, %o1, %i0
	ret
	 restore
	.cfi_endproc
	.size both, .-both

	.align 4
	.global frame
	.type frame, @function
frame:
	retl
	 mov %sp, %o0
	.size frame, .-frame

	.global collect
	.global pair
	.section ".note.GNU-stack", "", @progbits
