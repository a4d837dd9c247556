//! Reads a function's finished stages back as a [`report::Allocation`].
//!
//! Nothing is logged while allocating, so a build pays nothing and the report cannot disagree with the code. A live
//! range runs from a write to the last read, as the allocation checker's backward pass finds it. That is less than
//! [`places`](mod@crate::places) tells a debugger, which also wants the copies that nothing reads again. It does not
//! follow from that and liveness: most spilled values linger in their old register, and would seem never to leave it.

mod fates;
mod flow;
mod lives;
mod locations;
mod loops;
mod stack;

use dag::Dag;
use regalloc::{Explanation, Inst, Liveness};
use report::{Allocation, Block, Call, Summary, Window};
use rtl::unit::{Bindings, Reference};
use rtl::{Origin, Problem, Symbol};

pub use self::fates::{Assignment, assignments};
pub use self::flow::{CodeBlock, code_blocks};
pub(crate) use self::locations::Locations;
pub use self::loops::loops;
pub use self::stack::frame;
use crate::Selected;
use crate::isa::Class;
use crate::isa::Features;
use crate::registers::allocator_class;
use crate::selected::{Callee, Exit, Step};

/// The results that made one function's code.
#[derive(Clone, Copy)]
pub struct Stages<'a> {
    pub dag: &'a Dag,
    pub selected: &'a Selected,
    pub liveness: &'a Liveness,
    pub allocation: &'a regalloc::Allocation,
    pub code: &'a elf::Code,
}

/// A call, as the RTL knows it.
pub struct CallSite {
    operation: report::OperationId,
    callee: Result<report::Callee, Symbol>,
}

impl CallSite {
    pub fn named(&self, bindings: &Bindings) -> Call {
        let by_name = |symbol| report::Callee::Function(symbol_name(bindings, symbol));
        Call { operation: self.operation, callee: self.callee.clone().unwrap_or_else(by_name) }
    }
}

/// In order.
pub fn calls(selected: &Selected) -> Vec<CallSite> {
    let call = |inst: Inst| Some(CallSite { operation: inst.index(), callee: callee(selected, inst)? });
    selected.operations.indices().filter_map(call).collect()
}

/// It has no names yet: no [`calls`], and no values in its lives. Statements are numbered as origins.
pub fn allocation(stages: Stages<'_>) -> Result<Allocation, Problem> {
    let Stages { selected, code, .. } = stages;
    let (function, explanation) = (&selected.function, explanation(stages));
    let lives =
        lives::lives(stages, &explanation, &Locations::new(stages.selected, stages.allocation, stages.code)?);
    let peak = |class| explanation.peak(allocator_class(class)).map(lives::pressure);
    let summary = Summary {
        instructions: code.words.len(),
        frame_bytes: code.frame_bytes,
        window: if code.windowed && selected.target.has(Features::FLAT) {
            Window::Flat
        } else {
            window(code)
        },
        spills: lives.iter().filter(|life| life.is_in_memory()).count(),
        integer_peak: peak(Class::Int),
        float_peak: peak(Class::Double),
    };
    let loops = &function.flow.loops;
    let blocks = function.graph().blocks().map(|block| Block {
        operations: function.first_inst(block).index()..function.terminator(block).index() + 1,
        successors: function.graph().successors(block).iter().map(|next| next.index()).collect(),
        loop_depth: loops.depth(block),
    });
    Ok(Allocation {
        summary,
        blocks: blocks.collect(),
        operations: selected.operations.iter().map(|operation| operation.origin.index()).collect(),
        calls: Vec::new(),
        lives,
    })
}

/// For each life, those that it cannot share a register with. This can be quadratic in size.
pub fn interference(stages: Stages<'_>) -> Vec<Vec<report::LifeId>> {
    let neighbors = explanation(stages).interference();
    neighbors.iter().map(|values| values.iter().map(|value| value.index()).collect()).collect()
}

/// The operation that the word at an offset belongs to, unless it is of a prologue.
pub fn operation_at(code: &elf::Code, offset: u32) -> Option<report::OperationId> {
    let &(_, position) =
        code.positions[..code.positions.partition_point(|&(start, _)| start <= offset)].last()?;
    (position > 0 || code.origin_at(offset) != Origin::HEADER).then_some(position as usize)
}

fn explanation(Stages { selected, liveness, allocation, .. }: Stages<'_>) -> Explanation<'_> {
    Explanation::new(&selected.function, liveness, &selected.machine, allocation).expect("a sound allocation")
}

fn window(code: &elf::Code) -> Window {
    match (code.windowed, code.windowless.positions.is_empty()) {
        (false, _) => Window::Leaf,
        (true, false) => Window::ShrinkWrapped,
        (true, true) => Window::Windowed,
    }
}

fn callee(selected: &Selected, inst: Inst) -> Option<Result<report::Callee, Symbol>> {
    let mut steps = selected.steps[selected.operations[inst].steps].iter();
    let callee =
        steps.find_map(|step| if let Step::Call { callee, .. } = *step { Some(callee) } else { None });
    let tail_callee = || if let Exit::TailCall(callee) = exit(selected, inst)? { Some(callee) } else { None };
    Some(Ok(match callee.or_else(tail_callee) {
        Some(Callee::Direct(elf::Target::Symbol(symbol))) => return Some(Err(symbol)),
        Some(Callee::Direct(elf::Target::Named(name))) => {
            report::Callee::Library(selected.tables.code.names[name].to_string())
        }
        Some(Callee::Tls(_)) => report::Callee::Library(elf::RelocationKind::TLS_HELPER.into()),
        Some(_) => report::Callee::Indirect,
        None if selected.function.clobbers(inst).is_empty() => return None,
        None => report::Callee::Assembly,
    }))
}

/// If the operation ends its block.
fn exit(selected: &Selected, inst: Inst) -> Option<Exit> {
    let block = selected.function.block_of(inst);
    (selected.function.terminator(block) == inst).then(|| selected.blocks[block].exit)
}

pub(crate) fn symbol_name(bindings: &Bindings, symbol: Symbol) -> String {
    match &bindings.symbols[symbol] {
        Reference::Symbol(name) => name.to_string(),
        Reference::Label { function, label } => format!("{function}::{label}"),
    }
}
