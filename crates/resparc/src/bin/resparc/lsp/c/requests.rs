//! The requests about a C or C++ file. Those for what clangd does get an empty answer.

use db::Stage;
use lsp_server::Request;
use lsp_types::request::{
    CodeActionRequest, CodeLensRequest, CodeLensResolve, DocumentDiagnosticRequest, ExecuteCommand,
    HoverRequest,
};
use lsp_types::{
    CodeActionOrCommand, CodeActionParams, CodeLens, CodeLensParams, Command, DocumentDiagnosticParams,
    DocumentDiagnosticReportResult, Hover, HoverParams, InlayHintParams, Range, Uri,
};
use serde::Deserialize;
use serde_json::json;
use syntax::{TextRange, TextSize};

use super::CFile;
use crate::lsp::dispatch::{Answer, Dispatch, Failure, failed};
use crate::lsp::requests::{InlayHints, wanted_actions};
use crate::lsp::settings::CFiles;
use crate::lsp::views::{self, ViewParams, ViewRequest, Viewable};
use crate::lsp::{Server, from_proto, to_proto};

pub fn route(dispatch: &mut Dispatch) {
    dispatch
        .on::<InlayHints>(inlay_hints)
        .on::<HoverRequest>(hover)
        .on::<CodeLensRequest>(lenses)
        .on::<CodeLensResolve>(|_, lens| Ok(lens))
        .on::<CodeActionRequest>(code_actions)
        .on::<DocumentDiagnosticRequest>(diagnostics)
        .on::<ViewRequest>(|server, params| {
            server.prepare_view(&params).and_then(|()| views::view(server, params))
        })
        .on::<ExecuteCommand>(|server, params| {
            server.prepare_view(&views::argument(&params)?).and_then(|()| views::show(server, params))
        })
        .otherwise_nothing();
}

impl Server {
    pub(in crate::lsp) fn is_about_c(&self, request: &Request) -> bool {
        let holders = [&request.params, &request.params["data"], &request.params["arguments"][0]];
        let mut uris =
            holders.into_iter().filter_map(|holder| Uri::deserialize(&holder["textDocument"]["uri"]).ok());
        uris.any(|uri| self.c_files.contains_key(&uri))
    }

    /// Waits for the latest text, unless the last results will do meanwhile.
    fn latest(&self, uri: &Uri, last_will_do: bool) -> Answer<&CFile> {
        let file = &self.c_files[uri];
        if file.is_busy() && (file.last.is_none() || !last_will_do) {
            return Err(Failure::Later(uri.clone()));
        }
        Ok(file)
    }

    /// Waits for the database, but for clang only if there is nothing to show meanwhile.
    fn with_database(&self, uri: &Uri) -> Answer<&CFile> {
        self.latest(uri, self.c_files[uri].db().is_some())
    }

    fn prepare_view(&mut self, params: &ViewParams) -> Answer<()> {
        let uri = &params.text_document.uri;
        let file = self.c_files.get_mut(uri).expect("only requests about an open file come here");
        if self.settings.c_files == CFiles::None {
            return Err(failed("the setting `resparc.cFiles` is `none`"));
        } else if !std::mem::replace(&mut file.is_asked_for, true) && file.last.is_none() {
            file.reconfigure();
        }
        params.function.iter().for_each(|function| file.viewed.clone_from(function));
        match self.with_database(uri)? {
            CFile { last: None, failure: Some(failure), .. } => Err(failed(failure)),
            _ => Ok(()),
        }
    }
}

impl Viewable for CFile {
    fn function_named(&self, name: &str) -> Option<(String, TextRange)> {
        self.shown()?.function_named(name).map(|(name, range)| (name.into(), range))
    }

    fn function_at(&self, offset: TextSize) -> Option<(String, TextRange)> {
        self.shown()?.function_at(offset, &self.viewed).map(|(name, range)| (name.into(), range))
    }

    fn view(&self, function: &str, stage: Stage) -> Result<ide::View, String> {
        match (&self.failure, self.shown().zip(self.db())) {
            (None, Some((shown, db))) => shown.view(db, function, stage),
            (failure, _) => Err(failure.clone().unwrap_or("the file is not compiled".into())),
        }
    }
}

fn inlay_hints(server: &mut Server, params: InlayHintParams) -> Answer<Vec<to_proto::InlayHint>> {
    let file =
        server.latest(&params.text_document.uri, server.client.can("/workspace/inlayHint/refreshSupport"))?;
    let hints = file.shown().map(|shown| shown.hints(from_proto::range(file, params.range)));
    Ok(to_proto::inlay_hints(&server.settings, file, hints.unwrap_or_default()))
}

fn hover(server: &mut Server, params: HoverParams) -> Answer<Option<Hover>> {
    let place = params.text_document_position_params;
    let file = server.with_database(&place.text_document.uri)?;
    let offset = from_proto::offset(file, place.position);
    let hover = file.shown().zip(file.db()).and_then(|(shown, db)| shown.hover(db, offset));
    Ok(hover.map(|hover| to_proto::hover(&server.client, file, hover)))
}

fn lenses(server: &mut Server, params: CodeLensParams) -> Answer<Option<Vec<CodeLens>>> {
    // Neovim offers to refresh lenses, but stops doing so after the first edit.
    let file = server.latest(&params.text_document.uri, false)?;
    // Some clients resolve even a lens that is complete.
    let data = json!({ "textDocument": params.text_document });
    let lens = |range, command| CodeLens { range, command: Some(command), data: Some(data.clone()) };
    // clangd compiles for another target, and may have nothing to say.
    let Some(shown) = file.shown() else {
        let why = |failure| Command::new(format!("not compiled for SPARC: {failure}"), String::new(), None);
        return Ok(Some(file.failure.iter().map(|failure| lens(Range::default(), why(failure))).collect()));
    };
    let remark = if file.failure.is_some() { " (when the file last compiled)" } else { "" };
    let lenses = shown.lenses(file.saved.as_deref()).into_iter().map(|each| {
        let view = ViewParams::new(params.text_document.clone(), each.symbol, Stage::Code);
        lens(to_proto::range(file, each.range), view.command(each.title + remark))
    });
    Ok(Some(lenses.collect()))
}

/// A menu waits for nothing.
fn code_actions(server: &mut Server, params: CodeActionParams) -> Answer<Option<Vec<CodeActionOrCommand>>> {
    Ok(Some(wanted_actions(views::actions(&server.c_files[&params.text_document.uri], &params), &params)))
}

fn diagnostics(
    server: &mut Server,
    params: DocumentDiagnosticParams,
) -> Answer<DocumentDiagnosticReportResult> {
    let uri = params.text_document.uri;
    Ok(to_proto::diagnostic_report(server.latest(&uri, false)?.diagnostics(&server.settings, &uri)))
}
