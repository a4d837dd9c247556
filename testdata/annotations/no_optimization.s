	.text
	.align 4
	.type sum, @function
sum:
	save %sp, -128, %sp
	add %i0, %i1, %i0
	ret
	 restore
	.size sum, .-sum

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
	call sum
	 mov 4, %o1
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
