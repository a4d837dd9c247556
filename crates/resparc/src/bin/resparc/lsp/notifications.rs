//! What the client tells the server, and its answers to the server's questions.

use lsp_server::{ErrorCode, Notification, Response};
use lsp_types::notification::PublishDiagnostics;
use lsp_types::request::{
    CodeLensRefresh, InlayHintRefreshRequest, WorkspaceConfiguration, WorkspaceDiagnosticRefresh,
};
use lsp_types::{
    ConfigurationItem, ConfigurationParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, DidSaveTextDocumentParams, MessageType, PublishDiagnosticsParams, Uri,
};
use serde_json::{Value, from_value};

use super::c::CFile;
use super::document::Document;
use super::settings::Settings;
use super::{Phase, Server, from_proto};

impl Server {
    pub(super) fn notification(&mut self, Notification { method, params }: Notification) {
        let handled = match &*method {
            _ if self.phase != Phase::Serving => return,
            "initialized" => return self.ask_for_settings(),
            "workspace/didChangeConfiguration" => {
                self.configure(&params["settings"]["resparc"]);
                return self.ask_for_settings();
            }
            "textDocument/didOpen" => from_value(params).map(|params| self.open(params)),
            "textDocument/didChange" => from_value(params).map(|params| self.change(params)),
            "textDocument/didSave" => from_value(params).map(|params| self.save(params)),
            "textDocument/didClose" => from_value(params)
                .map(|params: DidCloseTextDocumentParams| self.close(params.text_document.uri)),
            _ => return,
        };
        if let Err(error) = handled {
            self.client.show(MessageType::ERROR, format!("resparc cannot read `{method}`: {error}"));
        }
    }

    pub(super) fn response(&mut self, response: Response) {
        if self.settings_request.take_if(|id| *id == response.id).is_some()
            && let Ok(sections) = response.response_result
        {
            self.configure(&sections[0]);
        }
    }

    fn open(&mut self, DidOpenTextDocumentParams { text_document: item }: DidOpenTextDocumentParams) {
        if item.text.len() as u64 > db::MAX_FILE_BYTES {
            return self.give_up_on(item.uri);
        }
        if let Some(dialect) = from_proto::dialect(&item) {
            self.c_files.insert(item.uri.clone(), CFile::new(item, dialect, self.client.encoding()));
            return;
        }
        let options = self.settings.options(from_proto::language(&item));
        let document = Document::new(item.text, item.version, options, self.client.encoding());
        self.documents.insert(item.uri, document);
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let (uri, version) = (params.text_document.uri, params.text_document.version);
        let changed = if let Some(document) = self.documents.get_mut(&uri) {
            document.version = version;
            document.sweep.restart(&mut self.client);
            params.content_changes.into_iter().try_for_each(|change| document.change(change))
        } else {
            self.c_files.get_mut(&uri).map_or(Ok(()), |file| file.change(params.content_changes, version))
        };
        if changed.is_err() {
            return self.give_up_on(uri);
        }
        // A request for diagnostics holds no position, so the new text can answer it.
        self.stop_waiting(ErrorCode::ContentModified, "the document has changed", |other, request| {
            *other == uri && request.method != "textDocument/diagnostic"
        });
    }

    fn save(&mut self, params: DidSaveTextDocumentParams) {
        self.documents.get_mut(&params.text_document.uri).into_iter().for_each(Document::mark_saved);
        self.save_c(&params.text_document.uri);
        self.refresh_lenses();
    }

    fn close(&mut self, uri: Uri) {
        let mut document = self.documents.remove(&uri);
        document.iter_mut().for_each(|document| document.sweep.restart(&mut self.client));
        self.view_files.remove(&uri);
        self.stop_waiting(ErrorCode::ContentModified, "the document was closed", |other, _| *other == uri);
        let was_c = self.c_files.remove(&uri).is_some();
        if document.is_some_and(|document| document.has_published)
            || was_c && !self.client.pulls_diagnostics()
        {
            self.client.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None));
        }
    }

    fn give_up_on(&mut self, uri: Uri) {
        self.client.show(MessageType::ERROR, format!("`{}` is larger than the limit of 4 GiB", uri.as_str()));
        self.close(uri);
    }

    fn ask_for_settings(&mut self) {
        if self.client.can("/workspace/configuration") {
            let items = vec![ConfigurationItem { scope_uri: None, section: Some("resparc".into()) }];
            self.settings_request =
                Some(self.client.ask::<WorkspaceConfiguration>(ConfigurationParams { items }));
        }
    }

    /// A section that is absent, or has a fault, leaves the settings as they are.
    pub(super) fn configure(&mut self, section: &Value) {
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
        self.refresh_all();
    }

    pub(super) fn refresh_all(&mut self) {
        self.refresh_lenses();
        if self.client.can("/workspace/inlayHint/refreshSupport") {
            self.client.ask::<InlayHintRefreshRequest>(());
        }
        if self.client.can("/workspace/diagnostics/refreshSupport") {
            self.client.ask::<WorkspaceDiagnosticRefresh>(());
        }
    }

    fn refresh_lenses(&mut self) {
        if self.client.can("/workspace/codeLens/refreshSupport") {
            self.client.ask::<CodeLensRefresh>(());
        }
    }
}
