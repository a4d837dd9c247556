//! One compile unit while it is being built, and the entry that stands for each node.

use gimli::write::{self, AttributeValue, FileId, StringTable, UnitEntryId};
use gimli::{DwAt, DwTag, Encoding, constants as dw};
use rustc_hash::{FxHashMap, FxHashSet};

use super::constants;
use super::files::Files;
use crate::metadata::{Fields, MAX_DEPTH, Metadata, NodeRef, SourceFile};

pub struct Unit<'m, 'a> {
    pub metadata: &'m Metadata<'a>,
    pub tree: write::Unit,
    /// Only what a backtrace needs: lines, and the names of functions.
    pub is_minimal: bool,
    /// The subprograms whose entries describe no code, since that is in several places or is inlined.
    pub abstract_functions: FxHashSet<NodeRef<'a>>,
    strings: &'m mut StringTable,
    files: Files<'a>,
    homes: FxHashMap<NodeRef<'a>, Home>,
    /// Entries that still lack their attributes. Types can nest without limit, so they wait here.
    pending: Vec<(UnitEntryId, NodeRef<'a>, Fields<'m, 'a>)>,
}

/// Where the things go that have a node as their scope.
#[derive(Clone, Copy)]
struct Home {
    entry: UnitEntryId,
    /// If not, the node has no entry, as a file has none.
    is_own: bool,
    is_type: bool,
    depth: usize,
}

impl<'m, 'a> Unit<'m, 'a> {
    /// `None` if the node asks for no debug information.
    pub fn new(
        metadata: &'m Metadata<'a>,
        node: &Fields<'m, 'a>,
        encoding: Encoding,
        strings: &'m mut StringTable,
    ) -> Option<Unit<'m, 'a>> {
        let is_minimal = match node.text("emissionKind").filter(|_| node.kind == "DICompileUnit")? {
            "FullDebug" | "1" => false,
            "LineTablesOnly" | "2" | "DebugDirectivesOnly" | "3" => true,
            _ => return None,
        };
        let unknown = || SourceFile { name: b"<unknown>".into(), ..SourceFile::default() };
        let file = node.node("file").and_then(|file| metadata.file(file)).unwrap_or_else(unknown);
        let (files, program) = Files::new(&file, encoding);
        let mut unit = Unit {
            metadata,
            tree: write::Unit::new(encoding, program),
            is_minimal,
            abstract_functions: FxHashSet::default(),
            strings,
            files,
            homes: FxHashMap::default(),
            pending: Vec::new(),
        };
        let root = unit.tree.root();
        unit.set_string(root, dw::DW_AT_producer, node.string("producer").as_deref());
        unit.set(
            root,
            dw::DW_AT_language,
            node.text("language").and_then(constants::language).map(AttributeValue::Language),
        );
        unit.set_string(root, dw::DW_AT_name, Some(&file.name));
        unit.set_string(root, dw::DW_AT_comp_dir, Some(&*file.directory).filter(|name| !name.is_empty()));
        Some(unit)
    }

    pub fn finish(self) -> write::Unit {
        self.tree
    }

    /// The entry that stands for a node, with all that it refers to.
    pub fn described(&mut self, node: NodeRef<'a>) -> Option<UnitEntryId> {
        let entry = self.entry(node);
        while let Some((entry, node, fields)) = self.pending.pop() {
            self.describe(entry, &fields);
            if self.abstract_functions.contains(&node) {
                self.set(entry, dw::DW_AT_inline, AttributeValue::Inline(dw::DW_INL_inlined));
            }
        }
        entry
    }

    pub fn has_entry(&self, node: NodeRef<'a>) -> bool {
        self.homes.contains_key(&node)
    }

    /// Makes it within those of its scopes, if it is new, and leaves the attributes for later.
    pub fn entry(&mut self, node: NodeRef<'a>) -> Option<UnitEntryId> {
        let home = self.home(node);
        home.is_own.then_some(home.entry)
    }

    fn type_entry(&mut self, node: NodeRef<'a>) -> Option<UnitEntryId> {
        let node = self.without_newer_qualifiers(node)?;
        let home = self.home(node);
        home.is_type.then_some(home.entry)
    }

