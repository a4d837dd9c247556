//! The server's additions to the protocol. The manual promises every name here.

use db::Stage;
use lsp_types::notification::Notification;
use lsp_types::request::Request;
use lsp_types::{CodeActionKind, Command, Position, Range, TextDocumentIdentifier};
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
pub struct Link {
    pub line: usize,
    pub range: Range,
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
