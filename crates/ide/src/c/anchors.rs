//! Where one function's debug information points in the file.
//!
//! A [`Reading`](super::reading::Reading) sees neither the metadata nor the lines of the file, only this. So whatever
//! it finds depends on the anchors' shape and their order, and moves with them.

use db::Fingerprint;
use debug::Node;
use debug::metadata::{MAX_DEPTH, Metadata, NodeRef};
use rustc_hash::FxHashMap;
use syntax::{TextRange, TextSize};

use super::shifted;
use super::text::Text;

/// The file, and the metadata of its IR. Most of that is often about headers.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub text: &'a Text,
    pub metadata: &'a Metadata<'a>,
}

pub type SpotId = usize;
pub type DefinitionId = usize;
pub type VariableId = usize;

#[derive(Default)]
pub struct Anchors {
    /// The function itself.
    pub own: Option<DefinitionId>,
    /// One for each of the fingerprint's.
    pub locations: Vec<Option<SpotId>>,
    pub variables: Vec<Option<VariableId>>,
    pub loops: Vec<Option<SpotId>>,
    pub spots: Vec<Spot>,
    pub definitions: Vec<Definition>,
    /// Each variable's, if it is in the file.
    pub names: Vec<Option<TextRange>>,
}

/// A `DILocation`.
#[derive(Default)]
pub struct Spot {
    /// `None` in another file, or on no line.
    pub token: Option<TextRange>,
    /// `None` in another file.
    pub definition: Option<DefinitionId>,
    pub inlined_at: Option<SpotId>,
}

/// A `DISubprogram`.
pub struct Definition {
    /// `None` in another file.
    pub extent: Option<Extent>,
    /// Those that it has whether or not any code mentions them.
    pub variables: Vec<VariableId>,
}

#[derive(Clone, Copy)]
pub struct Extent {
    pub head: TextRange,
    pub range: TextRange,
}

impl<'a> Unit<'a> {
    /// As [`Text::shift`].
    pub fn shift(self, file: NodeRef<'a>) -> Option<i64> {
        self.text.shift(&self.metadata.file(file)?.path())
    }

    /// Takes the text of an item that has a body. It need not compile.
    pub fn subprogram(self, function: &str) -> Option<NodeRef<'a>> {
        self.metadata.attachments(function.lines().next()?).pop()
    }

    pub fn extent(self, subprogram: NodeRef<'a>) -> Option<Extent> {
        let own = self.metadata.subprogram(subprogram)?;
        let shift = self.shift(own.file?).filter(|_| own.line != 0)?;
        let head = self
            .text
            .head(&String::from_utf8_lossy(&own.name.unwrap_or_default()), shifted(own.line, shift))?;
        Some(Extent { head, range: self.text.function(head, shifted(own.scope_line, shift)) })
    }
}

impl Anchors {
    pub fn new<'a>(unit: Unit<'a>, fingerprint: &'a Fingerprint) -> Anchors {
        let mut finder = Finder { unit, anchors: Anchors::default(), seen: Seen::default() };
        let node = |node: &'a Node| unit.metadata.node(node);
        let start = |note: &'a Node| {
            let mut members = unit.metadata.fields(node(note)?).members();
            members.find(|&member| unit.metadata.place(member).is_some())
        };
        let Fingerprint { subprogram, locations, variables, loops, .. } = fingerprint;
        let own = subprogram.as_ref().and_then(node).map(|own| finder.definition(own));
        let locations = locations.iter().map(|each| Some(finder.spot(node(each)?))).collect();
        let variables = variables.iter().map(|each| Some(finder.variable(node(each)?))).collect();
        let loops = loops.iter().map(|(_, note)| Some(finder.spot(start(note)?))).collect();
        finder.follow_all();
        Anchors { own, locations, variables, loops, ..finder.anchors }
    }

    /// A spot, and then each call that clang inlined it at.
    pub fn calls(&self, spot: Option<SpotId>) -> impl Iterator<Item = SpotId> {
        std::iter::successors(spot, |&inner| self.spots[inner].inlined_at).take(MAX_DEPTH)
    }

    /// One for each range that it could have.
    pub fn ranges(&self) -> impl Iterator<Item = Option<TextRange>> {
        let extents = self.definitions.iter().map(|each| each.extent);
        let extents = extents.flat_map(|extent| [extent.map(|it| it.head), extent.map(|it| it.range)]);
        self.spots.iter().map(|spot| spot.token).chain(extents).chain(self.names.iter().copied())
    }

    /// All that it has but its ranges.
    pub fn shape(&self) -> impl Iterator<Item = Option<usize>> {
        let Anchors { own, locations, variables, loops, spots, definitions, names } = self;
        let counts = [spots.len(), definitions.len(), names.len()].map(Some);
        let spots =
            spots.iter().flat_map(|&Spot { token: _, definition, inlined_at }| [definition, inlined_at]);
        let definitions = definitions.iter().flat_map(|Definition { extent: _, variables }| {
            variables.iter().copied().map(Some).chain([None])
        });
        let roots = locations.iter().chain(variables).chain(loops).chain([own]).copied();
        counts.into_iter().chain(roots).chain(spots).chain(definitions)
    }
}

