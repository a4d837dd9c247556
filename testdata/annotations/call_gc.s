	.text
	.align 4
	.type collect, @function
collect:
	retl
	 nop
	.size collect, .-collect

	.align 4
	.type double, @function
double:
	.cfi_startproc
	brz,a,pn %o1, .L1_0
	 save %sp, -192, %sp
	retl
	 faddd %f0, %f0, %f0
	.cfi_remember_state
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
.L1_0:
	call collect
	 std %f0, [%fp+2039]
	ldd [%fp+2039], %f0
	return %i7+8
	.cfi_restore_state
	 faddd %f0, %f0, %f0
	.cfi_endproc
	.size double, .-double

	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	sethi %h44(.L3_0), %g1
	or %g1, %m44(.L3_0), %g1
	sllx %g1, 12, %g1
	or %g1, %l44(.L3_0), %g1
	ldd [%g1], %f0
	call double
	 mov 0, %o1
	fdtoi %f0, %f0
	st %f0, [%fp+2183]
	ldsw [%fp+2183], %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section .rodata.cst8, "aM", @progbits, 8
	.align 8
.L3_0:
	.xword 0x4010000000000000

	.section ".note.GNU-stack", "", @progbits
