//! Dead-store elimination.
//!
//! A write is dead if its object is never read at all. Otherwise the paths from it are searched, within a budget: it
//! is dead if each comes to another write of the same bytes, or to the end of the object's life, before anything that
//! may read them.

use base::{Block, Groups};
use rtl::{Op, Passing};
use smallvec::SmallVec;

use crate::analysis::address::Base;
use crate::analysis::alias::{Aliases, Location, Root, Usage};
use crate::analysis::graph::{self, exit_op};
use crate::analysis::memory::{Kind, Memory, Touch};
use crate::context::Context;
use crate::edit;

/// How many instructions and edges one search may look at.
const BUDGET: u32 = 64;

pub(crate) fn run(Context { draft, symbols, .. }: &mut Context) -> bool {
    let aliases = Aliases::new(draft);
    let memory = Memory { function: draft, symbols, aliases: &aliases };
    let flow = draft.flow().clone();
    let touches: Groups<Block, Touch> =
        Groups::from_fn(draft.blocks.len(), draft.values.len() / 8, |block, out| {
            let instructions = draft.instructions(block).filter(|_| flow.dominators.is_reachable(block));
            out.extend(instructions.filter_map(|value| memory.touch(value)));
        });
    let search = Search { memory, touches: &touches, is_cycle_head: &graph::cycle_heads(&flow).raw };
    let mut dead = Vec::new();
    for &block in flow.dominators.preorder() {
        for (position, touch) in touches[block].iter().enumerate() {
            let is_dead = match touch.kind {
                Kind::Store | Kind::Copy | Kind::Fill => {
                    is_never_read(memory, touch.location.root) || search.is_overwritten(block, position)
                }
                Kind::Lifetime => is_never_read(memory, touch.location.root),
                _ => false,
            };
            dead.extend(is_dead.then_some(touch.value));
        }
    }
    dead.iter().for_each(|&value| edit::delete(draft, value));
    !dead.is_empty()
}

fn is_never_read(memory: Memory, root: Root) -> bool {
    match root {
        Root::Slot(_) => !memory.aliases.usage(root).intersects(Usage::READ | Usage::ESCAPED | Usage::LEAKED),
        Root::Symbol(symbol) => !memory.symbols.object(symbol).is_read,
        _ => false,
    }
}

struct Search<'a> {
    memory: Memory<'a>,
    touches: &'a Groups<Block, Touch>,
    is_cycle_head: &'a [bool],
}

impl Search<'_> {
    fn is_overwritten(&self, block: Block, position: usize) -> bool {
        let (function, location) = (self.memory.function, &self.touches[block][position].location);
        let (mut pending, mut seen) =
            (SmallVec::<[_; 8]>::from_slice(&[(block, position + 1)]), SmallVec::<[Block; 8]>::new());
        let mut budget = BUDGET;
        'paths: while let Some((block, start)) = pending.pop() {
            for touch in &self.touches[block][start..] {
                budget -= 1;
                if budget == 0 || self.memory.may_read(touch, location) {
                    return false;
                } else if ends(touch, location) {
                    continue 'paths;
                }
            }
            if matches!(exit_op(function, block), Op::Return | Op::Unreachable)
                && !self.is_in_frame(location.root)
            {
                return false;
            }
            for edge in function.edges(block) {
                budget -= 1;
                // Round a loop the same base is another address, and others may look while the loop runs.
                let is_fixed = matches!(location.address.base, Base::Slot(_))
                    && self.memory.aliases.is_private(location.root);
                if budget == 0 || self.is_cycle_head[edge.target.index()] && !is_fixed {
                    return false;
                } else if !seen.contains(&edge.target) {
                    seen.push(edge.target);
                    pending.push((edge.target, 0));
                }
            }
        }
        true
    }

    fn is_in_frame(&self, root: Root) -> bool {
        let function = self.memory.function;
        let mut params =
            function.block_params(Block::ENTRY).iter().zip(&function.params[function.signature.params]);
        matches!(root, Root::Slot(_))
            || params.any(|(&param, it)| {
                root == Root::Param(param) && matches!(it.passing, Passing::Copied { .. })
            })
    }
}

/// Whether nothing that was at a location is left after a touch.
fn ends(touch: &Touch, location: &Location) -> bool {
    match touch.kind {
        Kind::Store | Kind::Copy | Kind::Fill => touch.location.covers(location).is_some(),
        Kind::Lifetime => touch.location.root == location.root,
        _ => false,
    }
}
