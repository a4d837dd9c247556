//! A finished function, and what leads from its RTL back to its builder's handles.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use base::IndexVec;
use db::Use;
use rtl::Origin;

use crate::operand::Owner;
use crate::properties::Key;
use crate::{Block, Cell, Error, Liveness, Machine, Properties, Result, Statement, Subject};

/// A finished function, from [`Builder::finish`](crate::Builder::finish). A clone is cheap. It displays as RTL.
#[derive(Clone)]
pub struct Function {
    pub(crate) built: Arc<db::BuiltFunction>,
    pub(crate) machine: Machine,
    pub(crate) uses: Vec<Use>,
    pub(crate) provenance: Arc<Provenance>,
}

/// What only the client cares about, and so no part of what is compiled.
#[derive(Debug)]
pub(crate) struct Provenance {
    pub(crate) owner: Owner,
    pub(crate) statements: IndexVec<Origin, StatementData>,
    pub(crate) cells: IndexVec<rtl::Cell, Cell>,
    pub(crate) properties: HashMap<Key, Properties>,
}

#[derive(Clone, Debug)]
pub(crate) struct StatementData {
    pub(crate) span: Option<Range<usize>>,
    /// `None` where nothing leads.
    pub(crate) block: Option<rtl::Block>,
    pub(crate) is_exit: bool,
}

impl Function {
    /// Those of one of its builder's cells, blocks or statements, or its own. A cell that has no mark has that of a cell
    /// whose value is copied to it, and one that has no data likewise.
    pub fn properties(&self, subject: impl Into<Subject>) -> &Properties {
        self.provenance.properties(subject.into())
    }

    /// Which cells are live where. Fails if a safepoint has a fault.
    pub fn liveness(&self) -> Result<Liveness> {
        Liveness::new(self).map_err(|problem| {
            let name = |cell| {
                self.built
                    .names
                    .get(&cell)
                    .map_or(self.provenance.cells[cell].to_string(), |it| it.to_string())
            };
            let span = self.provenance.statements[problem.origin].span.as_ref();
            Error::new(problem.worded(name)).within(&self.built.symbol.header.name.to_string(), span)
        })
    }
}

impl Provenance {
    pub fn properties(&self, subject: Subject) -> &Properties {
        Key::of(subject).and_then(|key| self.properties.get(&key)).unwrap_or(Properties::NONE)
    }

    /// `None` for the function's head.
    pub fn statement(&self, origin: Origin) -> Option<Statement> {
        (origin != Origin::HEADER).then_some(Statement { origin, owner: self.owner })
    }

    pub fn block(&self, origin: Origin) -> Option<Block> {
        self.statements[origin].block.map(|inner| Block { inner, owner: self.owner })
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("symbol", &self.built.symbol.header.name).finish_non_exhaustive()
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let db::BuiltFunction { function, symbol, bindings, names, .. } = &*self.built;
        let names = rtl::print::Names {
            header: Some(&symbol.header),
            bindings: Some(bindings),
            cells: names.iter().map(|(&cell, name)| (cell, name.trim_start_matches('%'))).collect(),
            stated: symbol.stated,
            word: Some(self.machine.word().0),
            ..Default::default()
        };
        f.write_str(&rtl::print::function(function, &names))
    }
}
