//! The table of requests, and those that show the allocation.

use ide::Encoding;
use lsp_server::ErrorCode;
use lsp_types::request::{
    CodeActionRequest, CodeLensRequest, CodeLensResolve, DocumentDiagnosticRequest, ExecuteCommand,
    HoverRequest, Request, Shutdown,
};
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeLens, CodeLensParams,
    DocumentDiagnosticParams, DocumentDiagnosticReportResult, Hover, HoverParams, InlayHintParams,
};
use serde_json::{Value, json};

use super::dispatch::{Answer, Dispatch, Failure, invalid};
use super::sweep::{CHUNK_BYTES, Sweep};
use super::views::{self, ViewParams, ViewRequest};
use super::{Phase, Server, from_proto, navigation, to_proto};

pub fn route(dispatch: &mut Dispatch) {
    dispatch
        .on::<Initialize>(initialize)
        .on::<Shutdown>(shutdown)
        .on::<InlayHints>(inlay_hints)
        .on::<HoverRequest>(hover)
        .on::<CodeLensRequest>(lenses)
        .on::<CodeLensResolve>(resolve_lens)
        .on::<CodeActionRequest>(code_actions)
        .on::<DocumentDiagnosticRequest>(diagnostics)
        .on::<ViewRequest>(views::view)
        .on::<ExecuteCommand>(views::show);
    navigation::route(dispatch);
}

/// Untyped, so that a capability which the server never reads cannot fail it.
enum Initialize {}

impl Request for Initialize {
    type Params = Value;
    type Result = Value;
    const METHOD: &str = "initialize";
}

pub enum InlayHints {}

impl Request for InlayHints {
    type Params = InlayHintParams;
    type Result = Vec<to_proto::InlayHint>;
    const METHOD: &str = "textDocument/inlayHint";
}

fn initialize(server: &mut Server, params: Value) -> Answer<Value> {
    (server.phase, server.client.capabilities) = (Phase::Serving, params["capabilities"].clone());
    let options = &params["initializationOptions"];
    server.configure(options.get("resparc").unwrap_or(options));

    let mut capabilities = json!({
        "positionEncoding": if server.client.encoding() == Encoding::Utf8 { "utf-8" } else { "utf-16" },
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL, "save": true },
        "inlayHintProvider": true,
        "hoverProvider": true,
        "codeLensProvider": { "resolveProvider": true },
        "codeActionProvider": { "codeActionKinds": [CodeActionKind::QUICKFIX, views::ACTION_KIND] },
        "experimental": { "resparcView": { "stages": db::Stage::ALL.map(db::Stage::name) } },
    });
    navigation::announce(&server.client, &mut capabilities);
    if server.client.pulls_diagnostics() {
        capabilities["diagnosticProvider"] =
            json!({ "interFileDependencies": false, "workspaceDiagnostics": false });
    }
    if !server.client.has_own_view() {
        capabilities["executeCommandProvider"] = json!({ "commands": [views::COMMAND] });
    }
    Ok(
        json!({ "capabilities": capabilities, "serverInfo": { "name": "resparc", "version": env!("CARGO_PKG_VERSION") } }),
    )
}

fn shutdown(server: &mut Server, (): ()) -> Answer<()> {
    server.stop_waiting(ErrorCode::ServerCancelled, "the server is shutting down", |_, _| true);
    server.documents.clear();
    server.c_files.clear();
    server.view_files.clear();
    server.phase = Phase::ShutDown;
    Ok(())
}

fn inlay_hints(server: &mut Server, params: InlayHintParams) -> Answer<Vec<to_proto::InlayHint>> {
    let uri = params.text_document.uri;
    let document = server.document_mut(&uri)?;
    let range = from_proto::range(document, params.range);
    if range.len() <= CHUNK_BYTES.into() {
        document.focus = range.start();
    } else if !matches!(document.sweep, Sweep::Done(_)) {
        return Err(Failure::Later(uri));
    }
    let document = server.document(&uri)?;
    Ok(to_proto::inlay_hints(&server.settings, document, ide::hints(&document.db, range)))
}

fn hover(server: &mut Server, params: HoverParams) -> Answer<Option<Hover>> {
    let place = params.text_document_position_params;
    let document = server.document(&place.text_document.uri)?;
    let hover = ide::hover(&document.db, &document.lines, from_proto::offset(document, place.position));
    Ok(hover.map(|hover| to_proto::hover(&server.client, document, hover)))
}

/// Compiles nothing: the client resolves the lenses that it shows.
fn lenses(server: &mut Server, params: CodeLensParams) -> Answer<Option<Vec<CodeLens>>> {
    let document = server.document(&params.text_document.uri)?;
    let functions = ide::functions(document.db.entries()).filter(|function| function.redefines.is_none());
    let lenses = functions.filter(|function| !function.outline.name.is_empty()).map(|function| {
        let view =
            ViewParams::new(params.text_document.clone(), ide::name(&document.db, function), db::Stage::Code);
        CodeLens { range: to_proto::range(document, function.head()), command: None, data: Some(json!(view)) }
    });
    Ok(Some(if ide::target_notice(&document.db).is_none() { lenses.collect() } else { Vec::new() }))
}

fn resolve_lens(server: &mut Server, lens: CodeLens) -> Answer<CodeLens> {
    let view: ViewParams =
        serde_json::from_value(json!(lens.data)).map_err(|error| invalid(error.to_string()))?;
    let document = server.document_mut(&view.text_document.uri)?;
    let gone = || Failure::Refused(ErrorCode::ContentModified, "the function is gone".into());
    let function =
        *view.function.as_ref().and_then(|name| document.db.function_named(name)).ok_or_else(gone)?;
    let (db, saved) = document.versions();
    Ok(CodeLens { command: Some(view.command(ide::lens(db, &function, saved))), ..lens })
}

fn code_actions(server: &mut Server, params: CodeActionParams) -> Answer<Option<Vec<CodeActionOrCommand>>> {
    let document = server.document(&params.text_document.uri)?;
    let mut actions = navigation::quick_fixes(document, &params);
    if ide::target_notice(&document.db).is_none() {
        actions.extend(views::actions(document, &params));
    }
    Ok(Some(wanted_actions(actions, &params)))
}

pub fn wanted_actions(actions: Vec<CodeAction>, params: &CodeActionParams) -> Vec<CodeActionOrCommand> {
    let is_wanted = |kind: &CodeActionKind| {
        let covers =
            |only: &CodeActionKind| format!("{}.", kind.as_str()).starts_with(&format!("{}.", only.as_str()));
        params.context.only.as_ref().is_none_or(|only| only.iter().any(covers))
    };
    actions.into_iter().filter(|action| action.kind.as_ref().is_some_and(is_wanted)).map(Into::into).collect()
}

fn diagnostics(
    server: &mut Server,
    params: DocumentDiagnosticParams,
) -> Answer<DocumentDiagnosticReportResult> {
    let uri = params.text_document.uri;
    let document = server.document(&uri)?;
    let Sweep::Done(found) = &document.sweep else { return Err(Failure::Later(uri)) };
    Ok(to_proto::diagnostic_report(to_proto::diagnostics(&server.settings, &uri, document, found)))
}
