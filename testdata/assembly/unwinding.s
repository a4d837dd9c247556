	.text
	.align 4
	.global guarded
	.type guarded, @function
guarded:
	.cfi_startproc
	.cfi_personality 0x9b, DW.ref.__gxx_personality_v0
	.cfi_lsda 0x1b, .L3_0
.L0_0:
	save %sp, -176, %sp
	.cfi_window_save
	.cfi_register 15, 31
	.cfi_def_cfa_register 30
.L0_1:
	call risky
	 nop
.L0_2:
	ret
	 restore %g0, 0, %o0
.L0_3:
	ret
	 restore %g0, %i1, %o0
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

	.section .data.rel.ro.DW.ref.type, "awG", @progbits, DW.ref.type, comdat
	.align 8
	.weak DW.ref.type
	.hidden DW.ref.type
	.type DW.ref.type, @object
DW.ref.type:
	.xword type
	.size DW.ref.type, 8

	.section .gcc_except_table, "a", @progbits
.L3_0:
	.byte 255, 155
	.uleb128 .L3_4-.L3_1
.L3_1:
	.byte 1
	.uleb128 .L3_3-.L3_2
.L3_2:
	.uleb128 .L0_1-.L0_0
	.uleb128 .L0_2-.L0_1
	.uleb128 .L0_3-.L0_0
	.byte 1
.L3_3:
	.byte 1, 0
	.uaword %r_disp32(DW.ref.type)
.L3_4:

	.global type
	.global risky
	.global __gxx_personality_v0
	.section ".note.GNU-stack", "", @progbits
