//! Puts in the constants that every call passes.

use base::Block;

use crate::context::Context;
use crate::survey::is_passed_as_it_is;

pub(crate) fn run(Context { draft, symbols, standing, .. }: &mut Context) -> bool {
    let mut has_replaced = false;
    for (position, constant) in
        standing.arguments.iter().enumerate().take(draft.block_params(Block::ENTRY).len())
    {
        let (list, param) = (draft.blocks[Block::ENTRY].params, draft.block_params(Block::ENTRY)[position]);
        let Some(constant) =
            constant.as_ref().filter(|it| it.ty == draft[param].ty && is_passed_as_it_is(draft, position))
        else {
            continue;
        };
        // The signature stays, so the entry needs a parameter that nothing uses.
        let unused = draft.function.values.push(draft.function.values[param]);
        draft.definitions[list][position] = unused;
        draft.unaliased.retain(|&other| other != param);
        let constant = constant.value(draft, symbols);
        draft.replace(param, constant);
        has_replaced = true;
    }
    has_replaced
}
