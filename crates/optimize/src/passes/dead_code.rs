//! Dead-code elimination, by mark and sweep.
//!
//! Effects are live, and so are the operands of what is live. An argument is live only if its parameter is, so a
//! cycle of parameters that feed only each other dies too. Exits always stay.

use base::{Block, IndexVec, index_vec};
use rtl::{Op, Primitive, Value};

use crate::analysis::memory::is_pure_call;
use crate::context::Context;
use crate::edit;

struct Marks {
    is_live: IndexVec<Value, bool>,
    /// Live, but what they use has not been looked at.
    pending: Vec<Value>,
}

/// It only finishes what other passes began, so it reports no work of its own.
pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let function = &mut draft.function;
    let order = function.order().clone();
    let mut marks = Marks { is_live: index_vec![false; function.values.len()], pending: Vec::new() };
    // For each parameter, a chain of its arguments.
    let mut last: IndexVec<Value, Option<u32>> = index_vec![None; function.values.len()];
    let mut arguments = Vec::new();
    function.block_params(Block::ENTRY).iter().for_each(|&param| marks.is_live[param] = true);
    for &block in order.iter() {
        for value in function.instructions(block) {
            match function[value].op {
                Op::Bind(_) | Op::Lifetime { .. } => marks.is_live[value] = true,
                // It costs nothing, and a debugger can show even one that nothing uses.
                Op::Result(_) => marks.is_live[value] = marks.is_live[function.operand(value, 0)],
                Op::Call(_) if is_pure_call(function, value) => {}
                Op::Asm(_) if function.is_pure(value) => {}
                Op::Primitive(
                    Primitive::ThreadPointer | Primitive::SaveStack | Primitive::ReturnAddress(0),
                ) => {}
                op if op.has_effect() => marks.mark(value),
                _ => {}
            }
        }
        for &edge in function.edges(block) {
            for (&param, &argument) in function.block_params(edge.target).iter().zip(function.arguments(edge))
            {
                arguments.push((argument, last[param].replace(arguments.len() as u32)));
            }
        }
    }
    while let Some(value) = marks.pending.pop() {
        function.operands(value).iter().for_each(|&operand| marks.mark(operand));
        while let Some((argument, before)) = last[value].map(|last| arguments[last as usize]) {
            marks.mark(argument);
            last[value] = before;
        }
    }

    let mut has_dead_params = false;
    for &block in order.iter() {
        let body = function.blocks[block].body;
        function.blocks[block].body = function.definitions.retain(body, |value| marks.is_live[value]);
        has_dead_params |= function.block_params(block).iter().any(|&param| !marks.is_live[param]);
    }
    if has_dead_params {
        edit::retain_params(function, |_, param| marks.is_live[param]);
    }
    false
}

impl Marks {
    #[inline]
    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.is_live[value], true) {
            self.pending.push(value);
        }
    }
}
