! Directives and expressions.
	.text
	.align 4
	.globl function
	.type function, #function
function:
	.cfi_startproc
	save %sp, -192, %sp
	.cfi_window_save
	.cfi_register %o7, %i7
	.cfi_def_cfa_register %fp
	call function
	 nop
	call helper
	 nop
	.word 0x01000000
	ret
	 restore
	.cfi_endproc
	.size function, . - function
	.subsection 1
cold:	ba helper
	 nop
	.previous
helper:
	.cfi_startproc
	.cfi_signal_frame
	add %sp, -16, %sp
	.cfi_adjust_cfa_offset 16
	.cfi_offset 16, -8
	.cfi_remember_state
	ba cold
	.cfi_undefined %l1
	 nop
	.cfi_restore_state
	.cfi_restore 16
	retl
	 add %sp, 16, %sp
	.cfi_endproc

	.weak alias, missing
	alias = function
	.hidden alias
	.set inside, function + 4
	.size inside, 4
	.symver function, function@VERSION_1
	.comm shared, 24, 8
	.local own
	.comm own, 16, 16

	.data
	.align 8
numbers:
	.byte 1, -1, 255, 'a, '\n', 0b101, 017, 0x7f
	.half 1, -2
	.word 1 + 2 * 3, 1 | 2 + 4 & 5, 1 << 4 + 1, -7 / 2, -7 % 4, ~5, (1 + 2) * 3, 10 - 3 - 2
	.word 1 < 2, 2 <= 1, 3 == 3, 3 <> 3, 1 && 2, 0 || 0, 6 ^ 3, -1 >> 60
	.word end - numbers, later, (end - numbers) / 4, alias, inside, missing, shared + 4, own
	.word helper - ., elsewhere - numbers, %r_disp32(elsewhere), 1f, .Lprivate + 1
1:	.byte 0
	.uahalf 0x1234
	.uaword elsewhere
	.balign 4, 0xee
	.single 0r1.5, -0.1
	.p2align 3
	.double 1e100
	.uleb128 0, 127, 128, 624485
	.sleb128 -1, 63, 64, -123456
	.ascii "a;b!c", "\t\"\\\101\x41é"
	.asciz "one", "two"
	.skip 3
	.skip 2, 7
	.fill 2, 2, 0x1234
	.org . + 3
end:
	later = 42

	.set count, 0
	.rept 3
	.byte count
	.set count, count + 1
	.endr
	.irp value, 4, 5
	.byte \value
	.endr
	.macro entry name, size=2, rest:vararg
\name\()_entry:
	.if \size == 1
	.byte 1
	.elseif \size == 2
	.byte 2
	.else
	.ifnb \rest
	.byte \rest
	.endif
	.endif
	.endm
	entry first
	entry second, size=1
	entry third, 3, 7, 8, 9
	.ifndef first_entry
	.error "unreachable"
	.endif

	.section .rodata.str1.1, "aMS", @progbits, 1
.Lprivate:
	.string "merged"
	.pushsection ".fixup", #alloc, #execinstr
	.align 4
	ba function
	 nop
	.popsection
	.string "after"
	.section .text.shared, "axG", @progbits, signature, comdat
	.align 4
	.weak signature
signature:
	retl
	 nop
	.section .tbss, "awT", @nobits
	.type "per thread", @tls_object
"per thread":
	.skip 100000
	.section .gnu.warning.function
	.previous
	.section .note.GNU-stack, "", @progbits
