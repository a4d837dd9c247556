//! What the optimiser may know of a unit's other items. Each fact is a query of its own, so an edit that leaves it
//! equal goes no further.

use std::cell::RefCell;

use optimize::{Body, Contents, Member, Object, Program, Standing, Summary, Survey};
use rtl::unit::{Global, Header, Name, Piece, SymbolKind};
use rtl::{Finality, Traits};
use rustc_hash::FxHashMap;
use syntax::llvm::{SyntaxKind, key, tokens};
use syntax::{ItemKind, Language, Namespace};

use super::compile;
use super::optimizer::{body, body_digest, summary, surveyed};
use crate::Optimization;
use crate::hashed::{Hashed, digest};
use crate::input::{Db, Item, find_all};
use crate::lowered::Part;
use crate::module::{Module, known_target, language, symbol, symbol_item, written_facts};
use crate::optimized::{Topic, traits_of};

/// A function or a variable, as the whole unit sees it.
#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Facts {
    /// If it defines a symbol.
    pub header: Option<Header>,
    pub traits: Traits,
    pub survey: Survey,
}

/// Whether an item has a body, if only for inlining.
#[salsa::tracked(returns(copy))]
pub(crate) fn has_body(db: &dyn Db, item: Item) -> bool {
    match item.kind(db) {
        ItemKind::Declaration => language(db) == Language::Llvm && item.text(db).starts_with("define"),
        kind => kind == ItemKind::Function,
    }
}

/// `None` for a declaration, and for an item that has a fault.
#[salsa::tracked]
pub(crate) fn member(db: &dyn Db, item: Item) -> Option<Facts> {
    if has_body(db, item) {
        let surveyed = surveyed(db, item).as_ref().ok()?;
        return Some(Facts {
            header: Some(surveyed.header.clone()),
            traits: surveyed.traits,
            survey: surveyed.survey.clone(),
        });
    }
    let part = (item.kind(db) != ItemKind::Declaration).then(|| compile(db, item).ok())??;
    let (header, mut names) = match part.as_deref() {
        Some(Part::Global(Global::Declaration(_))) => return None,
        Some(Part::Global(global)) => mentions(global),
        // `@llvm.compiler.used` leaves nothing but its text.
        _ => {
            let text: &str = item.text(db);
            let symbols = tokens(text).filter(|token| token.kind == SyntaxKind::GlobalName);
            (None, symbols.map(|token| lower::symbol_name(&key(token.text(text)))).collect())
        }
    };
    names.extend(header.and_then(|header| header.associated.clone()));
    let (module, is_data) = (Module::of(db), matches!(part.as_deref(), Some(Part::Global(Global::Data(..)))));
    let traits = match header.filter(|_| is_data) {
        Some(_) if language(db) == Language::Llvm => lower::traits(item.text(db), symbol(db, item), &module),
        Some(header) => traits_of(header, module.is_shared()),
        None => Traits { finality: Finality::Interposable, ..Traits::PLAIN },
    };
    Some(Facts { header: header.cloned(), traits, survey: Survey::of_names(names) })
}

/// What it defines, and what it refers to.
fn mentions(global: &Global) -> (Option<&Header>, Vec<Name>) {
    match global {
        Global::Data(header, data) => {
            let references = data.pieces.iter().filter_map(|piece| match piece {
                Piece::Address { target, minus, .. } => Some(minus.iter().chain([target])),
                _ => None,
            });
            (Some(header), references.flatten().map(|reference| reference.owner().clone()).collect())
        }
        Global::Alias { header, target, .. } => (Some(header), vec![target.clone()]),
        Global::Constructors(all) | Global::Destructors(all) => {
            (None, all.iter().flat_map(|it| it.associated.iter().chain([&it.function])).cloned().collect())
        }
        Global::Retained(names) => (None, names.clone()),
        Global::Declaration(_) | Global::Assembly(_) | Global::SourceFile(_) => (None, Vec::new()),
    }
}

#[salsa::tracked]
pub(crate) fn program(db: &dyn Db) -> Program {
    let members =
        find_all(db, Namespace::Symbol).filter_map(|item| member(db, item).as_ref()).map(|facts| Member {
            name: facts.header.as_ref().map(|header| &header.name),
            survey: &facts.survey,
            is_internal: facts.traits.is_internal,
        });
    Program::new(&members.collect::<Vec<_>>())
}

fn name_of(db: &dyn Db, item: Item) -> Name {
    lower::symbol_name(item.name(db))
}

#[salsa::tracked]
pub(super) fn standing(db: &dyn Db, item: Item) -> Standing {
    program(db).standing(&name_of(db, item)).clone()
}

