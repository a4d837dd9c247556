//! Finds the functions of the IR that declare the variables in some part of the file.

use db::{Database, Entry};
use debug::Node;
use debug::metadata::NodeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{ItemKind, TextRange};

use super::anchors::Unit;
use super::shifted;

/// Tracing more variables than this back to their functions takes longer than it could save.
const MOST_VARIABLES: usize = 4000;

/// `None` if it may be any of them, as when clang has inlined a function and dropped it.
pub fn declaring(db: &Database, unit: Unit, ranges: &[TextRange]) -> Option<Vec<Entry>> {
    let all = variables(db, unit);
    let (metadata, mut scopes) = (unit.metadata, Vec::new());
    for range in ranges {
        let [first, last] = [range.start(), range.end()].map(|offset| unit.text.line_number(offset));
        let earlier = &all[..all.partition_point(|&(line, _)| line <= last)];
        for same_line in earlier.chunk_by(|one, other| one.0 == other.0).rev() {
            let count = scopes.len();
            scopes.extend(
                same_line.iter().filter_map(|(_, node)| metadata.fields(metadata.node(node)?).node("scope")),
            );
            if scopes.len() > MOST_VARIABLES {
                return None;
            }
            // The arguments of a macro count as being on its first line, which may be above the range.
            if same_line[0].0 < first && scopes.len() > count {
                break;
            }
        }
    }
    let scopes: FxHashSet<NodeRef> = scopes.into_iter().collect();
    let mut wanted: FxHashSet<_> =
        scopes.into_iter().filter_map(|scope| metadata.subprogram_of(scope)).collect();
    let bodies = db.entries().iter().filter(|entry| db.text()[entry.outline.range].starts_with("define"));
    let is_wanted = |entry: &&Entry| {
        unit.subprogram(&db.text()[entry.outline.range]).is_some_and(|own| wanted.remove(&own))
    };
    let found = bodies.filter(is_wanted).copied().collect();
    wanted.is_empty().then_some(found)
}

/// Each `DILocalVariable` of the file with its line, in the order of those. A file has too many nodes to parse them all.
fn variables(db: &Database, unit: Unit) -> Vec<(u32, Node)> {
    let mut shifts = FxHashMap::default();
    let nodes = db.outline().iter().filter(|item| item.kind == ItemKind::DebugInfo);
    let variables = nodes.filter_map(|item| {
        let (name, body) = db.text()[item.range].split_at(item.name.len().into());
        let fields = body
            .strip_prefix(" = distinct ")
            .or(body.strip_prefix(" = "))?
            .strip_prefix("!DILocalVariable(")?;
        let number = |name| fields.split([',', ')']).find_map(|field| field.strip_prefix(name))?.parse().ok();
        let shift = (*shifts.entry(number(" file: !")?).or_insert_with_key(|&file| {
            let file = Node::Numbered(file);
            unit.text.shift(&unit.metadata.file(unit.metadata.node(&file)?)?.path())
        }))?;
        Some((shifted(number(" line: ")?, shift), Node::Numbered(name[1..].parse().ok()?)))
    });
    let mut variables: Vec<_> = variables.collect();
    variables.sort_unstable_by_key(|&(line, _)| line);
    variables
}
