//! Copies blocks from one function into another, with only what they use of its arenas.

use base::{Block, IndexVec, List, index_vec};
use rtl::unit::Reference;
use rtl::{
    Access, AliasTag, Call, CallId, Cell, CellKind, Clause, Conversion, Draft, Edge, Function, Landing,
    LandingId, Op, Region, Signature, Slot, Symbol, Value, ValueData,
};

use crate::analysis::address::constant_sum;
use crate::symbols::Symbols;

/// How many dead instructions in a row may be kept for a debugger.
pub(crate) const MOST_SALVAGED: usize = 3;

pub(crate) struct Copier<'a, 'b> {
    from: &'a Function,
    references: &'a IndexVec<Symbol, Reference>,
    to: &'a mut Draft,
    symbols: &'a mut Symbols<'b>,
    /// How far the numbers of cells and origins move.
    cell_shift: usize,
    origin_shift: usize,
    values: IndexVec<Value, Option<Value>>,
    blocks: IndexVec<Block, Option<Block>>,
    slots: IndexVec<Slot, Option<Slot>>,
    landings: IndexVec<LandingId, Option<LandingId>>,
    tags: IndexVec<AliasTag, Option<AliasTag>>,
    /// The block of each value, since a binding may have outlived the dominance of its own.
    homes: IndexVec<Value, Block>,
    block: Block,
}

impl<'a, 'b> Copier<'a, 'b> {
    pub fn new(
        from: &'a Function,
        references: &'a IndexVec<Symbol, Reference>,
        to: &'a mut Draft,
        symbols: &'a mut Symbols<'b>,
        origin_shift: usize,
    ) -> Copier<'a, 'b> {
        Copier {
            from,
            references,
            cell_shift: to.cells.count(),
            to,
            symbols,
            homes: index_vec![Block::ENTRY; from.values.len()],
            block: Block::ENTRY,
            origin_shift,
            values: index_vec![None; from.values.len()],
            blocks: index_vec![None; from.blocks.len()],
            slots: index_vec![None; from.slots.len()],
            landings: index_vec![None; from.landings.len()],
            tags: index_vec![None; from.alias_paths.len() + 1],
        }
    }

    /// The copies of these blocks, and of all the cells, follow those that are there, in the same order. A block that
    /// cannot run is left empty.
    pub fn copy(&mut self, blocks: &[Block], object_names: &[Cell], is_promoted: &IndexVec<Slot, bool>) {
        let from = self.from;
        let runs = |block: &&Block| from.flow().dominators.is_reachable(**block);
        blocks.iter().for_each(|block| self.declare(*block, runs(&block)));
        self.to.cells.reserve(from.cells.count());
        for cell in from.cells.iter() {
            let kind = match from.cells.kind(cell) {
                CellKind::Name(..) => CellKind::Temporary,
                kind => kind,
            };
            self.to.cells.new_cell(from.cells.ty(cell), kind);
        }
        for &block in blocks.iter().filter(runs) {
            self.block = block;
            self.to.start(self.block(block));
            from.body(block).iter().for_each(|&value| self.instruction(value, is_promoted));
            if block == Block::ENTRY {
                object_names.iter().for_each(|&cell| self.object_name(cell, is_promoted));
            }
            self.exit(block);
        }
        // Any other name keeps no symbol, slot or instruction.
        for (cell, value, origin) in from.cells.names() {
            let is_number = matches!(from[value].op, Op::Int(_) | Op::Float(_));
            if is_number || self.values[value].is_some() {
                let name = CellKind::Name(self.value(value), origin + self.origin_shift);
                self.to.cells.set_kind(cell + self.cell_shift, name);
            }
        }
    }

    /// Numbers a block's values, since a use may come in an earlier block than its definition.
    fn declare(&mut self, block: Block, runs: bool) {
        let (from, copy) = (self.from, self.to.new_block());
        self.blocks[block] = Some(copy);
        let exit = self.to.blocks[copy].exit;
        self.to.values[exit].origin = from[from.blocks[block].exit].origin + self.origin_shift;
        if !runs {
            return;
        }
        self.values[from.blocks[block].exit] = Some(exit);
        for &value in from.block_params(block).iter().chain(from.body(block)) {
            let origin = from[value].origin + self.origin_shift;
            self.homes[value] = block;
            self.values[value] =
                Some(self.to.values.push(ValueData { operands: List::EMPTY, origin, ..from[value] }));
        }
        let params = from.block_params(block).iter().filter_map(|&param| self.values[param]);
        self.to.function.blocks[copy].params = self.to.function.definitions.list(params);
        self.to.blocks[copy].frequency = from.blocks[block].frequency;
    }

