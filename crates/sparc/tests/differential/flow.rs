//! Programs with control flow, memory traffic and calls.

use rtl::builder::{Formula, Place};
use rtl::{
    Access, Align, AtomicOp, BinaryOp, Block, Cell, Class, Condition, Extension, IntCondition, Ordering,
    Param, Passing, Primitive, Region, SlotData, SlotRole, SymbolFacts, Tail, Type, UnaryOp,
};

use crate::draft::Draft;
use crate::exprs::Generator;
use crate::program::callee_name;
use crate::samples::{self, pick};

/// The scratch memory has one area for each region, and starts with the one that is in none.
const AREA_BYTES: usize = 96;
const AREAS: usize = 3;
pub const SCRATCH_BYTES: usize = AREAS * AREA_BYTES;

/// How many blocks a function runs.
const FUEL: u64 = 12;

impl Generator {
    /// A few functions, each of which may call those before it.
    pub fn control_flow(&mut self) {
        self.is_total = true;
        for _ in 0..self.random.u32(..3) {
            let tail_callee = self.callees.len().checked_sub(1).filter(|_| self.random.bool());
            let results = tail_callee.map(|number| self.signature_of(number)[1].clone());
            let (params, results) = (self.params(0, 20), results.unwrap_or_else(|| self.params(1, 5)));
            let callee = Draft::new(self.draft.word, &params, &results);
            let entry = std::mem::replace(&mut self.draft, callee);
            self.cells = self.draft.builder.params().to_vec();
            self.callee_body(&results, tail_callee);
            self.callees.push(std::mem::replace(&mut self.draft, entry).finish());
        }
        self.cells.clear();
        let cells = pick(&mut self.random, &[3, 6, 6, 12, 45]);
        self.declare_cells(cells);
        self.blocks(8);
        self.observe_cells();
    }

    pub fn memory_traffic(&mut self) {
        self.is_total = true;
        self.declare_cells(3);
        for _ in 0..6 {
            self.memory_statement();
        }
        self.observe_cells();
    }

    pub fn lone_switch(&mut self) {
        self.is_total = true;
        let targets: Vec<Block> =
            (0..pick(&mut self.random, &[2, 3, 4, 12])).map(|_| self.draft.new_block()).collect();
        let (join, outcome) = (self.draft.new_block(), self.draft.builder.new_cell(Type::I8));
        // The tests that would lead to an unreachable default are left out.
        let unreachable = self.one_in(4).then(|| self.draft.new_block());
        self.switch(&targets, unreachable);
        if let Some(block) = unreachable {
            self.draft.enter(block);
            self.draft.statement().unreachable();
        }
        for (number, target) in (0..).zip(targets) {
            self.draft.enter(target);
            let number = self.draft.int(Type::I8, number);
            self.draft.assign(outcome, number);
            self.draft.jump(join);
        }
        self.draft.enter(join);
        self.cells.push(outcome);
        self.observe_cells();
    }

    fn params(&mut self, least: u32, most: u32) -> Vec<Param> {
        let count = self.random.u32(least..=most).min(self.random.u32(least..=most + 4));
        let param = |_| {
            let ty = samples::any_type(&mut self.random);
            let extension = pick(&mut self.random, &[None, Some(Extension::Sign), Some(Extension::Zero)]);
            let is_narrow = ty.is_int() && !ty.is_vector() && ty.bits() < self.draft.word.bits();
            let is_packed = matches!(ty, Type::I32 | Type::F32) && extension.is_none() && self.random.bool();
            let passing = if is_packed { Passing::Packed } else { Passing::Plain };
            Param { ty, extension: extension.filter(|_| is_narrow), passing }
        };
        (0..count).map(param).collect()
    }

    fn callee_body(&mut self, results: &[Param], tail_callee: Option<usize>) {
        self.declare_cells(1);
        if self.random.bool() {
            self.blocks(3);
        }
        self.cells.retain(|_| self.random.u32(..4) > 0);
        self.observe_cells();
        let values: Vec<Formula> = match tail_callee {
            Some(number) => self.call(number, Tail::Allowed),
            None => results.iter().map(|result| self.value(result.ty, 1)).collect(),
        };
        self.draft.statement().ret(&values).unwrap();
    }

