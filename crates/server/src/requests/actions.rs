//! Code actions: quick fixes, and the views of the function at the cursor.

use db::Stage;
use ide::navigation::{self, File};
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Diagnostic, DiagnosticSeverity,
};

use crate::buffer::Buffer;
use crate::document::Document;
use crate::extensions::{VIEW_ACTION, ViewParams};
use crate::failure::Answer;
use crate::server::{Open, Server};
use crate::{from_proto, to_proto};

/// A menu waits for nothing.
pub fn code_actions(
    server: &mut Server,
    params: CodeActionParams,
) -> Answer<Option<Vec<CodeActionOrCommand>>> {
    let actions = match server.open(&params.text_document.uri)? {
        Open::Ir(document) if ide::target_notice(&document.db).is_some() => quick_fixes(document, &params),
        Open::Ir(document) => [quick_fixes(document, &params), views(document, &params)].concat(),
        Open::C(file) => views(file, &params),
    };
    let wanted = actions.into_iter().filter(|action| is_wanted(action, &params));
    Ok(Some(if server.client.takes_code_actions() {
        wanted.map(Into::into).collect()
    } else {
        wanted.filter_map(|action| action.command).map(Into::into).collect()
    }))
}

/// A kind covers those below it, as `source` does `source.resparc.view`.
fn is_wanted(action: &CodeAction, params: &CodeActionParams) -> bool {
    let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
    let covers = |only: &CodeActionKind| {
        kind.strip_prefix(only.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    params.context.only.as_ref().is_none_or(|only| only.iter().any(covers))
}

fn quick_fixes(document: &Document, params: &CodeActionParams) -> Vec<CodeAction> {
    let fixes = navigation::fixes(File::of(&document.db), from_proto::range(document, params.range));
    let actions = fixes.into_iter().map(|fix| {
        let is_mended = |diagnostic: &&Diagnostic| {
            diagnostic.severity == Some(DiagnosticSeverity::ERROR)
                && from_proto::range(document, diagnostic.range).intersect(fix.range).is_some()
        };
        CodeAction {
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(params.context.diagnostics.iter().filter(is_mended).cloned().collect()),
            edit: Some(to_proto::workspace_edit(&params.text_document.uri, document, vec![fix.edit])),
            title: fix.title,
            ..CodeAction::default()
        }
    });
    actions.collect()
}

/// One for each stage of the function at the cursor, the last first.
fn views(document: &dyn Buffer, params: &CodeActionParams) -> Vec<CodeAction> {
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
        CodeAction { title, kind: Some(VIEW_ACTION), command: Some(command), ..CodeAction::default() }
    };
    Stage::ALL.into_iter().rev().map(action).collect()
}
