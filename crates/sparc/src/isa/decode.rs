//! From words back to instructions.

use std::sync::LazyLock;

use super::{Bits, Features, Inst, Op, Part, Position, Reg};

/// `None` unless the word is an instruction of these processors with every reserved bit clear, so that
/// assembling its text gives the word back. V8 and V9 give some opcodes different meanings.
pub fn decode(word: u32, features: Features) -> Option<Inst> {
    static ROWS: LazyLock<Vec<Vec<Op>>> = LazyLock::new(|| {
        let mut rows = vec![Vec::new(); 256];
        for &op in Op::ALL {
            rows[major_opcode(op.description().opcode)].push(op);
        }
        rows
    });
    ROWS[major_opcode(word)].iter().find_map(|&op| decode_as(op, word, features))
}

/// `op` with `op2` or `op3`.
fn major_opcode(word: u32) -> usize {
    let op = word >> 30;
    let minor = match op {
        0 => word >> 22 & 7,
        1 => 0,
        _ => word >> 19 & 63,
    };
    (op << 6 | minor) as usize
}

fn decode_as(op: Op, word: u32, features: Features) -> Option<Inst> {
    let row = op.description();
    let immediate = Bits::I.get(word) != 0;
    let operands = row.operand_masks[usize::from(immediate)];
    if word & !operands != row.opcode || !features.has(row.needs) {
        return None;
    }
    let mut inst = Inst { fields: word & operands, ..Inst::new(op) };
    for position in Position::ALL {
        let is_immediate = position == Position::Rs2 && immediate && row.immediate.is_some();
        if let Some(class) = row.class(position).filter(|_| !is_immediate) {
            *inst.register_mut(position) = Reg::from_field(position.bits().get(word) as u32, class);
            inst.fields &= !position.bits().mask();
        }
    }
    let has_registers =
        features.has(Features::V9) || Position::ALL.iter().all(|&at| inst.register(at) < Reg::f(32));
    let is_defined = |part: &Part| match *part {
        Part::Condition(family, bits) => family.suffix(inst.get(bits) as u32).is_some(),
        Part::Special(bank, bits) => bank.name(inst.get(bits) as u8).is_some(),
        Part::AlternateAddress => !immediate || features.has(Features::V9),
        _ => true,
    };
    (has_registers && inst.has_valid_registers() && row.parts.iter().all(is_defined)).then_some(inst)
}
