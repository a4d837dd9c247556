//! The checks that look at one instruction or edit at a time.

use crate::function::Recipe;
use crate::verify::require;
use crate::{
    Action, Allocation, Constraint, Edit, Fault, Function, Inst, Location, Machine, Operand, Reg, RegSet,
    Role,
};

pub(super) fn check(function: &Function, machine: &Machine, allocation: &Allocation) -> Result<(), Fault> {
    let start = Inst::new(0);
    require!(
        allocation.registers.len() == function.operands.len(),
        start,
        "the operands are another function's"
    );
    require!(allocation.edits.is_sorted_by_key(|edit| edit.before), start, "the edits are out of order");
    require!(allocation.dropped.is_sorted(), start, "the dropped instructions are out of order");
    for inst in function.insts.indices() {
        if allocation.is_dropped(inst) {
            let has_recipe = |it: &Operand| !it.is_use() && function.values[it.value].recipe != Recipe::None;
            require!(
                function.operands(inst).iter().any(has_recipe),
                inst,
                "the instruction cannot be dropped"
            );
        } else {
            operands(function, machine, inst, allocation.registers(function, inst))?;
        }
    }
    allocation.edits.iter().try_for_each(|&each| edit(function, machine, allocation, each))
}

fn operands(function: &Function, machine: &Machine, inst: Inst, registers: &[Reg]) -> Result<(), Fault> {
    let [mut read, mut written, mut early] = [RegSet::EMPTY; 3];
    for (operand, &reg) in function.operands(inst).iter().zip(registers) {
        let (value, class) = (operand.value, &machine[function.class(operand.value)]);
        let is_allowed = match operand.constraint {
            Constraint::Any => class.order.contains(&reg),
            Constraint::Fixed(fixed) => reg == fixed,
            Constraint::Reuse(input) => reg == registers[usize::from(input)],
        };
        require!(is_allowed, inst, "{value} may not be in {reg:?}");
        let units = class.span(reg);
        if operand.role == Role::Use {
            read |= units;
        } else {
            require!(!written.overlaps(units), inst, "two definitions share {reg:?}");
            written |= units;
        }
        if operand.role == Role::EarlyDef {
            early |= units;
        }
    }
    require!(!early.overlaps(read), inst, "an early definition overwrites an input");
    Ok(())
}

fn edit(function: &Function, machine: &Machine, allocation: &Allocation, edit: Edit) -> Result<(), Fault> {
    let Edit { before: inst, value, class, action } = edit;
    require!(inst.index() < function.inst_count(), inst, "an edit comes after the last instruction");
    require!(
        function.values.get(value).is_some_and(|data| data.class == class),
        inst,
        "{value} is of another class"
    );
    if matches!(action, Action::Recompute { .. }) {
        require!(function.values[value].recipe != Recipe::None, inst, "{value} cannot be recomputed");
    }
    let registers = &machine[class];
    match action.destination() {
        Location::Reg(reg) => {
            let is_fixed =
                function.operands(inst).iter().any(|operand| operand.constraint == Constraint::Fixed(reg));
            let is_allowed = registers.order.contains(&reg) || registers.temporary == Some(reg) || is_fixed;
            require!(is_allowed, inst, "an edit may not write {value} to {reg:?}");
            let overwrites_arrival = arrivals(function, machine, inst).overlaps(registers.span(reg));
            require!(!overwrites_arrival, inst, "an edit overwrites what arrives in {reg:?}");
        }
        Location::Slot(slot) => {
            let fits = allocation.slots.get(slot).is_some_and(|shape| {
                shape.size >= registers.slot.size && shape.align >= registers.slot.align
            });
            require!(fits, inst, "{slot} cannot hold {value}");
        }
    }
    Ok(())
}

/// An instruction that does nothing but name fixed definitions may stand for values that are already there.
fn arrivals(function: &Function, machine: &Machine, inst: Inst) -> RegSet {
    let mut units = RegSet::EMPTY;
    for operand in function.operands(inst) {
        match operand.constraint {
            _ if operand.is_use() => return RegSet::EMPTY,
            Constraint::Fixed(reg) => units |= machine[function.class(operand.value)].span(reg),
            Constraint::Any | Constraint::Reuse(_) => {}
        }
    }
    units
}
