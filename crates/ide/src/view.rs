//! One stage of one function, with its lines linked to the source.

use db::{Database, Entry, Language, Stage};
use report::{LifeId, Purpose, Report, TransferKind};
use rustc_hash::FxHashMap;
use syntax::{TextRange, llvm};

use crate::Lines;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// Each without its end, and with the range of the file that it came from.
    pub lines: Vec<(String, Option<TextRange>)>,
}

/// Fails with the first error that keeps the function from the stage.
pub fn view(db: &Database, lines: &Lines, function: &Entry, stage: Stage) -> Result<View, String> {
    let mut shown = db.lines(function, stage).map_err(|mut faults| match faults.swap_remove(0) {
        db::Diagnostic { range: Some(span), message, .. } => {
            format!("line {}: {message}", lines.number(crate::text_range(&span).start()))
        }
        fault => fault.message,
    })?;
    if (stage, db.language()) == (Stage::Code, Language::Llvm)
        && let Ok(Some(report)) = db.guard(function, db::function_report)
    {
        link_phi_copies(report, &db.text()[function.outline.range], &mut shown);
    }
    let start = function.outline.range.start();
    Ok(View::new(&shown, |line| Some(line.source? + start)))
}

/// A copy has the origin of whichever operation it precedes. One that fills a phi, or moves one aside, is the phi's.
fn link_phi_copies(report: &Report, text: &str, lines: &mut [db::Line]) {
    let phi = |life: LifeId| {
        let values = report.allocation.lives[life].values.iter();
        let mut statements = values.map(|&value| &report.statements[report.values[value].statement].span);
        statements.find(|&span| is_phi(&text[span.clone()])).map(crate::text_range)
    };
    let mut phis = FxHashMap::default();
    for (id, life) in report.allocation.lives.iter().enumerate() {
        for transfer in &life.transfers {
            let phi = match transfer.kind {
                TransferKind::Copy(Purpose::Join(into, _)) => phi(into),
                TransferKind::Copy(Purpose::MakeWay(_)) => phi(id),
                _ => None,
            };
            phis.extend(phi.map(|phi| ((Some(transfer.before), transfer.to.operand()), phi)));
        }
    }
    let mut instructions = report.instructions.iter().peekable();
    for line in lines {
        let Some(word) = instructions.next_if(|word| word.text == line.text.trim().replace('\t', " ")) else {
            continue;
        };
        if let ["mov" | "fmovs" | "fmovd", from, to] = word.text.split(' ').collect::<Vec<_>>()[..]
            && from.starts_with('%')
        {
            line.source = phis.get(&(word.operation, to)).copied().or(line.source);
        }
    }
}

fn is_phi(instruction: &str) -> bool {
    llvm::tokens(instruction).any(|token| token.kind == llvm::SyntaxKind::Phi)
}

impl View {
    pub(crate) fn new(lines: &[db::Line], source: impl Fn(&db::Line) -> Option<TextRange>) -> View {
        // A string or a piece of inline assembly may bring line ends of its own.
        let split = lines.iter().flat_map(|line| {
            let source = source(line);
            line.text.split(['\n', '\r']).map(move |text| (text.to_owned(), source))
        });
        View { lines: split.collect() }
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|(text, _)| [text, "\n"]).collect()
    }

    /// The text, with a comment wherever it turns to another line of the source.
    pub fn annotated(&self, lines: &Lines) -> String {
        let mut previous = None;
        let annotate = |(text, source): &(String, Option<TextRange>)| match source
            .map(|range| lines.number(range.start()))
        {
            Some(number) if previous.replace(number) != Some(number) => {
                format!("{:47} ! line {number}\n", expand_tabs(text))
            }
            _ => expand_tabs(text) + "\n",
        };
        self.lines.iter().map(annotate).collect()
    }

    /// The first line that came from a range of the source.
    pub fn line_for(&self, range: TextRange) -> Option<usize> {
        self.lines.iter().position(|(_, source)| source.is_some_and(|source| range.contains(source.start())))
    }
}

fn expand_tabs(text: &str) -> String {
    let mut columns = text.split('\t');
    let last = columns.next_back().unwrap_or_default();
    columns
        .map(|column| format!("{column:0$}", (column.chars().count() + 1).next_multiple_of(8)))
        .collect::<String>()
        + last
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::Encoding;
    use crate::fixture::database;

    /// Shows the instructions with this opcode, and their sources.
    fn check(language: Language, text: &str, function: &str, opcode: &str, expected: Expect) {
        let (db, lines) = (database(language, text), Lines::new(text, Encoding::Utf8));
        let view = view(&db, &lines, db.function_named(function).unwrap(), Stage::Code).unwrap();
        let shown = view.lines.iter().filter(|(line, _)| line.trim().starts_with(opcode));
        let links = shown.map(|(line, source)| format!("{} <- {}\n", line.trim(), &text[source.unwrap()]));
        expected.assert_eq(&links.collect::<String>());
    }

    #[test]
    fn a_copy_for_a_phi_links_to_the_phi() {
        check(
            Language::Llvm,
            include_str!("../../../testdata/examples/gcd.ll"),
            "gcd",
            "mov",
            expect![[r#"
            mov %g2, %o0 <- %a = phi i64 [ %first, %entry ], [ %b, %step ]
            mov %o1, %g2 <- %b = phi i64 [ %second, %entry ], [ %rest, %step ]
        "#]],
        );
    }

    #[test]
    fn a_phi_may_stand_between_tabs() {
        let text = include_str!("../../../testdata/examples/gcd.ll").replace(" phi ", "\tphi\t");
        let (db, lines) = (database(Language::Llvm, &text), Lines::new(&text, Encoding::Utf8));
        let view = view(&db, &lines, db.function_named("gcd").unwrap(), Stage::Code).unwrap();
        let (_, source) = view.lines.iter().find(|(line, _)| line.contains("mov %g2, %o0")).unwrap();
        assert!(text[source.unwrap()].starts_with("%a =\tphi"));
    }

    #[test]
    fn an_operators_code_links_to_its_use() {
        check(
            Language::Rtl,
            include_str!("../../../testdata/examples/checksum.rtl"),
            "crc32",
            "ldub",
            expect![[r#"
                ldub [%g3+%g1], %g5 <- byte_at(next)
            "#]],
        );
    }
}
