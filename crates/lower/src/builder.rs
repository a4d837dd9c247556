//! Builds one function's RTL, a block at a time.

use base::{Block, IndexVec, List};
use num_bigint::BigInt;
use rtl::unit::{Name, Reference};
use rtl::{
    Access, Align, Annotation, BinaryOp, BlockData, Call, Cell, Condition, Conversion, Effect, Exit, Expr,
    ExprData, ExprKind, Function, IntCondition, NoWrap, Origin, Param, Primitive, Signature, Slot, SlotData,
    SlotRole, Statement, Subject, Symbol, SymbolFacts, Tail, Type, UnaryOp,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A value's scalars and vectors, in order.
pub(crate) type Members = SmallVec<[Expr; 8]>;

pub(crate) struct Builder {
    pub(crate) function: Function,
    pub(crate) word: Type,
    /// Given to whatever is emitted.
    pub(crate) origin: Origin,
    pub(crate) references: IndexVec<Symbol, Reference>,
    pub(crate) library_calls: Vec<Origin>,
    symbols: FxHashMap<Reference, Symbol>,
    /// One leaf serves every read of a cell.
    cell_leaves: IndexVec<Cell, Expr>,
    annotations: Vec<(Subject, Annotation)>,
    block: Block,
    first_statement: usize,
}

impl Builder {
    pub(crate) fn new(word: Type) -> Builder {
        Builder {
            function: Function::default(),
            word,
            origin: Origin::HEADER,
            references: IndexVec::new(),
            library_calls: Vec::new(),
            symbols: FxHashMap::default(),
            cell_leaves: IndexVec::new(),
            annotations: Vec::new(),
            block: Block::ENTRY,
            first_statement: 0,
        }
    }

    pub(crate) fn reserve(&mut self, blocks: usize, instructions: usize) {
        self.function.blocks.reserve(blocks + blocks / 2);
        self.function.exprs.reserve(instructions * 5 / 2);
        self.function.statements = base::Pool::with_capacity(instructions);
        self.cell_leaves.reserve(instructions);
    }

    pub(crate) fn finish(mut self) -> (Function, IndexVec<Symbol, Reference>) {
        self.function.annotations = self.annotations.into();
        (self.function, self.references)
    }

    pub(crate) fn new_block(&mut self) -> Block {
        let empty = BlockData { statements: List::EMPTY, exit: Exit::Unreachable, exit_origin: self.origin };
        self.function.blocks.push(empty)
    }

    pub(crate) fn current_block(&self) -> Block {
        self.block
    }

    pub(crate) fn start(&mut self, block: Block) {
        (self.block, self.first_statement) = (block, self.function.statements.len());
    }

    pub(crate) fn exit(&mut self, exit: Exit) {
        let statements = self.function.statements.since(self.first_statement);
        self.function.blocks[self.block] = BlockData { statements, exit, exit_origin: self.origin };
    }

    /// Ends the block with a branch, and goes on in a new one where the condition is false.
    pub(crate) fn leave_if(&mut self, condition: Expr, taken: Block) {
        let otherwise = self.new_block();
        self.exit(Exit::Branch { condition, taken, otherwise });
        self.start(otherwise);
    }

    /// Ends the block by going on in another.
    pub(crate) fn continue_in(&mut self, block: Block) {
        self.exit(Exit::Jump(block));
        self.start(block);
    }

    pub(crate) fn annotate(&mut self, subject: Subject, annotation: Annotation) {
        let entry = (subject, annotation);
        if self.annotations.last() != Some(&entry) {
            self.annotations.push(entry);
        }
    }

    #[inline]
    pub(crate) fn emit(&mut self, effect: Effect) {
        self.function.statements.push(Statement { origin: self.origin, effect });
    }

    pub(crate) fn store(&mut self, address: Expr, value: Expr, access: Access) {
        self.emit(Effect::Store { address, value, access });
    }

    pub(crate) fn primitive(&mut self, op: Primitive, result: Option<Cell>, arguments: &[Expr]) {
        let results = self.function.cell_lists.list(result);
        let arguments = self.function.expr_lists.list(arguments.iter().copied());
        self.emit(Effect::Primitive { op, results, arguments });
    }

    pub(crate) fn primitive_value(&mut self, op: Primitive, ty: Type, arguments: &[Expr]) -> Expr {
        let result = self.new_cell(ty);
        self.primitive(op, Some(result), arguments);
        self.read(result)
    }

    /// Calls a routine of the C library or the compiler's. A parameter narrower than a word is an `int`.
    pub(crate) fn call_routine(&mut self, name: &str, arguments: &[Expr], result: Option<Cell>) {
        let callee = self.external(name, SymbolFacts::default());
        self.library_calls.push(self.origin);
        let (function, word) = (&mut self.function, self.word);
        let param = |argument: &Expr| {
            let ty = function.exprs[*argument].ty;
            let extension = (ty.is_int() && ty.bits() < word.bits()).then_some(rtl::Extension::Sign);
            Param { extension, ..Param::plain(ty) }
        };
        let params = function.params.list(arguments.iter().map(param));
        let results = function.params.list(result.map(|cell| Param::plain(function.cells.ty(cell))));
        let call = function.calls.push(Call {
            callee,
            signature: Signature { params, results, fixed: None },
            arguments: function.expr_lists.list(arguments.iter().copied()),
            results: function.cell_lists.list(result),
            tail: Tail::Never,
            returns_twice: false,
        });
        self.emit(Effect::Call(call));
    }

    /// Numbers a symbol at its first use, and keeps the facts given then.
    pub(crate) fn symbol(&mut self, reference: Reference, facts: SymbolFacts) -> Symbol {
        *self.symbols.entry(reference).or_insert_with_key(|reference| {
            self.references.push(reference.clone());
            self.function.symbols.push(facts)
        })
    }

    /// The address of a symbol that the file need not declare.
    pub(crate) fn external(&mut self, name: &str, facts: SymbolFacts) -> Expr {
        let symbol = self.symbol(Reference::Symbol(Name::new(name)), facts);
        self.expr(self.word, ExprKind::Symbol(symbol))
    }

    pub(crate) fn new_slot(&mut self, bytes: u64, align: Align, role: SlotRole) -> Expr {
        let slot: Slot = self.function.slots.push(SlotData { bytes, align, role });
        self.expr(self.word, ExprKind::Slot(slot))
    }

    #[inline]
    pub(crate) fn next_cell(&self) -> Cell {
        self.cell_leaves.next_idx()
    }

    #[inline]
    pub(crate) fn new_cell(&mut self, ty: Type) -> Cell {
        let cell = self.function.cells.new_cell(ty);
        let leaf = self.expr(ty, ExprKind::Cell(cell));
        self.cell_leaves.push(leaf)
    }

    #[inline]
    pub(crate) fn read(&self, cell: Cell) -> Expr {
        self.cell_leaves[cell]
    }

    /// Evaluates an expression now, into a cell of its own.
    pub(crate) fn hold(&mut self, value: Expr) -> Cell {
        let cell = self.new_cell(self.ty(value));
        self.emit(Effect::Assign(cell, value));
        cell
    }

    /// The same value as a leaf, which may be used more than once.
    pub(crate) fn share(&mut self, value: Expr) -> Expr {
        if self.is_leaf(value) {
            return value;
        }
        let cell = self.hold(value);
        self.read(cell)
    }

    pub(crate) fn is_leaf(&self, expr: Expr) -> bool {
        use ExprKind::*;
        matches!(
            self.kind(expr),
            Int(_) | Float(_) | Wide(_) | Undefined | Cell(_) | Symbol(_) | Label(_) | String(_) | Slot(_)
        )
    }

    #[inline]
    pub(crate) fn expr(&mut self, ty: Type, kind: ExprKind) -> Expr {
        self.function.exprs.push(ExprData { ty, kind })
    }

    #[inline]
    pub(crate) fn ty(&self, expr: Expr) -> Type {
        self.function.exprs[expr].ty
    }

    #[inline]
    pub(crate) fn kind(&self, expr: Expr) -> ExprKind {
        self.function.exprs[expr].kind
    }

    /// The value of an integer constant that fits in 64 signed bits.
    #[inline]
    pub(crate) fn as_int(&self, expr: Expr) -> Option<i64> {
        match self.kind(expr) {
            ExprKind::Int(value) => Some(value),
            ExprKind::Wide(_) if self.ty(expr).is_int() => self.constant_bits(expr)?.try_into().ok(),
            _ => None,
        }
    }

    /// The value of an integer constant that fits in 64 unsigned bits.
    pub(crate) fn as_unsigned(&self, expr: Expr) -> Option<u64> {
        let bits = self.ty(expr).bits();
        let value = self.as_int(expr).filter(|&value| bits <= 64 || value >= 0)?;
        Some(value as u64 & u64::MAX >> 64_u32.saturating_sub(bits))
    }

    /// The bits of a scalar constant, as a signed number.
    pub(crate) fn constant_bits(&self, expr: Expr) -> Option<BigInt> {
        let bits = match self.kind(expr) {
            ExprKind::Int(value) => value.into(),
            ExprKind::Float(bits) => bits.into(),
            ExprKind::Wide(limbs) => {
                self.function.limbs[limbs].iter().rev().fold(BigInt::ZERO, |high, &limb| (high << 64) + limb)
            }
            _ => return None,
        };
        Some(signed(&bits, self.ty(expr).bits()))
    }

    /// A constant with these bits, sign-extended or truncated, in every lane.
    #[inline]
    pub(crate) fn constant(&mut self, ty: Type, bits: i64) -> Expr {
        let Some(spare) = 64_u32.checked_sub(ty.bits()) else { return self.wide_constant(ty, &bits.into()) };
        let kind = match ty.is_float() {
            true => ExprKind::Float(((bits as u64) << spare) >> spare),
            false => ExprKind::Int((bits << spare) >> spare),
        };
        let lane = self.expr(ty.element(), kind);
        self.splat(ty, lane)
    }

    pub(crate) fn wide_constant(&mut self, ty: Type, bits: &BigInt) -> Expr {
        let bits = unsigned(bits, ty.bits());
        let mut limbs = bits.iter_u64_digits();
        if ty.bits() <= 64 {
            return self.constant(ty, limbs.next().unwrap_or(0) as i64);
        }
        let limbs = limbs.chain(std::iter::repeat(0)).take(ty.bits().div_ceil(64) as usize);
        let limbs = self.function.limbs.list(limbs);
        let lane = self.expr(ty.element(), ExprKind::Wide(limbs));
        self.splat(ty, lane)
    }

    /// Repeats a scalar to fill the lanes of `shape`, if that is a vector.
    #[inline]
    pub(crate) fn splat(&mut self, shape: Type, lane: Expr) -> Expr {
        if !shape.is_vector() {
            return lane;
        }
        let lane = self.share(lane);
        self.vector(shape.with_element(self.ty(lane)), std::iter::repeat_n(lane, shape.lanes() as usize))
    }

    pub(crate) fn vector(&mut self, ty: Type, lanes: impl IntoIterator<Item = Expr>) -> Expr {
        let lanes = self.function.expr_lists.list(lanes);
        self.expr(ty, ExprKind::Vector(lanes))
    }

    #[inline]
    pub(crate) fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Expr {
        self.expr(self.ty(left), ExprKind::Binary(op, NoWrap::NONE, left, right))
    }

    pub(crate) fn with_constant(&mut self, op: BinaryOp, left: Expr, right: i64) -> Expr {
        let right = self.constant(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub(crate) fn unary(&mut self, op: UnaryOp, value: Expr) -> Expr {
        self.expr(self.ty(value), ExprKind::Unary(op, value))
    }

    #[inline]
    pub(crate) fn compare(&mut self, condition: IntCondition, left: Expr, right: Expr) -> Expr {
        let ty = self.ty(left).with_element(Type::BOOL);
        self.expr(ty, ExprKind::Compare(Condition::Int(condition), left, right))
    }

    pub(crate) fn compare_constant(&mut self, condition: IntCondition, left: Expr, right: i64) -> Expr {
        let right = self.constant(self.ty(left), right);
        self.compare(condition, left, right)
    }

    pub(crate) fn select(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
        self.expr(self.ty(if_true), ExprKind::Select(condition, if_true, if_false))
    }

    #[inline]
    pub(crate) fn load(&mut self, ty: Type, address: Expr, access: Access) -> Expr {
        self.expr(ty, ExprKind::Load(address, access))
    }

    pub(crate) fn word_access(&self) -> Access {
        Access::aligned(Align::of(self.word.bytes().into()))
    }

    /// Applies an operator to a constant, unless that is the operator's identity.
    #[inline]
    fn binary_unless(&mut self, op: BinaryOp, left: Expr, right: u64, identity: u64) -> Expr {
        if right == identity { left } else { self.with_constant(op, left, right as i64) }
    }

    pub(crate) fn offset(&mut self, address: Expr, bytes: u64) -> Expr {
        self.binary_unless(BinaryOp::Add, address, bytes, 0)
    }

    pub(crate) fn scale(&mut self, count: Expr, bytes: u64) -> Expr {
        self.binary_unless(BinaryOp::Mul, count, bytes, 1)
    }

    /// Does nothing to a value that has the type already.
    #[inline]
    pub(crate) fn convert(&mut self, conversion: Conversion, value: Expr, to: Type) -> Expr {
        if self.ty(value) == to { value } else { self.expr(to, ExprKind::Convert(conversion, value)) }
    }

    /// Extends or truncates integers to a width. A constant stays one.
    pub(crate) fn resize(&mut self, extension: Conversion, value: Expr, bits: u32) -> Expr {
        let from = self.ty(value);
        let to = from.with_element(Type::int(bits));
        match self.kind(value) {
            _ if from == to => value,
            ExprKind::Int(constant) if constant >= 0 => self.constant(to, constant),
            _ => self.convert(if bits < from.bits() { Conversion::Truncate } else { extension }, value, to),
        }
    }

    pub(crate) fn unsigned_word(&mut self, value: Expr) -> Expr {
        self.resize(Conversion::ZeroExtend, value, self.word.bits())
    }
}

/// The low bits of a number.
pub(crate) fn unsigned(value: &BigInt, bits: u32) -> BigInt {
    value & ((BigInt::from(1) << bits) - 1)
}

/// The low bits of a number, sign-extended.
pub(crate) fn signed(value: &BigInt, bits: u32) -> BigInt {
    let low = unsigned(value, bits);
    if low.bit(u64::from(bits) - 1) { low - (BigInt::from(1) << bits) } else { low }
}
