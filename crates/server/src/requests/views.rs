//! A function's stages: as data for a client with a view of its own, and as files for the others.

use std::path::Path;

use db::Stage;
use lsp_types::request::ShowDocument;
use lsp_types::{ExecuteCommandParams, MessageType, Position, Range, ShowDocumentParams};
use serde::Deserialize;
use serde_json::Value;
use syntax::TextRange;

use crate::buffer::Buffer;
use crate::c::Need;
use crate::client::Client;
use crate::extensions::{Link, SHOW_VIEW, View, ViewParams};
use crate::failure::{Answer, failed, invalid, wait_unless};
use crate::server::Server;
use crate::settings::CFiles;
use crate::{from_proto, to_proto, uri};

pub fn view(server: &mut Server, params: ViewParams) -> Answer<Option<View>> {
    let stage = stage(&params)?;
    prepare_c(server, &params)?;
    let buffer = server.open(&params.text_document.uri)?.buffer();
    let Some((function, range)) = function(buffer, &params) else { return Ok(None) };
    let shown = buffer.view(&function, stage);
    let sources = shown.iter().flat_map(|shown| &shown.lines).enumerate();
    let links = sources.filter_map(|(line, shown)| {
        let mut ranges = shown.sources.iter().map(|&source| to_proto::range(buffer, source));
        Some(Link { line, range: ranges.next()?, calls: ranges.collect(), loop_depth: shown.loop_depth })
    });
    Ok(Some(View {
        function,
        stage: stage.name().into(),
        range: to_proto::range(buffer, range),
        text: shown.as_ref().map(ide::View::text).unwrap_or_default(),
        links: links.collect(),
        error: shown.err(),
    }))
}

pub fn show(server: &mut Server, params: ExecuteCommandParams) -> Answer<Option<Value>> {
    let (SHOW_VIEW, [argument]) = (&*params.command, &params.arguments[..]) else {
        return Err(invalid(format!("the only command is `{SHOW_VIEW}`, which takes one argument")));
    };
    let params = ViewParams::deserialize(argument).map_err(invalid)?;
    let (uri, stage) = (&params.text_document.uri, stage(&params)?);
    prepare_c(server, &params)?;
    let (name, _) =
        function(server.open(uri)?.buffer(), &params).ok_or_else(|| failed("there is no such function"))?;
    let file = server.view_files.entry(uri.clone()).or_default().add(name, stage).map_err(failed)?;

    let buffer = server.open(uri)?.buffer();
    let view = file.write(buffer).map_err(failed)?;
    let cursor = params.position.map(|position| buffer.lines().range(buffer.text(), position.line));
    let line = view.zip(cursor).and_then(|(view, cursor)| view.line_for(cursor));
    reveal(&mut server.client, &file.path, line);
    Ok(None)
}

fn reveal(client: &mut Client, path: &Path, line: Option<usize>) {
    let Some(uri) = uri::of_file(path).filter(|_| client.can("/window/showDocument/support")) else {
        return client.show(MessageType::INFO, format!("The view is in {}", path.display()));
    };
    let selection = line.map(|line| Position::new(line as u32, 0)).map(|start| Range::new(start, start));
    client.ask::<ShowDocument>(ShowDocumentParams { uri, external: None, take_focus: Some(true), selection });
}

/// Has a C file served, if it is one, and waits until it can give a view.
fn prepare_c(server: &mut Server, params: &ViewParams) -> Answer<()> {
    let uri = &params.text_document.uri;
    let Some(file) = server.c_files.get_mut(uri) else { return Ok(()) };
    if server.settings.c_files == CFiles::None {
        return Err(failed("the setting `resparc.cFiles` is `none`"));
    }
    file.ask_for_view(params.function.as_deref());
    wait_unless(file.is_ready(Need::Database), uri)?;
    match &file.failure {
        Some(failure) if file.shown().is_none() => Err(failed(failure)),
        _ => Ok(()),
    }
}

fn function(buffer: &dyn Buffer, params: &ViewParams) -> Option<(String, TextRange)> {
    match &params.function {
        Some(name) => buffer.function_named(name),
        None => buffer.function_at(from_proto::offset(buffer, params.position?)),
    }
}

fn stage(params: &ViewParams) -> Answer<Stage> {
    let Some(name) = &params.stage else { return Ok(Stage::Code) };
    Stage::ALL.into_iter().find(|stage| stage.name() == name).ok_or_else(|| {
        invalid(format!("`{name}` is not a stage; they are {}", Stage::ALL.map(Stage::name).join(", ")))
    })
}
