//! Synthetic instructions: other ways to write one real instruction, and the `set` family.

use elf::RelocationKind as Kind;

use super::expression::{Expression, Term};
use super::fields::Slot;
use super::instruction::missing_instruction;
use super::operands::{Encoding, register_of};
use super::{Assembler, Cursor, Result, fail};
use crate::isa::{Bits, Class, Features, Inst, Op, Reg, Simm13};

/// The mnemonics, how many operands are written, and what that means. `A`, `B` and `C` are the written
/// operands, and `=` is the written mnemonic. The first row that fits is taken.
const SPELLINGS: &[(&str, usize, &str)] = &[
    ("nop", 0, "sethi 0, %g0"),
    ("mov", 2, "or %g0, A, B"),
    ("mov", 2, "rd A, B"),
    ("mov", 2, "wr %g0, A, B"),
    ("cmp", 2, "subcc A, B, %g0"),
    ("tst", 1, "orcc A, %g0, %g0"),
    ("not", 1, "xnor A, %g0, A"),
    ("not", 2, "xnor A, %g0, B"),
    ("neg", 1, "sub %g0, A, A"),
    ("neg", 2, "sub %g0, A, B"),
    ("inc", 1, "add A, 1, A"),
    ("inc", 2, "add B, A, B"),
    ("inccc", 1, "addcc A, 1, A"),
    ("inccc", 2, "addcc B, A, B"),
    ("dec", 1, "sub A, 1, A"),
    ("dec", 2, "sub B, A, B"),
    ("deccc", 1, "subcc A, 1, A"),
    ("deccc", 2, "subcc B, A, B"),
    ("btst", 2, "andcc A, B, %g0"),
    ("btst", 2, "andcc B, A, %g0"),
    ("bset", 2, "or B, A, B"),
    ("bclr", 2, "andn B, A, B"),
    ("btog", 2, "xor B, A, B"),
    ("clr", 1, "or %g0, %g0, A"),
    ("clr", 1, "st %g0, A"),
    ("clrb", 1, "stb %g0, A"),
    ("clrh", 1, "sth %g0, A"),
    ("clrx", 1, "stx %g0, A"),
    ("clruw", 1, "srl A, %g0, A"),
    ("clruw", 2, "srl A, %g0, B"),
    ("signx", 1, "sra A, %g0, A"),
    ("signx", 2, "sra A, %g0, B"),
    ("jmp", 1, "jmpl A, %g0"),
    ("call", 1, "jmpl A, %o7"),
    // The second operand once counted the arguments.
    ("call", 2, "call A"),
    ("call", 2, "jmpl A, %o7"),
    ("ret", 0, "jmpl %i7+8, %g0"),
    ("retl", 0, "jmpl %o7+8, %g0"),
    ("save restore", 0, "= %g0, %g0, %g0"),
    ("unimp", 0, "unimp 0"),
    ("flush", 0, "flush %g0+0"),
    ("iprefetch", 1, "bn %xcc, A"),
    ("cas", 3, "casa A 0x80, B, C"),
    ("casl", 3, "casa A 0x88, B, C"),
    ("casx", 3, "casxa A 0x80, B, C"),
    ("casxl", 3, "casxa A 0x88, B, C"),
    ("pause", 1, "wr %g0, A, %pause"),
    ("mwait", 1, "wr %g0, A, %mwait"),
    ("wr pwr", 2, "= %g0, A, B"),
    ("wrpr wrhpr", 2, "= A, %g0, B"),
    ("wrpr wrhpr", 2, "= %g0, A, B"),
    // Where the order of the sources does not matter, a number may come first.
    ("add addcc addx addxcc addc addccc taddcc taddcctv save", 3, "= B, A, C"),
    ("and andcc or orcc xor xorcc xnor xnorcc wr wrpr wrhpr", 3, "= B, A, C"),
    ("umul umulcc smul smulcc umac smac", 3, "= B, A, C"),
];

