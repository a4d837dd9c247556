//! The names that one item writes, and what each refers to.

mod llvm;
mod rtl;

pub(super) use syntax::llvm::Name as Key;
use syntax::{Item, Language, Namespace, TextRange, TextSize};

pub(super) use self::rtl::{is_built_in, rtl_mentions};
use super::{File, Kind, Role};

#[derive(Clone, Debug)]
pub(super) struct Mention<'a> {
    pub name: Name<'a>,
    /// With any sigil and quotes, but without a label's colon. Empty where a number is only implied.
    pub range: TextRange,
    pub role: Role,
    /// A local's is that of its definition. Any other is what its place suggests.
    pub kind: Kind,
    pub form: Form,
}

/// Two mentions refer to the same thing if their names are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name<'a> {
    pub scope: Scope,
    pub key: Key<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    File(Namespace),
    /// Of the item at this position in the outline.
    Local(usize, Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    /// In LLVM IR, labels too.
    Value,
    Label,
    Landing,
    ControlDependence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Sigil(char),
    Bare,
    /// An LLVM value or block that takes the next number, or a `comdat` that takes its symbol's name.
    Implied,
}

impl<'a> File<'a> {
    /// In the order of the text.
    pub(super) fn mentions(self, item: usize) -> Vec<Mention<'a>> {
        match self.language {
            Language::Llvm => llvm::mentions(self, item),
            Language::Rtl => {
                rtl_mentions(self, item, &syntax::rtl::parse(&self.text[self.items[item].range]).syntax())
            }
        }
    }

    /// The name that the cursor is in or just after.
    pub(super) fn mention_at(self, at: TextSize) -> Option<Mention<'a>> {
        let mentions = self.items_in(TextRange::empty(at)).flat_map(|item| self.mentions(item));
        mentions.rev().find(|mention| !mention.range.is_empty() && mention.range.contains_inclusive(at))
    }

    /// Of an item that has a name.
    pub(super) fn item_key(self, item: &Item) -> Key<'a> {
        self.key(item.name)
    }

    fn key(self, token: TextRange) -> Key<'a> {
        match self.language {
            Language::Llvm => Key::new(&self.text[token]),
            Language::Rtl => Key::Text(syntax::rtl::key(&self.text[token])),
        }
    }
}

/// Gives each use of a local the kind of its first definition.
fn spread_kinds(mentions: &mut [Mention<'_>]) {
    let mut kinds = rustc_hash::FxHashMap::default();
    for mention in mentions.iter().filter(|mention| mention.role == Role::Definition) {
        kinds.entry(mention.name.clone()).or_insert(mention.kind);
    }
    for mention in mentions {
        mention.kind = kinds.get(&mention.name).copied().unwrap_or(mention.kind);
    }
}
