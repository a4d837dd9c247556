//! Inlining, bottom-up: a call is replaced by its callee's optimised body.
//!
//! Each call is weighed against what it would become with these arguments (`estimate`). How much it may grow depends
//! on how often it is thought to run. A function that is called only a few times may go altogether, which counts too.
//! The calls that a copy brings with it wait for the next round, when their arguments have been simplified.

mod estimate;
mod expand;
mod handlers;
mod roots;
mod verdict;

use base::Block;
use rtl::unit::{Name, Reference};
use rtl::{
    Call, CallFlags, Effects, Finality, Function, Inlining, Op, Passing, Primitive, SlotRole, Tail, Value,
};
use serde::{Deserialize, Serialize};

pub use self::handlers::has_movable_handlers;
pub use self::verdict::Verdict;
use crate::analysis::cost;
use crate::context::Context;
use crate::{Body, Decision, Level, Settings, Standing};

/// For debugging: about as many instructions as two calls take, with their arguments and their windows.
const TINY_WEIGHT: u32 = 16;
const TINY_FRAME_BYTES: u64 = 32;

/// How much a call that runs once may grow, by goal. On the benchmarks, going from 20 to 36 saves 2% of the issued
/// instructions for 18% more code, and further steps save less.
const LIMITS: [u32; 4] = [6, 14, 36, 56];

/// The limit goes with the fourth root of a call's frequency, between these factors. Below that frequency it is zero.
const LEAST_HEAT: f32 = 0.65;
const MOST_HEAT: f32 = 2.5;
const COLD_FREQUENCY: f32 = 0.002;

const HINT_FACTOR: f32 = 2.0;
const LEAF_FACTOR: f32 = 1.3;

/// No heavier function is offered, or else one that is called only once. A higher limit for those gained nothing, and
/// makes an edit recompile more.
const MOST_WEIGHT: u32 = 400;
const MOST_WEIGHT_ONCE: u32 = 1000;

/// What a function that is called once may add, if the program may have its copy from another unit too.
const MOST_SHARED_GROWTH: u32 = 300;

/// What a call may add, however rare it is, if a link may depend on its being inlined.
const MOST_ASSERTING_GROWTH: u32 = 100;

/// A caller up to this weight is kept light for its own callers' sake.
const WRAPPER_WEIGHT: u32 = 40;

/// Past this, a caller takes in only what makes it no heavier. The allocator does worse on huge functions.
const MOST_CALLER_WEIGHT: u32 = 12_000;

/// What a callee may add to a frame, which may be a recursive function's.
const MOST_FRAME_BYTES: u64 = 512;

/// How deep copies may lie in each other. With that bounded, a chain of calls costs linear time.
const DEEPEST: u8 = 48;

/// This bounds what must always be inlined, which could otherwise double at each level.
const MOST_VALUES: usize = 1 << 20;

/// `save`, `ret` and `restore`, which go when a function does.
const FUNCTION_WEIGHT: u32 = 3;

/// What a function's summary says of inlining it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Candidate {
    weight: u32,
    inlining: Inlining,
    /// How many calls there are, if they are few and it goes with the last.
    calls: Option<u8>,
    /// Other units have copies of their own, of which the linker keeps one.
    is_shared: bool,
    is_leaf: bool,
    is_cold: bool,
    /// It is declared inline, and has a call that may be an assertion on its arguments.
    may_assert: bool,
    frame_bytes: u64,
    depth: u8,
}

