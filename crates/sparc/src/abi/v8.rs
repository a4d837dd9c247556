//! The V8 calling convention.
//!
//! The slots are words, and the first holds the address for a result in memory. The arguments follow with no
//! padding, the first six words in `%o0`–`%o5` whatever their type. A quad travels by reference. Vectors follow
//! GCC: those of integers, up to eight bytes, go as integers and return as floats, and the rest go as quads do.

use dag::{Convention, Piece, Place, Placement, QuadRoutines, Side, WordRoutines};
use rtl::{Align, Param, Passing, Type};

use super::{Abi, EXCEPTION_REGISTERS, argument_register, float_register, suits_floats};
use crate::isa::Reg;

const FIRST_SLOT: u32 = 4;
const REGISTER_SLOT_BYTES: u32 = FIRST_SLOT + 6 * 4;
const FLOAT_RESULT_BYTES: u32 = 32;
const STATIC_CHAIN: Reg = Reg::g(2);

pub(super) const ABI: Abi = Abi {
    arguments_offset: 64,
    register_slot_bytes: REGISTER_SLOT_BYTES,
    stack_align: 8,
    quad: QuadRoutines {
        add: "_Q_add",
        subtract: "_Q_sub",
        multiply: "_Q_mul",
        divide: "_Q_div",
        square_root: "_Q_sqrt",
        compare: "_Q_cmp",
        from_float: ["_Q_stoq", "_Q_dtoq"],
        to_float: ["_Q_qtos", "_Q_qtod"],
        from_integer: ["_Q_itoq", "_Q_utoq", "_Q_lltoq", "_Q_ulltoq"],
        to_integer: ["_Q_qtoi", "_Q_qtou", "_Q_qtoll", "_Q_qtoull"],
    },
    conventions: [&V8 { has_floats: false }, &V8 { has_floats: true }],
};

pub(crate) const WORD_ROUTINES: WordRoutines =
    WordRoutines { multiply: ".umul", quotient: [".div", ".udiv"], remainder: [".rem", ".urem"] };

struct V8 {
    has_floats: bool,
}

impl Convention for V8 {
    fn keeps_whole(&self, vector: Type) -> bool {
        vector.bits() >= 8 && vector.total_bits().is_power_of_two()
    }

    fn passes_by_reference(&self, ty: Type) -> bool {
        ty == Type::F128 || ty.is_vector() && (ty.is_float() || ty.total_bits() > 64)
    }

    fn arguments(&self, scalars: &[Param], _fixed: usize, side: Side) -> Placement {
        let mut placement = Placement { bytes: FIRST_SLOT, ..Placement::default() };
        let mut has_result = false;
        for (scalar, &param) in (0..).zip(scalars) {
            let (offset, mut add) =
                (placement.bytes, |limb, place| placement.pieces.push(Piece { scalar, limb, place }));
            match param.passing {
                Passing::StaticChain => {
                    add(0, Place::Register { number: STATIC_CHAIN.number(), ty: Type::I32 })
                }
                Passing::ResultAddress { bytes } if !std::mem::replace(&mut has_result, true) => {
                    add(0, Place::Stack { offset: 0, bytes: 4 });
                    // GCC puts no `unimp` after a call that returns an empty structure.
                    placement.result_bytes = Some(bytes).filter(|&bytes| bytes > 0);
                }
                _ if param.ty == Type::F64
                    && self.has_floats
                    && offset >= REGISTER_SLOT_BYTES
                    && offset % 8 == 0 =>
                {
                    add(0, Place::Stack { offset, bytes: 8 });
                    placement.bytes += 8;
                }
                _ => {
                    let words = param.ty.total_bits().div_ceil(32);
                    (0..words).for_each(|word| add(words - 1 - word, slot(offset + 4 * word, side)));
                    placement.bytes += 4 * words;
                }
            }
        }
        placement
    }

    fn results(&self, scalars: &[Param], side: Side) -> Option<Placement> {
        let mut placement = Placement::default();
        let (mut next_slot, mut next_float) = (FIRST_SLOT, 0u32);
        for (scalar, &Param { ty, passing, .. }) in (0..).zip(scalars) {
            // clang marks the two quads of a complex number, which do return in registers.
            if self.passes_by_reference(ty) && passing != Passing::Packed {
                return None;
            }
            let mut add = |limb, place| placement.pieces.push(Piece { scalar, limb, place });
            let (words, in_floats) = (ty.total_bits().div_ceil(32), self.has_floats && suits_floats(ty));
            if !in_floats {
                for limb in (0..words).rev() {
                    add(limb, slot(next_slot, side));
                    next_slot += 4;
                }
            } else {
                // Only a double takes a pair. Anything else that is wider than a single goes in several.
                let (ty, limbs) = if ty == Type::F64 { (Type::F64, 1) } else { (Type::F32, words) };
                next_float = next_float.next_multiple_of(ty.bytes());
                if next_float + 4 * words > FLOAT_RESULT_BYTES {
                    return None;
                }
                for limb in (0..limbs).rev() {
                    add(limb, Place::Register { number: float_register(next_float), ty });
                    next_float += ty.bytes();
                }
            }
            if next_slot > REGISTER_SLOT_BYTES {
                return None;
            }
        }
        Some(placement)
    }

    fn variadic_registers(&self, named_bytes: u32) -> Vec<(u8, u32)> {
        let offsets = (named_bytes..REGISTER_SLOT_BYTES).step_by(4);
        offsets.map(|offset| (argument_register((offset - FIRST_SLOT) / 4, Side::Callee), offset)).collect()
    }

    fn slot_align(&self, _: Type) -> Align {
        Align::of(4)
    }

    fn exception_registers(&self) -> [u8; 2] {
        EXCEPTION_REGISTERS
    }
}

fn slot(offset: u32, side: Side) -> Place {
    match offset < REGISTER_SLOT_BYTES {
        true => Place::Register { number: argument_register((offset - FIRST_SLOT) / 4, side), ty: Type::I32 },
        false => Place::Stack { offset, bytes: 4 },
    }
}
