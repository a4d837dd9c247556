//! The server's additions to the protocol. The manual promises every name here.

use db::Stage;
use lsp_types::notification::Notification;
use lsp_types::request::Request;
use lsp_types::{
    CodeActionKind, Command, Position, Range, TextDocumentIdentifier, VersionedTextDocumentIdentifier,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub const SHOW_VIEW: &str = "resparc.showView";
pub const VIEW_ACTION: CodeActionKind = CodeActionKind::new("source.resparc.view");

pub enum ViewRequest {}

impl Request for ViewRequest {
    type Params = ViewParams;
    type Result = Option<View>;
    const METHOD: &str = "resparc/view";
}

pub enum ViewsChanged {}

impl Notification for ViewsChanged {
    type Params = ViewsChangedParams;
    const METHOD: &str = "resparc/viewsChanged";
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ViewParams {
    pub text_document: TextDocumentIdentifier,
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    pub stage: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct View {
    pub function: String,
    pub stage: String,
    pub range: Range,
    pub text: String,
    pub links: Vec<Link>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    pub line: usize,
    pub range: Range,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Range>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub loop_depth: u32,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

pub enum Recomputed {}

impl Notification for Recomputed {
    type Params = RecomputedParams;
    const METHOD: &str = "resparc/recomputed";
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecomputedParams {
    pub text_document: VersionedTextDocumentIdentifier,
    pub milliseconds: u64,
    pub functions: usize,
    pub count: usize,
    pub recomputed: Vec<RecomputedFunction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub front_end: Option<String>,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
pub struct RecomputedFunction {
    pub function: String,
    pub through: String,
    pub reason: String,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ViewsChangedParams {
    pub text_document: TextDocumentIdentifier,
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
        Command::new(title, SHOW_VIEW.into(), Some(vec![json!(self)]))
    }
}
