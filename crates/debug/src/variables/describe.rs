//! Spells a record, with its operands found, in DWARF's operations.
//!
//! DWARF computes in whole words, but the bits above a narrow integer are unspecified. So each entry of the stack
//! carries its width here, and is extended before any operation that would see those bits.

use gimli::constants as dw;
use smallvec::SmallVec;

use crate::description::{Description, Operation};
use crate::{Arithmetic, Base, Content, Operand, Part, Record, RecordKind, Step, Storage, Tracks};

/// What a record's cells hold, in order. No part is a [`Base::Value`].
#[derive(Default, PartialEq)]
pub(super) struct Found {
    pub contents: SmallVec<[u32; 2]>,
    pub parts: SmallVec<[Part; 2]>,
}

#[derive(PartialEq)]
pub(super) struct Piece {
    operations: Description,
    /// `None` for the whole variable.
    bytes: Option<u32>,
}

/// Takes fragments by their first bytes, in order. Of two that overlap, the first counts.
pub(super) fn compose<'a>(fragments: impl Iterator<Item = (u32, &'a [Piece])>) -> Description {
    let (mut description, mut end) = (Description::new(), 0);
    for (start, pieces) in fragments {
        let Some(gap) = start.checked_sub(end) else { continue };
        description.extend((gap > 0).then_some(Operation::Piece(gap)));
        end = start;
        for piece in pieces {
            description.extend(piece.operations.iter().cloned().chain(piece.bytes.map(Operation::Piece)));
            end = end.saturating_add(piece.bytes.unwrap_or(u32::MAX));
        }
    }
    description
}

/// Makes pieces add up to the variable's size, since gdb misreads what lies past the last. `None` if they exceed it.
pub(super) fn complete(description: &mut Description, bytes: impl FnOnce() -> Option<u32>) -> Option<()> {
    let pieces = description
        .iter()
        .filter_map(|each| if let Operation::Piece(bytes) = *each { Some(bytes) } else { None });
    if let Some(described) = pieces.reduce(u32::saturating_add) {
        let rest = bytes().map_or(Some(0), |bytes| bytes.checked_sub(described))?;
        description.extend((rest > 0).then_some(Operation::Piece(rest)));
    }
    Some(())
}

/// `None` if DWARF cannot say it truthfully.
pub(super) fn describe(record: &Record, found: &Found, tracks: &Tracks) -> Option<Vec<Piece>> {
    let bytes = match &record.expression.fragment {
        Some(bits) if bits.start % 8 != 0 || bits.end % 8 != 0 || bits.is_empty() => return None,
        fragment => fragment.as_ref().map(|bits| bits.len() as u32 / 8),
    };
    let mut writer =
        Writer { tracks, word_bits: tracks.places.word_bytes * 8, out: Vec::new(), stack: Vec::new() };
    let (mut contents, mut parts) = (found.contents.iter(), &found.parts[..]);
    let mut input = |operand| match operand {
        &Operand::Cell(_) => {
            let content = &tracks.places.contents[*contents.next()? as usize];
            Some(Input::Cell(content, parts.split_off(..content.parts.len())?))
        }
        given => Some(Input::Given(given)),
    };
    let inputs: SmallVec<[Input; 2]> = record.operands.iter().map(&mut input).collect::<Option<_>>()?;
    let is_address = record.kind == RecordKind::Declare;
    let steps = match &record.expression.steps[..] {
        [] | [Step::Operand(0)] if !is_address => return writer.as_it_is(*inputs.first()?, bytes),
        [steps @ .., Step::Load(None)] if !is_address && !record.expression.is_computed => steps,
        steps => steps,
    };
    if !steps.iter().any(|step| matches!(step, Step::Operand(_))) {
        writer.push_input(*inputs.first()?)?;
    }
    steps.iter().try_for_each(|&step| writer.step(step, &inputs))?;
    match record.expression.is_computed {
        true => writer.end_value(bytes)?,
        false => writer.extend_top(false)?,
    }
    Some(vec![Piece { operations: writer.out, bytes }])
}

#[derive(Clone, Copy)]
enum Input<'a> {
    Cell(&'a Content, &'a [Part]),
    Given(&'a Operand),
}

struct Writer<'a> {
    tracks: &'a Tracks,
    word_bits: u32,
    out: Description,
    /// The width of each entry; `None` for one of the expression's constants, which suits any.
    stack: Vec<Option<u32>>,
}

