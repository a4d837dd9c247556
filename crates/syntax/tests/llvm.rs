//! The outline and the parser, on sound text and on text in the middle of an edit.

use expect_test::expect;
use resparc_syntax::llvm::{outline, parse};
use resparc_syntax::{Language, TextRange, TextSize};

const SAMPLE: &str = r#"target triple = "sparc64-unknown-linux-gnu"
%pair = type { i8, ptr } ; a comment with a { brace
$one = comdat any
@"a b" = constant [2 x i8] c"}\22"
declare void @g(ptr)
define i32 @f(i32 %x) #0 {
  %y = add i32 %x, ptrtoint (ptr @g to i32) br label %next
next:
    #dbg_value(i32 %y, !0, !DIExpression(), !1)
  %z = atomicrmw add ptr null, i32 1 seq_cst
  tail call void @g(ptr null)
  ret i32 %y
}
attributes #0 = { nounwind }
!0 = !{i32 1}
!1 = !DILocation(line: 1)
"#;

fn items(text: &str) -> String {
    outline(text)
        .iter()
        .map(|item| format!("{:?}({})\n", item.kind, Language::Llvm.key(item, text).escape_ascii()))
        .collect()
}

#[test]
fn items_ignore_brackets_in_strings_and_comments() {
    expect![[r#"
        Triple()
        Type(pair)
        Comdat(one)
        Variable(a b)
        Declaration(g)
        Function(f)
        AttributeGroup(0)
        Metadata(0)
        DebugInfo(1)
    "#]]
    .assert_eq(&items(SAMPLE));
}

#[test]
fn an_unclosed_brace_or_string_spares_the_next_function() {
    for broken in ["  ret void\n", "  call void asm \"nop\n}\n"] {
        let text = format!("define void @f() {{\n{broken}define void @g() {{\n  ret void\n}}\n");
        assert_eq!(items(&text), "Function(f)\nFunction(g)\n");
    }
}

#[test]
fn instructions_are_found_without_line_breaks() {
    let parse = parse(&SAMPLE[outline(SAMPLE)[5].range]);
    let instructions = parse.blocks().enumerate().flat_map(|(number, block)| {
        let text = parse.text();
        block.instructions().map(move |instruction| format!("{number}: {}\n", &text[instruction.range()]))
    });
    expect![[r#"
        0: %y = add i32 %x, ptrtoint (ptr @g to i32)
        0: br label %next
        1: %z = atomicrmw add ptr null, i32 1 seq_cst
        1: tail call void @g(ptr null)
        1: ret i32 %y
    "#]]
    .assert_eq(&instructions.collect::<String>());
}

#[test]
fn an_outline_from_another_version_equals_a_fresh_one() {
    let numbered = |number| SAMPLE.replace('@', &format!("@n{number}.")) + &format!("\n!{number} = !{{}}\n");
    let long: String = (0..40).map(numbered).collect();
    for seed in 0..300 {
        let (mut random, mut text) = (fastrand::Rng::with_seed(seed), long.clone());
        for _ in 0..3 {
            let (old, items) = (text.clone(), outline(&text));
            for _ in 0..random.usize(..6) {
                let mut span = || {
                    let (start, most) = (random.usize(..=text.len()), if random.bool() { 12 } else { 2000 });
                    start..text.len().min(start + random.usize(..most))
                };
                let (deleted, inserted) = (span(), text[span()].to_owned());
                text.replace_range(deleted, &inserted);
            }
            assert_eq!(Language::Llvm.outline_after(&old, &items, &text), outline(&text), "seed {seed}");
        }
    }
}

#[test]
fn edits_keep_the_outline_fresh_and_the_trees_lossless() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut text, mut items) = (SAMPLE.to_owned(), outline(SAMPLE));
        for _ in 0..8 {
            let mut span = |length: usize| {
                let start = random.usize(..=length);
                start..length.min(start + random.usize(..12))
            };
            let (deleted, inserted) = (span(text.len()), &SAMPLE[span(SAMPLE.len())]);
            let size = |offset: usize| TextSize::new(offset as u32);
            text.replace_range(deleted.clone(), inserted);
            Language::Llvm.reoutline(
                &mut items,
                &text,
                TextRange::new(size(deleted.start), size(deleted.end)),
                size(inserted.len()),
            );
            assert_eq!(items, outline(&text), "seed {seed}:\n{text}");
        }
        for item in items {
            assert_eq!(parse(&text[item.range]).syntax().text(), &text[item.range]);
        }
    }
}