/// What a mnemonic for the natural word stands for.
pub(super) fn natural(mnemonic: &str, is_64_bit: bool) -> &str {
    let widths = match mnemonic {
        "ldn" => ["ld", "ldx"],
        "ldna" => ["lda", "ldxa"],
        "stn" => ["st", "stx"],
        "stna" => ["sta", "stxa"],
        "slln" => ["sll", "sllx"],
        "srln" => ["srl", "srlx"],
        "sran" => ["sra", "srax"],
        "casn" => ["cas", "casx"],
        "casna" => ["casa", "casxa"],
        "clrn" => ["clr", "clrx"],
        _ => return mnemonic,
    };
    widths[usize::from(is_64_bit)]
}

fn spellings(mnemonic: &str) -> impl Iterator<Item = (usize, &'static str)> {
    let rows =
        SPELLINGS.iter().filter(move |(mnemonics, ..)| mnemonics.split(' ').any(|each| each == mnemonic));
    rows.map(|&(_, operands, meaning)| (operands, meaning))
}

pub(super) fn exists(mnemonic: &str) -> bool {
    spellings(mnemonic).next().is_some()
}

/// Offers each real instruction that the statement may stand for, until one is accepted.
pub(super) fn find<T>(
    mnemonic: &str,
    at: usize,
    written: &[Cursor],
    mut accept: impl FnMut(&str, &[Cursor]) -> Option<T>,
) -> Option<T> {
    // `flush [%o0]` is `flush %o0`.
    if let ("flush" | "iflush", &[mut address]) = (mnemonic, written)
        && address.eat("[")
        && address.rest().ends_with(']')
    {
        return accept(mnemonic, &[address.split(address.rest().len() - 1)]);
    }
    spellings(mnemonic).filter(|&(count, _)| count == written.len()).find_map(|(_, meaning)| {
        let (real, templates) = meaning.split_once(' ')?;
        let source = |template: &str| written.get("ABC".find(&template[..1])?).copied();
        let texts: Vec<_> = (templates.split(", "))
            .map(|template| match source(template) {
                Some(operand) => ([operand.rest(), &template[1..]].concat(), operand.offset()),
                None => (template.into(), at),
            })
            .collect();
        let operands: Vec<_> = texts.iter().map(|(text, at)| Cursor::made_up(text, *at)).collect();
        accept(if real == "=" { mnemonic } else { real }, &operands)
    })
}

impl Assembler<'_> {
    /// `set value, rd` and its like, and `setx value, temporary, rd`.
    pub(super) fn set(&mut self, mnemonic: &str, at: usize, operands: &[Cursor]) -> Result<()> {
        let is_v9 = self.target.has(Features::V9);
        if mnemonic != "set" && !is_v9 {
            return fail(at, missing_instruction(mnemonic));
        }
        let (mut text, temporary, rd) = match (mnemonic == "setx", operands) {
            (true, &[value, temporary, rd]) => {
                (value, self.whole_register(temporary)?, self.whole_register(rd)?)
            }
            (false, &[value, rd]) => (value, Reg::G0, self.whole_register(rd)?),
            _ => return fail(at, format!("wrong number of operands for `{mnemonic}`")),
        };
        let value = self.expression(&mut text)?;
        text.end()?;
        let number = self.number_so_far(&value);
        let fits_32_bits = number.map(|number| (i32::MIN.into()..=u32::MAX.into()).contains(&number));
        let steps = match (mnemonic, number) {
            ("setx", _) if fits_32_bits != Some(true) => {
                if temporary == rd || temporary == Reg::G0 {
                    return fail(operands[1].offset(), "`setx` needs a temporary register of its own");
                }
                if number.is_none() && self.target.is_pic() {
                    return fail(value.at, "in position-independent code, `setx` takes only a number");
                }
                number.map_or_else(
                    || sixty_four_bits(temporary, rd),
                    |number| known_64_bits(number, temporary, rd),
                )
            }
            (_, Some(number)) if fits_32_bits == Some(false) => {
                return fail(value.at, format!("{number} does not fit in 32 bits"));
            }
            (_, Some(number)) => {
                // `setsw` extends bit 31 however the number is written, and before V9 no bit lies above that.
                let number = if mnemonic == "setsw" || !is_v9 { (number as i32).into() } else { number };
                thirty_two_bits(number, matches!(mnemonic, "setsw" | "setx"), rd)
            }
            (_, None) => {
                let extension = (mnemonic == "setsw").then(|| (Inst::binary(Op::Sra, rd, Reg::G0, rd), None));
                [high(Kind::Hi22, rd), low(Op::Or, Kind::Lo10, rd)].into_iter().chain(extension).collect()
            }
        };
        steps.into_iter().try_for_each(|step| self.emit(encoding(step, &value), at))
    }

    fn whole_register(&mut self, mut text: Cursor) -> Result<Reg> {
        let register = register_of(Class::Int, &mut text)?;
        self.code.global_registers.insert(register.number());
        text.end().map(|()| register)
    }
}

