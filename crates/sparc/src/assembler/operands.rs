//! Reading one operand as a part of an instruction's form.

use elf::GlobalRegisters;
use smallvec::SmallVec;

use super::expression::Expression;
use super::fields::Slot;
use super::{Assembler, Cursor, Result, fail};
use crate::isa::{Bank, Bits, Class, Part, Position, Reg, forms};

/// An instruction whose numbers and addresses are still expressions.
pub(super) struct Encoding {
    pub word: u32,
    pub fields: SmallVec<[(Slot, Expression); 1]>,
    pub globals: GlobalRegisters,
    /// An operand exists only on V9, though the instruction may be older.
    pub needs_v9: bool,
}

impl Encoding {
    pub fn new(word: u32) -> Encoding {
        Encoding { word, fields: SmallVec::new(), globals: GlobalRegisters::default(), needs_v9: false }
    }

    fn set(&mut self, bits: Bits, value: impl Into<i32>) {
        self.word |= bits.place(value.into());
    }

    fn register(&mut self, position: Position, class: Class, text: &mut Cursor) -> Result<()> {
        let register = register_of(class, text)?;
        self.set(position.bits(), register.field() as u8);
        self.globals.insert(register.number());
        self.needs_v9 |= register >= Reg::f(32);
        Ok(())
    }

    /// Reads one of some names that stand for 0, 1 and so on.
    fn choice(&mut self, bits: Bits, names: &[&str], text: &mut Cursor) -> Result<()> {
        let Some(index) = names.iter().position(|name| *name == text.rest()) else {
            return text.expected(&format!("`{}`", names.join("` or `")));
        };
        text.take_rest();
        self.set(bits, index as u8);
        Ok(())
    }
}

pub(super) fn register_of(class: Class, text: &mut Cursor) -> Result<Reg> {
    let start = *text;
    text.register().filter(|&register| class.admits(register)).map_or_else(
        || {
            start.expected(match class {
                Class::Int => "an integer register",
                Class::IntPair => "an even integer register",
                Class::Single => "a float register below `%f32`",
                Class::Double => "an even float register",
                Class::Quad => "a float register whose number is a multiple of 4",
            })
        },
        Ok,
    )
}

impl Assembler<'_> {
    pub(super) fn operand_for(&mut self, part: Part, text: &mut Cursor, out: &mut Encoding) -> Result<()> {
        match part {
            Part::Register(position, class, _) => out.register(position, class, text),
            Part::Source(_) if { *text }.register().is_some() => {
                out.register(Position::Rs2, Class::Int, text)
            }
            Part::Source(bits) => {
                out.set(Bits::I, 1);
                self.operand_for(Part::Number(bits), text, out)
            }
            // Before V9, a trap's number is an ordinary sum, of which the processor takes the low bits.
            forms::TRAP_NUMBER if text.rest().contains('-') && !self.target.is_64_bit() => {
                self.sum(Bits::SIMM13, text, out)
            }
            Part::Sum(bits) => self.sum(bits, text, out),
            Part::Address => {
                text.expect("[")?;
                self.sum(Bits::SIMM13, text, out)?;
                text.expect("]")
            }
            Part::AlternateAddress => {
                self.operand_for(Part::Address, text, out)?;
                // LEON took over both forms of `casa`, but no other instruction's use of `%asi`.
                out.needs_v9 |= text.rest().starts_with("%asi");
                self.address_space(text, out)
            }
            Part::SwapAddress => {
                text.expect("[")?;
                out.register(Position::Rs1, Class::Int, text)?;
                // An operand of inline assembly may spell out that there is no offset.
                _ = text.eat("+0") || text.eat("+%g0");
                text.expect("]")?;
                self.address_space(text, out)
            }
            Part::Number(bits) => {
                self.expression(text).map(|value| out.fields.push((Slot::Immediate(bits), value)))
            }
            Part::High => self.operand_for(Part::Number(Bits::IMM22), text, out),
            Part::Displacement(bits) => {
                self.expression(text).map(|target| out.fields.push((Slot::Displacement(bits), target)))
            }
            // The codes of the natural word.
            Part::IntCodes(bits) if text.eat("%ncc") => {
                out.set(bits, self.target.is_64_bit());
                Ok(())
            }
            Part::IntCodes(bits) => out.choice(bits, &["%icc", "%xcc"], text),
            Part::FloatCodes(bits) => out.choice(bits, &["%fcc0", "%fcc1", "%fcc2", "%fcc3"], text),
            Part::Special(bank, bits) => special_register(bank, text).map(|number| out.set(bits, number)),
            Part::Literal(name) if text.rest() == name => text.expect(name),
            Part::Literal(name) => text.expected(&format!("`{name}`")),
            Part::Condition(..) | Part::Annul | Part::Prediction => unreachable!("a suffix is no operand"),
        }
    }

    /// A register, a number, two registers, or a register and a number in either order.
    fn sum(&mut self, bits: Bits, text: &mut Cursor, out: &mut Encoding) -> Result<()> {
        if { *text }.register().is_none() {
            self.operand_for(Part::Source(bits), text, out)?;
            return if text.eat("+") { out.register(Position::Rs1, Class::Int, text) } else { Ok(()) };
        }
        out.register(Position::Rs1, Class::Int, text)?;
        if text.eat("+") || text.rest().starts_with('-') {
            self.operand_for(Part::Source(bits), text, out)?;
        }
        Ok(())
    }

    /// `%asi` and a second register need the same bit, as do a numbered space and an offset.
    fn address_space(&mut self, text: &mut Cursor, out: &mut Encoding) -> Result<()> {
        let at = text.offset();
        if text.eat("%asi") {
            if Position::Rs2.bits().get(out.word) != 0 {
                return fail(at, "an address in `%asi` cannot have a second register");
            }
            out.set(Bits::I, 1);
            return Ok(());
        }
        if out.fields.pop().is_some_and(|(_, offset)| self.number_so_far(&offset) != Some(0)) {
            return fail(at, "an address in a numbered space cannot have an offset");
        }
        out.word &= !Bits::I.mask();
        self.operand_for(Part::Number(Bits::ASI), text, out)
    }
}

fn special_register(bank: Bank, text: &mut Cursor) -> Result<u8> {
    let start = *text;
    let what = match bank {
        Bank::State => "a state register",
        Bank::Privileged => "a privileged register",
        Bank::Hyperprivileged => "a hyperprivileged register",
        Bank::Coprocessor => "a coprocessor register",
    };
    text.word_after("%").and_then(|name| bank.parse(name)).map_or_else(|| start.expected(what), Ok)
}
