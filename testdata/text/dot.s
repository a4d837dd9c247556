	.text
	.align 4
	.global dot
	.type dot, @function
dot:
	sethi %h44(.L1_0), %g1
	or %g1, %m44(.L1_0), %g1
	sllx %g1, 12, %g1
	or %g1, %l44(.L1_0), %g1
	brnz,pt %o2, .L0_1
	 ldd [%g1], %f0
	ba,a .L0_2
.L0_0:
	add %o0, 8, %o0
	add %o1, 8, %o1
.L0_1:
	ldd [%o0], %f32
	ldd [%o1], %f34
	fmuld %f32, %f34, %f32
	add %o2, -1, %o2
	brnz,pt %o2, .L0_0
	 faddd %f0, %f32, %f0
.L0_2:
	retl
	 nop
	.size dot, .-dot

	.section .rodata.cst8, "aM", @progbits, 8
	.align 8
.L1_0:
	.xword 0

	.section ".note.GNU-stack", "", @progbits
