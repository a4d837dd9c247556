//! Cuts a file into its top-level items, without looking inside their brackets.
//!
//! An item runs from its first token to the last one before the next item, so comments between items belong
//! to none. The scan carries no state from one item to the next, and so it can restart at any of them.

use super::SyntaxKind::*;
use super::lexer::{Lexer, Token};
use super::skip;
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

impl Iterator for Items<'_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        if self.token.kind == End {
            return None;
        }
        let start = self.token.range().start();
        let kind = self.kind_starting_here().unwrap_or(ItemKind::Unknown);
        let name_kind = match kind {
            ItemKind::Function | ItemKind::Declaration => GlobalName,
            ItemKind::AttributeGroup => GroupName,
            _ if kind.namespace().is_some() => self.token.kind,
            _ => End,
        };
        let mut name = TextRange::empty(start);
        loop {
            if name.is_empty() && self.token.kind == name_kind {
                name = self.token.range();
            }
            let end = self.advance();
            let strays = kind != ItemKind::Unknown && self.at_unindented_word();
            if self.token.kind == End || strays || self.kind_starting_here().is_some() {
                return Some(Item { kind, range: TextRange::new(start, end), name });
            }
        }
    }
}

impl<'a> Scan<'a> for Items<'a> {
    fn new(text: &'a str, start: usize) -> Items<'a> {
        let mut lexer = Lexer::new(text, start);
        Items { text, token: lexer.next_token(), lexer }
    }

    fn next_start(&self) -> TextSize {
        self.token.range().start()
    }
}

impl Items<'_> {
    /// Passes a token, or the whole group that it opens, and tells where that ends.
    fn advance(&mut self) -> TextSize {
        let (bytes, start) = (self.text.as_bytes(), self.token.start as usize);
        let end = match self.token.kind {
            OpenParen | OpenBracket | OpenBrace => skip::group_end(bytes, start),
            UnclosedString => {
                let quote = start + usize::from(bytes[start] != b'"');
                skip::string_end(bytes, quote).unwrap_or_else(|next_item| next_item)
            }
            _ => self.token.end as usize,
        };
        *self = Items::new(self.text, end);
        TextSize::of(&self.text[..bytes[..end].trim_ascii_end().len()])
    }

    /// A half-typed `define` must not spoil the item before it.
    fn at_unindented_word(&self) -> bool {
        self.token.kind == Word && self.text[..self.token.start as usize].ends_with('\n')
    }

    fn kind_starting_here(&self) -> Option<ItemKind> {
        let mut lexer = self.lexer.clone();
        let mut ahead = || lexer.next_token().kind;
        Some(match self.token.kind {
            Define if ahead() == AvailableExternally => ItemKind::Declaration,
            Define => ItemKind::Function,
            Declare => ItemKind::Declaration,
            Attributes => ItemKind::AttributeGroup,
            SourceFilename => ItemKind::SourceFile,
            Module => ItemKind::Assembly,
            Target => match ahead() {
                Triple => ItemKind::Triple,
                DataLayout => ItemKind::DataLayout,
                _ => return None,
            },
            UseListOrder | UseListOrderBb => ItemKind::Ignored,
            SummaryName if ahead() == Equals => ItemKind::Ignored,
            GlobalName if ahead() == Equals => ItemKind::Variable,
            ComdatName if ahead() == Equals => ItemKind::Comdat,
            LocalName if ahead() == Equals && ahead() == Type => ItemKind::Type,
            MetadataName if ahead() == Equals => match ahead() {
                MetadataName => ItemKind::DebugInfo,
                Distinct if ahead() == MetadataName => ItemKind::DebugInfo,
                _ => ItemKind::Metadata,
            },
            _ => return None,
        })
    }
}
