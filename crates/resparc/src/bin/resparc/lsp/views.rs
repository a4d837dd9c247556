//! A function's stages: as data for a client with a view of its own, and as files for the others.

use std::path::{Path, PathBuf};
use std::{fs, io};

use db::{Entry, Stage};
use lsp_types::notification::Notification;
use lsp_types::request::{Request, ShowDocument};
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, Command, ExecuteCommandParams, MessageType, Position,
    Range, ShowDocumentParams, TextDocumentIdentifier, Uri,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::client::Client;
use super::dispatch::{Answer, failed, invalid};
use super::document::Document;
use super::{Server, from_proto, to_proto};

pub const COMMAND: &str = "resparc.showView";
pub const ACTION_KIND: CodeActionKind = CodeActionKind::new("source.resparc.view");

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
    function: Option<String>,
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

    pub fn function_in<'a>(&self, document: &'a Document) -> Option<&'a Entry> {
        match &self.function {
            Some(name) => document.db.function_named(name),
            None => ide::function_at(&document.db, from_proto::offset(document, self.position?)),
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
    let (document, stage) = (server.document(&params.text_document.uri)?, params.stage()?);
    let Some(function) = params.function_in(document) else { return Ok(None) };
    let shown = ide::view(&document.db, &document.lines, function, stage);
    let sources = shown.iter().flat_map(|shown| &shown.lines).enumerate();
    let links = sources
        .filter_map(|(line, (_, source))| Some(Link { line, range: to_proto::range(document, (*source)?) }));
    Ok(Some(View {
        function: ide::name(&document.db, function),
        stage: stage.name().into(),
        range: to_proto::range(document, function.outline.range),
        text: shown.as_ref().map(ide::View::text).unwrap_or_default(),
        links: links.collect(),
        error: shown.err(),
    }))
}

/// One for each stage of the function at the cursor, the last first.
pub fn actions(document: &Document, params: &CodeActionParams) -> Vec<CodeAction> {
    let function = ide::function_at(&document.db, from_proto::offset(document, params.range.start));
    let Some(function) = function.filter(|_| ide::target_notice(&document.db).is_none()) else {
        return Vec::new();
    };
    let action = |stage: Stage| {
        let view = ViewParams::new(params.text_document.clone(), ide::name(&document.db, function), stage);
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

pub fn show(server: &mut Server, params: ExecuteCommandParams) -> Answer<Option<Value>> {
    let (COMMAND, [argument]) = (&*params.command, &params.arguments[..]) else {
        return Err(invalid(format!("the only command is `{COMMAND}`, which takes one argument")));
    };
    let params = ViewParams::deserialize(argument).map_err(|error| invalid(error.to_string()))?;
    let document = server.document_mut(&params.text_document.uri)?;
    let function = params.function_in(document).ok_or_else(|| failed("there is no such function"))?;
    let name = ide::name(&document.db, function);
    let position = document.view_files.add(name, params.stage()?).map_err(failed)?;
    let file = &document.view_files.0[position];
    let (view, path) = (file.write(document).map_err(failed)?, file.path.clone());

    let cursor = params.position.map(|position| document.lines.range(document.db.text(), position.line));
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

pub fn refresh(client: &mut Client, uri: &Uri, document: &Document) {
    if client.has_own_view() {
        client.notify::<ViewsChanged>(json!({ "textDocument": { "uri": uri } }));
    }
    for file in &document.view_files.0 {
        if let Err(error) = file.write(document) {
            client.show(MessageType::ERROR, format!("cannot write `{}`: {error}", file.path.display()));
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
        let folder = TempDir::with_prefix("resparc-")?;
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
    fn write(&self, Document { db, lines, .. }: &Document) -> io::Result<Option<ide::View>> {
        let function =
            db.function_named(&self.function).ok_or("the function is no longer defined".to_owned());
        let view = function.and_then(|function| ide::view(db, lines, function, self.stage));
        let text = view.as_ref().map_or_else(|error| format!("! {error}\n"), |view| view.annotated(lines));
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
