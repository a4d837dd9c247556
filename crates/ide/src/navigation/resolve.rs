//! Name resolution: which definition each name in an item refers to.
//!
//! The item's view says where a name is to be looked up. A local is looked up among the definitions in the same
//! tree, and anything else in the outline, so resolving one item parses no other.

use rustc_hash::FxHashMap;
use syntax::view::{self, Meaning};
pub(super) use syntax::view::{Form, Key, Space};
use syntax::{Item, Language, Namespace, TextRange};

use super::{File, Kind, Role};

/// A definition or a use, resolved.
#[derive(Clone, Debug)]
pub(super) struct Occurrence<'a> {
    pub name: QualifiedName<'a>,
    /// With any sigil and quotes, but without a label's colon. Empty where a number is only implied.
    pub range: TextRange,
    pub role: Role,
    /// That of its definition, if the same item has it. Otherwise what its place suggests.
    pub kind: Kind,
    pub form: Form,
}

/// Two occurrences refer to the same thing if these are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct QualifiedName<'a> {
    pub scope: Scope,
    pub key: Key<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    File(Namespace),
    /// Of the item at this position in the outline.
    Local(usize, Space),
}

impl<'a> File<'a> {
    pub(super) fn parse(self, item: usize) -> view::Item<'a> {
        view::Item::parse(self.language, self.text, self.items[item])
    }

    /// In the order of the text.
    pub(super) fn occurrences(self, item: usize) -> Vec<Occurrence<'a>> {
        self.resolve(item, &self.parse(item))
    }

    /// The occurrences of an item that is parsed already.
    pub(super) fn resolve(self, item: usize, tree: &view::Item<'a>) -> Vec<Occurrence<'a>> {
        let names = tree.names();
        let qualify = |name: &view::Name<'a>, meaning: Meaning| {
            Some(QualifiedName { scope: self.scope(item, meaning.scope)?, key: name.key.clone() })
        };
        let mut definitions = FxHashMap::default();
        for name in names.iter().filter(|name| name.role == Role::Definition) {
            definitions.entry(qualify(name, name.meaning)).or_insert(name);
        }

        let resolve = |name: &view::Name<'a>| {
            let is_defined = |meaning: Meaning| match meaning.scope {
                view::Scope::File(namespace) => self.find(namespace, &name.key).is_some(),
                _ => definitions.contains_key(&qualify(name, meaning)),
            };
            let meaning = name.fallback.filter(|&other| is_defined(other) && !is_defined(name.meaning));
            let meaning = meaning.unwrap_or(name.meaning);
            let is_operator = (meaning.kind, name.role) == (Kind::Global(Namespace::Operator), Role::Read);
            if name.is_guess && !is_defined(meaning)
                || is_operator && lower::rtl_text::is_built_in(&self.text[name.range])
            {
                return None;
            }
            let qualified = qualify(name, meaning);
            let first = definitions.get(&qualified);
            // A cell's type may be written again.
            let is_repeated =
                self.language == Language::Rtl && first.is_some_and(|first| first.range != name.range);
            let role = if name.role == Role::Definition && is_repeated { Role::Write } else { name.role };
            let kind = first.map_or(meaning.kind, |first| first.meaning.kind);
            Some(Occurrence { name: qualified?, range: name.range, role, kind, form: name.form })
        };
        names.iter().filter_map(resolve).collect()
    }

    fn scope(self, item: usize, written: view::Scope) -> Option<Scope> {
        Some(match written {
            view::Scope::File(namespace) => Scope::File(namespace),
            view::Scope::Local(space) => Scope::Local(item, space),
            view::Scope::Qualified { namespace, owner, space } => {
                Scope::Local(self.find(namespace, &view::key(self.language, &self.text[owner]))?, space)
            }
        })
    }

    /// The items that have a name in a namespace, with their positions.
    pub(super) fn items_of(self, namespace: Namespace) -> impl Iterator<Item = (usize, &'a Item)> {
        let items = self.items.iter().enumerate();
        items.filter(move |(_, item)| item.kind.namespace() == Some(namespace) && !item.name.is_empty())
    }

    /// The position of the first item with this name.
    pub(super) fn find(self, namespace: Namespace, key: &Key<'_>) -> Option<usize> {
        self.items_of(namespace).find(|(_, item)| self.item_key(item) == *key).map(|(position, _)| position)
    }

    /// Of an item that has a name.
    pub(super) fn item_key(self, item: &Item) -> Key<'a> {
        view::key(self.language, &self.text[item.name])
    }

    pub(super) fn definition_of(self, name: &QualifiedName<'_>) -> Option<TextRange> {
        match name.scope {
            Scope::File(namespace) => Some(self.items[self.find(namespace, &name.key)?].name),
            Scope::Local(item, _) => first_definition(&self.occurrences(item), name),
        }
    }
}

pub(super) fn first_definition(among: &[Occurrence<'_>], name: &QualifiedName<'_>) -> Option<TextRange> {
    among.iter().find(|each| each.role == Role::Definition && each.name == *name).map(|each| each.range)
}
