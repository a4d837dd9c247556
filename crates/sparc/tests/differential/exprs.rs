//! The generator, and its expressions.

use fastrand::Rng;
use num_bigint::BigUint;
use rtl::builder::Formula;
use rtl::{
    Access, Align, BinaryOp, Cell, Class, Condition, Conversion, FloatCondition, IntCondition, NoWrap, Param,
    SymbolFacts, Type, UnaryOp,
};

use crate::draft::{Draft, Finished};
use crate::flow::SCRATCH_BYTES;
use crate::program::{BUFFER_ALIGN, Program, buffer_name};
use crate::samples::{self, pick};
use crate::sweep::Operator;

const CASES: usize = 12;

/// Makes one [`Program`]. Its buffer holds scratch memory, and then the inputs and outputs in any order.
pub struct Generator {
    pub random: Rng,
    pub draft: Draft,
    /// The finished functions, which later ones may call.
    pub callees: Vec<Finished>,
    /// The cells that hold a value wherever code is being added.
    pub cells: Vec<Cell>,
    /// Whether operands are guarded so that every value is specified, as control flow needs.
    pub is_total: bool,
    /// Constants and inputs favour these, so that they meet each other.
    pub notable: Vec<BigUint>,
    inputs: Vec<(usize, Type)>,
    buffer_bytes: usize,
}

impl Generator {
    pub fn new(random: Rng, word: Type) -> Generator {
        Generator {
            random,
            draft: Draft::new(word, &[Param::plain(word)], &[]),
            callees: Vec::new(),
            cells: Vec::new(),
            is_total: false,
            notable: Vec::new(),
            inputs: Vec::new(),
            buffer_bytes: SCRATCH_BYTES,
        }
    }

    pub fn finish(mut self) -> Program {
        let cases = (0..CASES).map(|_| self.case()).collect();
        self.callees.push(self.draft.finish());
        Program { functions: self.callees, cases }
    }

    fn case(&mut self) -> Vec<u8> {
        let mut buffer = vec![0; self.buffer_bytes];
        self.random.fill(&mut buffer);
        let constants = self.notable.len();
        for (offset, ty) in self.inputs.clone() {
            let bits =
                (0..ty.lanes()).fold(BigUint::ZERO, |high, _| high << ty.bits() | self.sample(ty.element()));
            let mut bytes = bits.to_bytes_le();
            bytes.resize(ty.bytes() as usize, 0);
            bytes.reverse();
            buffer[offset..][..bytes.len()].copy_from_slice(&bytes);
        }
        self.notable.truncate(constants);
        buffer
    }

