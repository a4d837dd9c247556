//! From the compiler's types to the protocol's.

use ide::{Advice, Paragraph, Severity};
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DocumentDiagnosticReport,
    DocumentDiagnosticReportResult, Hover, HoverContents, Location, MarkupContent, MarkupKind,
    NumberOrString, Position, Range, RelatedFullDocumentDiagnosticReport, Uri,
};
use serde::{Deserialize, Serialize};
use syntax::{TextRange, TextSize};

use super::client::Client;
use super::document::Buffer;
use super::settings::Settings;

pub fn position(buffer: &dyn Buffer, offset: TextSize) -> Position {
    let ide::Position { line, column } = buffer.lines().position(buffer.text(), offset);
    Position::new(line, column)
}

pub fn range(buffer: &dyn Buffer, range: TextRange) -> Range {
    Range::new(position(buffer, range.start()), position(buffer, range.end()))
}

/// The fields that the server uses. The whole type is eight times as large, and a file has many hints.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InlayHint {
    position: Position,
    label: Box<str>,
    padding_left: bool,
}

pub fn inlay_hints(settings: &Settings, buffer: &dyn Buffer, hints: Vec<ide::Hint>) -> Vec<InlayHint> {
    let wanted = hints.into_iter().filter(|hint| settings.shows_hint(hint.kind));
    wanted
        .map(|hint| InlayHint {
            position: position(buffer, hint.offset),
            label: hint.label,
            padding_left: true,
        })
        .collect()
}

pub fn diagnostic_report(diagnostics: Vec<Diagnostic>) -> DocumentDiagnosticReportResult {
    let mut report = RelatedFullDocumentDiagnosticReport::default();
    report.full_document_diagnostic_report.items = diagnostics;
    DocumentDiagnosticReport::Full(report).into()
}

pub fn diagnostics(
    settings: &Settings,
    uri: &Uri,
    buffer: &dyn Buffer,
    found: &[ide::Diagnostic],
) -> Vec<Diagnostic> {
    let wanted = found.iter().filter(|each| settings.shows_diagnostic(each.severity));
    wanted.map(|each| diagnostic(uri, buffer, each)).collect()
}

fn diagnostic(uri: &Uri, buffer: &dyn Buffer, diagnostic: &ide::Diagnostic) -> Diagnostic {
    let (severity, code) = match diagnostic.severity {
        Severity::Error => (DiagnosticSeverity::ERROR, None),
        Severity::Notice => (DiagnosticSeverity::WARNING, None),
        Severity::Advice(Advice::SpillInLoop) => (DiagnosticSeverity::HINT, Some("spill-in-loop")),
        Severity::Advice(Advice::LargeFrame) => (DiagnosticSeverity::HINT, Some("large-frame")),
        Severity::Advice(Advice::LibraryCall) => (DiagnosticSeverity::HINT, Some("library-call")),
    };
    let related = diagnostic.related.map(|(place, label)| DiagnosticRelatedInformation {
        location: Location::new(uri.clone(), range(buffer, place)),
        message: label.into(),
    });
    Diagnostic {
        range: range(buffer, diagnostic.range),
        severity: Some(severity),
        code: code.map(|code| NumberOrString::String(code.into())),
        source: Some("resparc".into()),
        message: diagnostic.message.clone(),
        related_information: related.map(|related| vec![related]),
        ..Diagnostic::default()
    }
}

pub fn hover(client: &Client, buffer: &dyn Buffer, hover: ide::Hover) -> Hover {
    let has_markdown = client.offers("/textDocument/hover/contentFormat", "markdown");
    let kind = if has_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    let render = if kind == MarkupKind::Markdown { markdown } else { plain_text };
    let value = hover.paragraphs.into_iter().map(render).collect::<Vec<_>>().join("\n\n");
    Hover {
        contents: HoverContents::Markup(MarkupContent { kind, value }),
        range: Some(range(buffer, hover.range)),
    }
}

fn plain_text(paragraph: Paragraph) -> String {
    match paragraph {
        Paragraph::Heading(text) | Paragraph::Text(text) => text,
        Paragraph::List(lines) | Paragraph::Assembly(lines) => lines.join("\n"),
    }
}

fn markdown(paragraph: Paragraph) -> String {
    match paragraph {
        Paragraph::Heading(text) => fenced("text", &text),
        Paragraph::Text(text) => escaped(&text),
        Paragraph::List(items) => {
            items.iter().map(|item| format!("- {}", escaped(item))).collect::<Vec<_>>().join("\n")
        }
        Paragraph::Assembly(lines) => fenced("asm", &lines.join("\n")),
    }
}

/// The fence is longer than any run of backticks in the text.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|each| each != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// Puts each word that Markdown might read as markup in a code span. Editors in terminals would show backslashes.
fn escaped(text: &str) -> String {
    let word = |word: &str| {
        let core = word.trim_end_matches(['.', ',', ':']);
        if core.chars().all(|each| each.is_alphanumeric() || each == '\'') {
            return word.to_owned();
        }
        let longest = core.split(|each| each != '`').map(str::len).max().unwrap_or_default();
        let (ticks, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
        format!("{ticks}{gap}{core}{gap}{ticks}{}", &word[core.len()..])
    };
    text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}
