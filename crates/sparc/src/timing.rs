//! How long each processor takes to produce a result.

use crate::isa::{Inst, Kind, Op};

/// Whose timings the code should suit. It never decides which instructions may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tuning {
    Generic,
    UltraSparc,
    UltraSparc3,
    Niagara,
    Niagara2,
    Niagara3,
    Niagara4,
}

/// Each figure counts the cycles from an instruction's issue to that of the first one that can use its result.
/// Loads hit the nearest cache, and a time that depends on the operands is a typical one.
pub(crate) struct Timing {
    load: u8,
    signed_load: u8,
    float_load: u8,
    conditional_move: u8,
    multiply: u8,
    divide: u8,
    /// The further cycles for which each holds up all later instructions.
    multiply_hold: u8,
    divide_hold: u8,
    y_write: u8,
    /// Also negation, absolute values and VIS.
    float_move: u8,
    /// Also conversions.
    float_add: u8,
    float_multiply: u8,
    float_compare: u8,
    /// For a single and a double.
    float_divide: [u8; 2],
    square_root: [u8; 2],
    /// `rd %pc` drains the pipeline, so a call is the quicker way to read the program counter.
    pub has_slow_rdpc: bool,
}

/// Waits as long as most V9s need, since covering too much of a latency costs nothing.
const GENERIC_V9: Timing = Timing {
    load: 3,
    signed_load: 3,
    float_load: 3,
    conditional_move: 2,
    multiply: 7,
    divide: 40,
    multiply_hold: 0,
    divide_hold: 0,
    y_write: 1,
    float_move: 3,
    float_add: 6,
    float_multiply: 6,
    float_compare: 5,
    float_divide: [19, 33],
    square_root: [20, 33],
    has_slow_rdpc: false,
};

/// I and II. Multiplying and dividing hold up all later instructions, so there is nothing to cover.
const ULTRASPARC: Timing = Timing {
    load: 2,
    signed_load: 3,
    float_load: 2,
    conditional_move: 2,
    multiply: 1,
    divide: 1,
    multiply_hold: 10,
    divide_hold: 67,
    y_write: 1,
    float_move: 1,
    float_add: 4,
    float_multiply: 4,
    float_compare: 1,
    float_divide: [13, 23],
    square_root: [13, 23],
    has_slow_rdpc: true,
};

const ULTRASPARC_3: Timing = Timing {
    multiply: 7,
    divide: 72,
    multiply_hold: 0,
    divide_hold: 0,
    float_move: 3,
    float_compare: 5,
    float_divide: [17, 20],
    square_root: [20, 29],
    ..ULTRASPARC
};

const NIAGARA: Timing = Timing {
    load: 3,
    signed_load: 3,
    float_load: 9,
    conditional_move: 1,
    multiply: 11,
    divide: 72,
    multiply_hold: 0,
    divide_hold: 0,
    y_write: 1,
    float_move: 8,
    float_add: 26,
    float_multiply: 29,
    float_compare: 26,
    float_divide: [54, 83],
    square_root: [54, 83],
    has_slow_rdpc: false,
};

const NIAGARA_2: Timing = Timing {
    float_load: 3,
    multiply: 5,
    divide: 26,
    float_move: 6,
    float_add: 6,
    float_multiply: 6,
    float_compare: 6,
    float_divide: [19, 33],
    square_root: [19, 33],
    ..NIAGARA
};

const NIAGARA_3: Timing = Timing {
    multiply: 9,
    divide: 31,
    float_move: 9,
    float_add: 9,
    float_multiply: 9,
    float_compare: 9,
    float_divide: [23, 37],
    square_root: [23, 37],
    ..NIAGARA_2
};

const NIAGARA_4: Timing = Timing {
    load: 5,
    signed_load: 5,
    float_load: 5,
    conditional_move: 1,
    multiply: 12,
    divide: 35,
    multiply_hold: 0,
    divide_hold: 0,
    y_write: 1,
    float_move: 11,
    float_add: 11,
    float_multiply: 11,
    float_compare: 11,
    float_divide: [24, 37],
    square_root: [24, 37],
    has_slow_rdpc: false,
};

/// LEON with its full float unit, which also stands for the other V8s. Dividing holds up later instructions.
const LEON: Timing = Timing {
    load: 2,
    signed_load: 2,
    float_load: 2,
    conditional_move: 1,
    multiply: 2,
    divide: 1,
    multiply_hold: 0,
    divide_hold: 34,
    y_write: 4,
    float_move: 4,
    float_add: 4,
    float_multiply: 4,
    float_compare: 2,
    float_divide: [16, 17],
    square_root: [24, 25],
    has_slow_rdpc: false,
};

impl Timing {
    pub fn of(tuning: Tuning, is_v9: bool) -> &'static Timing {
        match tuning {
            Tuning::Generic if is_v9 => &GENERIC_V9,
            Tuning::Generic => &LEON,
            Tuning::UltraSparc => &ULTRASPARC,
            Tuning::UltraSparc3 => &ULTRASPARC_3,
            Tuning::Niagara => &NIAGARA,
            Tuning::Niagara2 => &NIAGARA_2,
            Tuning::Niagara3 => &NIAGARA_3,
            Tuning::Niagara4 => &NIAGARA_4,
        }
    }

    pub fn hold(&self, inst: &Inst) -> u8 {
        use Op::*;
        match inst.op {
            Mulx | Umul | Smul | Umulcc | Smulcc | Umulxhi => self.multiply_hold,
            Udivx | Sdivx | Udiv | Sdiv | Udivcc | Sdivcc => self.divide_hold,
            _ => 0,
        }
    }

    #[inline(always)]
    pub fn latency(&self, inst: &Inst) -> u8 {
        use Op::*;
        let names_floats = inst.rd.is_float() || inst.rs2.is_float();
        match inst.op {
            Ldsb | Ldsh | Ldsw => self.signed_load,
            MovIcc | MovFcc | Movr => self.conditional_move,
            Mulx | Umul | Smul | Umulcc | Smulcc | Umulxhi => self.multiply,
            WrY => self.y_write,
            Udivx | Sdivx | Udiv | Sdiv | Udivcc | Sdivcc => self.divide,
            Fmuls | Fmuld | Fsmuld | Fmadds | Fmaddd => self.float_multiply,
            Fcmps | Fcmpd | Fcmpes | Fcmped => self.float_compare,
            Fdivs | Fdivd => self.float_divide[usize::from(inst.op == Fdivd)],
            Fsqrts | Fsqrtd => self.square_root[usize::from(inst.op == Fsqrtd)],
            _ => match inst.kind() {
                Kind::Load if names_floats => self.float_load,
                Kind::Load => self.load,
                Kind::MayTrap if names_floats => self.float_add,
                Kind::Pure if names_floats => self.float_move,
                _ => 1,
            },
        }
    }
}
