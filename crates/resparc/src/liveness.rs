//! Which of a built function's cells are live.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use rtl::{Origin, Problem, Subject};

use crate::function::Provenance;
use crate::operand::Owner;
use crate::{Block, CellSet, Error, Function, Result, Statement};

/// From [`Function::liveness`]. A cell is live where some path reads it before assigning it, in the function as it was
/// built. Of a cell and its [clones](crate::Builder::clone_cell), a set has the one that stands for the value.
pub struct Liveness {
    inner: rtl::Liveness,
    provenance: Arc<Provenance>,
    /// Where the first block's statements are. They move if something jumps to them.
    entry: rtl::Block,
    after: HashMap<Subject, rtl::CellSet>,
    roots: HashMap<Origin, Vec<rtl::Cell>>,
}

impl Liveness {
    pub(crate) fn new(Function { built, machine, provenance, .. }: &Function) -> Result<Liveness, Problem> {
        let (function, mut after) = (&built.function, HashMap::new());
        let inner = rtl::Liveness::new(function, |_| true);
        inner.try_for_each(|step, live| {
            after.entry(step.subject).or_insert_with(|| live.clone());
            Ok(())
        })?;
        let renamed = rtl::ssa::from_cells(function.clone(), machine.word().0)?;
        let roots = renamed
            .values
            .iter()
            .filter_map(|value| Some((value.origin, renamed.safepoint(value.op.call()?)?.roots.clone())));
        let has_moved = function[function.blocks[rtl::Block::ENTRY].exit].origin == Origin::HEADER;
        let entry = if has_moved { function.edges(rtl::Block::ENTRY)[0].target } else { rtl::Block::ENTRY };
        Ok(Liveness { inner, provenance: provenance.clone(), entry, after, roots: roots.collect() })
    }

    /// Those that are live at a block's start.
    pub fn live_in(&self, block: Block) -> Result<CellSet> {
        self.own(block.owner, "block")?;
        Ok(self.set(&self.inner.live_in(self.moved(block.inner))))
    }

    /// Those that are live at its end.
    pub fn live_out(&self, block: Block) -> Result<CellSet> {
        self.own(block.owner, "block")?;
        Ok(self.set(&self.after[&Subject::Exit(self.moved(block.inner))]))
    }

    /// Those that are live once a statement has run. After an exit, they are live on one of its edges.
    pub fn live_after(&self, statement: Statement) -> Result<CellSet> {
        self.own(statement.owner, "statement")?;
        let data = &self.provenance.statements[statement.origin];
        let exit = data.block.filter(|_| data.is_exit).map(|block| Subject::Exit(self.moved(block)));
        let live = self.after.get(&exit.unwrap_or(Subject::Statement(statement.origin)));
        Ok(self.set(live.ok_or_else(|| Error::new("this statement has no code of its own"))?))
    }

    /// The marked cells that live across a [safepoint](crate::Annotation::GcSafepoint), which its stack map lists. `None`
    /// for any other statement.
    pub fn roots(&self, statement: Statement) -> Result<Option<CellSet>> {
        self.own(statement.owner, "statement")?;
        Ok(self.roots.get(&statement.origin).map(|roots| self.set(roots)))
    }

    fn moved(&self, block: rtl::Block) -> rtl::Block {
        if block == rtl::Block::ENTRY { self.entry } else { block }
    }

    fn own(&self, owner: Owner, what: &str) -> Result<()> {
        self.provenance.owner.check(Some(owner), what)
    }

    fn set<'a>(&self, cells: impl IntoIterator<Item = &'a rtl::Cell>) -> CellSet {
        cells.into_iter().map(|&cell| self.provenance.cells[cell]).collect()
    }
}

impl fmt::Debug for Liveness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Liveness").finish_non_exhaustive()
    }
}
