//! Colours that a grammar cannot know: which `%x` is a type, a block or a parameter, which `@x` is a function,
//! and in `.rtl` which words are keywords where they stand.

use rustc_hash::FxHashMap;
use syntax::rtl::{self, SyntaxKind as K, SyntaxToken};
use syntax::{Language, Namespace, TextRange};

use super::mentions::{Form, Mention, Scope, is_built_in, rtl_mentions};
use super::{File, Kind, LINE_ENDS, Role};

/// It lies on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub range: TextRange,
    pub kind: Kind,
    pub is_definition: bool,
}

/// Those that overlap `range`, in order.
pub fn semantic_tokens(file: File<'_>, range: TextRange) -> Vec<Token> {
    let symbols: FxHashMap<_, _> = file
        .items_of(Namespace::Symbol)
        .map(|(_, item)| (file.item_key(item), file.item_kind(item)))
        .collect();
    let name = |mention: Mention<'_>| {
        let is_symbol = mention.name.scope == Scope::File(Namespace::Symbol);
        let kind = if is_symbol { symbols.get(&mention.name.key).copied().flatten() } else { None };
        let is_written = mention.form != Form::Implied && mention.role != Role::Remark;
        let is_definition = mention.role == Role::Definition;
        is_written.then_some(Token {
            range: mention.range,
            kind: kind.unwrap_or(mention.kind),
            is_definition,
        })
    };

    let mut tokens = Vec::new();
    for item in file.items_in(range) {
        if file.language == Language::Llvm {
            tokens.extend(file.mentions(item).into_iter().filter_map(name));
            continue;
        }
        let whole = file.items[item].range;
        let tree = rtl::parse(&file.text[whole]).syntax();
        tokens.extend(rtl_mentions(file, item, &tree).into_iter().filter_map(name));
        tokens.extend(tree.descendants_with_tokens().filter_map(|element| {
            let kind = rtl_word(element.as_token()?)?;
            Some(Token { range: element.text_range() + whole.start(), kind, is_definition: false })
        }));
    }
    tokens.retain(|token| {
        let overlaps = token.range.intersect(range).is_some_and(|common| !common.is_empty());
        overlaps && !file.text[token.range].contains(LINE_ENDS)
    });
    tokens.sort_by_key(|token| token.range.start());
    tokens.dedup_by_key(|token| token.range.start());
    tokens
}

fn rtl_word(token: &SyntaxToken) -> Option<Kind> {
    let parent = token.parent()?;
    match (token.kind(), parent.kind()) {
        (K::AnnotationName, _) => Some(Kind::Global(Namespace::Annotation)),
        (K::Keyword, _) | (K::Word, K::Setting) => Some(Kind::Keyword),
        (K::Word, K::Type) => Some(Kind::Global(Namespace::Type)),
        (K::Word, _) => is_built_in(&parent, token.text()).then_some(Kind::BuiltIn),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::navigation::fixture::Fixture;

    /// From the cursor on.
    fn check(fixture: Fixture, expected: Expect) {
        let range = TextRange::new(fixture.cursor, fixture.file().whole().end());
        let note =
            |token: Token| format!("{}{:?}", if token.is_definition { "new " } else { "" }, token.kind);
        let tokens = semantic_tokens(fixture.file(), range);
        expected.assert_eq(&fixture.underline(tokens.into_iter().map(|token| (token.range, note(token)))));
    }

    #[test]
    fn llvm() {
        let text = "
@data = global i8 0
define void @f(ptr %p) {
‸top:  ; preds = %top
  %q = getelementptr %pair, ptr %p, i64 1, !dbg !0
  call void @g(ptr @f, ptr @data, ptr %q) #0
  br label %top
}";
        check(
            Fixture::llvm(text),
            expect![[r#"
                top:  ; preds = %top
                ^^^ new Label
                %q = getelementptr %pair, ptr %p, i64 1, !dbg !0
                ^^                 ^^^^^      ^^              ^^ new Value, Global(Type), Parameter, Global(Metadata)
                call void @g(ptr @f, ptr @data, ptr %q) #0
                          ^^     ^^      ^^^^^      ^^  ^^ Function, Function, Global(Symbol), Value, Global(AttributeGroup)
                br label %top
                         ^^^^ Label
            "#]],
        );
    }

    #[test]
    fn rtl() {
        let text = "
fn f(slot: word) @cold {
    data: i64 := twice(neg(%g7)) + mem.i64[slot; region heap]
    call f(slot: &f)
}";
        check(
            Fixture::rtl(text),
            expect![[r#"
                fn f(slot: word) @cold {
                ^^ ^ ^^^^  ^^^^  ^^^^^ Keyword, new Function, new Parameter, Global(Type), Global(Annotation)
                data: i64 := twice(neg(%g7)) + mem.i64[slot; region heap]
                ^^^^  ^^^    ^^^^^ ^^^ ^^^     ^^^^^^^ ^^^^  ^^^^^^ ^^^^ new Value, Global(Type), Global(Operator), BuiltIn, Register, Keyword, Parameter, Keyword, Global(Region)
                call f(slot: &f)
                ^^^^ ^ ^^^^   ^ Keyword, Function, Parameter, Function
            "#]],
        );
    }
}
