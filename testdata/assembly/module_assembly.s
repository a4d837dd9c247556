	.text
	.align 4
.text
clear: retl
  fzero %f0

	.text
	.align 4
	.global f
	.type f, @function
f:
	retl
	 nop
	.size f, .-f

	.section ".note.GNU-stack", "", @progbits
