//! Quick fixes. They are found from the text, and not from the wording of a diagnostic.

mod llvm;
mod rtl;

use rustc_hash::FxHashSet;
use syntax::view::Node;
use syntax::{Language, Namespace, TextRange};

use super::completion::intrinsics;
use super::resolve::{Form, Key, Occurrence, Scope};
use super::{Edit, File, Kind, LINE_ENDS, Role};

/// A selection may hold thousands of names, and each is looked up in the whole outline.
const MOST_NAMES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    /// The fault that it mends.
    pub range: TextRange,
    pub edit: Edit,
}

impl Fix {
    fn replace(range: TextRange, text: impl Into<String>) -> Fix {
        let text = text.into();
        Fix { title: format!("Change to `{text}`"), range, edit: Edit { range, text } }
    }
}

/// For the faults that touch `range`.
pub fn fixes(file: File<'_>, range: TextRange) -> Vec<Fix> {
    let (mut fixes, mut budget) = (Vec::new(), MOST_NAMES);
    for item in file.items_in(range).take(MOST_NAMES) {
        let tree = file.parse(item);
        let occurrences = file.resolve(item, &tree);
        let is_use = |occurrence: &&Occurrence<'_>| matches!(occurrence.role, Role::Read | Role::Write);
        let defined: FxHashSet<_> =
            occurrences.iter().filter(|each| each.role == Role::Definition).map(|each| &each.name).collect();
        let touched = occurrences
            .iter()
            .filter(is_use)
            .filter(|occurrence| occurrence.range.intersect(range).is_some());
        for occurrence in touched.filter(|occurrence| !defined.contains(&occurrence.name)).take(budget) {
            budget -= 1;
            if occurrence.kind != Kind::Register && file.definition_of(&occurrence.name).is_none() {
                fixes.extend(nearest(file, occurrence));
                fixes.extend(match tree.root() {
                    Node::Llvm(_) => llvm::define_missing(file, item, &tree, occurrence),
                    Node::Rtl(root) => rtl::define_missing(file, item, root, occurrence),
                });
            }
        }
        let of_syntax = match tree.root() {
            Node::Llvm(root) => llvm::syntax_fixes(file, &tree, root, range),
            Node::Rtl(root) => rtl::syntax_fixes(&tree, root),
        };
        fixes.extend(of_syntax.into_iter().filter(|fix| fix.range.intersect(range).is_some()));
    }
    fixes
}

/// One number is no typo for another.
fn nearest(file: File<'_>, unknown: &Occurrence<'_>) -> Option<Fix> {
    if matches!(unknown.name.key, Key::Number(_)) || unknown.form == Form::Implied {
        return None;
    }
    let (sigil, written) = file.text[unknown.range].split_at(usize::from(file.language == Language::Llvm));
    let spelling =
        |range: TextRange| file.text[range].strip_prefix(sigil).unwrap_or(&file.text[range]).to_owned();
    let mut known: Vec<String> = match unknown.name.scope {
        Scope::File(namespace) => file.items_of(namespace).map(|(_, item)| spelling(item.name)).collect(),
        Scope::Local(item, _) => {
            let is_alike = |other: &Occurrence<'_>| {
                (other.role, other.name.scope) == (Role::Definition, unknown.name.scope)
                    && (other.kind == Kind::Label) == (unknown.kind == Kind::Label)
            };
            file.occurrences(item).into_iter().filter(is_alike).map(|other| spelling(other.range)).collect()
        }
    };
    if unknown.kind == Kind::Global(Namespace::Operator) {
        let ty = written.find('.').map_or("", |dot| &written[dot..]);
        let operators = lower::rtl_text::built_in_operators();
        known.extend(operators.map(|(name, takes_type)| if takes_type { name + ty } else { name }));
    } else if sigil == "@" && written.starts_with("llvm.") {
        // An intrinsic needs no declaration, and there are many more than are listed.
        known = intrinsics().map(|intrinsic| intrinsic.name[1..].into()).collect();
        known.retain(|name| {
            name.len().abs_diff(written.len()) <= 1 && name.rsplit('.').next() == written.rsplit('.').next()
        });
    }
    let nearest = lower::rtl_text::nearest(written, known.iter().map(String::as_str))?;
    (nearest != written).then(|| Fix::replace(unknown.range, format!("{sigil}{nearest}")))
}

