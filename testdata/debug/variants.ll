; An enumeration as rustc describes it, with a niche that is negative as a signed number. The second unit shares it.
target triple = "sparc64-unknown-linux-gnu"

@some = global i8 5, !dbg !20
@none = global i8 -2, !dbg !22

define i32 @main() !dbg !30 {
  ret i32 0, !dbg !DILocation(line: 2, scope: !31, inlinedAt: !DILocation(line: 9, scope: !30))
}

; gdb: set language rust
; gdb: print app::SOME
; shows: app::Maybe::Some(5)
; gdb: print app::NONE
; shows: app::Maybe::None
; gdb: info line main.rs:2
; shows: <app::main>

!llvm.dbg.cu = !{!0, !1}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: FullDebug, globals: !{!20})
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !3, emissionKind: FullDebug, globals: !{!22})
!2 = !DIFile(filename: "main.rs", directory: "/src")
!3 = !DIFile(filename: "other.rs", directory: "")
!4 = !DINamespace(name: "app", scope: null)
!5 = !DIBasicType(name: "u8", size: 8, encoding: DW_ATE_unsigned)
!6 = !DICompositeType(tag: DW_TAG_structure_type, name: "Maybe", scope: !4, size: 8, align: 8, elements: !{!7})
!7 = !DICompositeType(tag: DW_TAG_variant_part, scope: !6, size: 8, elements: !{!8, !9}, discriminator: !10)
!8 = !DIDerivedType(tag: DW_TAG_member, name: "None", scope: !7, baseType: !11, size: 8, extraData: i8 -2)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "Some", scope: !7, baseType: !12, size: 8)
!10 = !DIDerivedType(tag: DW_TAG_member, scope: !6, baseType: !5, size: 8, flags: DIFlagArtificial)
!11 = !DICompositeType(tag: DW_TAG_structure_type, name: "None", scope: !6, size: 8, elements: !{})
!12 = !DICompositeType(tag: DW_TAG_structure_type, name: "Some", scope: !6, size: 8, elements: !{!13})
!13 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !12, baseType: !5, size: 8)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "SOME", scope: !4, type: !6)
!22 = !DIGlobalVariableExpression(var: !23, expr: !DIExpression())
!23 = distinct !DIGlobalVariable(name: "NONE", scope: !4, type: !6)
!30 = distinct !DISubprogram(name: "main", scope: !4, file: !2, line: 8, spFlags: DISPFlagDefinition, unit: !0)
!31 = distinct !DISubprogram(name: "zero", scope: !4, file: !2, line: 1, spFlags: DISPFlagDefinition, unit: !1)
