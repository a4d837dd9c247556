	.text
	.align 4
	.global main
	.type main, @function
main:
	! @my.note(kept, "as it is", 3)
	retl
	 mov 5, %o0
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
