//! Each stage as text.

use std::fmt::Write;

use rtl::print::Names;
use rtl::{Cell, Problem};
use syntax::TextRange;
use syntax::llvm::{ItemKind, SyntaxKind, SyntaxNode};

use crate::input::{Entry, Item};
use crate::queries::{self, Faults, Lowered, Part, passed};
use crate::{Database, Db, Diagnostic, Stage, options};

impl Database {
    /// One stage of the named function, or of all. Without a name, `parse` and `rtl` show the other items too.
    /// Only the faults of what is shown count, and only up to that stage.
    pub fn show(&mut self, stage: Stage, function: Option<&str>) -> Result<String, Vec<Diagnostic>> {
        self.target()?;
        let is_function = |entry: &Entry| entry.outline.kind == ItemKind::Function;
        let is_wanted = |entry: &&Entry| match function {
            Some(name) => is_function(entry) && *entry.outline.key(self.text()) == *name.as_bytes(),
            None => is_function(entry) || matches!(stage, Stage::Parse | Stage::Rtl),
        };
        let entries: Vec<Entry> = self.file.entries.iter().filter(is_wanted).copied().collect();
        if let (Some(name), []) = (function, &entries[..]) {
            return Err(vec![Diagnostic::new(None, format!("no function named `{name}` is defined"))]);
        }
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
    let Lowered { body, header, bindings, .. } = lowered;
    let (function, target) = (body.function(db), body.target(db));
    let selected = || passed(queries::select(db, *body));
    let shown = match stage {
        Stage::Parse | Stage::Rtl => return Ok(rtl::print::function(function, &names(lowered, text))),
        Stage::GenericDag => sparc::generic_dag(function, target)?.to_string(),
        Stage::Dag => passed(queries::dag(db, *body))?.to_string(),
        Stage::Select => selected()?.to_string(),
        Stage::Liveness => sparc::show_liveness(selected()?, passed(queries::liveness(db, *body))?),
        Stage::Color => sparc::show_color(selected()?, passed(queries::color(db, *body))?),
        Stage::Code => {
            let function = elf::Function { header, bindings, code: passed(queries::code(db, *body))? };
            let lines = sparc::listing::function(function, options::object_options(db, target));
            return Ok(lines.into_iter().map(|line| line.text + "\n").collect());
        }
    };
    Ok(format!("fn {}\n{shown}", header.name))
}

fn names<'a>(lowered: &'a Lowered, text: &'a str) -> Names<'a> {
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
