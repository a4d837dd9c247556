//! The passes, and the orders in which they run.

use self::Step::{All, Once, Settle, While};
use crate::compact::compact;
use crate::context::Context;
use crate::passes::*;

pub(crate) struct Pass {
    name: &'static str,
    run: fn(&mut Context) -> bool,
    /// It also runs on an `optnone` function.
    is_required: bool,
}

const EXPECTATIONS: Pass = required("expectations", expectations::run);
const SCALAR_REPLACEMENT: Pass = optional("scalar-replacement", scalar_replacement::run);
const SIMPLIFICATION: Pass = required("simplification", simplification::run);
const REDUNDANT_LOADS: Pass = optional("redundant-loads", redundant_loads::run);
const DOMINATED_TESTS: Pass = optional("dominated-tests", dominated_tests::run);
const CONSTANT_PROPAGATION: Pass = required("constant-propagation", constant_propagation::run);
const DEAD_CODE: Pass = required("dead-code", dead_code::run);
const BLOCK_MERGING: Pass = required("block-merging", block_merging::run);
const JUMP_THREADING: Pass = optional("jump-threading", jump_threading::run);
const INLINING: Pass = required("inlining", inlining::run);
const UNKNOWN_SIZES: Pass = required("unknown-sizes", inquiries::give_up_sizes);
const UNKNOWN_CONSTANTS: Pass = required("unknown-constants", inquiries::give_up_constants);

pub(crate) enum Step {
    Once(Pass),
    All(&'static [Step]),
    /// Goes round the passes until none has work for another.
    Settle(&'static [Pass]),
    /// Each time that the pass does something, at most so often, the steps follow.
    While(Pass, usize, &'static [Step]),
}

/// Each scalar replacement may bring another address to light, as with a pointer to a pointer to a local.
const MOST_ROUNDS: usize = 8;

const CLEAN_UP: Step = Settle(&[
    SCALAR_REPLACEMENT,
    SIMPLIFICATION,
    REDUNDANT_LOADS,
    DOMINATED_TESTS,
    CONSTANT_PROPAGATION,
    DEAD_CODE,
]);

/// Jumps are threaded while variables are still in memory, where new edges need no new parameters.
const EARLY: Step = All(&[Once(EXPECTATIONS), Once(JUMP_THREADING), CLEAN_UP]);

/// For a body that is to be inlined, whose inquiries wait for its callers.
pub(crate) const CALLEE: &[Step] = &[EARLY, Once(BLOCK_MERGING)];

pub(crate) const OG: &[Step] = &[
    EARLY,
    // Inlining may turn a call through a pointer into one that can be inlined too.
    While(INLINING, 3, &[CLEAN_UP]),
    // A program may ask whether a size is constant, so sizes are given up first.
    While(UNKNOWN_SIZES, 1, &[CLEAN_UP]),
    While(UNKNOWN_CONSTANTS, 1, &[CLEAN_UP]),
    Once(BLOCK_MERGING),
    While(JUMP_THREADING, 1, &[Once(SIMPLIFICATION), Once(DEAD_CODE), Once(BLOCK_MERGING)]),
];

pub(crate) fn run(steps: &[Step], context: &mut Context) {
    for step in steps {
        match step {
            Once(pass) => _ = pass.apply(context),
            All(steps) => run(steps, context),
            Settle(passes) => {
                let mut idle = 0;
                for pass in passes.iter().cycle().take(MOST_ROUNDS * passes.len()) {
                    idle = if pass.apply(context) { 0 } else { idle + 1 };
                    if idle == passes.len() {
                        break;
                    }
                }
            }
            While(pass, most, steps) => {
                for _ in 0..*most {
                    if !pass.apply(context) {
                        break;
                    }
                    run(steps, context);
                }
            }
        }
    }
}

impl Pass {
    fn apply(&self, context: &mut Context) -> bool {
        if !self.is_required && !context.may_optimize {
            return false;
        }
        let has_made_work = (self.run)(context);
        context.draft.resolve_copies();
        if let Some(observer) = context.observer {
            observer(self.name, &compact(context).function);
        }
        has_made_work
    }
}

const fn required(name: &'static str, run: fn(&mut Context) -> bool) -> Pass {
    Pass { name, run, is_required: true }
}

const fn optional(name: &'static str, run: fn(&mut Context) -> bool) -> Pass {
    Pass { name, run, is_required: false }
}