    fn declare_cells(&mut self, count: u32) {
        // Many cells of one class fill its registers.
        let only_floats = self.one_in(5);
        for _ in 0..count {
            let mut ty = self.some_type(|ty| ty.total_bits() <= 192 && (ty.is_float() || !only_floats));
            if self.one_in(12) {
                ty = Type::scalar(if ty.is_int() { Class::IntFlags } else { Class::FloatFlags }, ty.bits());
            }
            let value = if ty.is_int() || ty.is_float() { self.dirty_input(ty) } else { self.value(ty, 0) };
            let value = if self.one_in(4) { self.value(ty, 0) } else { value };
            let cell = self.draft.assigned(value);
            self.cells.push(cell);
        }
    }

    fn observe_cells(&mut self) {
        for cell in self.cells.clone() {
            let mut value = self.draft.read(cell);
            if let Class::IntFlags = self.draft.ty(value).class() {
                let condition = Condition::Int(pick(&mut self.random, IntCondition::ALL));
                value = self.draft.builder.read_flags(condition, value).unwrap();
            }
            if self.draft.ty(value).class() != Class::FloatFlags {
                self.observe(value);
            }
        }
    }

    /// Any graph at all, so most are irreducible. Every cycle burns fuel. Code goes on in the block where all
    /// paths end.
    fn blocks(&mut self, most: u32) {
        let mut blocks: Vec<Block> =
            (0..=self.random.u32(1..=most)).map(|_| self.draft.new_block()).collect();
        let (end, fuel) = (blocks.pop().unwrap(), self.draft.int(Type::I32, FUEL));
        let fuel = self.draft.assigned(fuel);
        for (position, &block) in blocks.iter().enumerate() {
            self.draft.enter(block);
            for _ in 0..self.random.u32(..4) {
                self.statement();
            }
            let mut targets = blocks[position + 1..].to_vec();
            if targets.is_empty() || self.random.bool() {
                self.burn(fuel, end);
                targets = blocks.clone();
            }
            self.some_exit(&targets);
            if self.one_in(8) {
                self.draft.make_cold(block);
            }
        }
        self.draft.enter(end);
    }

    fn burn(&mut self, fuel: Cell, end: Block) {
        let (left, zero) = (self.draft.read(fuel), self.draft.int(Type::I32, 0));
        let less = self.draft.with_int(BinaryOp::Sub, left, 1);
        self.draft.assign(fuel, less);
        let condition = self.draft.compare(Condition::Int(IntCondition::Eq), left, zero);
        let otherwise = self.draft.new_block();
        self.draft.branch(condition, end, otherwise);
        self.draft.enter(otherwise);
    }

    fn some_exit(&mut self, targets: &[Block]) {
        let [taken, otherwise] = [(); 2].map(|()| pick(&mut self.random, targets));
        match self.random.u32(..12) {
            0 | 1 => self.draft.jump(taken),
            2 => self.switch(targets, None),
            3 => {
                let [yes, no] = [taken, otherwise].map(|block| self.draft.builder.label_address(block));
                let condition = self.value(Type::BOOL, 1);
                let address = self.draft.select(condition, yes, no);
                self.draft.statement().computed_jump(address, &[taken, otherwise]).unwrap();
            }
            _ => {
                let condition = self.value(Type::BOOL, 2);
                self.draft.branch(condition, taken, otherwise);
            }
        }
    }

    /// Its cases lie in clusters, which become ranges, bit tests and tables.
    fn switch(&mut self, targets: &[Block], default: Option<Block>) {
        let ty = self.some_type(|ty| ty.is_int() && ty.bits() <= 64).element();
        let value = if self.one_in(3) { self.value(ty, 1) } else { self.variable(ty) };
        let mut cases = std::collections::BTreeMap::new();
        for _ in 0..self.random.u32(..5) {
            let mut next = u64::try_from(self.sample(ty)).unwrap().wrapping_sub(self.random.u64(..6));
            let widest_step = pick(&mut self.random, &[1, 1, 3, 9]);
            for _ in 0..pick(&mut self.random, &[1, 2, 5, 9, 20]) {
                let spare = 64 - ty.bits();
                cases.insert(i128::from((next as i64) << spare >> spare), pick(&mut self.random, targets));
                self.notable.push(next.into());
                next = next.wrapping_add(self.random.u64(1..=widest_step));
            }
        }
        let default = default.unwrap_or(pick(&mut self.random, targets));
        self.draft.statement().switch(value, &Vec::from_iter(cases), default).unwrap();
    }

