//! One file's errors and warnings.

use std::fmt;
use std::io::Write;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Snippet};
use db::{Diagnostic, Severity, Treatment, WarningOptions};
use line_index::{LineIndex, TextSize};
use serde_json::{Value, json};

use super::in_c::{self, Excerpt};
use super::render;

/// People stop reading; JSON has no such limit.
const MAX_SHOWN: usize = 50;

/// A longer range is cut short, since it is likely to be a whole function or initialiser.
const MAX_UNDERLINED_BYTES: usize = 400;

const HOW_TO_REDUCE: &str = "functions compile apart, so this one and what it names make a small reproducer:
`llvm-extract -S --func=NAME FILE.ll -o small.ll` cuts it out of IR, and
`resparc cc -v` shows the clang command that makes IR of C or C++";

#[derive(Debug, Default)]
pub struct Report {
    pub(super) name: String,
    pub(super) text: String,
    /// In the order of the text.
    pub(super) findings: Vec<Finding>,
}

#[derive(Debug)]
pub(super) struct Finding {
    pub diagnostic: Diagnostic,
    /// False for a warning that no option made an error.
    pub is_fatal: bool,
    /// If the input is C, these stand in for the diagnostic's ranges: its place, and then the related ones.
    pub excerpts: Vec<Excerpt>,
    pub notes: Vec<String>,
}

impl Report {
    pub fn new(
        name: String,
        text: &str,
        mut diagnostics: Vec<Diagnostic>,
        options: &WarningOptions,
    ) -> Report {
        if diagnostics.iter().any(Diagnostic::is_warning) {
            diagnostics.sort_by_key(|each| each.range.as_ref().map(|range| range.start));
        }
        let finding = |diagnostic: Diagnostic| {
            let is_bug = diagnostic.is_internal();
            let notes = ["this is a fault in resparc, and not in the input", HOW_TO_REDUCE];
            let notes = notes.into_iter().filter(|_| is_bug).map(String::from).collect();
            Finding { diagnostic, is_fatal: true, excerpts: Vec::new(), notes }.treated(options, None)
        };
        let findings: Vec<_> = diagnostics.into_iter().filter_map(finding).collect();
        Report { name, text: if findings.is_empty() { String::new() } else { text.to_owned() }, findings }
    }

    pub fn is_fatal(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_fatal)
    }

    pub(super) fn has_internal_error(&self) -> bool {
        self.findings.iter().any(|finding| finding.diagnostic.is_internal())
    }

    /// To standard error, in one write, so that the lines of parallel jobs stay whole.
    pub fn print(&self) {
        if !self.findings.is_empty() {
            _ = anstream::stderr().write_all(format!("{self}\n").as_bytes());
        }
    }

    /// A line for each diagnostic.
    pub fn json(&self) -> String {
        let lines = LineIndex::new(&self.text);
        let span = |range: &Range<usize>| pictures::json::span(range, &lines);
        let object = |finding: &Finding| -> Value {
            let Finding { diagnostic, excerpts, .. } = finding;
            let other =
                |file: &str, label: &str, span| json!({ "file": file, "message": label, "span": span });
            let (file, span, related): (_, _, Value) = match excerpts.split_first() {
                Some((own, others)) => {
                    let others = others.iter().map(|each| other(&each.file, each.label, each.span()));
                    (&own.file, Some(own.span()), others.collect())
                }
                None => {
                    let others = diagnostic.related.iter();
                    let others = others.map(|(range, label)| other(&self.name, label, span(range)));
                    (&self.name, diagnostic.range.as_ref().map(span), others.collect())
                }
            };
            json!({
                "file": file,
                "severity": if diagnostic.is_internal() { "internal" } else { finding.level() },
                "code": finding.code(),
                "message": diagnostic.message,
                "span": span,
                "related": related,
            })
        };
        self.findings.iter().map(|finding| format!("{}\n", object(finding))).collect()
    }

    fn paragraph(&self, finding: &Finding, lines: &LineIndex) -> String {
        if !finding.excerpts.is_empty() {
            return in_c::paragraph(finding);
        }
        let level = if finding.is_fatal { Level::ERROR } else { Level::WARNING };
        let group = Group::with_title(level.primary_title(finding.title()));
        let group = match &finding.diagnostic.range {
            Some(range) => group.element(self.snippet(range, &finding.diagnostic, lines)),
            None => group.element(Level::NOTE.message(format!("while compiling `{}`", self.name))),
        };
        render(group.elements(finding.notes.iter().map(|note| Level::NOTE.message(note))))
    }

    fn snippet(
        &self,
        range: &Range<usize>,
        diagnostic: &Diagnostic,
        lines: &LineIndex,
    ) -> Snippet<'_, Annotation<'_>> {
        let range = self.shortened(range);
        let related = diagnostic.related.as_ref().map(|(range, label)| (self.shortened(range), *label));

        // The renderer indexes all the text that it gets, so it gets only the lines that it needs.
        let other = related.as_ref().map_or(&range, |(range, _)| range);
        let first = lines.line_col(TextSize::new(range.start.min(other.start) as u32));
        let start = range.start.min(other.start) - first.col as usize;
        let end = range.end.max(other.end);
        let end = self.text[end..].find('\n').map_or(self.text.len(), |length| end + length + 1);
        let within = |range: Range<usize>| range.start - start..range.end - start;
        Snippet::source(&self.text[start..end])
            .path(&self.name)
            .line_start(first.line as usize + 1)
            .annotation(AnnotationKind::Primary.span(within(range)))
            .annotations(
                related.map(|(range, label)| AnnotationKind::Context.span(within(range)).label(label)),
            )
    }

    fn shortened(&self, range: &Range<usize>) -> Range<usize> {
        range.start..range.end.min(self.text.floor_char_boundary(range.start + MAX_UNDERLINED_BYTES))
    }
}