/// The first test spares a query for each caller of a function that is only declared.
fn may_ask(db: &dyn Db, callee: Item, user: Item) -> bool {
    has_body(db, callee) && precedes(db, callee, user)
}

#[salsa::tracked(returns(copy))]
fn precedes(db: &dyn Db, callee: Item, user: Item) -> bool {
    program(db).precedes(&name_of(db, callee), &name_of(db, user))
}

#[salsa::tracked(returns(copy))]
fn object(db: &dyn Db, item: Item) -> Object {
    let Some(Facts { header: Some(header), traits, .. }) = member(db, item) else {
        return Object { is_alias: written_facts(db, item).weak, ..Object::UNKNOWN };
    };
    let defined = Object { is_defined: true, is_internal: traits.is_internal, ..Object::UNKNOWN };
    let part = (!has_body(db, item)).then(|| compile(db, item).ok()?).flatten();
    let Some(Part::Global(Global::Data(_, data))) = part.as_deref() else { return defined };
    let is_final = traits.finality != Finality::Interposable;
    // A debugger or a linker script may reach these too.
    let is_open = header.section.is_some()
        || data.sections.is_some()
        || known_target(db).optimization == Optimization::Og;
    let unknown = Standing::UNKNOWN;
    let standing = if is_open { &unknown } else { standing(db, item) };
    Object {
        bytes: is_final.then(|| data.bytes()),
        is_alias: false,
        is_unique: traits.finality == Finality::Exact
            && !data.mergeable
            && data.bytes() > 0
            && header.kind == SymbolKind::Object,
        is_constant: is_final && (data.read_only || !standing.is_written && !standing.escapes),
        is_read: standing.is_read || standing.escapes,
        escapes: standing.escapes,
        ..defined
    }
}

#[salsa::tracked]
fn contents(db: &dyn Db, item: Item) -> Option<Hashed<Contents>> {
    let part = (!has_body(db, item)).then(|| compile(db, item).ok())???;
    let Part::Global(Global::Data(_, data)) = &*part else { return None };
    let facts = |name: &Name| symbol_item(db, name).map(|item| written_facts(db, item));
    Some(Hashed::new(Contents::new(&data.pieces, facts)))
}

/// A digest of just what a function's passes would be told.
pub(super) fn answer(db: &dyn Db, user: Item, topic: Topic, name: &Name) -> u128 {
    let item = || symbol_item(db, name);
    let callee = || item().filter(|&callee| may_ask(db, callee, user));
    let found = match topic {
        Topic::Standing => Some(digest(standing(db, user))),
        Topic::Summary => callee().and_then(|callee| summary(db, callee).as_ref().map(Hashed::digest)),
        Topic::Body => callee().and_then(|callee| body_digest(db, callee)),
        Topic::Object => item().map(|item| digest(&object(db, item))),
        Topic::Contents => item().and_then(|item| contents(db, item).as_ref().map(Hashed::digest)),
    };
    found.unwrap_or(0)
}

/// The unit as one function sees it.
pub(super) struct Asker<'db> {
    db: &'db dyn Db,
    user: Item,
    asked: RefCell<Vec<(Topic, Name)>>,
    /// The item that answers each question.
    items: RefCell<FxHashMap<(Topic, Name), Option<Item>>>,
}

impl<'db> Asker<'db> {
    pub fn new(db: &'db dyn Db, user: Item) -> Asker<'db> {
        Asker {
            db,
            user,
            asked: vec![(Topic::Standing, name_of(db, user))].into(),
            items: Default::default(),
        }
    }

    /// Each once, in the order of their first asking.
    pub fn into_asked(self) -> Vec<(Topic, Name)> {
        self.asked.into_inner()
    }

    fn item(&self, topic: Topic, name: &Name) -> Option<Item> {
        *self.items.borrow_mut().entry((topic, name.clone())).or_insert_with_key(|question| {
            self.asked.borrow_mut().push(question.clone());
            let is_open = |&item: &Item| {
                !matches!(topic, Topic::Summary | Topic::Body) || may_ask(self.db, item, self.user)
            };
            symbol_item(self.db, name).filter(is_open)
        })
    }
}

impl optimize::Unit for Asker<'_> {
    fn summary(&self, name: &Name) -> Option<&Summary> {
        summary(self.db, self.item(Topic::Summary, name)?).as_deref()
    }

    fn body(&self, name: &Name) -> Option<&Body> {
        body(self.db, self.item(Topic::Body, name)?).as_deref().map(|body| &**body)
    }

    fn object(&self, name: &Name) -> Object {
        self.item(Topic::Object, name).map_or(Object::UNKNOWN, |item| object(self.db, item))
    }

    fn contents(&self, name: &Name) -> Option<&Contents> {
        contents(self.db, self.item(Topic::Contents, name)?).as_deref()
    }
}
