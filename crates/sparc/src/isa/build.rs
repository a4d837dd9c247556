//! Constructors for instructions. Operands come in the order of assembly language, so results are last.

use smallvec::{SmallVec, smallvec};

use super::inst::field;
use super::{
    Bits, Class, Codes, Features, Inst, IntCond, Kind, Op, Operand, Part, Reg, Register, Simm13, Symbolic,
    Test,
};

/// The address space of ordinary memory on V9.
pub(super) const ASI_PRIMARY: u8 = 0x80;
/// The same memory, with the lowest byte first.
const ASI_PRIMARY_LITTLE: u8 = 0x88;

impl<R: Register> Inst<R> {
    pub fn nop() -> Inst<R> {
        Inst::new(Op::Sethi)
    }

    /// Any instruction of the form `op rs1, rs2_or_immediate, rd`.
    #[inline]
    pub fn binary(op: Op, rs1: R, source: impl Into<Operand<R>>, rd: R) -> Inst<R> {
        Inst { rs1, rd, ..Inst::new(op) }.with_operand(source)
    }

    /// Any instruction of the form `op rs2, rd`.
    pub fn unary(op: Op, rs2: R, rd: R) -> Inst<R> {
        Inst { rs2, rd, ..Inst::new(op) }
    }

    pub fn mov(source: impl Into<Operand<R>>, rd: R) -> Inst<R> {
        Inst::binary(Op::Or, Reg::G0.into(), source, rd)
    }

    /// A move between two registers of a class that the allocator has.
    pub fn copy(class: Class, from: R, to: R) -> Inst<R> {
        match class {
            Class::Int | Class::IntPair => Inst::mov(from, to),
            Class::Single => Inst::unary(Op::Fmovs, from, to),
            Class::Double | Class::Quad => Inst::unary(Op::Fmovd, from, to),
        }
    }

    /// Sets `rd` to a value from -2³² up to 2³².
    pub fn set(value: i64, rd: R) -> SmallVec<[Inst<R>; 4]> {
        let low = value as i32 & 0x3ff;
        match Simm13::new(value) {
            Some(immediate) => smallvec![Inst::mov(immediate, rd)],
            None if value < 0 => {
                smallvec![
                    Inst::sethi(!value as u32, rd),
                    Inst::binary(Op::Xor, rd, Simm13::of(low | -0x400), rd)
                ]
            }
            None if low == 0 => smallvec![Inst::sethi(value as u32, rd)],
            None => smallvec![Inst::sethi(value as u32, rd), Inst::binary(Op::Or, rd, Simm13::of(low), rd)],
        }
    }

    /// An instruction with two sources and no result in a register: `subcc` for `cmp`, `andcc` for `btst`,
    /// a float compare, or a `wr`.
    pub fn compare(op: Op, rs1: R, source: impl Into<Operand<R>>) -> Inst<R> {
        Inst::binary(op, rs1, source, Reg::G0.into())
    }

    /// Sets `rd` to the value with its low ten bits cleared.
    pub fn sethi(value: u32, rd: R) -> Inst<R> {
        Inst { rd, ..Inst::nop() }.with(Bits::IMM22, (value >> 10) as i32)
    }

    pub fn sethi_symbolic(value: Symbolic, rd: R) -> Inst<R> {
        Inst::sethi(0, rd).marked(value)
    }

    /// Also `ldstub` and `swap`.
    pub fn load(op: Op, base: R, offset: impl Into<Operand<R>>, rd: R) -> Inst<R> {
        // Assemblers read `[%o0]` as `[%o0+%g0]`.
        let offset = offset.into();
        Inst::binary(op, base, if offset.is_zero() { Operand::Reg(Reg::G0.into()) } else { offset }, rd)
    }

    pub fn store(op: Op, value: R, base: R, offset: impl Into<Operand<R>>) -> Inst<R> {
        Inst::load(op, base, offset, value)
    }

    pub fn prefetch(base: R, offset: impl Into<Operand<R>>, function: u8) -> Inst<R> {
        Inst::load(Op::Prefetch, base, offset, Reg::G0.into()).with_number(function.into())
    }

    /// A load or store from an alternate space, of ordinary memory with the lowest byte first.
    pub fn little_endian(op: Op, base: R, index: R, data: R) -> Inst<R> {
        Inst::load(op, base, index, data).with(Bits::ASI, ASI_PRIMARY_LITTLE.into())
    }

