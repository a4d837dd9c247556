//! The passes, and the orders in which they run.

use self::Step::{All, If, Once, While};
use crate::compact::compact;
use crate::context::Context;
use crate::passes::*;
use crate::{Body, Settings, Standing, Unit};

pub(crate) struct Pass {
    name: &'static str,
    run: fn(&mut Context) -> bool,
    /// A program may count on it, so it also runs on an `optnone` function, and past a limit.
    is_required: bool,
    /// What it changes leaves combining nothing new to find.
    only_tidies: bool,
}

const EXPECTATIONS: Pass = required("expectations", expectations::run);
const SCALAR_REPLACEMENT: Pass = optional("scalar-replacement", scalar_replacement::run);
const SIMPLIFICATION: Pass = required("simplification", simplification::run);
const DEAD_CODE: Pass = required("dead-code", dead_code::run);
const CONTROL_FLOW: Pass = Pass { only_tidies: true, ..required("control-flow", control_flow::run) };
const CONSTANT_ARGUMENTS: Pass = optional("constant-arguments", constant_arguments::run);
const INLINING: Pass = required("inlining", inlining::run);
const CALLEE_FACTS: Pass = optional("callee-facts", callee_facts::run);
const COMBINING: Pass = optional("combining", combining::run);
const CONSTANT_PROPAGATION: Pass = optional("constant-propagation", constant_propagation::run);
const JUMP_THREADING: Pass = optional("jump-threading", jump_threading::run);
const DEAD_STORES: Pass = Pass { only_tidies: true, ..optional("dead-stores", dead_stores::run) };
const OBJECT_SIZES: Pass = required("object-sizes", inquiries::find_sizes);
const STACK_GUARD: Pass = optional("stack-guard", stack_guard::run);
const TAIL_RECURSION: Pass = optional("tail-recursion", tail_calls::eliminate_recursion);
const TEST_MERGING: Pass = optional("test-merging", test_merging::run);
const LOOP_FORM: Pass = optional("loop-form", loops::canonicalize);
const ROTATION: Pass = optional("rotation", loops::rotation::run);
const INVARIANT_MOTION: Pass = optional("invariant-motion", loops::invariant_motion::run);
const CLOSED_FORMS: Pass = optional("closed-forms", loops::closed_forms::run);
const FULL_UNROLLING: Pass = optional("full-unrolling", loops::unrolling::fully);
const UNKNOWN_SIZES: Pass = required("unknown-sizes", inquiries::give_up_sizes);
const UNKNOWN_CONSTANTS: Pass = required("unknown-constants", inquiries::give_up_constants);
const SWITCH_TABLES: Pass = optional("switch-tables", switch_tables::run);
const IMPOSSIBLE_EDGES: Pass = optional("impossible-edges", control_flow::drop_impossible_edges);
const IF_CONVERSION: Pass = optional("if-conversion", if_conversion::run);
const WIDENING: Pass = optional("widening", loops::widening::run);
const EXIT_TESTS: Pass = optional("exit-tests", loops::exit_tests::run);
const PARTIAL_UNROLLING: Pass = optional("partial-unrolling", loops::unrolling::partly);
const STORE_MERGING: Pass = optional("store-merging", store_merging::run);
const TAIL_CALLS: Pass = optional("tail-calls", tail_calls::mark);
const HINTS: Pass = required("hints", hints::run);

