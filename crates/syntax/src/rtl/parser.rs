//! Builds one item's tree, whatever its text.
//!
//! A rule gives up at the first token that it cannot take, closing its nodes on the way out. The statement or
//! item around it then passes over the rest of the line, so each costs at most one diagnostic.

mod expressions;
mod items;
mod statements;

use std::mem;

use rowan::{Checkpoint, GreenNode, GreenNodeBuilder, Language};

use super::SyntaxKind::{self, *};
use super::lexer::{Lexer, Token, trivia};
use super::{RESERVED, Rtl, SyntaxNode};
use crate::{Diagnostic, TextRange, TextSize};

/// Blocks within blocks, and operators within operators.
const MAX_NESTING: u32 = 256;

pub fn parse(item: &str) -> Parse {
    Parser::new(item, true).finish()
}

/// Stops before a body or a value, so the tree holds only what other items may depend on.
pub fn parse_head(item: &str) -> Parse {
    Parser::new(item, false).finish()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parse {
    green: GreenNode,
    errors: Vec<Diagnostic>,
}

impl Parse {
    pub fn syntax(&self) -> SyntaxNode {
        SyntaxNode::new_root(self.green.clone())
    }

    pub fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }
}

type Parsed<T = ()> = Result<T, Box<Diagnostic>>;

