//! Tests that look like the feature: a source text, with carets under what it marks.

use db::{Database, Language, Options, Retention};
use expect_test::Expect;
use syntax::{TextRange, TextSize};

use crate::{Diagnostic, Encoding, Hint, Hover, Lines, Paragraph};

pub fn database(language: Language, text: &str) -> Database {
    let mut db = Database::new(Options { language, ..Options::default() }, Retention::ForEdits);
    db.set_text(text.to_owned());
    db
}

/// The expectation is its own input: the lines of carets are taken out, and made again from `marks`.
pub fn check_marks(
    language: Language,
    fixture: Expect,
    marks: impl Fn(&Database) -> Vec<(TextRange, String)>,
) {
    check_text_marks(fixture, |text| marks(&database(language, text)));
}

pub fn check_text_marks(fixture: Expect, marks: impl Fn(&str) -> Vec<(TextRange, String)>) {
    let written = fixture.data().trim_start_matches('\n').trim_end();
    let indent = written.len() - written.trim_start().len();
    let source = written.lines().filter(|line| !line.trim_start().starts_with('^'));
    let text: String = source.flat_map(|line| [line.get(indent..).unwrap_or_default(), "\n"]).collect();
    let (marks, lines) = (marks(&text), Lines::new(&text, Encoding::Utf8));

    let mut marked = String::new();
    for (number, line) in (0..).zip(text.lines()) {
        marked += &format!("{line}\n");
        for (range, label) in &marks {
            let start = lines.position(&text, range.start());
            if start.line == number {
                let (gap, width) = (start.column as usize, usize::from(range.len()));
                marked += &format!("{:gap$}{} {label}\n", "", "^".repeat(width.min(line.len() - gap).max(1)));
            }
        }
    }
    fixture.assert_eq(&marked);
}

/// Each under the last letter of its name.
pub fn hint_marks(hints: Vec<Hint>) -> Vec<(TextRange, String)> {
    let mark = |hint: Hint| {
        let last = TextRange::new(hint.offset - TextSize::new(1), hint.offset);
        (last, format!("{} ({:?})", hint.label, hint.kind))
    };
    hints.into_iter().map(mark).collect()
}

pub fn diagnostic_marks(diagnostics: Vec<Diagnostic>) -> Vec<(TextRange, String)> {
    let marks = diagnostics.into_iter().flat_map(|each| {
        let related = each.related.map(|(range, label)| (range, label.to_owned()));
        [(each.range, format!("{:?}: {}", each.severity, each.message))].into_iter().chain(related)
    });
    marks.collect()
}

pub fn hover_text(text: &str, hover: &Hover) -> String {
    let paragraphs = hover.paragraphs.iter().map(|paragraph| match paragraph {
        Paragraph::Heading(text) | Paragraph::Text(text) => format!("{text}\n"),
        Paragraph::List(lines) | Paragraph::Assembly(lines) => format!("  {}\n", lines.join("\n  ")),
    });
    format!("on `{}`\n{}", &text[hover.range], paragraphs.collect::<String>())
}

/// Doubles survive no call, so this spills in a few lines.
pub const SPILLING: &str = "declare double @weigh(i64)
define double @total(i64 %count, double %scale) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %after, %loop ]
  %weight = call double @weigh(i64 %i)
  %scaled = fmul double %weight, %scale
  %after = add i64 %i, 1
  %again = icmp ult i64 %after, %count
  br i1 %again, label %loop, label %done
done:
  ret double %scaled
}
";
