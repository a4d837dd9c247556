//! The stages from RTL to machine code. Each is a pure function of the results before it.

use dag::{Addressing, Dag, Goal};
use regalloc::{Allocation, Liveness};
use rtl::{Function, Origin, Problem, TlsModel};

use crate::cells::Pins;
use crate::frame::Frame;
use crate::isa::{Features, Op};
use crate::notes::add_notes;
use crate::rewrite::{is_optimized, rewrite};
use crate::stack_maps::add_stack_maps;
use crate::target::Optimization;
use crate::{Selected, Target, abi, cells, registers};

/// The DAG at the RTL's own types, which is made only to be shown.
pub fn generic_dag(function: &Function, target: &Target) -> Result<Dag, Problem> {
    with_machine(function, target, |machine| Ok(dag::generic(function, machine)))
}

pub fn build_dag(function: &Function, target: &Target) -> Result<Dag, Problem> {
    with_machine(function, target, |machine| dag::legalize(function, machine))
}

pub fn select(function: &Function, dag: &Dag, target: &Target) -> Result<Selected, Problem> {
    crate::select::select(function, dag, own_target(function, target)?)
}

pub fn liveness(selected: &Selected) -> Liveness {
    regalloc::liveness(&selected.function)
}

pub fn color(selected: &Selected, liveness: &Liveness) -> Result<Allocation, Problem> {
    regalloc::allocate(&selected.function, liveness, &selected.machine)
        .map_err(|error| Problem::new(selected.operations[error.inst].origin, error.to_string()))
}

/// Confirms, with no code of the allocator's, that every operand finds its value.
pub fn check_allocation(selected: &Selected, allocation: &Allocation) -> Result<(), String> {
    regalloc::check(&selected.function, &selected.machine, allocation).map_err(|fault| fault.to_string())
}

pub fn code(
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
    target: &Target,
) -> Result<elf::Code, Problem> {
    let frame = Frame::new(selected, allocation)?;
    let mut code = crate::finish::finish(rewrite(function, selected, allocation, &frame, |_| {})?)?;
    if selected.frame.moves_stack_pointer {
        code.frame_growth.get_or_insert(elf::FrameGrowth::Dynamic);
    }
    if !code.calls.is_empty() {
        let target = own_target(function, target)?;
        let homes = cells::homes(function, &selected.pins, &target)?;
        add_stack_maps(&mut code, function, &homes, &frame, &target);
    }
    add_notes(&mut code, function, selected, allocation)?;
    Ok(code)
}

fn own_target(function: &Function, target: &Target) -> Result<Target, Problem> {
    let refuse = |message| Problem::new(Origin::HEADER, message);
    let target = target.for_function(&function.attributes).map_err(refuse)?;
    if registers::integers(&target).iter().count() < registers::FEWEST_FREE {
        return Err(refuse("too many registers are reserved: values need four".into()));
    }
    Ok(target)
}

fn with_machine<T>(
    function: &Function,
    target: &Target,
    work: impl FnOnce(&dag::Machine<'_>) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let target = &own_target(function, target)?;
    let multiplies = target.may_emit(Op::Umul);
    work(&dag::Machine {
        word: target.word(),
        optimize: is_optimized(function, target),
        follows_source: target.optimization == Optimization::Og,
        goal: Goal::of(&function.attributes),
        immediates: -4096..=4095,
        select_immediates: -512..=511,
        has_floats: !target.has(Features::SOFT_FLOAT),
        has_float_zero: target.has(Features::VIS),
        has_count_ones: target.has(Features::POPC) && target.may_emit(Op::Popc),
        has_swapped_accesses: target.may_emit(Op::Ldxa),
        has_high_multiply: if target.is_64_bit() { target.may_emit(Op::Umulxhi) } else { multiplies },
        has_word_pairs: !target.is_64_bit(),
        word_routines: (!multiplies && !target.is_64_bit()).then_some(&abi::WORD_ROUTINES),
        has_single_multiply: target.may_emit(Op::Fmuls),
        has_single_divide_and_root: target.may_emit(Op::Fdivs),
        has_compare_swap: target.may_emit(Op::Casa),
        has_swap: target.may_emit(Op::Swap),
        multiply_cost: if multiplies || target.is_64_bit() { 4 } else { 20 },
        registers: registers::integers(target).iter().count(),
        preserved_registers: (registers::integers(target) - registers::VOLATILE).iter().count(),
        stack_align: target.abi().stack_align,
        addressing: if target.is_pic() { Addressing::GlobalOffsetTable } else { Addressing::Absolute },
        tls_models: match target.is_pic() {
            true => [TlsModel::LocalDynamic, TlsModel::GeneralDynamic],
            false => [TlsModel::LocalExec, TlsModel::InitialExec],
        },
        quad: (!(target.is_64_bit() && target.has(Features::SOFT_FLOAT))).then_some(&target.abi().quad),
        convention: target.convention(),
        wants_float_register: crate::select::wants_float_register,
        homes: &cells::homes(function, &Pins::new(function, target)?, target)?,
        register_names: registers::names(),
    })
}
