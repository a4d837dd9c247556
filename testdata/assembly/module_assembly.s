	.text
	.align 4
clear:
.L0_0:
	retl
	 fzero %f0

	.align 4
	.global f
	.type f, @function
f:
	retl
	 nop
	.size f, .-f

	.section ".note.GNU-stack", "", @progbits
