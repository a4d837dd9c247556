//! The sequences of instructions that a processor gets wrong: the errata of LEON chips, and the delays that
//! every V7 or V8 has. `docs/leon.md` describes each, with its source.
//!
//! An instruction that can start such a sequence opens a [`Threat`]. Each later one ends it, advances it, or
//! completes it. Threats do not affect each other, so where paths join they are simply pooled, and a few `nop`s
//! end any of them. None is left open where control goes to code that is not in sight.

use elf::RelocationKind;
use smallvec::SmallVec;

use super::guard::is_guarded;
use crate::Target;
use crate::isa::{Bits, Class, Features, Inst, Kind, Op, Reg, RegSet, Simm13};

/// How many instructions a V8 may take to finish a `wr`.
const WRITE_DELAY: u8 = 3;
/// The most instructions between two divisions for which the first can be lost.
const DIVISION_WINDOW: u8 = 3;
/// For how many instructions after both halves of a pair are written a store may get the wrong one.
const PAIR_WINDOW: u8 = 4;
/// The most instructions that a threat lasts for.
pub const LONGEST_THREAT: usize = PAIR_WINDOW as usize + 1;
/// In bytes, for GRLIB-TN-0011.
pub const ATOMIC_ALIGN: u32 = 16;

/// The start of a faulty sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Threat {
    YWrite {
        left: u8,
    },
    AsrWrite {
        left: u8,
    },
    FloatCompare,
    /// On a V7, any that the float unit takes part in, loads and stores too.
    FloatInstruction,
    /// Of a word or less.
    NarrowStore,
    NoStore,
    NoAtomic,
    /// Its delay slot is next.
    IntegerBranch,
    NoFloatOperation,
    /// With how many instructions have followed, and how many of those keep the float unit busy.
    Division {
        result: Reg,
        age: u8,
        floats: u8,
    },
    IntegerLoad(Reg),
    NoAccess,
    SingleWrite(Reg),
    PairWrite {
        first: Reg,
        left: u8,
    },
    OddLoad(Reg),
}

/// The faulty sequence is complete.
struct Fault;

impl Threat {
    fn opened_by(inst: &Inst, features: Features, mut open: impl FnMut(Threat)) {
        use Features as F;
        let mut open_if = |rule: Features, applies: bool, threat| {
            if applies && features.has(rule) {
                open(threat);
            }
        };
        open_if(F::PRE_V9, inst.op == Op::WrY, Threat::YWrite { left: WRITE_DELAY });
        open_if(F::PRE_V9, inst.op == Op::WrAsr, Threat::AsrWrite { left: WRITE_DELAY });
        open_if(F::PRE_V9, matches!(inst.op.description().opcode & OP3, FPOP2), Threat::FloatCompare);
        open_if(F::PRE_V9, !features.has(F::V8) && uses_float_unit(inst), Threat::FloatInstruction);
        if !features.has(F::SEQUENCE_FIXES) {
            return;
        }
        let (rd, access) = (inst.rd, Access::of(inst));
        let store = if access.is_double { Threat::NoStore } else { Threat::NarrowStore };
        open_if(F::FIX_TN0009, access.stores && !access.loads, store);
        open_if(F::FIX_TN0010, access.loads, Threat::NoAtomic);
        open_if(F::FIX_TN0012, is_integer_branch(inst), Threat::IntegerBranch);
        open_if(F::FIX_TN0013, is_division(inst), Threat::Division { result: rd, age: 0, floats: 0 });
        open_if(
            F::FIX_INTEGER_LOADS,
            access.loads && !access.is_double && !rd.is_float(),
            Threat::IntegerLoad(rd),
        );
        open_if(F::FIX_ALL_LOADS, access.loads, Threat::NoAccess);
        open_if(F::FIX_SINGLE_STORES, writes_single(inst), Threat::SingleWrite(rd));
        open_if(F::FIX_AT697F, inst.op == Op::Ldf && rd.number() % 2 == 1, Threat::OddLoad(rd));
    }

