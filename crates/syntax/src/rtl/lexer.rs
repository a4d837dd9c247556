//! Cuts text into tokens. No token spans lines, so damage stays on its line.

use super::SyntaxKind::{self, *};
use crate::{TextRange, TextSize};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: SyntaxKind,
    pub range: TextRange,
    pub starts_line: bool,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    position: usize,
}

/// Without spaces and comments.
pub fn tokens(text: &str) -> impl Iterator<Item = (SyntaxKind, TextRange)> {
    let mut lexer = Lexer::new(text);
    let all = std::iter::repeat_with(move || lexer.next_token());
    all.map(|token| (token.kind, token.range)).take_while(|&(kind, _)| kind != End)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer::at(text, 0)
    }

    pub fn at(text: &'a str, position: usize) -> Lexer<'a> {
        Lexer { text, position }
    }

    /// Passes over spaces and comments. At the end it keeps giving [`End`].
    pub fn next_token(&mut self) -> Token {
        let mut starts_line = self.position == 0;
        while let Some((_, length)) = trivia(&self.text[self.position..]) {
            starts_line |= self.text[self.position..][..length].contains(['\n', '\r']);
            self.position += length;
        }
        let (before, rest) = self.text.split_at(self.position);
        let (kind, length) = token(before, rest);
        let range = TextRange::at(TextSize::of(before), TextSize::new(length as u32));
        self.position += length;
        Token { kind, range, starts_line: starts_line || kind == End }
    }
}

/// The space or comment that the text starts with, and its length.
pub(super) fn trivia(text: &str) -> Option<(SyntaxKind, usize)> {
    if text.starts_with("//") {
        return Some((Comment, run(text, |c| !matches!(c, '\n' | '\r'))));
    }
    Some((Whitespace, run(text, |c| c.is_whitespace() || c == '\u{feff}'))).filter(|&(_, length)| length > 0)
}

/// Longer ones come first.
const PUNCTUATION: [(&str, SyntaxKind); 23] = [
    ("...", Ellipsis),
    (":=", Becomes),
    ("::", DoubleColon),
    ("->", Arrow),
    ("==", Sign),
    ("!=", Sign),
    ("<=", Sign),
    (">=", Sign),
    ("<<", Sign),
    (">>", Sign),
    ("&&", Sign),
    ("||", Sign),
    ("=", Equals),
    (":", Colon),
    (";", Semicolon),
    (",", Comma),
    ("?", Question),
    ("(", OpenParen),
    (")", CloseParen),
    ("[", OpenBracket),
    ("]", CloseBracket),
    ("{", OpenBrace),
    ("}", CloseBrace),
];

fn token(before: &str, rest: &str) -> (SyntaxKind, usize) {
    let Some(first) = rest.chars().next() else { return (End, 0) };
    match first {
        '0'..='9' => return (Number, number(rest)),
        '"' => return quoted(rest, Quoted),
        '\'' => return quoted(rest, Character),
        '@' if word(&rest[1..]) > 0 => return (AnnotationName, 1 + word(&rest[1..])),
        _ if is_name_char(first) && !rest.starts_with("...") => return (Word, word(rest)),
        _ => {}
    }
    let length = match PUNCTUATION.iter().find(|(text, _)| rest.starts_with(text)) {
        Some(&(text, Sign)) => text.len(),
        Some(&(text, kind)) => return (kind, text.len()),
        None if "+-*/%&|^<>!~".contains(first) => 1,
        None => return (Stray, first.len_utf8()),
    };
    let (sign, after) = rest.split_at(length);
    let (letters, after) = after.split_at(word(after));
    // Only with a space on each side, so that `a/u - 1` divides by `u`.
    let stands_apart = before.ends_with(char::is_whitespace) && after.starts_with(char::is_whitespace);
    let follows_operand = before.ends_with(|c| is_name_char(c) || matches!(c, ')' | ']'));
    if stands_apart && takes_letters(sign, letters) {
        (Sign, length + letters.len())
    } else if sign == "%" && letters.starts_with(|c: char| c.is_ascii_alphabetic()) && !follows_operand {
        (Register, 1 + letters.len())
    } else {
        (Sign, length)
    }
}

fn takes_letters(sign: &str, letters: &str) -> bool {
    let is_promise = |letters| matches!(letters, "" | "nsw" | "nuw" | "nw");
    match sign {
        "<" | "<=" | ">" | ">=" => letters == "u",
        "/" | "%" | ">>" => is_promise(letters.strip_prefix('u').unwrap_or(letters)),
        "+" | "-" | "*" | "|" | "<<" => is_promise(letters),
        _ => false,
    }
}

/// Whether the text is exactly one [`Word`].
pub fn is_word(text: &str) -> bool {
    token("", text) == (Word, text.len())
}

pub fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}

fn word(text: &str) -> usize {
    run(text, is_name_char)
}

fn number(text: &str) -> usize {
    let (digits, rest) = text.split_at(word(text));
    let has_exponent =
        digits.ends_with(['e', 'E']) && !digits.starts_with("0x") && rest.starts_with(['+', '-']);
    digits.len() + if has_exponent { 1 + word(&rest[1..]) } else { 0 }
}

fn quoted(text: &str, kind: SyntaxKind) -> (SyntaxKind, usize) {
    let (bytes, mut is_escaped) = (text.as_bytes(), false);
    for (position, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            b'\n' | b'\r' => return (UnclosedString, position),
            _ if byte == bytes[0] && !is_escaped => return (kind, position + 1),
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    (UnclosedString, text.len())
}

fn run(text: &str, accepts: impl Fn(char) -> bool) -> usize {
    text.find(|c| !accepts(c)).unwrap_or(text.len())
}
