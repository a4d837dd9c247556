//! Reserves a preferred register for each web of pieces, which the colouring then aims for.
//!
//! A table holds the units that are reserved at each point. Spilling has bounded the number of live pieces, so
//! scanning it for each web takes linear time in all.

mod chooser;
mod loop_splits;

use base::{IndexVec, index_vec};

use self::loop_splits::LoopSplits;
use crate::coalesce::Affinity;
use crate::ranges::Piece;
use crate::spill::Plan;
use crate::{Constraint, Function, Inst, Machine, Point, Reg, RegSet, RegisterClass, Segment};

/// How many points ahead a piece looks when it cannot have its preferred register.
const LOOKAHEAD: usize = 256;

#[derive(Clone, Copy, Default)]
pub(crate) struct Preference {
    pub reg: Option<Reg>,
    /// Being anywhere else is likely to cost a move later.
    pub matters: bool,
}

pub(crate) struct Preferences<'a> {
    pub of: IndexVec<Piece, Preference>,
    splits: LoopSplits<'a>,
    /// For each point, the units that some piece prefers or an operand fixes.
    reserved: Vec<RegSet>,
    /// The instructions with clobbers.
    calls: Vec<Call>,
    /// For each instruction, how many calls come before it.
    calls_before: Vec<u32>,
}

/// What one or more calls destroy or define, and how often.
#[derive(Clone, Copy, Default)]
struct Call {
    clobbers: RegSet,
    frequency: f32,
}

/// A fixed operand.
#[derive(Clone, Copy)]
struct Hint {
    piece: Piece,
    reg: Reg,
    point: Point,
    frequency: f32,
}

pub(crate) fn choose<'a>(function: &Function, plan: &'a Plan, machine: &Machine) -> Preferences<'a> {
    let splits = LoopSplits::new(function, plan);
    let piece_count = splits.segments.key_count();
    let mut preferences = Preferences {
        of: index_vec![Preference::default(); piece_count],
        splits,
        reserved: vec![RegSet::EMPTY; function.inst_count() * 2],
        calls: Vec::with_capacity(function.inst_count() / 8),
        calls_before: Vec::with_capacity(function.inst_count() + 1),
    };
    let (affinities, hints) = survey(function, plan, machine, &mut preferences);
    chooser::choose(function, plan, machine, preferences, &affinities, &hints)
}

/// Lists the copies that arguments and reused inputs may need, the fixed operands and the calls.
fn survey(
    function: &Function,
    plan: &Plan,
    machine: &Machine,
    preferences: &mut Preferences,
) -> (Vec<Affinity>, Vec<Hint>) {
    let mut affinities = Vec::with_capacity(function.arguments.len());
    let mut hints = Vec::with_capacity(function.inst_count() / 2);
    let items = function.operands.items();
    let piece = |index: usize| plan.renaming.operand(index, items[index].value);
    for block in function.graph().blocks() {
        let frequency = function.frequency(block);
        let mut relate = |a: Piece, b: Piece, inst: Inst| {
            let [first, second] = [a, b].map(|piece| function.class(plan.renaming.value(piece)));
            if first == second && plan.pieces.is_ever_live(a) {
                affinities
                    .push(Affinity { ends: [a, preferences.splits.at(b, Point::before(inst))], frequency });
            }
        };
        for inst in function.insts(block) {
            preferences.calls_before.push(preferences.calls.len() as u32);
            let data = function.insts[inst];
            let first = data.operands.range().start;
            if !data.is_constrained {
                continue;
            }
            let mut clobbers = function.clobbers(inst);
            for (index, operand) in function.indexed_operands(inst) {
                let point = if operand.is_use() { Point::before(inst) } else { Point::after(inst) };
                match operand.constraint {
                    Constraint::Any => {}
                    Constraint::Fixed(reg) => {
                        if !operand.is_use() {
                            clobbers |= machine[function.class(operand.value)].span(reg);
                        }
                        hints.push(Hint {
                            piece: preferences.splits.at(piece(index), point),
                            reg,
                            point,
                            frequency: frequency.get(),
                        });
                    }
                    Constraint::Reuse(input) => relate(piece(index), piece(first + usize::from(input)), inst),
                }
            }
            if data.clobber_set != 0 {
                preferences.calls.push(Call { clobbers, frequency: frequency.get() });
            }
        }
        if let &[successor] = function.graph().successors(block) {
            let arguments = plan.renaming.arguments(function, block);
            for (&parameter, argument) in function.parameters(successor).iter().zip(arguments) {
                argument.iter().for_each(|&argument| relate(parameter, argument, function.terminator(block)));
            }
        }
    }
    preferences.calls_before.push(preferences.calls.len() as u32);
    (affinities, hints)
}

