//! The same views of a function in each language.

use expect_test::{Expect, expect};
use resparc_syntax::Language;
use resparc_syntax::view::{Item, Node};

const LLVM: &str =
    "define i8 @f(i8 %n, %t) {\n  br label %top\ntop:\n  %m = add i8 %n, 1\n  ret i8 %m\nend:\n}";
const RTL: &str = "fn f(n: i8) -> i8 {\n  goto top\n top:\n  n := n + 1\n  return n\n end:\n}";

fn check(language: Language, text: &str, expected: Expect) {
    let item = Item::parse(language, text, language.outline(text)[0]);
    let names = item.names().into_iter();
    let names =
        names.map(|name| format!("`{}` {:?} {:?}\n", &text[name.range], name.role, name.meaning.kind));
    let blocks = item.blocks().into_iter().map(|block| {
        let instructions: Vec<_> = block.instructions.iter().map(|each| &text[each.range]).collect();
        format!("{}: {instructions:?}\n", block.label.map_or("_", |label| &text[label]))
    });
    expected.assert_eq(&names.chain(blocks).collect::<String>());
}

#[test]
fn llvm() {
    let expected = expect![[r#"
        `@f` Definition Function
        `%n` Definition Parameter
        `%t` Read Global(Type)
        `` Definition Parameter
        `` Definition Label
        `%top` Read Label
        `top` Definition Label
        `%m` Definition Value
        `%n` Read Value
        `%m` Read Value
        `end` Definition Label
        _: ["br label %top"]
        top: ["%m = add i8 %n, 1", "ret i8 %m"]
        end: []
    "#]];
    check(Language::Llvm, LLVM, expected);
}

#[test]
fn rtl() {
    let expected = expect![[r#"
        `f` Definition Function
        `n` Definition Parameter
        `top` Read Label
        `top` Definition Label
        `n` Write Value
        `n` Read Value
        `n` Read Value
        `end` Definition Label
        top: ["n := n + 1", "return n"]
        end: []
    "#]];
    check(Language::Rtl, RTL, expected);
}

#[test]
fn a_skeleton_is_lossless_and_has_the_labelled_blocks_of_the_full_tree() {
    let labelled = |item: Item<'_>| -> Vec<_> {
        item.blocks().into_iter().filter_map(|block| Some((block.label?, block.range))).collect()
    };
    for line_end in ["\n", "\r\n", "\r"] {
        let text = format!("; é\n{LLVM}").replace('\n', line_end);
        let outline = Language::Llvm.outline(&text)[0];
        let skeleton = Item::parse_skeleton(Language::Llvm, &text, outline);
        assert!(matches!(skeleton.root(), Node::Llvm(root) if root.text() == text[outline.range]));
        assert_eq!(labelled(skeleton), labelled(Item::parse(Language::Llvm, &text, outline)));
    }
}
