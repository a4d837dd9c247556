//! The text of inline and module-level assembly.

use std::fmt::Write;

use elf::layout::{ItemId, SectionId};

use super::{Listing, line};
use crate::assembler::UNIQUE;

/// Where `%=` starts. It may be a whole label, and must then differ from the numbers that people choose.
pub(super) const FIRST_UNIQUE: usize = 10_000;

impl Listing<'_> {
    /// One text of a function, or with no function the module-level text.
    pub(super) fn text(&mut self, body: Option<ItemId>, index: usize) {
        let texts = &self.layout.texts[&body];
        let (text, symbols) = &texts.all[index];
        let unique = self.next_unique.to_string();
        self.next_unique += usize::from(text.written.contains(UNIQUE));
        let (mut written, mut start) = (String::new(), 0);
        for (&(end, _), &symbol) in text.addresses.iter().zip(symbols) {
            written += &text.written[start..end as usize].replace(UNIQUE, &unique);
            written += &self.names.stand_in(symbol).unwrap_or_else(|| self.names.symbol(symbol).to_string());
            start = end as usize;
        }
        written += &text.written[start..].replace(UNIQUE, &unique);

        let written = written.trim_ascii_end();
        if !texts.are_kept {
            let lines = written.split(['\n', '\r']).map(str::trim_ascii).filter(|each| !each.is_empty());
            lines.for_each(|each| line(&mut self.out, format_args!("! {each}")));
        } else if !written.is_empty() {
            let fragments = &texts.fragments[text.fragments.start as usize..text.fragments.end as usize];
            let own = body.or(fragments.first().copied()).map(|item| self.layout.items[item].section);
            self.prepare_sections(fragments, own);
            let indent = if body.is_none() || written.starts_with(['\n', '\t']) { "" } else { "\t" };
            _ = writeln!(self.out, "{indent}{written}");
            // A macro belongs to its own text.
            text.macros.iter().for_each(|name| line(&mut self.out, format_args!(".purgem {name}")));
        }
    }

    /// Opens and aligns the sections that a text adds to, as the layout did, and then enters the text's own.
    fn prepare_sections(&mut self, fragments: &[ItemId], own: Option<SectionId>) {
        for item in fragments.iter().map(|&fragment| &self.layout.items[fragment]) {
            let end = self.section_ends[item.section];
            if end.is_none_or(|(offset, align)| offset != item.offset || align < item.align) {
                self.enter(item.section);
                self.align(item);
            }
            self.note_end(item);
        }
        own.into_iter().for_each(|section| self.enter(section));
    }

    pub(super) fn module_text(&mut self) {
        if self.layout.texts.contains_key(&None) {
            self.paragraph();
            self.text(None, 0);
            // It may end in any section.
            self.current = None;
        }
    }
}
