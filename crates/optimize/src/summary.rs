//! What callers may know of a function without its body. An edit that leaves this equal stops here.

use base::Block;
use rtl::{Annotation, Call, CallFlags, Effects, Finality, Function, Op, Passing, Subject, Type, Value};
use serde::{Deserialize, Serialize};

use crate::analysis::alias::{Aliases, Root, Usage, argument_usage};
use crate::analysis::graph;
use crate::analysis::memory::{Kind, Memory};
use crate::passes::inlining::{Candidate, Verdict};
use crate::survey::{Constant, is_passed_as_it_is};
use crate::symbols::Symbols;
use crate::{Body, Level, Settings, Standing, Unit};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Summary {
    params: Vec<(Type, Passing)>,
    results: Vec<(Type, Passing)>,
    is_variadic: bool,
    pub(crate) effects: Effects,
    /// As in [`rtl::CallHints`].
    pub(crate) uncaptured: u16,
    pub(crate) unwritten: u16,
    /// The parameters that it has no use for.
    pub(crate) unpassed: u16,
    /// What it always returns.
    pub(crate) result: Option<Constant>,
    pub(crate) inlining: Result<Candidate, Verdict>,
}

impl Summary {
    pub(crate) fn new(body: &Body, settings: Settings, unit: &dyn Unit, standing: &Standing) -> Summary {
        let function = &body.function;
        let forms =
            |list| function.params[list].iter().map(|param: &rtl::Param| (param.ty, param.passing)).collect();
        let mut summary = Summary {
            params: forms(function.signature.params),
            results: forms(function.signature.results),
            is_variadic: function.signature.fixed.is_some(),
            effects: Effects::all(),
            uncaptured: 0,
            unwritten: 0,
            unpassed: 0,
            result: None,
            inlining: Candidate::new(body, settings, standing),
        };
        let is_plain = !body.is_fixed()
            && !function.annotations.has(Subject::Function, &Annotation::NoOptimization)
            && !function.attributes.naked;
        if !is_plain || body.traits.finality == Finality::Interposable || settings.level == Level::Og {
            return summary;
        }
        let (aliases, symbols) = (Aliases::new(function), Symbols::new(unit, body.bindings.symbols.clone()));
        summary.effects = effects(Memory { function, symbols: &symbols, aliases: &aliases });
        if body.traits.finality == Finality::Equivalent {
            // Another compiler's copy may have kept accesses that this one has dropped.
            summary.effects |= !(Effects::UNWINDS | Effects::RETURNS);
            return summary;
        }
        for (&param, position) in function.block_params(Block::ENTRY).iter().zip(0..u16::BITS) {
            let usage = aliases.usage(Root::Param(param));
            summary.uncaptured |= u16::from(!usage.contains(Usage::ESCAPED)) << position;
            summary.unwritten |= u16::from(!usage.intersects(Usage::ESCAPED | Usage::WRITTEN)) << position;
        }
        if standing.is_closed {
            summary.unpassed = unused_params(function);
        }
        if summary.results.len() == 1 {
            let mut results = returned(function).map(|value| Constant::of(body, value));
            summary.result =
                results.next().flatten().filter(|first| results.all(|it| it.as_ref() == Some(first)));
        }
        summary
    }

    pub fn is_inlinable(&self) -> bool {
        self.inlining.is_ok()
    }

    /// In old C a call need not agree with its callee.
    pub(crate) fn fits(&self, caller: &Function, call: &Call) -> bool {
        let forms = |list| caller.params[list].iter().map(|param: &rtl::Param| (param.ty, param.passing));
        let count = if self.is_variadic { self.params.len() } else { usize::MAX };
        forms(call.signature.params).take(count).eq(self.params.iter().copied())
            && forms(call.signature.results).eq(self.results.iter().copied())
    }
}

fn returned(function: &Function) -> impl Iterator<Item = Value> {
    let exits = function.flow().dominators.preorder().iter().map(|&block| function.blocks[block].exit);
    exits.filter(|&exit| function[exit].op == Op::Return).map(|exit| function.operand(exit, 0))
}