    fn after(self, inst: &Inst) -> Result<Option<Threat>, Fault> {
        let access = Access::of(inst);
        let unless = |is_fault: bool, next: Option<Threat>| if is_fault { Err(Fault) } else { Ok(next) };
        match self {
            Threat::YWrite { left } => unless(
                inst.op != Op::WrY && (inst.reads() | inst.writes()).intersects(RegSet::Y),
                (left > 1).then(|| Threat::YWrite { left: left - 1 }),
            ),
            Threat::AsrWrite { left } => {
                unless(inst.op == Op::RdAsr, (left > 1).then(|| Threat::AsrWrite { left: left - 1 }))
            }
            Threat::FloatCompare | Threat::FloatInstruction => unless(is_float_branch(inst), None),
            Threat::NarrowStore => Ok((!access.is_certain).then_some(Threat::NoStore)),
            Threat::NoStore => unless(access.stores, None),
            Threat::NoAtomic => unless(is_atomic(inst), None),
            Threat::IntegerBranch => Ok(Some(Threat::NoFloatOperation)),
            Threat::NoFloatOperation => unless(is_float_operation(inst) || is_float_branch(inst), None),
            // Reading the result waits for it.
            Threat::Division { result, .. } if inst.reads().contains(result) => Ok(None),
            Threat::Division { floats, .. } if is_division(inst) => unless(floats >= 2, None),
            Threat::Division { result, age, floats } => {
                let is_busy = is_float_operation(inst) || access.loads && inst.rd.is_float();
                let (age, floats) = (age + 1, floats + u8::from(is_busy));
                let is_open = DIVISION_WINDOW.checked_sub(age).is_some_and(|left| floats + left >= 2);
                Ok(is_open.then_some(Threat::Division { result, age, floats }))
            }
            Threat::IntegerLoad(result) => {
                let is_affected = access.loads || access.stores && !access.is_double;
                unless(is_affected && !inst.rd.is_float() && !inst.reads().contains(result), None)
            }
            Threat::NoAccess => unless(access.loads || access.stores, None),
            Threat::SingleWrite(first) => {
                let completes_pair = writes_single(inst) && inst.rd == sibling(first);
                Ok(completes_pair.then_some(Threat::PairWrite { first, left: PAIR_WINDOW }))
            }
            Threat::PairWrite { first, left } => {
                let stores_sibling = access.stores && inst.reads().contains(sibling(first));
                let is_open = left > 1 && !stores_sibling && !inst.writes().contains(first);
                unless(
                    inst.op == Op::Stf && inst.rd == first,
                    is_open.then(|| Threat::PairWrite { first, left: left - 1 }),
                )
            }
            Threat::OddLoad(half) => {
                let computes = matches!(inst.op, Op::Faddd | Op::Fsubd | Op::Fmuld | Op::Fdivd | Op::Fsqrtd);
                let overwrites_operand = inst.rd == inst.rs1 || inst.rd == inst.rs2;
                unless(computes && overwrites_operand && inst.reads().contains(half), None)
            }
        }
    }
}

/// The threats that may be open at some point.
#[derive(Clone, Debug, Default)]
pub struct Threats(SmallVec<[Threat; 4]>);

/// What runs after some instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sequel {
    InSight,
    Unknown,
}

impl Threats {
    /// Whether the target has any faulty sequences.
    pub fn exist(features: Features) -> bool {
        features.has(Features::PRE_V9 | Features::SEQUENCE_FIXES)
    }

