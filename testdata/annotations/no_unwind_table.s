	.text
	.align 4
	.global main
	.type main, @function
main:
	save %sp, -176, %sp
	call abs
	 mov -2, %o0
	sra %o0, 0, %i0
	ret
	 restore
	.size main, .-main

	.global abs
	.section ".note.GNU-stack", "", @progbits
