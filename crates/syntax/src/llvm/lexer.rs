//! Tokens. White space and comments are the gaps between them.

use super::SyntaxKind::{self, *};
use super::skip::{self, is_name_byte, name_end};
use crate::TextRange;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

const NO_NUMBER: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub kind: SyntaxKind,
    /// What [`Token::small_number`] gives, or else [`NO_NUMBER`]. It fits in what would be padding.
    number: u16,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Token {
    pub(super) fn bracket(kind: SyntaxKind, position: usize) -> Token {
        Token { kind, number: NO_NUMBER, start: position as u32, end: position as u32 + 1 }
    }

    /// Its place once the text that starts at `from` has been copied to `to`.
    pub(super) fn moved(self, from: usize, to: usize) -> Token {
        let moved = |position: u32| (position as usize - from + to) as u32;
        Token { start: moved(self.start), end: moved(self.end), ..self }
    }

    #[inline]
    pub fn range(self) -> TextRange {
        TextRange::new(self.start.into(), self.end.into())
    }

    #[inline]
    pub fn text(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }

    /// The 7 of `7`, `%7` or `i7`, which the lexer works out as it passes. Longer numbers must be read from the text.
    #[inline]
    pub fn small_number(self) -> Option<u32> {
        (self.number != NO_NUMBER).then_some(self.number.into())
    }

    /// Whether only indentation comes before it on its line.
    pub(super) fn starts_line(self, source: &str) -> bool {
        source[..self.start as usize].trim_end_matches([' ', '\t']).ends_with(['\n', '\r'])
    }
}

/// The tokens of any piece of text, without its comments.
pub fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let mut lexer = Lexer::new(text, 0);
    std::iter::repeat_with(move || lexer.next_token()).take_while(|token| token.kind != End)
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a [u8],
    pub(super) position: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, position: usize) -> Lexer<'a> {
        Lexer { text: text.as_bytes(), position }
    }

    /// The next token that is not a comment; at the end of the text, an empty [`End`].
    #[inline(always)]
    pub(super) fn next_token(&mut self) -> Token {
        loop {
            let token = self.next_token_or_comment();
            if token.kind != Comment {
                return token;
            }
        }
    }

    #[inline(always)]
    pub(super) fn next_token_or_comment(&mut self) -> Token {
        let text = self.text;
        // One space is the usual gap, and passing it here takes no branch.
        let mut start = self.position + usize::from(text.get(self.position) == Some(&b' '));
        let (kind, end, number) = loop {
            let Some(&first) = text.get(start) else { break (End, start, NO_NUMBER) };
            let numbered = |kind, digits| small_number(text, digits).map(|(end, number)| (kind, end, number));
            let plain = |(kind, end)| (kind, end, NO_NUMBER);
            match first {
                // Instructions are indented, and the comment after a label is padded.
                b'\n' if text[start..].starts_with(b"\n  ") => start += 3,
                b' ' if text[start..].starts_with(&[b' '; 8]) => start += 8,
                b' ' | b'\t'..=b'\r' => start += 1,
                b',' => break plain((Comma, start + 1)),
                b'=' => break plain((Equals, start + 1)),
                b'%' if let Some(token) = numbered(LocalName, start + 1) => break token,
                b'0'..=b'9' if let Some(token) = numbered(Integer, start) => break token,
                b'i' if let Some(token) = numbered(IntType, start + 1) => break token,
                b'a'..=b'z' if let Some(keyword) = short_keyword(text, start) => break plain(keyword),
                _ => break plain(token_at(text, start)),
            }
        };
        self.position = end;
        Token { kind, number, start: start as u32, end: end as u32 }
    }
}

/// The end and the value of digits that end a token, as in nearly half of all tokens. This and [`short_keyword`] look
/// at a fixed number of bytes, which needs one check of bounds. Whatever they refuse is left to [`token_at`].
#[inline(always)]
fn small_number(text: &[u8], start: usize) -> Option<(usize, u16)> {
    let mut number = 0_u32;
    for (length, &byte) in text.get(start..)?.first_chunk::<6>()?.iter().enumerate() {
        match byte {
            b'0'..=b'9' => number = number * 10 + u32::from(byte - b'0'),
            _ if length == 0 || byte == b':' || is_name_byte(byte) => return None,
            _ => return Some((start + length, u16::try_from(number).ok()?)),
        }
    }
    None
}

#[inline(always)]
fn short_keyword(text: &[u8], start: usize) -> Option<(SyntaxKind, usize)> {
    let window = text.get(start..)?.first_chunk::<16>()?;
    let length = 1 + window[1..].iter().position(|&byte| !is_name_byte(byte))?;
    let kind = SyntaxKind::of_short_word(window, length).filter(|_| window[length] != b':')?;
    Some((kind, start + length))
}

