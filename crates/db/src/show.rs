//! Each stage as text.

use std::fmt::Write;

use rtl::print::Names;
use rtl::{Cell, Problem};
use syntax::TextRange;
use syntax::llvm::{ItemKind, SyntaxKind, SyntaxNode};

use crate::input::{Entry, Item};
use crate::queries::{self, Faults, Lowered, Part, passed};
use crate::{Database, Db, Diagnostic, Stage, report};

impl Database {
    /// One stage of the named function, or of all. Without a name, `parse` and `rtl` show the other items too.
    /// Only the faults of what is shown count, and only up to that stage.
    pub fn show(&mut self, stage: Stage, function: Option<&str>) -> Result<String, Vec<Diagnostic>> {
        self.target()?;
        let is_function = |entry: &Entry| entry.outline.kind == ItemKind::Function;
        let entries = match (function, stage) {
            (None, Stage::Parse | Stage::Rtl) => self.file.entries.clone(),
            _ => self.functions(function)?,
        };
        let texts = self.for_each(&entries, |db, item| stage.run(|| show(db, item, stage)))?;

        let (mut out, mut follows_function) = (String::new(), false);
        for (entry, text) in entries.iter().zip(texts).filter(|(_, text)| !text.is_empty()) {
            if !out.is_empty() && (follows_function || is_function(entry)) {
                out.push('\n');
            }
            out.extend([text.trim_end(), "\n"]);
            follows_function = is_function(entry);
        }
        Ok(out)
    }

    /// The definitions of the named function, of which there must be one, or of all.
    pub(crate) fn functions(&self, name: Option<&str>) -> Result<Vec<Entry>, Vec<Diagnostic>> {
        let is_wanted = |entry: &&Entry| {
            entry.outline.kind == ItemKind::Function
                && name.is_none_or(|name| *entry.outline.key(self.text()) == *name.as_bytes())
        };
        let entries: Vec<Entry> = self.file.entries.iter().filter(is_wanted).copied().collect();
        if let (Some(name), []) = (name, &entries[..]) {
            return Err(vec![Diagnostic::new(None, format!("no function named `{name}` is defined"))]);
        }
        Ok(entries)
    }
}

fn show(db: &dyn Db, item: Item, stage: Stage) -> Result<String, Faults> {
    if stage == Stage::Parse {
        let mut out = String::new();
        tree(&mut out, &queries::parse(db, item).syntax(), 0);
        return Ok(out);
    }
    if item.kind(db) != ItemKind::Function {
        return Ok(match queries::compile(db, item)?.as_deref() {
            Some(Part::Global(global)) => rtl::print::global(global),
            _ => String::new(),
        });
    }
    let (lowered, text) = (passed(queries::rtl(db, item))?, item.text(db));
    function(db, lowered, text, stage).map_err(|problem| lowered.locate(&problem, text))
}

fn function(db: &dyn Db, lowered: &Lowered, text: &str, stage: Stage) -> Result<String, Problem> {
    let Lowered { body, header, .. } = lowered;
    let (function, target) = (body.function(db), body.target(db));
    let joined = |lines: Vec<sparc::Line>| lines.into_iter().map(|line| line.text + "\n").collect::<String>();
    let shown = match stage {
        Stage::Parse | Stage::Rtl => return Ok(rtl::print::function(function, &names(lowered, text))),
        Stage::GenericDag => sparc::generic_dag(function, target)?.to_string(),
        Stage::Dag => passed(queries::dag(db, *body))?.to_string(),
        Stage::Select | Stage::Liveness => joined(operations(db, lowered, stage)?),
        Stage::Color => {
            joined(operations(db, lowered, stage)?) + "\n" + &report::join(db, lowered, text)?.table()
        }
        Stage::Code => {
            let lines = report::listing(db, lowered, passed(queries::code(db, *body))?);
            return Ok(lines.into_iter().map(|line| line.text + "\n").collect());
        }
    };
    Ok(format!("fn {}\n{shown}", header.name))
}

/// The stages from `select` to `color`.
pub(crate) fn operations(db: &dyn Db, lowered: &Lowered, stage: Stage) -> Result<Vec<sparc::Line>, Problem> {
    let (selected, bindings) = (passed(queries::select(db, lowered.body))?, &lowered.bindings);
    Ok(match stage {
        Stage::Color => sparc::show_color(report::stages(db, lowered)?)?,
        Stage::Liveness => {
            sparc::show_liveness(selected, bindings, passed(queries::liveness(db, lowered.body))?)
        }
        _ => sparc::show_select(selected, bindings),
    })
}

pub(crate) fn names<'a>(lowered: &'a Lowered, text: &'a str) -> Names<'a> {
    let bare = |name: TextRange| text[name].trim_matches(['%', ':', '"']);
    let mut names =
        Names { header: Some(&lowered.header), bindings: Some(&lowered.bindings), ..Names::default() };
    for value in &lowered.source_map.values {
        let cells = value.cells.start.index()..value.cells.end.index();
        names.cells.extend(cells.map(|cell| (Cell::from_usize(cell), bare(value.name))));
    }
    names
        .blocks
        .extend(lowered.source_map.labels.iter_enumerated().map(|(block, label)| (block, bare(label.name))));
    names
}

/// A line for each node, with its range in the item and its own tokens.
fn tree(out: &mut String, node: &SyntaxNode, depth: usize) {
    _ = write!(out, "{:depth$}{:?} {:?}", "", node.kind(), node.text_range());
    let tokens = node.children_with_tokens().filter_map(|child| child.into_token());
    for token in tokens.filter(|token| token.kind() != SyntaxKind::Whitespace) {
        _ = write!(out, " {:?}`{}`", token.kind(), token.text().trim_end());
    }
    out.push('\n');
    node.children().for_each(|child| tree(out, &child, depth + 2));
}
