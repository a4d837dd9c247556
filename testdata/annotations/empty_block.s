	.text
	.align 4
	.global main
	.type main, @function
main:
	save %sp, -144, %sp
	mov 3, %g1
	st %g1, [%fp+2043]
.L0.empty1:
	ldsw [%fp+2043], %i0
	ret
	 restore
	.size main, .-main

	.section ".note.GNU-stack", "", @progbits
