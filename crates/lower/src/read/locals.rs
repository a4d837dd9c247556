//! A function's local names. All are declared before the first instruction is read, so a use always finds its
//! definition's place; it learns the type too, unless it comes first in the text.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use base::{Block, IndexVec, id};
use rtl::{Cell, Origin};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::TextRange;
use syntax::llvm::{Name, SyntaxKind as K};

use super::Reader;
use crate::types::{Ty, Types};
use crate::{Diagnostic, Result, error};

id! {
    pub(crate) struct LocalId = "local{}"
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
    /// An `invoke`'s result exists only on the edge to its normal successor, and a `callbr`'s differs by edge.
    pub(crate) opcode: K,
    pub(crate) is_read: bool,
    pub(crate) state: State,
}

/// A value's cells are consecutive, so the first stands for them all.
#[derive(Clone, Copy)]
pub(crate) enum State {
    Unseen,
    /// Used with this type, and not yet defined.
    Assumed(Ty, Cell),
    Defined(Ty, Cell),
    /// Its definition has an error, so no use of it can be judged.
    Broken,
}

/// A use that can be checked only when the whole function has been read.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) local: LocalId,
    pub(crate) range: TextRange,
    pub(crate) ty: Ty,
    /// For a phi, the predecessor.
    pub(crate) block: Block,
    pub(crate) phi_block: Option<Block>,
    pub(crate) precedes_definition: bool,
}

#[derive(Default)]
pub(crate) struct Locals<'a> {
    /// The function's key.
    pub(crate) function: Cow<'a, [u8]>,
    pub(crate) values: IndexVec<LocalId, Local>,
    pub(crate) uses: Vec<Use>,
    /// The blocks that some `indirectbr` lists.
    pub(crate) computed_targets: FxHashSet<Block>,
    /// Where operands are being used; `None` in a phi, which names the place after the operand.
    pub(crate) using_block: Option<Block>,
    /// Numbers run from zero with few gaps, so most names need no hashing.
    numbered: Vec<Option<Binding>>,
    named: FxHashMap<Name<'a>, Binding>,
    next_number: u32,
}

impl<'a> Locals<'a> {
    pub(crate) fn reserve(&mut self, names: usize) {
        self.numbered = vec![None; names];
        self.values.reserve(names);
    }

    /// The name of the next thing that is given none.
    pub(crate) fn next_name(&self) -> Name<'a> {
        Name::Number(self.next_number)
    }

    /// Gives the earlier binding of a name that is taken, which stays.
    #[inline]
    pub(crate) fn bind(&mut self, name: Name<'a>, binding: Binding) -> Option<Binding> {
        if let Name::Number(number) = name {
            self.next_number = self.next_number.max(number.saturating_add(1));
            if let Some(slot) = self.numbered.get_mut(number as usize) {
                let earlier = *slot;
                *slot = earlier.or(Some(binding));
                return earlier;
            }
        }
        match self.named.entry(name) {
            Entry::Occupied(earlier) => Some(*earlier.get()),
            Entry::Vacant(place) => {
                place.insert(binding);
                None
            }
        }
    }

    #[inline]
    pub(crate) fn lookup(&self, token: &'a str) -> Option<Binding> {
        match Name::new(token) {
            Name::Number(number) if (number as usize) < self.numbered.len() => self.numbered[number as usize],
            name => self.named.get(&name).copied(),
        }
    }
}

impl Local {
    #[cold]
    pub(crate) fn misused(
        &self,
        token: &str,
        range: TextRange,
        [ty, used]: [Ty; 2],
        types: &Types,
    ) -> Diagnostic {
        let message =
            format!("`{token}` has type `{}`, but is used as `{}`", types.show(ty), types.show(used));
        Diagnostic::new(range, message).with_related(self.name, "defined here")
    }
}

impl Reader<'_> {
    /// Reads the use of a value, and gives its first cell; none if the fault is reported elsewhere.
    #[inline]
    pub(crate) fn local(&mut self, ty: Ty) -> Result<Option<Cell>> {
        let range = self.cursor.range();
        let token = self.cursor.take();
        let id = match self.locals.lookup(token) {
            Some(Binding::Value(id)) => id,
            Some(Binding::Block(_)) => {
                return Err(error(range, format!("`{token}` is a block, not a value")));
            }
            None => return Err(error(range, format!("`{token}` is not defined in this function"))),
        };
        self.locals.values[id].is_read = true;
        let (local, using_block) = (self.locals.values[id], self.locals.using_block);
        let cell = match local.state {
            State::Defined(defined, _) if defined != ty => {
                return Err(local.misused(token, range, [defined, ty], &self.types).into());
            }
            State::Defined(_, cell) => {
                if local.opcode != K::Invoke
                    && (local.block == Block::ENTRY || Some(local.block) == using_block)
                {
                    return Ok(Some(cell));
                }
                Some(cell)
            }
            State::Assumed(assumed, cell) => (assumed == ty).then_some(cell),
            State::Unseen => {
                let cell = self.new_cells(ty, local.opcode == K::CallBr);
                self.locals.values[id].state = State::Assumed(ty, cell);
                Some(cell)
            }
            State::Broken => return Ok(None),
        };
        let precedes_definition = !matches!(local.state, State::Defined(..));
        let block = using_block.unwrap_or(Block::ENTRY);
        self.locals.uses.push(Use { local: id, range, ty, block, phi_block: None, precedes_definition });
        Ok(cell)
    }

    /// Gives a value its type, and tells its first cell.
    #[inline]
    pub(crate) fn define(&mut self, id: LocalId, ty: Ty) -> Cell {
        let cell = match self.locals.values[id].state {
            State::Assumed(known, cell) | State::Defined(known, cell) if known == ty => cell,
            _ => self.new_cells(ty, self.locals.values[id].opcode == K::CallBr),
        };
        self.locals.values[id].state = State::Defined(ty, cell);
        cell
    }

    #[inline]
    pub(crate) fn block_name(&mut self) -> Result<Block> {
        let range = self.cursor.range();
        let token = self.cursor.expect_text(K::LocalName)?;
        match self.locals.lookup(token) {
            Some(Binding::Block(block)) => Ok(block),
            Some(Binding::Value(_)) => Err(error(range, format!("`{token}` is a value, not a block"))),
            None => Err(error(range, format!("this function has no block `{token}`"))),
        }
    }
}
