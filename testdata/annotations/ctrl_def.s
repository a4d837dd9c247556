	.register %g2, #scratch

	.text
	.align 4
	.type repeat, @function
repeat:
	ba .L0_1
	 mov 0, %g1
.L0_0:
	mulx %o0, %o1, %g2
	add %g1, %g2, %g1
	add %o2, -1, %o2
.L0_1:
	brnz,pt %o2, .L0_0
	 nop
	retl
	 mov %g1, %o0
	.size repeat, .-repeat

	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	mov 3, %o0
	mov 4, %o1
	call repeat
	 mov 5, %o2
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