    /// On arriving from another function. Compilers leave a load or a float instruction in the slot of a call,
    /// and nothing else open.
    pub fn from_outside(features: Features) -> Threats {
        let load = features.has(Features::FIX_TN0010).then_some(Threat::NoAtomic);
        let is_v7 = features.has(Features::PRE_V9) && !features.has(Features::V8);
        Threats(load.into_iter().chain(is_v7.then_some(Threat::FloatInstruction)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether that added any.
    pub fn pool(&mut self, other: &Threats) -> bool {
        let known = self.0.len();
        other.0.iter().for_each(|&threat| self.add(threat));
        self.0.len() > known
    }

    /// Whether the instruction completes none of them.
    pub fn issue(&mut self, inst: &Inst, features: Features) -> bool {
        let mut is_safe = true;
        for threat in std::mem::take(&mut self.0) {
            match threat.after(inst) {
                Ok(next) => next.into_iter().for_each(|next| self.add(next)),
                Err(Fault) => is_safe = false,
            }
        }
        Threat::opened_by(inst, features, |threat| self.add(threat));
        is_safe
    }

    /// What is open after the slot if the branch that was just issued is not taken.
    pub fn untaken(&self, slot: &Inst, features: Features) -> Threats {
        let mut threats = self.clone();
        threats.0.retain(|threat| *threat != Threat::IntegerBranch);
        threats.issue(slot, features);
        threats
    }

    /// Issues assembly with branches of its own, whose instructions are taken to run in any order.
    pub fn issue_in_any_order(&mut self, insts: &[Inst], features: Features) {
        self.pool(&Threats::from_outside(features));
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for inst in insts.iter().chain([&Inst::nop()]) {
                let mut next = self.clone();
                next.issue(inst, features);
                has_grown |= self.pool(&next);
            }
        }
    }

    /// Whether, after so many `nop`s, the instructions and their sequel complete none of these threats.
    pub fn admit(&self, nops: usize, insts: &[Inst], sequel: Sequel) -> bool {
        let nop = Inst::nop();
        self.0.iter().all(|&threat| {
            let mut all = std::iter::repeat_n(&nop, nops).chain(insts).take(LONGEST_THREAT);
            let end = all.try_fold(Some(threat), |open, inst| open.map_or(Ok(None), |open| open.after(inst)));
            end.is_ok_and(|open| open.is_none() || sequel == Sequel::InSight)
        })
    }

    /// The fewest `nop`s to put before the instructions.
    pub fn padding(&self, insts: &[Inst], sequel: Sequel) -> usize {
        (0..LONGEST_THREAT).find(|&nops| self.admit(nops, insts, sequel)).unwrap_or(LONGEST_THREAT)
    }

    fn add(&mut self, threat: Threat) {
        if !self.0.contains(&threat) {
            self.0.push(threat);
        }
    }
}

/// The kinds of transfer that differ in what their delay slot may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Branch,
    AnnullingIntegerBranch,
    Call,
    /// A return, a tail call, or a jump through a register.
    Away,
}

/// A `nop` can go neither before a delay slot nor, if the sequel is unknown, after it.
pub fn fits_slot(inst: &Inst, transfer: Transfer, target: &Target) -> bool {
    let features = target.features();
    let needs_room = is_atomic(inst) && features.has(Features::FIX_TN0010 | Features::FIX_TN0011);
    let mut fits = !(needs_room || is_guarded(inst, features) || result_store(inst, target).is_some());
    if transfer == Transfer::AnnullingIntegerBranch {
        fits &= !(features.has(Features::FIX_TN0012) && is_float_operation(inst));
    }
    Threat::opened_by(inst, features, |threat| {
        fits &= match transfer {
            // The earliest float units forbid a compare in the slot of a float branch.
            _ if threat == Threat::FloatCompare => false,
            Transfer::Branch | Transfer::AnnullingIntegerBranch => true,
            Transfer::Call => threat == Threat::NoAtomic,
            Transfer::Away => false,
        }
    });
    fits
}

pub fn opens_threat(inst: &Inst, features: Features) -> bool {
    let mut opens = false;
    Threat::opened_by(inst, features, |_| opens = true);
    opens
}

/// The store that must come straight after the instruction. Nothing is kept below `%sp`.
pub fn result_store(inst: &Inst, target: &Target) -> Option<Inst> {
    (matches!(inst.op, Op::Fdivd | Op::Fsqrtd) && target.has(Features::FIX_DIVIDE_RESULTS))
        .then(|| Inst::store(Op::Stdf, inst.rd, Reg::SP, Simm13::of(target.stack_bias() - 8)))
}

/// The bits of an opcode that hold `op` and `op3`, and their values for the two groups of float operations.
const OP3: u32 = 3 << 30 | 0x3f << 19;
const FPOP1: u32 = 2 << 30 | 0x34 << 19;
const FPOP2: u32 = 2 << 30 | 0x35 << 19;

/// What an instruction may do to memory, once the linker has had its way with it.
#[derive(Clone, Copy, Default)]
struct Access {
    loads: bool,
    stores: bool,
    is_double: bool,
    is_certain: bool,
}

impl Access {
    fn of(inst: &Inst) -> Access {
        use Op::*;
        let marker = inst.symbolic.filter(|symbolic| symbolic.is_marker()).map(|symbolic| symbolic.kind);
        let opcode = inst.op.description().opcode;
        if opcode >> 30 != 3 {
            return Access { loads: marker == Some(RelocationKind::TlsGdAdd), ..Access::default() };
        }
        // The stores are those with 4 to 7 in the low four bits of `op3`.
        let only_stores = opcode >> 21 & 3 == 1 || matches!(inst.op, Stx | Stxa);
        Access {
            loads: !only_stores,
            stores: only_stores || is_atomic(inst),
            is_double: matches!(
                inst.op,
                Ldd | Ldda | Lddf | Std | Stda | Stdf | Stdfq | Stdc | Stdcq | Stx | Stxa
            ),
            is_certain: marker.is_none(),
        }
    }
}

pub fn is_atomic(inst: &Inst) -> bool {
    matches!(inst.op, Op::Ldstub | Op::Ldstuba | Op::Swap | Op::Swapa | Op::Casa | Op::Casxa)
}

fn is_float_operation(inst: &Inst) -> bool {
    matches!(inst.op.description().opcode & OP3, FPOP1 | FPOP2)
}

fn uses_float_unit(inst: &Inst) -> bool {
    // The float loads and stores have 0x20 to 0x27 in `op3`.
    is_float_operation(inst) || inst.op.description().opcode & (3 << 30 | 0x38 << 19) == 3 << 30 | 0x20 << 19
}

fn is_division(inst: &Inst) -> bool {
    matches!(inst.op, Op::Fdivs | Op::Fdivd | Op::Fsqrts | Op::Fsqrtd)
}

fn is_float_branch(inst: &Inst) -> bool {
    inst.op.kind() == Kind::Transfer && inst.reads().intersects(RegSet::FCC)
}

/// A conditional one: "always" and "never" have the low three bits of their condition clear.
fn is_integer_branch(inst: &Inst) -> bool {
    matches!(inst.op, Op::Bicc | Op::Bpcc) && inst.get(Bits::BRANCH_CONDITION) & 7 != 0
}

fn writes_single(inst: &Inst) -> bool {
    inst.result() == Some(Class::Single)
}

fn sibling(single: Reg) -> Reg {
    Reg::new(single.number() ^ 1)
}
