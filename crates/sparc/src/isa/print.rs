//! Instructions as GNU as reads them. Assembling the text gives the same word.

use std::fmt::{self, Write};

use super::build::ASI_PRIMARY;
use super::syntax::forms::{SOURCE, SUM, rd, rs1, rs2};
use super::{Bits, Class, Inst, Op, Operand, Part, Reg, Register, Simm13, Symbolic};

/// Text that the printer cannot work out from an instruction's word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wording<'a> {
    /// Stands for the immediate or the displacement: `%lo(x)`, `.L3`.
    pub value: Option<&'a str>,
    /// Follows the last operand: `%gdop(x)`.
    pub marker: Option<&'a str>,
}

impl<R: Register> Inst<R> {
    /// Appends the instruction. The callbacks append a register and a relocation's target.
    pub fn print(
        &self,
        out: &mut String,
        register: impl FnMut(&mut String, R, Class),
        target: impl FnOnce(&mut String, elf::Target),
    ) {
        let text = self.symbolic.map(|symbolic| spell(symbolic, target));
        let wording = match self.symbolic {
            Some(symbolic) if symbolic.is_marker() => Wording { value: None, marker: text.as_deref() },
            _ => Wording { value: text.as_deref(), marker: None },
        };
        self.print_worded(out, register, wording);
    }

    /// As [`Inst::print`], with the wording in place of [`Inst::symbolic`].
    pub fn print_worded(
        &self,
        out: &mut String,
        register: impl FnMut(&mut String, R, Class),
        wording: Wording,
    ) {
        Printer { inst: self, out, register, wording }.instruction().expect("a string takes any text");
    }

    /// The synthetic instruction that stands for this one.
    fn synthetic(&self, is_worded: bool) -> Option<(&'static str, &'static [Part])> {
        const RD: Part = rd(Class::Int);
        const RS1: Part = rs1(Class::Int);
        const RS2: Part = rs2(Class::Int);
        let zero = R::from(Reg::G0);
        let is_return = |link: Reg| {
            !is_worded && self.rs1 == link.into() && self.operand() == Operand::Imm(Simm13::of(8))
        };
        let is_blank = !is_worded && *self == Inst::new(self.op);
        let has_immediate = self.get(Bits::I) != 0;
        Some(match self.op {
            Op::Sethi if is_blank => ("nop", &[]),
            Op::Restore if is_blank => ("restore", &[]),
            Op::Or if self.rs1 == zero => ("mov", &[SOURCE, RD]),
            Op::Subcc if self.rd == zero => ("cmp", &[RS1, SOURCE]),
            Op::Andcc if self.rd == zero && has_immediate => ("btst", &[SOURCE, RS1]),
            Op::Sub if self.rs1 == zero && !has_immediate => ("neg", &[RS2, RD]),
            Op::Xnor if self.rs2 == zero && !has_immediate => ("not", &[RS1, RD]),
            Op::Jmpl if self.rd == zero && is_return(Reg::I7) => ("ret", &[]),
            Op::Jmpl if self.rd == zero && is_return(Reg::O7) => ("retl", &[]),
            Op::Jmpl if self.rd == zero => ("jmp", &[SUM]),
            Op::Jmpl if self.rd == Reg::O7.into() && !has_immediate => ("call", &[SUM]),
            _ => return None,
        })
    }
}

impl Inst {
    /// Appends the instruction with its registers' own names.
    pub fn print_physical(&self, out: &mut String, wording: Wording) {
        self.print_worded(out, physical, wording);
    }
}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.print(&mut text, physical, |out, target| {
            _ = match target {
                elf::Target::Symbol(symbol) => write!(out, "{symbol}"),
                elf::Target::Named(name) => write!(out, "{name}"),
                elf::Target::Constant(constant) => write!(out, "{constant}"),
                elf::Target::JumpTable(table) => write!(out, "{table}"),
                other => write!(out, "{other:?}"),
            }
        });
        f.pad(&text)
    }
}

fn physical(out: &mut String, register: Reg, _: Class) {
    _ = write!(out, "{register}");
}

fn spell(symbolic: Symbolic, target: impl FnOnce(&mut String, elf::Target)) -> String {
    let mut text = String::new();
    target(&mut text, symbolic.target);
    if symbolic.addend != 0 {
        _ = write!(text, "{:+}", symbolic.addend);
    }
    match symbolic.kind.operator() {
        Some(operator) => format!("%{operator}({text})"),
        None => text,
    }
}

