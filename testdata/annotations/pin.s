	.register %g2, #scratch
	.register %g3, #scratch

	.text
	.align 4
	.type clobber, @function
clobber:
	save %sp, -128, %sp
	mov 0, %g1
	sethi %h44(.L1_0), %g2
	or %g2, %m44(.L1_0), %g2
	sllx %g2, 12, %g2
	or %g2, %l44(.L1_0), %g2
	ld [%g2], %f2
	ret
	 restore %i0, 1, %o0
	.size clobber, .-clobber

	.section .rodata.cst4, "aM", @progbits, 4
	.align 4
.L1_0:
	.word 0

	.text
	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -192, %sp
	.cfi_remember_state
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	mov 0, %l3
	mov 4, %o0
	mov 10, %g1
	sethi %h44(.L3_0), %g2
	or %g2, %m44(.L3_0), %g2
	sllx %g2, 12, %g2
	or %g2, %l44(.L3_0), %g2
	brz,pn %o0, .L2_1
	 ldd [%g2], %f2
.L2_0:
	fmovd %f2, %f32
	add %l3, %g1, %l3
	mov %o0, %g2
	mov %o0, %i0
	mov %g1, %i1
	std %f32, [%fp+2039]
	call clobber
	 mov %g2, %o0
	ldd [%fp+2039], %f32
	mov %o0, %g2
	mov %i0, %o0
	mov %i1, %g1
	fmovd %f32, %f2
	add %o0, -1, %o0
	brnz,pt %o0, .L2_0
	 add %l3, %g2, %l3
.L2_1:
	fmovd %f2, %f32
	mov %l3, %o1
	srax %l3, 63, %g2
	mov %g1, %o3
	srax %g1, 63, %o2
	mov %o0, %i0
	mov %g1, %i1
	std %f32, [%fp+2039]
	call __divti3
	 mov %g2, %o0
	ldd [%fp+2039], %f32
	mov %i1, %g1
	mov %l3, %g2
	fmovd %f32, %f2
	mov %g1, %l3
	mov %g2, %g1
	faddd %f2, %f2, %f32
	mov 2, %g2
	wr %g2, 0, %y
	add %g1, %l3, %g2
	add %g2, %o1, %g2
	rd %y, %g3
	fdtoi %f32, %f0
	add %g2, %g3, %g2
	mov %i0, %o0
	st %f0, [%fp+2183]
	ld [%fp+2183], %g3
	mulx %g2, %g3, %g2
	return %i7+8
	.cfi_restore_state
	 sra %g2, 0, %o0
	.cfi_endproc
	.size main, .-main

	.section .rodata.cst8, "aM", @progbits, 8
	.align 8
.L3_0:
	.xword 0x3fe0000000000000

	.global __divti3
	.section ".note.GNU-stack", "", @progbits
