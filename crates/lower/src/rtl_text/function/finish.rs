//! The checks that need a whole function, and the final numbers of its blocks.

use base::{Block, IndexVec, index_vec};
use rtl::unit::{Bindings, Header};
use rtl::{Cell, Function, Origin};
use syntax::TextRange;
use syntax::rtl::SyntaxNode;

use super::{Local, Lowering, MAX_DIAGNOSTICS};
use crate::{Definition, Diagnostic, SourceMap};

impl Lowering<'_> {
    pub(super) fn finish(
        mut self,
        header: Header,
        item: &SyntaxNode,
        body: &SyntaxNode,
    ) -> Result<(Definition, SourceMap), Vec<Diagnostic>> {
        if self.diagnostics.is_empty() {
            self.diagnostics = self.undefined_controls().collect();
        }
        if !self.diagnostics.is_empty() {
            return Err(self.diagnostics);
        }
        let brace = body.last_token().expect("a body has braces").text_range();
        self.originate(brace);
        self.map.marks = self.describe(&header, item).map_err(|fault| vec![*fault])?;
        let Lowering { rtl, mut map, order, values, reads, platform, unwind_table, .. } = self;
        let (mut function, mut bindings) =
            rtl.finish().map_err(|fault| vec![Diagnostic::new(brace, fault.to_string())])?;
        function.attributes.needs_unwind_table =
            unwind_table.unwrap_or(function.may_be_unwound()) || function.personality.is_some();
        renumber(&mut function, &mut bindings, order.iter().map(|&(block, _)| block));
        map.labels = order.into_iter().map(|(_, label)| label).collect();
        describe_values(&function, &mut map);

        let unassigned = function.unassigned_cells();
        let faults = unassigned.iter().take(MAX_DIAGNOSTICS).map(|&cell| {
            let named =
                values.iter().find(|(_, (local, _))| matches!(*local, Local::Cell(other) if other == cell));
            let (name, &(_, declared)) = named.expect("a cell without a name is assigned at once");
            let (origin, complaint) = function.early_read(cell);
            let read = reads.iter().find(|read| (read.0, read.1) == (cell, origin));
            let range: TextRange = read.map_or(map.origins[origin], |read| read.2);
            Diagnostic::new(range, format!("`{name}` {complaint}")).with_related(declared, "declared here")
        });
        let faults: Vec<_> = faults.collect();
        if !faults.is_empty() {
            return Err(faults);
        }
        map.cell_form = Some(Box::new(function.clone()));
        match rtl::ssa::from_cells(function, platform.word()) {
            Ok(function) => Ok((Definition { function, header, bindings }, map)),
            Err(problem) => Err(vec![map.locate(&problem, &item.to_string())]),
        }
    }
}

fn describe_values(function: &Function, map: &mut SourceMap) {
    let mut first: IndexVec<Cell, Option<Origin>> = index_vec![None; function.cells.count()];
    let mut is_read = index_vec![false; function.cells.count()];
    for step in function.blocks.indices().flat_map(|block| function.steps(block)) {
        step.assigns.iter().for_each(|&cell| _ = first[cell].get_or_insert(step.origin));
        step.reads.iter().for_each(|&cell| is_read[cell] = true);
    }
    for value in &mut map.values {
        let cell = value.cells.start;
        (value.origin, value.is_read) = (first[cell].unwrap_or(Origin::HEADER), is_read[cell]);
    }
}

/// Labels get their blocks before any statement is read. This puts the text's blocks in its order, before any that
/// the builder added.
fn renumber(function: &mut Function, bindings: &mut Bindings, order: impl ExactSizeIterator<Item = Block>) {
    let added = function.blocks.indices().skip(order.len());
    let numbers = function.reorder_blocks(order.chain(added));
    bindings.labels.iter_mut().for_each(|(_, block)| *block = numbers[*block]);
}
