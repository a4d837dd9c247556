	.file "items.rtl"
	.register %g2, #scratch
	.register %g7, #ignore

	.text
.set answer, 42

	.section .text.startup, "ax", @progbits
	.align 16, 0
	.type start, @function
start:
	.cfi_startproc
	sethi %pc22(_GLOBAL_OFFSET_TABLE_-4), %g2
	rd %pc, %g1
	add %g2, %pc10(_GLOBAL_OFFSET_TABLE_+4), %g2
	add %g2, %g1, %g2
	sethi %tie_hi22(errors), %g1
	add %g1, %tie_lo10(errors), %g1
	ldx [%g2+%g1], %g1, %tie_ldx(errors)
	add %g7, %g1, %g1, %tie_add(errors)
	retl
	 st %g0, [%g1]
	.cfi_endproc
	.size start, .-start

	.text
	.align 4
	.global guarded
	.type guarded, @function
guarded:
	.cfi_startproc
	.cfi_personality 0x9b, DW.ref.__gxx_personality_v0
	.cfi_lsda 0x1b, .L5_0
.L2_0:
	save %sp, -208, %sp
	.cfi_remember_state
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
	ldx [%i0], %g1
	ldx [%i0+8], %g2
	mov 200, %o0
	stx %g1, [%fp+2023]
	stx %g2, [%fp+2031]
	ldx [%i0+16], %g1
	stx %g1, [%fp+2039]
.L2_1:
	call may_throw
	 add %fp, 2023, %o1
.L2_2:
	ret
	 restore %g0, %o0, %o0
.L2_3:
	return %i7+8
	.cfi_restore_state
	 sra %o1, 0, %o0
	.cfi_endproc
	.size guarded, .-guarded

	.section .data.rel.ro.DW.ref.__gxx_personality_v0, "awG", @progbits, DW.ref.__gxx_personality_v0, comdat
	.align 8
	.weak DW.ref.__gxx_personality_v0
	.hidden DW.ref.__gxx_personality_v0
	.type DW.ref.__gxx_personality_v0, @object
DW.ref.__gxx_personality_v0:
	.xword __gxx_personality_v0
	.size DW.ref.__gxx_personality_v0, 8

	.section .data.rel.ro.DW.ref._ZTIi, "awG", @progbits, DW.ref._ZTIi, comdat
	.align 8
	.weak DW.ref._ZTIi
	.hidden DW.ref._ZTIi
	.type DW.ref._ZTIi, @object
DW.ref._ZTIi:
	.xword _ZTIi
	.size DW.ref._ZTIi, 8

	.section .gcc_except_table, "a", @progbits
.L5_0:
	.byte 255, 155
	.uleb128 .L5_4-.L5_1
.L5_1:
	.byte 1
	.uleb128 .L5_3-.L5_2
.L5_2:
	.uleb128 .L2_1-.L2_0
	.uleb128 .L2_2-.L2_1
	.uleb128 .L2_3-.L2_0
	.byte 1
.L5_3:
	.byte 1, 1, 2, 1, 0, 0, 0, 0, 0, 0
	.uaword %r_disp32(DW.ref._ZTIi)
.L5_4:

	.text
	.align 4
	.global jump
	.type jump, @function
jump:
	save %sp, -208, %sp
	brz %i1, .L6_2
 nop
	jmp %i0
	 nop
.L6_0:
	stx %g0, [%fp+2015]
	ldx [%fp+2015], %g1
	stx %g0, [%fp+2023]
	stx %g0, [%fp+2031]
	stx %g0, [%fp+2039]
	stx %g1, [%i0]
	membar 12
	mov 1, %g2
	mov 2, %g1
	cas [%i0], %g2, %g1
	membar 5
	membar 15
	sra %g1, 0, %g1
	sethi %h44(optional), %g2
	or %g2, %m44(optional), %g2
	sllx %g2, 12, %g2
	or %g2, %l44(optional), %g2
	ret
	 restore %g1, %g2, %o0
.L6_1:
	ta 5
.L6_2:
	ba,a .L6_1
	.size jump, .-jump

	.section ".rodata.odd name", "aR", @progbits
.L8:
	.byte 116, 97, 98, 9, 255, 0

	.section .data.offsets, "aw", @progbits
	.align 8
	.global offsets
	.protected offsets
	.type offsets, @object
offsets:
	.word start-offsets+4
	.uaxword .L6_1
	.size offsets, 12

	.section .data.wide, "awG", @progbits, wide, comdat
	.align 16
	.weak wide
	.type wide, @object
wide:
	.xword 0xffffffffffffffff, 0xfffffffffffffffe
	.xword 0x3ffb999999999999, 0x999999999999999a
	.half 0x3e00
	.byte 1
	.size wide, 35

	.section .init_array.00200, "aw", @init_array
	.align 8
	.xword start

	.section .fini_array, "aw", @fini_array
	.align 8
	.xword start

	.global may_throw
	.global __gxx_personality_v0
	.weak optional
	.hidden optional
	.global errors
	.type errors, @tls_object
	.global _ZTIi
	.type shared, @object
	.comm shared, 32, 16
	.global tail
	.type tail, @object
	.set tail, wide+16
	.size tail, 19
	.global begin
	.type begin, @function
	.set begin, start
	.size begin, 40
	.global _GLOBAL_OFFSET_TABLE_
	.section ".note.GNU-stack", "", @progbits