impl Finding {
    /// `None` for a warning that is turned off.
    pub fn treated(self, options: &WarningOptions, pragma: Option<Treatment>) -> Option<Finding> {
        let Severity::Warning(warning) = self.diagnostic.severity else { return Some(self) };
        let treatment = options.treatment(warning, pragma);
        (treatment != Treatment::Ignore).then(|| Finding { is_fatal: treatment == Treatment::Fail, ..self })
    }

    pub fn level(&self) -> &'static str {
        if self.is_fatal { "error" } else { "warning" }
    }

    /// The message, and for a warning the option that controls it.
    pub fn title(&self) -> String {
        let (message, error) = (&self.diagnostic.message, if self.is_fatal { "error=" } else { "" });
        self.code().map_or_else(|| message.clone(), |code| format!("{message} [-W{error}{code}]"))
    }

    fn code(&self) -> Option<&'static str> {
        if let Severity::Warning(warning) = self.diagnostic.severity { Some(warning.name()) } else { None }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = LineIndex::new(&self.text);
        // Warnings must not crowd out the errors.
        let errors = self.findings.iter().filter(|finding| finding.is_fatal).count().min(MAX_SHOWN);
        let mut room = [MAX_SHOWN - errors, errors];
        let shown = self.findings.iter().filter(|finding| {
            let left = &mut room[usize::from(finding.is_fatal)];
            std::mem::replace(left, left.saturating_sub(1)) > 0
        });
        let mut paragraphs: Vec<_> = shown.map(|finding| self.paragraph(finding, &lines)).collect();
        if let hidden @ 1.. = self.findings.len() - paragraphs.len() {
            paragraphs.push(format!("and {hidden} more; `resparc check --format json` lists them all"));
        }
        f.write_str(&paragraphs.join("\n\n"))
    }
}

impl std::error::Error for Report {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::Status;

    #[test]
    fn an_internal_error_says_how_to_cut_the_input_down() {
        let message = "internal error in `@f` at stage `color`: no register".into();
        let bug = Diagnostic { message, range: Some(12..14), related: None, severity: Severity::Internal };
        let report = Report::new("a.ll".into(), "define void @f() {", vec![bug], &Default::default());
        assert!(report.to_string().contains("llvm-extract -S --func="));
        assert_eq!(Status::of(&report.into()), Status::InternalError);
    }
}
