//! Each stage as text.

use rtl::{Origin, Problem};
use rustc_hash::FxHashSet;
use syntax::{ItemKind, TextRange};

use super::rtl_text;
use crate::build::for_each;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::{Db, Entry, Item};
use crate::lowered::{Faults, Lowered, Part, passed};
use crate::queries::{self, Parse, result_of};
use crate::report;
use crate::stage::Stage;

pub(super) fn show(db: &Database, stage: Stage, function: Option<&str>) -> Result<String, Vec<Diagnostic>> {
    db.target()?;
    let is_function = |entry: &Entry| entry.outline.kind == ItemKind::Function;
    let entries = match (function, stage) {
        (None, Stage::Parse) => db.entries().to_vec(),
        (None, Stage::Rtl) => db.needed_entries(),
        _ => db.functions(function)?,
    };
    let is_file = (function, stage) == (None, Stage::Rtl);
    let shown = for_each(db, &entries, |db, item| {
        let lowered = (is_file && item.kind(db) == ItemKind::Function).then(|| queries::lowered(db, item));
        let undeclared = lowered.transpose()?.map(|lowered| rtl_text::undeclared(db, &lowered));
        Ok((stage.run(|| text(db, item, stage))?, undeclared))
    })?;
    let (texts, undeclared): (Vec<_>, Vec<_>) = shown.into_iter().unzip();

    let target = rtl_text::target(db).filter(|_| is_file);
    let (mut out, mut follows_function) = (target.unwrap_or_default(), false);
    for (entry, text) in entries.iter().zip(texts).filter(|(_, text)| !text.is_empty()) {
        if !out.is_empty() && (follows_function || is_function(entry)) {
            out.push('\n');
        }
        out.extend([text.trim_end(), "\n"]);
        follows_function = is_function(entry);
    }
    let mut seen = FxHashSet::default();
    let undeclared = undeclared.iter().flatten().flatten().filter(|&line| seen.insert(line));
    let undeclared: String = undeclared.map(|line| format!("{line}\n")).collect();
    Ok(if undeclared.is_empty() { out } else { format!("{out}\n{undeclared}") })
}

/// A line of a stage's text, without its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    /// What it came from, counted from the item's start.
    pub source: Option<TextRange>,
    /// The number of its origin, from `rtl` on.
    pub statement: Option<::report::StatementId>,
}

fn text(db: &dyn Db, item: Item, stage: Stage) -> Result<String, Faults> {
    if stage != Stage::Parse && item.kind(db) != ItemKind::Function {
        return Ok(match queries::compile(db, item)?.as_deref() {
            Some(Part::Global(global)) => rtl_text::global(db, item, global),
            _ => String::new(),
        });
    }
    Ok(lines(db, item, stage)?.into_iter().map(|line| line.text + "\n").collect())
}

/// Only a function has stages after `parse`.
pub(crate) fn lines(db: &dyn Db, item: Item, stage: Stage) -> Result<Vec<Line>, Faults> {
    if stage == Stage::Parse {
        let nodes = match &*Parse::of(db, item) {
            Parse::Llvm(parse) => syntax::describe_nodes(&parse.syntax()),
            Parse::Rtl(parse) => syntax::describe_nodes(&parse.syntax()),
        };
        return Ok(nodes
            .into_iter()
            .map(|(text, range)| Line { text, source: Some(range), statement: None })
            .collect());
    }
    let (lowered, text) = (&queries::lowered(db, item)?, item.text(db));
    let lines = function(db, item, lowered, stage).map_err(|problem| lowered.locate(&problem, text))?;
    let source = |origin: Origin| lowered.source_map.origins[origin];
    Ok(lines
        .into_iter()
        .map(|(text, origin)| Line { text, source: origin.map(source), statement: origin.map(Origin::index) })
        .collect())
}

fn function(
    db: &dyn Db,
    item: Item,
    lowered: &Lowered,
    stage: Stage,
) -> Result<Vec<(String, Option<Origin>)>, Problem> {
    let (id, header) = (lowered.id, &lowered.header);
    let mut lines = vec![(format!("fn {}", header.name), Some(Origin::HEADER))];
    match stage {
        Stage::Parse | Stage::Rtl => return Ok(rtl_text::function(db, item, lowered)),
        Stage::GenericDag => {
            lines.extend(sparc::generic_dag(lowered.function(), id.target(db))?.lines(lowered.function()))
        }
        Stage::Dag => lines.extend(result_of(queries::dag, db, id)?.lines(lowered.function())),
        Stage::Select | Stage::Liveness | Stage::Color => {
            let selected = result_of(queries::select, db, id)?;
            let origin = |operation| selected.origin(operation);
            let shown = operations(db, lowered, stage)?;
            lines.extend(shown.into_iter().map(|line| (line.text, line.operation.map(origin))));
        }
        Stage::Code => {
            let lines = report::listing(db, lowered, passed(queries::code(db, id))?);
            return Ok(lines.into_iter().map(|line| (line.text, line.origin)).collect());
        }
    }
    if stage == Stage::Color {
        let table = report::join(db, lowered, item.text(db))?.table();
        lines.extend([""].into_iter().chain(table.lines()).map(|line| (line.to_owned(), None)));
    }
    Ok(lines)
}

/// The stages from `select` to `color`.
pub(crate) fn operations(db: &dyn Db, lowered: &Lowered, stage: Stage) -> Result<Vec<sparc::Line>, Problem> {
    let (selected, bindings) = (&*result_of(queries::select, db, lowered.id)?, &lowered.bindings);
    Ok(match stage {
        Stage::Color => sparc::show_color(report::finished(db, lowered.id)?.stages(), bindings)?,
        Stage::Liveness => {
            sparc::show_liveness(selected, bindings, &*result_of(queries::liveness, db, lowered.id)?)
        }
        _ => sparc::show_select(selected, bindings),
    })
}
