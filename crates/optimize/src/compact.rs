//! Compaction: copies a function without its garbage, and without the blocks that nothing reaches.
//!
//! Blocks keep their order, instructions are numbered in that order, and everything else by its first use. So two
//! functions that have come to the same code are equal, whatever the passes did on the way.

use base::{Block, IndexVec};
use rtl::unit::Bindings;
use rtl::{Draft, Op};

use crate::context::Context;
use crate::copy::Copier;
use crate::symbols::Symbols;
use crate::unit::Alone;
use crate::{Body, History};

/// Takes the context's history and its names of objects, or copies of them.
pub(crate) fn compact(context: &Context, mut history: History, object_names: Vec<rtl::Cell>) -> Body {
    let old = &context.draft.function;
    let dominators = &old.flow().dominators;
    let mut is_kept: IndexVec<Block, bool> =
        old.blocks.indices().map(|it| dominators.is_reachable(it)).collect();
    context.labels.iter().for_each(|&(_, block)| is_kept[block] = true);
    for value in &old.values {
        if let Op::Label(block) = value.op {
            is_kept[block] = true;
        }
    }
    let blocks: Vec<Block> = old.blocks.indices().filter(|&block| is_kept[block]).collect();
    history.blocks = blocks.iter().map_while(|block| history.blocks.get(block.index()).copied()).collect();

    let (mut draft, mut symbols) = (Draft::new(context.draft.word), Symbols::new(&Alone, IndexVec::new()));
    draft.reserve(blocks.len(), blocks.iter().map(|&block| old.body(block).len() + 1).sum());
    (draft.attributes, draft.annotations) = (old.attributes.clone(), old.annotations.clone());
    let mut copier = Copier::new(old, &context.symbols.references, &mut draft, &mut symbols, 0);
    let signature = copier.signature(old.signature);
    copier.keep_selectors();
    copier.copy(&blocks, &object_names, &context.is_promoted);
    let unaliased = old.unaliased.iter().map(|&param| copier.value(param)).collect();
    let labels = context.labels.iter().map(|(name, block)| (name.clone(), copier.block(*block))).collect();
    (draft.signature, draft.unaliased) = (signature, unaliased);
    Body {
        function: draft.finish(),
        bindings: Bindings { symbols: symbols.references, labels },
        history,
        name: context.name.clone(),
        traits: context.traits,
        origins: context.origins,
        object_names,
        unpassed: context.unpassed,
    }
}