    fn statement(&mut self) {
        match self.random.u32(..10) {
            0 | 1 if !self.callees.is_empty() => {
                let number = self.random.usize(..self.callees.len());
                self.call(number, Tail::Never).into_iter().for_each(|result| self.keep(result));
            }
            2 | 3 => self.memory_statement(),
            4 | 5 => self.parallel(),
            _ => {
                let cell = pick(&mut self.random, &self.cells);
                let value = self.value(self.draft.builder.cell_type(cell), 2);
                self.draft.assign(cell, value);
            }
        }
    }

    /// Rotates cells of one type, assigns another, and perhaps stores.
    fn parallel(&mut self) {
        self.random.shuffle(&mut self.cells);
        let ty_of = |cell| self.draft.builder.cell_type(cell);
        let (mut ring, others): (Vec<Cell>, Vec<Cell>) =
            self.cells.iter().partition(|&&cell| ty_of(cell) == ty_of(self.cells[0]));
        ring.truncate(self.random.usize(2..8));
        let sources = ring.iter().cycle().skip(1);
        let mut effects: Vec<_> =
            ring.iter().zip(sources).map(|(&to, &from)| (Place::Cell(to), self.draft.read(from))).collect();
        if let Some(&other) = others.first() {
            effects.push((Place::Cell(other), self.value(self.draft.builder.cell_type(other), 1)));
        }
        if self.one_in(3) {
            effects.push(self.store());
        }
        self.random.shuffle(&mut effects);
        self.draft.statement().parallel(&effects).unwrap();
    }

    /// The parameters and the results.
    fn signature_of(&self, number: usize) -> [Vec<Param>; 2] {
        let callee = &self.callees[number].function;
        [callee.signature.params, callee.signature.results].map(|list| callee.params[list].to_vec())
    }

    fn call(&mut self, number: usize, tail: Tail) -> Vec<Formula> {
        let [params, results] = self.signature_of(number);
        let mut callee =
            self.draft.symbol(&callee_name(number), SymbolFacts { local: true, ..Default::default() });
        if self.one_in(4) {
            callee = self.draft.unary(UnaryOp::Freeze, callee);
        }
        let arguments: Vec<Formula> = params.iter().map(|param| self.value(param.ty, 0)).collect();
        self.draft.call(callee, &params, &arguments, &results, tail)
    }

    /// Puts a value in a cell, or else observes it.
    fn keep(&mut self, value: Formula) {
        let ty = self.draft.ty(value);
        match self.some_cell(|other| other == ty) {
            Some(cell) if !self.one_in(4) => self.draft.assign(cell, value),
            _ => self.observe(value),
        }
    }

    fn memory_statement(&mut self) {
        match self.random.u32(..12) {
            0..4 => {
                let (place, value) = self.store();
                self.draft.statement().assign(place, value).unwrap();
            }
            4..8 => {
                let ty = self.some_type(|ty| ty.bytes() <= 48);
                let (address, access) = self.place();
                let value = self.draft.load(ty, address, access);
                self.keep(value);
            }
            8 => self.atomic(),
            9 => self.through_frame(),
            _ => self.copy_or_fill(),
        }
    }

    fn store(&mut self) -> (Place, Formula) {
        let ty = self.some_type(|ty| ty.bytes() <= 48);
        let value = self.value(ty, 1);
        let (address, access) = self.place();
        (Place::Memory(address, access), self.without_nan(value))
    }