struct Parser<'a> {
    text: &'a str,
    /// The first token that is not in the tree, and a lexer just past it.
    token: Token,
    lexer: Lexer<'a>,
    /// Where the last token ended, and how much text the tree holds.
    last_end: TextSize,
    written: TextSize,
    green: GreenNodeBuilder<'static>,
    errors: Vec<Diagnostic>,
    /// Inside brackets, a line break ends nothing.
    in_brackets: bool,
    depth: u32,
    reads_body: bool,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, reads_body: bool) -> Parser<'a> {
        let mut lexer = Lexer::new(text);
        Parser {
            text,
            token: lexer.next_token(),
            lexer,
            last_end: TextSize::new(0),
            written: TextSize::new(0),
            green: GreenNodeBuilder::new(),
            errors: Vec::new(),
            in_brackets: false,
            depth: 0,
            reads_body,
        }
    }

    fn finish(mut self) -> Parse {
        self.green.start_node(Rtl::kind_to_raw(Item));
        let outcome = self.item();
        let ends_here = !self.reads_body || self.at(End);
        let outcome = outcome.and_then(|()| self.require(ends_here, "the end of the item"));
        if let Err(fault) = outcome {
            self.errors.push(*fault);
        }
        if self.reads_body && !self.at(End) {
            self.skip(|_| true);
        }
        self.write_trivia();
        self.green.finish_node();
        Parse { green: self.green.finish(), errors: self.errors }
    }

    fn word(&self) -> &'a str {
        &self.text[self.token.range]
    }

    fn at(&self, kind: SyntaxKind) -> bool {
        self.token.kind == kind
    }

    /// Whether the token belongs to what came before it.
    fn continues(&self) -> bool {
        self.in_brackets || !self.token.starts_line
    }

    fn continues_with(&self, kind: SyntaxKind) -> bool {
        self.at(kind) && self.continues()
    }

    fn ahead(&self, count: usize) -> Token {
        let mut lexer = self.lexer.clone();
        (0..count).fold(self.token, |_, _| lexer.next_token())
    }

    fn write_trivia(&mut self) {
        let mut gap = &self.text[TextRange::new(self.written, self.token.range.start())];
        while let Some((kind, length)) = trivia(gap) {
            self.green.token(Rtl::kind_to_raw(kind), &gap[..length]);
            gap = &gap[length..];
        }
        self.written = self.token.range.start();
    }

    fn bump_as(&mut self, kind: SyntaxKind) {
        self.write_trivia();
        self.green.token(Rtl::kind_to_raw(kind), self.word());
        (self.last_end, self.written) = (self.token.range.end(), self.token.range.end());
        self.token = self.lexer.next_token();
    }

    fn bump(&mut self) {
        self.bump_as(self.token.kind);
    }

    fn eat(&mut self, kind: SyntaxKind) -> bool {
        self.continues_with(kind).then(|| self.bump()).is_some()
    }

    fn eat_keyword(&mut self, word: &str) -> bool {
        (self.word() == word && self.continues()).then(|| self.bump_as(Keyword)).is_some()
    }

    fn expect(&mut self, kind: SyntaxKind) -> Parsed {
        let found = self.eat(kind);
        self.require(found, kind.description())
    }

    fn expect_keyword(&mut self, word: &str) -> Parsed {
        if self.eat_keyword(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    fn require(&self, holds: bool, what: &str) -> Parsed {
        if holds { Ok(()) } else { Err(self.expected(what)) }
    }

    #[cold]
    fn expected(&self, what: &str) -> Box<Diagnostic> {
        let is_first = self.last_end == TextSize::new(0);
        let (range, found) = match self.token.kind {
            End => (TextRange::empty(self.last_end), End.description().into()),
            _ if self.token.starts_line && !is_first && !self.in_brackets => {
                (TextRange::empty(self.last_end), "the end of the line".into())
            }
            Quoted | UnclosedString => (self.token.range, self.token.kind.description().into()),
            _ => (self.token.range, format!("`{}`", self.word().escape_debug())),
        };
        Box::new(Diagnostic::new(range, format!("expected {what}, found {found}")))
    }

    #[cold]
    fn fault(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::new(self.token.range, message))
    }

    fn checkpoint(&mut self) -> Checkpoint {
        self.write_trivia();
        self.green.checkpoint()
    }

    fn node<T>(&mut self, kind: SyntaxKind, contents: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.checkpoint();
        self.node_from(start, kind, contents)
    }

    fn node_from<T>(&mut self, start: Checkpoint, kind: SyntaxKind, rest: impl FnOnce(&mut Self) -> T) -> T {
        self.green.start_node_at(start, Rtl::kind_to_raw(kind));
        let outcome = rest(self);
        self.green.finish_node();
        outcome
    }

    /// A node that holds just the current token.
    fn leaf(&mut self, kind: SyntaxKind) {
        self.node(kind, Self::bump);
    }

    fn local_name(&mut self, kind: SyntaxKind, what: &str) -> Parsed {
        self.require(self.continues_with(Word), what)?;
        self.unreserved(kind)
    }

    fn unreserved(&mut self, kind: SyntaxKind) -> Parsed {
        if RESERVED.contains(&self.word()) {
            return Err(self.fault(format!("`{}` is a keyword, so it cannot be a name here", self.word())));
        }
        self.leaf(kind);
        Ok(())
    }

    /// The linker's names may be keywords, and any bytes in quotes.
    fn symbol_name(&mut self, kind: SyntaxKind) -> Parsed {
        self.require(self.continues_with(Word) || self.continues_with(Quoted), "a name")?;
        self.leaf(kind);
        Ok(())
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.within_limit(0)?;
        self.depth += 1;
        let outcome = rule(self);
        self.depth -= 1;
        outcome
    }

    fn within_limit(&self, height: u32) -> Parsed {
        if self.depth + height < MAX_NESTING {
            return Ok(());
        }
        Err(self.fault(format!("blocks and operators may nest at most {MAX_NESTING} deep")))
    }

    fn bracketed<T>(
        &mut self,
        [open, close]: [SyntaxKind; 2],
        contents: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let opening = self.token.range;
        self.expect(open)?;
        let outside = mem::replace(&mut self.in_brackets, true);
        let outcome = contents(self).and_then(|value| {
            self.expect(close).map_err(|fault| fault.with_related(opening, "opened here"))?;
            Ok(value)
        });
        self.in_brackets = outside;
        outcome
    }

    /// One element or more. A line may break after a comma.
    fn commas(&mut self, mut element: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        element(self)?;
        while self.eat(Comma) {
            self.join_lines();
            element(self)?;
        }
        Ok(())
    }

    /// Any number of elements up to a closing bracket or a semicolon, with perhaps a last comma.
    fn list(&mut self, mut element: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        while !matches!(self.token.kind, CloseParen | CloseBracket | CloseBrace | Semicolon) {
            element(self)?;
            if !self.eat(Comma) {
                break;
            }
        }
        Ok(())
    }

    fn join_lines(&mut self) {
        self.token.starts_line = self.at(End);
    }

    fn skip(&mut self, mut passes: impl FnMut(&Token) -> bool) {
        self.node(Error, |parser| {
            while !parser.at(End) && passes(&parser.token) {
                parser.bump();
            }
        });
    }
}

const PARENS: [SyntaxKind; 2] = [OpenParen, CloseParen];
const BRACKETS: [SyntaxKind; 2] = [OpenBracket, CloseBracket];
const BRACES: [SyntaxKind; 2] = [OpenBrace, CloseBrace];
