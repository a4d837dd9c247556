//! Replaces a switch that only chooses constants with arithmetic, or with a lookup in a word or a table.

use base::{Block, low_mask, zero_extend};
use rtl::{Access, AliasTag, BinaryOp, Conversion, Draft, Edge, NoWrap, Op, Type, Value};

use super::test_merging::Test;
use crate::analysis::graph::{self, exit_op};
use crate::analysis::range::Range;
use crate::context::Context;
use crate::edit::{self, by, resize};

const FEWEST_CASES: usize = 4;

/// A table has at most so many entries for each case.
const MOST_SPARSENESS: u64 = 4;

/// How many different values one switch may look up.
const MOST_COLUMNS: usize = 3;

/// What one parameter of the join gets.
enum Column {
    Same(Value),
    /// By the distance from the least case.
    Constants(Type, Vec<i64>),
}

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let blocks = edit::blocks(draft).filter(|_| !draft.attributes.no_jump_tables).collect::<Vec<_>>();
    blocks.into_iter().filter(|&block| replace(draft, block).is_some()).count() > 0
}

fn replace(draft: &mut Draft, block: Block) -> Option<()> {
    let (Op::Switch(cases), exit) = (exit_op(draft, block), draft.blocks[block].exit) else { return None };
    let (cases, edges, tested) = (&draft.cases[cases], draft.edges(block), draft.operand(exit, 0));
    let ty = draft[tested].ty;
    let range = cases.iter().map(|case| Range::single(case.value, ty.bits())).reduce(Range::union)?;
    if cases.len() < FEWEST_CASES
        || range.span / MOST_SPARSENESS >= cases.len() as u64
        || range.is_full()
        || ty.bits() > draft.word.bits()
    {
        return None;
    }
    let (default, first) = (edges[0], edges[cases[0].edge as usize]);
    let is_impossible = exit_op(draft, default.target) == Op::Unreachable
        && graph::code(draft, default.target).next().is_none();
    let mut rows = vec![if is_impossible { first } else { default }; range.span as usize + 1];
    for case in cases {
        rows[zero_extend(case.value.wrapping_sub(range.first()), ty.bits()) as usize] =
            edges[case.edge as usize];
    }
    if rows.iter().any(|row| row.target != first.target) {
        return None;
    }
    let column = |position: usize| {
        let values = || rows.iter().map(|&row| draft.arguments(row)[position]);
        let first = draft.arguments(first)[position];
        if values().all(|value| value == first) {
            return Some(Column::Same(first));
        }
        Some(Column::Constants(
            draft[first].ty,
            values().map(|value| draft.as_int(value)).collect::<Option<_>>()?,
        ))
    };
    let columns: Vec<Column> = (0..first.arguments.len()).map(column).collect::<Option<_>>()?;
    if columns.iter().filter(|column| matches!(column, Column::Constants(..))).count() > MOST_COLUMNS {
        return None;
    }

    draft.origin = draft[exit].origin;
    let lookup = draft.new_block();
    edit::reopen(draft, block);
    let condition = Test::Within(tested, range).emit(draft);
    draft.exit(Op::Branch, &[condition], [Edge::to(lookup), Edge { weight: None, ..default }]);
    draft.start(lookup);
    let distance = by(draft, BinaryOp::Add, tested, range.first().wrapping_neg());
    let index = resize(draft, Conversion::ZeroExtend, distance, draft.word);
    let arguments: Vec<Value> = columns.into_iter().map(|column| look_up(draft, column, index)).collect();
    draft.jump(first.target, &arguments);
    Some(())
}

fn look_up(draft: &mut Draft, column: Column, index: Value) -> Value {
    let (ty, constants) = match column {
        Column::Same(value) => return value,
        Column::Constants(ty, constants) => (ty, constants),
    };
    let step = constants[1].wrapping_sub(constants[0]);
    if constants.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step) {
        let index = resize(draft, Conversion::ZeroExtend, index, ty);
        let scaled = by(draft, BinaryOp::Mul, index, step);
        return by(draft, BinaryOp::Add, scaled, constants[0]);
    }
    let unsigned_bits =
        constants.iter().map(|&it| 64 - zero_extend(it, ty.bits()).leading_zeros()).max().unwrap_or(1);
    let field_bits = unsigned_bits.next_power_of_two();
    if field_bits as usize * constants.len() <= 32 {
        let fields =
            constants.iter().rev().fold(0, |word, &it| word << field_bits | zero_extend(it, ty.bits()));
        let (fields, count) =
            (draft.int(draft.word, fields as i64), by(draft, BinaryOp::Mul, index, field_bits.into()));
        let shifted = draft.fold(Op::Binary(BinaryOp::ShrU, NoWrap::NONE), draft.word, [fields, count]);
        let field = by(draft, BinaryOp::And, shifted, low_mask(field_bits) as i64);
        return resize(draft, Conversion::ZeroExtend, field, ty);
    }
    let signed_bits = constants.iter().map(|&it| 65 - (it ^ it >> 63).leading_zeros()).max().unwrap_or(1);
    let bytes = signed_bits.min(unsigned_bits).next_power_of_two().div_ceil(8);
    let entries = constants
        .iter()
        .map(|&it| if signed_bits < unsigned_bits { it as u64 } else { zero_extend(it, ty.bits()) });
    let table = draft
        .strings
        .list(entries.flat_map(|entry| entry.to_be_bytes().into_iter().skip(8 - bytes as usize)));
    let operands =
        [draft.constant(Op::String(table), draft.word), by(draft, BinaryOp::Mul, index, bytes.into())];
    let address = draft.emit(Op::Offset { in_bounds: true }, draft.word, &operands);
    let entry = draft.emit(Op::Load(Access::natural(bytes), AliasTag::ANY), Type::int(8 * bytes), &[address]);
    resize(
        draft,
        if signed_bits < unsigned_bits { Conversion::SignExtend } else { Conversion::ZeroExtend },
        entry,
        ty,
    )
}
