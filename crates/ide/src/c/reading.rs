//! One compiled function, in the terms of the file that the user edits.

use db::{Assignment, Database, Entry, Item, Traced};
use debug::metadata::{MAX_DEPTH, Metadata, NodeRef, Place};
use debug::{Location, Marks, Record};
use report::{Report, StatementId};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::TextRange;

use super::text::Text;

/// The file, and the metadata of its IR. Most of that is often about headers.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub text: &'a Text,
    pub metadata: &'a Metadata<'a>,
}

pub struct Reading<'a> {
    pub unit: Unit<'a>,
    pub symbol: String,
    db: &'a Database,
    item: Item,
    pub report: &'a Report,
    pub assignments: &'a [Assignment],
    /// For each origin, its innermost place in the file.
    pub places: Vec<Option<TextRange>>,
    /// The function itself and each inlined call, as far as they are defined in the file.
    pub bodies: Vec<Body<'a>>,
    marks: &'a Marks,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Body<'a> {
    pub subprogram: NodeRef<'a>,
    /// The locations of the calls that were inlined, the innermost first.
    pub calls: Vec<NodeRef<'a>>,
}

/// A variable of one [`Body`].
pub struct Instance<'a> {
    pub name: TextRange,
    pub calls: Vec<NodeRef<'a>>,
    pub records: Vec<&'a Record>,
}

impl<'a> Unit<'a> {
    pub fn is_own(self, node: NodeRef<'a>) -> bool {
        self.metadata.file_of(node).is_some_and(|file| file.path() == self.text.path)
    }

    /// A `DILocation`, and then each call that it was inlined at.
    pub fn calls(self, location: NodeRef<'a>) -> impl Iterator<Item = (NodeRef<'a>, Place<'a>)> {
        let read = move |node| Some((node, self.metadata.place(node)?));
        std::iter::successors(read(location), move |(_, place)| read(place.inlined_at?)).take(MAX_DEPTH)
    }

    /// `None` for a place in another file, or on no line.
    pub fn token(self, place: Place<'a>) -> Option<TextRange> {
        (place.line != 0 && self.is_own(place.scope)).then(|| self.own_token(place))?
    }

    fn own_token(self, place: Place) -> Option<TextRange> {
        self.text.token(self.text.offset(place.line, place.column)).filter(|_| place.line != 0)
    }

    pub fn head(self, subprogram: NodeRef<'a>) -> Option<TextRange> {
        let own =
            self.metadata.subprogram(subprogram).filter(|own| own.line != 0 && self.is_own(subprogram))?;
        self.text.head(&String::from_utf8_lossy(&own.name.unwrap_or_default()), own.line)
    }

    fn declaration(self, node: NodeRef<'a>) -> Option<TextRange> {
        let variable = self.metadata.variable(node).filter(|own| !own.is_artificial && self.is_own(node))?;
        let scope = self.metadata.fields(variable.scope);
        let start = match scope.kind {
            "DISubprogram" => self.head(variable.scope).map(TextRange::end).unwrap_or_default(),
            _ => self.text.offset(scope.number("line").unwrap_or(0), scope.number("column").unwrap_or(0)),
        };
        self.text.declaration(str::from_utf8(&variable.name?).ok()?, variable.line, start)
    }
}

