//! The checks that need a whole function, and the final numbers of its blocks.

use base::{Block, IndexVec, index_vec};
use rtl::unit::{Bindings, Header};
use rtl::{AsmOperand, Cell, Exit, ExprKind, Function, Origin, Subject};
use syntax::TextRange;
use syntax::rtl::SyntaxNode;

use super::{Local, Lowering, MAX_DIAGNOSTICS};
use crate::{Definition, Diagnostic, SourceMap};

impl Lowering<'_> {
    pub(super) fn finish(
        mut self,
        header: Header,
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
        let Lowering { rtl, mut map, order, values, reads, .. } = self;
        let (mut function, mut bindings) =
            rtl.finish().map_err(|fault| vec![Diagnostic::new(brace, fault.to_string())])?;
        function.attributes.needs_unwind_table |= function.personality.is_some();
        renumber(&mut function, &mut bindings, order.iter().map(|&(block, _)| block));
        map.labels = order.into_iter().map(|(_, label)| label).collect();
        find_first_assignments(&function, &mut map);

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
        match faults.collect::<Vec<_>>() {
            faults if faults.is_empty() => Ok((Definition { function, header, bindings }, map)),
            faults => Err(faults),
        }
    }
}

fn find_first_assignments(function: &Function, map: &mut SourceMap) {
    let mut first: IndexVec<Cell, Option<Origin>> = index_vec![None; function.cells.count()];
    function.param_cells.iter().for_each(|&cell| first[cell] = Some(Origin::HEADER));
    for step in function.blocks.indices().flat_map(|block| function.steps(block)) {
        step.assigns.iter().for_each(|&cell| _ = first[cell].get_or_insert(step.origin));
    }
    map.values.iter_mut().for_each(|value| value.origin = first[value.cells.start].unwrap_or(Origin::HEADER));
}

/// Labels get their blocks before any statement is read. This puts all blocks in the order of the text.
fn renumber(function: &mut Function, bindings: &mut Bindings, order: impl Iterator<Item = Block>) {
    let mut numbers: IndexVec<Block, Block> = index_vec![Block::ENTRY; function.blocks.len()];
    let old = std::mem::take(&mut function.blocks);
    order.for_each(|block| numbers[block] = function.blocks.push(old[block]));
    let change = |block: &mut Block| *block = numbers[*block];
    for data in &mut function.blocks {
        match &mut data.exit {
            Exit::Jump(only)
            | Exit::Switch { default: only, .. }
            | Exit::AsmGoto { fallthrough: only, .. } => change(only),
            Exit::Branch { taken: first, otherwise: second, .. }
            | Exit::Invoke { normal: first, unwind: second, .. } => {
                [first, second].into_iter().for_each(change);
            }
            Exit::ComputedJump { .. } | Exit::Return(_) | Exit::Unreachable => {}
        }
    }
    function.cases.items_mut().iter_mut().for_each(|case| change(&mut case.target));
    function.block_lists.items_mut().iter_mut().for_each(change);
    bindings.labels.iter_mut().for_each(|(_, block)| change(block));
    for operand in function.asms.iter_mut().flat_map(|asm| &mut asm.operands) {
        if let AsmOperand::Label(block) = operand {
            change(block);
        }
    }
    for expr in &mut function.exprs {
        if let ExprKind::Label(block) = &mut expr.kind {
            change(block);
        }
    }
    let mut annotations: Vec<_> = function.annotations.iter().cloned().collect();
    for (subject, _) in &mut annotations {
        if let Subject::Block(block) | Subject::Exit(block) = subject {
            change(block);
        }
    }
    function.annotations = annotations.into();
}