fn unused_params(function: &Function) -> u16 {
    // These reach the arguments' home slots.
    let sees_frame = |data: &rtl::ValueData| {
        matches!(data.op, Op::Primitive(rtl::Primitive::FrameAddress(_)) | Op::Asm(_) | Op::AsmGoto(_))
    };
    let forwards = function.calls.iter().any(|call| call.tail == rtl::Tail::Required);
    if function.signature.fixed.is_some() || forwards || function.values.iter().any(sees_frame) {
        return 0;
    }
    let counts = graph::use_counts(function);
    let params = function.block_params(Block::ENTRY).iter().zip(0..u16::BITS);
    let unused = params
        .filter(|&(&param, position)| counts[param] == 0 && is_passed_as_it_is(function, position as usize));
    unused.fold(0, |bits, (_, position)| bits | 1 << position)
}

fn effects(memory: Memory) -> Effects {
    let (function, mut effects) = (memory.function, Effects::empty());
    if graph::cycle_heads(function.flow()).iter().any(|&is_head| is_head) {
        effects |= Effects::DIVERGES;
    }
    let reaching = |root: Root, usage: Usage| {
        let (reads, writes) = match root {
            Root::Slot(_) => (Effects::empty(), Effects::empty()),
            Root::Symbol(symbol) if memory.symbols.object(symbol).is_constant => {
                (Effects::empty(), Effects::WRITES_OTHER)
            }
            Root::Symbol(_) | Root::Fresh(_) => (Effects::READS_OTHER, Effects::WRITES_OTHER),
            Root::Param(_) => (Effects::READS_ARGUMENTS, Effects::WRITES_ARGUMENTS),
            Root::Unknown => (READS, WRITES),
        };
        let when = |wanted, effects| if usage.contains(wanted) { effects } else { Effects::empty() };
        when(Usage::READ, reads) | when(Usage::WRITTEN, writes)
    };
    for &block in function.flow().dominators.preorder() {
        if graph::exit_op(function, block) == Op::Return {
            effects |= Effects::RETURNS;
        }
        for touch in function.instructions(block).filter_map(|value| memory.touch(value)) {
            effects |= match touch.kind {
                Kind::Load => reaching(touch.location.root, Usage::READ),
                Kind::Store | Kind::Fill => reaching(touch.location.root, Usage::WRITTEN),
                Kind::Copy => {
                    reaching(touch.location.root, Usage::WRITTEN)
                        | reaching(memory.block_at(touch.value, 1).root, Usage::READ)
                }
                Kind::Lifetime => Effects::empty(),
                // Assembly may return by itself.
                Kind::Barrier if matches!(function[touch.value].op, Op::Asm(_) | Op::AsmGoto(_)) => {
                    !Effects::UNWINDS
                }
                Kind::Peek | Kind::Poke | Kind::Barrier => READS | WRITES | Effects::DIVERGES,
                Kind::Call => call_effects(memory, touch.value, reaching),
            };
        }
    }
    effects
}

const READS: Effects = Effects::READS_ARGUMENTS.union(Effects::READS_OTHER);
const WRITES: Effects = Effects::WRITES_ARGUMENTS.union(Effects::WRITES_OTHER);

fn call_effects(memory: Memory, value: Value, reaching: impl Fn(Root, Usage) -> Effects) -> Effects {
    let (function, op) = (memory.function, memory.function[value].op);
    let call = &function.calls[op.call().expect("it is a call")];
    let mut effects = call.effects & (Effects::READS_OTHER | Effects::WRITES_OTHER | Effects::DIVERGES);
    let mut usage = Usage::empty();
    usage.set(Usage::READ, call.effects.intersects(READS));
    usage.set(Usage::WRITTEN, call.effects.intersects(WRITES));
    for (position, &argument) in function.operands(value)[1..].iter().enumerate() {
        if !call.effects.is_all()
            && function[argument].ty.is_int()
            && !matches!(function[argument].op, Op::Int(0..4096))
        {
            effects |= reaching(
                memory.aliases.root(function, argument),
                usage & argument_usage(function, call, position),
            );
        }
    }
    // An argument that has escaped is among the other memory.
    for all in [READS, WRITES] {
        if (call.effects & all).intersects(Effects::READS_OTHER | Effects::WRITES_OTHER) {
            effects |= all;
        }
    }
    let is_caught = match op {
        Op::Invoke(_, landing) => function.landings[landing].clauses.iter().any(|clause| match clause {
            rtl::Clause::Catch(position) => function.catch_types[*position as usize].is_none(),
            rtl::Clause::Filter(_) => false,
        }),
        _ => false,
    };
    if call.effects.contains(Effects::UNWINDS) && !is_caught || call.hints.flags.contains(CallFlags::RESUMES)
    {
        effects |= Effects::UNWINDS;
    }
    if call.returns_twice { Effects::all() } else { effects }
}