/// Numbers each node when it meets it and reads it later, so cycles do no harm.
struct Finder<'a> {
    unit: Unit<'a>,
    anchors: Anchors,
    seen: Seen<'a>,
}

#[derive(Default)]
struct Seen<'a> {
    spots: Numbered<'a>,
    definitions: Numbered<'a>,
    variables: Numbered<'a>,
    scopes: FxHashMap<NodeRef<'a>, Scope<'a>>,
    files: FxHashMap<NodeRef<'a>, Option<i64>>,
}

#[derive(Default)]
struct Numbered<'a> {
    nodes: Vec<NodeRef<'a>>,
    numbers: FxHashMap<NodeRef<'a>, usize>,
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    /// `None` in another file.
    shift: Option<i64>,
    subprogram: Option<NodeRef<'a>>,
    line: u32,
    column: u32,
}

impl<'a> Numbered<'a> {
    fn number(&mut self, node: NodeRef<'a>) -> usize {
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }
}

impl<'a> Finder<'a> {
    fn spot(&mut self, node: NodeRef<'a>) -> SpotId {
        self.seen.spots.number(node)
    }

    fn definition(&mut self, node: NodeRef<'a>) -> DefinitionId {
        self.seen.definitions.number(node)
    }

    fn variable(&mut self, node: NodeRef<'a>) -> VariableId {
        self.seen.variables.number(node)
    }

    /// Each kind leads only to itself and to the later ones.
    fn follow_all(&mut self) {
        while let Some(&node) = self.seen.spots.nodes.get(self.anchors.spots.len()) {
            let spot = self.read_spot(node).unwrap_or_default();
            self.anchors.spots.push(spot);
        }
        while let Some(&node) = self.seen.definitions.nodes.get(self.anchors.definitions.len()) {
            let retained = self.unit.metadata.fields(node).list("retainedNodes");
            let variables = retained.map(|variable| self.variable(variable)).collect();
            self.anchors.definitions.push(Definition { extent: self.unit.extent(node), variables });
        }
        while let Some(&node) = self.seen.variables.nodes.get(self.anchors.names.len()) {
            let name = self.read_name(node);
            self.anchors.names.push(name);
        }
    }

    fn read_spot(&mut self, node: NodeRef<'a>) -> Option<Spot> {
        let (text, place) = (self.unit.text, self.unit.metadata.place(node)?);
        let scope = self.scope(place.scope, 0);
        let offset = scope
            .shift
            .filter(|_| place.line != 0)
            .map(|shift| text.offset(shifted(place.line, shift), place.column));
        Some(Spot {
            token: offset.and_then(|offset| text.token(offset)),
            definition: scope.subprogram.filter(|_| scope.shift.is_some()).map(|own| self.definition(own)),
            inlined_at: place.inlined_at.map(|call| self.spot(call)),
        })
    }

    fn read_name(&mut self, node: NodeRef<'a>) -> Option<TextRange> {
        let Unit { text, metadata } = self.unit;
        let variable = metadata.variable(node).filter(|own| !own.is_artificial)?;
        let shift = self.shift(metadata.fields(node).node("file")?)?;
        let scope = self.scope(variable.scope, 0);
        let start = if scope.subprogram == Some(variable.scope) {
            let known = self.seen.definitions.numbers.get(&variable.scope);
            let extent = known
                .map_or_else(|| self.unit.extent(variable.scope), |&id| self.anchors.definitions[id].extent);
            extent.map_or(TextSize::default(), |extent| extent.head.end())
        } else {
            text.offset(shifted(scope.line, scope.shift.unwrap_or(shift)), scope.column)
        };
        text.declaration(str::from_utf8(&variable.name?).ok()?, shifted(variable.line, shift), start)
    }

    fn scope(&mut self, node: NodeRef<'a>, depth: usize) -> Scope<'a> {
        if let Some(&known) = self.seen.scopes.get(&node) {
            return known;
        }
        let fields = self.unit.metadata.fields(node);
        let outer = fields.node("scope").filter(|_| depth < MAX_DEPTH);
        let subprogram = match fields.kind {
            "DISubprogram" => Some(node),
            _ => outer.and_then(|outer| self.scope(outer, depth + 1).subprogram),
        };
        let shift = fields.node("file").and_then(|file| self.shift(file));
        let [line, column] = ["line", "column"].map(|name| fields.number(name).unwrap_or(0));
        *self.seen.scopes.entry(node).or_insert(Scope { shift, subprogram, line, column })
    }

    fn shift(&mut self, file: NodeRef<'a>) -> Option<i64> {
        *self.seen.files.entry(file).or_insert_with(|| self.unit.shift(file))
    }
}
