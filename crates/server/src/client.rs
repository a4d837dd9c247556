//! What the client can do, and the way to it.

use std::io::{self, Write};

use ide::Encoding;
use lsp_server::{ErrorCode, RequestId};
use lsp_types::notification::{LogMessage, Notification, PublishDiagnostics, ShowMessage};
use lsp_types::request::{CodeLensRefresh, InlayHintRefreshRequest, Request, WorkspaceDiagnosticRefresh};
use lsp_types::{
    Diagnostic, LogMessageParams, MessageType, PublishDiagnosticsParams, ShowMessageParams, Uri,
};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Client {
    output: Box<dyn Write + Send>,
    pub capabilities: Value,
    /// Neovim draws the first hints that it gets for a version of a file, and no later ones.
    pub draws_hints_once: bool,
    last_id: i32,
    warnings: Vec<String>,
}

impl Client {
    pub fn new(output: Box<dyn Write + Send>) -> Client {
        Client {
            output,
            capabilities: Value::Null,
            draws_hints_once: false,
            last_id: 0,
            warnings: Vec::new(),
        }
    }

    /// Takes a JSON pointer into the capabilities.
    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability).is_some_and(|value| *value == true || value.is_object())
    }

    fn list(&self, capability: &str) -> impl Iterator<Item = &str> {
        let list = self.capabilities.pointer(capability).and_then(Value::as_array);
        list.into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn encoding(&self) -> Encoding {
        let has_utf8 = self.list("/general/positionEncodings").any(|name| name == "utf-8");
        if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 }
    }

    pub fn prefers_markdown(&self) -> bool {
        let mut formats = self.list("/textDocument/hover/contentFormat");
        formats.find(|name| matches!(*name, "markdown" | "plaintext")) == Some("markdown")
    }

    /// Otherwise a code action can only be a command.
    pub fn takes_code_actions(&self) -> bool {
        self.can("/textDocument/codeAction/codeActionLiteralSupport")
    }

    pub fn takes_related_information(&self) -> bool {
        self.can("/textDocument/publishDiagnostics/relatedInformation")
            || self.can("/textDocument/diagnostic/relatedInformation")
    }

    pub fn refreshes_hints(&self) -> bool {
        self.can("/workspace/inlayHint/refreshSupport")
    }

    pub fn pulls_diagnostics(&self) -> bool {
        self.can("/textDocument/diagnostic")
    }

    pub fn has_own_view(&self) -> bool {
        self.can("/experimental/resparcView")
    }

    /// Writes the result as it is. As a tree of JSON values, a large file's hints would take ten times the memory.
    pub fn respond(&mut self, id: &RequestId, result: impl Serialize) {
        #[derive(Serialize)]
        struct Response<'a, T> {
            jsonrpc: &'a str,
            id: &'a RequestId,
            result: T,
        }
        self.send(Response { jsonrpc: "2.0", id, result });
    }

    pub fn refuse(&mut self, id: Option<&RequestId>, code: ErrorCode, message: &str) {
        self.send(
            json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": message } }),
        );
    }

    pub fn reject_message(&mut self, error: &io::Error) {
        let message: String = error.to_string().chars().take(200).collect();
        self.refuse(None, ErrorCode::ParseError, &message);
    }

    pub fn notify<N: Notification>(&mut self, params: N::Params) {
        self.send(json!({ "jsonrpc": "2.0", "method": N::METHOD, "params": params }));
    }

    pub fn ask<R: Request>(&mut self, params: R::Params) -> RequestId {
        self.last_id += 1;
        let request = lsp_server::Request::new(self.last_id.into(), R::METHOD.into(), params);
        _ = lsp_server::Message::Request(request).write(&mut self.output);
        self.last_id.into()
    }

    pub fn show(&mut self, typ: MessageType, message: String) {
        self.notify::<ShowMessage>(ShowMessageParams { typ, message });
    }

    pub fn log(&mut self, message: String) {
        self.notify::<LogMessage>(LogMessageParams { typ: MessageType::INFO, message });
    }

    pub fn publish(&mut self, uri: &Uri, diagnostics: Vec<Diagnostic>, version: Option<i32>) {
        self.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri.clone(), diagnostics, version));
    }

    pub fn refresh_all(&mut self) {
        self.refresh_lenses();
        self.refresh_hints();
        self.refresh_diagnostics();
    }

    pub fn refresh_hints(&mut self) {
        if self.refreshes_hints() {
            self.ask::<InlayHintRefreshRequest>(());
        }
    }

    pub fn refresh_diagnostics(&mut self) {
        if self.can("/workspace/diagnostics/refreshSupport") {
            self.ask::<WorkspaceDiagnosticRefresh>(());
        }
    }

    pub fn refresh_lenses(&mut self) {
        if self.can("/workspace/codeLens/refreshSupport") {
            self.ask::<CodeLensRefresh>(());
        }
    }

    /// For a fault that every edit would meet again.
    pub fn warn_once(&mut self, message: String) {
        if !self.warnings.contains(&message) {
            self.warnings.push(message.clone());
            self.show(MessageType::WARNING, message);
        }
    }

    /// A client that has gone also closes the input, which ends the server.
    fn send(&mut self, message: impl Serialize) {
        let body = serde_json::to_vec(&message).expect("the protocol's types are JSON");
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        let written = self.output.write_all(&[header.as_bytes(), &body].concat());
        _ = written.and_then(|()| self.output.flush());
    }
}
