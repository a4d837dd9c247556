//! A function's code, for a reader that finds the source by debug information.
//!
//! A [`Trace`] is large and needs every stage. A [`Fingerprint`] is small and needs none, and tells a reader that what
//! it made of an earlier trace still holds.

use std::sync::Arc;

use ::report::{Report, StatementId};
use debug::{Marks, Node};
use optimize::History;
use rtl::Origin;
use rustc_hash::FxHashMap;
use sparc::report::Assignment;

use crate::editor::compiles;
use crate::hashed::digest;
use crate::input::{Db, Item};
use crate::lowered::Lowered;
use crate::queries::{inlined_from, lowered};
use crate::report::{self, Copies, Decisions};
use crate::transient::Transient;

/// What joins a function's variables with their registers.
pub struct Trace {
    /// Each instruction of an inlined copy is a statement of its own. Its spans and its values' names are of the IR,
    /// which the fingerprint leaves out.
    pub report: Report,
    pub marks: Marks,
    /// By cell.
    pub assignments: Vec<Assignment>,
}

/// Each node is listed once, in the order of its first mention.
#[derive(salsa::SalsaValue)]
pub struct Fingerprint {
    /// Stands for the trace, in which a node counts as its position in its list.
    pub digest: u128,
    pub subprogram: Option<Node>,
    pub locations: Vec<Node>,
    pub variables: Vec<Node>,
    /// Each branch that has an `!llvm.loop`, in order.
    pub loops: Vec<(StatementId, Node)>,
}

/// `None` unless the item is a function that compiles, and has debug information.
pub fn function_trace(db: &dyn Db, item: Item) -> Option<Arc<Trace>> {
    let kept = compiles(db, item).then(|| trace(db, item).as_ref())??;
    Some(kept.get(|| Trace::new(db, item).expect("a pass that succeeded does so again")))
}

#[salsa::tracked(lru = 8, no_eq)]
fn trace(db: &dyn Db, item: Item) -> Option<Transient<Trace>> {
    Trace::new(db, item).map(Transient::new)
}

impl Trace {
    fn new(db: &dyn Db, item: Item) -> Option<Trace> {
        let lowered = &lowered(db, item).ok()?;
        let (marks, decisions) = (lowered.source_map.marks.clone()?, Decisions::new(db, lowered.id).ok()?);
        let report = report::join_with(db, lowered, &decisions, item.text(db), Copies::Apart).ok()?;
        Some(Trace { report, marks, assignments: decisions.assignments })
    }
}

/// Takes a function in a file that has a target. `None` if its text has an error, or no debug information.
#[salsa::tracked(no_eq, returns(as_ref))]
pub fn function_fingerprint(db: &dyn Db, item: Item) -> Option<Fingerprint> {
    let lowered = lowered(db, item).ok()?;
    let mut marks = lowered.source_map.marks.clone()?;
    let branches = marks.blocks.iter().filter_map(|block| block.origins.end.index().checked_sub(1));
    let loops: Vec<_> =
        branches.filter_map(|last| Some((last, loop_node(db, item, &lowered, Origin::new(last))?))).collect();

    let subprogram = marks.subprogram.take();
    let variables = renumber(marks.records.iter_mut().map(|record| &mut record.variable));
    let own = marks.locations.iter_mut().flatten().chain(marks.inlinings.iter_mut());
    let all = own.chain(marks.records.iter_mut().map(|record| &mut record.location));
    let locations = renumber(all.map(|location| &mut location.node));

    let code = (lowered.id.digest(db), lowered.id.target(db), &lowered.header, &lowered.bindings);
    let branches: Vec<_> = loops.iter().map(|&(branch, _)| branch).collect();
    let History { inlined, repeats, first_repeat, .. } = &lowered.history;
    let digest =
        digest(&(code, inlined, repeats, first_repeat, &lowered.source_map.library_calls, marks, branches));
    Some(Fingerprint { digest, subprogram, locations, variables, loops })
}

/// Numbers the nodes from 0 as they first appear, and gives what each number stands for.
fn renumber<'a>(nodes: impl Iterator<Item = &'a mut Node>) -> Vec<Node> {
    let (mut numbers, mut originals) = (FxHashMap::default(), Vec::new());
    for node in nodes {
        let number = numbers.entry(node.clone()).or_insert_with(|| {
            originals.push(node.clone());
            originals.len() as u32 - 1
        });
        *node = Node::Numbered(*number);
    }
    originals.shrink_to_fit();
    originals
}

fn loop_node(db: &dyn Db, item: Item, lowered: &Lowered, branch: Origin) -> Option<Node> {
    let own = || Some((item, *lowered.source_map.origins.get(branch)?));
    let (item, range) = inlined_from(db, item, branch).or_else(own)?;
    let (_, rest) = item.text(db)[range.start().into()..].lines().next()?.split_once("!llvm.loop !")?;
    Some(Node::Numbered(rest.split(',').next()?.parse().ok()?))
}
