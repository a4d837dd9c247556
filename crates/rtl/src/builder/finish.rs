//! Gives a function the blocks that RTL demands, and that its client need not know of.

use base::Block;

use super::{Builder, ErrorKind, Result};
use crate::unit::Bindings;
use crate::{Edge, Function, Op, Origin, Subject};

impl Builder {
    /// Control that runs off the end returns, if the function has no results. Any blocks that this adds come last.
    pub fn finish(mut self) -> Result<(Function, Bindings)> {
        let last = self.current_block();
        let returns_nothing = self.draft.signature.results.is_empty();
        if last.is_some() {
            self.end(if returns_nothing { Op::Return } else { Op::Unreachable }, &[], []);
        }
        for block in self.draft.flow().graph.reverse_postorder() {
            if !self.is_started[block] {
                return Err(ErrorKind::BlockNotStarted(block).into());
            }
            if last == Some(block) && !returns_nothing {
                return Err(ErrorKind::MissingReturn.into());
            }
        }
        let annotations = std::mem::take(&mut self.annotations).into_iter();
        let annotations = annotations.flat_map(|(subject, all)| std::iter::repeat(subject).zip(all));
        self.draft.annotations = Vec::from_iter(annotations).into();
        self.detach_entry();
        self.receive_on_edges();
        self.resolve_clones();
        Ok((self.draft.finish(), self.bindings))
    }

    /// If something leads to the entry, leaves it only the parameters, and moves the rest to a new block.
    fn detach_entry(&mut self) {
        let draft = &mut self.draft;
        if draft.flow().graph.predecessors(Block::ENTRY).is_empty()
            && !draft.values.iter().any(|value| value.op == Op::Label(Block::ENTRY))
            && !self.bindings.labels.iter().any(|&(_, block)| block == Block::ENTRY)
        {
            return;
        }
        let rest = draft.new_block();
        let others = (1..rest.index()).map(Block::new);
        let numbers = draft.reorder_blocks([rest].into_iter().chain(others).chain([Block::ENTRY]));
        self.bindings.labels.iter_mut().for_each(|(_, block)| *block = numbers[*block]);
        self.receivers.iter_mut().for_each(|(block, ..)| *block = numbers[*block]);

        draft.blocks[Block::ENTRY].params = std::mem::take(&mut draft.blocks[rest].params);
        (draft.blocks[Block::ENTRY].body, draft.blocks[rest].body) =
            draft.blocks[rest].body.split_at(self.params.len());
        draft.origin = Origin::HEADER;
        draft.set_exit(Block::ENTRY, Op::Jump, &[], [Edge::to(rest)]);
    }

    /// Assigns an exit's results first thing in its target, or in a new block if the target is not its alone.
    fn receive_on_edges(&mut self) {
        let flow = self.draft.flow().clone();
        for (block, position, cells) in std::mem::take(&mut self.receivers) {
            let (source, target) = (self.draft.blocks[block].exit, self.draft.edges(block)[position].target);
            let is_own = flow.graph.predecessors(target).len() == 1
                && self.draft.annotations.on(Subject::Block(target)).next().is_none();
            self.draft.origin = self.draft[source].origin;
            let receiver = if is_own { target } else { self.draft.new_block() };
            self.draft.start(receiver);
            self.receive(source, &cells);
            if is_own {
                self.draft.body(target).to_vec().into_iter().for_each(|value| self.draft.keep(value));
                self.draft.close();
            } else {
                self.draft.jump(target, &[]);
                self.draft.edges_mut(block)[position].target = receiver;
            }
        }
    }
}
