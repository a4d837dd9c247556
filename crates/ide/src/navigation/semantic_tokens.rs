//! Colours that a grammar cannot know: which `%x` is a type, a block or a parameter, which `@x` is a function,
//! and in `.rtl` which words are keywords where they stand.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syntax::{Namespace, TextRange};

use super::resolve::{Form, Occurrence, Scope};
use super::{File, Kind, LINE_ENDS, Role};

/// More than a screen shows, so that only a request for a whole file is shared among threads.
const ITEMS_PER_TASK: usize = 128;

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
    let name = |occurrence: Occurrence<'_>| {
        let is_symbol = occurrence.name.scope == Scope::File(Namespace::Symbol);
        let kind = if is_symbol { symbols.get(&occurrence.name.key).copied().flatten() } else { None };
        let is_written = occurrence.form != Form::Implied && occurrence.role != Role::Remark;
        let is_definition = occurrence.role == Role::Definition;
        is_written.then_some(Token {
            range: occurrence.range,
            kind: kind.unwrap_or(occurrence.kind),
            is_definition,
        })
    };

    // The names come first, and so a client's operator is not taken for a built-in one.
    let of_item = |item| {
        let tree = file.parse(item);
        let keyword = |(range, kind)| Token { range, kind, is_definition: false };
        let keywords = tree.contextual_keywords().into_iter().map(keyword);
        file.resolve(item, &tree).into_iter().filter_map(&name).chain(keywords)
    };
    let items = file.items_in(range).into_par_iter().with_min_len(ITEMS_PER_TASK);
    let mut tokens: Vec<_> = items.flat_map_iter(of_item).collect();
    tokens.retain(|token| {
        let overlaps = token.range.intersect(range).is_some_and(|common| !common.is_empty());
        overlaps && !file.text[token.range].contains(LINE_ENDS)
    });
    tokens.sort_by_key(|token| token.range.start());
    tokens.dedup_by_key(|token| token.range.start());
    tokens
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