pub(crate) enum Step {
    Once(Pass),
    All(&'static [Step]),
    If(fn(&Context) -> bool, &'static [Step]),
    /// Each time that the pass does something, at most so often, the steps follow.
    While(Pass, usize, &'static [Step]),
}

const TIDY: Step = All(&[Once(DEAD_CODE), Once(CONTROL_FLOW)]);
const FOLD: Step = All(&[Once(SIMPLIFICATION), TIDY]);
const COMBINE: Step = All(&[Once(COMBINING), TIDY]);

/// Each round may bring another address to light, as with a pointer to a pointer to a local.
const PROMOTE: Step = While(SCALAR_REPLACEMENT, 6, &[Once(SIMPLIFICATION), Once(DEAD_CODE)]);

pub(crate) const PREPARE: &[Step] = &[Once(EXPECTATIONS), PROMOTE, FOLD];

const INLINE: Step = All(&[
    While(INLINING, 1, &[Once(SIMPLIFICATION), PROMOTE]),
    Once(CALLEE_FACTS),
    COMBINE,
    PROMOTE,
    // The calls that came with the copies, and those that have become direct or been given constants.
    While(INLINING, 3, &[FOLD, Once(CALLEE_FACTS), PROMOTE]),
]);

const COMBINE_AGAIN: Step = If(|context| !context.is_combined, &[COMBINE]);

/// A program may ask whether a size is constant, so sizes are given up first.
const GIVE_UP: Step = All(&[
    While(UNKNOWN_SIZES, 1, &[FOLD, COMBINE, PROMOTE]),
    While(UNKNOWN_CONSTANTS, 1, &[FOLD, COMBINE, PROMOTE]),
]);

pub(crate) const OPTIMIZE_FOR_DEBUGGING: &[Step] = &[
    INLINE,
    While(JUMP_THREADING, 2, &[FOLD]),
    COMBINE_AGAIN,
    While(CONSTANT_PROPAGATION, 1, &[FOLD]),
    While(OBJECT_SIZES, 1, &[FOLD, COMBINE]),
    While(STACK_GUARD, 1, &[FOLD]),
];

pub(crate) const FINISH_FOR_DEBUGGING: &[Step] = &[GIVE_UP, Once(HINTS), Once(DEAD_CODE)];

const LOOPS: &[Step] = &[
    Once(CONSTANT_PROPAGATION),
    Once(LOOP_FORM),
    While(ROTATION, 2, &[FOLD, Once(LOOP_FORM)]),
    Once(INVARIANT_MOTION),
    While(CLOSED_FORMS, 2, &[FOLD, Once(LOOP_FORM)]),
    While(FULL_UNROLLING, 3, &[FOLD, PROMOTE, Once(LOOP_FORM)]),
];

pub(crate) const OPTIMIZE: &[Step] = &[
    While(CONSTANT_ARGUMENTS, 1, &[FOLD]),
    INLINE,
    While(JUMP_THREADING, 1, &[FOLD]),
    While(TAIL_RECURSION, 1, &[FOLD]),
    While(TEST_MERGING, 1, &[TIDY]),
    If(loops::are_present, LOOPS),
    If(|context| !context.is_combined, &[COMBINE, PROMOTE, While(JUMP_THREADING, 1, &[FOLD])]),
    While(DEAD_STORES, 1, &[TIDY, PROMOTE]),
    While(OBJECT_SIZES, 1, &[FOLD, COMBINE]),
    While(STACK_GUARD, 1, &[FOLD]),
];

pub(crate) const FINISH: &[Step] = &[
    GIVE_UP,
    Once(SWITCH_TABLES),
    While(IMPOSSIBLE_EDGES, 1, &[TIDY]),
    While(IF_CONVERSION, 2, &[Once(CONTROL_FLOW)]),
    If(
        loops::are_present,
        &[
            Once(LOOP_FORM),
            Once(EXIT_TESTS),
            Once(WIDENING),
            While(PARTIAL_UNROLLING, 1, &[FOLD, Once(COMBINING)]),
        ],
    ),
    Once(STORE_MERGING),
    Once(TAIL_CALLS),
    Once(HINTS),
    TIDY,
];

/// Each once, in the order in which they first run.
pub fn pass_names() -> Vec<&'static str> {
    fn add(steps: &[Step], names: &mut Vec<&'static str>) {
        for step in steps {
            if let Once(pass) | While(pass, ..) = step
                && !names.contains(&pass.name)
            {
                names.push(pass.name);
            }
            if let All(steps) | If(_, steps) | While(_, _, steps) = step {
                add(steps, names);
            }
        }
    }
    let mut names = Vec::new();
    [PREPARE, OPTIMIZE, FINISH].into_iter().for_each(|steps| add(steps, &mut names));
    names
}

pub(crate) fn run(
    steps: &[Step],
    body: Body,
    settings: Settings,
    unit: &dyn Unit,
    standing: &Standing,
) -> Body {
    if body.is_fixed() {
        return body;
    }
    let mut context = Context::new(body, settings, unit, standing);
    run_steps(steps, &mut context);
    let (mut history, object_names) =
        (std::mem::take(&mut context.history), std::mem::take(&mut context.object_names));
    // The last word on each call stands.
    history.decisions.reverse();
    history.decisions.sort_by_key(|decision| decision.call);
    history.decisions.dedup_by_key(|decision| decision.call);
    compact(&context, history, object_names)
}

fn run_steps(steps: &[Step], context: &mut Context) {
    for step in steps {
        match step {
            Once(pass) => _ = pass.apply(context),
            If(holds, _) if !holds(context) => {}
            All(steps) | If(_, steps) => run_steps(steps, context),
            While(pass, most, steps) => {
                for _ in 0..*most {
                    if !pass.apply(context) {
                        break;
                    }
                    run_steps(steps, context);
                }
            }
        }
    }
}

impl Pass {
    fn apply(&self, context: &mut Context) -> bool {
        if let Some(limit) = context.settings.limit {
            context.history.steps += 1;
            context.may_optimize &= context.history.steps <= limit;
            if context.history.steps == limit {
                context.history.last_step = Some(self.name.into());
            }
        }
        if !self.is_required && !context.may_optimize {
            return false;
        }
        let has_made_work = (self.run)(context);
        context.draft.resolve_copies();
        context.is_combined =
            self.name == COMBINING.name || context.is_combined && (self.only_tidies || !has_made_work);
        if let Some(observer) = context.settings.observer {
            observer(self.name, &compact(context, context.history.clone(), context.object_names.clone()));
        }
        has_made_work
    }
}

const fn required(name: &'static str, run: fn(&mut Context) -> bool) -> Pass {
    Pass { name, run, is_required: true, only_tidies: false }
}

const fn optional(name: &'static str, run: fn(&mut Context) -> bool) -> Pass {
    Pass { name, run, is_required: false, only_tidies: false }
}
