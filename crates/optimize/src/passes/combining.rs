//! Algebraic combining, range propagation and value numbering, in one walk of the dominator tree.
//!
//! Each instruction is folded, tried against the rules, and then looked up among those that dominate it. What a rule
//! makes goes the same way before it is emitted, so one walk follows a chain of rewrites to its end. The rules know
//! the [`Facts`] at that point, and `loads` finds the values that are in memory. No edge changes until the walk is
//! over, but the blocks that only decided tests lead to are passed by.
//!
//! The forms that the rules lead to are those that the back end matches: constants on the right, strict comparisons
//! with constants, and comparisons at the narrowest width.

mod arithmetic;
mod bitwise;
mod calls;
mod comparisons;
mod conversions;
mod exits;
mod floats;
mod loads;
mod memory;
mod params;
mod selects;

use std::ops::Deref;
use std::sync::Arc;

use base::{Block, ControlFlow, IndexVec, List};
use rtl::{
    BinaryOp, Condition, Conversion, Draft, Function, IntCondition, NoWrap, Op, Type, Value, ValueData,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::loads::Loads;
use crate::analysis::facts::Facts;
use crate::analysis::graph;
use crate::analysis::known::Known;
use crate::context::Context;
use crate::edit;
use crate::fold::{self, is_small_int};
use crate::passes::library;
use crate::symbols::Symbols;

/// How deep the rules may call on each other.
const DEEPEST: u32 = 8;

type Values = SmallVec<[Value; 4]>;

/// An operation without its promises.
type Key = (Op, Type, [Value; 3]);

pub(crate) struct Combiner<'c, 'a> {
    draft: &'c mut Draft,
    symbols: &'c mut Symbols<'a>,
    flow: Arc<ControlFlow>,
    facts: Facts,
    loads: Loads,
    /// Never too few.
    uses: IndexVec<Value, u8>,
    homes: IndexVec<Value, Block>,
    /// An entry whose block does not dominate the current one never will again, and may be overwritten.
    numbers: FxHashMap<Key, Value>,
    calls: calls::Numbers,
    block: Block,
    /// What is left of the block's old body, with the current instruction.
    rest: List<Value>,
    depth: u32,
    may_call_library: bool,
    /// Whether code may move to another line.
    may_move: bool,
    has_changed: bool,
}

pub(crate) fn run(context: &mut Context) -> bool {
    let (may_move, traits) = (!context.is_for_debugging(), context.traits);
    // `floorf` may be written with `floor`.
    let may_call_library = !traits.no_builtins && library::find(&context.name).is_none();
    let Context { draft, symbols, .. } = context;
    let flow = draft.flow().clone();
    let mut combiner = Combiner {
        facts: Facts::new(draft, traits.is_null_valid),
        loads: Loads::new(draft),
        uses: graph::use_counts(draft),
        homes: draft.defining_blocks(),
        numbers: FxHashMap::with_capacity_and_hasher(draft.values.len() / 4, Default::default()),
        calls: Default::default(),
        draft,
        symbols,
        flow: flow.clone(),
        block: Block::ENTRY,
        rest: List::EMPTY,
        depth: 0,
        may_call_library,
        may_move,
        has_changed: false,
    };
    let (mut decided, mut dead, mut has_replaced_params) = (Vec::new(), Vec::new(), false);
    for &block in flow.dominators.preorder() {
        combiner.block = block;
        if !combiner.facts.enter(combiner.draft, block) {
            dead.push(block);
            continue;
        }
        has_replaced_params |= combiner.params();
        decided.extend(combiner.rewrite_block().map(|taken| (block, taken)));
    }

    let Combiner { draft, loads, has_changed, .. } = combiner;
    loads.insert_missing(draft);
    decided.iter().for_each(|&(block, taken)| edit::keep_only_edge(draft, block, taken));
    dead.into_iter().for_each(|block| edit::clear_block(draft, block));
    if has_replaced_params {
        edit::drop_replaced_params(draft);
    }
    has_changed || !decided.is_empty()
}

impl Combiner<'_, '_> {
    /// Gives the only edge that the exit can take, if it has several.
    fn rewrite_block(&mut self) -> Option<usize> {
        let block = self.block;
        self.draft.start(block);
        self.rest = self.draft.blocks[block].body;
        while let Some(&value) = self.draft.definitions[self.rest].first() {
            self.instruction(value);
            self.rest = self.rest.split_at(1).1;
        }
        let taken = self.exit();
        self.draft.close();
        self.loads.close(block);
        self.facts.leave(self.draft, block, taken);
        taken
    }

    #[inline]
    fn instruction(&mut self, value: Value) {
        let ValueData { mut op, ty, operands: list, origin } = self.draft[value];
        if matches!(op, Op::Bind(_)) {
            return self.draft.keep(value);
        }
        self.draft.origin = origin;
        self.update_operands(list);
        if !is_numbered(op) || list.len() > 3 {
            return self.effect(value);
        }
        let operands = &mut [value; 3][..list.len()];
        operands.copy_from_slice(&self.draft.operands[list]);
        match self.simplify(&mut op, ty, operands) {
            Ok(simpler) => self.replace(value, simpler),
            Err(known) => {
                self.draft.rewrite(value, op, operands);
                self.draft.keep(value);
                self.adopt(value, known);
            }
        }
    }

    /// Looks past replaced values, and puts in the constants that the tests on the way have shown.
    #[inline]
    fn update_operands(&mut self, list: List<Value>) {
        for position in list.range() {
            let operand = self.draft.resolved(self.draft.operands.items()[position]);
            let constant = self.facts.constant(operand).map(|it| self.draft.int(self.draft[operand].ty, it));
            self.draft.operands.items_mut()[position] = constant.unwrap_or(operand);
        }
    }

    /// For an instruction that is not in the new body.
    fn replace(&mut self, old: Value, new: Value) {
        for position in self.draft[old].operands.range() {
            let operand = self.draft.operands.items()[position];
            if let Some(count) = self.uses.get_mut(operand).filter(|count| (1..u8::MAX).contains(*count)) {
                *count -= 1;
            }
        }
        self.add_uses(new, self.uses.get(old).copied().unwrap_or(1));
        self.loads.aliases.inherit(self.draft, old, new);
        self.draft.replace(old, new);
        self.has_changed = true;
    }

    #[inline]
    fn add_uses(&mut self, value: Value, count: u8) {
        if value >= self.uses.next_idx() {
            self.uses.resize(value.index() + 64, 0);
        }
        self.uses[value] = self.uses[value].saturating_add(count);
    }

    fn set_home(&mut self, value: Value, block: Block) {
        if value >= self.homes.next_idx() {
            self.homes.resize(value.index() + 64, Block::ENTRY);
        }
        self.homes[value] = block;
    }

    #[inline]
    fn home(&self, value: Value) -> Block {
        self.homes.get(value).copied().unwrap_or(Block::ENTRY)
    }

    /// Lets later instructions find one that has joined the body.
    #[inline]
    fn adopt(&mut self, value: Value, known: Option<Known>) {
        let data = self.draft[value];
        self.numbers.insert(key(data.op, data.ty, self.draft.operands(value)), value);
        if let Some(known) = known {
            self.facts.set(value, known);
        }
    }

    /// A value that an operation equals. Failing that, the operation takes its canonical form, with all the promises
    /// that it keeps, and what is known of its result comes back.
    fn simplify(&mut self, op: &mut Op, ty: Type, operands: &mut [Value]) -> Result<Value, Option<Known>> {
        if fold::is_foldable(*op)
            && let Some(value) = fold::operation(self.draft, op, ty, operands)
        {
            return Ok(value);
        }
        let known = self.facts.result(self.draft, *op, ty, operands);
        if let Some(constant) = known.and_then(Known::constant) {
            return Ok(self.draft.int(ty, constant));
        }
        if is_small_int(ty) {
            self.add_promises(op, operands);
        }
        if self.depth < DEEPEST {
            self.depth += 1;
            let rewritten = self.rules(*op, ty, operands);
            self.depth -= 1;
            if let Some(value) = rewritten {
                return Ok(value);
            }
        }
        self.find(*op, ty, operands).ok_or(known)
    }

    fn add_promises(&self, op: &mut Op, operands: &[Value]) {
        use BinaryOp::*;
        match op {
            Op::Binary(operator @ (Add | Sub | Mul | Shl), no_wrap) if *no_wrap != NoWrap::BOTH => {
                let kept = self.known(operands[0]).never_wraps(*operator, self.known(operands[1]));
                *no_wrap = NoWrap {
                    signed: no_wrap.signed || kept.signed,
                    unsigned: no_wrap.unsigned || kept.unsigned,
                };
            }
            Op::Binary(Or, no_wrap)
                if self.known(operands[0]).possible & self.known(operands[1]).possible == 0 =>
            {
                *no_wrap = NoWrap::BOTH;
            }
            Op::Convert(extension @ (Conversion::SignExtend | Conversion::ZeroExtend))
                if self.known(operands[0]).is_non_negative() =>
            {
                *extension = Conversion::ExtendNonNegative;
            }
            _ => {}
        }
    }

    fn rules(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            (Op::Lane(lane), &[vector]) => self.lane(vector, lane),
            (Op::Select, &[condition, if_true, if_false]) => {
                self.select_rules(ty, condition, if_true, if_false)
            }
            _ if ty.is_vector() => None,
            (Op::Convert(conversion), &[operand]) => self.conversion_rules(conversion, ty, operand),
            (Op::Compare(Condition::Int(test)), &[left, right]) => self.comparison_rules(test, left, right),
            (Op::Compare(Condition::Float(test)), &[left, right]) => {
                self.float_comparison_rules(test, left, right)
            }
            _ if ty.is_float() => self.float_rules(op, ty, operands),
            _ if !is_small_int(ty) => None,
            (Op::Unary(operator), &[operand]) => self.unary_rules(operator, operand),
            (Op::Offset { in_bounds }, &[base, bytes]) => self.offset_rules(in_bounds, base, bytes),
            (Op::Binary(operator, no_wrap), &[left, right]) => {
                self.binary_rules(operator, no_wrap, left, right)
            }
            _ => None,
        }
    }

    /// An equal operation that dominates this point, and promises no more.
    fn find(&self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let find = |op| {
            let earlier = *self.numbers.get(&key(op, ty, operands))?;
            let promises_no_more = match (self.draft[earlier].op, op) {
                (Op::Binary(_, theirs), Op::Binary(_, ours)) => {
                    theirs.signed <= ours.signed && theirs.unsigned <= ours.unsigned
                }
                _ => true,
            };
            (promises_no_more && self.flow.dominators.dominates(self.home(earlier), self.block))
                .then_some(earlier)
        };
        match op {
            Op::Convert(Conversion::ExtendNonNegative) => {
                [op, Op::Convert(Conversion::SignExtend), Op::Convert(Conversion::ZeroExtend)]
                    .into_iter()
                    .find_map(find)
            }
            _ => find(op),
        }
    }

    /// Emits an operation, unless something simpler or earlier will do.
    fn make<const N: usize>(&mut self, mut op: Op, ty: Type, mut operands: [Value; N]) -> Value {
        self.simplify(&mut op, ty, &mut operands).unwrap_or_else(|known| {
            let value = self.emit(op, ty, &operands);
            self.adopt(value, known);
            value
        })
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.draft.emit(op, ty, operands);
        operands.iter().for_each(|&operand| self.add_uses(operand, 1));
        self.set_home(value, self.block);
        value
    }

    fn binary(&mut self, operator: BinaryOp, left: Value, right: Value) -> Value {
        self.promising(operator, NoWrap::NONE, left, right)
    }

    fn promising(&mut self, operator: BinaryOp, no_wrap: NoWrap, left: Value, right: Value) -> Value {
        self.make(Op::Binary(operator, no_wrap), self.ty(left), [left, right])
    }

    fn by(&mut self, operator: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.like(left, right);
        self.binary(operator, left, right)
    }

    fn not(&mut self, value: Value) -> Value {
        self.by(BinaryOp::Xor, value, -1)
    }

    fn convert(&mut self, conversion: Conversion, value: Value, ty: Type) -> Value {
        self.make(Op::Convert(conversion), ty, [value])
    }

    fn compare(&mut self, test: IntCondition, left: Value, right: Value) -> Value {
        self.make(Op::Compare(Condition::Int(test)), Type::BOOL, [left, right])
    }

    fn compare_with(&mut self, test: IntCondition, left: Value, right: i64) -> Value {
        let right = self.like(left, right);
        self.compare(test, left, right)
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.make(Op::Select, self.ty(if_true), [condition, if_true, if_false])
    }

    fn offset(&mut self, base: Value, bytes: i64) -> Value {
        let bytes = self.like(base, bytes);
        self.make(Op::Offset { in_bounds: false }, self.draft.word, [base, bytes])
    }

    /// A constant of another value's type.
    fn like(&mut self, value: Value, constant: i64) -> Value {
        self.draft.int(self.ty(value), constant)
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.draft[value].ty
    }

    #[inline]
    fn known(&self, value: Value) -> Known {
        self.facts.of(self.draft, value)
    }

    /// Whether it dies with the instruction that is being simplified.
    fn is_sole(&self, value: Value) -> bool {
        self.uses.get(value).is_none_or(|&count| count <= 1)
    }

    #[inline]
    fn as_binary(&self, value: Value, wanted: BinaryOp) -> Option<(Value, Value, NoWrap)> {
        match self.draft[value].op {
            Op::Binary(operator, no_wrap) if operator == wanted => {
                Some((self.operand(value, 0), self.operand(value, 1), no_wrap))
            }
            _ => None,
        }
    }

    /// The same, with a constant on the right.
    #[inline]
    fn as_by(&self, value: Value, wanted: BinaryOp) -> Option<(Value, i64, NoWrap)> {
        let (left, right, no_wrap) = self.as_binary(value, wanted)?;
        Some((left, self.as_int(right)?, no_wrap))
    }

    fn as_conversion(&self, value: Value) -> Option<(Conversion, Value)> {
        let Op::Convert(conversion) = self.draft[value].op else { return None };
        Some((conversion, self.operand(value, 0)))
    }
}

impl Deref for Combiner<'_, '_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.draft
    }
}

#[inline]
fn is_numbered(op: Op) -> bool {
    (fold::is_foldable(op) || matches!(op, Op::Vector | Op::Lane(_) | Op::WithLane(_))) && !op.has_effect()
}

#[inline]
fn key(op: Op, ty: Type, operands: &[Value]) -> Key {
    let mut sorted = [operands[0]; 3];
    sorted[..operands.len()].copy_from_slice(operands);
    let [first, second, _] = sorted;
    match op {
        Op::Binary(operator, _) if operator.is_commutative() => (
            Op::Binary(operator, NoWrap::NONE),
            ty,
            [first.min(second), first.max(second), first.min(second)],
        ),
        Op::Binary(operator, _) => (Op::Binary(operator, NoWrap::NONE), ty, sorted),
        Op::Offset { .. } => (Op::Offset { in_bounds: false }, ty, sorted),
        Op::Compare(condition) if second < first => {
            (Op::Compare(condition.swapped()), ty, [second, first, second])
        }
        _ => (op, ty, sorted),
    }
}
