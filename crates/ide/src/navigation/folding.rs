//! What can be folded: items, blocks, runs of similar one-line items, and comments between items.

use syntax::{Item, ItemKind, TextRange, TextSize, view};

use super::{File, LINE_ENDS};

/// It spans lines, and ends before a closing brace that has a line to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub range: TextRange,
    pub is_comment: bool,
}

/// In the order of their starts.
pub fn folds(file: File<'_>) -> Vec<Fold> {
    let spans_lines = |range: TextRange| file.text[range].contains(LINE_ENDS);
    let mut code = Vec::new();
    let is_alike = |one: &Item, next: &Item| {
        one.kind.namespace() == next.kind.namespace()
            && file.item_kind(one) == file.item_kind(next)
            && !spans_lines(one.range)
            && !spans_lines(next.range)
    };
    for run in file.items.chunk_by(is_alike) {
        code.push(run[0].range.cover(run[run.len() - 1].range));
    }
    for item in file.items.iter().filter(|item| item.kind == ItemKind::Function) {
        let function = view::Item::parse_skeleton(file.language, file.text, *item);
        code.extend(function.nested_braces());
        code.extend(
            function.blocks().into_iter().filter(|block| block.label.is_some()).map(|block| block.range),
        );
    }

    let code =
        code.into_iter().map(|range| Fold { range: without_closing_line(file, range), is_comment: false });
    let comments = comment_runs(file).into_iter().map(|range| Fold { range, is_comment: true });
    let mut folds: Vec<_> = code.chain(comments).filter(|fold| spans_lines(fold.range)).collect();
    folds.sort_by_key(|fold| fold.range.start());
    folds
}

fn comment_runs(file: File<'_>) -> Vec<TextRange> {
    let starts = [TextSize::new(0)].into_iter().chain(file.items.iter().map(|item| item.range.end()));
    let ends = file.items.iter().map(|item| item.range.start()).chain([file.whole().end()]);
    let mut runs = Vec::new();
    for (start, end) in starts.zip(ends) {
        // The first line of a gap is the end of an item's.
        let gap: Vec<_> =
            lines(file, TextRange::new(start, end)).skip(usize::from(start > 0.into())).collect();
        let paragraphs = gap.split(|&line| file.text[line].trim().is_empty());
        runs.extend(paragraphs.filter_map(|lines| Some(trimmed(file, lines.first()?.cover(*lines.last()?)))));
    }
    runs
}

/// Each with its end.
fn lines(file: File<'_>, mut rest: TextRange) -> impl Iterator<Item = TextRange> {
    std::iter::from_fn(move || {
        let text = Some(&file.text[rest]).filter(|text| !text.is_empty())?;
        let length = match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
            Some(end) => end + if text[end..].starts_with("\r\n") { 2 } else { 1 },
            None => text.len(),
        };
        let line = TextRange::at(rest.start(), TextSize::of(&text[..length]));
        rest = TextRange::new(line.end(), rest.end());
        Some(line)
    })
}

fn without_closing_line(file: File<'_>, range: TextRange) -> TextRange {
    let inside = file.text[range].strip_suffix('}').map(|inside| inside.trim_end_matches([' ', '\t']));
    let inside = inside.filter(|inside| inside.ends_with(LINE_ENDS));
    inside.map_or(range, |inside| trimmed(file, TextRange::at(range.start(), TextSize::of(inside))))
}

fn trimmed(file: File<'_>, range: TextRange) -> TextRange {
    TextRange::at(range.start(), TextSize::of(file.text[range].trim_ascii_end()))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::navigation::fixture::Fixture;

    fn check(fixture: Fixture, expected: Expect) {
        let describe = |fold: Fold| {
            let lines: Vec<_> = fixture.text[fold.range].lines().map(str::trim).collect();
            let kind = if fold.is_comment { "comment" } else { "code" };
            format!("{kind}: {} … {}\n", lines[0], lines[lines.len() - 1])
        };
        expected.assert_eq(&folds(fixture.file()).into_iter().map(describe).collect::<String>());
    }

    #[test]
    fn llvm() {
        let text = "
; one
; two

; alone
define void @f() {
entry:
  br label %1

1:
  ret void
}
declare void @g()
!0 = !{}
!1 = !DIFile()";
        check(
            Fixture::llvm(text),
            expect![[r#"
            comment: ; one … ; two
            code: define void @f() { … ret void
            code: entry: … br label %1
            code: 1: … ret void
            code: !0 = !{} … !1 = !DIFile()
        "#]],
        );
    }

    #[test]
    fn any_line_end_folds_alike() {
        let text = "; one\n; two\ndefine void @f() {\nentry:\n  ret void\n}";
        for end in ["\n", "\r\n", "\r"] {
            let fixture = Fixture::llvm(&text.replace('\n', end));
            let folded =
                folds(fixture.file()).into_iter().map(|fold| fixture.text[fold.range].replace(end, "|"));
            assert_eq!(
                folded.collect::<Vec<_>>(),
                ["; one|; two", "define void @f() {|entry:|  ret void", "entry:|  ret void"]
            );
        }
    }

    #[test]
    fn rtl() {
        let text = "
fn f(n: i64) {
  again:
    if n == 0 {
        return
    } else {
        n := n - 1
    }
    goto again
  done:
}";
        check(
            Fixture::rtl(text),
            expect![[r#"
            code: fn f(n: i64) { … done:
            code: again: … goto again
            code: { … return
            code: { … n := n - 1
        "#]],
        );
    }
}