#[inline(always)]
fn token_at(text: &[u8], start: usize) -> (SyntaxKind, usize) {
    let Some(&first) = text.get(start) else { return (End, start) };
    let next = start + 1;
    match first {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => word(text, start),
        b'0'..=b'9' | b'-' | b'+' => number(text, start),
        b'%' => name(LocalName, text, next),
        b'@' => name(GlobalName, text, next),
        b'^' => name(SummaryName, text, next),
        b'$' => or_label(name(ComdatName, text, next), text),
        b'"' => or_label(string(Quoted, text, start), text),
        b'!' => match metadata_name_end(text, next) {
            end if end > next => (MetadataName, end),
            _ => (Bang, next),
        },
        b'#' if text.get(next).is_some_and(u8::is_ascii_digit) => (GroupName, name_end(text, next)),
        b'#' if text[next..].starts_with(b"dbg_") => (RecordName, name_end(text, next)),
        b';' => (Comment, skip::line_end(text, next)),
        b'/' if text.get(next) == Some(&b'*') => match skip::block_comment_end(text, start) {
            Some(end) => (Comment, end),
            None => (UnclosedComment, text.len()),
        },
        b'*' => (Star, next),
        b'|' => (Bar, next),
        b':' => (Colon, next),
        b'(' => (OpenParen, next),
        b')' => (CloseParen, next),
        b'[' => (OpenBracket, next),
        b']' => (CloseBracket, next),
        b'{' => (OpenBrace, next),
        b'}' => (CloseBrace, next),
        b'<' => (OpenAngle, next),
        b'>' => (CloseAngle, next),
        0x80.. if text[start..].starts_with(BYTE_ORDER_MARK) => (Comment, start + BYTE_ORDER_MARK.len()),
        0x80.. => or_label((Word, name_end(text, next)), text),
        _ => (Stray, next),
    }
}

#[inline(always)]
fn word(text: &[u8], start: usize) -> (SyntaxKind, usize) {
    let end = name_end(text, start + 1);
    let kind = match &text[start..end] {
        [b'i', b'0'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit) => IntType,
        [b'u' | b's', b'0', b'x', digits @ ..] if are_digits(digits, 16) => Integer,
        b"..." => Ellipsis,
        word => SyntaxKind::of_word(word),
    };
    or_label((kind, end), text)
}

#[inline(always)]
fn number(text: &[u8], start: usize) -> (SyntaxKind, usize) {
    let mut end = start + 1;
    while text.get(end).is_some_and(u8::is_ascii_digit) {
        end += 1;
    }
    if text[end - 1].is_ascii_digit() && !text.get(end).is_some_and(|&byte| is_name_byte(byte)) {
        return or_label((Integer, end), text);
    }
    end = name_end(text, end);
    if matches!(text[end - 1], b'e' | b'E') && text.get(end) == Some(&b'+') {
        end = name_end(text, end + 1);
    }
    let kind = match &text[start..end] {
        [b'0', b'x', b'H' | b'K' | b'L' | b'M' | b'R', digits @ ..] | [b'0', b'x', digits @ ..] => {
            if are_digits(digits, 16) {
                Float
            } else {
                Word
            }
        }
        [b'-' | b'+', b'0'..=b'9', ..] | [b'0'..=b'9', ..] if is_decimal_float(&text[start..end]) => Float,
        _ => Word,
    };
    or_label((kind, end), text)
}

fn are_digits(digits: &[u8], radix: u32) -> bool {
    !digits.is_empty() && digits.iter().all(|&digit| char::from(digit).is_digit(radix))
}

fn is_decimal_float(number: &[u8]) -> bool {
    str::from_utf8(number).is_ok_and(|number| number.parse::<f64>().is_ok())
}

/// What follows a sigil.
#[inline(always)]
fn name(kind: SyntaxKind, text: &[u8], start: usize) -> (SyntaxKind, usize) {
    match name_end(text, start) {
        end if end > start => (kind, end),
        _ if text.get(start) == Some(&b'"') => string(kind, text, start),
        _ => (Stray, start),
    }
}

/// Only these names have escapes without quotes.
#[inline(always)]
fn metadata_name_end(text: &[u8], start: usize) -> usize {
    let mut end = name_end(text, start);
    while text.get(end) == Some(&b'\\') {
        end = name_end(text, end + 1);
    }
    end
}

fn string(kind: SyntaxKind, text: &[u8], quote: usize) -> (SyntaxKind, usize) {
    match skip::string_end(text, quote) {
        Ok(end) => (kind, end),
        Err(_) => (UnclosedString, skip::line_end(text, quote)),
    }
}

#[inline(always)]
fn or_label((kind, end): (SyntaxKind, usize), text: &[u8]) -> (SyntaxKind, usize) {
    if text.get(end) == Some(&b':') { (Label, end + 1) } else { (kind, end) }
}