    /// That of its operator, but that [`Inst::little_endian`] makes plain loads and stores.
    #[inline]
    pub fn kind(&self) -> Kind {
        let is_little_endian = || self.get(Bits::I) == 0 && self.get(Bits::ASI) == ASI_PRIMARY_LITTLE.into();
        match (self.op.kind(), self.op) {
            (Kind::Barrier, Op::Lduha | Op::Lda | Op::Ldxa) if is_little_endian() => Kind::Load,
            (Kind::Barrier, Op::Stha | Op::Sta | Op::Stxa) if is_little_endian() => Kind::Store,
            (kind, _) => kind,
        }
    }

    /// `casa` or `casxa` on ordinary memory. `rd` brings the new value and takes the old.
    pub fn compare_swap(op: Op, address: R, expected: R, rd: R, features: Features) -> Inst<R> {
        const ASI_USER_DATA: u8 = 0x0a;
        const ASI_SUPERVISOR_DATA: u8 = 0x0b;
        let data = if features.has(Features::SUPERVISOR) { ASI_SUPERVISOR_DATA } else { ASI_USER_DATA };
        let asi = if features.has(Features::V9) { ASI_PRIMARY } else { data };
        Inst::binary(op, address, expected, rd).with(Bits::ASI, asi.into())
    }

    /// A conditional move. An integer's immediate has 11 bits, or 10 if the test is of a register.
    pub fn move_if(class: Class, test: Test<R>, source: impl Into<Operand<R>>, rd: R) -> Inst<R> {
        let [on_icc, on_fcc, on_register] = match class {
            Class::Int | Class::IntPair => [Op::MovIcc, Op::MovFcc, Op::Movr],
            Class::Single => [Op::FmovsIcc, Op::FmovsFcc, Op::Fmovrs],
            Class::Double => [Op::FmovdIcc, Op::FmovdFcc, Op::Fmovrd],
            Class::Quad => [Op::FmovqIcc, Op::FmovqFcc, Op::Fmovrq],
        };
        Inst { rd, ..Inst::testing(test, on_icc, on_fcc, on_register) }.with_operand(source)
    }

    /// A branch that does not annul, to itself. On V9 it has a prediction bit, which says "not taken".
    #[inline]
    pub fn branch(test: Test<R>, features: Features) -> Inst<R> {
        if features.has(Features::V9) {
            Inst::testing(test, Op::Bpcc, Op::Fbpfcc, Op::Bpr)
        } else {
            Inst::testing(test, Op::Bicc, Op::Fbfcc, Op::Bpr)
        }
    }

    /// `ba`, to itself.
    #[inline]
    pub fn branch_always() -> Inst<R> {
        Inst::branch(Test::Int(IntCond::Always, Codes::Icc), Features::V7)
    }

    pub fn trap(cond: IntCond, codes: Codes, number: u8) -> Inst<R> {
        let op = if codes == Codes::Icc { Op::Ticc } else { Op::Tcc };
        Inst::testing(Test::Int(cond, codes), op, op, op).with_operand(Simm13::of(number.into()))
    }

    /// The mask's bits order load-load (1), store-load (2), load-store (4) and store-store (8).
    pub fn membar(mask: u8) -> Inst<R> {
        Inst::new(Op::Membar).with_number(mask.into())
    }

    pub fn unimp(number: u32) -> Inst<R> {
        Inst::new(Op::Unimp).with_number(Bits::IMM22.get(number))
    }

    fn with_number(self, number: i32) -> Inst<R> {
        self.op.description().parts.iter().fold(self, |inst, &part| match part {
            Part::Number(bits) => inst.with(bits, number),
            _ => inst,
        })
    }

    #[inline]
    fn testing(test: Test<R>, on_icc: Op, on_fcc: Op, on_register: Op) -> Inst<R> {
        let (op, rs1, cond, codes) = match test {
            Test::Int(cond, codes) => (on_icc, Reg::G0.into(), cond as i32, codes as i32),
            Test::Float(cond) => (on_fcc, Reg::G0.into(), cond as i32, 0),
            Test::Register(cond, rs1) => (on_register, rs1, cond as i32, 0),
        };
        let fields = op.description().parts.iter().map(|&part| match part {
            Part::Condition(_, bits) => field(op, bits, cond),
            Part::IntCodes(bits) => field(op, bits, codes),
            _ => 0,
        });
        Inst { rs1, fields: fields.fold(0, |all, field| all | field), ..Inst::new(op) }
    }
}
