//! From the compiler's types to the protocol's.

use ide::navigation::{Edit, Kind, Signature, Token};
use ide::{Advice, Paragraph, Severity};
use lsp_types::{
    CompletionItemKind, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity,
    DocumentDiagnosticReport, DocumentDiagnosticReportResult, Hover, HoverContents, Location, MarkupContent,
    MarkupKind, NumberOrString, ParameterInformation, ParameterLabel, Position, Range,
    RelatedFullDocumentDiagnosticReport, SemanticToken, SemanticTokens, SignatureHelp, SignatureInformation,
    SymbolKind, TextEdit, Uri, WorkspaceEdit,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use syntax::{Namespace, TextRange, TextSize};

use super::buffer::Buffer;
use super::client::Client;
use super::markdown;
use super::settings::Settings;

pub const TOKEN_TYPES: [&str; 10] = [
    "function",
    "variable",
    "parameter",
    "type",
    "label",
    "namespace",
    "property",
    "macro",
    "decorator",
    "keyword",
];
pub const TOKEN_MODIFIERS: [&str; 3] = ["declaration", "static", "defaultLibrary"];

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
    client: &Client,
    settings: &Settings,
    uri: &Uri,
    buffer: &dyn Buffer,
    found: &[ide::Diagnostic],
) -> Vec<Diagnostic> {
    let wanted: Vec<_> = found.iter().filter(|each| settings.shows_diagnostic(each.severity)).collect();
    let mut diagnostics: Vec<_> = wanted.iter().map(|each| diagnostic(client, uri, buffer, each)).collect();
    // Editors list diagnostics by their lines, so each says where it stands.
    let order = ide::worst_first(&wanted);
    for (rank, &position) in (1..).zip(&order) {
        diagnostics[position].data = Some(json!({ "rank": rank }));
        if order.len() > 1 {
            diagnostics[position].message.insert_str(0, &format!("[{rank}/{}] ", order.len()));
        }
    }
    diagnostics
}

fn diagnostic(client: &Client, uri: &Uri, buffer: &dyn Buffer, diagnostic: &ide::Diagnostic) -> Diagnostic {
    let (severity, code) = match diagnostic.severity {
        Severity::Error => (DiagnosticSeverity::ERROR, None),
        Severity::Warning(warning) => (DiagnosticSeverity::WARNING, Some(warning.name())),
        Severity::Notice => (DiagnosticSeverity::WARNING, None),
        Severity::Caveat => (DiagnosticSeverity::INFORMATION, Some("other-build")),
        Severity::Advice(kind @ Advice::LibraryCall) => (DiagnosticSeverity::HINT, Some(kind.code())),
        // VS Code's Problems panel leaves hints out.
        Severity::Advice(kind) => (DiagnosticSeverity::INFORMATION, Some(kind.code())),
    };
    let related = diagnostic.related.filter(|_| client.takes_related_information());
    let related = related.map(|(place, label)| DiagnosticRelatedInformation {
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
    let (kind, render): (_, fn(Paragraph) -> String) = if client.prefers_markdown() {
        (MarkupKind::Markdown, markdown::paragraph)
    } else {
        (MarkupKind::PlainText, plain_text)
    };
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

pub fn workspace_edit(uri: &Uri, buffer: &dyn Buffer, edits: Vec<Edit>) -> WorkspaceEdit {
    let edits = edits.into_iter().map(|edit| TextEdit::new(range(buffer, edit.range), edit.text));
    WorkspaceEdit::new([(uri.clone(), edits.collect())].into())
}

pub fn signature_help(Signature { label, parameters, .. }: Signature, active: usize) -> SignatureHelp {
    // Offsets, since two parameters may be written alike. Clients count these in UTF-16.
    let units = |end: usize| label[..end].encode_utf16().count() as u32;
    let parameters = parameters.iter().map(|range| ParameterInformation {
        label: ParameterLabel::LabelOffsets([units(range.start), units(range.end)]),
        documentation: None,
    });
    let parameters = Some(parameters.collect());
    SignatureHelp {
        signatures: vec![SignatureInformation {
            label,
            documentation: None,
            parameters,
            active_parameter: None,
        }],
        active_signature: Some(0),
        active_parameter: Some(active as u32),
    }
}

/// Only kinds from the protocol's first version, which every client knows.
pub fn icons(kind: Kind) -> (SymbolKind, CompletionItemKind) {
    match kind {
        Kind::Function | Kind::BuiltIn | Kind::Global(Namespace::Operator) => {
            (SymbolKind::FUNCTION, CompletionItemKind::FUNCTION)
        }
        Kind::Global(Namespace::Symbol) | Kind::Parameter | Kind::Value => {
            (SymbolKind::VARIABLE, CompletionItemKind::VARIABLE)
        }
        Kind::Global(Namespace::Type) => (SymbolKind::CLASS, CompletionItemKind::CLASS),
        Kind::Global(Namespace::Comdat | Namespace::Region) => {
            (SymbolKind::NAMESPACE, CompletionItemKind::MODULE)
        }
        Kind::Global(Namespace::AttributeGroup | Namespace::Metadata | Namespace::Annotation) => {
            (SymbolKind::PROPERTY, CompletionItemKind::PROPERTY)
        }
        Kind::Register => (SymbolKind::CONSTANT, CompletionItemKind::VALUE),
        Kind::Label => (SymbolKind::CONSTANT, CompletionItemKind::REFERENCE),
        Kind::Keyword => (SymbolKind::CONSTANT, CompletionItemKind::KEYWORD),
    }
}

pub fn semantic_tokens(buffer: &dyn Buffer, tokens: Vec<Token>) -> SemanticTokens {
    let mut previous = Position::default();
    let tokens = tokens.into_iter().map(|token| {
        let Range { start, end } = range(buffer, token.range);
        let last = std::mem::replace(&mut previous, start);
        let is_static = token.kind == Kind::Global(Namespace::Symbol);
        let is_built_in = matches!(token.kind, Kind::BuiltIn | Kind::Register);
        SemanticToken {
            delta_line: start.line - last.line,
            delta_start: start.character - if start.line == last.line { last.character } else { 0 },
            length: end.character - start.character,
            token_type: token_type(token.kind),
            token_modifiers_bitset: u32::from(token.is_definition)
                | u32::from(is_static) << 1
                | u32::from(is_built_in) << 2,
        }
    });
    SemanticTokens { result_id: None, data: tokens.collect() }
}

/// A position in [`TOKEN_TYPES`].
fn token_type(kind: Kind) -> u32 {
    match kind {
        Kind::Function | Kind::BuiltIn => 0,
        Kind::Global(Namespace::Symbol) | Kind::Value | Kind::Register => 1,
        Kind::Parameter => 2,
        Kind::Global(Namespace::Type) => 3,
        Kind::Label => 4,
        Kind::Global(Namespace::Comdat | Namespace::Region) => 5,
        Kind::Global(Namespace::AttributeGroup | Namespace::Metadata) => 6,
        Kind::Global(Namespace::Operator) => 7,
        Kind::Global(Namespace::Annotation) => 8,
        Kind::Keyword => 9,
    }
}
