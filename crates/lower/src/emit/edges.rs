//! Phis, which become blocks' parameters and edges' arguments.

use base::Block;
use rtl::{Cell, Edge, Value};

use super::Emitter;
use crate::builder::Members;
use crate::ir::Operand;

pub(super) struct Argument {
    from: Block,
    to: Block,
    source: Source,
}

/// A local is looked up only on its edge, by when it is mostly defined.
#[derive(Clone, Copy)]
enum Source {
    Local(Cell),
    Constant(Value),
}

impl Emitter<'_> {
    /// Every phi's come before the first block, in the order of the text.
    #[inline]
    pub(crate) fn add_phi_argument(&mut self, from: Block, to: Block, value: &Operand) {
        let argument = |source| Argument { from, to, source };
        if let Operand::Local(id, ty) = *value {
            let first = self.first_cell(id, ty);
            let cells = (0..self.types.member_count(ty)).map(|member| first + member);
            self.phi_arguments.extend(cells.map(Source::Local).map(argument));
        } else {
            let members = self.members(value);
            self.phi_arguments.extend(members.into_iter().map(Source::Constant).map(argument));
        }
    }

    pub(super) fn sort_phi_arguments(&mut self) {
        self.phi_arguments.sort_by_key(|argument| argument.from);
    }

    /// An edge from the text's current block, with what the target's phis take and then `more`.
    #[inline]
    pub(super) fn edge(&mut self, target: Block, more: &[Value]) -> Edge {
        if self.rtl.blocks[target].params.is_empty() {
            return Edge::to(target);
        }
        let (all, key) = (&self.phi_arguments, (self.text_block, target));
        let rest = &all[all.partition_point(|argument| (argument.from, argument.to) < key)..];
        let arguments = rest.iter().take_while(|argument| (argument.from, argument.to) == key);
        let arguments = arguments.map(|argument| match argument.source {
            Source::Local(cell) => self.rtl.read(cell),
            Source::Constant(value) => value,
        });
        let arguments: Members = arguments.chain(more.iter().copied()).collect();
        self.rtl.edge(target, &arguments)
    }

    /// Ends the RTL's current block with a jump along an [`edge`](Self::edge).
    pub(super) fn jump(&mut self, target: Block, more: &[Value]) {
        let edge = self.edge(target, more);
        self.rtl.exit(rtl::Op::Jump, &[], [edge]);
    }
}
