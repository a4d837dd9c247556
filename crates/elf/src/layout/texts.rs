//! Which assembly text a listing repeats, and which parts of the layout it thereby leaves to the assembler.
//!
//! Each statement was assembled alone, and its fragments were placed after its function. GNU as reads it in
//! the middle of the unit. Where that would give another object, the listing has the assembled result instead.
//! The choice is made for a whole function, so that its fragments keep their order.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::functions::Scope;
use super::{Builder, Definition, ItemId, Section, SymbolId};
use crate::assembly::{Directives, Reading, SymbolDirective, Text};
use crate::section::GROUP;
use crate::{Code, cfi};

static NO_DIRECTIVES: LazyLock<Directives> = LazyLock::new(Directives::default);

/// The texts of one function, or of module-level assembly.
#[derive(Debug)]
pub struct Texts<'a> {
    /// Each with the symbols for its addresses.
    pub all: Vec<(&'a Text, Vec<SymbolId>)>,
    /// If not, they can be shown only as comments.
    pub are_kept: bool,
    /// The items that they make in other sections, if they are kept.
    pub fragments: Vec<ItemId>,
}

impl<'a> Builder<'a> {
    pub(super) fn keep_texts(&mut self) {
        let (mut versions, mut identities) = (FxHashSet::default(), FxHashSet::default());
        for scope in std::mem::take(&mut self.scopes) {
            let directives = scope.code.directives.as_deref().unwrap_or(&NO_DIRECTIVES);
            let fragments = (0..directives.fragments.len()).map(|index| scope.first_fragment + index);
            let mut fragments: Vec<_> = fragments.collect();
            let are_kept = scope.code.has_unread_text() || self.reads_alike(&scope, directives, &fragments);
            if are_kept {
                self.leave_to_text(&scope, directives, &fragments);
                identities.extend(directives.identities.iter().map(Vec::as_slice));
                versions.extend(directives.symbols.iter().filter_map(|(_, directive)| match directive {
                    SymbolDirective::Version(name) => Some(&scope.code.names[*name]),
                    _ => None,
                }));
            } else {
                fragments.clear();
            }
            let all = scope.code.texts.iter().map(|text| (text, self.addresses(&scope, text))).collect();
            let body = scope.function.map(|(_, body)| body);
            self.layout.texts.insert(body, Texts { all, are_kept, fragments });
        }
        self.layout.versions.retain(|(_, name)| !versions.contains(name));
        self.layout.identities.retain(|string| !identities.contains(string));
    }

    fn addresses(&mut self, scope: &Scope<'a>, text: &Text) -> Vec<SymbolId> {
        let symbols: Vec<_> = text.addresses.iter().map(|&(_, target)| self.target(scope, target)).collect();
        for &symbol in &symbols {
            self.layout.symbols[symbol].used |= text.reading == Reading::Unread;
        }
        symbols
    }

    fn reads_alike(&self, scope: &Scope, directives: &Directives, fragments: &[ItemId]) -> bool {
        let (layout, code) = (&self.layout, scope.code);
        // GNU as refuses a request that differs from what the section's other contents have made it.
        let requests_fit = directives.fragments.iter().zip(fragments).all(|(fragment, &item)| {
            let section = &layout.sections[layout.items[item].section];
            let flags =
                fragment.section.as_ref().and_then(|request| request.flags).filter(|&flags| flags != 0);
            flags.is_none_or(|flags| {
                (Section::named(section.name.clone(), flags).flags ^ section.flags) & !GROUP == 0
            })
        });
        if !requests_fit || code.texts.iter().any(|text| text.reading == Reading::Divergent) {
            return false;
        }
        let Some((_, body)) = scope.function else { return true };

        let own = &layout.sections[layout.items[body].section];
        let is_in_text = own.key() == Section::named(rtl::unit::Name::new(".text"), 0).key();
        // The function and its tables were placed before the fragments, but are listed after their text.
        let earlier = &layout.items[body..scope.first_fragment];
        let overtakes =
            |&fragment: &ItemId| earlier.iter().any(|item| item.section == layout.items[fragment].section);
        (is_in_text || code.texts.iter().all(|text| !text.returns_to_text))
            && (code.has_unwind_table || directives.cfi.is_empty())
            && code.calls.is_empty()
            && !fragments.iter().any(overtakes)
            && !self.shares_number(code)
    }

    /// Whether the code names a number that some text uses without defining it. What GNU as makes of that use
    /// depends on whether it has met the definition yet.
    fn shares_number(&self, code: &Code) -> bool {
        code.names.iter().filter_map(|name| self.symbols.get(name)).any(|&symbol| {
            let root = &self.layout.symbols[self.layout.root_of(symbol).0];
            self.layout.symbols[symbol].is_in_fixup && matches!(root.definition, Definition::Absolute(_))
        })
    }

    fn leave_to_text(&mut self, scope: &Scope, directives: &Directives, fragments: &[ItemId]) {
        let (layout, code) = (&mut self.layout, scope.code);
        fragments.iter().for_each(|&item| layout.items[item].is_made_by_text = true);
        for &symbol in code.names.iter().filter_map(|name| self.symbols.get(name)) {
            layout.symbols[symbol].is_named_by_text = true;
        }
        for (name, directive) in &directives.symbols {
            use SymbolDirective::{Absolute, Common, Define};
            let symbol = &mut layout.symbols[self.symbols[&code.names[*name]]];
            symbol.is_defined_by_text |= matches!(directive, Define { .. } | Absolute(_) | Common { .. });
        }
        if let Some((_, body)) = scope.function
            && let Ok(index) = layout.unwinds.binary_search_by_key(&body, |unwind| unwind.item)
        {
            layout.unwinds[index].procedure.cfi = cfi::instructions(&code.frame_rows);
        }
    }
}
