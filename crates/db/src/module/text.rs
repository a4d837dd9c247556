//! The same for the items of an `.rtl` file.

use std::sync::Arc;

use lower::rtl_text::{self, OperatorInfo, SymbolInfo, TargetInfo};
use rtl::Platform;
use rtl::unit::Name;
use syntax::{ItemKind, Namespace};

use super::{Module, Question, known_target};
use crate::Db;
use crate::input::{Item, find_all, nearest};

impl rtl_text::Module for Module<'_> {
    fn platform(&self) -> Platform {
        self.platform
    }

    fn is_shared_library(&self) -> bool {
        self.is_shared()
    }

    fn symbol(&self, name: &[u8]) -> Option<&SymbolInfo> {
        Some(text_symbol(self.db, self.find(Question::TextSymbol, name)?))
    }

    fn operator(&self, name: &[u8]) -> Option<&OperatorInfo> {
        Some(operator(self.db, self.find(Question::Operator, name)?))
    }

    fn labels(&self, function: &[u8]) -> Option<&[Name]> {
        let item = self.find(Question::Labels, function)?;
        (item.kind(self.db) == ItemKind::Function).then(|| &labels(self.db, item)[..])
    }

    fn has_region(&self, name: &[u8]) -> bool {
        self.find(Question::Region, name).is_some()
    }

    fn has_annotation(&self, name: &str) -> bool {
        if let Some(reads) = &self.reads {
            reads.borrow_mut().note(Question::Annotation, name.as_bytes(), None);
        }
        annotations(self.db).iter().any(|written| written[1..] == *name.as_bytes())
    }

    fn nearest(&self, namespace: Namespace, name: &str) -> Option<String> {
        nearest(self.db, namespace, name)
    }
}

#[salsa::tracked]
pub(super) fn text_symbol(db: &dyn Db, item: Item) -> SymbolInfo {
    SymbolInfo::new(item.text(db), known_target(db).platform)
}

#[salsa::tracked]
fn operator(db: &dyn Db, item: Item) -> OperatorInfo {
    OperatorInfo::new(item.text(db))
}

#[salsa::tracked]
fn labels(db: &dyn Db, item: Item) -> Vec<Name> {
    rtl_text::computed_labels(&syntax::rtl::parse(item.text(db)))
}

#[salsa::tracked]
pub(crate) fn target_info(db: &dyn Db, item: Item) -> TargetInfo {
    TargetInfo::new(item.text(db))
}

/// Every function asks, and a name that is absent must be looked up again whenever the file gains one.
#[salsa::tracked]
fn annotations(db: &dyn Db) -> Vec<Arc<[u8]>> {
    find_all(db, Namespace::Annotation).map(|item| item.name(db).clone()).collect()
}
