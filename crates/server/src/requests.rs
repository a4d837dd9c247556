//! The table of requests.

mod actions;
mod allocation;
mod life_cycle;
mod navigation;
mod views;

use lsp_server::{ErrorCode, Request};
use lsp_types::{Uri, request as lsp};

use super::dispatch::{Dispatch, dispatch};
use super::extensions::ViewRequest;
use super::server::{Phase, Server};

fn route(dispatch: &mut Dispatch) {
    dispatch
        .on::<life_cycle::Initialize>(life_cycle::initialize)
        .on::<lsp::Shutdown>(life_cycle::shutdown)
        .on::<allocation::InlayHints>(allocation::inlay_hints)
        .on::<lsp::HoverRequest>(allocation::hover)
        .on::<lsp::CodeLensRequest>(allocation::lenses)
        .on::<lsp::CodeLensResolve>(allocation::resolve_lens)
        .on::<lsp::DocumentDiagnosticRequest>(allocation::diagnostics)
        .on::<lsp::CodeActionRequest>(actions::code_actions)
        .on::<ViewRequest>(views::view)
        .on::<lsp::ExecuteCommand>(views::show)
        .on::<lsp::GotoDefinition>(navigation::definition)
        .on::<lsp::References>(navigation::references)
        .on::<lsp::DocumentHighlightRequest>(navigation::highlights)
        .on::<lsp::PrepareRenameRequest>(navigation::prepare_rename)
        .on::<lsp::Rename>(navigation::rename)
        .on::<lsp::DocumentSymbolRequest>(navigation::document_symbols)
        .on::<lsp::WorkspaceSymbolRequest>(navigation::workspace_symbols)
        .on::<lsp::SignatureHelpRequest>(navigation::signature_help)
        .on::<lsp::Completion>(navigation::completion)
        .on::<lsp::SemanticTokensFullRequest>(navigation::all_tokens)
        .on::<lsp::SemanticTokensRangeRequest>(navigation::tokens_in_range)
        .on::<lsp::FoldingRangeRequest>(navigation::folds);
}

pub fn handle(server: &mut Server, request: Request) {
    let (code, message) = match (server.phase, request.method == "initialize") {
        (Phase::Starting, false) => (ErrorCode::ServerNotInitialized, "`initialize` must come first"),
        (Phase::Serving, true) => (ErrorCode::InvalidRequest, "the server is already initialised"),
        (Phase::ShutDown, _) => (ErrorCode::InvalidRequest, "the server has shut down"),
        _ => return dispatch(server, request, route),
    };
    server.client.refuse(Some(&request.id), code, message);
}

/// Runs the requests that wait for a document again.
pub fn resume(server: &mut Server, uri: &Uri) {
    let ready: Vec<_> = server.waiting.extract_if(.., |(other, _)| other == uri).collect();
    ready.into_iter().for_each(|(_, request)| handle(server, request));
}
