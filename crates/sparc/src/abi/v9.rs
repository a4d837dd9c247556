//! The V9 calling convention.
//!
//! Every argument has a positional slot above the window's save area, and travels in the register that
//! belongs to its slot if there is one: `%o0`–`%o5` for the first six, `%f0`–`%f31` for the first sixteen.
//! A vector travels as a float of its size would, which is GCC's rule.

use dag::{Convention, Piece, Place, Placement, QuadRoutines, Side};
use rtl::{Align, Param, Passing, Type};

use super::{Abi, EXCEPTION_REGISTERS, argument_register, float_register, suits_floats};
use crate::isa::Reg;

const REGISTER_SLOT_BYTES: u32 = 48;
const FLOAT_SLOT_BYTES: u32 = 128;
const RESULT_BYTES: u32 = 32;
const STATIC_CHAIN: Reg = Reg::g(5);

pub(super) const ABI: Abi = Abi {
    arguments_offset: 128,
    register_slot_bytes: REGISTER_SLOT_BYTES,
    stack_align: 16,
    quad: QuadRoutines {
        add: "_Qp_add",
        subtract: "_Qp_sub",
        multiply: "_Qp_mul",
        divide: "_Qp_div",
        square_root: "_Qp_sqrt",
        compare: "_Qp_cmp",
        from_float: ["_Qp_stoq", "_Qp_dtoq"],
        to_float: ["_Qp_qtos", "_Qp_qtod"],
        from_integer: ["_Qp_itoq", "_Qp_uitoq", "_Qp_xtoq", "_Qp_uxtoq"],
        to_integer: ["_Qp_qtoi", "_Qp_qtoui", "_Qp_qtox", "_Qp_qtoux"],
    },
    conventions: [&V9 { has_floats: false }, &V9 { has_floats: true }],
};

struct V9 {
    has_floats: bool,
}

impl Convention for V9 {
    /// Those that GCC has and keeps in registers.
    fn keeps_whole(&self, vector: Type) -> bool {
        vector.bits() >= 8 && vector.total_bits().is_power_of_two() && vector.bytes() <= RESULT_BYTES
    }

    fn passes_by_reference(&self, _: Type) -> bool {
        false
    }

    fn arguments(&self, scalars: &[Param], fixed: usize, side: Side) -> Placement {
        self.place(scalars, fixed, side, |param| param.passing == Passing::Packed)
    }

    fn results(&self, scalars: &[Param], side: Side) -> Option<Placement> {
        let packs =
            |param: Param| param.passing == Passing::Packed || self.has_floats && suits_floats(param.ty);
        let placement = self.place(scalars, scalars.len(), side, packs);
        placement.pieces.iter().all(|piece| !matches!(piece.place, Place::Stack { .. })).then_some(placement)
    }

    fn variadic_registers(&self, named_bytes: u32) -> Vec<(u8, u32)> {
        let offsets = (named_bytes..REGISTER_SLOT_BYTES).step_by(8);
        offsets.map(|offset| (integer_register(offset, Side::Callee), offset)).collect()
    }

    fn slot_align(&self, ty: Type) -> Align {
        Align::of(if ty.total_bits() > 64 { 16 } else { 8 })
    }

    fn exception_registers(&self) -> [u8; 2] {
        EXCEPTION_REGISTERS
    }
}

impl V9 {
    fn place(&self, scalars: &[Param], fixed: usize, side: Side, packs: impl Fn(Param) -> bool) -> Placement {
        let mut placement = Placement::default();
        let mut offset = 0;
        for (scalar, &param) in (0..).zip(scalars) {
            let mut add = |limb, place| placement.pieces.push(Piece { scalar, limb, place });
            let in_floats = self.has_floats && (scalar as usize) < fixed && suits_floats(param.ty);
            let bits = param.ty.total_bits();
            if param.passing == Passing::StaticChain {
                add(0, Place::Register { number: STATIC_CHAIN.number(), ty: Type::I64 });
            } else if packs(param) && bits <= 32 {
                add(0, half_slot(offset, in_floats, side));
                offset += 4;
            } else {
                offset = self.slot_align(param.ty).round_up(offset.into()) as u32;
                for limb in (0..bits.div_ceil(64)).rev() {
                    let place = match in_floats && bits <= 32 {
                        // GCC puts this one vector in the left half of a register.
                        true if param.ty == Type::F32.vector(1) && offset < FLOAT_SLOT_BYTES => {
                            half_slot(offset, true, side)
                        }
                        true => half_slot(offset + 4, true, side),
                        false => slot(offset, in_floats, side),
                    };
                    add(limb, place);
                    offset += 8;
                }
            }
        }
        Placement { bytes: offset.next_multiple_of(8), ..placement }
    }
}

fn slot(offset: u32, in_floats: bool, side: Side) -> Place {
    match in_floats {
        true if offset < FLOAT_SLOT_BYTES => {
            Place::Register { number: float_register(offset), ty: Type::F64 }
        }
        false if offset < REGISTER_SLOT_BYTES => {
            Place::Register { number: integer_register(offset, side), ty: Type::I64 }
        }
        _ => Place::Stack { offset, bytes: 8 },
    }
}

fn half_slot(offset: u32, in_floats: bool, side: Side) -> Place {
    match in_floats {
        true if offset < FLOAT_SLOT_BYTES => {
            Place::Register { number: float_register(offset), ty: Type::F32 }
        }
        false if offset < REGISTER_SLOT_BYTES => {
            Place::Half { number: integer_register(offset, side), high: offset.is_multiple_of(8) }
        }
        _ => Place::Stack { offset, bytes: 4 },
    }
}

fn integer_register(offset: u32, side: Side) -> u8 {
    argument_register(offset / 8, side)
}
