//! Counted loops over arrays, with counters that wrap and limits that are never reached.

use rtl::builder::Formula;
use rtl::{Access, BinaryOp, Block, Cell, Condition, Conversion, IntCondition, NoWrap, Type};

use crate::exprs::Generator;
use crate::flow::SCRATCH_BYTES;
use crate::samples::pick;

const MOST_TURNS: u64 = 4;

struct Counter {
    cell: Cell,
    start: Cell,
    step: Cell,
    /// If the step is a constant.
    known_step: Option<i64>,
    /// Whether it stays so near zero that arithmetic on it cannot overflow.
    is_small: bool,
}

/// The address `base + counter * scale`.
struct Array {
    counter: usize,
    base: Cell,
    scale: i64,
}

impl Generator {
    pub fn counted_loop(&mut self) {
        self.is_total = true;
        let counters: Vec<Counter> = (0..self.random.u32(1..=2)).map(|_| self.counter()).collect();
        let arrays: Vec<Array> = (0..self.random.u32(..5)).filter_map(|_| self.array(&counters)).collect();
        let [total, factor] = [(); 2].map(|()| self.input_cell(self.draft.word));
        let leaves_early = self.one_in(3);
        let (tested, turns) = (&counters[0], self.turns(counters[0].cell));
        let limit = self.limit(tested, turns, leaves_early);
        let fuel = self.turns(total);
        let fuel = self.draft.assigned(fuel);

        let [header, end] = [(); 2].map(|()| self.draft.new_block());
        self.draft.enter(header);
        let tests_first = self.one_in(4);
        if tests_first {
            self.test(tested, limit, end);
        }
        for array in &arrays {
            self.access(array, &counters[array.counter], total);
        }
        for counter in &counters {
            if self.one_in(3) {
                let (index, factor) = (self.index(counter), self.draft.read(factor));
                let product = self.draft.binary(BinaryOp::Mul, index, factor);
                self.mix(total, product);
            }
        }
        if leaves_early {
            let (left, zero) = (self.draft.read(fuel), self.draft.int(self.draft.word, 0));
            let less = self.draft.with_int(BinaryOp::Sub, left, 1);
            self.draft.assign(fuel, less);
            let (left, condition) = (self.draft.read(fuel), [IntCondition::Eq, IntCondition::LeS]);
            let condition = Condition::Int(pick(&mut self.random, &condition));
            let condition = self.draft.compare(condition, left, zero);
            self.leave_if(condition, end);
        }
        for counter in &counters {
            let [value, step] = [counter.cell, counter.step].map(|cell| self.draft.read(cell));
            let next = self.arithmetic(counter, BinaryOp::Add, value, step);
            self.draft.assign(counter.cell, next);
        }
        if !tests_first {
            self.test(tested, limit, end);
        }
        self.draft.jump(header);

        self.draft.enter(end);
        for cell in [total].into_iter().chain(self.one_in(5).then_some(tested.cell)) {
            let value = self.draft.read(cell);
            self.observe(value);
        }
    }

    fn input_cell(&mut self, ty: Type) -> Cell {
        let value = self.dirty_input(ty);
        self.draft.assigned(value)
    }

    fn counter(&mut self) -> Counter {
        let (word, half) = (self.draft.word, Type::int(self.draft.word.bits() / 2));
        let ty = pick(&mut self.random, &[word, word, word, half, half, Type::I16]);
        let is_small = self.random.bool();
        let start = match is_small {
            true if self.random.bool() => self.draft.int(ty, self.random.i64(-3..4) as u64),
            true => {
                let byte = self.input(Type::I8);
                self.draft.convert(Conversion::SignExtend, byte, ty)
            }
            false => self.dirty_input(ty),
        };
        let known_step =
            (is_small || !self.one_in(4)).then(|| pick(&mut self.random, &[1, 1, 1, -1, 2, -2, 3]));
        let step = match known_step {
            Some(step) => self.draft.int(ty, step as u64),
            None => self.dirty_input(ty),
        };
        let (start, step) = (self.draft.assigned(start), self.draft.assigned(step));
        let first = self.draft.read(start);
        Counter { cell: self.draft.assigned(first), start, step, known_step, is_small }
    }

    /// It starts in the middle of the scratch memory, wherever the counter starts.
    fn array(&mut self, counters: &[Counter]) -> Option<Array> {
        let number = self.random.usize(..counters.len());
        let (counter, scale) = (&counters[number], pick(&mut self.random, &[1, 2, 3, 4, 4, 8, 8, -4, -1]));
        if counter.known_step.is_none()
            || !counter.is_small && self.cell_type(counter.cell) != self.draft.word
        {
            return None;
        }
        let start = self.draft.read(counter.start);
        let start = self.widened(start);
        let (middle, before) =
            (self.buffer_address(SCRATCH_BYTES / 2), self.draft.with_int(BinaryOp::Mul, start, scale as u64));
        let base = self.draft.binary(BinaryOp::Sub, middle, before);
        Some(Array { counter: number, base: self.draft.assigned(base), scale })
    }

    fn cell_type(&self, cell: Cell) -> Type {
        self.draft.builder.cell_type(cell)
    }

