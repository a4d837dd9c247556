//! Finding the row of the instruction table that a statement means.

use std::sync::LazyLock;

use elf::{Capabilities, RelocationKind};
use rustc_hash::FxHashMap;

use super::expression::relocation_operator;
use super::fields::Slot;
use super::operands::Encoding;
use super::{Assembler, Cursor, Error, Result, fail, synthetic};
use crate::isa::{Bank, Bits, Features, Inst, Op, Part, Position, Reg, decode};

/// A row, with the condition that its mnemonic names.
#[derive(Clone, Copy)]
struct Form {
    op: Op,
    word: u32,
}

static FORMS: LazyLock<FxHashMap<String, Vec<Form>>> = LazyLock::new(|| {
    let mut forms = FxHashMap::<_, Vec<_>>::default();
    for &op in Op::ALL {
        let row = op.description();
        for mnemonic in row.mnemonics() {
            let mut add = |suffix: &str, condition: u32| {
                forms
                    .entry([mnemonic, suffix].concat())
                    .or_default()
                    .push(Form { op, word: row.opcode | condition });
            };
            let Some(&Part::Condition(family, bits)) = row.parts.first() else {
                add("", 0);
                continue;
            };
            for &(encoding, suffixes) in family.suffixes() {
                suffixes.iter().for_each(|suffix| add(suffix, bits.place(encoding as i32)));
                // A branch or a trap with no condition always happens.
                if suffixes == ["a"] && matches!(mnemonic, "b" | "fb" | "cb" | "t") {
                    add("", bits.place(encoding as i32));
                }
            }
        }
    }
    forms
});

/// What follows the mnemonic before the operands.
#[derive(Clone, Copy, Default)]
struct Hints {
    annuls: bool,
    is_likely: Option<bool>,
}

/// Why a form does not fit. The one that came closest explains the statement best.
struct Mismatch {
    closeness: Closeness,
    error: Error,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    OperandCount,
    Hints,
    /// How far into the text the operands fit.
    Operands(usize),
    Processor,
}

