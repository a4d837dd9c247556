//! Reading the tokens of one statement.

use std::borrow::Cow;

use rtl::unit::Name;

use super::source::token_length;
use super::{Result, fail};
use crate::isa::Reg;

/// What remains of some text. It never starts with white space.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    rest: &'t str,
    offset: usize,
    /// Text that was made up is blamed, all of it, on the place that it was made for.
    is_made_up: bool,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Cursor<'t> {
        let rest = text.trim_ascii_start();
        Cursor { rest, offset: text.len() - rest.len(), is_made_up: false }
    }

    pub fn made_up(text: &'t str, offset: usize) -> Cursor<'t> {
        Cursor { rest: text.trim_ascii_start(), offset, is_made_up: true }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn rest(&self) -> &'t str {
        self.rest
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Takes so many bytes off the front.
    pub fn split(&mut self, bytes: usize) -> Cursor<'t> {
        let front = Cursor { rest: self.rest[..bytes].trim_ascii_end(), ..*self };
        let rest = self.rest[bytes..].trim_ascii_start();
        self.offset += if self.is_made_up { 0 } else { self.rest.len() - rest.len() };
        self.rest = rest;
        front
    }

    pub fn take_rest(&mut self) -> &'t str {
        self.split(self.rest.len()).rest
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'t str {
        self.split(self.rest.find(|character| !belongs(character)).unwrap_or(self.rest.len())).rest
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest.starts_with(token);
        if is_next {
            self.split(token.len());
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        fail(self.offset, format!("expected {what}"))
    }

    pub fn end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { fail(self.offset, format!("unexpected `{}`", self.rest)) }
    }

    /// A name or a number. It is empty if neither comes next.
    pub fn word(&mut self) -> &'t str {
        self.take_while(is_in_word)
    }

    /// The word after a sign such as `%`.
    pub fn word_after(&mut self, sign: &str) -> Option<&'t str> {
        let word = self.rest.strip_prefix(sign)?;
        let length = word.find(|character| !is_in_word(character)).unwrap_or(word.len());
        (length > 0).then(|| &self.split(sign.len() + length).rest[sign.len()..])
    }

    /// Takes nothing unless a register comes next.
    pub fn register(&mut self) -> Option<Reg> {
        let mut after = *self;
        let name = after.word_after("%")?;
        let register = match name.strip_prefix(['d', 'q']) {
            Some(number) => Reg::parse(&format!("f{number}"))?,
            None => Reg::parse(name)?,
        };
        *self = after;
        Some(register)
    }

    /// A symbol's name, plain or in quotes.
    pub fn name(&mut self) -> Result<Name> {
        let start = *self;
        let bytes = if self.rest.starts_with('"') { self.string()? } else { self.word().into() };
        if bytes.is_empty()
            || bytes.contains(&0)
            || start.rest.starts_with(|first: char| first.is_ascii_digit())
        {
            return start.expected("a name");
        }
        Ok(Name::new(bytes))
    }

    /// The name of a section, a group or a version, which may hold punctuation without being quoted.
    pub fn loose_name(&mut self) -> Result<Name> {
        if self.rest.starts_with('"') {
            return self.name();
        }
        match self.take_while(|character| character != ',' && character > ' ') {
            "" => self.expected("a name"),
            name => Ok(Name::new(name)),
        }
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let Some(mut rest) = self.rest.as_bytes().strip_prefix(b"\"") else {
            return self.expected("a string");
        };
        let mut bytes = Vec::new();
        while !rest.starts_with(b"\"") {
            let Some(byte) = unescape(&mut rest) else {
                return fail(self.offset, "this string is never closed");
            };
            bytes.push(byte);
        }
        self.split(self.rest.len() - rest.len() + 1);
        Ok(bytes)
    }

    /// `'a` or `'a'`.
    pub fn character(&mut self) -> Result<u8> {
        let length = token_length(self.rest);
        let mut rest = &self.rest.as_bytes()[1..length];
        match (unescape(&mut rest), rest) {
            (Some(byte), b"" | b"'") => {
                self.split(length);
                Ok(byte)
            }
            _ => self.expected("a character of one byte"),
        }
    }

    /// Cuts all that remains at its commas.
    pub fn operands(&mut self) -> Vec<Cursor<'t>> {
        let mut operands = Vec::new();
        let mut has_more = !self.is_empty();
        while has_more {
            let mut length = 0;
            while !matches!(self.rest.as_bytes().get(length), None | Some(b',')) {
                length += token_length(&self.rest[length..]);
            }
            operands.push(self.split(length));
            has_more = self.eat(",");
        }
        operands
    }
}

/// Mnemonics, directives and the names of macros may be written in either case. Nothing else may.
pub(super) fn lower_case(word: &str) -> Cow<'_, str> {
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        word.to_ascii_lowercase().into()
    } else {
        word.into()
    }
}

pub(super) fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$') || !character.is_ascii()
}

/// Takes one byte of a string.
fn unescape(rest: &mut &[u8]) -> Option<u8> {
    let first = *rest.split_off_first()?;
    if first != b'\\' {
        return Some(first);
    }
    let (radix, most_digits) = match *rest.first()? {
        b'0'..=b'7' => (8, 3),
        _ => match *rest.split_off_first()? {
            b'x' | b'X' => (16, usize::MAX),
            b'b' => return Some(8),
            b't' => return Some(b'\t'),
            b'n' => return Some(b'\n'),
            b'v' => return Some(11),
            b'f' => return Some(12),
            b'r' => return Some(b'\r'),
            other => return Some(other),
        },
    };
    let digits = rest.iter().take(most_digits).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, value) =
        digits.fold((0, 0), |(count, value), digit| (count + 1, (value * radix + digit) % 256));
    *rest = &rest[count..];
    Some(value as u8)
}
