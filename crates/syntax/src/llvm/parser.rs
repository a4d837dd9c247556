//! Finds the blocks and instructions of one item.
//!
//! Line breaks mean nothing in LLVM IR, but the start of an instruction can be told from a few tokens around
//! it. So an instruction runs to wherever the next one starts, and whatever is wrong inside it stays there.

use std::ops::Range;

use super::SyntaxKind::{self, *};
use super::lexer::{Lexer, Token};
use super::{Cursor, skip};
use crate::Diagnostic;

/// The kinds that [`Parse::instruction_end`] looks at. Most tokens are of none of them.
static MAY_END_INSTRUCTION: [bool; 256] = {
    let (mut table, mut position) = ([false; 256], 0);
    while position < SyntaxKind::ALL.len() {
        let kind = SyntaxKind::ALL[position];
        table[kind as usize] = kind.is_opcode()
            || matches!(kind, Equals | OpenParen | CloseParen | OpenBrace | CloseBrace | Label | Word)
            || matches!(kind, RecordName | Tail | MustTail | NoTail | UseListOrder | UseListOrderBb);
        position += 1;
    }
    table
};

/// Parses the text of one item.
pub fn parse(text: impl Into<String>) -> Parse {
    let text = text.into();
    let mut tokens = Vec::with_capacity(text.len() / 4 + 16);
    let mut lexer = Lexer::new(&text, 0);
    loop {
        match lexer.next_token_or_comment() {
            Token { kind: End, .. } => break,
            Token { kind: Comment, .. } => {}
            token => tokens.push(token),
        }
    }
    Parse::new(text, tokens)
}

/// Reads an item as if its braces and square brackets were empty, which passes over bodies and initialisers.
/// The result holds a shortened text, so its ranges are not the item's.
pub fn parse_shallow(text: &str) -> Parse {
    const USUAL_TOKENS: usize = 40;
    let (mut shortened, mut tokens) = (String::new(), Vec::with_capacity(USUAL_TOKENS));
    let mut lexer = Lexer::new(text, 0);
    let (mut copied, mut is_named, mut parentheses) = (0, false, 0);
    loop {
        let token = lexer.next_token();
        if token.kind == End {
            return Parse::new(shortened + &text[copied..], tokens);
        }
        tokens.push(token.moved(copied, shortened.len()));
        is_named |= token.kind == GlobalName;
        parentheses += i64::from(token.kind == OpenParen) - i64::from(token.kind == CloseParen);
        let (close, spelling) = match token.kind {
            OpenBrace => (CloseBrace, "}"),
            OpenBracket => (CloseBracket, "]"),
            _ => continue,
        };
        let head = &text[copied..token.end as usize];
        shortened.reserve(head.len() + 1);
        shortened.extend([head, spelling]);
        tokens.push(Token::bracket(close, shortened.len() - 1));
        // Nothing follows a body, so there is no need to find its end.
        if close == CloseBrace && tokens[0].kind == Define && is_named && parentheses == 0 {
            return Parse::new(shortened, tokens);
        }
        copied = skip::group_end(text.as_bytes(), token.start as usize);
        lexer.position = copied;
    }
}