    fn instruction(&mut self, value: Value, is_promoted: &IndexVec<Slot, bool>) {
        let copy = self.value(value);
        if let Op::Bind(cell) = self.from[value].op {
            let bound = self.from.operand(value, 0);
            self.to.origin = self.to[copy].origin;
            let salvaged = self.salvage(bound, MOST_SALVAGED, is_promoted);
            let bound = salvaged.unwrap_or_else(|| self.to.undefined(self.from[bound].ty));
            self.to.rewrite(copy, Op::Bind(cell + self.cell_shift), &[bound]);
        } else {
            self.fill(value, copy);
        }
        self.to.keep(copy);
    }

    /// Keeps an object's slot even if no code uses it, and the address of an object that is part of one.
    fn object_name(&mut self, cell: Cell, is_promoted: &IndexVec<Slot, bool>) {
        let CellKind::Name(value, origin) = self.from.cells.kind(cell) else { return };
        let base = constant_sum(self.from, value).map_or(value, |(base, _)| base);
        self.to.origin = self.to[self.to.blocks[self.to.block()].exit].origin;
        if let Op::Slot(_) = self.from[base].op
            && let Some(copy) = self.salvage(value, 1, is_promoted)
        {
            self.to.cells.set_kind(cell + self.cell_shift, CellKind::Name(copy, origin + self.origin_shift));
        }
    }

    /// A value for a debugger. A dead one is made again if it is only another view of one that remains.
    fn salvage(&mut self, value: Value, depth: usize, is_promoted: &IndexVec<Slot, bool>) -> Option<Value> {
        use Conversion::*;
        let ValueData { op, ty, .. } = self.from[value];
        match op {
            Op::Slot(slot) if is_promoted.get(slot) == Some(&true) => None,
            _ if op.is_constant() => Some(self.value(value)),
            _ if let Some(copy) = self.values[value] => {
                self.from.flow().dominators.dominates(self.homes[value], self.block).then_some(copy)
            }
            Op::Convert(SignExtend | ZeroExtend | ExtendNonNegative | Truncate | Bits) => {
                let operand =
                    self.salvage(self.from.operand(value, 0), depth.checked_sub(1)?, is_promoted)?;
                Some(self.to.emit(op, ty, &[operand]))
            }
            _ => {
                let (base, addend) = constant_sum(self.from, value)?;
                let operands =
                    [self.salvage(base, depth.checked_sub(1)?, is_promoted)?, self.to.int(ty, addend)];
                Some(self.to.emit(op, ty, &operands))
            }
        }
    }

    fn exit(&mut self, block: Block) {
        let (from, exit) = (self.from, self.from.blocks[block].exit);
        self.to.close();
        let copy = self.value(exit);
        self.fill(exit, copy);
        let edge = |edge: &Edge| Edge {
            target: self.block(edge.target),
            arguments: self.list(edge.arguments),
            ..*edge
        };
        let edges: smallvec::SmallVec<[Edge; 4]> = from.edges(block).iter().map(edge).collect();
        let block = self.block(block);
        self.to.set_edges(block, edges);
    }

    fn fill(&mut self, value: Value, copy: Value) {
        let (op, operands) = (self.op(self.from[value].op), self.list(self.from[value].operands));
        let data = &mut self.to.values[copy];
        (data.op, data.operands) = (op, operands);
    }

    fn list(&mut self, list: List<Value>) -> List<Value> {
        let start = self.to.operands.len();
        for &value in &self.from.operands[list] {
            let copy = self.value(value);
            self.to.operands.push(copy);
        }
        self.to.operands.since(start)
    }

    #[inline]
    pub fn value(&mut self, value: Value) -> Value {
        self.values[value].unwrap_or_else(|| {
            let ValueData { op, ty, .. } = self.from[value];
            assert!(op.is_constant(), "{value} is used, but no block defines it");
            let op = self.op(op);
            *self.values[value].insert(self.to.constant(op, ty))
        })
    }

