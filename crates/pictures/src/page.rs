//! One web page with a file's stages side by side, and nothing to fetch.
//!
//! Whatever names a value carries a key: `v3` for a life, and `s3` for a name in the source, by the first value
//! that has it. Each key has a card, which lists the other keys to light up with it. Lines carry their statement.
//! So the script needs to know nothing about compilers.

mod cards;
mod chart;
mod columns;
mod flow;
mod operands;

use std::fmt::{self, Display, Formatter, Write};

use line_index::{LineIndex, TextSize};
use report::{Fate, LifeId, Report, StatementId, ValueId, plain_name};
use rustc_hash::FxHashMap;

/// The columns that are open at first.
const OPEN: [&str; 6] = ["source", "rtl", "dag", "color", "code", "flow"];
const OPEN_FOR_C: [&str; 4] = ["source", "color", "code", "flow"];

pub struct Function {
    /// Its spans count from the start of the source's text.
    pub report: Report,
    pub source: Source,
    /// Those between the source and the code.
    pub columns: Vec<Column>,
    /// Each line of the assembly, and which of the report's instructions it is.
    pub code: Vec<(String, Option<usize>)>,
    /// The optimiser's runs that changed it, in order.
    pub passes: Vec<Pass>,
}

pub struct Source {
    /// The function's.
    pub text: String,
    pub first_line: u32,
    /// In C, one for each of the report's values, which are then variables.
    pub notes: Option<Vec<Note>>,
}

pub struct Note {
    pub hint: String,
    pub story: Vec<String>,
}

pub struct Pass {
    pub name: &'static str,
    pub lines: usize,
    /// As RTL. `None` if it would make the page too large.
    pub text: Option<String>,
}

pub struct Column {
    pub name: &'static str,
    pub lines: Vec<(String, Option<StatementId>)>,
    /// What this stage calls the values.
    pub words: FxHashMap<String, Subject>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Value(ValueId),
    Life(LifeId),
}

/// The column named `wanted` is open too.
pub fn page(title: &str, functions: &[Function], wanted: Option<&str>) -> String {
    let (style, script, title) =
        (include_str!("page/style.css"), include_str!("page/script.js"), Text(title));
    let mut out = format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title} · resparc</title>
<style>{style}</style>
<header><h1>{title}</h1><select id="function" aria-label="Function">"#
    );
    functions.iter().for_each(|function| {
        _ = write!(out, "<option>{}</option>", Text(&plain_name(&function.report.name)))
    });
    out += r#"</select><nav id="stages" aria-label="Stages">"#;
    let stages = functions.iter().take(1).flat_map(|function| &function.columns).map(|column| column.name);
    let passes = functions.iter().any(|function| !function.passes.is_empty()).then_some("passes");
    let is_c = functions.iter().any(|function| function.source.notes.is_some());
    let open = if is_c { &OPEN_FOR_C[..] } else { &OPEN };
    for name in ["source"].into_iter().chain(passes).chain(stages).chain(["code", "flow"]) {
        let state = if open.contains(&name) || wanted == Some(name) { " checked" } else { "" };
        _ = write!(out, r#"<label><input type="checkbox" value="{name}"{state}>{name}</label>"#);
    }
    out += "</nav></header>\n<main id=\"view\"><p class=\"summary\">";
    out += if functions.is_empty() { "The file defines no function." } else { "The stages need JavaScript." };
    out += "</p></main>\n";
    functions.iter().for_each(|function| View::new(function).write(&mut out));
    out + "<script>" + script + "</script>\n</html>\n"
}

struct View<'a> {
    function: &'a Function,
    report: &'a Report,
    text: &'a str,
    lines: LineIndex,
    /// The values that have each name: a cell has one for each assignment.
    namesakes: FxHashMap<&'a str, Vec<ValueId>>,
}

impl<'a> View<'a> {
    fn new(function: &'a Function) -> View<'a> {
        let (report, mut namesakes) = (&function.report, FxHashMap::<_, Vec<_>>::default());
        for (id, value) in report.values.iter().enumerate().filter(|(_, value)| !value.name.is_empty()) {
            namesakes.entry(&*value.name).or_default().push(id);
        }
        let text = &function.source.text;
        View { function, report, text, lines: LineIndex::new(text), namesakes }
    }

    fn write(&self, out: &mut String) {
        _ = write!(
            out,
            r#"<template><p class="summary">{}</p><div class="columns">"#,
            self.report.allocation.summary
        );
        self.columns(out);
        *out += r#"</div><div class="below">"#;
        self.chart(out);
        self.cards(out);
        *out += "</div></template>\n";
    }

    /// The attributes of something that can be clicked.
    fn link(&self, subject: Subject) -> String {
        let life = match subject {
            Subject::Life(life) => Some(life),
            Subject::Value(value) => self.report.values[value].parts.iter().find_map(Fate::life),
        };
        // Steps of the golden angle keep neighbours' hues apart.
        let hue =
            life.map_or(String::new(), |life| format!(r#" style="--hue:{}""#, (210 + life * 137) % 360));
        format!(r#"data-key="{}"{hue}"#, self.key(subject))
    }

    fn key(&self, subject: Subject) -> String {
        match subject {
            Subject::Life(life) => format!("v{life}"),
            Subject::Value(value) => {
                format!(
                    "s{}",
                    self.namesakes.get(&*self.report.values[value].name).map_or(value, |all| all[0])
                )
            }
        }
    }

    /// Counts from one.
    fn line_at(&self, offset: usize) -> u32 {
        self.lines.line_col(TextSize::new(offset as u32)).line + self.function.source.first_line
    }

    fn note(&self, value: ValueId) -> Option<&Note> {
        Some(&self.function.source.notes.as_ref()?[value])
    }

    fn is_c(&self) -> bool {
        self.function.source.notes.is_some()
    }
}

/// Stays text between tags and in a quoted attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            _ if character.is_control() && character != '\t' => write!(f, "{}", character.escape_default()),
            _ => f.write_char(character),
        })
    }
}