/// One item's tokens and structure. The ranges in it are of positions in `tokens`, unless they say otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parse {
    pub(super) text: String,
    pub(super) tokens: Vec<Token>,
    /// A function's, with its braces.
    pub(super) body: Option<Range<u32>>,
    pub(super) blocks: Vec<BlockSpan>,
    pub(super) instructions: Vec<InstructionSpan>,
    errors: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct BlockSpan {
    pub(super) label: Option<Token>,
    /// Positions in `instructions`.
    pub(super) instructions: Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct InstructionSpan {
    pub(super) tokens: Range<u32>,
    /// The first token after the result's name and any tail-call marker, whatever it is.
    pub(super) opcode: SyntaxKind,
    pub(super) is_debug: bool,
}

impl Parse {
    fn new(text: String, tokens: Vec<Token>) -> Parse {
        let mut parse = Parse { text, tokens, ..Parse::default() };
        if parse.kind(0) == Define {
            parse.function();
        }
        parse
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// Faults in a function's braces. Whoever reads a header or an instruction finds the faults in it.
    pub fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    /// Everything before a function's body; all of any other item.
    pub fn header(&self) -> Cursor<'_> {
        Cursor::new(&self.text, self.header_tokens())
    }

    pub fn header_tokens(&self) -> &[Token] {
        &self.tokens[..self.body.as_ref().map_or(self.tokens.len(), |body| body.start as usize)]
    }

    #[inline]
    pub(super) fn cursor(&self, tokens: Range<u32>) -> Cursor<'_> {
        Cursor::new(&self.text, &self.tokens[tokens.start as usize..tokens.end as usize])
    }

    #[inline]
    fn kind(&self, position: usize) -> SyntaxKind {
        self.tokens.get(position).map_or(End, |token| token.kind)
    }

    fn error(&mut self, position: usize, message: &str) {
        self.errors.push(Diagnostic::new(self.tokens[position].range(), message));
    }

    fn function(&mut self) {
        let Some(open) = self.body_start() else {
            return self.error(self.tokens.len() - 1, "expected `{` and the function's body after this");
        };
        self.instructions.reserve(self.tokens.len() / 10);
        let mut position = open + 1;
        let mut in_block = false;
        while !matches!(self.kind(position), CloseBrace | End) {
            if self.kind(position) == Label {
                self.start_block(Some(self.tokens[position]));
                (position, in_block) = (position + 1, true);
                continue;
            }
            let instruction = self.instruction(position);
            position = instruction.tokens.end as usize;
            if matches!(instruction.opcode, UseListOrder | UseListOrderBb) {
                continue;
            } else if !in_block {
                self.start_block(None);
            }
            in_block = !instruction.opcode.is_terminator();
            self.instructions.push(instruction);
            if let Some(block) = self.blocks.last_mut() {
                block.instructions.end += 1;
            }
        }

        self.body = Some(open as u32..self.tokens.len().min(position + 1) as u32);
        if position == self.tokens.len() {
            self.error(open, "this `{` is never closed");
        } else if position + 1 < self.tokens.len() {
            self.error(position + 1, "expected a definition or declaration after the function's closing `}`");
        }
    }

    /// The first brace after the parameters; where they are broken, the first brace that ends its line.
    fn body_start(&self) -> Option<usize> {
        let name = self.tokens.iter().position(|token| token.kind == GlobalName).unwrap_or(0);
        let mut depth = 0;
        let after_parameters = (name + 1..self.tokens.len()).find(|&position| {
            depth +=
                i32::from(self.kind(position) == OpenParen) - i32::from(self.kind(position) == CloseParen);
            self.kind(position) == OpenBrace && depth <= 0 && self.kind(position - 1) != Bang
        });
        after_parameters.or_else(|| {
            self.tokens
                .windows(2)
                .position(|pair| pair[0].kind == OpenBrace && pair[1].starts_line(&self.text))
        })
    }

    fn start_block(&mut self, label: Option<Token>) {
        let first = self.instructions.len() as u32;
        self.blocks.push(BlockSpan { label, instructions: first..first });
    }

    #[inline]
    fn instruction(&self, start: usize) -> InstructionSpan {
        let mut position = start;
        if self.kind(position) == LocalName && self.kind(position + 1) == Equals {
            position += 2;
        }
        if self.kind(position).is_tail_marker() {
            position += 1;
        }
        let opcode = self.kind(position);
        // After a half-typed `%x =`, the opcode on the next line is another instruction's.
        let is_own = position == start || opcode.is_opcode() && !self.lacks_value(start, position);
        let end = self.instruction_end(position + usize::from(is_own));
        let opcode = if end > position { opcode } else { End };
        let is_debug = opcode == RecordName || opcode == Call && self.calls_debug_intrinsic(position..end);
        InstructionSpan { tokens: start as u32..end as u32, opcode, is_debug }
    }

    fn lacks_value(&self, start: usize, opcode: usize) -> bool {
        self.kind(start) == LocalName
            && matches!(self.kind(opcode), Ret | Br | Switch | Unreachable | Store)
            && self.tokens[opcode].starts_line(&self.text)
    }

    fn calls_debug_intrinsic(&self, call: Range<usize>) -> bool {
        matches!(&self.tokens[call], [_, result, callee, ..]
            if result.kind == VoidType && callee.text(&self.text).starts_with("@llvm.dbg."))
    }

    #[inline]
    fn instruction_end(&self, operands: usize) -> usize {
        let (mut braces, mut parens) = (0, 0);
        let rest = (operands..).zip(self.tokens.get(operands..).unwrap_or_default());
        for (position, token) in rest.filter(|(_, token)| MAY_END_INSTRUCTION[token.kind as usize]) {
            let starts_next = match token.kind {
                Equals if self.kind(position - 1) == LocalName && position > operands => return position - 1,
                OpenParen | CloseParen => {
                    parens += if token.kind == OpenParen { 1 } else { -1 };
                    false
                }
                OpenBrace | CloseBrace => {
                    braces += if token.kind == OpenBrace { 1 } else { -1 };
                    braces < 0 || position + 1 == self.tokens.len() && token.starts_line(&self.text)
                }
                Label => parens <= 0 || !matches!(self.kind(position - 1), OpenParen | Comma),
                Word => parens <= 0 && token.starts_line(&self.text),
                RecordName | Tail | MustTail | NoTail | UseListOrder | UseListOrderBb => true,
                // As in `nofpclass(nan sub)`.
                Sub if parens > 0 && !token.starts_line(&self.text) => false,
                kind => kind.is_opcode() && !self.is_operand(position),
            };
            if starts_next {
                return position;
            }
        }
        self.tokens.len()
    }

    /// Whether an opcode starts a constant expression, or names the operation of an `atomicrmw`.
    fn is_operand(&self, opcode: usize) -> bool {
        let after_flags = self.tokens[opcode + 1..].iter().find(|token| !token.kind.is_flag());
        after_flags.is_some_and(|token| matches!(token.kind, OpenParen | InRange))
            || matches!(
                self.tokens[..opcode],
                [.., Token { kind: AtomicRmw, .. }]
                    | [.., Token { kind: AtomicRmw, .. }, Token { kind: Volatile, .. }]
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shallow_parse_has_the_tokens_of_its_shortened_text() {
        let places =
            |parse: &Parse| Vec::from_iter(parse.tokens.iter().map(|token| (token.kind, token.range())));
        for (item, shortened) in [
            ("@x = global [2 x i8] [i8 1, i8 2], align 1 ; ]", "@x = global [] [], align 1 ; ]"),
            ("define { i8 } @f({ i8 } %x) #0 {\n  ret void\n}", "define {} @f({} %x) #0 {}"),
            ("declare void @f(ptr byval([4 x i8]), i8)", "declare void @f(ptr byval([]), i8)"),
            ("@x = global [", "@x = global []"),
        ] {
            let shallow = parse_shallow(item);
            assert_eq!((shallow.text(), places(&shallow)), (shortened, places(&parse(shortened))));
        }
    }
}
