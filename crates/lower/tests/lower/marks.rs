//! What is read of debug information.

use debug::{Marks, Node};
use expect_test::{Expect, expect};
use syntax::llvm::{ItemKind, parse};

use crate::file::File;

fn marks(body: &str) -> Marks {
    let ir = format!(
        "@g = global i64 0\ndeclare void @use(ptr)\ndefine void @f(i32 %x, i32 %y) !dbg !1 {{\n{body}\nret void\n}}"
    );
    let file = File::new(&ir);
    let function = file.items.iter().find(|item| item.kind == ItemKind::Function).unwrap();
    let lowered = resparc_lower::function(&parse(&ir[function.range]), &file);
    assert_eq!(lowered.diagnostics, []);
    lowered.source_map.marks.unwrap()
}

fn check(body: &str, expected: Expect) {
    let line = |record: &debug::Record| {
        let debug::Expression { steps, fragment, .. } = &record.expression;
        let fragment = fragment.as_ref().map_or(String::new(), |bits| format!(" bits {bits:?}"));
        format!("{} {:?}{fragment} {:?} {steps:?}\n", record.before, record.kind, record.operands)
    };
    expected.assert_eq(&marks(body).records.iter().map(line).collect::<String>());
}

#[test]
fn calls_of_the_old_intrinsics_say_the_same_as_records() {
    let records = marks(
        "%p = alloca i32, !dbg !DILocation(line: 2, scope: !1)
         #dbg_declare(ptr %p, !5, !DIExpression(), !9)
         #dbg_value(!DIArgList(i32 %x, i32 %y), !6, !DIExpression(DW_OP_LLVM_arg, 1), !9)
         #dbg_label(!7, !9)",
    );
    let calls = marks(
        "%p = alloca i32, !dbg !DILocation(line: 2, scope: !1)
         call void @llvm.dbg.declare(metadata ptr %p, metadata !5, metadata !DIExpression()), !dbg !9
         tail call void @llvm.dbg.value(metadata !DIArgList(i32 %x, i32 %y), metadata !6,
             metadata !DIExpression(DW_OP_LLVM_arg, 1)), !dbg !9
         call void @llvm.dbg.label(metadata !7), !dbg !9",
    );
    assert_eq!((records.records.len(), &records), (3, &calls));
    let location = records.locations.raw[1].as_ref().unwrap();
    assert_eq!(location.node, Node::InPlace("!DILocation(line: 2, scope: !1)".into()));
}

#[test]
fn what_cannot_be_read_leaves_the_value_unknown() {
    check(
        "#dbg_value(i16 -2, !5, !DIExpression(), !9)
         #dbg_value(float 1.5, !5, !DIExpression(), !9)
         #dbg_value(ptr getelementptr inbounds (i8, ptr @g, i64 4), !5, !DIExpression(), !9)
         #dbg_value(i32 poison, !5, !DIExpression(), !9)
         #dbg_value(i32 %missing, !5, !DIExpression(), !9)
         #dbg_value(!{}, !5, !DIExpression(), !9)
         #dbg_value(i32 %x, !5, !DIExpression(DW_OP_lt, DW_OP_LLVM_fragment, 32, 32), !9)
         #dbg_value(i32 %x, !5)",
        expect![[r#"
            o1 Value [Constant([255, 254])] []
            o1 Value [Constant([63, 192, 0, 0])] []
            o1 Value [Address("g", 4)] []
            o1 Value [] []
            o1 Value [] []
            o1 Value [] []
            o1 Value bits 32..64 [] []
        "#]],
    );
}

#[test]
fn only_the_bits_whose_store_is_gone_leave_their_object() {
    check(
        "%p = alloca [3 x i32], !DIAssignID !20
         #dbg_assign(i1 poison, !5, !DIExpression(), !20, ptr %p, !DIExpression(), !9)
         store i32 %x, ptr %p, !DIAssignID !21
         #dbg_assign(i32 %x, !5, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !21, ptr %p, !DIExpression(), !9)
         #dbg_assign(i32 %y, !5, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !22, ptr %p, !DIExpression(), !9)
         call void @use(ptr %p)",
        expect![[r#"
            o2 Declare bits 0..32 [Cell(c2)] [Offset(0)]
            o2 Value bits 32..64 [Cell(c2)] [Offset(4), Load(None)]
            o2 Declare bits 64..96 [Cell(c2)] [Offset(8)]
            o3 Value bits 32..64 [Cell(c1)] []
            o4 Value bits 32..64 [Cell(c2)] [Offset(4), Load(None)]
        "#]],
    );
}
