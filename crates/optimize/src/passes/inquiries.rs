//! Answers `__builtin_object_size`, and at last gives up on it and on `__builtin_constant_p`.
//!
//! An inquiry stays open in a body that callers take in, since they may know more. Once nothing more can be learnt,
//! each takes the constant that stands for "unknown".

use base::{Block, Groups, IndexVec};
use rtl::{BinaryOp, Conversion, Draft, IntCondition, Op, Primitive, Topic, Value};

use crate::analysis::address::{Address, Base};
use crate::analysis::alias::{Aliases, Root};
use crate::analysis::graph::{self, Entrance};
use crate::context::Context;
use crate::edit;
use crate::symbols::Symbols;

/// How many addresses are looked at for one bound.
const MOST_CHOICES: u32 = 32;

pub(crate) fn give_up_sizes(context: &mut Context) -> bool {
    give_up(&mut context.draft, is_size)
}

pub(crate) fn give_up_constants(context: &mut Context) -> bool {
    give_up(&mut context.draft, |op| op == Op::Inquire(Topic::IsConstant))
}

fn is_size(op: Op) -> bool {
    matches!(op, Op::Inquire(Topic::ObjectSize { .. }))
}

fn open(draft: &Draft, is_wanted: impl Fn(Op) -> bool) -> Vec<(Block, Value)> {
    let instructions =
        draft.blocks.indices().flat_map(|block| draft.body(block).iter().map(move |&it| (block, it)));
    instructions.filter(|&(_, value)| is_wanted(draft[value].op)).collect()
}

fn give_up(draft: &mut Draft, is_wanted: impl Fn(Op) -> bool) -> bool {
    let open = open(draft, is_wanted);
    open.iter().for_each(|&(_, inquiry)| draft.replace(inquiry, draft.operand(inquiry, 1)));
    !open.is_empty()
}

struct Sizer<'a> {
    symbols: &'a Symbols<'a>,
    aliases: Aliases,
    entrances: Groups<Block, Entrance>,
    homes: IndexVec<Value, Block>,
}

pub(crate) fn find_sizes(Context { draft, symbols, .. }: &mut Context) -> bool {
    let mut open = open(draft, is_size);
    open.retain(|&(block, _)| draft.flow().dominators.is_reachable(block));
    if open.is_empty() {
        return false;
    }
    let sizer = Sizer {
        symbols,
        aliases: Aliases::new(draft),
        entrances: graph::entrances(draft),
        homes: draft.defining_blocks(),
    };
    let mut has_answered = false;
    for run in open.chunk_by(|first, second| first.0 == second.0) {
        draft.start(run[0].0);
        for position in draft.blocks[run[0].0].body.range() {
            let value = draft.definitions.items()[position];
            match is_size(draft[value].op).then(|| sizer.answer(draft, value)).flatten() {
                Some(size) => {
                    draft.replace(value, size);
                    has_answered = true;
                }
                None => draft.keep(value),
            }
        }
        draft.close();
    }
    has_answered
}

