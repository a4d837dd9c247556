//! The stages' text, with each word that names a value made a link.

use std::fmt::Write;

use report::{StatementId, counted};

use super::operands::Operands;
use super::{Pass, Subject, Text, View};

impl View<'_> {
    pub(super) fn columns(&self, out: &mut String) {
        column(out, "source", |out| self.source(out));
        if !self.function.passes.is_empty() {
            column(out, "passes", |out| self.passes(out));
        }
        for stage in &self.function.columns {
            column(out, stage.name, |out| {
                for (text, statement) in &stage.lines {
                    line(out, *statement, |out| {
                        self.linked(out, text, word_length, |word, _| stage.words.get(word).copied())
                    });
                }
            });
        }
        column(out, "code", |out| self.code(out));
        column(out, "flow", |out| self.flow(out));
    }

    fn passes(&self, out: &mut String) {
        let mut before = None;
        for Pass { name, lines, text } in &self.function.passes {
            let change =
                before.replace(*lines).map(|before| format!(" ({:+})", *lines as i64 - before as i64));
            let text = Text(text.as_deref().unwrap_or("`resparc show --after` prints it."));
            let size = counted(*lines, "line") + &change.unwrap_or_default();
            _ = write!(
                out,
                "<details><summary>{name} <small>{size}</small></summary><pre>{text}</pre></details>"
            );
        }
    }

    fn source(&self, out: &mut String) {
        let report = self.report;
        let mut statements: Vec<_> = report.statements.iter().map(|each| each.span.start).zip(0..).collect();
        statements.sort_unstable();
        let mut values: Vec<_> = report.values.iter().enumerate().filter(|(_, it)| it.span.end > 0).collect();
        values.sort_by_key(|(_, value)| value.span.end);
        let (mut statements, mut values) = (&statements[..], values.into_iter().peekable());
        let named = |word: &str, _| self.namesakes.get(word).map(|all| Subject::Value(all[0]));
        let length = if self.is_c() { name_length } else { word_length };

        let mut start = report.span.start;
        for (text, number) in self.text[report.span.clone()].split_inclusive('\n').zip(self.line_at(start)..)
        {
            let (next, end) = (start + text.len(), start + text.trim_end().len());
            let own = statements.split_off(..statements.partition_point(|&(first, _)| first < next));
            line(out, own.and_then(|own| Some(own.first()?.1)), |out| {
                _ = write!(out, r#"<i data-text="{number}"></i>"#);
                while let Some((id, value)) = values.next_if(|(_, value)| value.span.end <= end) {
                    let after = value.span.end.max(start);
                    self.linked(out, &self.text[start..after], length, named);
                    let hint = self.note(id).map_or_else(|| report.hint(value), |note| note.hint.clone());
                    let link = self.link(Subject::Value(id));
                    _ = write!(out, r#"<ins {link} data-text="{}"></ins>"#, Text(&hint));
                    start = after;
                }
                self.linked(out, &self.text[start..end], length, named);
            });
            start = next;
        }
    }

    fn code(&self, out: &mut String) {
        let operands = Operands::new(self.report);
        for (text, instruction) in &self.function.code {
            let statement = instruction.map(|index| self.report.instructions[index].statement);
            let text = match text.trim_start().split_once('\t') {
                Some((mnemonic, rest)) => format!("  {mnemonic:7} {rest}"),
                None => text.replace('\t', "  "),
            };
            let life = |word: &str, is_last| operands.life((*instruction)?, word, is_last).map(Subject::Life);
            line(out, statement, |out| self.linked(out, &text, word_length, life));
        }
    }

    /// `subject` is asked about each word, and told whether it ends the text.
    fn linked(
        &self,
        out: &mut String,
        mut text: &str,
        length: fn(&str) -> usize,
        subject: impl Fn(&str, bool) -> Option<Subject>,
    ) {
        while !text.is_empty() {
            let (word, rest) = text.split_at(length(text));
            _ = match subject(word, rest.is_empty()) {
                Some(subject) => write!(out, "<a {}>{}</a>", self.link(subject), Text(word)),
                None => write!(out, "{}", Text(word)),
            };
            text = rest;
        }
    }
}

fn column(out: &mut String, name: &str, lines: impl FnOnce(&mut String)) {
    _ = write!(out, r#"<section data-stage="{name}"><h2>{name}</h2><div class="scroll"><div class="lines">"#);
    lines(out);
    *out += "</div></div></section>";
}

fn line(out: &mut String, statement: Option<StatementId>, contents: impl FnOnce(&mut String)) {
    _ = match statement {
        Some(statement) => write!(out, r#"<p data-statement="{statement}">"#),
        None => write!(out, "<p>"),
    };
    contents(out);
    *out += "</p>";
}

/// In C: a name, a member with what selects it, or else one character.
fn name_length(text: &str) -> usize {
    let name = text.strip_prefix("->").or(text.strip_prefix('.')).unwrap_or(text);
    let rest =
        name.trim_start_matches(|character: char| character.is_alphanumeric() || "_$".contains(character));
    (text.len() - rest.len()).max(text.ceil_char_boundary(1))
}

/// A name with its sigil, a string, a place in the frame, or else one character.
fn word_length(text: &str) -> usize {
    if (text.starts_with("[%fp") || text.starts_with("[%sp"))
        && let Some(last) = text.bytes().take(16).position(|byte| byte == b']')
        && text[..last].ends_with(|character: char| character.is_ascii_digit())
        && !text[2..last].contains('%')
    {
        return last + 1;
    }
    let name = text.strip_prefix(['%', '@', '&']).unwrap_or(text);
    let is_part = |c: char| c.is_alphanumeric() || "_.$".contains(c) || c == '-' && text.starts_with('%');
    let length = match name.strip_prefix('"') {
        Some(string) => string.find('"').map_or(0, |length| length + 2),
        None => name.find(|character| !is_part(character)).unwrap_or(name.len()),
    };
    (text.len() - name.len() + length).max(text.ceil_char_boundary(1))
}