    pub fn sample(&mut self, ty: Type) -> BigUint {
        let value = match self.random.choice(&self.notable) {
            Some(notable) if self.random.u32(..4) == 0 => samples::near(&mut self.random, notable, ty.bits()),
            _ => samples::value(&mut self.random, ty),
        };
        self.notable.push(value.clone());
        value
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    /// Through the entry's parameter, or through the symbol.
    pub fn buffer_address(&mut self, offset: usize) -> Formula {
        let base = if self.draft.builder.function().signature.results.is_empty() && !self.one_in(8) {
            self.draft.first_param()
        } else {
            self.draft.symbol(&buffer_name(), SymbolFacts { align: BUFFER_ALIGN, ..SymbolFacts::default() })
        };
        self.draft.with_int(BinaryOp::Add, base, offset as u64)
    }

    fn reserve(&mut self, ty: Type) -> (usize, Access) {
        let offset = self.buffer_bytes.next_multiple_of(8);
        self.buffer_bytes = offset + ty.bytes() as usize;
        (offset, Access::aligned(Align::of(8)))
    }

    pub fn input(&mut self, ty: Type) -> Formula {
        let (offset, access) = self.reserve(ty);
        self.inputs.push((offset, ty));
        let address = self.buffer_address(offset);
        self.draft.load(ty, address, access)
    }

    /// An input with other bits above it in its register.
    pub fn dirty_input(&mut self, ty: Type) -> Formula {
        if !ty.is_int() || ty.is_vector() || ty.bits().is_multiple_of(64) {
            return self.input(ty);
        }
        let whole = Type::int(ty.bits().next_multiple_of(64));
        let (offset, access) = self.reserve(whole);
        self.inputs.push((offset + (whole.bytes() - ty.bytes()) as usize, ty));
        let address = self.buffer_address(offset);
        let word = self.draft.load(whole, address, access);
        self.draft.convert(Conversion::Truncate, word, ty)
    }

    /// Stores a value for comparison, often extended, which shows whether its high bits are as believed.
    pub fn observe(&mut self, mut value: Formula) {
        let ty = self.draft.ty(value);
        if ty.is_int() && !ty.bits().is_multiple_of(64) && !self.one_in(3) {
            let extension = pick(&mut self.random, &[Conversion::SignExtend, Conversion::ZeroExtend]);
            let whole = ty.with_element(Type::int(ty.bits().next_multiple_of(64)));
            value = self.draft.convert(extension, value, whole);
        }
        let (offset, access) = self.reserve(self.draft.ty(value));
        let address = self.buffer_address(offset);
        self.draft.store(address, value, access);
    }

    pub fn constant(&mut self, ty: Type) -> Formula {
        let lanes = (0..ty.lanes()).map(|_| {
            let bits = self.sample(ty.element());
            self.draft.constant(ty.element(), &bits)
        });
        let lanes: Vec<Formula> = lanes.collect();
        if ty.is_vector() { self.draft.vector(&lanes) } else { lanes[0] }
    }

    /// Mostly the type of a cell, so that values are used again.
    pub fn some_type(&mut self, wanted: impl Fn(Type) -> bool) -> Type {
        let types = self.cells.iter().map(|&cell| self.draft.builder.cell_type(cell));
        let types: Vec<Type> = types.filter(|&ty| (ty.is_int() || ty.is_float()) && wanted(ty)).collect();
        if !types.is_empty() && !self.one_in(4) {
            return pick(&mut self.random, &types);
        }
        std::iter::repeat_with(|| samples::any_type(&mut self.random)).find(|&ty| wanted(ty)).unwrap()
    }

    pub fn some_cell(&mut self, wanted: impl Fn(Type) -> bool) -> Option<Cell> {
        let cells = self.cells.iter().copied().filter(|&cell| wanted(self.draft.builder.cell_type(cell)));
        self.random.choice(cells.collect::<Vec<_>>())
    }

    pub fn variable(&mut self, ty: Type) -> Formula {
        match self.some_cell(|other| other == ty) {
            Some(cell) if !self.one_in(8) => self.draft.read(cell),
            _ if self.random.bool() => self.dirty_input(ty),
            _ => self.input(ty),
        }
    }

    pub fn value(&mut self, ty: Type, depth: u32) -> Formula {
        if let Class::IntFlags | Class::FloatFlags = ty.class() {
            return self.flags(ty, depth);
        }
        if !self.is_total && self.one_in(100) {
            return self.draft.builder.undefined(ty);
        }
        if depth == 0 || self.one_in(8) {
            return if self.one_in(5) { self.constant(ty) } else { self.variable(ty) };
        }
        let operator = std::iter::repeat_with(|| Operator::common(&mut self.random, ty))
            .find(|operator| operator.gives(ty) && !(self.is_total && operator.is_inexact()))
            .unwrap();
        self.apply(operator, ty, &mut |this, ty, position| match position > 0 && this.one_in(3) {
            true => this.constant(ty),
            false => this.value(ty, depth - 1),
        })
    }

    fn flags(&mut self, ty: Type, depth: u32) -> Formula {
        if let Some(cell) = self.some_cell(|other| other == ty).filter(|_| self.one_in(3)) {
            return self.draft.read(cell);
        }
        if depth > 0 && self.one_in(4) {
            let (condition, sides) = (self.value(Type::BOOL, 1), [0, 0].map(|depth| self.flags(ty, depth)));
            return self.draft.select(condition, sides[0], sides[1]);
        }
        let class = if ty.class() == Class::IntFlags { Class::Int } else { Class::Float };
        let [left, right] = [depth, 0].map(|depth| self.value(Type::scalar(class, ty.bits()), depth));
        self.draft.builder.set_flags(left, right).unwrap()
    }

    /// An operator that gives the type, on operands that `operand` makes from their type and position.
    pub fn apply(&mut self, operator: Operator, ty: Type, operand: &mut Operands<'_>) -> Formula {
        match operator {
            Operator::Unary(op) => {
                let value = operand(self, ty, 0);
                self.draft.unary(op, value)
            }
            Operator::Binary(op) => self.binary(op, ty, operand),
            Operator::Convert(conversion) => self.conversion(conversion, ty, operand),
            Operator::Compare(condition) => self.comparison(condition, ty, operand),
            Operator::Slice => self.slice(ty, operand),
            Operator::Select => {
                let chooser = if self.random.bool() { Type::BOOL } else { ty.with_element(Type::BOOL) };
                let (condition, sides) = (self.value(chooser, 2), [0, 1].map(|side| operand(self, ty, side)));
                self.draft.select(condition, sides[0], sides[1])
            }
            Operator::Lanes if ty.is_vector() && self.random.bool() => {
                let (vector, lane) = (operand(self, ty, 0), self.random.u32(..ty.lanes()));
                let value = operand(self, ty.element(), 1);
                self.draft.builder.with_lane(vector, lane, value).unwrap()
            }
            Operator::Lanes if ty.is_vector() => {
                let lanes: Vec<Formula> =
                    (0..ty.lanes()).map(|lane| operand(self, ty.element(), lane % 2)).collect();
                self.draft.vector(&lanes)
            }
            Operator::Lanes => {
                let lanes = self.random.u32(1..=3);
                let vector = operand(self, ty.vector(lanes), 0);
                self.draft.builder.lane(vector, self.random.u32(..lanes)).unwrap()
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, ty: Type, operand: &mut Operands<'_>) -> Formula {
        use BinaryOp::*;
        let (mut left, mut right) = (operand(self, ty, 0), operand(self, ty, 1));
        let mut promises = NoWrap::NONE;
        if matches!(op, Shl | ShrU | ShrS) {
            right = self.shift_count(right);
        } else if op.divides() {
            right = self.divisor(right);
        } else if op == FCopySign && self.is_total {
            right = self.without_nan(right);
        }
        match op {
            Add | Sub | Mul | Shl if !self.is_total && self.random.bool() => {
                promises = NoWrap { signed: !self.one_in(3), unsigned: self.one_in(3) };
            }
            // Operands of less than half the width keep the promise.
            Add | Sub | Mul if ty.bits() > 4 && self.one_in(3) => {
                promises = NoWrap { signed: true, unsigned: op != Sub && self.random.bool() };
                let halve = if promises.unsigned { ShrU } else { ShrS };
                [left, right] =
                    [left, right].map(|it| self.draft.with_int(halve, it, (ty.bits() / 2 + 2).into()));
            }
            Or if self.one_in(4) => {
                right = self.draft.shared(right);
                let others = self.draft.unary(UnaryOp::Not, right);
                (left, promises) = (self.draft.binary(And, left, others), NoWrap::BOTH);
            }
            DivS | DivU if self.one_in(3) => {
                [left, right] = [left, right].map(|it| self.draft.shared(it));
                let remainder = self.draft.binary(if op == DivS { RemS } else { RemU }, left, right);
                (left, promises) = (self.draft.binary(Sub, left, remainder), NoWrap::BOTH);
            }
            _ => {}
        }
        self.draft.builder.binary(op, promises, left, right).unwrap()
    }

    fn shift_count(&mut self, count: Formula) -> Formula {
        let (ty, bits) = (self.draft.ty(count), self.draft.ty(count).bits());
        match self.draft.builder.is_constant(count) {
            _ if !self.is_total && self.one_in(6) => count,
            true => {
                let any = self.random.u32(..bits);
                let count = pick(&mut self.random, &[any, any, any, 1, bits - 1, bits / 2, 32, 64]) % bits;
                self.draft.int(ty, count.into())
            }
            _ if self.is_total => self.draft.with_int(BinaryOp::And, count, (1 << bits.ilog2()) - 1),
            _ => self.draft.with_int(BinaryOp::And, count, u64::from(bits.next_power_of_two()) - 1),
        }
    }

    fn divisor(&mut self, divisor: Formula) -> Formula {
        if self.draft.is_nonzero_constant(divisor) {
            return divisor;
        }
        let ty = self.draft.ty(divisor);
        let (divisor, zero) = (self.draft.shared(divisor), self.draft.int(ty, 0));
        let is_zero = self.draft.compare(Condition::Int(IntCondition::Eq), divisor, zero);
        let one = self.draft.int(ty, 1);
        self.draft.select(is_zero, one, divisor)
    }

    /// Arithmetic leaves a NaN's bits open.
    pub fn without_nan(&mut self, value: Formula) -> Formula {
        let ty = self.draft.ty(value);
        if !ty.is_float() {
            return value;
        }
        let (value, other) = (self.draft.shared(value), self.constant(ty));
        let is_number = self.draft.compare(Condition::Float(FloatCondition::Ordered), value, value);
        self.draft.select(is_number, value, other)
    }

    fn conversion(&mut self, conversion: Conversion, to: Type, operand: &mut Operands<'_>) -> Formula {
        use Conversion::*;
        let (bits, total) = (to.bits(), to.total_bits());
        let from = match conversion {
            SignExtend | ZeroExtend | ExtendNonNegative => {
                self.some_type(|ty| ty.is_int() && ty.bits() < bits)
            }
            Truncate if bits >= 256 => Type::int(bits + self.random.u32(1..70)),
            Truncate => self.some_type(|ty| ty.is_int() && ty.bits() > bits),
            FloatExtend => self.some_type(|ty| ty.is_float() && ty.bits() < bits),
            FloatRound => self.some_type(|ty| ty.is_float() && ty.bits() > bits),
            FloatToSigned | FloatToUnsigned => self.some_type(Type::is_float),
            SignedToFloat | UnsignedToFloat => self.some_type(Type::is_int),
            Bits => {
                let divisors: Vec<u32> = (1..=8).filter(|lanes| total % lanes == 0).collect();
                let lanes = if self.random.bool() { 1 } else { pick(&mut self.random, &divisors) };
                let is_float = matches!(total / lanes, 16 | 32 | 64 | 128) && to.is_int() != self.one_in(4);
                let scalar = Type::scalar(if is_float { Class::Float } else { Class::Int }, total / lanes);
                if lanes > 1 { scalar.vector(lanes) } else { scalar }
            }
        };
        let from = if conversion == Bits { from } else { to.with_element(from) };
        let mut value = operand(self, from, 0);
        match conversion {
            _ if !self.is_total => {}
            Bits => value = self.without_nan(value),
            ExtendNonNegative => {
                let mask = self.draft.constant(from, &samples::ones(from.bits() - 1));
                value = self.draft.binary(BinaryOp::And, value, mask);
            }
            FloatToSigned | FloatToUnsigned => value = self.within(value, bits - 1),
            _ => {}
        }
        self.draft.convert(conversion, value, to)
    }

    /// The magnitude of a float if that is below two to the `exponent`, and otherwise zero.
    fn within(&mut self, value: Formula, exponent: u32) -> Formula {
        let ty = self.draft.ty(value);
        let (fraction_bits, bias) = samples::format(ty.bits());
        let limit = self.draft.constant(ty, &(BigUint::from(bias + exponent.min(bias)) << fraction_bits));
        let magnitude = self.draft.unary(UnaryOp::FAbs, value);
        let (magnitude, zero) = (self.draft.shared(magnitude), self.draft.int(ty, 0));
        let fits = self.draft.compare(Condition::Float(FloatCondition::Lt), magnitude, limit);
        self.draft.select(fits, magnitude, zero)
    }

    fn comparison(&mut self, condition: Condition, ty: Type, operand: &mut Operands<'_>) -> Formula {
        let is_int = matches!(condition, Condition::Int(_));
        let class = if is_int { Class::IntFlags } else { Class::FloatFlags };
        if let Some(cell) =
            self.some_cell(|ty| ty.class() == class).filter(|_| ty == Type::BOOL && self.one_in(3))
        {
            let flags = self.draft.read(cell);
            return self.draft.builder.read_flags(condition, flags).unwrap();
        }
        let compared = ty.with_element(self.some_type(|ty| ty.is_int() == is_int));
        let (left, right) = (operand(self, compared, 0), operand(self, compared, 1));
        if ty.is_vector() || !self.one_in(6) {
            return self.draft.compare(condition, left, right);
        }
        let flags = self.draft.builder.set_flags(left, right).unwrap();
        self.draft.builder.read_flags(condition, flags).unwrap()
    }

    fn slice(&mut self, ty: Type, operand: &mut Operands<'_>) -> Formula {
        let from = self.some_type(|from| from.is_int() && 8 * from.bits() >= ty.bits().min(512)).element();
        let (mut missing, mut ranges) = (ty.bits(), Vec::new());
        while missing > 0 {
            let most = missing.min(from.bits());
            let width = if self.random.bool() { most } else { self.random.u32(1..=most) };
            let lowest = self.random.u32(..=from.bits() - width);
            ranges.push((lowest + width - 1, lowest));
            missing -= width;
        }
        let value = operand(self, from, 0);
        self.draft.builder.slice(value, &ranges).unwrap()
    }
}

pub type Operands<'a> = dyn FnMut(&mut Generator, Type, u32) -> Formula + 'a;
