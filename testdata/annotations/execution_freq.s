	.register %g2, #scratch

	.text
	.align 4
	.type count, @function
count:
	mov 0, %g1
.L0_0:
	add %o0, -1, %o0
	sethi %hi(0x12345400), %g2
	or %g2, 632, %g2
	brnz,pn %o0, .L0_0
	 add %g1, %g2, %g1
	retl
	 sdivx %g1, %g2, %o0
	.size count, .-count

	.align 4
	.global main
	.type main, @function
main:
	.cfi_startproc
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	call count
	 mov 3, %o0
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
