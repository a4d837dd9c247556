	.text
	.align 4
	.type area, @function
area:
	! the area of a rectangle
	retl
	! first line
	! 
	! unimp 0
	 mulx %o0, %o1, %o0
	.size area, .-area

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
	call area
	 mov 4, %o1
	sra %o0, 0, %i0
	ret
	 restore
	.cfi_endproc
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
