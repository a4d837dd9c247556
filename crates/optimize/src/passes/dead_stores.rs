//! Dead-store elimination.
//!
//! A write is dead if its object is never read at all. Otherwise the paths from it are searched, within a budget: it
//! is dead if each comes to another write of the same bytes, or to the end of the object's life, before anything that
//! may read them.

use base::{Block, Groups};
use rtl::{Draft, Op, Passing, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::address::Base;
use crate::analysis::alias::{Aliases, Location, Root, Usage};
use crate::analysis::graph::{self, exit_op};
use crate::analysis::memory::{Kind, Memory, Touch};
use crate::context::Context;
use crate::edit;
use crate::stale::{Ends, Gap};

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
            let overwriters = match touch.kind {
                Kind::Store | Kind::Copy | Kind::Fill | Kind::Lifetime
                    if is_never_read(memory, touch.location.root) =>
                {
                    Some(Overwriters::new())
                }
                Kind::Store | Kind::Copy | Kind::Fill => search.overwriters(block, position),
                _ => None,
            };
            dead.extend(overwriters.map(|overwriters| (*touch, overwriters)));
        }
    }
    remove(draft, &dead);
    !dead.is_empty()
}

/// The writes that make one dead.
type Overwriters = SmallVec<[Value; 2]>;

/// Memory is stale from each dead write up to its overwriters. Those to the same place share a gap.
fn remove(draft: &mut Draft, dead: &[(Touch, Overwriters)]) {
    let (mut by_place, mut by_write) = (FxHashMap::default(), FxHashMap::default());
    for (Touch { value, kind, location }, _) in dead {
        if *kind == Kind::Lifetime {
            edit::delete(draft, *value);
            continue;
        }
        let place = by_place.entry((location.address, location.bytes));
        let gap = *place.or_insert_with(|| Gap::new(draft, location));
        gap.replace(draft, *value);
        by_write.insert(*value, gap);
    }
    let mut ends = Ends::default();
    for (write, overwriters) in dead {
        for overwriter in overwriters.iter().filter(|&it| by_write.get(it) != by_write.get(&write.value)) {
            ends.add(by_write[&write.value], *overwriter);
        }
    }
    ends.insert(draft);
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
    /// `None` if the write may be read.
    fn overwriters(&self, block: Block, position: usize) -> Option<Overwriters> {
        let (function, location) = (self.memory.function, &self.touches[block][position].location);
        let (mut pending, mut seen) =
            (SmallVec::<[_; 8]>::from_slice(&[(block, position + 1)]), SmallVec::<[Block; 8]>::new());
        let (mut budget, mut overwriters) = (BUDGET, Overwriters::new());
        'paths: while let Some((block, start)) = pending.pop() {
            for touch in &self.touches[block][start..] {
                budget -= 1;
                if budget == 0 || self.memory.may_read(touch, location) {
                    return None;
                } else if ends(touch, location) {
                    overwriters.extend((touch.kind != Kind::Lifetime).then_some(touch.value));
                    continue 'paths;
                }
            }
            if matches!(exit_op(function, block), Op::Return | Op::Unreachable)
                && !self.is_in_frame(location.root)
            {
                return None;
            }
            for edge in function.edges(block) {
                budget -= 1;
                // Round a loop the same base is another address, and others may look while the loop runs.
                let is_fixed = matches!(location.address.base, Base::Slot(_))
                    && self.memory.aliases.is_private(location.root);
                if budget == 0 || self.is_cycle_head[edge.target.index()] && !is_fixed {
                    return None;
                } else if !seen.contains(&edge.target) {
                    seen.push(edge.target);
                    pending.push((edge.target, 0));
                }
            }
        }
        Some(overwriters)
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
