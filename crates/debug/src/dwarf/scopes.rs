//! The tree of one function's blocks and inlined calls, each with its code and what it declares.

use base::{IndexVec, id};
use rtl::Origin;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Span;
use super::expressions::Site;
use crate::description::Whereabouts;
use crate::metadata::{MAX_DEPTH, Metadata, NodeRef, Place};
use crate::{Inlining, Location, Marks, Record, RecordKind, Tracks};

id! {
    pub struct ScopeId = "scope{}"
}

impl ScopeId {
    pub const FUNCTION: ScopeId = ScopeId::from_raw_unchecked(0);
}

/// A parent comes before its children.
pub type Scopes<'a> = IndexVec<ScopeId, Scope<'a>>;

pub struct Scope<'a> {
    /// A subprogram or a lexical block.
    pub node: NodeRef<'a>,
    pub parent: Option<ScopeId>,
    /// The function or the inlined call that it is, or is a block of.
    pub instance: ScopeId,
    pub call: Option<Spot<'a>>,
    /// Sorted and apart. They include its children's.
    pub spans: Vec<Span>,
    /// Parameters first, in order.
    pub members: Vec<Member<'a>>,
    /// Whether it or a block within it has members.
    pub declares: bool,
    inlined: Inlined<'a>,
    depth: usize,
}

/// A variable or a label.
pub struct Member<'a> {
    pub node: NodeRef<'a>,
    pub site: Site,
    argument: Option<u32>,
}

/// A place in the source.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot<'a> {
    pub file: Option<NodeRef<'a>>,
    pub line: u32,
    pub column: u32,
}

/// The call that tells one copy of a scope from another: in the metadata, or else in the marks.
type Inlined<'a> = (Option<NodeRef<'a>>, Option<Inlining>);

type Key<'a> = (NodeRef<'a>, Inlined<'a>);

pub struct Finder<'m, 'a> {
    metadata: &'m Metadata<'a>,
    pub marks: &'a Marks,
    pub scopes: Scopes<'a>,
    /// `None` for one that is not within the function, or lies too deep.
    found: FxHashMap<Key<'a>, Option<ScopeId>>,
    files: FxHashMap<NodeRef<'a>, Option<NodeRef<'a>>>,
    /// Each node's scope and, for a parameter, position.
    declarations: FxHashMap<NodeRef<'a>, Option<(NodeRef<'a>, Option<u32>)>>,
    places: FxHashMap<NodeRef<'a>, Option<Place<'a>>>,
    declared: FxHashSet<(NodeRef<'a>, ScopeId)>,
}

impl<'m, 'a> Finder<'m, 'a> {
    pub fn new(metadata: &'m Metadata<'a>, marks: &'a Marks, function: NodeRef<'a>) -> Finder<'m, 'a> {
        let mut finder = Finder {
            metadata,
            marks,
            scopes: Scopes::new(),
            found: FxHashMap::default(),
            files: FxHashMap::default(),
            declarations: FxHashMap::default(),
            places: FxHashMap::default(),
            declared: FxHashSet::default(),
        };
        let key = (function, (None, None));
        let scope = finder.add(key, None, None);
        finder.found.insert(key, Some(scope));
        finder
    }