    fn op(&mut self, op: Op) -> Op {
        let (from, to) = (self.from, &mut self.to.function);
        match op {
            Op::Wide(limbs) => Op::Wide(to.limbs.list(from.limbs[limbs].iter().copied())),
            Op::String(bytes) => Op::String(to.strings.list(from.strings[bytes].iter().copied())),
            Op::Slice(ranges) => Op::Slice(to.bit_ranges.list(from.bit_ranges[ranges].iter().copied())),
            Op::Switch(cases) => Op::Switch(to.cases.list(from.cases[cases].iter().copied())),
            Op::Asm(asm) => Op::Asm(to.asms.push(from.asms[asm].clone())),
            Op::AsmGoto(asm) => Op::AsmGoto(to.asms.push(from.asms[asm].clone())),
            Op::Symbol(symbol, offset) => Op::Symbol(self.symbol(symbol), offset),
            Op::Label(block) => Op::Label(self.block(block)),
            Op::Slot(slot) => Op::Slot(self.slot(slot)),
            Op::Lifetime { slot, starts } => Op::Lifetime { slot: self.slot(slot), starts },
            Op::Load(access, tag) => Op::Load(self.access(access), self.tag(tag)),
            Op::Store(access, tag) => Op::Store(self.access(access), self.tag(tag)),
            Op::Call(call) => Op::Call(self.call(call)),
            Op::Invoke(call, old) => {
                let landing = self.landings[old].unwrap_or_else(|| self.landing(old));
                Op::Invoke(self.call(call), *self.landings[old].insert(landing))
            }
            Op::Read(cell) => Op::Read(cell + self.cell_shift),
            Op::Assign(cell) => Op::Assign(cell + self.cell_shift),
            _ => op,
        }
    }

    fn call(&mut self, call: CallId) -> CallId {
        let call = self.from.calls[call];
        let signature = self.signature(call.signature);
        let safepoint = call.safepoint.map(|old| {
            let mut safepoint = self.from.safepoints[old].clone();
            safepoint.roots.iter_mut().for_each(|root| *root += self.cell_shift);
            self.to.safepoints.push(safepoint)
        });
        self.to.calls.push(Call { signature, safepoint, ..call })
    }

    pub fn signature(&mut self, Signature { params, results, fixed }: Signature) -> Signature {
        let [params, results] =
            [params, results].map(|list| self.to.params.list(self.from.params[list].iter().copied()));
        Signature { params, results, fixed }
    }

    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.symbols.intern(self.to, &self.references[symbol], self.from.symbols[symbol])
    }

    /// Gives each type descriptor the position that it had, which the code may hold as a constant.
    pub fn keep_selectors(&mut self) {
        let from = self.from;
        let unwinds = |&block: &Block| matches!(from[from.blocks[block].exit].op, Op::Invoke(..));
        if !from.catch_types.is_empty() && from.flow().dominators.preorder().iter().any(unwinds) {
            self.to.catch_types =
                from.catch_types.iter().map(|it| it.map(|symbol| self.symbol(symbol))).collect();
        }
    }

    /// The two functions have the same personality, or the receiving one has none yet.
    fn landing(&mut self, landing: LandingId) -> LandingId {
        let from = self.from;
        self.to.personality = from.personality.map(|symbol| self.symbol(symbol));
        let mut position = |&old: &u32| {
            let descriptor = from.catch_types[old as usize].map(|symbol| self.symbol(symbol));
            catch_position(self.to, descriptor)
        };
        let clauses = from.landings[landing].clauses.iter().map(|clause| match clause {
            Clause::Catch(old) => Clause::Catch(position(old)),
            Clause::Filter(olds) => Clause::Filter(olds.iter().map(&mut position).collect()),
        });
        let landing = Landing { clauses: clauses.collect(), ..from.landings[landing] };
        self.to.landings.push(landing)
    }

    /// Each function numbers its own regions.
    fn access(&self, access: Access) -> Access {
        if self.origin_shift == 0 { access } else { Access { region: Region::ANY, ..access } }
    }

    fn slot(&mut self, slot: Slot) -> Slot {
        *self.slots[slot].get_or_insert_with(|| self.to.slots.push(self.from.slots[slot]))
    }

    fn tag(&mut self, tag: AliasTag) -> AliasTag {
        let Some(position) = tag.index().checked_sub(1) else { return AliasTag::ANY };
        *self.tags[tag].get_or_insert_with(|| self.symbols.tag(self.to, &self.from.alias_paths[position]))
    }

    pub fn block(&self, block: Block) -> Block {
        self.blocks[block].expect("a block that is named is copied")
    }
}

/// Adds a type descriptor to the function's table, if it is not there.
pub(crate) fn catch_position(function: &mut Function, descriptor: Option<Symbol>) -> u32 {
    let position = function.catch_types.iter().position(|&other| other == descriptor);
    position.unwrap_or_else(|| {
        function.catch_types.push(descriptor);
        function.catch_types.len() - 1
    }) as u32
}
