//! Builds one function's RTL, a block at a time.

use std::ops::{Deref, DerefMut};

use base::{Block, IndexVec};
use num_bigint::BigInt;
use rtl::unit::{Name, Reference};
use rtl::{
    Access, AliasTag, Align, BinaryOp, Call, Cell, CellKind, Condition, Conversion, Draft, Edge, Function,
    IntCondition, NoWrap, Op, Origin, Param, Primitive, Signature, SlotData, SlotRole, Symbol, SymbolFacts,
    Type, UnaryOp, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bits::{signed, unsigned};

/// A value's scalars and vectors, in order.
pub(crate) type Members = SmallVec<[Value; 8]>;

pub(crate) struct Builder {
    draft: Draft,
    pub(crate) references: IndexVec<Symbol, Reference>,
    pub(crate) library_calls: Vec<Origin>,
    symbols: FxHashMap<Reference, Symbol>,
    has_variables: bool,
}

impl Deref for Builder {
    type Target = Draft;

    #[inline]
    fn deref(&self) -> &Draft {
        &self.draft
    }
}

impl DerefMut for Builder {
    #[inline]
    fn deref_mut(&mut self) -> &mut Draft {
        &mut self.draft
    }
}

impl Builder {
    pub(crate) fn new(word: Type) -> Builder {
        let (references, library_calls, symbols) = Default::default();
        Builder { draft: Draft::new(word), references, library_calls, symbols, has_variables: false }
    }

    pub(crate) fn finish(mut self) -> (Function, IndexVec<Symbol, Reference>) {
        if self.has_variables {
            self.draft.resolve_copies();
            rtl::ssa::rename(&mut self.draft);
        }
        (self.draft.finish(), self.references)
    }

    /// Ends the block with a branch, and goes on in a new one where the condition is false.
    pub(crate) fn leave_if(&mut self, condition: Value, taken: Edge) {
        let otherwise = self.new_block();
        self.exit(Op::Branch, &[condition], [taken, Edge::to(otherwise)]);
        self.start(otherwise);
    }

    /// Goes on in the header of a new loop, and gives that with the value that goes round.
    pub(crate) fn enter_loop(&mut self, first: Value) -> (Block, Value) {
        let (header, ty) = (self.new_block(), self.ty(first));
        self.add_params(header, [ty]);
        self.jump(header, &[first]);
        self.start(header);
        (header, self.block_params(header)[0])
    }

    pub(crate) fn store(&mut self, address: Value, value: Value, access: Access) {
        self.effect(Op::Store(access, AliasTag::ANY), &[address, value]);
    }

    pub(crate) fn primitive(&mut self, op: Primitive, arguments: &[Value]) {
        self.effect(Op::Primitive(op), arguments);
    }

    pub(crate) fn primitive_value(&mut self, op: Primitive, ty: Type, arguments: &[Value]) -> Value {
        self.emit(Op::Primitive(op), ty, arguments)
    }

    /// Calls a routine of the C library or the compiler's. A parameter narrower than a word is an `int`.
    pub(crate) fn call_routine(
        &mut self,
        name: &str,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let callee = self.external(name, SymbolFacts::default());
        self.library_calls.push(self.origin);
        let (function, word) = (&mut self.draft.function, self.draft.word);
        let param = |argument: &Value| {
            let ty = function.values[*argument].ty;
            let extension = (ty.is_int() && ty.bits() < word.bits()).then_some(rtl::Extension::Sign);
            Param { extension, ..Param::plain(ty) }
        };
        let params = function.params.list(arguments.iter().map(param));
        let results = function.params.list(result.map(Param::plain));
        let call = function.calls.push(Call::new(Signature { params, results, fixed: None }));
        let call = self.effect(Op::Call(call), &[&[callee], arguments].concat());
        self.results(call, result).pop()
    }

    /// Numbers a symbol at its first use, and keeps the facts given then.
    pub(crate) fn symbol(&mut self, reference: Reference, facts: SymbolFacts) -> Symbol {
        *self.symbols.entry(reference).or_insert_with_key(|reference| {
            self.references.push(reference.clone());
            self.draft.symbols.push(facts)
        })
    }

    /// The address of a symbol that the file need not declare.
    pub(crate) fn external(&mut self, name: &str, facts: SymbolFacts) -> Value {
        let symbol = self.symbol(Reference::Symbol(Name::new(name)), facts);
        self.symbol_address(symbol)
    }

    pub(crate) fn symbol_address(&mut self, symbol: Symbol) -> Value {
        self.draft.constant(Op::Symbol(symbol, 0), self.draft.word)
    }

    pub(crate) fn new_slot(&mut self, bytes: u64, align: Align, role: SlotRole) -> Value {
        let slot = self.slots.push(SlotData { bytes, align, role });
        self.draft.constant(Op::Slot(slot), self.draft.word)
    }

    /// A cell for a value that [`Builder::name`] will give it. One that `varies` gets several, on different paths.
    #[inline]
    pub(crate) fn new_cell(&mut self, ty: Type, varies: bool) -> Cell {
        self.has_variables |= varies;
        self.cells.new_cell(ty, if varies { CellKind::Variable } else { CellKind::Temporary })
    }

    #[inline]
    pub(crate) fn name(&mut self, cell: Cell, value: Value) {
        match self.cells.kind(cell) {
            CellKind::Variable => {
                self.effect(Op::Assign(cell), &[value]);
                return;
            }
            CellKind::Name(placeholder, _) => self.replace(placeholder, value),
            CellKind::Temporary | CellKind::Stale { .. } => {}
        }
        self.draft.function.cells.set_kind(cell, CellKind::Name(value, self.draft.origin));
    }

    /// A value that comes later in the text has a placeholder until then.
    #[inline]
    pub(crate) fn read(&mut self, cell: Cell) -> Value {
        let ty = self.cells.ty(cell);
        match self.cells.kind(cell) {
            CellKind::Name(value, _) => value,
            CellKind::Variable => self.emit(Op::Read(cell), ty, &[]),
            CellKind::Temporary | CellKind::Stale { .. } => {
                let placeholder = self.unlisted(Op::Param, ty, &[]);
                self.name(cell, placeholder);
                placeholder
            }
        }
    }

    #[inline]
    pub(crate) fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline]
    pub(crate) fn op(&self, value: Value) -> Op {
        self.values[value].op
    }

    /// The value of an integer constant that fits in 64 signed bits.
    #[inline]
    pub(crate) fn as_int(&self, value: Value) -> Option<i64> {
        match self.op(value) {
            Op::Int(value) => Some(value),
            Op::Wide(_) if self.ty(value).is_int() => self.constant_bits(value)?.try_into().ok(),
            _ => None,
        }
    }

    /// The value of an integer constant that fits in 64 unsigned bits.
    pub(crate) fn as_unsigned(&self, value: Value) -> Option<u64> {
        let bits = self.ty(value).bits();
        let value = self.as_int(value).filter(|&value| bits <= 64 || value >= 0)?;
        Some(value as u64 & u64::MAX >> 64_u32.saturating_sub(bits))
    }

    /// The bits of a scalar constant, as a signed number.
    pub(crate) fn constant_bits(&self, value: Value) -> Option<BigInt> {
        let bits = match self.op(value) {
            Op::Int(value) => value.into(),
            Op::Float(bits) => bits.into(),
            Op::Wide(limbs) => {
                self.function.limbs[limbs].iter().rev().fold(BigInt::ZERO, |high, &limb| (high << 64) + limb)
            }
            _ => return None,
        };
        Some(signed(&bits, self.ty(value).bits()))
    }

    /// A constant with these bits, sign-extended or truncated, in every lane.
    #[inline]
    pub(crate) fn constant(&mut self, ty: Type, bits: i64) -> Value {
        let Some(spare) = 64_u32.checked_sub(ty.bits()) else { return self.wide_constant(ty, &bits.into()) };
        let op = match ty.is_float() {
            true => Op::Float(((bits as u64) << spare) >> spare),
            false => Op::Int((bits << spare) >> spare),
        };
        let lane = self.draft.constant(op, ty.element());
        self.splat(ty, lane)
    }

    pub(crate) fn wide_constant(&mut self, ty: Type, bits: &BigInt) -> Value {
        let bits = unsigned(bits, ty.bits());
        let mut limbs = bits.iter_u64_digits();
        if ty.bits() <= 64 {
            return self.constant(ty, limbs.next().unwrap_or(0) as i64);
        }
        let limbs = limbs.chain(std::iter::repeat(0)).take(ty.bits().div_ceil(64) as usize);
        let limbs = self.function.limbs.list(limbs);
        let lane = self.draft.constant(Op::Wide(limbs), ty.element());
        self.splat(ty, lane)
    }

    /// Repeats a scalar to fill the lanes of `shape`, if that is a vector.
    #[inline]
    pub(crate) fn splat(&mut self, shape: Type, lane: Value) -> Value {
        if !shape.is_vector() {
            return lane;
        }
        self.vector(shape.with_element(self.ty(lane)), std::iter::repeat_n(lane, shape.lanes() as usize))
    }

    pub(crate) fn vector(&mut self, ty: Type, lanes: impl IntoIterator<Item = Value>) -> Value {
        self.emit(Op::Vector, ty, &Members::from_iter(lanes))
    }

    /// An operation whose result has its first operand's type.
    #[inline]
    pub(crate) fn apply<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Value {
        let ty = self.ty(operands[0]);
        self.fold(op, ty, operands)
    }

    #[inline]
    pub(crate) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.apply(Op::Binary(op, NoWrap::NONE), [left, right])
    }

    pub(crate) fn with_constant(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub(crate) fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        self.apply(Op::Unary(op), [value])
    }

    #[inline]
    pub(crate) fn compare(&mut self, condition: IntCondition, left: Value, right: Value) -> Value {
        let ty = self.ty(left).with_element(Type::BOOL);
        self.fold(Op::Compare(Condition::Int(condition)), ty, [left, right])
    }

    pub(crate) fn compare_constant(&mut self, condition: IntCondition, left: Value, right: i64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.compare(condition, left, right)
    }

    pub(crate) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let ty = self.ty(if_true);
        self.fold(Op::Select, ty, [condition, if_true, if_false])
    }

    #[inline]
    pub(crate) fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.emit(Op::Load(access, AliasTag::ANY), ty, &[address])
    }

    pub(crate) fn word_access(&self) -> Access {
        Access::aligned(Align::of(self.word.bytes().into()))
    }

    /// An address within the same object.
    pub(crate) fn offset(&mut self, address: Value, bytes: u64) -> Value {
        self.displace(address, bytes, true)
    }

    #[inline]
    pub(crate) fn displace(&mut self, address: Value, bytes: u64, in_bounds: bool) -> Value {
        if bytes == 0 {
            return address;
        }
        let bytes = self.constant(self.ty(address), bytes as i64);
        self.apply(Op::Offset { in_bounds }, [address, bytes])
    }

    pub(crate) fn scale(&mut self, count: Value, bytes: u64) -> Value {
        if bytes == 1 { count } else { self.with_constant(BinaryOp::Mul, count, bytes as i64) }
    }

    /// Does nothing to a value that has the type already.
    #[inline]
    pub(crate) fn convert(&mut self, conversion: Conversion, value: Value, to: Type) -> Value {
        self.fold(Op::Convert(conversion), to, [value])
    }

    /// Extends or truncates integers to a width. A constant stays one.
    pub(crate) fn resize(&mut self, extension: Conversion, value: Value, bits: u32) -> Value {
        let from = self.ty(value);
        let to = from.with_element(Type::int(bits));
        match self.op(value) {
            _ if from == to => value,
            Op::Int(constant) if constant >= 0 => self.constant(to, constant),
            _ => self.convert(if bits < from.bits() { Conversion::Truncate } else { extension }, value, to),
        }
    }

    pub(crate) fn unsigned_word(&mut self, value: Value) -> Value {
        self.resize(Conversion::ZeroExtend, value, self.word.bits())
    }
}
