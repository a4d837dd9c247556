//! What one item may know of the others. Each fact is a query on the one item that states it, so an edit that
//! leaves the fact equal, such as one to a callee's body, goes no further. The facts that many functions read are
//! hashed there, once, and not for each function in the cache.

mod reads;
mod target;
mod text;

use std::cell::RefCell;

use lower::{
    AttributeGroup, ComdatInfo, EndlessTypes, Metadata, ModuleFlags, NamedType, SymbolInfo, TypeDefinition,
};
use rtl::unit::Name;
use rtl::{AliasPath, Align, Platform, SymbolFacts};
use syntax::{ItemKind, Namespace};

use self::reads::Reads;
pub(crate) use self::reads::{BodyDigest, Question, Read};
pub(crate) use self::target::{
    Liberties, code_model, file_target, is_for_size, is_optimized, known_target, language, liberties,
    object_options,
};
use crate::hashed::Hashed;
use crate::input::{Item, Space, find, find_all};
use crate::{Db, Language};

pub(crate) struct Module<'db> {
    db: &'db dyn Db,
    platform: Platform,
    is_pic: bool,
    is_optimized: bool,
    reads: Option<RefCell<Reads>>,
}

impl<'db> Module<'db> {
    fn new(db: &'db dyn Db, platform: Platform, is_pic: bool) -> Module<'db> {
        Module { db, platform, is_pic, is_optimized: false, reads: None }
    }

    pub fn of(db: &'db dyn Db) -> Module<'db> {
        let target = known_target(db);
        Module { is_optimized: is_optimized(db), ..Module::new(db, target.platform, target.is_pic()) }
    }

    fn fact<T>(
        &self,
        question: Question,
        name: &[u8],
        query: fn(&dyn Db, Item) -> &Hashed<T>,
    ) -> Option<&'db Hashed<T>> {
        Some(query(self.db, self.find(question, name)?))
    }

    pub fn is_shared(&self) -> bool {
        self.is_pic && !module_flags(self.db).pie
    }

    fn find(&self, question: Question, name: &[u8]) -> Option<Item> {
        let item = find(self.db, Space::Named(question.namespace()), name);
        if let Some(reads) = &self.reads {
            reads.borrow_mut().note(question, name, item);
        }
        item
    }
}

impl lower::Module for Module<'_> {
    fn platform(&self) -> Platform {
        self.platform
    }

    fn wide_integer_align(&self) -> Align {
        wide_integer_align(self.db)
    }

    fn is_shared_library(&self) -> bool {
        self.is_shared()
    }

    fn wants_hints(&self) -> bool {
        self.is_optimized
    }

    fn type_definition(&self, name: &[u8]) -> Option<&TypeDefinition> {
        Some(type_definition(self.db, self.find(Question::TypeDefinition, name)?))
    }

    fn named_type(&self, name: &[u8]) -> Option<&NamedType> {
        Some(self.fact(Question::Type, name, named_type)?)
    }

    fn attribute_group(&self, name: &[u8]) -> Option<&AttributeGroup> {
        Some(self.fact(Question::AttributeGroup, name, attribute_group)?)
    }

    fn symbol(&self, name: &[u8]) -> Option<&SymbolInfo> {
        Some(self.fact(Question::Symbol, name, symbol)?)
    }

    fn comdat(&self, name: &[u8]) -> Option<&ComdatInfo> {
        Some(comdat(self.db, self.find(Question::Comdat, name)?))
    }

    fn metadata(&self, name: &[u8]) -> Option<&Metadata> {
        Some(self.fact(Question::Metadata, name, metadata)?)
    }

    fn alias_path(&self, tag: &[u8]) -> Option<&AliasPath> {
        self.fact(Question::AliasPath, tag, alias_path)?.as_ref()
    }
}

#[salsa::tracked]
fn type_definition(db: &dyn Db, item: Item) -> TypeDefinition {
    TypeDefinition::new(item.text(db))
}

