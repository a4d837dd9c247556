//! Gives each request one answer, whatever its handler does.

use std::panic::{self, AssertUnwindSafe};

use lsp_server::{ErrorCode, Request};
use serde::Deserialize;

use super::failure::{Answer, Failure, invalid};
use super::server::Server;

/// A request that no handler has taken yet, if any.
pub struct Dispatch<'a> {
    server: &'a mut Server,
    request: Option<Request>,
}

pub fn dispatch(server: &mut Server, request: Request, route: fn(&mut Dispatch)) {
    let mut dispatch = Dispatch { server, request: Some(request) };
    route(&mut dispatch);
    if let Some(Request { id, method, .. }) = dispatch.request {
        server.client.refuse(Some(&id), ErrorCode::MethodNotFound, &format!("`{method}` is not supported"));
    }
}

impl Dispatch<'_> {
    pub fn on<R: lsp_types::request::Request>(
        &mut self,
        handler: fn(&mut Server, R::Params) -> Answer<R::Result>,
    ) -> &mut Self {
        let Some(request) = self.request.take_if(|request| request.method == R::METHOD) else { return self };
        let params = R::Params::deserialize(&request.params).map_err(invalid);
        let answer = panic::catch_unwind(AssertUnwindSafe(|| handler(self.server, params?)));
        let panicked =
            |_| Err(Failure::Refused(ErrorCode::InternalError, format!("internal error in `{}`", R::METHOD)));
        match answer.unwrap_or_else(panicked) {
            Ok(result) => self.server.client.respond(&request.id, result),
            Err(Failure::Refused(code, message)) => {
                self.server.client.refuse(Some(&request.id), code, &message)
            }
            Err(Failure::NotServed) => self.server.client.respond(&request.id, ()),
            Err(Failure::Later(uri)) => self.server.waiting.push((uri, request)),
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, BufReader};
    use std::sync::mpsc;

    use lsp_server::Message;
    use lsp_types::request::Shutdown;
    use serde_json::Value;

    use super::*;
    use crate::client::Client;

    #[test]
    fn a_panic_fails_one_request() {
        let (reader, writer) = io::pipe().unwrap();
        let mut server = Server::new(Client::new(Box::new(writer)), mpsc::channel().0).unwrap();
        let shutdown = |id: i32| Request::new(id.into(), "shutdown".into(), ());
        dispatch(&mut server, shutdown(1), |dispatch| {
            _ = dispatch.on::<Shutdown>(|_, ()| panic!("on purpose"))
        });
        dispatch(&mut server, shutdown(2), |dispatch| _ = dispatch.on::<Shutdown>(|_, ()| Ok(())));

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
