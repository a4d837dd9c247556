//! The requests that [`ide::navigation`] answers.

use ide::navigation::{self, File, Role, Symbol, across};
use lsp_types::{self as lsp, TextDocumentPositionParams, Uri};
use syntax::{TextRange, TextSize};

use crate::document::Document;
use crate::failure::{Answer, failed, wait_unless};
use crate::server::Server;
use crate::sweep::CHUNK_BYTES;
use crate::{from_proto, to_proto};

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

/// The open documents, for a name that may lead out of its own.
struct Workspace<'a> {
    documents: Vec<(&'a Uri, &'a Document)>,
    files: Vec<File<'a>>,
    own: usize,
    at: TextSize,
}

impl<'a> Workspace<'a> {
    fn new(server: &'a Server, place: &TextDocumentPositionParams) -> Answer<Workspace<'a>> {
        let (.., at) = locate(server, place)?;
        let documents: Vec<_> = server.documents.iter().collect();
        let files = documents.iter().map(|(_, document)| File::of(&document.db)).collect();
        let own = documents.iter().take_while(|(uri, _)| **uri != place.text_document.uri).count();
        Ok(Workspace { documents, files, own, at })
    }

    fn location(&self, file: usize, range: TextRange) -> lsp::Location {
        location(self.documents[file].0, self.documents[file].1, range)
    }
}

pub fn definition(
    server: &mut Server,
    params: lsp::GotoDefinitionParams,
) -> Answer<Option<lsp::GotoDefinitionResponse>> {
    let open = Workspace::new(server, &params.text_document_position_params)?;
    let found = across::definitions(&open.files, open.own, open.at).into_iter();
    let mut found: Vec<_> = found.map(|(file, range)| open.location(file, range)).collect();
    Ok(if found.len() > 1 { Some(found.into()) } else { found.pop().map(Into::into) })
}

pub fn references(server: &mut Server, params: lsp::ReferenceParams) -> Answer<Option<Vec<lsp::Location>>> {
    let open = Workspace::new(server, &params.text_document_position)?;
    let mut found = across::references(&open.files, open.own, open.at);
    found.retain(|(_, reference)| params.context.include_declaration || reference.role != Role::Definition);
    Ok(Some(found.iter().map(|(file, reference)| open.location(*file, reference.range)).collect()))
}

pub fn signature_help(
    server: &mut Server,
    params: lsp::SignatureHelpParams,
) -> Answer<Option<lsp::SignatureHelp>> {
    let (_, file, at) = locate(server, &params.text_document_position_params)?;
    Ok(navigation::signature_help(file, at)
        .map(|(signature, active)| to_proto::signature_help(signature, active)))
}

pub fn highlights(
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

pub fn prepare_rename(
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

pub fn rename(server: &mut Server, params: lsp::RenameParams) -> Answer<Option<lsp::WorkspaceEdit>> {
    let open = Workspace::new(server, &params.text_document_position)?;
    let edits = across::rename(&open.files, open.own, open.at, &params.new_name).map_err(failed)?;
    let changes = edits.into_iter().flat_map(|(file, edits)| {
        let (uri, document) = open.documents[file];
        to_proto::workspace_edit(uri, document, edits).changes.into_iter().flatten()
    });
    Ok(Some(lsp::WorkspaceEdit::new(changes.collect())))
}

pub fn document_symbols(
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

pub fn workspace_symbols(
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
        kind: to_proto::icons(symbol.kind).0,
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
        kind: to_proto::icons(symbol.kind).0,
        tags: None,
        deprecated: None,
        location: location(uri, document, symbol.range),
        container_name: None,
    }
}

pub fn completion(
    server: &mut Server,
    params: lsp::CompletionParams,
) -> Answer<Option<lsp::CompletionResponse>> {
    let (document, file, at) = locate(server, &params.text_document_position)?;
    let completions = navigation::completions(file, at);
    let range = to_proto::range(document, completions.range);
    let items = completions.items.into_iter().enumerate().map(|(rank, item)| lsp::CompletionItem {
        kind: Some(to_proto::icons(item.kind).1),
        detail: Some(item.detail).filter(|detail| !detail.is_empty()),
        sort_text: Some(format!("{rank:03}")),
        text_edit: Some(lsp::TextEdit::new(range, item.label.clone()).into()),
        label: item.label,
        ..lsp::CompletionItem::default()
    });
    Ok(Some(lsp::CompletionList { is_incomplete: completions.is_incomplete, items: items.collect() }.into()))
}

pub fn all_tokens(
    server: &mut Server,
    params: lsp::SemanticTokensParams,
) -> Answer<Option<lsp::SemanticTokensResult>> {
    let document = server.document(&params.text_document.uri)?;
    let whole = File::of(&document.db).whole();
    // Clients ask after every edit, and this parses everything. It must not hold up the next keystroke.
    wait_unless(whole.len() <= CHUNK_BYTES.into() || document.sweep.is_done(), &params.text_document.uri)?;
    Ok(Some(tokens(document, whole).into()))
}

pub fn tokens_in_range(
    server: &mut Server,
    params: lsp::SemanticTokensRangeParams,
) -> Answer<Option<lsp::SemanticTokensRangeResult>> {
    let document = server.document(&params.text_document.uri)?;
    Ok(Some(tokens(document, from_proto::range(document, params.range)).into()))
}

fn tokens(document: &Document, range: TextRange) -> lsp::SemanticTokens {
    to_proto::semantic_tokens(document, navigation::semantic_tokens(File::of(&document.db), range))
}

pub fn folds(server: &mut Server, params: lsp::FoldingRangeParams) -> Answer<Option<Vec<lsp::FoldingRange>>> {
    let document = server.document(&params.text_document.uri)?;
    let folds = navigation::folds(File::of(&document.db)).into_iter().map(|fold| {
        let lsp::Range { start, end } = to_proto::range(document, fold.range);
        let kind = fold.is_comment.then_some(lsp::FoldingRangeKind::Comment);
        lsp::FoldingRange { start_line: start.line, end_line: end.line, kind, ..lsp::FoldingRange::default() }
    });
    Ok(Some(folds.collect()))
}
