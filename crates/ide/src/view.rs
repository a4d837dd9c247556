//! One stage of one function, with its lines linked to the source.

use db::{Database, Entry, Language, Stage};
use report::{LifeId, Purpose, Report, TransferKind};
use rustc_hash::FxHashMap;
use syntax::{TextRange, llvm};

use crate::Lines;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// Without its end.
    pub text: String,
    /// The range of the file that it came from, and then each call that that was inlined at.
    pub sources: Vec<TextRange>,
    /// Of an instruction.
    pub loop_depth: u32,
    /// Such as `reload` or `waits 2`.
    pub notes: Vec<String>,
}

/// Fails with the first error that keeps the function from the stage.
pub fn view(db: &Database, lines: &Lines, function: &Entry, stage: Stage) -> Result<View, String> {
    let mut shown = db.lines(function, stage).map_err(|mut faults| match faults.swap_remove(0) {
        db::Diagnostic { range: Some(span), message, .. } => {
            format!("line {}: {message}", lines.number(crate::text_range(&span).start()))
        }
        fault => fault.message,
    })?;
    let report = (stage == Stage::Code).then(|| db.guard(function, db::function_report).ok()?).flatten();
    if let (Some(report), Language::Llvm) = (report, db.language()) {
        link_phi_copies(report, &db.text()[function.outline.range], &mut shown);
    }
    let start = function.outline.range.start();
    Ok(View::new(&shown, report, |line| Vec::from_iter(line.source.map(|source| source + start))))
}

/// For each line of the assembly, its position among the report's instructions.
fn instructions<'a>(report: &'a Report, lines: &'a [db::Line]) -> impl Iterator<Item = Option<usize>> {
    let mut instructions = report.instructions.iter().enumerate().peekable();
    lines.iter().map(move |line| {
        Some(instructions.next_if(|(_, it)| it.text == line.text.trim().replace('\t', " "))?.0)
    })
}

/// A line for each instruction, with no text yet.
fn noted_instructions(report: &Report) -> Vec<Line> {
    let mut lines = vec![Line::default(); report.instructions.len()];
    for each in &report.loops {
        lines[each.header].notes.push(format!("loop of {}", each.turn.len()));
        each.code.iter().cloned().flatten().for_each(|at| lines[at].loop_depth += 1);
        for issue in each.turn.iter().filter(|issue| issue.wait > 0) {
            lines[issue.instruction].notes.push(format!("waits {}", issue.wait));
        }
    }
    for ((line, instruction), _) in
        lines.iter_mut().zip(&report.instructions).zip(report.spill_accesses()).filter(|it| it.1)
    {
        line.notes.push(if instruction.text.starts_with("st") { "spill" } else { "reload" }.into());
    }
    lines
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
    let positions: Vec<_> = instructions(report, lines).collect();
    for (line, position) in lines.iter_mut().zip(positions) {
        let Some(word) = position.map(|position| &report.instructions[position]) else { continue };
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
    /// `report` is the function's, if the lines are its assembly.
    pub(crate) fn new(
        lines: &[db::Line],
        report: Option<&Report>,
        sources: impl Fn(&db::Line) -> Vec<TextRange>,
    ) -> View {
        let noted = report.map(noted_instructions).unwrap_or_default();
        let positions =
            report.iter().flat_map(|report| instructions(report, lines)).chain(std::iter::repeat(None));
        // A string or a piece of inline assembly may bring line ends of its own.
        let split = lines.iter().zip(positions).flat_map(|(line, position)| {
            let whole =
                Line { sources: sources(line), ..position.map(|it| noted[it].clone()).unwrap_or_default() };
            line.text.split(['\n', '\r']).map(move |text| Line { text: text.into(), ..whole.clone() })
        });
        View { lines: split.collect() }
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| commented(&line.text, &line.notes)).collect()
    }

    /// The text, with a comment wherever it turns to another line of the source.
    pub fn annotated(&self, lines: &Lines) -> String {
        let mut previous = None;
        let annotate = |line: &Line| {
            let number = line.sources.first().map(|range| lines.number(range.start()));
            let number = number.filter(|&number| previous.replace(number) != Some(number));
            let notes = number.map(|number| format!("line {number}")).into_iter().chain(line.notes.clone());
            commented(&expand_tabs(&line.text), &notes.collect::<Vec<_>>())
        };
        self.lines.iter().map(annotate).collect()
    }

    /// Of the lines that came from a range of the source, the first in the deepest loop.
    pub fn line_for(&self, range: TextRange) -> Option<usize> {
        let own = self
            .lines
            .iter()
            .enumerate()
            .filter(|(_, it)| it.sources.iter().any(|it| range.contains(it.start())));
        own.min_by_key(|(_, line)| std::cmp::Reverse(line.loop_depth)).map(|(position, _)| position)
    }
}

fn commented(text: &str, notes: &[String]) -> String {
    if notes.is_empty() {
        return format!("{text}\n");
    }
    let padding = 47_usize.saturating_sub(expand_tabs(text).chars().count());
    format!("{text}{:padding$} ! {}\n", "", notes.join(", "))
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
        let shown = view.lines.iter().filter(|line| line.text.trim().starts_with(opcode));
        let links = shown.map(|line| format!("{} <- {}\n", line.text.trim(), &text[line.sources[0]]));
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
        let line = view.lines.iter().find(|line| line.text.contains("mov %g2, %o0")).unwrap();
        assert!(text[line.sources[0]].starts_with("%a =\tphi"));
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
