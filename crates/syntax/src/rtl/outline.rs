//! Cuts a file into its top-level items.
//!
//! An item starts on a new line, outside all brackets. Words such as `export fn main` start no statement, so
//! they start an item even inside brackets, and an unclosed one does not swallow the rest of the file.

use super::SyntaxKind::*;
use super::kind::MODIFIERS;
use super::lexer::{Lexer, Token};
use crate::{Item, ItemKind, TextRange};

/// The items of a file shorter than 4 GiB, in order.
pub fn outline(text: &str) -> Vec<Item> {
    let (mut items, mut lexer) = (Vec::<Item>::new(), Lexer::new(text));
    let (mut depth, mut previous) = (0_u32, End);
    loop {
        let token = lexer.next_token();
        if token.kind == End {
            return items;
        }
        let named = token.starts_line.then(|| named_head(text, token, lexer.clone())).flatten();
        let starts_item = token.starts_line
            && !matches!(previous, Equals | Comma | Arrow | Sign)
            && depth == 0
            && !continues(text, token);
        match items.last_mut().filter(|_| named.is_none() && !starts_item) {
            Some(item) => item.range = item.range.cover(token.range),
            None => {
                let (kind, name) = named.unwrap_or_else(|| other_head(text, token));
                items.push(Item { kind, range: token.range, name });
                depth = 0;
            }
        }
        match token.kind {
            OpenParen | OpenBracket | OpenBrace => depth += 1,
            CloseParen | CloseBracket | CloseBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = token.kind;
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