impl Candidate {
    pub fn new(body: &Body, settings: Settings, standing: &Standing) -> Result<Candidate, Verdict> {
        let (function, traits) = (&body.function, body.traits);
        let is_forced = traits.inlining == Inlining::Always;
        let uses = |wanted: fn(Primitive) -> bool| {
            function.values.iter().any(|it| matches!(it.op, Op::Primitive(op) if wanted(op)))
        };
        let calls_itself = || {
            let is_own = |symbol: rtl::Symbol| *body.bindings.symbols[symbol].owner() == body.name;
            let mut calls = function.values.indices().filter(|&value| function[value].op.call().is_some());
            calls.any(|call| matches!(function[function.operand(call, 0)].op, Op::Symbol(symbol, _) if is_own(symbol)))
        };
        let refusal = if traits.inlining == Inlining::Never {
            Some(Verdict::Forbidden)
        } else if traits.finality == Finality::Interposable && !is_forced {
            Some(Verdict::Interposable)
        } else if body.is_fixed() || function.attributes.naked {
            Some(Verdict::Annotated)
        } else if !body.bindings.labels.is_empty()
            || function.values.iter().any(|value| matches!(value.op, Op::Label(_)))
        {
            Some(Verdict::TakesLabel)
        } else if function.calls.iter().any(|call| call.returns_twice || call.tail == Tail::Required) {
            Some(Verdict::NeedsFrame)
        } else if is_forced {
            None
        } else if uses(|op| {
            matches!(
                op,
                Primitive::AllocateStack(_) | Primitive::FrameAddress(_) | Primitive::ReturnAddress(_)
            )
        }) {
            Some(Verdict::NeedsFrame)
        } else {
            calls_itself().then_some(Verdict::Recursive)
        };
        refusal.map_or(Ok(()), Err)?;

        let calls = standing
            .calls
            .filter(|_| traits.is_discardable && !traits.is_only_for_inlining && settings.level != Level::Og);
        let weight = estimate::weigh_alone(function);
        let most = match calls {
            _ if settings.level == Level::Og => 4 * TINY_WEIGHT,
            Some(1) => MOST_WEIGHT_ONCE,
            _ => MOST_WEIGHT,
        };
        if weight > most && !is_forced {
            return Err(Verdict::TooLarge);
        }
        let copies = function.params[function.signature.params].iter().map(|param| match param.passing {
            Passing::Copied { bytes, .. } => bytes.into(),
            _ => 0,
        });
        Ok(Candidate {
            weight,
            inlining: traits.inlining,
            calls,
            is_shared: !traits.is_internal,
            is_leaf: function.calls.is_empty(),
            is_cold: traits.is_cold,
            may_assert: traits.inlining == Inlining::Hinted
                && function.values.indices().any(|value| estimate::is_bare_call(function, value)),
            frame_bytes: function
                .slots
                .iter()
                .map(|slot| slot.bytes)
                .chain(copies)
                .fold(0, u64::saturating_add),
            depth: body.history.depth,
        })
    }
}

/// A direct call.
struct Site {
    instruction: Value,
    call: Call,
    name: Name,
    /// For each entry into the caller.
    frequency: f32,
}

struct Inliner<'a, 'c> {
    context: &'c mut Context<'a>,
    weight: u32,
    /// How many calls the caller makes.
    calls: usize,
    /// The caller's, or that of a callee that it is about to take in.
    personality: Option<Reference>,
}

pub(crate) fn run(context: &mut Context) -> bool {
    let mut sites: Vec<(Block, Value)> = Vec::new();
    for &block in context.draft.order().iter() {
        let calls =
            context.draft.instructions(block).filter(|&value| context.draft[value].op.call().is_some());
        sites.extend(calls.map(|call| (block, call)));
    }
    let calls = sites.len();
    context.judged.resize(context.draft.calls.len(), None);
    sites.retain(|&(_, call)| is_worth_judging(context, call));
    if sites.is_empty() {
        return false;
    }
    let frequencies =
        rtl::predict(&context.draft, context.draft.flow().dominators.preorder(), |_| false).frequencies;
    let personality = context.draft.personality.map(|symbol| context.symbols.references[symbol].clone());
    let mut inliner = Inliner { weight: cost::of_function(&context.draft), calls, personality, context };
    let mut chosen = Vec::new();
    for (block, instruction) in sites {
        let Context { draft, symbols, .. } = &*inliner.context;
        let (call, name) = (
            draft.calls[draft[instruction].op.call().expect("it is a call")],
            symbols.callee(draft, instruction),
        );
        let site = Site {
            instruction,
            call,
            name: name.expect("it is direct").1.clone(),
            frequency: frequencies[block].get(),
        };
        let (verdict, callee) = inliner
            .judge(&site)
            .map_or_else(|verdict| (verdict, None), |(verdict, body)| (verdict, Some(body)));
        inliner.record(&site, verdict);
        chosen.extend(callee.map(|callee| (block, site, callee)));
    }
    // From the end, so that each call is still in its block, and near the end of that.
    let has_inlined = !chosen.is_empty();
    let has_roots = chosen.iter().any(|(_, site, _)| site.call.safepoint.is_some());
    chosen.into_iter().rev().for_each(|(block, site, callee)| expand::expand(context, block, &site, callee));
    if has_roots {
        context.draft.resolve_copies();
        rtl::ssa::rename(&mut context.draft);
    }
    has_inlined
}

