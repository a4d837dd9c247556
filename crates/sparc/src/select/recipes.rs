//! Finds the constants and addresses that can be rematerialised by repeating several operations.
//!
//! Only two registers are free for that: the value's own and [`TEMPORARY`](crate::registers::TEMPORARY). An
//! integer's first input is made in its own register and the second in the temporary; a float's only input is
//! made in the temporary. What is made in the temporary has no other register to use.

use regalloc::Value;
use regalloc::function::Recipe;

use crate::isa::Class;
use crate::registers::class;
use crate::selected::{Selected, Step};

/// The instructions that add an offset to the program counter.
const COST_OF_RELATIVE_ADDRESS: u8 = 4;

/// Gives a [`Recipe::Costly`] to those of the values for which the registers suffice.
pub(super) fn add_costly(selected: &mut Selected, mut invariants: Vec<Value>) {
    // Inputs come first.
    invariants.sort_unstable();
    for value in invariants {
        if let Some(cost) = cost(selected, value) {
            selected.function.values[value].recipe = Recipe::Costly(cost);
        }
    }
}

fn cost(selected: &Selected, value: Value) -> Option<u8> {
    let (function, inst) = (&selected.function, selected.definitions[value]);
    let mut cost = match selected.steps[selected.operations[inst].steps] {
        [Step::LoadAddress { .. } | Step::LoadLabel { .. }] => COST_OF_RELATIVE_ADDRESS,
        [Step::Inst(_)] => 1,
        _ => return None,
    };
    let temporary = usize::from(class(function.class(value)) == Class::Int);
    for (position, input) in function.operands(inst).iter().filter(|operand| operand.is_use()).enumerate() {
        cost += match function.values[input.value].recipe {
            Recipe::Cheap(cost) if position <= temporary => cost,
            Recipe::Costly(cost)
                if position < temporary || position == temporary && is_chain(selected, input.value) =>
            {
                cost
            }
            _ => return None,
        };
    }
    Some(cost)
}

/// Whether each operation of the value's recipe has one register to itself.
fn is_chain(selected: &Selected, value: Value) -> bool {
    match *selected.function.operands(selected.definitions[value]) {
        [_] => true,
        [input, _] => input.is_use() && is_chain(selected, input.value),
        _ => false,
    }
}