    /// From one to [`MOST_TURNS`], with a cell's type.
    fn turns(&mut self, like: Cell) -> Formula {
        let ty = self.cell_type(like);
        if self.one_in(3) {
            return self.draft.int(ty, self.random.u64(1..=MOST_TURNS));
        }
        let any = self.input(ty);
        let less = self.draft.with_int(BinaryOp::And, any, MOST_TURNS - 1);
        self.draft.with_int(BinaryOp::Add, less, 1)
    }

    /// With another way out, it may be so far off that only a scaled counter would meet it.
    fn limit(&mut self, counter: &Counter, turns: Formula, may_be_far: bool) -> Cell {
        let [start, step] = [counter.start, counter.step].map(|cell| self.draft.read(cell));
        let distance = self.draft.binary(BinaryOp::Mul, turns, step);
        let mut limit = self.draft.binary(BinaryOp::Add, start, distance);
        let ty = self.draft.ty(limit);
        if may_be_far && self.random.bool() {
            limit = self.draft.with_int(BinaryOp::Add, limit, 1 << (ty.bits() - self.random.u32(1..4)));
        } else if counter.is_small && ty == self.draft.word && self.random.bool() {
            let narrow = self.draft.convert(Conversion::Truncate, limit, Type::int(ty.bits() / 2));
            limit = self.widened(narrow);
        }
        self.draft.assigned(limit)
    }

    fn widened(&mut self, value: Formula) -> Formula {
        let word = self.draft.word;
        if self.draft.ty(value) == word {
            value
        } else {
            self.draft.convert(Conversion::SignExtend, value, word)
        }
    }

    fn arithmetic(&mut self, counter: &Counter, op: BinaryOp, left: Formula, right: Formula) -> Formula {
        let no_wrap = NoWrap { signed: counter.is_small && !self.one_in(8), unsigned: false };
        self.draft.builder.binary(op, no_wrap, left, right).unwrap()
    }

    /// The counter or a neighbour, as a word.
    fn index(&mut self, counter: &Counter) -> Formula {
        let value = self.draft.read(counter.cell);
        let offset = self.draft.int(self.draft.ty(value), pick(&mut self.random, &[0, 0, 1, 2]));
        let op = pick(&mut self.random, &[BinaryOp::Add, BinaryOp::Sub]);
        let index = self.arithmetic(counter, op, value, offset);
        self.widened(index)
    }

    fn access(&mut self, array: &Array, counter: &Counter, total: Cell) {
        let skipped = self.one_in(5).then(|| self.draft.new_block());
        if let Some(skipped) = skipped {
            let (value, zero) = (self.draft.read(total), self.draft.int(self.draft.word, 0));
            let condition = self.draft.compare(Condition::Int(IntCondition::LtS), value, zero);
            self.leave_if(condition, skipped);
        }
        let (index, base) = (self.index(counter), self.draft.read(array.base));
        let offset = match array.scale {
            2 | 4 | 8 if self.random.bool() => {
                self.draft.with_int(BinaryOp::Shl, index, array.scale.ilog2().into())
            }
            scale => self.draft.with_int(BinaryOp::Mul, index, scale as u64),
        };
        let element = self.draft.binary(BinaryOp::Add, base, offset);
        let address = self.draft.with_int(BinaryOp::Add, element, pick(&mut self.random, &[0, 0, 1, 8]));
        let ty = pick(&mut self.random, &[Type::I8, Type::I8, Type::int(self.draft.word.bits() / 2)]);
        let access = Access::aligned(rtl::Align::BYTE);
        if self.one_in(3) {
            let value = self.draft.read(total);
            let value = self.draft.convert(Conversion::Truncate, value, ty);
            self.draft.store(address, value, access);
        } else {
            let loaded = self.draft.load(ty, address, access);
            let loaded = self.widened(loaded);
            self.mix(total, loaded);
        }
        if let Some(skipped) = skipped {
            self.draft.enter(skipped);
        }
    }

    fn mix(&mut self, total: Cell, value: Formula) {
        let before = self.draft.read(total);
        let spread = self.draft.with_int(BinaryOp::Mul, before, 33);
        let mixed = self.draft.binary(BinaryOp::Xor, spread, value);
        self.draft.assign(total, mixed);
    }

    fn test(&mut self, counter: &Counter, limit: Cell, end: Block) {
        let mut sides = [counter.cell, limit].map(|cell| self.draft.read(cell));
        self.random.shuffle(&mut sides);
        let condition = pick(&mut self.random, &[IntCondition::Eq, IntCondition::Ne]);
        let holds = self.draft.compare(Condition::Int(condition), sides[0], sides[1]);
        let next = self.draft.new_block();
        let (taken, otherwise) = if condition == IntCondition::Eq { (end, next) } else { (next, end) };
        self.draft.branch(holds, taken, otherwise);
        self.draft.enter(next);
    }

    fn leave_if(&mut self, condition: Formula, taken: Block) {
        let otherwise = self.draft.new_block();
        self.draft.branch(condition, taken, otherwise);
        self.draft.enter(otherwise);
    }
}
