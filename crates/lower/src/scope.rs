//! A function's local names: what each stands for, and whether each use is sound.
//!
//! All are declared before the first instruction is read, so a use always finds its definition's place. It learns
//! the type too, unless it comes first in the text. Most uses are judged at once; [`check`] judges the rest, and the
//! sources of phis, when the whole function has been read. Nothing here makes RTL.

mod check;
mod flow;

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use base::{Block, IndexVec};
use rtl::Origin;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::TextRange;
use syntax::llvm::{Cursor, Name};

use self::flow::Flow;
use crate::ir::LocalId;
use crate::parser::{BlockNames, EdgeKind, Names};
use crate::types::{Ty, Types};
use crate::{Diagnostic, Result, error};

pub(crate) struct Scope<'a> {
    types: &'a Types<'a>,
    /// The function's key.
    pub(crate) function: Cow<'a, [u8]>,
    pub(crate) values: IndexVec<LocalId, Local>,
    /// The blocks that some `indirectbr` lists.
    pub(crate) computed_targets: FxHashSet<Block>,
    /// Where operands are being used; `None` in a phi, which names the place after the operand.
    pub(crate) using_block: Option<Block>,
    pub(crate) flow: Flow<'a>,
    uses: Vec<Use>,
    /// Numbers run from zero with few gaps, so most names need no hashing.
    numbered: Vec<Option<Binding>>,
    named: FxHashMap<Name<'a>, Binding>,
    next_number: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Value(LocalId),
    Block(Block),
}

#[derive(Clone, Copy)]
pub(crate) struct Local {
    pub(crate) name: TextRange,
    pub(crate) origin: Origin,
    pub(crate) block: Block,
    /// An `invoke`'s result exists only on the edge to its normal successor.
    pub(crate) is_invoke: bool,
    pub(crate) is_read: bool,
    pub(crate) state: State,
}

#[derive(Clone, Copy)]
pub(crate) enum State {
    Unseen,
    /// Used with this type, and not yet defined.
    Assumed(Ty),
    Defined(Ty),
    /// Its definition has an error, so no use of it can be judged.
    Broken,
}

/// A use that can be checked only when the whole function has been read.
#[derive(Clone, Copy)]
struct Use {
    local: LocalId,
    range: TextRange,
    ty: Ty,
    /// For a phi, the predecessor.
    block: Block,
    phi_block: Option<Block>,
    precedes_definition: bool,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(types: &'a Types<'a>) -> Scope<'a> {
        let (function, values, computed_targets, flow, uses, numbered, named) = Default::default();
        Scope {
            types,
            function,
            values,
            computed_targets,
            using_block: None,
            flow,
            uses,
            numbered,
            named,
            next_number: 0,
        }
    }

    pub(crate) fn reserve(&mut self, blocks: usize, values: usize) {
        self.numbered = vec![None; blocks + values];
        self.values.reserve(values);
        self.uses.reserve(values / 2);
        self.flow = Flow::new(blocks);
    }

    /// The name of the next thing that is given none.
    pub(crate) fn next_name(&self) -> Name<'a> {
        Name::Number(self.next_number)
    }

    /// Gives the earlier binding of a name that is taken, which stays.
    #[inline]
    pub(crate) fn bind(&mut self, name: &Name<'a>, binding: Binding) -> Option<Binding> {
        if let Name::Number(number) = *name {
            self.next_number = self.next_number.max(number.saturating_add(1));
            if let Some(slot) = self.numbered.get_mut(number as usize) {
                let earlier = *slot;
                *slot = earlier.or(Some(binding));
                return earlier;
            }
        }
        self.bind_hashed(name.clone(), binding)
    }

    fn bind_hashed(&mut self, name: Name<'a>, binding: Binding) -> Option<Binding> {
        match self.named.entry(name) {
            Entry::Occupied(earlier) => Some(*earlier.get()),
            Entry::Vacant(place) => {
                place.insert(binding);
                None
            }
        }
    }

    pub(crate) fn lookup(&self, token: &'a str) -> Option<Binding> {
        match Name::new(token) {
            Name::Number(number) if (number as usize) < self.numbered.len() => self.numbered[number as usize],
            name => self.named.get(&name).copied(),
        }
    }

    #[inline(always)]
    fn lookup_at(&self, name: &Cursor<'a>) -> Option<Binding> {
        match name.small_number().and_then(|number| self.numbered.get(number as usize)) {
            Some(&binding) => binding,
            None => self.lookup(name.text()),
        }
    }

    /// A use before the definition, of a type other than the definition's, or of a value that is broken.
    fn unsettled_value(&mut self, id: LocalId, name: &Cursor<'a>, ty: Ty) -> Result<Option<LocalId>> {
        let local = &mut self.values[id];
        match local.state {
            State::Defined(defined) => {
                return Err(local.misused(name.text(), name.range(), [defined, ty], self.types).into());
            }
            State::Broken => return Ok(None),
            State::Unseen => local.state = State::Assumed(ty),
            State::Assumed(_) => {}
        }
        let agrees = matches!(local.state, State::Assumed(assumed) if assumed == ty);
        self.defer(id, name.range(), ty, true);
        Ok(agrees.then_some(id))
    }

    #[inline]
    fn defer(&mut self, local: LocalId, range: TextRange, ty: Ty, precedes_definition: bool) {
        let block = self.using_block.unwrap_or(Block::ENTRY);
        self.uses.push(Use { local, range, ty, block, phi_block: None, precedes_definition });
    }
}

