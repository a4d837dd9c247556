//! A function's stages: as data for a client with a view of its own, and as files for the others.

use std::path::{Path, PathBuf};
use std::{fs, io};

use db::Stage;
use lsp_types::notification::Notification;
use lsp_types::request::{Request, ShowDocument};
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, Command, ExecuteCommandParams, MessageType, Position,
    Range, ShowDocumentParams, TextDocumentIdentifier, Uri,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use syntax::{TextRange, TextSize};
use tempfile::TempDir;

use super::dispatch::{Answer, failed, invalid};
use super::document::{Buffer, not_open};
use super::{Server, from_proto, to_proto};

pub const COMMAND: &str = "resparc.showView";
pub const ACTION_KIND: CodeActionKind = CodeActionKind::new("source.resparc.view");

/// An open text with functions. Each is found as its name and its range.
pub trait Viewable: Buffer {
    fn function_named(&self, name: &str) -> Option<(String, TextRange)>;
    fn function_at(&self, offset: TextSize) -> Option<(String, TextRange)>;
    fn view(&self, function: &str, stage: Stage) -> Result<ide::View, String>;
}

pub enum ViewRequest {}

impl Request for ViewRequest {
    type Params = ViewParams;
    type Result = Option<View>;
    const METHOD: &str = "resparc/view";
}

enum ViewsChanged {}

