//! A function's blocks and instructions as runs of tokens, which lowering reads without building a tree.

use super::SyntaxKind::{self, *};
use super::parser::{BlockSpan, InstructionSpan};
use super::{Cursor, Parse, Token};
use crate::TextRange;

impl Parse {
    /// A function's blocks. Other items have none.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block<'_>> {
        self.blocks.iter().map(|span| Block { parse: self, span })
    }

    /// Counts debug records too.
    pub fn instruction_count(&self) -> usize {
        self.instructions.len()
    }
}

/// It starts at a label or after a terminator. It has a label or an instruction, but may lack its terminator.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    parse: &'a Parse,
    span: &'a BlockSpan,
}

impl<'a> Block<'a> {
    pub fn label(self) -> Option<Token> {
        self.span.label
    }

    /// Leaves out debug records.
    pub fn instructions(self) -> impl DoubleEndedIterator<Item = Instruction<'a>> {
        self.instructions_and_records().filter(|instruction| !instruction.is_debug())
    }

    pub fn instructions_and_records(self) -> impl DoubleEndedIterator<Item = Instruction<'a>> {
        let positions = &self.span.instructions;
        let spans = &self.parse.instructions[positions.start as usize..positions.end as usize];
        spans.iter().map(move |span| Instruction { parse: self.parse, span })
    }

    /// Its label, or else its first instruction.
    pub fn head(self) -> TextRange {
        let first = || self.instructions_and_records().next().map(Instruction::range);
        self.label().map(Token::range).or_else(first).unwrap_or_default()
    }

    pub fn range(self) -> TextRange {
        let last = self.instructions_and_records().next_back();
        last.map_or(self.head(), |last| self.head().cover(last.range()))
    }
}

/// At least one token.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    parse: &'a Parse,
    span: &'a InstructionSpan,
}

impl<'a> Instruction<'a> {
    #[inline]
    pub fn tokens(self) -> &'a [Token] {
        &self.parse.tokens[self.span.tokens.start as usize..self.span.tokens.end as usize]
    }

    #[inline]
    pub fn range(self) -> TextRange {
        let tokens = self.tokens();
        TextRange::new(tokens[0].start.into(), tokens[tokens.len() - 1].end.into())
    }

    /// The name before its `=`.
    #[inline]
    pub fn result(self) -> Option<Token> {
        match *self.tokens() {
            [name @ Token { kind: LocalName, .. }, Token { kind: Equals, .. }, ..] => Some(name),
            _ => None,
        }
    }

    /// In a broken instruction, the kind of whatever stands in the opcode's place.
    #[inline]
    pub fn opcode(self) -> SyntaxKind {
        self.span.opcode
    }

    pub fn is_debug(self) -> bool {
        self.span.is_debug
    }

    /// Whether it gives a value, which takes the next number if it has no name.
    pub fn has_value(self) -> bool {
        has_value(self.opcode(), self.tokens().iter().map(|token| token.kind))
    }

    /// Reads it from after the `=`.
    #[inline]
    pub fn cursor(self) -> Cursor<'a> {
        let mut cursor = self.parse.cursor(self.span.tokens.clone());
        if self.result().is_some() {
            cursor.advance();
            cursor.advance();
        }
        cursor
    }
}

pub(crate) fn has_value(opcode: SyntaxKind, mut tokens: impl Iterator<Item = SyntaxKind>) -> bool {
    match opcode {
        Call | Invoke | CallBr => {
            tokens.find(|&kind| kind.is_type() || matches!(kind, LocalName | OpenBrace)) != Some(VoidType)
        }
        Store | Fence => false,
        _ => opcode.is_opcode() && !opcode.is_terminator(),
    }
}