    /// Room for 48 bytes in the scratch memory, with any alignment, and often at a computed offset.
    fn place(&mut self) -> (Formula, Access) {
        let align = pick(&mut self.random, &[1, 2, 4, 8, 8, 16]);
        let area = self.random.usize(..AREAS);
        let offset = self.random.usize(..=16 / align) * align;
        let mut address = self.buffer_address(area * AREA_BYTES + offset);
        if self.one_in(3) {
            let index = self.value(self.draft.word, 1);
            let index = self.draft.with_int(BinaryOp::And, index, 32 - align as u64);
            address = self.draft.binary(BinaryOp::Add, address, index);
        }
        let region = if self.one_in(4) { Region::ANY } else { Region(area as u8) };
        (address, Access { region, volatile: self.one_in(8), ..Access::aligned(Align::of(align as u64)) })
    }

    fn atomic(&mut self) {
        let ty = self.some_type(|ty| ty.is_int() && ty.bits() <= 128).element();
        let (address, mut access) = self.place();
        let (address, operand) = (self.draft.shared(address), self.value(ty, 1));
        access.atomic = Some(pick(&mut self.random, Ordering::ALL));
        let old = self.draft.builder.new_cell(ty);
        match self.random.u32(..4) {
            0 => {
                access.atomic = Some(Ordering::Sequential);
                self.draft.store(address, operand, access);
                let loaded = self.draft.load(ty, address, access);
                self.draft.assign(old, loaded);
            }
            1 => {
                let there = self.draft.load(ty, address, Access::default());
                let expected = if self.one_in(3) { self.value(ty, 0) } else { there };
                self.draft.primitive(
                    Primitive::CompareSwap(access),
                    &[address, expected, operand],
                    Some(old),
                );
            }
            _ => {
                let op = Primitive::Atomic(pick(&mut self.random, AtomicOp::ALL), access);
                self.draft.primitive(op, &[address, operand], Some(old));
            }
        }
        let old = self.draft.read(old);
        self.keep(old);
    }

    fn copy_or_fill(&mut self) {
        let (bytes, inline) = (self.random.u32(..=48), self.one_in(3));
        let ((to, access), count) = (self.place(), self.draft.int(self.draft.word, bytes.into()));
        let (align, volatile) = (access.align, access.volatile);
        if self.random.bool() {
            let byte = self.value(Type::I8, 1);
            return self.draft.primitive(
                Primitive::FillMemory { to: align, volatile, inline },
                &[to, byte, count],
                None,
            );
        }
        let (from, source) = self.place();
        let op = Primitive::CopyMemory { to: align, from: source.align, may_overlap: true, volatile, inline };
        self.draft.primitive(op, &[to, from, count], None);
    }

    /// Copies memory to an object in the frame, fixed or dynamic, and changes and reads it there.
    fn through_frame(&mut self) {
        const BYTES: u32 = 48;
        let align = Align::of(pick(&mut self.random, &[1, 4, 8, 16, 64]));
        let object = if self.one_in(4) {
            let (cell, bytes) =
                (self.draft.builder.new_cell(self.draft.word), self.draft.int(self.draft.word, BYTES.into()));
            self.draft.primitive(Primitive::AllocateStack(align), &[bytes], Some(cell));
            self.draft.read(cell)
        } else {
            // A large object puts others beyond the reach of an immediate.
            let bytes = pick(&mut self.random, &[BYTES.into(), BYTES.into(), 5000]);
            let slot = self.draft.builder.new_slot(SlotData { bytes, align, role: SlotRole::Object });
            self.draft.builder.slot_address(slot)
        };
        let ((from, source), count) = (self.place(), self.draft.int(self.draft.word, BYTES.into()));
        let op = Primitive::CopyMemory {
            to: align,
            from: source.align,
            may_overlap: false,
            volatile: false,
            inline: false,
        };
        self.draft.primitive(op, &[object, from, count], None);
        for is_store in [true, false] {
            let ty = self.some_type(|ty| ty.bytes() <= 32);
            let offset = pick(&mut self.random, &[0, 0, 1, 2, 4, 8, 16]);
            let (address, access) =
                (self.draft.with_int(BinaryOp::Add, object, offset), Access::aligned(align));
            if is_store {
                let value = self.value(ty, 0);
                let value = self.without_nan(value);
                self.draft.store(address, value, access.at_offset(offset));
            } else {
                let value = self.draft.load(ty, address, access.at_offset(offset));
                self.keep(value);
            }
        }
    }
}