/// Nearly always empty, so an edit of one type goes no further through this.
#[salsa::tracked]
fn endless_types(db: &dyn Db) -> EndlessTypes {
    let types = find_all(db, Namespace::Type).map(|item| (&**item.name(db), type_definition(db, item)));
    EndlessTypes::new(types.collect())
}

/// It asks for the layouts of its members, and `endless_types` breaks every cycle among those.
#[salsa::tracked]
fn named_type(db: &dyn Db, item: Item) -> Hashed<NamedType> {
    let refused = endless_types(db).get(item.name(db)).cloned();
    Hashed::new(refused.unwrap_or_else(|| lower::named_type(type_definition(db, item), &Module::of(db))))
}

#[salsa::tracked]
fn attribute_group(db: &dyn Db, item: Item) -> Hashed<AttributeGroup> {
    Hashed::new(AttributeGroup::new(item.text(db)))
}

#[salsa::tracked]
pub(crate) fn symbol(db: &dyn Db, item: Item) -> Hashed<SymbolInfo> {
    Hashed::new(SymbolInfo::new(item.text(db)))
}

#[salsa::tracked]
fn comdat(db: &dyn Db, item: Item) -> ComdatInfo {
    ComdatInfo::new(item.text(db))
}

#[salsa::tracked]
fn metadata(db: &dyn Db, item: Item) -> Hashed<Metadata> {
    Hashed::new(Metadata::new(item.text(db)))
}

#[salsa::tracked]
fn alias_path(db: &dyn Db, item: Item) -> Hashed<Option<AliasPath>> {
    let digest = |ty: &[u8]| alias_type(db, find(db, Space::Named(Namespace::Metadata), ty)?);
    Hashed::new(lower::alias_path(item.name(db), &Module::of(db), digest))
}

/// It reads tuples and no other digest, so a type that contains itself makes no cycle among the queries.
#[salsa::tracked(returns(copy))]
fn alias_type(db: &dyn Db, item: Item) -> Option<u64> {
    lower::alias_type(item.name(db), &Module::of(db))
}

#[salsa::tracked(returns(copy))]
pub(crate) fn module_flags(db: &dyn Db) -> ModuleFlags {
    if language(db) == Language::Rtl {
        return triple_item(db).map(|item| text::target_info(db, item).flags).unwrap_or_default();
    }
    // Flags are metadata, which means the same on every platform.
    ModuleFlags::new(&Module::new(db, crate::options::DEFAULT_PLATFORM, false))
}

#[salsa::tracked(returns(copy))]
pub(crate) fn wide_integer_align(db: &dyn Db) -> Align {
    let item = find(db, Space::Unnamed(ItemKind::DataLayout), b"");
    lower::wide_integer_align(item.map(|item| &**item.text(db)))
}

/// LLVM marks a name that must be taken verbatim with a first byte of 1, which its symbol lacks.
pub(crate) fn symbol_item(db: &dyn Db, name: &Name) -> Option<Item> {
    let find = |key: &[u8]| find(db, Space::Named(Namespace::Symbol), key);
    find(name.bytes()).or_else(|| find(&[b"\x01", name.bytes()].concat()))
}

pub(crate) fn triple_item(db: &dyn Db) -> Option<Item> {
    find(db, Space::Unnamed(ItemKind::Triple), b"")
}

pub(crate) fn triple(db: &dyn Db, item: Item) -> Option<String> {
    match language(db) {
        Language::Llvm => lower::triple(item.text(db)),
        Language::Rtl => text::target_info(db, item).triple.clone(),
    }
}

/// What a symbol's own item says about it.
pub(crate) fn written_facts(db: &dyn Db, item: Item) -> SymbolFacts {
    match language(db) {
        Language::Llvm => symbol(db, item).written_facts(),
        Language::Rtl => text::text_symbol(db, item).written_facts(),
    }
}
