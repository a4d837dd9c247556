//! The entries that describe code, and the line program.
//!
//! A function that has code in one place is described once. Otherwise its node's entry is *abstract*: it has the
//! names and types, and each copy has entries of its own that point there and add only addresses.

use base::{IndexVec, index_vec};
use gimli::constants::*;
use gimli::write::{Address, AttributeValue, Expression, Range, RangeList, UnitEntryId};
use rustc_hash::FxHashSet;

use super::expressions::Site;
use super::scopes::{Member, Scope, ScopeId};
use super::unit::Unit;
use super::{Span, Study, address};
use crate::metadata::{Fields, NodeRef};

impl<'a> Unit<'_, 'a> {
    /// Must come before any entry is made.
    pub fn note_instances(&mut self, studies: &[Study<'a>]) {
        let mut defined = FxHashSet::default();
        for study in studies {
            let function = study.scopes[ScopeId::FUNCTION].node;
            let inlined = study.scopes.iter().filter(|scope| scope.call.is_some() && !scope.spans.is_empty());
            self.abstract_functions.extend(inlined.map(|scope| scope.node));
            self.abstract_functions.extend((!defined.insert(function)).then_some(function));
        }
    }

    pub fn functions(&mut self, studies: Vec<Study<'a>>) {
        let whole = |study: &Study| Range::StartLength {
            begin: address(study.symbol, 0),
            length: study.bytes.into(),
        };
        if !studies.is_empty() {
            let (root, ranges) =
                (self.tree.root(), self.tree.ranges.add(RangeList(studies.iter().map(whole).collect())));
            self.set(root, DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            self.set(root, DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
        for study in studies {
            self.sequence(&study);
            self.function(study);
        }
    }

    /// Each function has its own, since the linker may move or drop it.
    fn sequence(&mut self, study: &Study<'a>) {
        self.tree.line_program.begin_sequence(Some(address(study.symbol, 0)));
        for row in &study.rows {
            let file = self.file(row.spot.file);
            let next = self.tree.line_program.row();
            (next.address_offset, next.file) = (row.offset.into(), file);
            (next.line, next.column) = (row.spot.line.into(), row.spot.column.into());
            (next.is_statement, next.prologue_end) = (row.is_statement, row.ends_prologue);
            self.tree.line_program.generate_row();
        }
        self.tree.line_program.end_sequence(study.bytes.into());
    }

    fn function(&mut self, Study { symbol, scopes, .. }: Study<'a>) {
        let is_copy = self.abstract_functions.contains(&scopes[ScopeId::FUNCTION].node);
        // A block that declares nothing passes its children on to its parent.
        let mut entries: IndexVec<ScopeId, _> = index_vec![self.tree.root(); scopes.len()];
        for (id, scope) in scopes.into_iter_enumerated().filter(|(_, scope)| !scope.spans.is_empty()) {
            let parent = scope.parent.map_or(self.tree.root(), |parent| entries[parent]);
            let is_copy = is_copy || scope.instance != ScopeId::FUNCTION;
            let matters =
                scope.instance == id || !self.is_minimal && (scope.declares || self.has_entry(scope.node));
            entries[id] =
                matters.then(|| self.scope(parent, scope, symbol, is_copy)).flatten().unwrap_or(parent);
        }
    }

    fn scope(
        &mut self,
        parent: UnitEntryId,
        scope: Scope<'a>,
        symbol: usize,
        is_copy: bool,
    ) -> Option<UnitEntryId> {
        let entry =
            self.instance(parent, scope.node, is_copy, scope.call.map(|_| DW_TAG_inlined_subroutine))?;
        self.spans(entry, symbol, &scope.spans);
        if let Some(call) = scope.call {
            let file = self.file(call.file);
            self.set(entry, DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
            self.set_number(entry, DW_AT_call_line, Some(call.line.into()));
            self.set_number(entry, DW_AT_call_column, (call.column != 0).then_some(call.column.into()));
        }
        if self.is_minimal {
            return Some(entry);
        }
        scope.members.into_iter().for_each(|member| self.local(entry, member, symbol, is_copy));
        if scope.parent.is_none() {
            let mut base = Expression::new();
            base.op(DW_OP_call_frame_cfa);
            self.set(entry, DW_AT_frame_base, AttributeValue::Exprloc(base));
            let types = self.metadata.fields(scope.node).child("type").and_then(|ty| ty.child("types"));
            if types.into_iter().flat_map(Fields::slots).skip(1).last() == Some(None) {
                self.tree.add(entry, DW_TAG_unspecified_parameters);
            }
        }
        Some(entry)
    }

    fn local(&mut self, scope: UnitEntryId, member: Member<'a>, symbol: usize, is_copy: bool) {
        let Some(entry) = self.instance(scope, member.node, is_copy, None) else { return };
        match member.site {
            Site::Nowhere => {}
            Site::Always(expression) => self.set(entry, DW_AT_location, AttributeValue::Exprloc(expression)),
            Site::List(list) => {
                let list = self.tree.locations.add(list);
                self.set(entry, DW_AT_location, AttributeValue::LocationListRef(list));
            }
            Site::Code(offset) => {
                self.set(entry, DW_AT_low_pc, AttributeValue::Address(address(symbol, offset)))
            }
        }
    }

    /// The node's own entry, or a new one that points to it.
    fn instance(
        &mut self,
        parent: UnitEntryId,
        node: NodeRef<'a>,
        is_copy: bool,
        tag: Option<DwTag>,
    ) -> Option<UnitEntryId> {
        let own = self.described(node)?;
        let tag = tag.unwrap_or(self.tree.get(own).tag());
        if !is_copy || tag == DW_TAG_imported_module || tag == DW_TAG_imported_declaration {
            return Some(own);
        }
        let entry = self.tree.add(parent, tag);
        self.set(entry, DW_AT_abstract_origin, AttributeValue::UnitRef(own));
        Some(entry)
    }

    fn spans(&mut self, entry: UnitEntryId, symbol: usize, spans: &[Span]) {
        if let [span] = spans {
            let end = match self.tree.version() {
                ..4 => AttributeValue::Address(address(symbol, span.end)),
                _ => AttributeValue::Udata((span.end - span.start).into()),
            };
            self.set(entry, DW_AT_low_pc, AttributeValue::Address(address(symbol, span.start)));
            self.set(entry, DW_AT_high_pc, end);
        } else {
            let base = Range::BaseAddress { address: address(symbol, 0) };
            let pairs =
                spans.iter().map(|span| Range::OffsetPair { begin: span.start.into(), end: span.end.into() });
            let ranges = self.tree.ranges.add(RangeList(std::iter::once(base).chain(pairs).collect()));
            self.set(entry, DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
    }
}
