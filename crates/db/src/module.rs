//! What one item may know of the others. Each fact is a query on the one item that states it, so an edit that
//! leaves the fact equal, such as one to a callee's body, goes no further.

mod text;

use lower::{AttributeGroup, ComdatInfo, Metadata, ModuleFlags, SymbolInfo, TypeDefinition};
use rtl::{Platform, SymbolFacts};
use syntax::llvm::{ItemKind, Namespace};

use crate::input::{Item, Space, find};
use crate::options::language;
use crate::{Db, Language};

pub(crate) struct Module<'db> {
    pub db: &'db dyn Db,
    pub platform: Platform,
    pub is_pic: bool,
}

impl Module<'_> {
    pub fn is_shared(&self) -> bool {
        self.is_pic && !module_flags(self.db).pie
    }

    fn find(&self, namespace: Namespace, name: &[u8]) -> Option<Item> {
        find(self.db, Space::Named(namespace), name)
    }
}

impl lower::Module for Module<'_> {
    fn platform(&self) -> Platform {
        self.platform
    }

    fn is_shared_library(&self) -> bool {
        self.is_shared()
    }

    fn named_type(&self, name: &[u8]) -> Option<&TypeDefinition> {
        Some(named_type(self.db, self.find(Namespace::Type, name)?))
    }

    fn attribute_group(&self, name: &[u8]) -> Option<&AttributeGroup> {
        Some(attribute_group(self.db, self.find(Namespace::AttributeGroup, name)?))
    }

    fn symbol(&self, name: &[u8]) -> Option<&SymbolInfo> {
        Some(symbol(self.db, self.find(Namespace::Symbol, name)?))
    }

    fn comdat(&self, name: &[u8]) -> Option<&ComdatInfo> {
        Some(comdat(self.db, self.find(Namespace::Comdat, name)?))
    }

    fn metadata(&self, name: &[u8]) -> Option<&Metadata> {
        Some(metadata(self.db, self.find(Namespace::Metadata, name)?))
    }
}

#[salsa::tracked]
fn named_type(db: &dyn Db, item: Item) -> TypeDefinition {
    TypeDefinition::new(item.text(db))
}

#[salsa::tracked]
fn attribute_group(db: &dyn Db, item: Item) -> AttributeGroup {
    AttributeGroup::new(item.text(db))
}

#[salsa::tracked]
fn symbol(db: &dyn Db, item: Item) -> SymbolInfo {
    SymbolInfo::new(item.text(db))
}

#[salsa::tracked]
fn comdat(db: &dyn Db, item: Item) -> ComdatInfo {
    ComdatInfo::new(item.text(db))
}

#[salsa::tracked]
fn metadata(db: &dyn Db, item: Item) -> Metadata {
    Metadata::new(item.text(db))
}

#[salsa::tracked(returns(copy))]
pub(crate) fn module_flags(db: &dyn Db) -> ModuleFlags {
    if language(db) == Language::Rtl {
        return triple_item(db).map(|item| text::target_info(db, item).flags).unwrap_or_default();
    }
    // Flags are metadata, which means the same on every platform.
    ModuleFlags::new(&Module { db, platform: crate::options::DEFAULT_PLATFORM, is_pic: false })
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
