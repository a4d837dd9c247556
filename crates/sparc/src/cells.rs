//! What annotations ask of cells: a register of their own, a place in a stack map, or a call's result.

mod pins;

use dag::{Carriage, Carried, Homes};
use rtl::{Annotation, CellSet, Function, Liveness, Problem, Step};

pub(crate) use self::pins::{Home, Pins, STATE_REGISTERS};
use crate::Target;
use crate::isa::{Reg, RegSet};
use crate::registers::{ALLOCATABLE, VOLATILE};

/// The registers that carry marked cells across a safepoint; the rest go in the frame.
const ROOT_REGISTERS: RegSet = RegSet::LOCALS;

/// Where the DAG must put cells. Most functions have no such annotation, and pay only for one scan.
pub(crate) fn homes(function: &Function, pins: &Pins, target: &Target) -> Result<Homes, Problem> {
    let has_results = function.annotations.iter().any(|(_, it)| matches!(it, Annotation::ReturnArg(_)));
    if pins.is_empty() && function.safepoints.is_empty() && !has_results {
        return Ok(Homes::default());
    }
    let liveness = Liveness::new(function, |cell| pins.home(cell).is_some());
    pins.check_assignments(function, &liveness)?;
    let mut carried = Vec::new();
    liveness.try_for_each(|step, live| {
        carried.extend(carried_by(step, live, function, pins, target));
        Ok(())
    })?;
    carried.sort_unstable();
    Ok(Homes { carried, ..pins.homes(function, target) })
}

/// `live` has the pinned cells that are live after the step.
fn carried_by(
    step: &Step,
    live: &CellSet,
    function: &Function,
    pins: &Pins,
    target: &Target,
) -> Vec<Carried> {
    let Some(call) = step.call else { return Vec::new() };
    let results = (0..).map(Carriage::Result).zip(function.further_results(step.subject));

    let returns_twice = function.calls[call].returns_twice;
    let registers = (ROOT_REGISTERS - target.reserved() - pins.registers()).iter().filter(|_| !returns_twice);
    let slots = (function.slots.len()..).map(|slot| Carriage::Slot(rtl::Slot::new(slot)));
    let roots = registers
        .map(Reg::number)
        .map(Carriage::Register)
        .chain(slots)
        .zip(function.roots(call).iter().copied());

    let lost = if returns_twice { ALLOCATABLE } else { VOLATILE } - target.reserved();
    let is_lost = |cell| matches!(pins.home(cell), Some(Home::Registers(held)) if held.intersects(lost));
    let saved = live.iter().copied().filter(|&cell| is_lost(cell) && !step.assigns.contains(&cell));
    let ways = results.chain(roots).chain(saved.map(|cell| (Carriage::Saved, cell)));
    ways.map(|(way, cell)| Carried { call, way, cell }).collect()
}