    /// A debugger passes over an attribute that it does not know, but an unknown qualifier hides the whole type.
    fn without_newer_qualifiers(&self, mut ty: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let version = self.tree.version();
        for _ in 0..MAX_DEPTH {
            // Reading a node is slow, and most types are met many times.
            if version >= 5 || self.homes.get(&ty).is_some_and(|home| home.is_type) {
                break;
            }
            let fields = self.metadata.fields(ty);
            match (fields.text("tag"), version) {
                (Some("DW_TAG_atomic_type" | "DW_TAG_immutable_type"), _)
                | (Some("DW_TAG_restrict_type"), 2) => ty = fields.node("baseType")?,
                _ => break,
            }
        }
        Some(ty)
    }

    fn home(&mut self, node: NodeRef<'a>) -> Home {
        let root = Home { entry: self.tree.root(), is_own: false, is_type: false, depth: 0 };
        let (mut home, mut next, first) = (root, Some(node), self.pending.len());
        while let Some(node) = next {
            if let Some(&known) = self.homes.get(&node) {
                home = known;
                break;
            }
            // A cycle ends at this.
            self.homes.insert(node, root);
            let fields = self.metadata.fields(node);
            next = self.scope_of(&fields);
            self.pending.push((root.entry, node, fields));
        }
        for index in (first..self.pending.len()).rev() {
            let (_, node, ref fields) = self.pending[index];
            let parent = if home.depth < MAX_DEPTH { home } else { root };
            home = match constants::tag(fields) {
                Some(tag) => {
                    let (entry, is_type) = (self.tree.add(parent.entry, tag), constants::is_type(fields));
                    self.pending[index].0 = entry;
                    Home { entry, is_own: true, is_type, depth: parent.depth + 1 }
                }
                None => {
                    self.pending.swap_remove(index);
                    Home { is_own: false, is_type: false, ..parent }
                }
            };
            self.homes.insert(node, home);
        }
        home
    }

    /// A definition that completes a declaration stands at the top.
    fn scope_of(&self, node: &Fields<'m, 'a>) -> Option<NodeRef<'a>> {
        node.node("scope").filter(|_| !self.is_minimal && node.node("declaration").is_none())
    }

    /// An entry for a node that means nothing by itself, and which others may share, such as an enumerator.
    pub fn part(&mut self, parent: UnitEntryId, tag: DwTag, node: &Fields<'m, 'a>) -> UnitEntryId {
        let entry = self.tree.add(parent, tag);
        self.describe(entry, node);
        entry
    }

    pub fn file(&mut self, node: Option<NodeRef<'a>>) -> FileId {
        self.files.find(self.metadata, &mut self.tree.line_program, node)
    }

    pub fn set(&mut self, entry: UnitEntryId, name: DwAt, value: impl Into<Option<AttributeValue>>) {
        if let Some(value) = value.into() {
            self.tree.get_mut(entry).set(name, value);
        }
    }

    pub fn set_flag(&mut self, entry: UnitEntryId, name: DwAt, is_set: bool) {
        self.set(entry, name, is_set.then_some(AttributeValue::FlagPresent));
    }

    pub fn set_number(&mut self, entry: UnitEntryId, name: DwAt, value: Option<u64>) {
        self.set(entry, name, value.map(AttributeValue::Udata));
    }

    pub fn set_string(&mut self, entry: UnitEntryId, name: DwAt, value: Option<&[u8]>) {
        let value = value.map(|bytes| AttributeValue::StringRef(self.strings.add(bytes)));
        self.set(entry, name, value);
    }

    pub fn set_reference(&mut self, entry: UnitEntryId, name: DwAt, node: Option<NodeRef<'a>>) {
        let target = node.and_then(|node| self.entry(node));
        self.set(entry, name, target.map(AttributeValue::UnitRef));
    }

    pub fn set_type(&mut self, entry: UnitEntryId, node: Option<NodeRef<'a>>) {
        let target = node.and_then(|node| self.type_entry(node)).filter(|&target| target != entry);
        self.set(entry, dw::DW_AT_type, target.map(AttributeValue::UnitRef));
    }
}
