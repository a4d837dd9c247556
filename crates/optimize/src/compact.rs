//! Compaction: copies a function without its garbage, and without the blocks that nothing reaches.
//!
//! Blocks keep their order, instructions are numbered in that order, and everything else by its first use. So two
//! functions that have come to the same code are equal, whatever the passes did on the way.

use base::{Block, IndexVec};
use rtl::unit::Bindings;
use rtl::{Draft, Function, Op};

use crate::context::Context;
use crate::copy::{Copier, Interned};

pub(crate) struct Compacted {
    pub function: Function,
    pub bindings: Bindings,
    /// The number that each block had before.
    pub blocks: IndexVec<Block, Block>,
}

pub(crate) fn compact(context: &Context) -> Compacted {
    let old = &context.draft.function;
    let dominators = &old.flow().dominators;
    let mut is_kept: IndexVec<Block, bool> =
        old.blocks.indices().map(|it| dominators.is_reachable(it)).collect();
    context.bindings.labels.iter().for_each(|&(_, block)| is_kept[block] = true);
    for value in &old.values {
        if let Op::Label(block) = value.op {
            is_kept[block] = true;
        }
    }
    let blocks: IndexVec<Block, Block> = old.blocks.indices().filter(|&block| is_kept[block]).collect();

    let (mut draft, mut interned) = (Draft::new(context.draft.word), Interned::default());
    draft.reserve(blocks.len(), blocks.iter().map(|&block| old.body(block).len() + 1).sum());
    (draft.attributes, draft.annotations) = (old.attributes.clone(), old.annotations.clone());
    let mut copier = Copier::new(old, &context.bindings, &mut draft, &mut interned, 0);
    let signature = copier.signature(old.signature);
    copier.copy(&blocks.raw, &context.object_names, &context.is_promoted);
    let unaliased = old.unaliased.iter().map(|&param| copier.value(param)).collect();
    let labels =
        context.bindings.labels.iter().map(|(name, block)| (name.clone(), copier.block(*block))).collect();
    if copier.has_landings() {
        let personality = old.personality.map(|symbol| copier.symbol(symbol));
        let catch_types = old.catch_types.iter().map(|it| it.map(|symbol| copier.symbol(symbol))).collect();
        (draft.personality, draft.catch_types) = (personality, catch_types);
    }
    (draft.signature, draft.unaliased) = (signature, unaliased);
    Compacted {
        function: draft.finish(),
        bindings: Bindings { symbols: interned.references, labels },
        blocks,
    }
}
