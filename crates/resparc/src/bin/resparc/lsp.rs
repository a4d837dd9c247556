//! The language server: one loop over [`Event`], which owns every document.
//!
//! A request about a few functions compiles them on the loop's own thread, at once. Once edits have settled,
//! `sweep` compiles the rest on snapshots, which the next edit cancels. A request that needs a whole file waits
//! for that without holding up the others. C and C++ files must first go through clang, and are `c`'s.

mod c;
mod client;
mod dispatch;
mod document;
mod from_proto;
mod navigation;
mod notifications;
mod requests;
mod settings;
mod sweep;
mod to_proto;
mod views;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow};
use clap::Args;
use lsp_server::{Message, Request, RequestId};
use lsp_types::{MessageType, Uri};

use self::client::Client;
use self::document::Document;
use self::settings::Settings;
use db::STACK_BYTES;

#[derive(Args)]
pub struct Lsp {
    /// Changes nothing; some clients always pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> Result<ExitCode> {
        let (sender, events) = mpsc::channel();
        let server = Server::new(Client::new(Box::new(io::stdout())), sender.clone())?;
        thread::spawn(move || read_messages(&sender));
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || server.run(&events))?;
        thread.join().map_err(|_| anyhow!("the language server stopped on an internal error"))
    }
}

enum Event {
    Message(Message),
    Malformed(io::Error),
    InputClosed,
    /// A document has had no edit for a while.
    Settled,
    Swept(sweep::Wave),
    Translated(Box<c::Translation>),
    Analysed(Box<c::Analysed>),
}

fn read_messages(events: &Sender<Event>) {
    let mut input = io::stdin().lock();
    loop {
        let event = match Message::read(&mut input) {
            Ok(Some(message)) => Event::Message(message),
            Err(error) if error.kind() == ErrorKind::InvalidData => Event::Malformed(error),
            Ok(None) | Err(_) => break,
        };
        _ = events.send(event);
    }
    _ = events.send(Event::InputClosed);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server {
    client: Client,
    phase: Phase,
    settings: Settings,
    settings_request: Option<RequestId>,
    documents: BTreeMap<Uri, Document>,
    c_files: BTreeMap<Uri, c::CFile>,
    /// Dropped after the files, which stops them.
    runs: c::Runs,
    /// When the compilation databases were last checked.
    last_watch: Instant,
    view_files: BTreeMap<Uri, views::ViewFiles>,
    /// Events that have arrived. Reading ahead lets a cancellation overtake its request.
    queue: VecDeque<Event>,
    /// Requests that wait for a document's sweep or analysis.
    waiting: Vec<(Uri, Request)>,
    sweeper: sweep::Sweeper,
}

impl Server {
    fn new(client: Client, events: Sender<Event>) -> Result<Server> {
        Ok(Server {
            client,
            phase: Phase::Starting,
            settings: Settings::default(),
            settings_request: None,
            documents: BTreeMap::new(),
            c_files: BTreeMap::new(),
            runs: c::Runs::new(events.clone()),
            last_watch: Instant::now(),
            view_files: BTreeMap::new(),
            queue: VecDeque::new(),
            waiting: Vec::new(),
            sweeper: sweep::Sweeper::new(events)?,
        })
    }

    fn run(mut self, events: &Receiver<Event>) -> ExitCode {
        loop {
            let event = self.next_event(events);
            match panic::catch_unwind(AssertUnwindSafe(|| self.handle(event))) {
                Ok(ControlFlow::Continue(())) => {}
                Ok(ControlFlow::Break(())) if self.phase == Phase::ShutDown => return ExitCode::SUCCESS,
                Ok(ControlFlow::Break(())) => return ExitCode::FAILURE,
                Err(_) => self.report_panic(),
            }
        }
    }

    /// For a panic that belongs to no request. The hook has written the details to standard error.
    fn report_panic(&mut self) {
        let message = "resparc had an internal error; if its answers look wrong, open the file again";
        self.client.show(MessageType::ERROR, message.into());
    }

    fn next_event(&mut self, events: &Receiver<Event>) -> Event {
        events.try_iter().for_each(|event| self.enqueue(event));
        loop {
            if let Some(event) = self.queue.pop_front() {
                return event;
            }
            self.use_idle_time();
            let event = match self.next_settling().into_iter().chain(self.next_c_work()).min() {
                Some(time) => events.recv_timeout(time.saturating_duration_since(Instant::now())).ok(),
                None => events.recv().ok(),
            };
            self.enqueue(event.unwrap_or(Event::Settled));
        }
    }

    fn enqueue(&mut self, event: Event) {
        match event {
            Event::Message(Message::Notification(notification))
                if notification.method == "$/cancelRequest" =>
            {
                self.cancel(&notification.params)
            }
            event => self.queue.push_back(event),
        }
    }

    fn handle(&mut self, event: Event) -> ControlFlow<()> {
        match event {
            Event::Message(Message::Request(request)) => self.request(request),
            Event::Message(Message::Notification(exit)) if exit.method == "exit" => {
                return ControlFlow::Break(());
            }
            Event::Message(Message::Notification(notification)) => self.notification(notification),
            Event::Message(Message::Response(response)) => self.response(response),
            Event::Malformed(error) => self.client.reject_message(&error),
            Event::InputClosed => return ControlFlow::Break(()),
            Event::Settled => {
                self.settle();
                self.settle_c();
            }
            Event::Swept(wave) => self.finish_wave(wave),
            Event::Translated(translation) => self.finish_translation(*translation),
            Event::Analysed(analysed) => self.finish_analysis(*analysed),
        }
        ControlFlow::Continue(())
    }
}
