//! What the client can do, and the way to it.

use std::io::{self, Write};

use ide::Encoding;
use lsp_server::{ErrorCode, RequestId};
use lsp_types::notification::{Notification, ShowMessage};
use lsp_types::request::Request;
use lsp_types::{MessageType, ShowMessageParams};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Client {
    output: Box<dyn Write + Send>,
    pub capabilities: Value,
    last_id: i32,
    warnings: Vec<String>,
}

impl Client {
    pub fn new(output: Box<dyn Write + Send>) -> Client {
        Client { output, capabilities: Value::Null, last_id: 0, warnings: Vec::new() }
    }

    /// Takes a JSON pointer into the capabilities.
    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability).is_some_and(|value| *value == true || value.is_object())
    }

    /// Whether a list among the capabilities has this member.
    pub fn offers(&self, list: &str, member: &str) -> bool {
        let list = self.capabilities.pointer(list).and_then(Value::as_array);
        list.is_some_and(|list| list.contains(&member.into()))
    }

    pub fn encoding(&self) -> Encoding {
        if self.offers("/general/positionEncodings", "utf-8") { Encoding::Utf8 } else { Encoding::Utf16 }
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
