	.register %g2, #scratch
	.register %g3, #scratch

	.text
	.align 4
	.global load16_align2
	.type load16_align2, @function
load16_align2:
	retl
	 lduha [%o0] 0x88, %o0
	.size load16_align2, .-load16_align2

	.align 4
	.global load32_align1
	.type load32_align1, @function
load32_align1:
	ldub [%o0], %g1
	ldub [%o0+1], %g2
	ldub [%o0+2], %g3
	ldub [%o0+3], %g4
	sllx %g2, 8, %g2
	or %g1, %g2, %g1
	sllx %g3, 16, %g2
	or %g1, %g2, %g1
	sllx %g4, 24, %g2
	retl
	 or %g1, %g2, %o0
	.size load32_align1, .-load32_align1

	.align 4
	.global load32_align4
	.type load32_align4, @function
load32_align4:
	retl
	 lda [%o0] 0x88, %o0
	.size load32_align4, .-load32_align4

	.align 4
	.global load64_align1
	.type load64_align1, @function
load64_align1:
	and %o0, -8, %g3
	ldxa [%g3] 0x88, %g3
	sllx %o0, 3, %g1
	neg %g1, %g2
	srlx %g3, %g1, %g1
	add %o0, 7, %g3
	and %g3, -8, %g3
	ldxa [%g3] 0x88, %g3
	sllx %g3, %g2, %g2
	retl
	 or %g1, %g2, %o0
	.size load64_align1, .-load64_align1

	.align 4
	.global store32_align1
	.type store32_align1, @function
store32_align1:
	stb %o1, [%o0]
	srlx %o1, 8, %g1
	stb %g1, [%o0+1]
	srlx %o1, 16, %g1
	stb %g1, [%o0+2]
	srlx %o1, 24, %g1
	retl
	 stb %g1, [%o0+3]
	.size store32_align1, .-store32_align1

	.align 4
	.global store64_align8
	.type store64_align8, @function
store64_align8:
	retl
	 stxa %o1, [%o0] 0x88
	.size store64_align8, .-store64_align8

	.align 4
	.global bswap32
	.type bswap32, @function
bswap32:
	srlx %o0, 8, %g1
	sethi %hi(0xff0000), %g2
	or %g2, 255, %g2
	and %g1, %g2, %g1
	and %o0, %g2, %g2
	sllx %g2, 8, %g2
	or %g2, %g1, %g1
	srlx %g1, 16, %g2
	sllx %g1, 16, %g1
	retl
	 or %g1, %g2, %o0
	.size bswap32, .-bswap32

	.align 4
	.global bswap64
	.type bswap64, @function
bswap64:
	save %sp, -144, %sp
	stx %i0, [%fp+2031]
	add %fp, 2031, %g1
	ldxa [%g1] 0x88, %i0
	ret
	 restore
	.size bswap64, .-bswap64

	.align 4
	.global misaligned
	.type misaligned, @function
misaligned:
	and %o0, -8, %g3
	ldx [%g3], %g3
	sllx %o0, 3, %g1
	neg %g1, %g2
	sllx %g3, %g1, %g1
	add %o0, 7, %g3
	and %g3, -8, %g3
	ldx [%g3], %g3
	srlx %g3, %g2, %g2
	retl
	 or %g1, %g2, %o0
	.size misaligned, .-misaligned

	.align 4
	.global copy
	.type copy, @function
copy:
	ldub [%o1], %g1
	ldub [%o1+1], %g2
	ldub [%o1+2], %g3
	ldub [%o1+3], %g4
	stb %g1, [%o0]
	stb %g2, [%o0+1]
	stb %g3, [%o0+2]
	retl
	 stb %g4, [%o0+3]
	.size copy, .-copy

	.section ".note.GNU-stack", "", @progbits
