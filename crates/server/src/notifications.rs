//! What the client tells the server, and its answers to the server's questions.

use lsp_server::{ErrorCode, Notification, Response};
use lsp_types::request::WorkspaceConfiguration;
use lsp_types::{
    ConfigurationItem, ConfigurationParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, DidSaveTextDocumentParams, MessageType, Uri,
};
use serde_json::from_value;

use super::c::CFile;
use super::document::Document;
use super::language::Language;
use super::server::{Phase, Server};

pub fn handle(server: &mut Server, Notification { method, params }: Notification) {
    let handled = match &*method {
        _ if server.phase != Phase::Serving => return,
        "initialized" => return ask_for_settings(server),
        "workspace/didChangeConfiguration" => {
            server.configure(&params["settings"]["resparc"]);
            return ask_for_settings(server);
        }
        "textDocument/didOpen" => from_value(params).map(|params| open(server, params)),
        "textDocument/didChange" => from_value(params).map(|params| change(server, params)),
        "textDocument/didSave" => from_value(params).map(|params| save(server, params)),
        "textDocument/didClose" => from_value(params)
            .map(|params: DidCloseTextDocumentParams| close(server, &params.text_document.uri)),
        _ => return,
    };
    if let Err(error) = handled {
        server.client.show(MessageType::ERROR, format!("resparc cannot read `{method}`: {error}"));
    }
}

pub fn handle_response(server: &mut Server, response: Response) {
    for running in server.documents.values_mut().filter_map(|document| document.sweep.running()) {
        running.progress.hear(&mut server.client, &response);
    }
    for progress in server.c_files.values_mut().filter_map(|file| file.progress.as_mut()) {
        progress.hear(&mut server.client, &response);
    }
    if server.settings_request.take_if(|id| *id == response.id).is_some()
        && let Ok(sections) = response.response_result
    {
        server.configure(&sections[0]);
    }
}

fn open(server: &mut Server, DidOpenTextDocumentParams { text_document: item }: DidOpenTextDocumentParams) {
    if item.text.len() as u64 > db::MAX_FILE_BYTES {
        return give_up_on(server, &item.uri);
    }
    // It may be open already, and in another language.
    close(server, &item.uri);
    let (uri, encoding) = (item.uri.clone(), server.client.encoding());
    match Language::of(&item) {
        Language::C(dialect) => _ = server.c_files.insert(uri, CFile::new(item, dialect, encoding)),
        Language::Ir(language) => {
            let options = server.settings.options(language);
            server.documents.insert(uri, Document::new(item.text, item.version, options, encoding));
        }
    }
}

fn change(server: &mut Server, params: DidChangeTextDocumentParams) {
    let (uri, version) = (params.text_document.uri, params.text_document.version);
    let changed = if let Some(document) = server.documents.get_mut(&uri) {
        document.version = version;
        document.sweep.restart(&mut server.client);
        params.content_changes.into_iter().try_for_each(|change| document.change(change))
    } else {
        server.c_files.get_mut(&uri).map_or(Ok(()), |file| file.change(params.content_changes, version))
    };
    if changed.is_err() {
        return give_up_on(server, &uri);
    }
    // A request for diagnostics holds no position, so the new text can answer it.
    server.stop_waiting(ErrorCode::ContentModified, "the document has changed", |other, request| {
        *other == uri && request.method != "textDocument/diagnostic"
    });
}

fn save(server: &mut Server, params: DidSaveTextDocumentParams) {
    let uri = &params.text_document.uri;
    if let Some(document) = server.documents.get_mut(uri) {
        document.mark_saved();
    } else if let Some(file) = server.c_files.get_mut(uri) {
        file.mark_saved();
        if file.is_header() {
            let others = server.c_files.iter_mut().filter(|(other, _)| *other != uri);
            others.for_each(|(_, other)| other.recompile());
        }
    }
    server.client.refresh_lenses();
}

fn close(server: &mut Server, uri: &Uri) {
    server.view_files.remove(uri);
    server.stop_waiting(ErrorCode::ContentModified, "the document was closed", |other, _| other == uri);
    let has_published = if let Some(mut document) = server.documents.remove(uri) {
        document.sweep.restart(&mut server.client);
        document.has_published
    } else {
        let closed = server.c_files.remove(uri);
        closed.iter().flat_map(|file| &file.progress).for_each(|progress| progress.end(&mut server.client));
        closed.is_some() && !server.client.pulls_diagnostics()
    };
    if has_published {
        server.client.publish(uri, Vec::new(), None);
    }
}

fn give_up_on(server: &mut Server, uri: &Uri) {
    server.client.show(MessageType::ERROR, format!("`{}` is larger than the limit of 4 GiB", uri.as_str()));
    close(server, uri);
}

fn ask_for_settings(server: &mut Server) {
    if server.client.can("/workspace/configuration") {
        let items = vec![ConfigurationItem { scope_uri: None, section: Some("resparc".into()) }];
        server.settings_request =
            Some(server.client.ask::<WorkspaceConfiguration>(ConfigurationParams { items }));
    }
}