/// Whether a call is direct, and is new or has more constant arguments than when it was last refused.
fn is_worth_judging(context: &mut Context, call: Value) -> bool {
    let Context { draft, symbols, judged, .. } = context;
    let constants =
        draft.operands(call).iter().filter(|&&operand| draft[operand].op.is_constant()).count() as u8;
    let id = draft[call].op.call().expect("it is a call");
    symbols.callee(draft, call).is_some() && judged[id].replace(constants) != Some(constants)
}

impl<'a> Inliner<'a, '_> {
    fn record(&mut self, site: &Site, verdict: Verdict) {
        let (call, history) = (self.context.draft[site.instruction].origin, &mut self.context.history);
        if history.copy_of(call).is_none() && !site.call.hints.flags.contains(CallFlags::RESUMES) {
            history.decisions.push(Decision { call, callee: site.name.clone(), verdict });
        }
    }

    fn judge(&mut self, site: &Site) -> Result<(Verdict, &'a Body), Verdict> {
        let Context { draft, symbols, history, .. } = &*self.context;
        let (unit, origin, flags) = (symbols.unit, draft[site.instruction].origin, site.call.hints.flags);
        let around = || history.copies_around(origin);
        if site.name == self.context.name || around().any(|copy| history.inlined[copy].callee == site.name) {
            return Err(Verdict::Recursive);
        }
        let absence =
            || if unit.object(&site.name).is_defined { Verdict::Unordered } else { Verdict::Undefined };
        let summary = unit.summary(&site.name).ok_or_else(absence)?;
        let candidate = summary.inlining.as_ref().map_err(|&verdict| verdict)?;
        let is_forced = candidate.inlining == Inlining::Always || flags.contains(CallFlags::ALWAYS_INLINE);
        if flags.contains(CallFlags::NO_INLINE) || !is_forced && !self.context.may_optimize {
            return Err(Verdict::Forbidden);
        } else if !summary.fits(draft, &site.call)
            || site.call.tail == Tail::Required
            || site.call.returns_twice
        {
            return Err(Verdict::Mismatched);
        } else if draft.values.len() > MOST_VALUES
            || !is_forced && around().count() + usize::from(candidate.depth) >= usize::from(DEEPEST)
        {
            return Err(Verdict::TooDeep);
        }
        let body = || unit.body(&site.name).expect("a summary offered it");
        let (verdict, growth) =
            if is_forced { (Verdict::Forced, candidate.weight) } else { self.weigh(site, candidate, body)? };
        self.check_compatibility(site, body(), is_forced)?;
        self.weight = self.weight.saturating_add(growth);
        Ok((verdict, body()))
    }

    /// Gives what the caller would grow by.
    fn weigh(
        &self,
        site: &Site,
        candidate: &Candidate,
        body: impl Fn() -> &'a Body,
    ) -> Result<(Verdict, u32), Verdict> {
        let context = &*self.context;
        let saved = cost::of(&context.draft, site.instruction);
        let is_own = context.history.copy_of(context.draft[site.instruction].origin).is_none();
        // A caller that is itself copied to each of its calls multiplies them.
        let calls =
            candidate.calls.filter(|_| is_own && context.traits.inlining != Inlining::Always).map(u32::from);
        let most_bytes = match calls {
            _ if context.is_for_debugging() => TINY_FRAME_BYTES,
            Some(1) if !context.standing.is_recursive => 8 * MOST_FRAME_BYTES,
            _ => MOST_FRAME_BYTES,
        };
        if candidate.frame_bytes > most_bytes {
            return Err(Verdict::LargeFrame);
        }
        let mut growth = candidate.weight.saturating_sub(saved);
        if let Some(calls) = calls.filter(|&calls| calls * growth <= candidate.weight + FUNCTION_WEIGHT)
            && self.weight + growth <= MOST_CALLER_WEIGHT
            && !self.is_slow_path(site, candidate, growth)
        {
            return Ok((Verdict::Shrinks { calls }, growth));
        }
        let mut limit = self.limit(site, candidate);
        // What is left of it when the last call goes is shared out among them.
        limit += calls
            .filter(|&calls| calls > 1 && limit > 0)
            .map_or(0, |calls| limit.min(candidate.weight / calls));
        if growth > limit
            && (growth <= 3 * limit + 30 || candidate.may_assert)
            && estimate::has_telling_arguments(&context.draft, site.instruction)
        {
            let estimate = estimate::weigh_at(&body().function, &context.draft, site.instruction);
            growth = estimate.weight.saturating_sub(saved);
            if candidate.may_assert
                && estimate.drops_bare_call
                && (limit + 1..=MOST_ASSERTING_GROWTH).contains(&growth)
            {
                return Ok((Verdict::Asserts, growth));
            }
        }
        if growth <= limit {
            Ok((Verdict::Cheap { growth, limit }, growth))
        } else {
            Err(Verdict::Costly { growth, limit })
        }
    }

    /// Whether the callee is best left out of a caller that is small, or is hot where the call is not.
    fn is_slow_path(&self, site: &Site, candidate: &Candidate, growth: u32) -> bool {
        let context = &*self.context;
        let has_many_callers =
            context.standing.calls != Some(1) && context.traits.inlining != Inlining::Never;
        let spoils_caller = has_many_callers
            && self.weight <= WRAPPER_WEIGHT
            && site.frequency < 0.7
            && 2 * growth > WRAPPER_WEIGHT;
        let most = if candidate.is_shared { MOST_SHARED_GROWTH } else { u32::MAX };
        growth > most || !context.is_for_size() && (spoils_caller || candidate.is_cold && growth > 0)
    }

    /// How much one call may grow.
    fn limit(&self, site: &Site, candidate: &Candidate) -> u32 {
        let context = &*self.context;
        if context.is_for_debugging() {
            return if candidate.is_cold {
                0
            } else {
                TINY_WEIGHT * if candidate.inlining == Inlining::Hinted { 3 } else { 2 } / 2 - cost::CALL
            };
        }
        let is_cold = candidate.is_cold
            || site.frequency < COLD_FREQUENCY
            || !site.call.effects.contains(Effects::RETURNS);
        if is_cold || self.weight > MOST_CALLER_WEIGHT {
            return 0;
        }
        let base = context.by_goal(LIMITS) as f32;
        let heat = site.frequency.sqrt().sqrt().clamp(LEAST_HEAT, MOST_HEAT);
        let hint = if candidate.inlining == Inlining::Hinted { HINT_FACTOR } else { 1.0 };
        // Without its only call, the caller needs no window either.
        let window = if candidate.is_leaf && self.calls == 1 { LEAF_FACTOR } else { 1.0 };
        (base * heat * hint * window) as u32
    }

    fn check_compatibility(&mut self, site: &Site, callee: &Body, is_forced: bool) -> Result<(), Verdict> {
        let Context { draft: caller, traits, .. } = &*self.context;
        let (ours, theirs) = (&caller.attributes, &callee.function.attributes);
        let has_guard = |function: &Function| function.slots.iter().any(|slot| slot.role == SlotRole::Guard);
        let is_compatible = theirs.stack_align <= ours.stack_align
            && (&ours.cpu, &ours.features) == (&theirs.cpu, &theirs.features)
            && (traits.is_null_valid || !callee.traits.is_null_valid)
            && (has_guard(caller) || !has_guard(&callee.function))
            // Assembly may define a label.
            && (!self.context.is_for_debugging() || callee.function.asms.is_empty());
        // Assembly may call the collector, and has no stack map.
        if site.call.safepoint.is_some() && callee.function.asms.iter().any(|asm| !asm.is_pure) {
            return Err(Verdict::Incompatible);
        }
        let wanted = callee.function.personality.map(|symbol| &callee.bindings.symbols[symbol]);
        if wanted.is_some_and(|wanted| self.personality.get_or_insert_with(|| wanted.clone()) != wanted)
            || !is_forced && !is_compatible
        {
            return Err(Verdict::Incompatible);
        }
        expand::can_pass_variadic(caller, site, &callee.function).then_some(()).ok_or(Verdict::Mismatched)
    }
}
