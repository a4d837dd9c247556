//! From an allocated [`Routine`] to machine code.

#[expect(dead_code)]
mod body;
mod emit;
mod output;
mod window;

use rtl::Problem;

use crate::Target;
use crate::isa::Inst;
use crate::routine::{Action, Routine, Step};

pub fn finish(routine: Routine, target: &Target) -> Result<elf::Code, Problem> {
    let mut body = body::Body::new(routine, target);
    window::place(&mut body);
    let entries = body.count_entries();
    let rest = body.blocks.indices().filter(|&block| entries[block] > 0 && block != body.entry);
    let order: Vec<_> = std::iter::once(body.entry).chain(rest).collect();
    for node in &mut body.blocks {
        let with_slot = |step: &Step| {
            let nop = Step { action: Action::Inst(Inst::nop()), ..*step };
            matches!(step.action, Action::Call(_)).then_some(nop).into_iter().chain([*step])
        };
        node.steps = node.steps.iter().flat_map(with_slot).collect();
    }
    emit::emit(body, &order)
}
