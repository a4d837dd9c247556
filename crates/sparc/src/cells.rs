//! What annotations ask of cells: a register of their own, a place in a stack map, or a call's result.

mod marks;
mod pins;

use dag::{Carriage, Carried, Homes};
use rtl::{Annotation, Cell, Function, Liveness, Problem, Step, Subject};

pub(crate) use self::marks::Marks;
pub(crate) use self::pins::{Home, Pins, STATE_REGISTERS};
use crate::Target;
use crate::isa::{Reg, RegSet};
use crate::registers::VOLATILE;

/// The registers that carry marked cells across a safepoint; the rest go in the frame.
const ROOT_REGISTERS: RegSet = RegSet::LOCALS;

/// Where the DAG must put cells. Most functions have no such annotation, and pay only for one scan.
pub(crate) fn homes(function: &Function, pins: &Pins, target: &Target) -> Result<Homes, Problem> {
    let involves_calls =
        |annotation: &Annotation| matches!(annotation, Annotation::GcSafepoint(_) | Annotation::ReturnArg(_));
    if pins.is_empty() && !function.annotations.iter().any(|(_, annotation)| involves_calls(annotation)) {
        return Ok(Homes::default());
    }
    let marks = Marks::new(function);
    let derived = marks.derived(function);
    let is_tracked =
        |cell| pins.home(cell).is_some() || marks.info(cell).is_some() || derived.contains(&cell);
    let liveness = Liveness::new(function, is_tracked);
    pins.check_overlaps(function, &liveness)?;

    let planner = Planner { function, target, pins, marks: &marks, derived: &derived };
    let (mut carried, mut problem) = (Vec::new(), None);
    for block in function.blocks.indices() {
        liveness.walk_back(block, |step, live| {
            let crossing = live.iter().copied().filter(|cell| !step.assigns.contains(cell));
            problem = problem.take().or_else(|| planner.plan_call(step, crossing, &mut carried).err());
        });
    }
    carried.sort_unstable();
    problem.map_or(Ok(Homes { carried, ..pins.homes(function, target) }), Err)
}

struct Planner<'a> {
    function: &'a Function,
    target: &'a Target,
    pins: &'a Pins,
    marks: &'a Marks<'a>,
    derived: &'a rtl::CellSet,
}

impl Planner<'_> {
    fn plan_call(
        &self,
        step: &Step,
        crossing: impl Iterator<Item = Cell>,
        carried: &mut Vec<Carried>,
    ) -> Result<(), Problem> {
        let Some(call) = step.call else { return Ok(()) };
        let refuse =
            |message: &str, cell| Problem { cells: vec![cell], ..Problem::new(step.origin, message) };
        let mut is_safepoint = false;
        for (position, annotation) in (0..).zip(self.function.annotations.on(step.subject)) {
            match *annotation {
                Annotation::GcSafepoint(_) => is_safepoint = true,
                Annotation::ReturnArg(cell) if self.pins.home(cell).is_some() => continue,
                Annotation::ReturnArg(cell) => {
                    carried.push(Carried { call, way: Carriage::Result(position), cell })
                }
                _ => continue,
            }
            if matches!(step.subject, Subject::Exit(_))
                || self.function.calls[call].tail == rtl::Tail::Required
            {
                let message = "a call that ends its block cannot be a safepoint or have a `return_arg`";
                return Err(Problem::new(step.origin, message));
            }
        }

        let returns_twice = self.function.calls[call].returns_twice;
        let mut registers = (ROOT_REGISTERS - self.target.reserved() - self.pins.registers()).iter();
        let mut slots = (self.function.slots.len()..).map(rtl::Slot::new);
        for cell in crossing {
            let way = match self.pins.home(cell) {
                _ if is_safepoint && self.derived.contains(&cell) => {
                    let message =
                        "`{0}` is derived from a marked cell, so it must not live across a safepoint";
                    return Err(refuse(message, cell));
                }
                _ if is_safepoint && self.marks.info(cell).is_some() => {
                    if self.function.cells.ty(cell) != self.target.word() {
                        return Err(refuse(
                            "`{0}` is marked and lives across a safepoint, so it must be a word",
                            cell,
                        ));
                    }
                    let register = registers.next().filter(|_| !returns_twice).map(Reg::number);
                    register.map(Carriage::Register).or_else(|| slots.next().map(Carriage::Slot))
                }
                Some(Home::Registers(held)) => {
                    let lost = if returns_twice { crate::registers::ALLOCATABLE } else { VOLATILE };
                    held.intersects(lost - self.target.reserved()).then_some(Carriage::Saved)
                }
                _ => None,
            };
            carried.extend(way.map(|way| Carried { call, way, cell }));
        }
        Ok(())
    }
}
