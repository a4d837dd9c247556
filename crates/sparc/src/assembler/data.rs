//! The directives that make data and padding.

use gimli::leb128::write::Leb128;

use super::fields::Slot;
use super::value::Value;
use super::{Assembler, Cursor, Result, UNIQUE, fail};
use crate::isa::Features;

const ALIGN_LOG2_LIMIT: i64 = 28;

impl Assembler<'_> {
    pub(super) fn data_directive(&mut self, directive: &str, at: usize, line: &mut Cursor) -> Result<bool> {
        let integer = match directive {
            "byte" | "dc.b" => Some((1, true)),
            "half" | "short" | "hword" => Some((2, true)),
            "word" | "long" | "int" => Some((4, true)),
            "xword" | "quad" => Some((8, true)),
            "nword" => Some((self.target.word_bytes() as u8, true)),
            "uahalf" | "2byte" | "dc" | "dc.w" => Some((2, false)),
            "uaword" | "4byte" | "dc.l" => Some((4, false)),
            "uaxword" | "8byte" => Some((8, false)),
            _ => None,
        };
        match directive {
            "ascii" | "asciz" | "string" | "string8" | "string16" | "string32" | "string64" | "single"
            | "float" | "double" | "octa" | "uleb128" | "sleb128" => {
                for mut item in line.operands() {
                    let bytes = self.literal(directive, &mut item)?;
                    item.end()?;
                    self.streams.data(&bytes, 1, at)?;
                }
            }
            "skip" | "space" | "zero" => {
                let count = self.number_in(line, 0, i64::MAX)? as u64;
                let byte = self.optional_number(line)?.unwrap_or(0);
                self.streams.fill(byte as u8, count, at)?;
            }
            "fill" => {
                let count = self.number_in(line, 0, i64::MAX)? as u64;
                let bytes = self.optional_number(line)?.unwrap_or(1).clamp(0, 8) as usize;
                // GNU as takes at most four bytes from the value, and puts zeros after them.
                let value = self.optional_number(line)?.unwrap_or(0) as u32;
                let pattern = [&value.to_be_bytes()[4 - bytes.min(4)..], &[0; 4]].concat();
                self.streams.data(&pattern[..bytes], count, at)?;
            }
            "align" | "balign" | "p2align" => {
                let align_log2 = match directive {
                    "p2align" => self.number_in(line, 0, ALIGN_LOG2_LIMIT)? as u8,
                    _ => self.alignment(line)?,
                };
                let byte = self.optional_number(line)?.map(|byte| byte as u8);
                let most = self.optional_number(line)?.filter(|&most| most != 0).unwrap_or(-1);
                self.streams.align(align_log2, byte, most as u64, self.target.has(Features::V9), at)?;
            }
            "incbin" => {
                let contents = self.file(line)?;
                let skipped = self.optional_number(line)?.unwrap_or(0) as usize;
                let count =
                    self.optional_number(line)?.filter(|&count| count != 0).map(|count| count as usize);
                match contents.get(skipped..).and_then(|rest| rest.get(..count.unwrap_or(rest.len()))) {
                    Some(part) => self.streams.data(part, 1, at)?,
                    None => return fail(at, format!("the file has only {} bytes", contents.len())),
                }
            }
            "org" => self.advance_to(line)?,
            _ => {
                let Some((bytes, is_aligned)) = integer else { return Ok(false) };
                for mut item in line.operands() {
                    let (place, expression) = (self.streams.here(), self.expression(&mut item)?);
                    item.end()?;
                    self.streams.data(&[0], bytes.into(), at)?;
                    self.field(place, Slot::Datum { bytes, is_aligned }, expression)?;
                }
            }
        }
        Ok(true)
    }

    /// Reads a number of bytes, and returns its logarithm.
    pub(super) fn alignment(&mut self, line: &mut Cursor) -> Result<u8> {
        let at = line.offset();
        match self.number_in(line, 0, 1 << ALIGN_LOG2_LIMIT)?.max(1) {
            bytes if bytes.count_ones() == 1 => Ok(bytes.ilog2() as u8),
            bytes => fail(at, format!("the alignment {bytes} is not a power of two")),
        }
    }

    /// `.org`, for a place that is counted from a label. A stream does not know where in its section it is.
    pub(super) fn advance_to(&mut self, line: &mut Cursor) -> Result<()> {
        let (here, expression) = (self.streams.here(), self.expression(line)?);
        let byte = self.optional_number(line)?.unwrap_or(0) as u8;
        if let Value { part: None, plus: Some(plus), minus: None, addend } = self.value(&expression)?
            && let Some(offset) = plus.offset_in(here.stream)
            && let Some(count) = offset.saturating_add(addend).checked_sub(here.offset.into())
            && count >= 0
        {
            return self.streams.fill(byte, count as u64, expression.at);
        }
        fail(
            expression.at,
            "expected a place that is counted from an earlier label, and is not behind this one",
        )
    }

    /// A further argument, which may be left out between its commas.
    fn optional_number(&mut self, line: &mut Cursor) -> Result<Option<i64>> {
        (line.eat(",") && !line.rest().starts_with(',')).then(|| self.number(line)).transpose()
    }

    fn literal(&mut self, directive: &str, item: &mut Cursor) -> Result<Vec<u8>> {
        match directive {
            "uleb128" => Ok(Leb128::unsigned(self.number(item)? as u64).bytes().into()),
            "sleb128" => Ok(Leb128::signed(self.number(item)?).bytes().into()),
            "octa" => {
                let digits =
                    item.rest().strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
                let number = digits
                    .inspect(|_| _ = item.take_rest())
                    .map_or_else(|| self.number(item).map(|it| it as u128), Ok);
                Ok(number?.to_be_bytes().into())
            }
            "single" | "float" => float::<f32>(item).map(|value| value.to_be_bytes().into()),
            "double" => float::<f64>(item).map(|value| value.to_be_bytes().into()),
            _ => {
                // A function's code is made without its number in the unit, or the names of its symbols.
                if self.is_inline && [UNIQUE, "{sym", "{label"].iter().any(|mark| item.rest().contains(mark))
                {
                    return fail(
                        item.offset(),
                        "a string can hold neither `%=` nor an operand that is an address",
                    );
                }
                let mut bytes = item.string()?;
                while item.rest().starts_with('"') {
                    bytes.extend(item.string()?);
                }
                bytes.extend((directive != "ascii").then_some(0));
                let width =
                    directive.strip_prefix("string").and_then(|bits| bits.parse().ok()).unwrap_or(8) / 8;
                Ok(bytes
                    .into_iter()
                    .flat_map(|byte| std::iter::repeat_n(0, width - 1).chain([byte]))
                    .collect())
            }
        }
    }
}

fn float<F: std::str::FromStr>(item: &mut Cursor) -> Result<F> {
    let start = *item;
    _ = item.eat("0r") || item.eat("0f") || item.eat("0d");
    item.take_rest().parse().or_else(|_| start.expected("a decimal floating-point number"))
}