    pub fn place(&mut self, location: &'a Location) -> Option<Place<'a>> {
        let node = self.metadata.node(&location.node)?;
        *self.places.entry(node).or_insert_with(|| self.metadata.place(node))
    }

    pub fn spot(&mut self, place: Place<'a>) -> Spot<'a> {
        let file =
            self.files.entry(place.scope).or_insert_with(|| self.metadata.fields(place.scope).node("file"));
        Spot { file: *file, line: place.line, column: place.column }
    }

    /// Walks outwards to a scope that is known, and makes those on the way.
    pub fn scope(&mut self, mut key: Key<'a>) -> Option<ScopeId> {
        let mut chain = Vec::new();
        let mut scope = loop {
            if let Some(&known) = self.found.get(&key) {
                break known;
            }
            // A cycle ends at this.
            self.found.insert(key, None);
            let (fields, inlined) = (self.metadata.fields(key.0), key.1);
            let (outer, call) = match fields.kind {
                "DILexicalBlock" | "DILexicalBlockFile" => ((fields.node("scope")?, inlined), None),
                "DISubprogram" => {
                    let (call, inlining) = self.call(inlined)?;
                    ((call.scope, (call.inlined_at, inlining)), Some(self.spot(call)))
                }
                _ => return None,
            };
            chain.push((key, call, fields.kind == "DILexicalBlockFile"));
            key = outer;
        }?;
        for (key, call, only_changes_file) in chain.into_iter().rev() {
            if self.scopes[scope].depth == MAX_DEPTH {
                return None;
            } else if !only_changes_file {
                scope = self.add(key, Some(scope), call);
            }
            self.found.insert(key, Some(scope));
        }
        Some(scope)
    }

    fn call(&mut self, (inlined_at, inlining): Inlined<'a>) -> Option<(Place<'a>, Option<Inlining>)> {
        if let Some(node) = inlined_at {
            return Some((self.metadata.place(node)?, inlining));
        }
        let location = self.marks.inlinings.get(inlining?)?;
        Some((self.place(location)?, location.inlining))
    }

    fn add(&mut self, (node, inlined): Key<'a>, parent: Option<ScopeId>, call: Option<Spot<'a>>) -> ScopeId {
        let outer = parent.map(|parent| &self.scopes[parent]);
        let instance =
            outer.filter(|_| call.is_none()).map_or(self.scopes.next_idx(), |outer| outer.instance);
        let depth = outer.map_or(0, |outer| outer.depth + 1);
        let (spans, members) = (Vec::new(), Vec::new());
        self.scopes.push(Scope {
            node,
            parent,
            instance,
            call,
            spans,
            members,
            declares: false,
            inlined,
            depth,
        })
    }

    /// Spans must come in order.
    pub fn cover(&mut self, scope: ScopeId, span: Span) {
        let mut next = Some(scope);
        while let Some(scope) = next.map(|scope| &mut self.scopes[scope]) {
            match scope.spans.last_mut() {
                Some(last) if last.end == span.start => last.end = span.end,
                _ => scope.spans.push(span.clone()),
            }
            next = scope.parent;
        }
    }

    /// Must follow the covering, as must all that declares.
    pub fn variables(&mut self, tracks: &'a Tracks, convert: impl Fn(&Whereabouts) -> Site) {
        let (metadata, mut calls, mut members) = (self.metadata, FxHashMap::default(), Vec::new());
        let inlined_at = |location: &'a Location| {
            let node = metadata.node(&location.node)?;
            *calls.entry(node).or_insert_with(|| metadata.place(node)?.inlined_at)
        };
        let bytes = |variable| metadata.variable_bytes(metadata.node(variable)?);
        let variables = crate::variables::locate(tracks, inlined_at, bytes, |record| {
            let member = self.declare_recorded(record);
            members.push(member);
            member.map_or(Vec::new(), |(scope, _)| self.scopes[scope].spans.clone())
        });
        for (member, whereabouts) in members.into_iter().zip(variables) {
            if let Some((scope, index)) = member {
                self.scopes[scope].members[index].site = convert(&whereabouts);
            }
        }
    }

    /// `starts` has the offset to stop at for each instruction.
    pub fn labels(&mut self, starts: &IndexVec<Origin, Option<u32>>) {
        let Marks { records, blocks, .. } = self.marks;
        for record in records.iter().filter(|record| record.kind == RecordKind::Label) {
            let block = blocks.get(blocks.partition_point(|block| block.origins.end <= record.before));
            let mut origins = record.before.index()..block.map_or(0, |block| block.origins.end.index());
            if let Some((scope, index)) = self.declare_recorded(record)
                && let Some(start) = origins.find_map(|origin| *starts.raw.get(origin)?)
            {
                self.scopes[scope].members[index].site = Site::Code(start);
            }
        }
    }

    pub fn finish(mut self) -> Scopes<'a> {
        self.declare_the_rest();

        for id in self.scopes.indices().rev() {
            let scope = &mut self.scopes[id];
            scope.members.sort_by_key(|member| member.argument.unwrap_or(u32::MAX));
            scope.declares |= !scope.members.is_empty();
            if let Some(parent) = scope.parent.filter(|_| scope.declares && scope.call.is_none()) {
                self.scopes[parent].declares = true;
            }
        }
        self.scopes
    }

    /// What was optimised out is listed too, or a debugger would show an outer variable of the same name.
    fn declare_the_rest(&mut self) {
        let mut retained = FxHashMap::default();
        for id in self.scopes.indices() {
            let Scope { node, instance, inlined, ref spans, .. } = self.scopes[id];
            if instance == id && !spans.is_empty() {
                let list = || self.metadata.fields(node).list("retainedNodes").collect::<Vec<_>>();
                for &member in &*retained.entry(node).or_insert_with(list) {
                    self.declare(member, inlined);
                }
            }
        }
    }

    fn declare_recorded(&mut self, record: &'a Record) -> Option<(ScopeId, usize)> {
        let inlined = (self.place(&record.location)?.inlined_at, record.location.inlining);
        self.declare(self.metadata.node(&record.variable)?, inlined)
    }

    /// Gives its scope and its position there, unless it is there already or the scope has no code.
    fn declare(&mut self, node: NodeRef<'a>, inlined: Inlined<'a>) -> Option<(ScopeId, usize)> {
        let declaration = self.declarations.entry(node).or_insert_with(|| {
            let fields = self.metadata.fields(node);
            let is_local = matches!(fields.kind, "DILocalVariable" | "DILabel" | "DIImportedEntity");
            Some((fields.node("scope").filter(|_| is_local)?, fields.number("arg").filter(|&arg| arg != 0)))
        });
        let (scope, argument) = (*declaration)?;
        let scope = self.scope((scope, inlined))?;
        let Scope { spans, members, .. } = &mut self.scopes[scope];
        (!spans.is_empty() && self.declared.insert((node, scope))).then(|| {
            members.push(Member { node, site: Site::Nowhere, argument });
            (scope, members.len() - 1)
        })
    }
}
