//! A server in a process of its own, with one document.

use std::ffi::OsStr;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};

pub const URI: &str = "untitled:Untitled-1";

pub struct Client {
    /// Of the document that requests are about.
    pub uri: String,
    pub server: Child,
    pub input: ChildStdin,
    pub output: BufReader<ChildStdout>,
    /// The server's answer to `initialize`.
    pub capabilities: Value,
    /// The answer to `workspace/configuration`.
    pub settings: Value,
    /// The server's own requests and notifications that nobody has waited for yet.
    pub inbox: Vec<(String, Value)>,
    /// Messages go in one write when the client next listens, so that they arrive together.
    outbox: Vec<u8>,
    last_id: i32,
}

impl Client {
    pub fn spawn() -> Client {
        Client::spawn_with(&[])
    }

    pub fn spawn_with(environment: &[(&str, &OsStr)]) -> Client {
        let mut command = Command::new(env!("CARGO_BIN_EXE_resparc"));
        command.envs(environment.iter().copied());
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        Client {
            uri: URI.into(),
            server,
            input,
            output,
            capabilities: json!(null),
            settings: json!(null),
            inbox: Vec::new(),
            outbox: Vec::new(),
            last_id: 0,
        }
    }

    pub fn start(capabilities: Value) -> Client {
        Client::spawn().initialize(json!({ "capabilities": capabilities }))
    }

    pub fn initialize(mut self, params: Value) -> Client {
        self.capabilities = self.ask("initialize", params)["capabilities"].take();
        self.notify("initialized", json!({}));
        self
    }

    pub fn with(text: &str) -> Client {
        Client::start(json!({})).open("llvm", text)
    }

    pub fn open(mut self, language: &str, text: &str) -> Client {
        let document = json!({ "uri": self.uri, "languageId": language, "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self
    }

    pub fn change(&mut self, range: Value, text: &str) {
        self.last_id += 1;
        let (document, change) =
            (json!({ "uri": self.uri, "version": self.last_id }), json!({ "range": range, "text": text }));
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.outbox).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> i32 {
        self.last_id += 1;
        Message::from(Request::new(self.last_id.into(), method.into(), params))
            .write(&mut self.outbox)
            .unwrap();
        self.last_id
    }

    /// The next response must be to this request. An error is its code.
    pub fn answer(&mut self, id: i32) -> Result<Value, i32> {
        let response = std::iter::repeat_with(|| self.receive()).flatten().next().unwrap();
        assert_eq!(response.id, id.into());
        response.response_result.map_err(|error| error.code)
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, i32> {
        let id = self.send(method, params);
        self.answer(id)
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.request(method, params).unwrap()
    }

    #[track_caller]
    pub fn about(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri });
        self.ask(method, params)
    }

    /// The parameters of the server's next message of this kind.
    pub fn wait_for(&mut self, method: &str) -> Value {
        loop {
            match self.inbox.iter().position(|(other, _)| other == method) {
                Some(position) => return self.inbox.remove(position).1,
                None => assert!(self.receive().is_none()),
            }
        }
    }

    /// Gives the server's status.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", json!(null));
        self.flush();
        self.server.wait().unwrap().code()
    }

    fn flush(&mut self) {
        self.input.write_all(&std::mem::take(&mut self.outbox)).unwrap();
    }

    fn receive(&mut self) -> Option<Response> {
        self.flush();
        match Message::read(&mut self.output).unwrap().expect("the server has stopped") {
            Message::Response(response) => return Some(response),
            Message::Notification(Notification { method, params }) => self.inbox.push((method, params)),
            Message::Request(Request { id, method, params }) => {
                let result = (method == "workspace/configuration").then_some([&self.settings]);
                Message::from(Response::new_ok(id, result)).write(&mut self.outbox).unwrap();
                self.inbox.push((method, params));
            }
        }
        None
    }

    /// Each hint's line, column and label.
    pub fn hints(&mut self) -> Vec<(usize, usize, String)> {
        let hints = self.about("textDocument/inlayHint", json!({ "range": range(0, 0, 1 << 30, 0) }));
        let hint = |hint: &Value| {
            let number = |name: &str| hint["position"][name].as_u64().unwrap() as usize;
            (number("line"), number("character"), hint["label"].as_str().unwrap().to_owned())
        };
        hints.as_array().unwrap().iter().map(hint).collect()
    }

    pub fn diagnostics(&mut self) -> Vec<Value> {
        self.about("textDocument/diagnostic", json!({}))["items"].as_array().unwrap().clone()
    }

    /// Each lens's command.
    pub fn lenses(&mut self) -> Vec<Value> {
        let lenses = self.about("textDocument/codeLens", json!({}));
        let resolve = |lens: &Value| self.ask("codeLens/resolve", lens.clone())["command"].take();
        lenses.as_array().unwrap().iter().map(resolve).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

pub fn about(mut params: Value) -> Value {
    params["textDocument"] = json!({ "uri": URI });
    params
}

pub fn position(line: usize, character: usize) -> Value {
    json!({ "line": line, "character": character })
}

pub fn range(line: usize, character: usize, end_line: usize, end_character: usize) -> Value {
    json!({ "start": position(line, character), "end": position(end_line, end_character) })
}
