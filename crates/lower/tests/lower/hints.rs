//! What an optimiser is told, and that no other build looks for it.

use rtl::{AliasPath, AliasTag, Effects, Function, Op};

use crate::file::File;

fn lowered(ir: &str, wants_hints: bool) -> (Function, File) {
    let mut file = File::new(ir);
    file.wants_hints = wants_hints;
    (file.functions(ir).remove(0), file)
}

/// Of each load and store, in order.
fn paths(function: &Function) -> Vec<Option<&AliasPath>> {
    let tags = function.values.iter().filter_map(|data| match data.op {
        Op::Load(_, tag) | Op::Store(_, tag) => Some(tag),
        _ => None,
    });
    tags.map(|tag| (tag != AliasTag::ANY).then(|| &function.alias_paths[tag.index() - 1])).collect()
}

const TAGGED: &str = r#"
    define void @f(ptr noalias %p, ptr %q, i32 %x, ptr noundef noalias %r) {
        store i32 0, ptr %p, align 4, !tbaa !10
        store float 0.0, ptr %p, !tbaa !11
        store i8 0, ptr %p, !tbaa !12
        store i32 0, ptr %p, !tbaa !13
        store i32 0, ptr %p, !tbaa !14
        load i32, ptr %p, !dbg !99, !tbaa !15
        call void @g() nounwind memory(none)
        ret void
    }
    declare void @g()
    !0 = !{!"Simple C/C++ TBAA"}
    !1 = !{!"omnipotent char", !0, i64 0}
    !2 = !{!"int", !1, i64 0}
    !3 = !{!"float", !1, i64 0}
    !4 = !{!"", !2, i64 0, !2, i64 4}
    !5 = !{!"", !3, i64 0, !4, i64 4}
    !10 = !{!2, !2, i64 0}
    !11 = !{!3, !3, i64 0}
    !12 = !{!1, !1, i64 0}
    !13 = !{!4, !2, i64 0}
    !14 = !{!4, !2, i64 4}
    !15 = !{!5, !2, i64 8}
"#;

#[test]
fn tags_tell_types_and_members_apart() {
    let (function, _) = lowered(TAGGED, true);
    let paths: Vec<&AliasPath> = paths(&function).into_iter().flatten().collect();
    let row =
        |one: &&AliasPath| paths.iter().map(|other| if one.may_alias(other) { 'x' } else { '.' }).collect();
    // `int`, `float`, `char`, a pair's first and second members, and the second within another structure.
    let rows: Vec<String> = paths.iter().map(row).collect();
    assert_eq!(rows, ["x.xxxx", ".xx...", "xxxxxx", "x.xx..", "x.x.xx", "x.x.xx"]);
}

#[test]
fn a_path_does_not_depend_on_how_metadata_is_numbered() {
    assert_eq!(lowered(&TAGGED.replace("!2", "!72").replace("!4", "!8"), true).0, lowered(TAGGED, true).0);
}

#[test]
fn a_tag_that_is_not_understood_aliases_everything() {
    for metadata in [
        "",
        r#"!0 = !{!1, !1, i64 0} !1 = !{!"own member", !1, i64 0}"#,
        r#"!0 = !{!1, !1, i64 4} !1 = !{!"int", !2, i64 0} !2 = !{!"root"}"#,
        r#"!0 = !{!1, !1, i64 0, i64 4} !1 = !{!2, i64 4, !"sized"} !2 = !{!"root"}"#,
    ] {
        let ir = format!("define void @f(ptr %p) {{ store i32 0, ptr %p, !tbaa !0 ret void }} {metadata}");
        assert_eq!(paths(&lowered(&ir, true).0), [None], "{metadata}");
    }
}

#[test]
fn noalias_parameters_are_listed() {
    let (function, _) = lowered(TAGGED, true);
    let params = function.block_params(base::Block::ENTRY);
    assert_eq!(function.unaliased, [params[0], params[3]]);
}

#[test]
fn a_call_keeps_its_own_promises_and_its_callees() {
    let (reads, writes) =
        (Effects::READS_ARGUMENTS | Effects::READS_OTHER, Effects::WRITES_ARGUMENTS | Effects::WRITES_OTHER);
    for (callee, call, argument, ruled_out) in [
        ("", "", "", Effects::empty()),
        ("#0", "", "", writes | Effects::UNWINDS | Effects::DIVERGES),
        ("", "#0", "", writes | Effects::UNWINDS | Effects::DIVERGES),
        ("noreturn", "nounwind", "", Effects::RETURNS | Effects::UNWINDS),
        ("memory(argmem: readwrite)", "", "", Effects::READS_OTHER | Effects::WRITES_OTHER),
        ("memory(argmem : readwrite)", "memory(write)", "", reads | Effects::WRITES_OTHER),
        (
            "memory(read, argmem: none, errnomem: write)",
            "",
            "",
            Effects::READS_ARGUMENTS | Effects::WRITES_ARGUMENTS,
        ),
        ("memory(none)", "", "", reads | writes),
        ("memory(none)", "", "byval(i128)", Effects::READS_OTHER | writes),
        ("memory(sometimes)", "", "", Effects::empty()),
    ] {
        let ir = format!(
            "define void @f(ptr %p) {{ call void @g(ptr {argument} %p) {call} ret void }}
             declare void @g(ptr) {callee}
             attributes #0 = {{ nounwind willreturn memory(read) }}"
        );
        assert_eq!(lowered(&ir, true).0.calls.raw[0].effects, Effects::all() - ruled_out, "{ir}");
    }
}

#[test]
fn without_an_optimiser_no_hint_is_read() {
    let (function, file) = lowered(TAGGED, false);
    assert_eq!(paths(&function), [None; 6]);
    assert_eq!((function.unaliased.len(), function.calls.raw[0].effects), (0, Effects::all()));
    assert_eq!(file.metadata_read.get(), 0);
}
