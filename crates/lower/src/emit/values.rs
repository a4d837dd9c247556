//! What operands come to, and where the values of locals are kept.
//!
//! A local has a cell for each member, by which reports and debuggers know it. But a chain of `insertvalue` would then
//! cost the size of the aggregate at each link. So a large result of that or of `extractvalue` has no cells, and
//! shares a persistent vector of members with the aggregate that it came from.

use std::ops::Range;

use base::{Block, IndexVec, index_vec};
use rtl::unit::Reference;
use rtl::{Cell, CellKind, Op, SymbolFacts, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use crate::SymbolInfo;
use crate::builder::Members;
use crate::ir::{Compound, LocalId, Operand};
use crate::types::{Field, Ty};

/// An aggregate with more members is shared. Those that travel in registers are far smaller.
const MOST_COPIED_MEMBERS: usize = 32;

#[derive(Default)]
pub(crate) struct Locals {
    /// A value's cells are consecutive, so the first stands for them all.
    cells: IndexVec<LocalId, Option<(Ty, Cell)>>,
    shared: FxHashMap<LocalId, SharedMembers>,
    /// The results of `callbr`, which differ by edge.
    pub(crate) varying: FxHashSet<LocalId>,
}

#[derive(Clone)]
struct SharedMembers {
    all: im::Vector<Value>,
    first: usize,
}

impl SharedMembers {
    fn get(&self, positions: Range<usize>) -> impl Iterator<Item = Value> {
        positions.map(|position| self.all[self.first + position])
    }
}

impl Locals {
    pub(crate) fn reserve(&mut self, count: usize) {
        self.cells = index_vec![None; count];
    }

    #[inline]
    pub(crate) fn first_cell(&self, id: LocalId) -> Option<Cell> {
        Some(self.cells[id]?.1)
    }
}

impl Emitter<'_> {
    /// A scalar or a vector.
    #[inline]
    pub(super) fn scalar(&mut self, operand: &Operand) -> Value {
        match *operand {
            Operand::Local(id, ty) => {
                let cell = self.first_cell(id, ty);
                self.rtl.read(cell)
            }
            _ => self.constant(operand),
        }
    }

    #[inline]
    pub(super) fn scalars<const N: usize>(&mut self, operands: &[Operand; N]) -> [Value; N] {
        std::array::from_fn(|position| self.scalar(&operands[position]))
    }

    fn constant(&mut self, operand: &Operand) -> Value {
        let (shape, compound) = match *operand {
            Operand::Local(..) => return self.scalar(operand),
            Operand::Number(shape, bits) => return self.rtl.constant(shape, bits),
            Operand::Undefined(shape) => return self.rtl.undefined(shape),
            Operand::Global(_, info) => return self.address_of(info),
            Operand::Compound(shape, ref compound) => (shape, &**compound),
        };
        match compound {
            Compound::Wide(bits) => self.rtl.wide_constant(shape, bits),
            Compound::Label(_, Some(block)) => rtl::Draft::constant(&mut self.rtl, Op::Label(*block), shape),
            Compound::Label(label, None) => {
                let symbol =
                    self.rtl.symbol(label.clone(), SymbolFacts { local: true, ..SymbolFacts::default() });
                self.rtl.symbol_address(symbol)
            }
            Compound::Splat(lane) => {
                let lane = self.constant(lane);
                self.rtl.splat(shape, lane)
            }
            Compound::Vector(lanes) => {
                let lanes: Members = lanes.iter().map(|lane| self.constant(lane)).collect();
                self.rtl.vector(shape, lanes)
            }
            Compound::Expression(operation) => self.operation(operation),
            Compound::Aggregate(_) => unreachable!("the parser checks that an operand takes one cell"),
        }
    }

    fn address_of(&mut self, info: &SymbolInfo) -> Value {
        *self.addresses.entry(info).or_insert_with(|| {
            let facts = info.facts(self.module);
            let symbol = self.rtl.symbol(Reference::Symbol(info.name.clone()), facts);
            // An expansion may have called it already, knowing nothing about it.
            self.rtl.function.symbols[symbol] = facts;
            self.rtl.symbol_address(symbol)
        })
    }

    /// The members of any value.
    pub(super) fn members(&mut self, operand: &Operand) -> Members {
        let mut members = Members::new();
        self.append_members(operand, &mut members);
        members
    }

    #[inline]
    pub(super) fn append_members(&mut self, operand: &Operand, members: &mut Members) {
        match *operand {
            Operand::Local(_, ty @ Ty::Aggregate(_)) => {
                members.extend(self.some_members(operand, 0..self.types.member_count(ty)));
            }
            Operand::Compound(_, ref compound) if let Compound::Aggregate(constants) = &**compound => {
                members.extend(constants.iter().map(|constant| self.constant(constant)));
            }
            _ => members.push(self.scalar(operand)),
        }
    }

    /// Of an aggregate.
    fn some_members(&mut self, aggregate: &Operand, positions: Range<usize>) -> Members {
        let Operand::Local(id, ty) = *aggregate else { return self.members(aggregate)[positions].into() };
        if let Some(shared) = self.locals.shared.get(&id) {
            return shared.get(positions).collect();
        }
        let first = self.first_cell(id, ty);
        positions.map(|position| self.rtl.read(first + position)).collect()
    }

    fn shared_members(&mut self, aggregate: &Operand) -> SharedMembers {
        let local = if let Operand::Local(id, _) = *aggregate { Some(id) } else { None };
        if let Some(shared) = local.and_then(|id| self.locals.shared.get(&id)) {
            return shared.clone();
        }
        let shared = SharedMembers { all: self.members(aggregate).into_iter().collect(), first: 0 };
        if let Some(id) = local.filter(|id| !self.locals.varying.contains(id)) {
            self.locals.shared.insert(id, shared.clone());
        }
        shared
    }

    pub(super) fn extract_value(&mut self, aggregate: &Operand, field: Field) {
        let (first, count) = (field.first_member as usize, self.types.member_count(field.ty));
        if count <= MOST_COPIED_MEMBERS {
            let members = self.some_members(aggregate, first..first + count);
            return self.assign(field.ty, members);
        }
        let whole = self.shared_members(aggregate);
        self.assign_shared(field.ty, SharedMembers { first: whole.first + first, ..whole });
    }

    pub(super) fn insert_value(&mut self, ty: Ty, [aggregate, inserted]: &[Operand; 2], field: Field) {
        let first = field.first_member as usize;
        if self.types.member_count(ty) <= MOST_COPIED_MEMBERS {
            let (mut members, inserted) = (self.members(aggregate), self.members(inserted));
            members[first..][..inserted.len()].copy_from_slice(&inserted);
            return self.assign(ty, members);
        }
        let mut shared = self.shared_members(aggregate);
        for (position, member) in (shared.first + first..).zip(self.members(inserted)) {
            shared.all.set(position, member);
        }
        self.assign_shared(ty, shared);
    }

    fn assign_shared(&mut self, ty: Ty, members: SharedMembers) {
        let Some(id) = self.defining else { return };
        // A use that came first is waiting for cells.
        if self.locals.cells[id].is_some() {
            self.assign(ty, members.get(0..self.types.member_count(ty)));
        }
        self.locals.shared.insert(id, members);
    }

    /// Appends the members of a value that is undefined.
    pub(super) fn append_undefined(&mut self, ty: Ty, members: &mut Members) {
        members.extend(self.types.members(ty).iter().map(|member| self.rtl.undefined(member.cell_type)));
    }

    /// A local gets its cells at its definition, or at a use that comes first.
    #[inline]
    pub(super) fn first_cell(&mut self, id: LocalId, ty: Ty) -> Cell {
        match self.locals.cells[id] {
            Some((known, first)) if known == ty => first,
            _ => self.new_cells(id, ty),
        }
    }

    fn new_cells(&mut self, id: LocalId, ty: Ty) -> Cell {
        let (first, varies) = (Cell::new(self.rtl.cells.count()), self.locals.varying.contains(&id));
        match ty.cell_type() {
            Some(shape) => _ = self.rtl.new_cell(shape, varies),
            None => {
                self.locals.shared.remove(&id);
                self.types
                    .members(ty)
                    .iter()
                    .for_each(|member| _ = self.rtl.new_cell(member.cell_type, varies));
            }
        }
        self.locals.cells[id] = Some((ty, first));
        first
    }

    /// Gives the instruction's result its members.
    #[inline]
    pub(super) fn assign(&mut self, ty: Ty, members: impl IntoIterator<Item = Value>) {
        let Some(id) = self.defining.filter(|_| ty != Ty::Void) else { return };
        if let (Some(shape), None) = (ty.cell_type(), self.locals.cells[id])
            && self.locals.varying.is_empty()
        {
            let names = members.into_iter().map(|value| CellKind::Name(value, self.rtl.origin));
            let kind = names.last().unwrap_or(CellKind::Temporary);
            self.locals.cells[id] = Some((ty, self.rtl.cells.new_cell(shape, kind)));
            return;
        }
        let first = self.first_cell(id, ty);
        for (position, member) in members.into_iter().enumerate() {
            self.rtl.name(first + position, member);
        }
    }

    /// Makes the instruction's result of new parameters of a block.
    pub(crate) fn receive(&mut self, block: Block, ty: Ty) {
        let params = self.rtl.add_params(block, self.types.members(ty).iter().map(|member| member.cell_type));
        self.assign(ty, Members::from_slice(&self.rtl.definitions[params]));
    }
}
