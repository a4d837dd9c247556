//! The optimiser on a unit that a client builds. A client may ask about any function that it defined, so each stays in
//! the object, and none is fitted to its callers. Nothing is known of the data.

use std::collections::BTreeMap;

use optimize::{Body, Contents, Member, Object, Program, Standing, Summary, Survey};
use rtl::Traits;
use rtl::unit::Name;
use salsa::Setter;

use super::function::{Source, in_ssa_form};
use crate::database::Database;
use crate::input::Db;
use crate::module::Module;
use crate::optimized::{traits_of_function, with_settings};

/// The unit's functions.
#[salsa::input]
pub(super) struct Roster {
    #[returns(ref)]
    sources: BTreeMap<Name, Source>,
}

impl Roster {
    pub(super) fn enter(self, db: &mut Database, name: &Name, source: Option<Source>) {
        let mut sources = self.set_sources(db).to(BTreeMap::new());
        match source {
            Some(source) => sources.insert(name.clone(), source),
            None => sources.remove(name),
        };
        self.set_sources(db).to(sources);
    }
}

/// `None` for a function that has a fault.
#[salsa::tracked]
fn prepared(db: &dyn Db, source: Source) -> Option<Body> {
    let (built, function) = (source.built(db), in_ssa_form(db, source).ok()?);
    let traits = traits_of_function(&function, &built.symbol.header, Module::of(db).is_shared());
    let (traits, name) =
        (Traits { is_internal: false, is_discardable: false, ..traits }, &built.symbol.header.name);
    let body = Body::new(name.clone(), function, built.bindings.clone(), traits, built.origins);
    Some(with_settings(db, name.bytes(), None, |settings| optimize::prepare(body, settings)))
}

#[salsa::tracked]
fn survey(db: &dyn Db, source: Source) -> Survey {
    prepared(db, source).as_ref().map(Survey::of_function).unwrap_or_default()
}

#[salsa::tracked]
fn program(db: &dyn Db, roster: Roster) -> Program {
    let members = roster.sources(db).iter().map(|(name, &source)| Member {
        name: Some(name),
        survey: survey(db, source),
        is_internal: false,
    });
    Program::new(&members.collect::<Vec<_>>())
}

/// Those that it may ask about. An edit elsewhere in the unit seldom changes them.
#[salsa::tracked]
fn callees(db: &dyn Db, source: Source) -> BTreeMap<Name, Source> {
    let (roster, user) =
        (source.roster(db).expect("the optimiser runs"), &source.built(db).symbol.header.name);
    let names = survey(db, source).names().filter(|name| program(db, roster).precedes(name, user));
    names.filter_map(|name| Some((name.clone(), *roster.sources(db).get(name)?))).collect()
}

#[salsa::tracked]
fn optimized(db: &dyn Db, source: Source) -> Option<(Body, Summary)> {
    let (body, unit) = (prepared(db, source).as_ref()?.clone(), Callees { db, user: source });
    let name = source.built(db).symbol.header.name.bytes();
    Some(with_settings(db, name, None, |settings| {
        optimize::optimize(body, settings, &unit, &Standing::UNKNOWN)
    }))
}

#[salsa::tracked]
fn summary(db: &dyn Db, source: Source) -> Option<Summary> {
    optimized(db, source).as_ref().map(|(_, summary)| summary.clone())
}

pub(super) fn finished(db: &dyn Db, source: Source) -> Option<Body> {
    let ((body, _), name) = (optimized(db, source).as_ref()?, source.built(db).symbol.header.name.bytes());
    Some(with_settings(db, name, None, |settings| optimize::finish(body.clone(), settings)))
}

struct Callees<'db> {
    db: &'db dyn Db,
    user: Source,
}

impl optimize::Unit for Callees<'_> {
    fn summary(&self, name: &Name) -> Option<&Summary> {
        summary(self.db, *callees(self.db, self.user).get(name)?).as_ref()
    }

    fn body(&self, name: &Name) -> Option<&Body> {
        Some(&optimized(self.db, *callees(self.db, self.user).get(name)?).as_ref()?.0)
    }

    fn object(&self, _: &Name) -> Object {
        Object::UNKNOWN
    }

    fn contents(&self, _: &Name) -> Option<&Contents> {
        None
    }
}
