//! The outline that an editor shows: functions with their labels, data, types, operators and regions.

use syntax::{Item, ItemKind, Language, Namespace, TextRange, view};

use super::{File, Kind, match_rank};

const MOST_MATCHES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// As it is written, without a sigil.
    pub name: String,
    pub detail: String,
    pub kind: Kind,
    pub range: TextRange,
    pub name_range: TextRange,
    pub children: Vec<Symbol>,
}

pub fn document_symbols(file: File<'_>) -> Vec<Symbol> {
    let with_labels = |(item, kind)| Symbol { children: labels(file, item), ..symbol(file, item, kind) };
    listed(file).map(with_labels).collect()
}

/// The best matches first, without their labels.
pub fn matching_symbols(file: File<'_>, query: &str) -> Vec<Symbol> {
    let query = query.trim_start_matches(['@', '%']);
    let rank = |item| Some((match_rank(query, name(file, item))?, item.name.len()));
    let mut matches: Vec<_> =
        listed(file).filter_map(|(item, kind)| Some((rank(item)?, item, kind))).collect();
    matches.sort_by_key(|&(rank, ..)| rank);
    matches.into_iter().take(MOST_MATCHES).map(|(_, item, kind)| symbol(file, item, kind)).collect()
}

fn listed(file: File<'_>) -> impl Iterator<Item = (&Item, Kind)> {
    let named = file.items.iter().filter_map(move |item| Some((item, file.item_kind(item)?)));
    // Editors refuse the whole outline if one name is empty, as it is after a lone sigil.
    let named = named.filter(move |(item, _)| !name(file, item).is_empty());
    named.filter(|(_, kind)| {
        !matches!(kind, Kind::Global(Namespace::Metadata | Namespace::AttributeGroup | Namespace::Comdat))
    })
}

fn name<'a>(file: File<'a>, item: &Item) -> &'a str {
    &file.text[item.name][usize::from(file.language == Language::Llvm)..]
}

fn symbol(file: File<'_>, item: &Item, kind: Kind) -> Symbol {
    let (name, detail) = (name(file, item).into(), file.detail(item.name));
    Symbol { name, detail, kind, range: item.range, name_range: item.name, children: Vec::new() }
}

/// A numbered label says nothing, and a large file has tens of thousands.
fn labels(file: File<'_>, item: &Item) -> Vec<Symbol> {
    if item.kind != ItemKind::Function {
        return Vec::new();
    }
    let blocks = view::Item::parse_skeleton(file.language, file.text, *item).blocks();
    let blocks = blocks.into_iter().filter_map(|block| Some((block.label?, block.range)));
    let named = blocks.filter(|&(label, _)| !file.text[label].bytes().all(|byte| byte.is_ascii_digit()));
    let symbols = named.map(|(name_range, range)| {
        let name = file.text[name_range].into();
        Symbol { name, detail: String::new(), kind: Kind::Label, range, name_range, children: Vec::new() }
    });
    symbols.collect()
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::navigation::fixture::Fixture;

    fn check(fixture: Fixture, expected: Expect) {
        let symbols = document_symbols(fixture.file());
        let all = symbols.iter().flat_map(|symbol| std::iter::once(symbol).chain(&symbol.children));
        let note = |symbol: &Symbol| format!("{:?} {} `{}`", symbol.kind, symbol.name, symbol.detail);
        expected.assert_eq(&fixture.underline(all.map(|symbol| (symbol.name_range, note(symbol)))));
    }

    #[test]
    fn llvm() {
        let text = "
%pair = type { i8, i8 }
@count = global i32 0 ; so far
declare void @g(ptr)
define void @f(i32 %x) {
entry:
  br label %1
1:
  ret void
}
!0 = !{}";
        check(
            Fixture::llvm(text),
            expect![[r#"
                %pair = type { i8, i8 }
                ^^^^^ Global(Type) pair `type { i8, i8 }`
                @count = global i32 0 ; so far
                ^^^^^^ Global(Symbol) count `global i32 0`
                declare void @g(ptr)
                             ^^ Function g `(ptr)`
                define void @f(i32 %x) {
                            ^^ Function f `(i32 %x)`
                entry:
                ^^^^^ Label entry ``
            "#]],
        );
    }

    #[test]
    fn rtl() {
        let text = "
region heap
extern data errno
extern fn exit(code: i32)
operator twice(x: i64) -> i64 = x + x
fn f() {
  again:
    goto again
}";
        check(
            Fixture::rtl(text),
            expect![[r#"
                region heap
                       ^^^^ Global(Region) heap ``
                extern data errno
                            ^^^^^ Global(Symbol) errno ``
                extern fn exit(code: i32)
                          ^^^^ Function exit `(code: i32)`
                operator twice(x: i64) -> i64 = x + x
                         ^^^^^ Global(Operator) twice `(x: i64) -> i64 = x + x`
                fn f() {
                   ^ Function f `()`
                again:
                ^^^^^ Label again ``
            "#]],
        );
    }

    #[test]
    fn a_lone_sigil_is_no_name() {
        let fixture = Fixture::llvm("define void @() {\n}\n@ = global i8 0\n% = type {}");
        assert_eq!(document_symbols(fixture.file()), []);
    }

    #[test]
    fn a_search_ranks_prefixes_then_substrings_then_letters_in_order() {
        let fixture = Fixture::rtl(
            "fn step_once() {}\nfn reopen() {}\nfn close() {}\nfn OpenFile() {}\nfn o_p_e_n() {}",
        );
        let names: Vec<_> =
            matching_symbols(fixture.file(), "open").into_iter().map(|each| each.name).collect();
        assert_eq!(names, ["OpenFile", "reopen", "o_p_e_n"]);
    }
}