/// An instruction, and the part of the value that goes in its immediate.
type Step = (Inst, Option<Kind>);

fn high(part: Kind, rd: Reg) -> Step {
    (Inst::sethi(0, rd), Some(part))
}

fn low(op: Op, part: Kind, rd: Reg) -> Step {
    (Inst::binary(op, rd, Simm13::ZERO, rd), Some(part))
}

fn thirty_two_bits(number: i64, is_signed: bool, rd: Reg) -> Vec<Step> {
    match Simm13::new(number) {
        Some(small) => vec![(Inst::mov(small, rd), None)],
        None if is_signed && number < 0 => vec![high(Kind::Hix22, rd), low(Op::Xor, Kind::Lox10, rd)],
        None if number % 1024 == 0 => vec![high(Kind::Hi22, rd)],
        None => vec![high(Kind::Hi22, rd), low(Op::Or, Kind::Lo10, rd)],
    }
}

fn sixty_four_bits(temporary: Reg, rd: Reg) -> Vec<Step> {
    vec![
        high(Kind::Hh22, temporary),
        high(Kind::Lm22, rd),
        low(Op::Or, Kind::Hm10, temporary),
        low(Op::Or, Kind::Lo10, rd),
        (Inst::binary(Op::Sllx, temporary, Simm13::of(32), temporary), None),
        (Inst::binary(Op::Or, rd, temporary, rd), None),
    ]
}

/// Without the steps that would add nothing, in GNU as's order.
fn known_64_bits(number: i64, temporary: Reg, rd: Reg) -> Vec<Step> {
    let halves = [number >> 32, (number as i32).into()];
    let [upper, lower] = halves.map(Simm13::new);
    let (is_negative, has_lower) = (halves[0] == -1, halves[1] != 0);
    if is_negative {
        return vec![high(Kind::Hix22, rd), low(Op::Xor, Kind::Lox10, rd)];
    }
    let top = if has_lower { temporary } else { rd };
    let lower = lower.filter(|small| small.get() >= 0);
    let steps = [
        upper.is_none().then(|| high(Kind::Hh22, top)),
        lower.is_none().then(|| high(Kind::Lm22, rd)),
        upper.map_or((halves[0] & 0x3ff != 0).then(|| low(Op::Or, Kind::Hm10, top)), |small| {
            Some((Inst::mov(small, top), None))
        }),
        lower.map_or((number & 0x3ff != 0).then(|| low(Op::Or, Kind::Lo10, rd)), |small| {
            has_lower.then(|| (Inst::mov(small, rd), None))
        }),
        Some((Inst::binary(Op::Sllx, top, Simm13::of(32), top), None)),
        has_lower.then(|| (Inst::binary(Op::Or, rd, top, rd), None)),
    ];
    steps.into_iter().flatten().collect()
}

fn encoding((inst, part): Step, value: &Expression) -> Encoding {
    let mut encoding = Encoding::new(inst.encode());
    if let Some(part) = part {
        let mut value = value.clone();
        value.terms.push(Term::Part(part));
        let bits = if inst.op == Op::Sethi { Bits::IMM22 } else { Bits::SIMM13 };
        encoding.fields.push((Slot::Immediate(bits), value));
    }
    encoding
}