impl Notification for ViewsChanged {
    type Params = Value;
    const METHOD: &str = "resparc/viewsChanged";
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ViewParams {
    pub text_document: TextDocumentIdentifier,
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<Position>,
    stage: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct View {
    function: String,
    stage: String,
    range: Range,
    text: String,
    links: Vec<Link>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Link {
    line: usize,
    range: Range,
}

impl ViewParams {
    pub fn new(text_document: TextDocumentIdentifier, function: String, stage: Stage) -> ViewParams {
        ViewParams {
            text_document,
            function: Some(function),
            position: None,
            stage: Some(stage.name().into()),
        }
    }

    pub fn command(&self, title: String) -> Command {
        Command::new(title, COMMAND.into(), Some(vec![json!(self)]))
    }

    fn function_in(&self, document: &dyn Viewable) -> Option<(String, TextRange)> {
        match &self.function {
            Some(name) => document.function_named(name),
            None => document.function_at(from_proto::offset(document, self.position?)),
        }
    }

    fn stage(&self) -> Answer<Stage> {
        let Some(name) = &self.stage else { return Ok(Stage::Code) };
        Stage::ALL.into_iter().find(|stage| stage.name() == name).ok_or_else(|| {
            invalid(format!("`{name}` is not a stage; they are {}", Stage::ALL.map(Stage::name).join(", ")))
        })
    }
}

pub fn view(server: &mut Server, params: ViewParams) -> Answer<Option<View>> {
    let (document, stage) = (server.viewable(&params.text_document.uri)?, params.stage()?);
    let Some((function, range)) = params.function_in(document) else { return Ok(None) };
    let shown = document.view(&function, stage);
    let sources = shown.iter().flat_map(|shown| &shown.lines).enumerate();
    let links = sources
        .filter_map(|(line, (_, source))| Some(Link { line, range: to_proto::range(document, (*source)?) }));
    Ok(Some(View {
        function,
        stage: stage.name().into(),
        range: to_proto::range(document, range),
        text: shown.as_ref().map(ide::View::text).unwrap_or_default(),
        links: links.collect(),
        error: shown.err(),
    }))
}

/// One for each stage of the function at the cursor, the last first.
pub fn actions(document: &dyn Viewable, params: &CodeActionParams) -> Vec<CodeAction> {
    let Some((function, _)) = document.function_at(from_proto::offset(document, params.range.start)) else {
        return Vec::new();
    };
    let action = |stage: Stage| {
        let view = ViewParams::new(params.text_document.clone(), function.clone(), stage);
        let title = if stage == Stage::Code {
            "Show the assembly".into()
        } else {
            format!("Show stage: {}", stage.name())
        };
        let command = ViewParams { position: Some(params.range.start), ..view }.command(title.clone());
        CodeAction { title, kind: Some(ACTION_KIND), command: Some(command), ..CodeAction::default() }
    };
    Stage::ALL.into_iter().rev().map(action).collect()
}

pub fn argument(params: &ExecuteCommandParams) -> Answer<ViewParams> {
    let (COMMAND, [argument]) = (&*params.command, &params.arguments[..]) else {
        return Err(invalid(format!("the only command is `{COMMAND}`, which takes one argument")));
    };
    ViewParams::deserialize(argument).map_err(|error| invalid(error.to_string()))
}

pub fn show(server: &mut Server, params: ExecuteCommandParams) -> Answer<Option<Value>> {
    let params = argument(&params)?;
    let uri = &params.text_document.uri;
    let (name, _) =
        params.function_in(server.viewable(uri)?).ok_or_else(|| failed("there is no such function"))?;
    let position =
        server.view_files.entry(uri.clone()).or_default().add(name, params.stage()?).map_err(failed)?;
    let (document, file) = (server.viewable(uri)?, &server.view_files[uri].0[position]);
    let (view, path) = (file.write(document).map_err(failed)?, file.path.clone());

    let cursor = params.position.map(|position| document.lines().range(document.text(), position.line));
    let line = view.zip(cursor).and_then(|(view, cursor)| view.line_for(cursor));
    let selection = line.map(|line| Position::new(line as u32, 0)).map(|start| Range::new(start, start));
    if server.client.can("/window/showDocument/support") {
        let uri = file_uri(&path)?;
        server.client.ask::<ShowDocument>(ShowDocumentParams {
            uri,
            external: None,
            take_focus: Some(true),
            selection,
        });
    } else {
        server.client.show(MessageType::INFO, format!("The view is in {}", path.display()));
    }
    Ok(None)
}

impl Server {
    fn viewable(&self, uri: &Uri) -> Answer<&dyn Viewable> {
        let document = self.documents.get(uri).map(|document| document as &dyn Viewable);
        document.or(self.c_files.get(uri).map(|file| file as _)).ok_or_else(|| not_open(uri))
    }

    pub(super) fn refresh_views(&mut self, uri: &Uri) {
        if self.client.has_own_view() {
            self.client.notify::<ViewsChanged>(json!({ "textDocument": { "uri": uri } }));
        }
        for file in self.view_files.get(uri).into_iter().flat_map(|files| &files.0) {
            if let Ok(Err(error)) = self.viewable(uri).map(|document| file.write(document)) {
                self.client
                    .show(MessageType::ERROR, format!("cannot write `{}`: {error}", file.path.display()));
            }
        }
    }
}

#[derive(Default)]
pub struct ViewFiles(Vec<ViewFile>);

struct ViewFile {
    function: String,
    stage: Stage,
    path: PathBuf,
    /// Dropping it removes the file.
    _folder: TempDir,
}

impl ViewFiles {
    /// Gives the view's position.
    fn add(&mut self, function: String, stage: Stage) -> io::Result<usize> {
        if let Some(known) = self.0.iter().position(|file| file.function == function && file.stage == stage) {
            return Ok(known);
        }
        let folder = crate::scratch::folder()?;
        let stem: String = function
            .chars()
            .take(60)
            .map(|each| if each.is_ascii_alphanumeric() { each } else { '_' })
            .collect();
        let extension = if stage == Stage::Code { "s".into() } else { format!("{}.txt", stage.name()) };
        self.0.push(ViewFile {
            function,
            stage,
            path: folder.path().join(format!("{stem}.{extension}")),
            _folder: folder,
        });
        Ok(self.0.len() - 1)
    }
}

impl ViewFile {
    /// While the function has an error, the file tells of it and no view results.
    fn write(&self, document: &dyn Viewable) -> io::Result<Option<ide::View>> {
        let view = document.view(&self.function, self.stage);
        let text = view
            .as_ref()
            .map_or_else(|error| format!("! {error}\n"), |view| view.annotated(document.lines()));
        // An editor that watches the file reloads it only when there is something new, and never half of it.
        if !fs::read(&self.path).is_ok_and(|old| old == text.as_bytes()) {
            let draft = self.path.with_extension("new");
            fs::write(&draft, text)?;
            fs::rename(draft, &self.path)?;
        }
        Ok(view.ok())
    }
}

fn file_uri(path: &Path) -> Answer<Uri> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED)).parse().map_err(failed)
}
