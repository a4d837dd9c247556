//! Gives up on `__builtin_object_size` and `__builtin_constant_p`.
//!
//! Folding answers an inquiry as soon as its subject is known. Once nothing more can be learnt, each that is still
//! open takes the constant that stands for "unknown".

use rtl::{Draft, Op, Topic};

use crate::context::Context;

pub(crate) fn give_up_sizes(context: &mut Context) -> bool {
    give_up(&mut context.draft, Topic::ObjectSize)
}

pub(crate) fn give_up_constants(context: &mut Context) -> bool {
    give_up(&mut context.draft, Topic::IsConstant)
}

fn give_up(draft: &mut Draft, topic: Topic) -> bool {
    let instructions = draft.blocks.indices().flat_map(|block| draft.body(block)).copied();
    let open: Vec<_> = instructions.filter(|&value| draft[value].op == Op::Inquire(topic)).collect();
    open.iter().for_each(|&inquiry| draft.replace(inquiry, draft.operand(inquiry, 1)));
    !open.is_empty()
}
