//! The first request and the last.

use db::Stage;
use ide::Encoding;
use lsp_server::ErrorCode;
use lsp_types::request::Request;
use lsp_types::{CodeActionKind, TextDocumentSyncKind};
use serde_json::{Value, json};

use crate::client::Client;
use crate::extensions::{SHOW_VIEW, VIEW_ACTION};
use crate::failure::Answer;
use crate::server::{Phase, Server};
use crate::to_proto::{TOKEN_MODIFIERS, TOKEN_TYPES};

/// Untyped, so that a capability which the server never reads cannot fail it.
pub enum Initialize {}

impl Request for Initialize {
    type Params = Value;
    type Result = Value;
    const METHOD: &str = "initialize";
}

pub fn initialize(server: &mut Server, params: Value) -> Answer<Value> {
    (server.phase, server.client.capabilities) = (Phase::Serving, params["capabilities"].clone());
    server.client.draws_hints_once = params["clientInfo"]["name"] == "Neovim";
    let options = &params["initializationOptions"];
    server.configure(options.get("resparc").unwrap_or(options));
    Ok(json!({
        "capabilities": capabilities(&server.client),
        "serverInfo": { "name": "resparc", "version": env!("CARGO_PKG_VERSION") },
    }))
}

fn capabilities(client: &Client) -> Value {
    let mut capabilities = json!({
        "positionEncoding": if client.encoding() == Encoding::Utf8 { "utf-8" } else { "utf-16" },
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true },
        "codeActionProvider": true,
        "codeLensProvider": { "resolveProvider": true },
        "completionProvider": { "triggerCharacters": ["%", "@", "!", "#", "$", "&", "."] },
        "definitionProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "hoverProvider": true,
        "inlayHintProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "semanticTokensProvider": {
            "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
            "full": true,
            "range": true,
        },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "workspaceSymbolProvider": true,
        "experimental": { "resparcView": { "stages": Stage::ALL.map(Stage::name) } },
    });
    if client.takes_code_actions() {
        capabilities["codeActionProvider"] =
            json!({ "codeActionKinds": [CodeActionKind::QUICKFIX, VIEW_ACTION] });
    }
    if client.can("/textDocument/rename/prepareSupport") {
        capabilities["renameProvider"] = json!({ "prepareProvider": true });
    }
    if client.pulls_diagnostics() {
        // A C file depends on its headers, but the server asks for a refresh when one is saved.
        capabilities["diagnosticProvider"] =
            json!({ "interFileDependencies": false, "workspaceDiagnostics": false });
    }
    if !client.has_own_view() {
        capabilities["executeCommandProvider"] = json!({ "commands": [SHOW_VIEW] });
    }
    capabilities
}

pub fn shutdown(server: &mut Server, (): ()) -> Answer<()> {
    server.stop_waiting(ErrorCode::RequestFailed, "the server is shutting down", |_, _| true);
    for mut document in std::mem::take(&mut server.documents).into_values() {
        document.sweep.restart(&mut server.client);
    }
    server.c_files.clear();
    server.view_files.clear();
    server.phase = Phase::ShutDown;
    Ok(())
}
