//! One compiled function, in the terms of the file that the user edits.

use std::sync::Arc;

use db::{Database, Entry, Fingerprint, Trace};
use debug::{Location, Node, Record};
use report::{Report, StatementId, Summary};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::TextRange;

use super::anchors::{Anchors, DefinitionId, Extent, SpotId, Unit};

pub struct Reading<'a> {
    pub symbol: Arc<str>,
    pub trace: Arc<Trace>,
    pub anchors: Anchors,
    /// For each origin, its innermost place in the file.
    pub places: Vec<Option<TextRange>>,
    /// The function itself and each inlined call, as far as they are defined in the file.
    pub bodies: Vec<Body>,
    fingerprint: &'a Fingerprint,
    spots: FxHashMap<&'a Node, SpotId>,
    /// Only for the text at a place.
    pub source: &'a str,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Body {
    pub definition: DefinitionId,
    /// The calls that were inlined, the innermost first.
    pub calls: Vec<SpotId>,
}

/// A variable of one [`Body`].
pub struct Instance<'a> {
    pub name: TextRange,
    pub calls: Vec<SpotId>,
    pub records: Vec<&'a Record>,
}

impl<'a> Reading<'a> {
    /// `None` unless the entry is a function that compiles.
    pub fn new(db: &'a Database, unit: Unit<'a>, entry: &Entry) -> Option<Reading<'a>> {
        let fingerprint = db.guard(entry, db::function_fingerprint).ok()??;
        Reading::anchored(db, &unit.text.text, entry, fingerprint, Anchors::new(unit, fingerprint))
    }

    pub fn anchored(
        db: &Database,
        source: &'a str,
        entry: &Entry,
        fingerprint: &'a Fingerprint,
        anchors: Anchors,
    ) -> Option<Reading<'a>> {
        let (symbol, trace) = (crate::name(db, entry).into(), db.guard(entry, db::function_trace).ok()??);
        let spots = fingerprint.locations.iter().zip(&anchors.locations);
        let spots = spots.filter_map(|(node, &spot)| Some((node, spot?))).collect();
        let (places, bodies) = (Vec::new(), Vec::new());
        let mut reading = Reading { symbol, trace, anchors, places, bodies, fingerprint, spots, source };
        (reading.places, reading.bodies) = reading.places_and_bodies();
        Some(reading)
    }

    pub fn report(&self) -> &Report {
        &self.trace.report
    }

    /// `None` if the function is defined in another file.
    pub fn extent(&self) -> Option<Extent> {
        self.anchors.definitions[self.anchors.own?].extent
    }

    fn places_and_bodies(&self) -> (Vec<Option<TextRange>>, Vec<Body>) {
        let (Anchors { own, spots, .. }, marks) = (&self.anchors, &self.trace.marks);
        let mut bodies = Vec::from_iter(own.map(|definition| Body { definition, calls: Vec::new() }));
        let mut seen = FxHashSet::default();
        let mut place = |location: &Location| {
            let chain = self.chain(location);
            for (depth, &spot) in chain.iter().enumerate() {
                let Some(definition) = spots[spot].definition else { continue };
                let body = Body { definition, calls: chain[depth + 1..].to_vec() };
                if !body.calls.is_empty() && seen.insert(body.clone()) {
                    bodies.push(body);
                }
            }
            self.innermost(&chain)
        };
        let mut places: Vec<_> = marks.locations.iter().map(|location| place(location.as_ref()?)).collect();
        // A body may have left no instruction, and still have given its variables values.
        marks.records.iter().for_each(|record| _ = place(&record.location));
        places.resize(places.len().max(self.report().statements.len()), None);
        places[0] = self.extent().map(|extent| extent.head);
        (places, bodies)
    }

    /// A location, and then each call that it was inlined at, whether by clang or after lowering.
    fn chain(&self, location: &Location) -> Vec<SpotId> {
        let inlinings = &self.trace.marks.inlinings;
        let outwards = std::iter::successors(Some(location), |inner| Some(&inlinings[inner.inlining?]));
        outwards.flat_map(|each| self.anchors.calls(self.spots.get(&each.node).copied())).collect()
    }

    /// A statement's places in the file: its own, and then each call that it was inlined at.
    pub fn all_places(&self, statement: StatementId) -> Vec<TextRange> {
        let location = self.trace.marks.locations.raw.get(statement).and_then(Option::as_ref);
        let chain = location.filter(|_| statement != 0).map(|location| self.chain(location));
        let tokens =
            chain.map(|chain| chain.iter().filter_map(|&spot| self.anchors.spots[spot].token).collect());
        tokens.unwrap_or_else(|| Vec::from_iter(self.places[statement]))
    }

    /// With each variable's spills counted once.
    pub fn summary(&self) -> Summary {
        Summary { spills: super::homes::spills(self), ..self.report().allocation.summary }
    }

    /// The first of them that is in the file.
    pub fn innermost(&self, spots: &[SpotId]) -> Option<TextRange> {
        spots.iter().find_map(|&spot| self.anchors.spots[spot].token)
    }

    /// For a branch that clang notes as a loop's: how many inlined calls it lies in, and where the loop starts.
    pub fn noted_loop(&self, branch: StatementId) -> Option<(usize, TextRange)> {
        let (loops, marks) = (&self.fingerprint.loops, &self.trace.marks);
        let start = self.anchors.loops[loops.binary_search_by_key(&branch, |&(each, _)| each).ok()?];
        let inlining = marks.locations.raw.get(branch).and_then(|location| location.as_ref()?.inlining);
        let later = std::iter::successors(inlining, |&inner| marks.inlinings[inner].inlining);
        let calls: Vec<_> = self.anchors.calls(start).collect();
        Some((later.count() + calls.len(), self.innermost(&calls)?))
    }

    /// The variables whose names are in the file.
    pub fn instances(&self) -> Vec<Instance<'_>> {
        let retained = self.bodies.iter().flat_map(|body| {
            let variables = self.anchors.definitions[body.definition].variables.iter();
            variables.map(|&variable| (variable, body.calls.clone(), None))
        });
        let variables: FxHashMap<_, _> =
            self.fingerprint.variables.iter().zip(&self.anchors.variables).collect();
        let recorded = self.trace.marks.records.iter().filter_map(|record| {
            let calls = self.chain(&record.location).into_iter().skip(1).collect();
            Some(((*variables[&record.variable])?, calls, Some(record)))
        });
        let (mut instances, mut positions) = (Vec::new(), FxHashMap::default());
        for (variable, calls, record) in retained.chain(recorded) {
            let Some(name) = self.anchors.names[variable] else { continue };
            let position = positions.entry((variable, calls)).or_insert_with_key(|(_, calls)| {
                instances.push(Instance { name, calls: calls.clone(), records: Vec::new() });
                instances.len() - 1
            });
            instances[*position].records.extend(record);
        }
        instances
    }

    pub fn name(&self, instance: &Instance) -> &'a str {
        &self.source[instance.name]
    }

    pub fn operation_place(&self, operation: usize) -> Option<TextRange> {
        self.places[self.report().allocation.operations[operation]]
    }
}
