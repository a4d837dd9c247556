//! Answers `__builtin_object_size`, and at last gives up on it and on `__builtin_constant_p`.
//!
//! An inquiry stays open in a body that callers take in, since they may know more. Once nothing more can be learnt,
//! each takes the constant that stands for "unknown".

mod extents;

use base::{Block, Groups, IndexVec};
use rtl::{Conversion, Draft, Op, Primitive, Topic, Value};
use rustc_hash::FxHashMap;

use self::extents::Extents;
use crate::analysis::address::{Address, Base};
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
    entrances: Groups<Block, Entrance>,
    homes: IndexVec<Value, Block>,
}

enum Answer {
    Constant(u64),
    AtRunTime,
}

pub(crate) fn find_sizes(Context { draft, symbols, .. }: &mut Context) -> bool {
    let mut open = open(draft, is_size);
    open.retain(|&(block, _)| draft.flow().dominators.is_reachable(block));
    if open.is_empty() {
        return false;
    }
    let sizer = Sizer { symbols, entrances: graph::entrances(draft), homes: draft.defining_blocks() };
    let mut extents = Extents::new(&sizer);
    let answers: FxHashMap<Value, Answer> = (open.iter())
        .filter_map(|&(_, inquiry)| Some((inquiry, sizer.answer(draft, inquiry, &mut extents)?)))
        .collect();
    extents.add_params(draft);
    for run in open.chunk_by(|first, second| first.0 == second.0) {
        draft.start(run[0].0);
        for position in draft.blocks[run[0].0].body.range() {
            let value = draft.definitions.items()[position];
            let Some(answer) = answers.get(&value) else {
                draft.keep(value);
                continue;
            };
            draft.origin = draft[value].origin;
            let size = match *answer {
                Answer::Constant(bytes) => draft.int(draft[value].ty, bytes as i64),
                Answer::AtRunTime => {
                    let left = extents.bytes_left(draft, draft.operand(value, 0));
                    edit::resize(draft, Conversion::ZeroExtend, left, draft[value].ty)
                }
            };
            draft.replace(value, size);
        }
        draft.close();
    }
    !answers.is_empty()
}

impl Sizer<'_> {
    fn answer(&self, draft: &Draft, inquiry: Value, extents: &mut Extents) -> Option<Answer> {
        let address = draft.operand(inquiry, 0);
        let wants_least = draft.as_int(draft.operand(inquiry, 1)) == Some(0);
        let bounds = self.bounds(draft, address, 0, &mut MOST_CHOICES.clone());
        if draft[inquiry].op == Op::Inquire(Topic::ObjectSize { is_dynamic: true })
            && bounds.is_none_or(|(least, most)| least != most)
            && extents.trace(draft, address)
        {
            return Some(Answer::AtRunTime);
        }
        bounds.map(|(least, most)| Answer::Constant(if wants_least { least } else { most }))
    }

    /// The values that a select or a block's parameter may have.
    fn choices(&self, draft: &Draft, base: Base) -> Option<Vec<Value>> {
        let Base::Other(value) = base else { return None };
        match draft[value].op {
            Op::Select => Some(draft.operands(value)[1..].to_vec()),
            Op::Param if self.homes[value] != Block::ENTRY => {
                let block = self.homes[value];
                let position = draft.block_params(block).iter().position(|&param| param == value)?;
                Some(self.entrances[block].iter().map(|it| it.argument(draft, position)).collect())
            }
            _ => None,
        }
    }

    /// The fewest and the most bytes that may be left, so much further on than an address.
    fn bounds(&self, draft: &Draft, address: Value, further: i64, budget: &mut u32) -> Option<(u64, u64)> {
        *budget = budget.checked_sub(1)?;
        let Address { base, offset } = Address::of(draft, address);
        let offset = offset.wrapping_add(further);
        let Some(choices) = self.choices(draft, base) else {
            let bytes = self.constant_size(draft, base)?;
            let left = u64::try_from(offset).map_or(0, |offset| bytes.saturating_sub(offset));
            return Some((left, left));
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
