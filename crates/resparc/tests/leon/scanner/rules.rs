//! The faulty sequences, as `docs/leon.md` gives them.

use super::decode::{Group, Inst, Kind};
use super::object::Section;
use super::paths::{Path, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    AbsentInstruction,
    TransferInSlot,
    YDelay,
    CompareDelay,
    FloatDelay,
    Tn0009,
    Tn0010,
    Tn0011,
    Tn0012,
    Tn0013,
    AccessAfterIntegerLoad,
    AccessAfterLoad,
    SingleStore,
    UnstoredQuotient,
    OddLoad,
}

/// The first word of a path.
pub struct Site<'a> {
    pub section: &'a Section,
    pub insts: &'a [Inst],
    pub index: usize,
}

impl Site<'_> {
    fn before(&self, words: usize) -> Inst {
        self.index.checked_sub(words).map_or(Inst::default(), |index| self.insts[index])
    }

    fn follows_call(&self, words: usize) -> bool {
        matches!(self.before(words).kind, Kind::Call { words } if words != Some(2))
    }

    /// Whether control comes to it from another function.
    fn is_entry(&self) -> bool {
        self.follows_call(2) || self.section.functions.iter().any(|function| function.0 == self.index)
    }
}

impl Rule {
    pub fn is_broken(self, path: &Path, site: &Site, absent: &[Group]) -> bool {
        let [Step::Runs { inst: first, .. }, second, third, ..] = *path else { return false };
        let accesses = |inst: &Inst| inst.loads() || inst.stores();
        let is_atomic = |inst: &Inst| inst.kind == Kind::Atomic;
        match self {
            Rule::AbsentInstruction => absent.contains(&first.group),
            Rule::TransferInSlot => first.has_slot() && second.may(Inst::has_slot),
            Rule::YDelay => {
                first.kind == Kind::WriteY
                    && path[1..=3].iter().any(|step| step.may(|inst| inst.kind == Kind::UseY))
            }
            Rule::CompareDelay => first.kind == Kind::FloatCompare && second.may(Inst::is_float_branch),
            Rule::FloatDelay => {
                (first.is_float_operation() || first.group == Group::Float && accesses(&first))
                    && second.may(Inst::is_float_branch)
            }
            Rule::Tn0009 if first.kind != Kind::Store => false,
            Rule::Tn0009 if first.is_double() => second.may(Inst::stores),
            Rule::Tn0009 => second.may(|inst| !accesses(inst)) && third.may(Inst::stores),
            // A load may stand in the slot of a call, because no function starts with an atomic instruction.
            Rule::Tn0010 => {
                first.loads() && !site.follows_call(1) && second.may(is_atomic)
                    || is_atomic(&first) && site.is_entry()
            }
            Rule::Tn0011 => {
                is_atomic(&first)
                    && (site.section.align < 16 || !site.index.is_multiple_of(4) || site.before(1).has_slot())
            }
            Rule::Tn0012 => {
                let Kind::Branch { is_float: false, outcome: None, annuls, .. } = first.kind else {
                    return false;
                };
                let is_float = |inst: &Inst| inst.is_float_operation() || inst.is_float_branch();
                let falls_through = matches!(third, Step::Runs { is_target: false, .. });
                annuls && second.may(is_float) || !falls_through && third.may(is_float)
            }
            Rule::Tn0013 => {
                first.kind == Kind::FloatDivision
                    && [2, 3].iter().any(|&between| loses_quotient(first.data, &path[1..=between + 1]))
            }
            Rule::AccessAfterIntegerLoad => {
                let is_affected = |inst: &Inst| {
                    let is_std = inst.kind == Kind::Store && inst.is_double();
                    accesses(inst) && !is_std && !inst.has_float_data() && inst.reads() & first.data == 0
                };
                first.loads() && !first.is_double() && !first.has_float_data() && second.may(is_affected)
            }
            Rule::AccessAfterLoad => first.loads() && second.may(accesses),
            Rule::SingleStore => {
                let Some(sibling) = sibling(first.writes()) else { return false };
                second.may(|inst| inst.writes() == sibling) && stores_first(first.data, sibling, &path[2..])
            }
            Rule::UnstoredQuotient => {
                let is_stored =
                    matches!(second, Step::Runs { inst, .. } if inst.stores() && inst.data == first.data);
                first.kind == Kind::FloatDivision && first.is_double() && !is_stored
            }
            Rule::OddLoad => {
                let is_odd = sibling(first.data).is_some_and(|sibling| sibling < first.data);
                let is_affected = |inst: &Inst| {
                    matches!(inst.kind, Kind::FloatArithmetic | Kind::FloatDivision)
                        && inst.is_double()
                        && [inst.left, inst.right].contains(&inst.data)
                        && inst.reads() & first.data != 0
                };
                first.kind == Kind::Load && is_odd && second.may(is_affected)
            }
        }
    }
}

/// Whether the steps after a division end in another, with the float unit kept busy and the result not read.
fn loses_quotient(result: u64, steps: &[Step]) -> bool {
    let [between @ .., last] = steps else { return false };
    let divides = |inst: &Inst| inst.kind == Kind::FloatDivision;
    let is_busy = |inst: &Inst| inst.is_float_operation() || inst.loads() && inst.has_float_data();
    last.may(divides)
        && steps.iter().all(|step| step.may(|inst| inst.reads() & result == 0))
        && between.iter().all(|step| step.may(|inst| !divides(inst)))
        && between.iter().filter(|step| step.may(is_busy)).count() >= 2
}

/// The other half of the pair, if the set is one float register.
fn sibling(registers: u64) -> Option<u64> {
    (registers.is_power_of_two() && registers >> 32 != 0).then(|| 1 << (registers.trailing_zeros() ^ 1))
}

/// Whether `first` is stored alone before it is written again or its sibling is stored.
fn stores_first(first: u64, sibling: u64, steps: &[Step]) -> bool {
    let is_harmless = |inst: &Inst| inst.writes() & first != 0 || inst.stores() && inst.data & sibling != 0;
    let mut open = steps.iter().take_while(|step| step.may(|inst| !is_harmless(inst)));
    open.any(|step| step.may(|inst| inst.stores() && inst.data == first))
}
