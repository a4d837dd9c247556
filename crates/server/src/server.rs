//! The server's state, and what several of its parts tell the client.

use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc::Sender;
use std::time::Instant;

use anyhow::Result;
use lsp_server::{ErrorCode, Message, Request, RequestId};
use lsp_types::{MessageType, TextDocumentIdentifier, Uri};
use rayon::ThreadPool;
use serde_json::Value;

use super::buffer::Buffer;
use super::c::{Analysed, CFile, Runs, Translation};
use super::client::Client;
use super::document::Document;
use super::extensions::{ViewsChanged, ViewsChangedParams};
use super::failure::{Answer, Failure, invalid};
use super::settings::Settings;
use super::sweep::Wave;
use super::view_files::ViewFiles;

/// Each worker holds the stages of a chunk, so this bounds the memory.
const MOST_WORKERS: usize = 8;

pub enum Event {
    Message(Message),
    Malformed(io::Error),
    InputClosed,
    /// The time for some work in the background has come.
    Due,
    Swept(Wave),
    Translated(Box<Translation>),
    Analysed(Uri, Box<Analysed>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Serving,
    ShutDown,
}

pub struct Server {
    pub client: Client,
    pub phase: Phase,
    pub settings: Settings,
    pub settings_request: Option<RequestId>,
    pub documents: BTreeMap<Uri, Document>,
    pub c_files: BTreeMap<Uri, CFile>,
    pub view_files: BTreeMap<Uri, ViewFiles>,
    /// Requests that wait for a document's sweep or analysis.
    pub waiting: Vec<(Uri, Request)>,
    pub events: Sender<Event>,
    pub workers: ThreadPool,
    pub has_wave: bool,
    pub last_sweep: i32,
    /// Dropped after the files, which stops them.
    pub runs: Runs,
    /// When the compilation databases were last checked.
    pub last_watch: Instant,
}

#[derive(Clone, Copy)]
pub enum Open<'a> {
    Ir(&'a Document),
    C(&'a CFile),
}

impl<'a> Open<'a> {
    pub fn buffer(self) -> &'a dyn Buffer {
        match self {
            Open::Ir(document) => document,
            Open::C(file) => file,
        }
    }
}

impl Server {
    pub fn new(client: Client, events: Sender<Event>) -> Result<Server> {
        let workers = std::thread::available_parallelism()?.get().min(MOST_WORKERS);
        Ok(Server {
            client,
            phase: Phase::Starting,
            settings: Settings::default(),
            settings_request: None,
            documents: BTreeMap::new(),
            c_files: BTreeMap::new(),
            view_files: BTreeMap::new(),
            waiting: Vec::new(),
            events,
            workers: db::thread_pool(workers)?,
            has_wave: false,
            last_sweep: 0,
            runs: Runs::default(),
            last_watch: Instant::now(),
        })
    }

    pub fn open(&self, uri: &Uri) -> Answer<Open<'_>> {
        let open = self.documents.get(uri).map(Open::Ir).or_else(|| self.c_files.get(uri).map(Open::C));
        open.ok_or_else(|| invalid(format!("`{}` is not open", uri.as_str())))
    }

    /// For a feature that C and C++ get from clangd.
    pub fn document(&self, uri: &Uri) -> Answer<&Document> {
        match self.open(uri)? {
            Open::Ir(document) => Ok(document),
            Open::C(_) => Err(Failure::NotServed),
        }
    }

    /// Runs work in the background, and gives the loop its result.
    pub fn spawn(&self, work: impl FnOnce() -> Event + Send + 'static) {
        let events = self.events.clone();
        self.workers.spawn(move || _ = events.send(work()));
    }

    pub fn stop_waiting(&mut self, code: ErrorCode, why: &str, which: impl Fn(&Uri, &Request) -> bool) {
        for (_, request) in self.waiting.extract_if(.., |(uri, request)| which(uri, request)) {
            self.client.refuse(Some(&request.id), code, why);
        }
    }

    /// A section that is absent, or has a fault, leaves the settings as they are.
    pub fn configure(&mut self, section: &Value) {
        match Settings::parse(section) {
            Ok(settings) if section.is_object() && settings != self.settings => self.settings = settings,
            Ok(_) => return,
            Err(message) => return self.client.show(MessageType::ERROR, message),
        }
        self.c_files.values_mut().for_each(CFile::reconfigure);
        if self.documents.is_empty() {
            return;
        }
        for document in self.documents.values_mut() {
            document.set_options(self.settings.options(document.db.language()));
            document.sweep.restart(&mut self.client);
        }
        self.client.refresh_all();
    }

    pub fn refresh_views(&mut self, uri: &Uri) {
        if self.client.has_own_view() {
            let text_document = TextDocumentIdentifier::new(uri.clone());
            self.client.notify::<ViewsChanged>(ViewsChangedParams { text_document });
        }
        if let (Some(files), Ok(open)) = (self.view_files.get(uri), self.open(uri))
            && let Err(error) = files.rewrite(open.buffer())
        {
            self.client.show(MessageType::ERROR, format!("{error:#}"));
        }
    }

    /// For a panic that belongs to no request. The hook has written the details to standard error.
    pub fn report_panic(&mut self) {
        let message = "resparc had an internal error; if its answers look wrong, open the file again";
        self.client.show(MessageType::ERROR, message.into());
    }
}
