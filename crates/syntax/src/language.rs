//! What can be asked of a file in either language.

use std::borrow::Cow;
use std::ops::Range;

use crate::scan::{rescan, scan_after, scan_part};
use crate::{Item, TextRange, TextSize, llvm, rtl};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    #[default]
    Llvm,
    Rtl,
}

impl Language {
    /// The items of a file shorter than 4 GiB, in order.
    pub fn outline(self, text: &str) -> Vec<Item> {
        match self {
            Language::Llvm => llvm::outline(text),
            Language::Rtl => rtl::outline(text),
        }
    }

    /// The same, given another version of the text and its items. It is faster the more the two have in common.
    pub fn outline_after(self, old: &str, items: &[Item], text: &str) -> Vec<Item> {
        match self {
            Language::Llvm => scan_after::<llvm::Items>(old, items, text),
            Language::Rtl => scan_after::<rtl::Items>(old, items, text),
        }
    }

    /// The items from one that starts the range, if the range ends where another starts or the text ends.
    pub fn outline_part(self, text: &str, range: Range<usize>) -> Option<Vec<Item>> {
        match self {
            Language::Llvm => scan_part::<llvm::Items>(text, range),
            Language::Rtl => scan_part::<rtl::Items>(text, range),
        }
    }

    /// Brings `items` up to date after the range `deleted` gave way to `inserted` bytes, which made `text`.
    /// It scans only the items around the edit, and gives their new positions.
    pub fn reoutline(
        self,
        items: &mut Vec<Item>,
        text: &str,
        deleted: TextRange,
        inserted: TextSize,
    ) -> Range<usize> {
        match self {
            Language::Llvm => rescan::<llvm::Items>(items, text, deleted, inserted),
            Language::Rtl => rescan::<rtl::Items>(items, text, deleted, inserted),
        }
    }

    /// An item's name within its [namespace](crate::Namespace); empty if it has none. `text` is the whole file.
    pub fn key<'a>(self, item: &Item, text: &'a str) -> Cow<'a, [u8]> {
        match self {
            _ if item.name.is_empty() => Cow::default(),
            Language::Llvm => llvm::key(&text[item.name]),
            Language::Rtl => rtl::key(&text[item.name]),
        }
    }

    /// Where in a string token the byte at `offset` of its value is written.
    pub fn escaped_offset(self, token: &str, offset: usize) -> usize {
        match self {
            Language::Llvm => llvm::escaped_offset(token, offset),
            Language::Rtl => rtl::escaped_offset(token, offset),
        }
    }
}
