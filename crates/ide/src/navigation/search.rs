//! Finds a name across the file. A search for its bytes picks the items that are worth parsing.

use memchr::memmem;
use syntax::{Language, Namespace, TextRange, TextSize, llvm};

use super::resolve::{Key, Occurrence, QualifiedName, Scope, first_definition};
use super::{File, Kind};

/// The name that a request is about. It keeps the occurrences of its item, which nearly every search comes back to.
pub(super) struct Target<'a> {
    file: File<'a>,
    pub occurrence: Occurrence<'a>,
    item: usize,
    in_item: Vec<Occurrence<'a>>,
}

impl<'a> Target<'a> {
    /// The name that the cursor is in or just after.
    pub fn at(file: File<'a>, at: TextSize) -> Option<Target<'a>> {
        file.items_in(TextRange::empty(at)).rev().find_map(|item| {
            let in_item = file.occurrences(item);
            let found =
                in_item.iter().rfind(|each| !each.range.is_empty() && each.range.contains_inclusive(at));
            Some(Target { file, occurrence: found?.clone(), item, in_item })
        })
    }

    pub fn definition_of(&self, name: &QualifiedName<'_>) -> Option<TextRange> {
        match name.scope {
            Scope::Local(item, _) if item == self.item => first_definition(&self.in_item, name),
            _ => self.file.definition_of(name),
        }
    }

    /// The occurrences of its scope in the items that touch `within` and may use its name, in order. For a local,
    /// that covers its whole function.
    pub fn search(self, within: TextRange) -> Vec<Occurrence<'a>> {
        let Target { file, occurrence, item: own, mut in_item } = self;
        let items = &file.items[file.items_in(within)];
        let within = items.iter().map(|item| item.range).reduce(TextRange::cover).unwrap_or_default();
        let offsets = match file.language {
            Language::Llvm => file.llvm_spellings(&occurrence, &file.text[within]),
            Language::Rtl => file.rtl_spellings(&occurrence, &file.text[within]),
        };
        let places = offsets.into_iter().map(|offset| within.start() + TextSize::new(offset as u32));
        let mut items: Vec<_> = places.flat_map(|at| file.items_in(TextRange::empty(at))).collect();
        if let Scope::Local(item, _) = occurrence.name.scope {
            items.push(item);
        }
        items.sort_unstable();
        items.dedup();
        let resolve = |item| if item == own { std::mem::take(&mut in_item) } else { file.occurrences(item) };
        items.into_iter().flat_map(resolve).filter(|each| each.name.scope == occurrence.name.scope).collect()
    }
}

impl File<'_> {
    fn llvm_spellings(self, occurrence: &Occurrence<'_>, text: &str) -> Vec<usize> {
        let sigils: &[u8] = match occurrence.name.scope {
            // Only these reach into another function.
            Scope::Local(..) => return find_all(text, [&b"blockaddress"[..], b"uselistorder_bb"]),
            Scope::File(Namespace::Type) => b"%",
            Scope::File(Namespace::Comdat) => b"$@",
            Scope::File(Namespace::AttributeGroup) => b"#",
            Scope::File(Namespace::Metadata) => b"!",
            Scope::File(_) => b"@",
        };
        let bytes = occurrence.name.key.clone().into_bytes();
        let starts = sigils.iter().flat_map(|&sigil| [[&[sigil], &*bytes].concat(), vec![sigil, b'"']]);
        let mut offsets = find_all(text, starts);
        offsets.retain(|&offset| {
            llvm::tokens(&text[offset..])
                .next()
                .is_some_and(|token| Key::new(token.text(&text[offset..])) == occurrence.name.key)
        });
        offsets
    }

    fn rtl_spellings(self, occurrence: &Occurrence<'_>, text: &str) -> Vec<usize> {
        let key = match occurrence.name.scope {
            Scope::File(_) => occurrence.name.key.clone(),
            // A named argument or a label's address comes with its owner's name.
            Scope::Local(item, _) if matches!(occurrence.kind, Kind::Parameter | Kind::Label) => {
                self.item_key(&self.items[item])
            }
            Scope::Local(..) => return Vec::new(),
        };
        // With an escape, a name may be spelled in any way.
        find_all(text, [&*key.into_bytes(), b"\\"])
    }
}

fn find_all(text: &str, needles: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<usize> {
    let mut offsets = Vec::new();
    needles.into_iter().for_each(|needle| offsets.extend(memmem::find_iter(text.as_bytes(), &needle)));
    offsets
}