struct Printer<'a, R, F> {
    inst: &'a Inst<R>,
    out: &'a mut String,
    register: F,
    wording: Wording<'a>,
}

impl<R: Register, F: FnMut(&mut String, R, Class)> Printer<'_, R, F> {
    fn instruction(&mut self) -> fmt::Result {
        let row = self.inst.op.description();
        let (mnemonic, parts) = match self.inst.op {
            Op::Casa if self.is_on_primary_memory() => ("cas", row.parts),
            Op::Casxa if self.is_on_primary_memory() => ("casx", row.parts),
            _ => self.inst.synthetic(self.wording.value.is_some()).unwrap_or((row.mnemonic(), row.parts)),
        };
        self.out.push_str(mnemonic);
        let mut separator = " ";
        for &part in parts {
            if !part.is_suffix() {
                self.out.push_str(std::mem::replace(&mut separator, ", "));
            }
            self.part(part)?;
        }
        self.wording.marker.map_or(Ok(()), |marker| write!(self.out, "{separator}{marker}"))
    }

    fn part(&mut self, part: Part) -> fmt::Result {
        let inst = self.inst;
        let either = |bits: Bits, clear: &'static str, set| if inst.get(bits) == 0 { clear } else { set };
        match part {
            Part::Condition(family, bits) => {
                self.out.write_str(family.suffix(inst.get(bits) as u32).unwrap_or("?"))
            }
            Part::Annul => self.out.write_str(either(Bits::ANNUL, "", ",a")),
            Part::Prediction => self.out.write_str(either(Bits::LIKELY, ",pn", ",pt")),
            Part::Register(position, class, _) => {
                (self.register)(self.out, inst.register(position), class);
                Ok(())
            }
            Part::Source(bits) if self.has_immediate() => self.value(format_args!("{}", inst.get(bits))),
            Part::Source(_) => self.part(rs2(Class::Int)),
            Part::Sum(bits) => self.sum(bits),
            Part::Address => self.bracketed(SUM),
            Part::AlternateAddress => self.bracketed(SUM).and_then(|()| self.address_space()),
            Part::SwapAddress if self.is_on_primary_memory() => self.bracketed(rs1(Class::Int)),
            Part::SwapAddress => self.bracketed(rs1(Class::Int)).and_then(|()| self.address_space()),
            Part::Number(bits) => self.value(format_args!("{}", inst.get(bits))),
            Part::High => self.value(format_args!("%hi({:#x})", (inst.get(Bits::IMM22) as u32) << 10)),
            Part::Displacement(bits) => self.value(format_args!(".{:+}", i64::from(inst.get(bits)) * 4)),
            Part::IntCodes(bits) => self.out.write_str(either(bits, "%icc", "%xcc")),
            Part::FloatCodes(bits) => write!(self.out, "%fcc{}", inst.get(bits)),
            Part::Special(bank, bits) => {
                write!(self.out, "%{}", bank.name(inst.get(bits) as u8).unwrap_or_default())
            }
            Part::Literal(text) => self.out.write_str(text),
        }
    }

    fn value(&mut self, own: fmt::Arguments) -> fmt::Result {
        match self.wording.value {
            Some(text) => self.out.write_str(text),
            None => self.out.write_fmt(own),
        }
    }

    fn sum(&mut self, bits: Bits) -> fmt::Result {
        let zero = R::from(Reg::G0);
        let is_trap = matches!(self.inst.op, Op::Ticc | Op::Tcc);
        if is_trap && self.has_immediate() && self.inst.rs1 == zero {
            return self.part(Part::Source(bits));
        }
        self.part(rs1(Class::Int))?;
        if !self.has_immediate() && self.inst.rs2 == zero {
            return Ok(());
        }
        let brings_sign = self.has_immediate() && self.wording.value.is_none() && self.inst.get(bits) < 0;
        self.out.push_str(if brings_sign { "" } else { "+" });
        self.part(Part::Source(bits))
    }

    fn bracketed(&mut self, inside: Part) -> fmt::Result {
        self.out.push('[');
        self.part(inside)?;
        self.out.write_char(']')
    }

    fn address_space(&mut self) -> fmt::Result {
        if self.has_immediate() {
            self.out.write_str(" %asi")
        } else {
            write!(self.out, " {:#x}", self.inst.get(Bits::ASI))
        }
    }

    fn has_immediate(&self) -> bool {
        self.inst.get(Bits::I) != 0
    }

    fn is_on_primary_memory(&self) -> bool {
        !self.has_immediate() && self.inst.get(Bits::ASI) == ASI_PRIMARY.into()
    }
}
