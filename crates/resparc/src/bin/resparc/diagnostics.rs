//! Diagnostics, for people and for programs.

use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use db::Diagnostic;
use line_index::{LineIndex, TextSize};
use serde_json::{Value, json};

/// People stop reading; JSON has no such limit.
const MAX_SHOWN: usize = 50;

/// A longer range is cut short, since it is likely to be a whole function or initialiser.
const MAX_UNDERLINED_BYTES: usize = 400;

const HOW_TO_REDUCE: &str = "functions compile apart, so this one and what it names make a small reproducer:
`llvm-extract -S --func=NAME FILE.ll -o small.ll` cuts it out of IR, and
`resparc cc -v` shows the clang command that makes IR of C or C++";

/// What the process exits with, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    Refused = 1,
    InternalError = 70,
}

impl Status {
    pub fn of(error: &anyhow::Error) -> Status {
        let diagnostics = error.downcast_ref().map_or(&[][..], |rejected: &Rejected| &rejected.diagnostics);
        if diagnostics.iter().any(|each| each.is_internal) { Status::InternalError } else { Status::Refused }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        (status as u8).into()
    }
}

pub fn failure(error: &anyhow::Error) {
    let text = match error.downcast_ref::<Rejected>() {
        Some(rejected) => rejected.to_string(),
        None => render(Group::with_title(Level::ERROR.primary_title(format!("{error:#}")))),
    };
    _ = writeln!(anstream::stderr(), "{text}");
}

/// A line for each diagnostic.
pub fn json(file: &Path, error: &anyhow::Error) -> String {
    error.downcast_ref().map(Rejected::json).unwrap_or_else(|| {
        let whole_file = Diagnostic::placeless(format!("{error:#}"));
        Rejected::new(file.display().to_string(), "", vec![whole_file]).json()
    })
}

pub fn warning(message: &str) {
    _ = writeln!(anstream::stderr(), "{}", render(Group::with_title(Level::WARNING.primary_title(message))));
}

/// Goes on after a failure, so that every file gets its diagnostics. The last one is the caller's to report.
pub fn all<T>(results: impl Iterator<Item = anyhow::Result<T>>) -> anyhow::Result<Vec<T>> {
    let (mut values, mut failure) = (Vec::new(), None);
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => _ = failure.replace(error).map(|earlier| self::failure(&earlier)),
        }
    }
    failure.map_or(Ok(values), Err)
}

/// A file and its faults.
#[derive(Debug)]
pub struct Rejected {
    name: String,
    text: String,
    diagnostics: Vec<Diagnostic>,
}

impl Rejected {
    pub fn new(name: String, text: &str, diagnostics: Vec<Diagnostic>) -> Rejected {
        Rejected { name, text: text.to_owned(), diagnostics }
    }

    fn json(&self) -> String {
        let lines = LineIndex::new(&self.text);
        let span = |range: &Range<usize>| pictures::json::span(range, &lines);
        let object = |diagnostic: &Diagnostic| -> Value {
            let related = diagnostic.related.iter();
            let related = related.map(|(range, label)| json!({ "message": label, "span": span(range) }));
            json!({
                "file": self.name,
                "severity": if diagnostic.is_internal { "internal" } else { "error" },
                "message": diagnostic.message,
                "span": diagnostic.range.as_ref().map(span),
                "related": related.collect::<Value>(),
            })
        };
        self.diagnostics.iter().map(|diagnostic| format!("{}\n", object(diagnostic))).collect()
    }

    fn group<'a>(&'a self, diagnostic: &'a Diagnostic, lines: &LineIndex) -> Group<'a> {
        let mut group = Group::with_title(Level::ERROR.primary_title(&diagnostic.message));
        let Some(range) = &diagnostic.range else {
            return group.element(Level::NOTE.message(format!("while compiling `{}`", self.name)));
        };
        let range = self.shortened(range);
        let related = diagnostic.related.as_ref().map(|(range, label)| (self.shortened(range), *label));

        // The renderer indexes all the text that it gets, so it gets only the lines that it needs.
        let other = related.as_ref().map_or(&range, |(range, _)| range);
        let first = lines.line_col(TextSize::new(range.start.min(other.start) as u32));
        let start = range.start.min(other.start) - first.col as usize;
        let end = range.end.max(other.end);
        let end = self.text[end..].find('\n').map_or(self.text.len(), |length| end + length + 1);
        let within = |range: Range<usize>| range.start - start..range.end - start;
        let snippet = Snippet::source(&self.text[start..end])
            .path(&self.name)
            .line_start(first.line as usize + 1)
            .annotation(AnnotationKind::Primary.span(within(range)))
            .annotations(
                related.map(|(range, label)| AnnotationKind::Context.span(within(range)).label(label)),
            );
        group = group.element(snippet);
        if diagnostic.is_internal {
            group = group.element(Level::NOTE.message("this is a fault in resparc, and not in the input"));
            group = group.element(Level::HELP.message(HOW_TO_REDUCE));
        }
        group
    }

    fn shortened(&self, range: &Range<usize>) -> Range<usize> {
        range.start..range.end.min(self.text.floor_char_boundary(range.start + MAX_UNDERLINED_BYTES))
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = LineIndex::new(&self.text);
        let shown = self.diagnostics.iter().take(MAX_SHOWN);
        let mut paragraphs: Vec<_> = shown.map(|diagnostic| render(self.group(diagnostic, &lines))).collect();
        if let hidden @ 1.. = self.diagnostics.len() - paragraphs.len() {
            paragraphs.push(format!("and {hidden} more; `resparc check --format json` lists them all"));
        }
        f.write_str(&paragraphs.join("\n\n"))
    }
}

impl std::error::Error for Rejected {}

fn render(group: Group) -> String {
    Renderer::styled().render(&[group])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_internal_error_says_how_to_cut_the_input_down() {
        let message = "internal error in `@f` at stage `color`: no register".into();
        let bug = Diagnostic { message, range: Some(12..14), related: None, is_internal: true };
        let rejected = Rejected::new("a.ll".into(), "define void @f() {", vec![bug]);
        assert!(rejected.to_string().contains("llvm-extract -S --func="));
        assert_eq!(Status::of(&rejected.into()), Status::InternalError);
    }
}