/// Adds an item above the one that needs it, and above that one's comment.
fn declare(file: File<'_>, item: usize, unknown: &Occurrence<'_>, declaration: String) -> Fix {
    let mut at = file.items[item].range.start();
    let floor = item.checked_sub(1).map_or(0.into(), |previous| file.items[previous].range.end());
    while let Some(above) = file.text[TextRange::new(floor, at)].strip_suffix(LINE_ENDS)
        && let start = file.line_start(floor + syntax::TextSize::of(above.trim_end_matches('\r')))
        && start >= floor
        && file.text[start.into()..].starts_with(file.comment_start())
    {
        at = start;
    }
    let edit = Edit::insert(at, format!("{declaration}{0}{0}", file.line_ending()));
    Fix { title: format!("Add `{declaration}`"), range: unknown.range, edit }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::navigation::fixture::Fixture;

    /// Puts each faulty line in place of `…`, and lists the fixes at its cursor. The first must make it compile.
    fn check(language: Language, text: &str, lines: &[&str], expected: Expect) {
        let show = |line: &&str| {
            let fixture = Fixture::new(language, &text.replace('…', line));
            let fixes = fixes(fixture.file(), TextRange::empty(fixture.cursor));
            assert_eq!(fixture.compile().is_ok(), fixes.is_empty(), "{line}");
            if let Some(fix) = fixes.first() {
                let mended = Fixture::new(language, &fixture.edited(std::slice::from_ref(&fix.edit)));
                assert_eq!(mended.compile().err(), None, "{}", mended.text);
            }
            let titles: String = fixes.iter().map(|fix| format!("    {}\n", fix.title)).collect();
            format!("{line}\n{titles}")
        };
        expected.assert_eq(&lines.iter().map(show).collect::<String>());
    }

    #[test]
    fn llvm() {
        let text = "
%pair = type { i8, i8 }
declare void @print(i32)
define void @f(i32 %count) {
  …
  br label %done
done:
  ret void
}";
        let lines = [
            "call void @print(i32 %‸count)",
            "call void @print(i32 %‸cuont)",
            "call void @‸pritn(i32 1)",
            "%r = tail call noundef zeroext i8 @‸g(i8 signext 1, ptr noundef byval(%pair) null, <2 x i32> undef)",
            "call i32 (ptr, ...) @‸printf(ptr null, i32 1)",
            "call i32 @llvm.‸ctpop.i32(i32 1)",
            "call i32 @llvm.‸ctpp.i32(i32 1)",
            "load i32, ptr @‸errno",
            "alloca %‸piar",
            "br label %‸dome",
            "br label %‸elsewhere",
            "%x = ‸addd i32 1, 2",
            "load i32, ptr null, ‸algin 4",
            "‸load i32, ptr null\nnext:",
        ];
        check(
            Language::Llvm,
            text,
            &lines,
            expect![[r#"
            call void @print(i32 %‸count)
            call void @print(i32 %‸cuont)
                Change to `%count`
            call void @‸pritn(i32 1)
                Change to `@print`
                Add `declare void @pritn(i32)`
            %r = tail call noundef zeroext i8 @‸g(i8 signext 1, ptr noundef byval(%pair) null, <2 x i32> undef)
                Add `declare zeroext i8 @g(i8 signext, ptr byval(%pair), <2 x i32>)`
            call i32 (ptr, ...) @‸printf(ptr null, i32 1)
                Change to `@print`
                Add `declare i32 @printf(ptr, ...)`
            call i32 @llvm.‸ctpop.i32(i32 1)
            call i32 @llvm.‸ctpp.i32(i32 1)
                Change to `@llvm.ctpop.i32`
            load i32, ptr @‸errno
                Add `@errno = external global i32`
            alloca %‸piar
                Change to `%pair`
            br label %‸dome
                Change to `%done`
                Add the block `%dome`
            br label %‸elsewhere
                Add the block `%elsewhere`
            %x = ‸addd i32 1, 2
                Change to `add`
            load i32, ptr null, ‸algin 4
                Change to `align`
            ‸load i32, ptr null
            next:
                End the block with `br label %next`
        "#]],
        );
    }

    #[test]
    fn rtl() {
        let text = "
extern fn print(value: i64)
fn f(count: i64) {
    …
  done:
}";
        let lines = [
            "count := ‸%g7",
            "call print(‸cuont)",
            "call print(‸valeu: 1)",
            "call ‸exit(count)",
            "count := &‸errno",
            "count := ‸print",
            "‸print(count)",
            "count := ‸sxet.i64(1_i8)",
            "count := mem.i64[count; region ‸heap]",
            "‸total := count",
            "‸half := 0.5",
            "goto ‸dome",
            "count ‸= 1",
            "if count ‸= 1 goto done",
            "count := 1‸;",
            "goto done @‸no_branch_chainig",
            "goto done @‸my.note",
        ];
        check(
            Language::Rtl,
            text,
            &lines,
            expect![[r#"
            count := ‸%g7
            call print(‸cuont)
                Change to `count`
            call print(‸valeu: 1)
                Change to `value`
            call ‸exit(count)
                Add `extern fn exit`
            count := &‸errno
                Add `extern data errno`
            count := ‸print
                Change to `&print`
            ‸print(count)
                Change to `call print`
            count := ‸sxet.i64(1_i8)
                Change to `sext.i64`
            count := mem.i64[count; region ‸heap]
                Add `region heap`
            ‸total := count
                Change to `total: i64`
            ‸half := 0.5
                Change to `half: f64`
            goto ‸dome
                Change to `done`
            count ‸= 1
                Change to `:=`
            if count ‸= 1 goto done
                Change to `==`
            count := 1‸;
                Remove the `;`
            goto done @‸no_branch_chainig
                Change to `@no_branch_chaining`
            goto done @‸my.note
        "#]],
        );
    }

    #[test]
    fn a_declaration_goes_above_the_comment_with_the_files_line_ending() {
        let fixture = Fixture::rtl("\u{feff}// Stops.\r\nfn f() { call ‸abort() }\r\n");
        let edit = fixes(fixture.file(), TextRange::empty(fixture.cursor)).remove(0).edit;
        assert_eq!(
            fixture.edited(&[edit]),
            "\u{feff}extern fn abort\r\n\r\n// Stops.\r\nfn f() { call abort() }\r\n"
        );
    }
}