impl<'a> Names<'a> for Scope<'a> {
    #[inline]
    fn value(&mut self, name: &Cursor<'a>, ty: Ty) -> Result<Option<LocalId>> {
        let id = match self.lookup_at(name) {
            Some(Binding::Value(id)) => id,
            Some(Binding::Block(_)) => return Err(misnamed(name, "is a block, not a value")),
            None => return Err(misnamed(name, "is not defined in this function")),
        };
        let local = &mut self.values[id];
        local.is_read = true;
        if !matches!(local.state, State::Defined(defined) if defined == ty) {
            return self.unsettled_value(id, name, ty);
        } else if local.is_invoke || local.block != Block::ENTRY && Some(local.block) != self.using_block {
            self.defer(id, name.range(), ty, false);
        }
        Ok(Some(id))
    }

    fn computed_target(&self, function: &[u8], name: &Cursor<'a>) -> Result<Option<Block>> {
        let block = (*self.function == *function).then(|| self.block(name)).transpose()?;
        Ok(block.filter(|block| self.computed_targets.contains(block)))
    }
}

impl<'a> BlockNames<'a> for Scope<'a> {
    #[inline]
    fn block(&self, name: &Cursor<'a>) -> Result<Block> {
        match self.lookup_at(name) {
            Some(Binding::Block(block)) => Ok(block),
            Some(Binding::Value(_)) => Err(misnamed(name, "is a value, not a block")),
            None => Err(name.error(format!("this function has no block `{}`", name.text()))),
        }
    }

    #[inline]
    fn successor(&mut self, name: &Cursor<'a>, kind: EdgeKind) -> Result<Block> {
        let (from, target) = (self.using_block.unwrap_or(Block::ENTRY), self.block(name)?);
        self.flow.add_edge(from, target, kind).map_err(|fault| name.error(fault))?;
        Ok(target)
    }
}

#[cold]
fn misnamed(name: &Cursor, fault: &str) -> Box<Diagnostic> {
    error(name.range(), format!("`{}` {fault}", name.text()))
}

impl Local {
    #[cold]
    fn misused(&self, token: &str, range: TextRange, [ty, used]: [Ty; 2], types: &Types) -> Diagnostic {
        let message =
            format!("`{token}` has type `{}`, but is used as `{}`", types.show(ty), types.show(used));
        Diagnostic::new(range, message).with_related(self.name, "defined here")
    }
}