impl Preferences<'_> {
    /// Where the piece belongs at this point.
    #[inline]
    pub fn at(&self, piece: Piece, point: Point) -> Option<Reg> {
        self.of[self.splits.at(piece, point)].reg
    }

    /// The same, only for a loop variable that has handed its own register over.
    #[inline]
    pub fn handed_over(&self, piece: Piece, point: Point) -> Option<Reg> {
        Some(self.splits.at(piece, point)).filter(|&copy| copy != piece).and_then(|copy| self.of[copy].reg)
    }

    /// For a piece that cannot have its preferred register: the candidates that it can keep longest from this point.
    pub fn most_lasting(
        &self,
        class: &RegisterClass,
        mut candidates: RegSet,
        piece: Piece,
        from: Point,
    ) -> RegSet {
        let piece = self.splits.at(piece, from);
        let segments = &self.splits.segments[piece];
        let Some(segment) = segments.get(segments.partition_point(|segment| segment.end <= from)) else {
            return candidates;
        };
        // Tells whether any candidate avoids the units. If none does, all stay.
        let mut narrow = |taken: RegSet| {
            let left = candidates & class.avoiding(taken);
            candidates = if left.is_empty() { candidates } else { left };
            !left.is_empty()
        };
        let ahead = self.calls_before[from.inst().index()]..self.calls_before[segment.end.inst().index()];
        let call = if !ahead.is_empty() {
            Some(&self.calls[ahead.start as usize])
        } else if segments.len() <= LOOKAHEAD && self.of[piece].reg.is_none() {
            segments.iter().find_map(|&segment| self.calls_across(segment).first())
        } else {
            None
        };
        if let Some(call) = call {
            narrow(call.clobbers);
        }
        let horizon = (from.index() + LOOKAHEAD).min(segment.end.index());
        for &taken in &self.reserved[from.index()..horizon] {
            if !narrow(taken) {
                break;
            }
        }
        candidates
    }

    #[inline]
    fn calls_across(&self, segment: Segment) -> &[Call] {
        let insts = segment.crossed();
        &self.calls
            [self.calls_before[insts.start.index()] as usize..self.calls_before[insts.end.index()] as usize]
    }

    fn crossed(&self, pieces: impl IntoIterator<Item = Piece>) -> Call {
        let mut sum = Call::default();
        for piece in pieces {
            for &segment in &self.splits.segments[piece] {
                for call in self.calls_across(segment) {
                    sum.clobbers |= call.clobbers;
                    sum.frequency += call.frequency;
                }
            }
        }
        sum
    }

    fn taken(&self, pieces: impl IntoIterator<Item = Piece>) -> RegSet {
        let mut taken = RegSet::EMPTY;
        for piece in pieces {
            for segment in &self.splits.segments[piece] {
                self.reserved[segment.indices()].iter().for_each(|&units| taken |= units);
            }
        }
        taken
    }

    fn reserve(&mut self, pieces: impl IntoIterator<Item = Piece>, class: &RegisterClass, reg: Reg) {
        let span = class.span(reg);
        for piece in pieces {
            self.of[piece].reg = Some(reg);
            for segment in &self.splits.segments[piece] {
                self.reserved[segment.indices()].iter_mut().for_each(|units| *units |= span);
            }
        }
    }
}