impl Writer<'_> {
    fn as_it_is(&mut self, input: Input, bytes: Option<u32>) -> Option<Vec<Piece>> {
        let word_bytes = self.word_bits / 8;
        let (content, parts) = match input {
            Input::Cell(content, parts) => (content, parts),
            Input::Given(Operand::Constant(value)) if value.len() as u32 > word_bytes => {
                let operations = vec![Operation::ImplicitValue(value.clone())];
                return bytes
                    .is_none_or(|it| it == value.len() as u32)
                    .then(|| vec![Piece { operations, bytes }]);
            }
            Input::Given(_) => {
                self.push_input(input)?;
                self.end_value(bytes)?;
                return Some(vec![Piece { operations: std::mem::take(&mut self.out), bytes }]);
            }
        };
        let mut pieces = Vec::new();
        if let [part] = *parts {
            self.part(part, content.bits, content.is_float, bytes, &mut pieces)?;
            return Some(pieces);
        }
        let (lane_parts, lane_bytes) = (parts.len() / content.lanes as usize, content.bits / 8);
        let is_whole = bytes.map_or(lane_bytes.is_power_of_two(), |it| it == lane_bytes * content.lanes);
        if content.bits % 8 != 0 || !is_whole {
            return None;
        }
        for (index, &part) in parts.chunks(lane_parts).flat_map(|lane| lane.iter().enumerate().rev()) {
            let rest = lane_bytes - index as u32 * word_bytes;
            let bytes = if lane_parts == 1 { rest } else { rest.min(word_bytes) };
            self.part(part, bytes * 8, content.is_float, Some(bytes), &mut pieces)?;
        }
        Some(pieces)
    }

    /// The variable may be narrower than the part, and is then its low bytes. Only a register or a computed
    /// value lets the debugger see to that.
    fn part(
        &mut self,
        part: Part,
        bits: u32,
        is_float: bool,
        bytes: Option<u32>,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let own_bytes = bits.div_ceil(8);
        let piece = |operation, bytes| Piece { operations: vec![operation], bytes };
        let size = bytes.or(is_float.then_some(own_bytes));
        match part.base {
            _ if size.is_some_and(|size| size > own_bytes || is_float && size != own_bytes) => return None,
            Base::Stored(Storage::Pair(first)) => {
                out.extend(
                    [first, first + 1].map(|half| piece(Operation::Register(half), Some(own_bytes / 2))),
                );
            }
            Base::Stored(Storage::Register(number)) if part.addend == 0 && bits.is_multiple_of(8) => {
                out.push(piece(Operation::Register(number), bytes));
            }
            Base::Stored(Storage::Frame { offset, bytes: stored })
                if part.addend == 0
                    && bits.is_multiple_of(8)
                    && let Some(padding) = size.and_then(|size| u32::from(stored).checked_sub(size)) =>
            {
                out.push(piece(Operation::FrameOffset(offset + i64::from(padding)), bytes));
            }
            Base::Zero if bits > self.word_bits => {
                out.push(piece(Operation::ImplicitValue(part.addend.to_be_bytes().into()), bytes));
            }
            _ => {
                self.push_part(part, bits)?;
                self.end_value(bytes)?;
                out.push(Piece { operations: std::mem::take(&mut self.out), bytes });
            }
        }
        Some(())
    }

    fn push_input(&mut self, input: Input) -> Option<()> {
        match input {
            Input::Cell(content, &[part]) if !content.is_float => return self.push_part(part, content.bits),
            Input::Given(Operand::Constant(value)) if value.len() as u32 * 8 <= self.word_bits => {
                let number = value.iter().fold(0, |high, &byte| high << 8 | i64::from(byte));
                let spare = 64 - value.len() as u32 * 8;
                return self
                    .push_part(Part { base: Base::Zero, addend: number << spare >> spare }, 64 - spare);
            }
            Input::Given(Operand::Address(name, offset)) => {
                self.out.push(Operation::Address(name.clone()));
                self.add(*offset);
            }
            _ => return None,
        }
        self.stack.push(Some(self.word_bits));
        Some(())
    }

    fn push_part(&mut self, Part { base, addend }: Part, bits: u32) -> Option<()> {
        match base {
            Base::Zero => self.out.push(Operation::Constant(0)),
            Base::Stored(Storage::Register(number)) => self.out.push(Operation::RegisterOffset(number, 0)),
            Base::Stored(Storage::Frame { offset, bytes }) => {
                let bytes = Some(bytes).filter(|&bytes| u32::from(bytes) * 8 < self.word_bits);
                self.out.extend([Operation::FrameOffset(offset), Operation::Load(bytes)]);
            }
            Base::Frame { offset, align_log2: 0 } => self.out.push(Operation::FrameOffset(offset)),
            Base::Frame { offset, align_log2 } => {
                let mask = -1 << align_log2;
                self.out.extend([Operation::FrameOffset(offset + !mask), Operation::Constant(mask)]);
                self.emit(&[dw::DW_OP_and]);
            }
            Base::Symbol(symbol) => {
                self.out.push(Operation::Address(self.tracks.symbols[symbol.index()].clone()?))
            }
            Base::Value(_) | Base::Stored(Storage::Pair(_)) => return None,
        }
        self.add(addend);
        self.stack.push(Some(bits));
        Some(())
    }

    fn step(&mut self, step: Step, inputs: &[Input]) -> Option<()> {
        match step {
            Step::Operand(position) => self.push_input(*inputs.get(position as usize)?)?,
            Step::Constant(value) => {
                self.out.push(Operation::Constant(value));
                self.stack.push(None);
            }
            Step::Offset(offset) => self.stack.last().is_some().then(|| self.add(offset))?,
            Step::Load(bytes) => {
                self.extend_top(false)?;
                self.out.push(Operation::Load(bytes));
                *self.stack.last_mut()? = Some(self.word_bits);
            }
            Step::Extend { bits, is_signed } if bits <= self.word_bits => {
                *self.stack.last_mut()? = Some(bits);
                self.extend_top(is_signed)?;
            }
            Step::Extend { .. } => return None,
            Step::Arithmetic(Arithmetic::Not) => {
                self.stack.last().is_some().then(|| self.emit(&[dw::DW_OP_not]))?
            }
            Step::Arithmetic(Arithmetic::Negate) => {
                self.stack.last().is_some().then(|| self.emit(&[dw::DW_OP_neg]))?
            }
            Step::Arithmetic(operator) => self.binary(operator)?,
        }
        Some(())
    }

    fn binary(&mut self, operator: Arithmetic) -> Option<()> {
        let (right, left) = (self.stack.pop()?, self.stack.pop()?);
        if left.zip(right).is_some_and(|(left, right)| left != right) {
            return None;
        }
        let (extension, operations): (_, &[_]) = match operator {
            Arithmetic::Add => (None, &[dw::DW_OP_plus]),
            Arithmetic::Subtract => (None, &[dw::DW_OP_minus]),
            Arithmetic::Multiply => (None, &[dw::DW_OP_mul]),
            Arithmetic::And => (None, &[dw::DW_OP_and]),
            Arithmetic::Or => (None, &[dw::DW_OP_or]),
            Arithmetic::Xor => (None, &[dw::DW_OP_xor]),
            Arithmetic::Divide => (Some(true), &[dw::DW_OP_div]),
            // Debuggers take `DW_OP_mod` to be unsigned.
            Arithmetic::Remainder => {
                (Some(true), &[dw::DW_OP_over, dw::DW_OP_over, dw::DW_OP_div, dw::DW_OP_mul, dw::DW_OP_minus])
            }
            Arithmetic::ShiftLeft => (Some(false), &[dw::DW_OP_shl]),
            Arithmetic::ShiftRight => (Some(false), &[dw::DW_OP_shr]),
            Arithmetic::ShiftRightSigned => (Some(true), &[dw::DW_OP_shra]),
            Arithmetic::Equal => (Some(false), &[dw::DW_OP_eq]),
            Arithmetic::Unequal => (Some(false), &[dw::DW_OP_ne]),
            Arithmetic::Not | Arithmetic::Negate => return None,
        };
        let width = left.or(right);
        if let Some((is_signed, bits)) = extension.zip(width).filter(|&(_, bits)| bits < self.word_bits) {
            for _ in [left, right] {
                self.extend(bits, is_signed);
                self.emit(&[dw::DW_OP_swap]);
            }
        }
        self.emit(operations);
        let compares = matches!(operator, Arithmetic::Equal | Arithmetic::Unequal);
        self.stack.push(if compares { Some(1) } else { width });
        Some(())
    }

    fn end_value(&mut self, bytes: Option<u32>) -> Option<()> {
        let bits = self.stack.last()?.unwrap_or(self.word_bits);
        if !bits.is_multiple_of(8) {
            self.extend(bits, false);
        }
        self.out.push(Operation::StackValue);
        bytes.is_none_or(|bytes| bytes <= bits.div_ceil(8)).then_some(())
    }

    fn extend_top(&mut self, is_signed: bool) -> Option<()> {
        let bits = self.stack.last()?.unwrap_or(self.word_bits);
        self.extend(bits, is_signed);
        Some(())
    }

    fn extend(&mut self, bits: u32, is_signed: bool) {
        let (spare, mask) = (i64::from(self.word_bits) - i64::from(bits), !(-1 << bits.min(63)));
        match self.out.last_mut() {
            _ if spare <= 0 => {}
            Some(Operation::Constant(value)) if is_signed => *value = *value << (64 - bits) >> (64 - bits),
            Some(Operation::Constant(value)) => *value &= mask,
            _ if is_signed => {
                for shift in [dw::DW_OP_shl, dw::DW_OP_shra] {
                    self.out.extend([Operation::Constant(spare), Operation::Arithmetic(shift.0)]);
                }
            }
            _ => self.out.extend([Operation::Constant(mask), Operation::Arithmetic(dw::DW_OP_and.0)]),
        }
    }

    fn add(&mut self, addend: i64) {
        match self.out.last_mut() {
            Some(
                Operation::Constant(sum) | Operation::FrameOffset(sum) | Operation::RegisterOffset(_, sum),
            ) => {
                *sum = sum.wrapping_add(addend);
            }
            _ if addend == 0 => {}
            _ => self.out.push(Operation::Plus(addend as u64)),
        }
    }

    fn emit(&mut self, operations: &[dw::DwOp]) {
        self.out.extend(operations.iter().map(|operation| Operation::Arithmetic(operation.0)));
    }
}
