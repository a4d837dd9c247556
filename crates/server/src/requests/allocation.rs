//! The requests that show what the code became, in any language.

use std::time::Instant;

use db::Stage;
use lsp_server::ErrorCode;
use lsp_types::request::Request;
use lsp_types::{
    CodeLens, CodeLensParams, Command, DocumentDiagnosticParams, DocumentDiagnosticReportResult, Hover,
    HoverParams, InlayHintParams, Range, TextDocumentIdentifier,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::c::{CFile, Need};
use crate::document::Document;
use crate::extensions::ViewParams;
use crate::failure::{Answer, Failure, invalid, wait_unless};
use crate::server::{Open, Server};
use crate::sweep::CHUNK_BYTES;
use crate::{from_proto, to_proto};

/// The standard request, with leaner hints.
pub enum InlayHints {}

impl Request for InlayHints {
    type Params = InlayHintParams;
    type Result = Vec<to_proto::InlayHint>;
    const METHOD: &str = "textDocument/inlayHint";
}

pub fn inlay_hints(server: &mut Server, params: InlayHintParams) -> Answer<Vec<to_proto::InlayHint>> {
    let uri = &params.text_document.uri;
    let range = from_proto::range(server.open(uri)?.buffer(), params.range);
    let is_small = range.len() <= CHUNK_BYTES.into();
    if let Some(document) = server.documents.get_mut(uri).filter(|_| is_small) {
        document.focus = range.start();
    }
    let takes_stale = server.client.refreshes_hints() && !server.client.draws_hints_once;
    if let Some(file) = server.c_files.get_mut(uri) {
        wait_unless(file.ask_for_hints(range, takes_stale), uri)?;
    }
    let (open, start) = (server.open(uri)?, Instant::now());
    let hints = match open {
        Open::Ir(document) => {
            wait_unless(is_small || document.sweep.is_done(), uri)?;
            ide::hints(&document.db, range)
        }
        Open::C(file) => {
            let hints = file.shown().map(|shown| shown.hints(range)).unwrap_or_default();
            let marked = |hint: ide::Hint| ide::Hint { label: format!("{}?", hint.label).into(), ..hint };
            if file.failure.is_some() { hints.into_iter().map(marked).collect() } else { hints }
        }
    };
    let hints = to_proto::inlay_hints(&server.settings, open.buffer(), hints);
    if let Some(document) = server.documents.get_mut(uri).filter(|document| !document.sweep.is_done()) {
        document.time += start.elapsed();
    }
    Ok(hints)
}

pub fn hover(server: &mut Server, params: HoverParams) -> Answer<Option<Hover>> {
    let place = params.text_document_position_params;
    let open = server.open(&place.text_document.uri)?;
    let offset = from_proto::offset(open.buffer(), place.position);
    let hover = match open {
        Open::Ir(document) => ide::hover(&document.db, &document.lines, offset),
        Open::C(file) => {
            wait_unless(file.is_ready(Need::Database), &place.text_document.uri)?;
            file.shown().zip(file.db()).and_then(|(shown, db)| shown.hover(db, offset))
        }
    };
    Ok(hover.map(|hover| to_proto::hover(&server.client, open.buffer(), hover)))
}

pub fn lenses(server: &mut Server, params: CodeLensParams) -> Answer<Option<Vec<CodeLens>>> {
    let id = &params.text_document;
    Ok(Some(match server.open(&id.uri)? {
        Open::Ir(document) if ide::target_notice(&document.db).is_some() => Vec::new(),
        Open::Ir(document) => {
            let has_loops = document.is_small() || document.sweep.is_done();
            wait_unless(has_loops || !document.has_swept, &id.uri)?;
            let mut lenses = unresolved_lenses(id, document, has_loops);
            lenses.sort_by_key(|lens| lens.range.start);
            lenses
        }
        Open::C(file) => {
            // Neovim offers to refresh lenses, but stops doing so after the first edit.
            wait_unless(file.is_ready(Need::Latest), &id.uri)?;
            c_lenses(id, file)
        }
    }))
}

/// What a lens of IR or RTL is about.
#[derive(Serialize, Deserialize)]
struct Subject {
    view: ViewParams,
    /// A position among the function's loops.
    rank: Option<usize>,
}

/// The client resolves the lenses that it shows, and only that compiles the saved file.
fn unresolved_lenses(id: &TextDocumentIdentifier, document: &Document, has_loops: bool) -> Vec<CodeLens> {
    let functions = ide::functions(document.db.entries()).filter(|function| function.redefines.is_none());
    let lenses = functions.filter(|function| !function.outline.name.is_empty()).flat_map(|function| {
        let loops = if has_loops { ide::loops(&document.db, function) } else { Vec::new() };
        let loops = loops.into_iter().enumerate().map(|(rank, range)| (range, Some(rank)));
        [(function.head(), None)].into_iter().chain(loops).map(|(range, rank)| {
            let view = ViewParams::new(id.clone(), ide::name(&document.db, function), Stage::Code);
            CodeLens {
                range: to_proto::range(document, range),
                command: None,
                data: Some(json!(Subject { view, rank })),
            }
        })
    });
    lenses.collect()
}

fn c_lenses(id: &TextDocumentIdentifier, file: &CFile) -> Vec<CodeLens> {
    let lens = |range, command| CodeLens { range, command: Some(command), data: None };
    // clangd compiles for another target, and may have nothing to say.
    let Some(shown) = file.shown() else {
        let why = |failure| Command::new(format!("not compiled for SPARC: {failure}"), String::new(), None);
        return file.failure.iter().map(|failure| lens(Range::default(), why(failure))).collect();
    };
    let remark = if file.failure.is_some() { " (when the file last compiled)" } else { "" };
    let lenses = shown.lenses(file.saved.as_deref()).into_iter().map(|each| {
        let view = ViewParams::new(id.clone(), each.symbol, Stage::Code);
        lens(to_proto::range(file, each.range), view.command(each.title + remark))
    });
    let lenses: Vec<_> = lenses.collect();
    if lenses.is_empty() && shown.diagnostics().is_empty() {
        return vec![lens(Range::default(), Command::new(file.lack_of_code() + remark, String::new(), None))];
    }
    lenses
}

pub fn resolve_lens(server: &mut Server, lens: CodeLens) -> Answer<CodeLens> {
    // Some clients resolve even a lens that is complete.
    let Some(data) = &lens.data else { return Ok(lens) };
    let Subject { view, rank } = Subject::deserialize(data).map_err(invalid)?;
    let gone = || Failure::Refused(ErrorCode::ContentModified, "the function is gone".into());
    let document = server.documents.get_mut(&view.text_document.uri).ok_or_else(gone)?;
    let function =
        *view.function.as_ref().and_then(|name| document.db.function_named(name)).ok_or_else(gone)?;
    let (db, saved) = document.versions();
    let title = match rank {
        None => ide::lens(db, &function, saved),
        Some(rank) => ide::loop_lens(db, &function, rank, saved).ok_or_else(gone)?,
    };
    Ok(CodeLens { command: Some(view.command(title)), ..lens })
}

pub fn diagnostics(
    server: &mut Server,
    params: DocumentDiagnosticParams,
) -> Answer<DocumentDiagnosticReportResult> {
    let uri = &params.text_document.uri;
    let open = server.open(uri)?;
    let found = match open {
        Open::Ir(document) if document.sweep.is_done() => document.sweep.found(),
        Open::C(file) if file.is_ready(Need::Latest) => &file.diagnostics(),
        _ => return Err(Failure::Later(uri.clone())),
    };
    Ok(to_proto::diagnostic_report(to_proto::diagnostics(
        &server.client,
        &server.settings,
        uri,
        open.buffer(),
        found,
    )))
}
