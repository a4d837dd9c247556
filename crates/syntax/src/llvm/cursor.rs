//! Reads the tokens of a header or an instruction from left to right.

use std::borrow::Cow;

use super::SyntaxKind::{self, *};
use super::{Token, unescape};
use crate::{Diagnostic, TextRange};

/// Past its last token it sees [`End`] for ever. Errors are boxed to keep results small.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    source: &'a str,
    tokens: &'a [Token],
    position: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a str, tokens: &'a [Token]) -> Cursor<'a> {
        Cursor { source, tokens, position: 0 }
    }

    /// The text of the whole item.
    pub fn source(&self) -> &'a str {
        self.source
    }

    #[inline]
    pub fn peek(&self) -> SyntaxKind {
        self.peek_ahead(0)
    }

    #[inline]
    pub fn peek_ahead(&self, distance: usize) -> SyntaxKind {
        self.tokens.get(self.position + distance).map_or(End, |token| token.kind)
    }

    /// The text of the next token.
    #[inline]
    pub fn text(&self) -> &'a str {
        self.tokens.get(self.position).map_or("", |token| token.text(self.source))
    }

    /// The next token's [`Token::small_number`].
    #[inline]
    pub fn small_number(&self) -> Option<u32> {
        self.tokens.get(self.position)?.small_number()
    }

    /// The next token; at the end, the last one.
    #[inline]
    pub fn range(&self) -> TextRange {
        self.tokens.get(self.position).or(self.tokens.last()).map(|token| token.range()).unwrap_or_default()
    }

    /// A position to give to [`Cursor::range_since`].
    #[inline]
    pub fn mark(&self) -> usize {
        self.position
    }

    /// What has been read since the mark.
    #[inline]
    pub fn range_since(&self, mark: usize) -> TextRange {
        match &self.tokens[mark..self.position] {
            [] => self.range(),
            read => TextRange::new(read[0].start.into(), read[read.len() - 1].end.into()),
        }
    }

    #[inline]
    pub fn advance(&mut self) {
        self.position = self.tokens.len().min(self.position + 1);
    }

    /// Passes the next token, and gives its text.
    #[inline]
    pub fn take(&mut self) -> &'a str {
        let text = self.text();
        self.advance();
        text
    }

    #[inline]
    pub fn eat(&mut self, kind: SyntaxKind) -> bool {
        let found = self.tokens.get(self.position).is_some_and(|token| token.kind == kind);
        self.position += usize::from(found);
        found
    }

    /// Passes two tokens, or neither.
    #[inline]
    pub fn eat_pair(&mut self, first: SyntaxKind, second: SyntaxKind) -> bool {
        self.peek_ahead(1) == second && self.eat(first) && self.eat(second)
    }

    #[inline]
    pub fn expect(&mut self, kind: SyntaxKind) -> Result<(), Box<Diagnostic>> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected_kind(kind)) }
    }

    #[cold]
    fn expected_kind(&self, kind: SyntaxKind) -> Box<Diagnostic> {
        self.expected(kind.description())
    }

    pub fn expect_all(&mut self, kinds: &[SyntaxKind]) -> Result<(), Box<Diagnostic>> {
        kinds.iter().try_for_each(|&kind| self.expect(kind))
    }

    /// Passes the comma before an element of a list, or the bracket that closes it.
    #[inline]
    pub fn list_continues(&mut self, close: SyntaxKind, is_first: bool) -> Result<bool, Box<Diagnostic>> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(Comma) {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or {}", close.description())))
        }
    }

    #[inline]
    pub fn expect_text(&mut self, kind: SyntaxKind) -> Result<&'a str, Box<Diagnostic>> {
        let text = self.text();
        self.expect(kind).map(|()| text)
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>, Box<Diagnostic>> {
        self.expect_text(Quoted).map(unescape)
    }

    /// A count, size or index.
    #[inline]
    pub fn unsigned(&mut self) -> Result<u64, Box<Diagnostic>> {
        let number = match self.small_number() {
            Some(small) if self.peek() == Integer => small.into(),
            _ => self.text().parse().map_err(|_| self.expected("an unsigned 64-bit integer"))?,
        };
        self.advance();
        Ok(number)
    }

    /// Passes one token, or the whole group that it opens.
    pub fn skip(&mut self) -> Result<(), Box<Diagnostic>> {
        let start = *self;
        let mut depth = 0;
        loop {
            match self.peek() {
                End if depth > 0 => {
                    return Err(start.error(format!("this {} is never closed", start.peek().description())));
                }
                End | UnclosedString | UnclosedComment | Stray => return Err(self.expected("more")),
                kind => depth += i32::from(kind.opens_group()) - i32::from(kind.closes_group()),
            }
            self.advance();
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    /// Passes everything up to a comma or a closing bracket.
    pub fn skip_list_element(&mut self) -> Result<(), Box<Diagnostic>> {
        while !matches!(self.peek(), Comma | End) && !self.peek().closes_group() {
            self.skip()?;
        }
        Ok(())
    }

    /// Passes a keyword, and its arguments in parentheses if it has any.
    #[inline]
    pub fn skip_with_arguments(&mut self) -> Result<(), Box<Diagnostic>> {
        self.advance();
        if self.peek() == OpenParen { self.skip() } else { Ok(()) }
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::new(self.range(), message))
    }

    /// An error at what has been read since the mark.
    #[cold]
    pub fn error_since(&self, mark: usize, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::new(self.range_since(mark), message))
    }

    #[cold]
    pub fn expected(&self, wanted: &str) -> Box<Diagnostic> {
        const LONGEST_QUOTE: usize = 40;
        self.error(match (self.peek(), self.text()) {
            (End, _) => format!("expected {wanted} after this"),
            (UnclosedString, _) => "this string has no closing quote".to_owned(),
            (UnclosedComment, _) => "this comment has no closing `*/`".to_owned(),
            (kind, text) if text.len() > LONGEST_QUOTE => {
                format!("expected {wanted}, found {}", kind.description())
            }
            (Stray | Word, text) => format!("expected {wanted}, found `{}`", text.escape_debug()),
            (_, text) => format!("expected {wanted}, found `{text}`"),
        })
    }
}
