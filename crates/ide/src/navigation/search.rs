//! Finds a name across the file. A search for its bytes picks the items that are worth parsing.

use memchr::memmem;
use syntax::{Item, Language, Namespace, TextRange, TextSize, llvm};

use super::mentions::{Key, Mention, Name, Scope};
use super::{File, Kind, Role};

impl<'a> File<'a> {
    /// The items that have a name in a namespace, with their positions.
    pub(super) fn items_of(self, namespace: Namespace) -> impl Iterator<Item = (usize, &'a Item)> {
        let items = self.items.iter().enumerate();
        items.filter(move |(_, item)| item.kind.namespace() == Some(namespace) && !item.name.is_empty())
    }

    /// The position of the first item with this name.
    pub(super) fn find(self, namespace: Namespace, key: &Key<'_>) -> Option<usize> {
        self.items_of(namespace).find(|(_, item)| self.item_key(item) == *key).map(|(position, _)| position)
    }

    pub(super) fn definition_of(self, name: &Name<'_>) -> Option<Mention<'a>> {
        let item = match name.scope {
            Scope::File(namespace) => self.find(namespace, &name.key)?,
            Scope::Local(item, _) => item,
        };
        self.mentions(item).into_iter().find(|each| each.role == Role::Definition && each.name == *name)
    }

    /// The mentions of the same name in the items that touch `within`, in order.
    pub(super) fn namesakes(self, mention: &Mention<'_>, within: TextRange) -> Vec<Mention<'a>> {
        let mut mentions = self.mentions_near(mention, within);
        mentions.retain(|other| other.name == mention.name);
        mentions
    }

    /// All mentions in the items that may refer to this one's name. For a local, that covers its whole scope.
    pub(super) fn mentions_near(self, mention: &Mention<'_>, within: TextRange) -> Vec<Mention<'a>> {
        let items = &self.items[self.items_in(within)];
        let within = items.iter().map(|item| item.range).reduce(TextRange::cover).unwrap_or_default();
        let offsets = match self.language {
            Language::Llvm => self.llvm_spellings(mention, &self.text[within]),
            Language::Rtl => self.rtl_spellings(mention, &self.text[within]),
        };
        let places = offsets.into_iter().map(|offset| within.start() + TextSize::new(offset as u32));
        let mut items: Vec<_> = places.flat_map(|at| self.items_in(TextRange::empty(at))).collect();
        if let Scope::Local(item, _) = mention.name.scope {
            items.push(item);
        }
        items.sort_unstable();
        items.dedup();
        let in_scope =
            |item| self.mentions(item).into_iter().filter(|each| each.name.scope == mention.name.scope);
        items.into_iter().flat_map(in_scope).collect()
    }

    fn llvm_spellings(self, mention: &Mention<'_>, text: &str) -> Vec<usize> {
        let sigils: &[u8] = match mention.name.scope {
            // Only these reach into another function.
            Scope::Local(..) => return occurrences(text, [&b"blockaddress"[..], b"uselistorder_bb"]),
            Scope::File(Namespace::Type) => b"%",
            Scope::File(Namespace::Comdat) => b"$@",
            Scope::File(Namespace::AttributeGroup) => b"#",
            Scope::File(Namespace::Metadata) => b"!",
            Scope::File(_) => b"@",
        };
        let bytes = mention.name.key.clone().into_bytes();
        let starts = sigils.iter().flat_map(|&sigil| [[&[sigil], &*bytes].concat(), vec![sigil, b'"']]);
        let mut offsets = occurrences(text, starts);
        offsets.retain(|&offset| {
            llvm::tokens(&text[offset..])
                .next()
                .is_some_and(|token| Key::new(token.text(&text[offset..])) == mention.name.key)
        });
        offsets
    }

    fn rtl_spellings(self, mention: &Mention<'_>, text: &str) -> Vec<usize> {
        let key = match mention.name.scope {
            Scope::File(_) => mention.name.key.clone(),
            // A named argument or a label's address comes with its owner's name.
            Scope::Local(item, _) if matches!(mention.kind, Kind::Parameter | Kind::Label) => {
                self.item_key(&self.items[item])
            }
            Scope::Local(..) => return Vec::new(),
        };
        // With an escape, a name may be spelled in any way.
        occurrences(text, [&*key.into_bytes(), b"\\"])
    }
}

fn occurrences(text: &str, needles: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<usize> {
    let mut offsets = Vec::new();
    needles.into_iter().for_each(|needle| offsets.extend(memmem::find_iter(text.as_bytes(), &needle)));
    offsets
}
