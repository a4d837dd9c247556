//! Cuts a file into its top-level items.
//!
//! An item starts on a new line, outside all brackets. Words such as `export fn main` start no statement, so
//! they start an item even inside brackets, and an unclosed one does not swallow the rest of the file.

use super::SyntaxKind::*;
use super::kind::MODIFIERS;
use super::lexer::{Lexer, Token};
use crate::scan::Scan;
use crate::{Item, ItemKind, TextRange, TextSize};

/// The items of a file shorter than 4 GiB, in order.
pub fn outline(text: &str) -> Vec<Item> {
    Items::new(text, 0).collect()
}

pub(crate) struct Items<'a> {
    text: &'a str,
    /// The first token that no item holds yet, and a lexer just past it.
    token: Token,
    lexer: Lexer<'a>,
}

impl<'a> Scan<'a> for Items<'a> {
    fn new(text: &'a str, start: usize) -> Items<'a> {
        let mut lexer = Lexer::at(text, start);
        Items { text, token: lexer.next_token(), lexer }
    }

    fn next_start(&self) -> TextSize {
        self.token.range.start()
    }
}

impl Iterator for Items<'_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        let (text, first) = (self.text, Some(self.token).filter(|token| token.kind != End)?);
        let (kind, name) =
            named_head(text, first, self.lexer.clone()).unwrap_or_else(|| other_head(text, first));
        // Counted apart, so that a stray `)` does not end a function.
        let (mut braces, mut brackets) = (0_u32, 0_u32);
        loop {
            let last = std::mem::replace(&mut self.token, self.lexer.next_token());
            match last.kind {
                OpenBrace => braces += 1,
                CloseBrace => braces = braces.saturating_sub(1),
                OpenParen | OpenBracket => brackets += 1,
                CloseParen | CloseBracket => brackets = brackets.saturating_sub(1),
                _ => {}
            }
            let is_complete = braces + brackets == 0 && !matches!(last.kind, Equals | Comma | Arrow | Sign);
            let next = self.token;
            let starts_item = || {
                is_complete && !continues(text, next) || named_head(text, next, self.lexer.clone()).is_some()
            };
            if next.kind == End || next.starts_line && starts_item() {
                return Some(Item { kind, range: first.range.cover(last.range), name });
            }
        }
    }
}

/// Whether a line that starts with this token belongs to the header above it.
fn continues(text: &str, token: Token) -> bool {
    let is_indented = || text[..token.range.start().into()].ends_with([' ', '\t']);
    matches!(token.kind, OpenBrace | Equals | Arrow) || token.kind == AnnotationName && is_indented()
}

fn named_head(text: &str, mut token: Token, mut lexer: Lexer) -> Option<(ItemKind, TextRange)> {
    let (mut is_extern, mut is_alias) = (false, false);
    while MODIFIERS.contains(&&text[token.range]) {
        is_extern |= &text[token.range] == "extern";
        is_alias |= &text[token.range] == "alias";
        token = Some(lexer.next_token()).filter(|next| !next.starts_line)?;
    }
    let kind = match &text[token.range] {
        "fn" | "data" if is_extern => ItemKind::Declaration,
        "fn" if !is_alias => ItemKind::Function,
        "fn" | "data" => ItemKind::Variable,
        "operator" => ItemKind::Operator,
        "region" => ItemKind::Region,
        _ => return None,
    };
    let name = lexer.next_token();
    (matches!(name.kind, Word | Quoted) && !name.starts_line).then_some((kind, name.range))
}

fn other_head(text: &str, token: Token) -> (ItemKind, TextRange) {
    let kind = match &text[token.range] {
        _ if token.kind == AnnotationName => return (ItemKind::Annotation, token.range),
        "target" => ItemKind::Triple,
        "source" => ItemKind::SourceFile,
        "asm" => ItemKind::Assembly,
        "constructors" | "destructors" | "retain" => ItemKind::Variable,
        _ => ItemKind::Unknown,
    };
    (kind, TextRange::empty(token.range.start()))
}
