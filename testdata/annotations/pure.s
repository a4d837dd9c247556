	.register %g2, #scratch

	.text
	.align 4
	.type f, @function
f:
	brz,a,pn %o2, .L0_1
	 mov 0, %o0
	andn %o0, %o1, %g1
	mov 0, %o0
.L0_0:
	add %o0, %g1, %g2
	xor %g2, %o2, %g2
	add %o2, -1, %o2
	brnz,pt %o2, .L0_0
	 add %g2, %g1, %o0
.L0_1:
	retl
	 nop
	.size f, .-f

	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	mov 7, %o0
	mov 2, %o1
	call f
	 mov 2, %o2
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
