//! The language server: one loop over [`Event`], which owns every document.
//!
//! A request about a few functions compiles them on the loop's own thread, at once. Once edits have settled,
//! `background` compiles the rest on snapshots, which the next edit cancels. A request that needs a whole file waits
//! for that without holding up the others. C and C++ files must first go through clang.
//!
//! Imports run one way: from the loop to `background`, `requests` and `notifications`, then to the state in `server`,
//! then to the open files in `document` and `c`. The other modules know nothing of the server.

mod background;
mod buffer;
mod c;
mod client;
mod dispatch;
mod document;
mod extensions;
mod failure;
mod from_proto;
mod language;
mod markdown;
mod notifications;
mod progress;
mod recomputed;
mod requests;
mod server;
mod settings;
mod sweep;
mod to_proto;
mod uri;
mod view_files;

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow};
use db::STACK_BYTES;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde::Deserialize;

use self::client::Client;
use self::server::{Event, Phase, Server};

/// Serves a client on standard input and output, until it leaves.
pub fn run() -> Result<ExitCode> {
    let (sender, events) = mpsc::channel();
    let server = Server::new(Client::new(Box::new(io::stdout())), sender.clone())?;
    thread::spawn(move || read_messages(&sender));
    let thread = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || serve(server, Inbox { events, queue: VecDeque::new() }))?;
    thread.join().map_err(|_| anyhow!("the language server stopped on an internal error"))
}

fn read_messages(events: &Sender<Event>) {
    let mut input = io::stdin().lock();
    loop {
        let event = match Message::read(&mut input) {
            Ok(Some(mut message)) => {
                if let Message::Request(Request { params, .. })
                | Message::Notification(Notification { params, .. }) = &mut message
                {
                    params.pointer_mut("/textDocument/uri").into_iter().for_each(uri::mend);
                }
                Event::Message(message)
            }
            Err(error) if error.kind() == ErrorKind::InvalidData => Event::Malformed(error),
            Ok(None) | Err(_) => break,
        };
        _ = events.send(event);
    }
    _ = events.send(Event::InputClosed);
}

fn serve(mut server: Server, mut inbox: Inbox) -> ExitCode {
    loop {
        let event = inbox.next(&mut server);
        match panic::catch_unwind(AssertUnwindSafe(|| handle(&mut server, event))) {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) if server.phase == Phase::ShutDown => return ExitCode::SUCCESS,
            Ok(ControlFlow::Break(())) => return ExitCode::FAILURE,
            Err(_) => server.report_panic(),
        }
    }
}

fn handle(server: &mut Server, event: Event) -> ControlFlow<()> {
    match event {
        Event::Message(Message::Request(request)) => requests::handle(server, request),
        Event::Message(Message::Notification(exit)) if exit.method == "exit" => return ControlFlow::Break(()),
        Event::Message(Message::Notification(notification)) => notifications::handle(server, notification),
        Event::Message(Message::Response(response)) => notifications::handle_response(server, response),
        Event::Malformed(error) => server.client.reject_message(&error),
        Event::InputClosed => return ControlFlow::Break(()),
        Event::Due => background::start_due_work(server),
        Event::Swept(wave) => background::ir::finish_wave(server, wave),
        Event::Translated(translation) => background::c::finish_translation(server, *translation),
        Event::Analysed(uri, analysed) => background::c::finish_step(server, &uri, *analysed),
    }
    ControlFlow::Continue(())
}

/// Reads ahead, so that a cancellation can overtake its request.
struct Inbox {
    events: Receiver<Event>,
    queue: VecDeque<Event>,
}

impl Inbox {
    fn next(&mut self, server: &mut Server) -> Event {
        loop {
            while let Ok(event) = self.events.try_recv() {
                self.take(server, event);
            }
            if let Some(event) = self.queue.pop_front() {
                return event;
            }
            background::c::start_steps(server);
            background::c::show_progress(server);
            background::ir::use_idle_time(server);
            let event = match background::next_due(server) {
                Some(time) => self.events.recv_timeout(time.saturating_duration_since(Instant::now())).ok(),
                None => self.events.recv().ok(),
            };
            self.take(server, event.unwrap_or(Event::Due));
        }
    }

    fn take(&mut self, server: &mut Server, event: Event) {
        match event {
            Event::Message(Message::Notification(cancel)) if cancel.method == "$/cancelRequest" => {
                if let Ok(id) = RequestId::deserialize(&cancel.params["id"]) {
                    self.cancel(server, &id);
                }
            }
            event => self.queue.push_back(event),
        }
    }

    fn cancel(&mut self, server: &mut Server, id: &RequestId) {
        let is_it =
            |event: &Event| matches!(event, Event::Message(Message::Request(request)) if request.id == *id);
        if let Some(position) = self.queue.iter().position(is_it) {
            self.queue.remove(position);
            server.client.refuse(Some(id), ErrorCode::RequestCanceled, "cancelled");
        }
        server.stop_waiting(ErrorCode::RequestCanceled, "cancelled", |_, request| request.id == *id);
    }
}
