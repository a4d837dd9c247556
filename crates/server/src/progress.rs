//! The client's progress bar for one piece of work.

use std::time::{Duration, Instant};

use lsp_server::{RequestId, Response};
use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport, notification,
};

use super::client::Client;

/// Shorter work shows no progress.
const NOTICEABLE: Duration = Duration::from_millis(300);

pub struct Progress {
    token: ProgressToken,
    state: State,
}

#[derive(PartialEq)]
enum State {
    HiddenUntil(Instant),
    /// The token may be used only once the client has accepted it.
    Asked(RequestId),
    /// With the last percentage.
    Shown(u32),
}

impl Progress {
    pub fn new(token: i32) -> Progress {
        Progress {
            token: ProgressToken::Number(token),
            state: State::HiddenUntil(Instant::now() + NOTICEABLE),
        }
    }

    pub fn report(&mut self, client: &mut Client, percentage: u32) {
        match self.state {
            State::HiddenUntil(time) if time <= Instant::now() && client.can("/window/workDoneProgress") => {
                let params = WorkDoneProgressCreateParams { token: self.token.clone() };
                self.state = State::Asked(client.ask::<WorkDoneProgressCreate>(params));
            }
            State::HiddenUntil(_) | State::Asked(_) => {}
            State::Shown(last) if last == percentage => {}
            State::Shown(_) => {
                self.state = State::Shown(percentage);
                let report = WorkDoneProgressReport { percentage: Some(percentage), ..Default::default() };
                self.send(client, WorkDoneProgress::Report(report));
            }
        }
    }

    /// When a report would first show it.
    pub fn due(&self, client: &Client) -> Option<Instant> {
        let State::HiddenUntil(time) = self.state else { return None };
        client.can("/window/workDoneProgress").then_some(time)
    }

    /// Takes any of the client's responses.
    pub fn hear(&mut self, client: &mut Client, response: &Response) {
        if self.state == State::Asked(response.id.clone()) && response.response_result.is_ok() {
            self.state = State::Shown(0);
            let begin = WorkDoneProgressBegin {
                title: "Compiling".into(),
                percentage: Some(0),
                ..Default::default()
            };
            self.send(client, WorkDoneProgress::Begin(begin));
        }
    }

    pub fn end(&self, client: &mut Client) {
        if matches!(self.state, State::Shown(_)) {
            self.send(client, WorkDoneProgress::End(WorkDoneProgressEnd::default()));
        }
    }

    fn send(&self, client: &mut Client, progress: WorkDoneProgress) {
        let (token, value) = (self.token.clone(), ProgressParamsValue::WorkDone(progress));
        client.notify::<notification::Progress>(ProgressParams { token, value });
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, BufReader};

    use lsp_server::Message;
    use serde_json::json;

    use super::*;

    /// The kind of each notification, when the client responds like this.
    fn notified(response: Response) -> Vec<String> {
        let (reader, writer) = io::pipe().unwrap();
        let mut client = Client::new(Box::new(writer));
        client.capabilities = json!({ "window": { "workDoneProgress": true } });
        let mut progress = Progress { state: State::HiddenUntil(Instant::now()), ..Progress::new(7) };
        progress.report(&mut client, 10);
        progress.report(&mut client, 20);
        progress.hear(&mut client, &response);
        progress.report(&mut client, 30);
        progress.end(&mut client);
        drop(client);

        let mut reader = BufReader::new(reader);
        let kind = |message| match message {
            Message::Notification(each) => each.params["value"]["kind"].as_str().map(String::from),
            _ => None,
        };
        std::iter::from_fn(|| Message::read(&mut reader).unwrap()).filter_map(kind).collect()
    }

    #[test]
    fn a_token_is_used_only_once_it_is_accepted() {
        assert_eq!(notified(Response::new_ok(1.into(), ())), ["begin", "report", "end"]);
        assert_eq!(notified(Response::new_err(1.into(), 0, "no".into())), [""; 0]);
    }
}