impl Sizer<'_> {
    fn answer(&self, draft: &mut Draft, inquiry: Value) -> Option<Value> {
        let (address, ty) = (draft.operand(inquiry, 0), draft[inquiry].ty);
        let wants_least = draft.as_int(draft.operand(inquiry, 1)) == Some(0);
        let bounds = self.bounds(draft, address, 0, &mut MOST_CHOICES.clone());
        draft.origin = draft[inquiry].origin;
        if draft[inquiry].op == Op::Inquire(Topic::ObjectSize { is_dynamic: true })
            && bounds.is_none_or(|(least, most)| least != most)
            && let Some(size) = self.computed(draft, address, 4)
        {
            return Some(edit::resize(draft, Conversion::ZeroExtend, size, ty));
        }
        bounds.map(|(least, most)| draft.int(ty, if wants_least { least } else { most } as i64))
    }

    /// The fewest and the most bytes that may be left, so much further on than an address.
    fn bounds(&self, draft: &Draft, address: Value, further: i64, budget: &mut u32) -> Option<(u64, u64)> {
        *budget = budget.checked_sub(1)?;
        let Address { base, offset } = Address::of(draft, address);
        let offset = offset.wrapping_add(further);
        let choices: Vec<Value> = match base {
            Base::Other(value) if draft[value].op == Op::Select => draft.operands(value)[1..].to_vec(),
            Base::Other(value) if draft[value].op == Op::Param && self.homes[value] != Block::ENTRY => {
                let position =
                    draft.block_params(self.homes[value]).iter().position(|&param| param == value)?;
                self.entrances[self.homes[value]]
                    .iter()
                    .map(|entrance| entrance.argument(draft, position))
                    .collect()
            }
            _ => {
                let bytes = self.constant_size(draft, base)?;
                let left = u64::try_from(offset).map_or(0, |offset| bytes.saturating_sub(offset));
                return Some((left, left));
            }
        };
        let mut bounds = choices.into_iter().map(|choice| self.bounds(draft, choice, offset, budget));
        let first = bounds.next()??;
        bounds.try_fold(first, |(least, most), other| {
            other.map(|other| (least.min(other.0), most.max(other.1)))
        })
    }

    fn constant_size(&self, draft: &Draft, base: Base) -> Option<u64> {
        match base {
            Base::Slot(slot) => Some(draft.slots[slot].bytes),
            Base::Symbol(symbol) => self.symbols.object(symbol).bytes,
            Base::Other(start) => {
                let constant =
                    |factor| Some(base::zero_extend(draft.as_int(factor)?, draft[factor].ty.bits()));
                let (first, second) = factors(draft, start)?;
                constant(first)?.checked_mul(second.map_or(Some(1), constant)?)
            }
            Base::Zero => None,
        }
    }

    /// Appends what works out the bytes that are left.
    fn computed(&self, draft: &mut Draft, address: Value, depth: u32) -> Option<Value> {
        let word = draft.word;
        let mut start = draft.resolved(address);
        while let Op::Offset { .. } = draft[start].op {
            start = draft.operand(start, 0);
        }
        let (start, base) = match self.aliases.root(draft, start) {
            Root::Slot(slot) => (draft.constant(Op::Slot(slot), word), Base::Slot(slot)),
            Root::Symbol(symbol) => (draft.constant(Op::Symbol(symbol, 0), word), Base::Symbol(symbol)),
            Root::Fresh(fresh) if self.dominates(draft, fresh, start) => (fresh, Base::Other(fresh)),
            _ => (start, Base::Other(start)),
        };
        let size = match (self.constant_size(draft, base), draft[start].op) {
            (Some(bytes), _) => draft.int(word, bytes as i64),
            (None, Op::Select) => {
                let &[condition, if_true, if_false] = draft.operands(start) else { return None };
                let [if_true, if_false] =
                    [if_true, if_false].map(|arm| self.computed(draft, arm, depth.checked_sub(1)?));
                draft.fold(Op::Select, word, [condition, if_true?, if_false?])
            }
            (None, _) => {
                let (first, second) = factors(draft, start)?;
                let [first, second] = [first, second.unwrap_or_else(|| draft.int(word, 1))]
                    .map(|it| edit::resize(draft, Conversion::ZeroExtend, it, word));
                edit::binary(draft, BinaryOp::Mul, first, second)
            }
        };
        let offset = edit::binary(draft, BinaryOp::Sub, address, start);
        let is_inside = edit::compare(draft, IntCondition::LeU, offset, size);
        let (left, none) = (edit::binary(draft, BinaryOp::Sub, size, offset), draft.int(word, 0));
        Some(draft.fold(Op::Select, word, [is_inside, left, none]))
    }

    fn dominates(&self, draft: &Draft, first: Value, second: Value) -> bool {
        draft.flow().dominators.dominates(self.homes[first], self.homes[second])
    }
}

/// The one or two values whose product is the size of the object that starts at an address.
fn factors(draft: &Draft, start: Value) -> Option<(Value, Option<Value>)> {
    match draft[start].op {
        Op::Primitive(Primitive::AllocateStack(_)) => Some((draft.operand(start, 0), None)),
        Op::Result(0) => {
            let source = draft.operand(start, 0);
            let (first, second) = draft.calls[draft[source].op.call()?].hints.size_arguments?;
            let argument = |position: u8| {
                draft
                    .operands(source)
                    .get(1 + usize::from(position))
                    .copied()
                    .filter(|&it| crate::fold::is_small_int(draft[it].ty))
            };
            Some((argument(first)?, if let Some(second) = second { Some(argument(second)?) } else { None }))
        }
        _ => None,
    }
}