impl<'a> Reading<'a> {
    /// `None` unless the entry is a function that compiles.
    pub fn new(db: &'a Database, unit: Unit<'a>, entry: &Entry) -> Option<Reading<'a>> {
        let Traced { report, marks, assignments } = db.guard(entry, db::function_trace).ok()??;
        let (symbol, item) = (crate::name(db, entry), entry.item);
        let (places, bodies) = (Vec::new(), Vec::new());
        let mut reading = Reading { unit, symbol, db, item, report, assignments, places, bodies, marks };
        (reading.places, reading.bodies) = reading.places_and_bodies();
        Some(reading)
    }

    fn places_and_bodies(&self) -> (Vec<Option<TextRange>>, Vec<Body<'a>>) {
        let Reading { unit, marks, .. } = *self;
        let own = marks.subprogram.as_ref().and_then(|node| unit.metadata.node(node));
        let mut bodies = Vec::from_iter(own.map(|subprogram| Body { subprogram, calls: Vec::new() }));
        let (mut owners, mut seen) = (FxHashMap::default(), FxHashSet::default());
        let mut place = |location: &'a Location| {
            let (chain, mut innermost) = (self.chain(location), None);
            for (depth, &(_, place)) in chain.iter().enumerate() {
                let owner = || unit.metadata.subprogram_of(place.scope).filter(|_| unit.is_own(place.scope));
                let Some(subprogram) = *owners.entry(place.scope).or_insert_with(owner) else { continue };
                innermost = innermost.or_else(|| unit.own_token(place));
                let body = Body { subprogram, calls: chain[depth + 1..].iter().map(|call| call.0).collect() };
                if !body.calls.is_empty() && seen.insert(body.clone()) {
                    bodies.push(body);
                }
            }
            innermost
        };
        let mut places: Vec<_> = marks.locations.iter().map(|location| place(location.as_ref()?)).collect();
        // A body may have left no instruction, and still have given its variables values.
        marks.records.iter().for_each(|record| _ = place(&record.location));
        places.resize(places.len().max(self.report.statements.len()), None);
        places[0] = own.and_then(|own| unit.head(own));
        (places, bodies)
    }

    /// A location, and then each call that it was inlined at, whether by clang or after lowering.
    fn chain(&self, location: &'a Location) -> Vec<(NodeRef<'a>, Place<'a>)> {
        let (unit, marks) = (self.unit, self.marks);
        let outwards = std::iter::successors(Some(location), |inner| Some(&marks.inlinings[inner.inlining?]));
        outwards.flat_map(|each| unit.metadata.node(&each.node)).flat_map(|node| unit.calls(node)).collect()
    }

    /// The line of IR that a statement came from, and how many calls it was inlined at after lowering.
    pub fn line_of_ir(&self, statement: StatementId) -> Option<(&'a str, usize)> {
        let inlining =
            self.marks.locations.raw.get(statement).and_then(|location| location.as_ref()?.inlining);
        let calls = std::iter::successors(inlining, |&inner| self.marks.inlinings[inner].inlining);
        Some((db::statement_text(self.db, self.item, statement)?.lines().next()?, calls.count()))
    }

    /// The variables whose names are in the file.
    pub fn instances(&self) -> Vec<Instance<'a>> {
        let metadata = self.unit.metadata;
        let retained = self.bodies.iter().flat_map(|body| {
            let variables = metadata.subprogram(body.subprogram).into_iter().flat_map(|own| own.retained);
            variables.map(|variable| (variable, body.calls.clone(), None))
        });
        let recorded = self.marks.records.iter().filter_map(|record| {
            let calls = self.chain(&record.location).iter().skip(1).map(|call| call.0).collect();
            Some((metadata.node(&record.variable)?, calls, Some(record)))
        });
        let (mut instances, mut positions) = (Vec::new(), FxHashMap::default());
        for (variable, calls, record) in retained.chain(recorded) {
            let position = positions.entry((variable, calls)).or_insert_with_key(|(_, calls)| {
                let name = self.unit.declaration(variable)?;
                instances.push(Instance { name, calls: calls.clone(), records: Vec::new() });
                Some(instances.len() - 1)
            });
            if let Some(position) = *position {
                instances[position].records.extend(record);
            }
        }
        instances
    }

    pub fn name(&self, instance: &Instance) -> &'a str {
        &self.unit.text.text[instance.name]
    }

    pub fn operation_place(&self, operation: usize) -> Option<TextRange> {
        self.places[self.report.allocation.operations[operation]]
    }
}
