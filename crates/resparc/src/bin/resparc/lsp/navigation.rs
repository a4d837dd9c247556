//! The requests that [`ide::navigation`] answers.

use ide::navigation::{self, Edit, File, Kind, Role, Symbol};
use lsp_types::request::{
    Completion, DocumentHighlightRequest, DocumentSymbolRequest, FoldingRangeRequest, GotoDefinition,
    PrepareRenameRequest, References, Rename, SemanticTokensFullRequest, SemanticTokensRangeRequest,
    WorkspaceSymbolRequest,
};
use lsp_types::{self as lsp, CompletionItemKind, SymbolKind, TextDocumentPositionParams, Uri};
use serde_json::{Value, json};
use syntax::{TextRange, TextSize};

use super::client::Client;
use super::dispatch::{Answer, Dispatch, Failure, failed};
use super::document::Document;
use super::sweep::{CHUNK_BYTES, Sweep};
use super::{Server, from_proto, to_proto};

const TOKEN_TYPES: [&str; 10] = [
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
const TOKEN_MODIFIERS: [&str; 3] = ["declaration", "static", "defaultLibrary"];

pub fn route(dispatch: &mut Dispatch) {
    dispatch
        .on::<GotoDefinition>(definition)
        .on::<References>(references)
        .on::<DocumentHighlightRequest>(highlights)
        .on::<PrepareRenameRequest>(prepare_rename)
        .on::<Rename>(rename)
        .on::<DocumentSymbolRequest>(document_symbols)
        .on::<WorkspaceSymbolRequest>(workspace_symbols)
        .on::<Completion>(completion)
        .on::<SemanticTokensFullRequest>(all_tokens)
        .on::<SemanticTokensRangeRequest>(tokens_in_range)
        .on::<FoldingRangeRequest>(folds);
}

pub fn announce(client: &Client, capabilities: &mut Value) {
    for feature in
        ["definition", "references", "documentHighlight", "documentSymbol", "workspaceSymbol", "foldingRange"]
    {
        capabilities[format!("{feature}Provider")] = json!(true);
    }
    let can_prepare = client.can("/textDocument/rename/prepareSupport");
    capabilities["renameProvider"] =
        if can_prepare { json!({ "prepareProvider": true }) } else { json!(true) };
    capabilities["completionProvider"] = json!({ "triggerCharacters": ["%", "@", "!", "#", "$", "&", "."] });
    let legend = json!({ "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS });
    capabilities["semanticTokensProvider"] = json!({ "legend": legend, "full": true, "range": true });
}

fn locate<'a>(
    server: &'a Server,
    place: &TextDocumentPositionParams,
) -> Answer<(&'a Document, File<'a>, TextSize)> {
    let document = server.document(&place.text_document.uri)?;
    Ok((document, File::of(&document.db), from_proto::offset(document, place.position)))
}

fn location(uri: &Uri, document: &Document, range: TextRange) -> lsp::Location {
    lsp::Location::new(uri.clone(), to_proto::range(document, range))
}

fn definition(
    server: &mut Server,
    params: lsp::GotoDefinitionParams,
) -> Answer<Option<lsp::GotoDefinitionResponse>> {
    let place = params.text_document_position_params;
    let (document, file, at) = locate(server, &place)?;
    Ok(navigation::definition(file, at)
        .map(|range| location(&place.text_document.uri, document, range).into()))
}

fn references(server: &mut Server, params: lsp::ReferenceParams) -> Answer<Option<Vec<lsp::Location>>> {
    let place = params.text_document_position;
    let (document, file, at) = locate(server, &place)?;
    let mut references = navigation::references(file, at);
    references.retain(|reference| params.context.include_declaration || reference.role != Role::Definition);
    Ok(Some(references.iter().map(|each| location(&place.text_document.uri, document, each.range)).collect()))
}

fn highlights(
    server: &mut Server,
    params: lsp::DocumentHighlightParams,
) -> Answer<Option<Vec<lsp::DocumentHighlight>>> {
    let (document, file, at) = locate(server, &params.text_document_position_params)?;
    let highlights = navigation::highlights(file, at).into_iter().map(|highlight| {
        let kind = match highlight.role {
            Role::Definition | Role::Write => lsp::DocumentHighlightKind::WRITE,
            Role::Read => lsp::DocumentHighlightKind::READ,
            Role::Remark => lsp::DocumentHighlightKind::TEXT,
        };
        lsp::DocumentHighlight { range: to_proto::range(document, highlight.range), kind: Some(kind) }
    });
    Ok(Some(highlights.collect()))
}

fn prepare_rename(
    server: &mut Server,
    place: TextDocumentPositionParams,
) -> Answer<Option<lsp::PrepareRenameResponse>> {
    let (document, file, at) = locate(server, &place)?;
    let name = navigation::prepare_rename(file, at).map_err(failed)?;
    // Clients insist that the range holds the cursor, which may be before the sigil.
    let (range, placeholder) =
        (to_proto::range(document, name.cover_offset(at)), document.db.text()[name].into());
    Ok(Some(lsp::PrepareRenameResponse::RangeWithPlaceholder { range, placeholder }))
}

fn rename(server: &mut Server, params: lsp::RenameParams) -> Answer<Option<lsp::WorkspaceEdit>> {
    let place = params.text_document_position;
    let (document, file, at) = locate(server, &place)?;
    let edits = navigation::rename(file, at, &params.new_name).map_err(failed)?;
    Ok(Some(workspace_edit(&place.text_document.uri, document, edits)))
}

fn workspace_edit(uri: &Uri, document: &Document, edits: Vec<Edit>) -> lsp::WorkspaceEdit {
    let edits =
        edits.into_iter().map(|edit| lsp::TextEdit::new(to_proto::range(document, edit.range), edit.text));
    lsp::WorkspaceEdit::new([(uri.clone(), edits.collect())].into())
}

pub fn quick_fixes(document: &Document, params: &lsp::CodeActionParams) -> Vec<lsp::CodeAction> {
    let fixes = navigation::fixes(File::of(&document.db), from_proto::range(document, params.range));
    let actions = fixes.into_iter().map(|fix| {
        let is_mended = |diagnostic: &&lsp::Diagnostic| {
            diagnostic.severity == Some(lsp::DiagnosticSeverity::ERROR)
                && from_proto::range(document, diagnostic.range).intersect(fix.range).is_some()
        };
        lsp::CodeAction {
            kind: Some(lsp::CodeActionKind::QUICKFIX),
            diagnostics: Some(params.context.diagnostics.iter().filter(is_mended).cloned().collect()),
            edit: Some(workspace_edit(&params.text_document.uri, document, vec![fix.edit])),
            title: fix.title,
            ..lsp::CodeAction::default()
        }
    });
    actions.collect()
}

fn document_symbols(
    server: &mut Server,
    params: lsp::DocumentSymbolParams,
) -> Answer<Option<lsp::DocumentSymbolResponse>> {
    let uri = params.text_document.uri;
    let document = server.document(&uri)?;
    let symbols = navigation::document_symbols(File::of(&document.db)).into_iter();
    Ok(Some(if server.client.can("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport") {
        lsp::DocumentSymbolResponse::Nested(symbols.map(|symbol| nested_symbol(document, symbol)).collect())
    } else {
        lsp::DocumentSymbolResponse::Flat(symbols.map(|symbol| flat_symbol(&uri, document, symbol)).collect())
    }))
}

fn workspace_symbols(
    server: &mut Server,
    params: lsp::WorkspaceSymbolParams,
) -> Answer<Option<lsp::WorkspaceSymbolResponse>> {
    let symbols = server.documents.iter().flat_map(|(uri, document)| {
        let matches = navigation::matching_symbols(File::of(&document.db), &params.query);
        matches.into_iter().map(move |symbol| flat_symbol(uri, document, symbol))
    });
    Ok(Some(lsp::WorkspaceSymbolResponse::Flat(symbols.collect())))
}

#[expect(deprecated, reason = "the type has no default, so its field `deprecated` must be named")]
fn nested_symbol(document: &Document, symbol: Symbol) -> lsp::DocumentSymbol {
    lsp::DocumentSymbol {
        name: symbol.name,
        detail: Some(symbol.detail).filter(|detail| !detail.is_empty()),
        kind: icons(symbol.kind).0,
        tags: None,
        deprecated: None,
        range: to_proto::range(document, symbol.range),
        selection_range: to_proto::range(document, symbol.name_range),
        children: Some(symbol.children.into_iter().map(|child| nested_symbol(document, child)).collect()),
    }
}

#[expect(deprecated, reason = "the type has no default, so its field `deprecated` must be named")]
fn flat_symbol(uri: &Uri, document: &Document, symbol: Symbol) -> lsp::SymbolInformation {
    lsp::SymbolInformation {
        name: symbol.name,
        kind: icons(symbol.kind).0,
        tags: None,
        deprecated: None,
        location: location(uri, document, symbol.range),
        container_name: None,
    }
}

fn icons(kind: Kind) -> (SymbolKind, CompletionItemKind) {
    match kind {
        Kind::Function => (SymbolKind::FUNCTION, CompletionItemKind::FUNCTION),
        Kind::Global | Kind::Parameter | Kind::Value => (SymbolKind::VARIABLE, CompletionItemKind::VARIABLE),
        Kind::Register => (SymbolKind::CONSTANT, CompletionItemKind::CONSTANT),
        Kind::Type => (SymbolKind::STRUCT, CompletionItemKind::STRUCT),
        Kind::Comdat | Kind::Region => (SymbolKind::NAMESPACE, CompletionItemKind::MODULE),
        Kind::AttributeGroup | Kind::Metadata | Kind::Annotation => {
            (SymbolKind::PROPERTY, CompletionItemKind::PROPERTY)
        }
        Kind::Operator | Kind::BuiltIn => (SymbolKind::OPERATOR, CompletionItemKind::OPERATOR),
        Kind::Label => (SymbolKind::KEY, CompletionItemKind::REFERENCE),
        Kind::Keyword => (SymbolKind::KEY, CompletionItemKind::KEYWORD),
    }
}

fn completion(server: &mut Server, params: lsp::CompletionParams) -> Answer<Option<lsp::CompletionResponse>> {
    let (document, file, at) = locate(server, &params.text_document_position)?;
    let completions = navigation::completions(file, at);
    let range = to_proto::range(document, completions.range);
    let items = completions.items.into_iter().enumerate().map(|(rank, item)| lsp::CompletionItem {
        kind: Some(icons(item.kind).1),
        detail: Some(item.detail).filter(|detail| !detail.is_empty()),
        sort_text: Some(format!("{rank:03}")),
        text_edit: Some(lsp::TextEdit::new(range, item.label.clone()).into()),
        label: item.label,
        ..lsp::CompletionItem::default()
    });
    Ok(Some(lsp::CompletionList { is_incomplete: completions.is_incomplete, items: items.collect() }.into()))
}

fn all_tokens(
    server: &mut Server,
    params: lsp::SemanticTokensParams,
) -> Answer<Option<lsp::SemanticTokensResult>> {
    let document = server.document(&params.text_document.uri)?;
    let whole = File::of(&document.db).whole();
    // Clients ask after every edit, and this parses everything. It must not hold up the next keystroke.
    if whole.len() > CHUNK_BYTES.into() && !matches!(document.sweep, Sweep::Done(_)) {
        return Err(Failure::Later(params.text_document.uri));
    }
    Ok(Some(tokens(document, whole).into()))
}

fn tokens_in_range(
    server: &mut Server,
    params: lsp::SemanticTokensRangeParams,
) -> Answer<Option<lsp::SemanticTokensRangeResult>> {
    let document = server.document(&params.text_document.uri)?;
    Ok(Some(tokens(document, from_proto::range(document, params.range)).into()))
}

fn tokens(document: &Document, range: TextRange) -> lsp::SemanticTokens {
    let mut previous = lsp::Position::default();
    let tokens = navigation::semantic_tokens(File::of(&document.db), range).into_iter().map(|token| {
        let lsp::Range { start, end } = to_proto::range(document, token.range);
        let last = std::mem::replace(&mut previous, start);
        let is_built_in = matches!(token.kind, Kind::BuiltIn | Kind::Register);
        lsp::SemanticToken {
            delta_line: start.line - last.line,
            delta_start: start.character - if start.line == last.line { last.character } else { 0 },
            length: end.character - start.character,
            token_type: token_type(token.kind),
            token_modifiers_bitset: u32::from(token.is_definition)
                | u32::from(token.kind == Kind::Global) << 1
                | u32::from(is_built_in) << 2,
        }
    });
    lsp::SemanticTokens { result_id: None, data: tokens.collect() }
}

/// A position in [`TOKEN_TYPES`].
fn token_type(kind: Kind) -> u32 {
    match kind {
        Kind::Function | Kind::BuiltIn => 0,
        Kind::Global | Kind::Value | Kind::Register => 1,
        Kind::Parameter => 2,
        Kind::Type => 3,
        Kind::Label => 4,
        Kind::Comdat | Kind::Region => 5,
        Kind::AttributeGroup | Kind::Metadata => 6,
        Kind::Operator => 7,
        Kind::Annotation => 8,
        Kind::Keyword => 9,
    }
}

fn folds(server: &mut Server, params: lsp::FoldingRangeParams) -> Answer<Option<Vec<lsp::FoldingRange>>> {
    let document = server.document(&params.text_document.uri)?;
    let folds = navigation::folds(File::of(&document.db)).into_iter().map(|fold| {
        let lsp::Range { start, end } = to_proto::range(document, fold.range);
        let kind = fold.is_comment.then_some(lsp::FoldingRangeKind::Comment);
        lsp::FoldingRange { start_line: start.line, end_line: end.line, kind, ..lsp::FoldingRange::default() }
    });
    Ok(Some(folds.collect()))
}