impl Assembler<'_> {
    pub(super) fn instruction(&mut self, mnemonic: &str, at: usize, line: &mut Cursor) -> Result<()> {
        let (mnemonic, hints) = (synthetic::natural(mnemonic, self.target.is_64_bit()), hints(line)?);
        let mut operands = line.operands();
        if matches!(mnemonic, "set" | "setuw" | "setsw" | "setx") {
            return self.set(mnemonic, at, &operands);
        }
        // They name V9's address spaces, which a LEON's `casa` would take for others.
        if matches!(mnemonic, "cas" | "casl") && !self.target.has(Features::V9) {
            return fail(at, missing_instruction(mnemonic));
        }
        if let ("ldx", [address, register]) = (mnemonic, &operands[..])
            && register.rest() == "%efsr"
            && self.target.has(Features::VIS3)
        {
            let mut encoding = self.encode(mnemonic, at, hints, &[*address, Cursor::made_up("%fsr", at)])?;
            encoding.word |= Position::Rd.bits().place(2);
            self.code.capabilities |= Capabilities::VIS3 | Capabilities::VIS3B;
            return self.emit(encoding, at);
        }
        if self.is_own_spelling(mnemonic, &operands) {
            self.diverge();
        }
        let marker = operands.pop_if(|last| marker_kind(*last).is_some());
        let mut encoding = self.encode(mnemonic, at, hints, &operands)?;
        if let Some(mut marker) = marker {
            if marker_kind(marker).is_some_and(RelocationKind::calls_tls_helper) {
                let helper = RelocationKind::TLS_HELPER;
                if mnemonic != "call" || operands[0].rest() != helper {
                    return fail(marker.offset(), format!("this operand belongs to `call {helper}`"));
                }
                // The marker is the call's only relocation.
                encoding.fields.clear();
            }
            encoding.fields.push((Slot::Marker, self.expression(&mut marker)?));
            marker.end()?;
        }
        self.emit(encoding, at)
    }

    /// Whether it is a short form that GNU as has only for other registers, or for other processors.
    fn is_own_spelling(&self, mnemonic: &str, operands: &[Cursor]) -> bool {
        let is_v9_state = |operand: &Cursor| {
            operand.rest().strip_prefix('%').is_some_and(|name| {
                matches!(name, "ccr" | "asi" | "tick" | "pc" | "fprs" | "gsr")
                    || !name.starts_with("asr") && Bank::State.parse(name).is_some()
            })
        };
        match (mnemonic, operands) {
            ("mov" | "wr", [_, _]) => operands.iter().any(is_v9_state),
            ("flush" | "iflush", [address]) => {
                address.rest().starts_with('[') && !self.target.has(Features::V9)
            }
            _ => false,
        }
    }

    pub(super) fn emit(&mut self, encoding: Encoding, at: usize) -> Result<()> {
        // As GNU as does, for a branch that would not yet see the compare's result.
        let op = |word| decode(word, self.target.features()).map(|inst| inst.op);
        if !self.target.has(Features::V9)
            && op(encoding.word) == Some(Op::Fbfcc)
            && self
                .last_word
                .and_then(op)
                .is_some_and(|last| last.description().mnemonic().starts_with("fcmp"))
        {
            self.streams.instruction(Inst::<Reg>::nop().encode(), at)?;
        }
        self.last_word = Some(encoding.word);
        let place = self.streams.instruction(encoding.word, at)?;
        self.code.global_registers |= encoding.globals;
        encoding.fields.into_iter().try_for_each(|(slot, expression)| self.field(place, slot, expression))
    }

    /// Tries the mnemonic's own forms, and then the instructions that it may stand for.
    fn encode(&mut self, mnemonic: &str, at: usize, hints: Hints, operands: &[Cursor]) -> Result<Encoding> {
        if !FORMS.contains_key(mnemonic)
            && !hints.annuls
            && hints.is_likely.is_none()
            && let Some(encoding) = self.later_instruction(mnemonic, at, operands)
        {
            return encoding;
        }
        let message = match FORMS.contains_key(mnemonic) || synthetic::exists(mnemonic) {
            true => format!("wrong number of operands for `{mnemonic}`"),
            false => format!("unknown instruction `{mnemonic}`"),
        };
        let mut best = Mismatch { closeness: Closeness::OperandCount, error: Error { offset: at, message } };
        let mut attempt = |real: &str, operands: &[Cursor]| {
            FORMS.get(real)?.iter().find_map(|&form| {
                match self.encode_as(form, mnemonic, at, hints, operands) {
                    Ok(encoding) => encoding,
                    Err(mismatch) => {
                        if mismatch.closeness > best.closeness {
                            best = mismatch;
                        }
                        None
                    }
                }
            })
        };
        let encoding =
            attempt(mnemonic, operands).or_else(|| synthetic::find(mnemonic, at, operands, &mut attempt));
        encoding.ok_or(best.error)
    }

    /// `None` if the form takes another number of operands.
    fn encode_as(
        &mut self,
        form: Form,
        mnemonic: &str,
        at: usize,
        hints: Hints,
        operands: &[Cursor],
    ) -> Result<Option<Encoding>, Mismatch> {
        let row = form.op.description();
        let parts = row.parts.iter().filter(|part| !part.is_suffix());
        if parts.clone().count() != operands.len() {
            return Ok(None);
        }
        let mismatch = |closeness, message| Err(Mismatch { closeness, error: Error { offset: at, message } });
        let predicts = row.parts.contains(&Part::Prediction);
        if hints.annuls && !row.parts.contains(&Part::Annul) || hints.is_likely.is_some() && !predicts {
            return mismatch(
                Closeness::Hints,
                format!("with these operands, `{mnemonic}` takes no such suffix"),
            );
        }
        let is_likely = predicts && hints.is_likely != Some(false);
        let mut encoding = Encoding::new(
            form.word | Bits::ANNUL.place(hints.annuls.into()) | Bits::LIKELY.place(is_likely.into()),
        );
        for (&part, &(mut operand)) in parts.zip(operands) {
            self.operand_for(part, &mut operand, &mut encoding)
                .and_then(|()| operand.end())
                .map_err(|error| Mismatch { closeness: Closeness::Operands(error.offset), error })?;
        }
        if !self.target.supports(form.op) || encoding.needs_v9 && !self.target.has(Features::V9) {
            return mismatch(Closeness::Processor, missing_instruction(mnemonic));
        }
        self.code.extension = self.code.extension.max(row.needs.extension());
        let state_register = match form.op {
            Op::RdAsr | Op::Rdpr | Op::Rdhpr => operands[0].rest(),
            Op::WrAsr | Op::Wrpr | Op::Wrhpr => operands[operands.len() - 1].rest(),
            _ => "",
        };
        self.code.capabilities |= form.op.capabilities_as_written(mnemonic, state_register);
        Ok(Some(encoding))
    }
}

pub(super) fn missing_instruction(mnemonic: &str) -> String {
    format!("the target's processor does not have this form of `{mnemonic}`")
}

fn hints(line: &mut Cursor) -> Result<Hints> {
    let mut hints = Hints::default();
    while line.eat(",") {
        let start = *line;
        match line.take_while(|character| character.is_ascii_alphabetic()) {
            "a" => hints.annuls = true,
            hint @ ("pt" | "pn") => hints.is_likely = Some(hint == "pt"),
            _ => return start.expected("`a`, `pt` or `pn`"),
        }
    }
    Ok(hints)
}

fn marker_kind(mut operand: Cursor) -> Option<RelocationKind> {
    let name = operand.word_after("%").filter(|_| operand.eat("("))?;
    relocation_operator(name).filter(|kind| kind.field() == elf::Field::Marker)
}
