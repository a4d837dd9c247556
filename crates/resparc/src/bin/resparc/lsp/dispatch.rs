//! Gives each request one answer, whatever its handler does.

use std::panic::{self, AssertUnwindSafe};

use lsp_server::{ErrorCode, Message, Request, RequestId};
use lsp_types::Uri;
use serde::Deserialize;
use serde_json::Value;

use super::{Event, Phase, Server, c, requests};

pub type Answer<T> = Result<T, Failure>;

pub enum Failure {
    Refused(ErrorCode, String),
    /// Runs the handler again once this document has been swept or analysed.
    Later(Uri),
}

/// A request that no handler has taken yet, if any.
pub struct Dispatch<'a> {
    server: &'a mut Server,
    request: Option<Request>,
}

impl Dispatch<'_> {
    pub fn on<R: lsp_types::request::Request>(
        &mut self,
        handler: fn(&mut Server, R::Params) -> Answer<R::Result>,
    ) -> &mut Self {
        let Some(request) = self.request.take_if(|request| request.method == R::METHOD) else { return self };
        let params = R::Params::deserialize(&request.params).map_err(|error| invalid(error.to_string()));
        let answer = panic::catch_unwind(AssertUnwindSafe(|| handler(self.server, params?)));
        let panicked =
            |_| Err(Failure::Refused(ErrorCode::InternalError, format!("internal error in `{}`", R::METHOD)));
        match answer.unwrap_or_else(panicked) {
            Ok(result) => self.server.client.respond(&request.id, result),
            Err(Failure::Refused(code, message)) => {
                self.server.client.refuse(Some(&request.id), code, &message)
            }
            Err(Failure::Later(uri)) => self.server.waiting.push((uri, request)),
        }
        self
    }

    /// Answers any other standard request with `null`.
    pub fn otherwise_nothing(&mut self) {
        if let Some(request) = self.request.take_if(|request| request.method.starts_with("textDocument/")) {
            self.server.client.respond(&request.id, ());
        }
    }
}

pub fn invalid(message: String) -> Failure {
    Failure::Refused(ErrorCode::InvalidParams, message)
}

pub fn failed(message: impl ToString) -> Failure {
    Failure::Refused(ErrorCode::RequestFailed, message.to_string())
}

impl Server {
    pub(super) fn request(&mut self, request: Request) {
        let (code, message) = match (self.phase, request.method == "initialize") {
            (Phase::Starting, false) => (ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Phase::Serving, true) => (ErrorCode::InvalidRequest, "the server is already initialised"),
            (Phase::ShutDown, _) => (ErrorCode::InvalidRequest, "the server has shut down"),
            _ if self.is_about_c(&request) => return self.dispatch(request, c::requests::route),
            _ => return self.dispatch(request, requests::route),
        };
        self.client.refuse(Some(&request.id), code, message);
    }

    fn dispatch(&mut self, request: Request, route: fn(&mut Dispatch)) {
        let mut dispatch = Dispatch { server: self, request: Some(request) };
        route(&mut dispatch);
        if let Some(Request { id, method, .. }) = dispatch.request {
            self.client.refuse(Some(&id), ErrorCode::MethodNotFound, &format!("`{method}` is not supported"));
        }
    }

    /// Runs the requests that wait for a document again.
    pub(super) fn resume(&mut self, uri: &Uri) {
        let ready: Vec<_> = self.waiting.extract_if(.., |(other, _)| other == uri).collect();
        ready.into_iter().for_each(|(_, request)| self.request(request));
    }

    pub(super) fn cancel(&mut self, params: &Value) {
        let Ok(id) = RequestId::deserialize(&params["id"]) else { return };
        let is_it =
            |event: &Event| matches!(event, Event::Message(Message::Request(request)) if request.id == id);
        if let Some(position) = self.queue.iter().position(is_it) {
            self.queue.remove(position);
            self.client.refuse(Some(&id), ErrorCode::RequestCanceled, "cancelled");
        }
        self.stop_waiting(ErrorCode::RequestCanceled, "cancelled", |_, request| request.id == id);
    }

    pub(super) fn stop_waiting(
        &mut self,
        code: ErrorCode,
        why: &str,
        which: impl Fn(&Uri, &Request) -> bool,
    ) {
        for (_, request) in self.waiting.extract_if(.., |(uri, request)| which(uri, request)) {
            self.client.refuse(Some(&request.id), code, why);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, BufReader};
    use std::sync::mpsc;

    use lsp_types::request::Shutdown;

    use super::*;
    use crate::lsp::client::Client;

    #[test]
    fn a_panic_fails_one_request() {
        let (reader, writer) = io::pipe().unwrap();
        let mut server = Server::new(Client::new(Box::new(writer)), mpsc::channel().0).unwrap();
        let shutdown = |id: i32| Request::new(id.into(), "shutdown".into(), ());
        server.dispatch(shutdown(1), |dispatch| _ = dispatch.on::<Shutdown>(|_, ()| panic!("on purpose")));
        server.dispatch(shutdown(2), requests::route);

        let mut reader = BufReader::new(reader);
        let mut next = || match Message::read(&mut reader) {
            Ok(Some(Message::Response(response))) => {
                (response.id, response.response_result.map_err(|error| error.code))
            }
            other => panic!("{other:?}"),
        };
        assert_eq!(next(), (1.into(), Err(ErrorCode::InternalError as i32)));
        assert_eq!(next(), (2.into(), Ok(Value::Null)));
    }
}
