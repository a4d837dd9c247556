//! What one turn of a loop costs.

use std::collections::HashSet;
use std::ops::Range;

use crate::prose::counted;
use crate::{Location, Report, StatementId};

/// A natural loop of the final code. Each number that is not a count is a position in [`Report::instructions`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    pub header: usize,
    /// An outermost loop has 1.
    pub depth: u32,
    /// All of it, with its inner loops.
    pub code: Vec<Range<usize>>,
    pub has_inner_loop: bool,
    /// How many instructions the shortest turn issues.
    pub shortest: usize,
    /// The longest, without the inner loops.
    pub turn: Vec<Issue>,
    pub bound: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Issue {
    pub instruction: usize,
    pub work: Work,
    /// The cycles before it can issue.
    pub wait: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Load,
    Store,
    Call,
    /// A delay slot that takes its cycle and does nothing.
    Annulled,
    Other,
}

/// What a turn loses most time to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bound {
    /// Nothing waits.
    Issue,
    /// Each waits for the result of the one before it.
    Chain(Vec<usize>),
    /// It keeps its unit busy.
    Unit(usize),
}

/// A loop in figures. They are of its longest turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cost {
    pub instructions: usize,
    pub shortest: usize,
    pub loads: usize,
    pub stores: usize,
    pub moves: usize,
    /// The loads and stores that are of spill slots.
    pub spills: usize,
    pub calls: usize,
    pub cycles: usize,
    pub has_inner_loop: bool,
    /// In words, such as `ldd → fmuld`, unless nothing waits.
    pub bound: Option<String>,
}

impl Loop {
    /// Turns positions of words into those of the lines that have them, since one line of data may have many. Takes each
    /// line's first word.
    pub fn over_lines(&self, words: &[usize]) -> Loop {
        let after = |word: usize| words.partition_point(|&start| start < word);
        let line = |word: usize| after(word + 1).saturating_sub(1);
        Loop {
            header: line(self.header),
            code: self.code.iter().map(|range| after(range.start)..after(range.end)).collect(),
            turn: self
                .turn
                .iter()
                .map(|issue| Issue { instruction: line(issue.instruction), ..*issue })
                .collect(),
            bound: match &self.bound {
                Bound::Issue => Bound::Issue,
                Bound::Chain(chain) => Bound::Chain(chain.iter().copied().map(line).collect()),
                Bound::Unit(user) => Bound::Unit(line(*user)),
            },
            ..*self
        }
    }
}

impl Report {
    /// Whether each instruction reads or writes a spill slot.
    pub fn spill_accesses(&self) -> Vec<bool> {
        let locations =
            self.allocation.lives.iter().flat_map(|life| &life.ranges).map(|range| &range.location);
        let slots: HashSet<_> =
            locations.filter(|it| matches!(it, Location::Slot(_))).map(Location::name).collect();
        let is_slot = |operand: &str| slots.contains(operand.trim_end_matches(','));
        self.instructions.iter().map(|instruction| instruction.text.split(' ').any(is_slot)).collect()
    }

    /// The earliest in the text of those that a loop runs itself.
    pub fn first_statement(&self, code: &Loop) -> Option<StatementId> {
        // Delay slots and scheduling bring in a few instructions from outside.
        let operations = code.turn.iter().filter_map(|issue| self.instructions[issue.instruction].operation);
        let inside = operations.filter(|&it| self.allocation.block_of(it).loop_depth == code.depth);
        let statements = inside.map(|operation| self.allocation.operations[operation]);
        statements.min_by_key(|&statement| (statement == 0, self.statements[statement].span.start))
    }

    /// One for each loop.
    pub fn costs(&self) -> Vec<Cost> {
        let is_spill = if self.loops.is_empty() { Vec::new() } else { self.spill_accesses() };
        let words = |instruction: usize| self.instructions[instruction].text.split(' ');
        let mnemonic = |&instruction: &usize| {
            self.instructions[instruction].text.split([' ', ',']).next().unwrap_or_default()
        };
        let is_move = |issue: &&Issue| {
            matches!(mnemonic(&issue.instruction), "mov" | "fmovs" | "fmovd")
                && words(issue.instruction).nth(1).is_some_and(|source| source.starts_with('%'))
        };
        let cost = |Loop { turn, shortest, has_inner_loop, bound, .. }: &Loop| {
            let count = |work| turn.iter().filter(|issue| issue.work == work).count();
            let run = || turn.iter().filter(|issue| issue.work != Work::Annulled);
            Cost {
                instructions: turn.len(),
                shortest: *shortest,
                loads: count(Work::Load),
                stores: count(Work::Store),
                moves: run().filter(is_move).count(),
                spills: run().filter(|issue| is_spill[issue.instruction]).count(),
                calls: count(Work::Call),
                cycles: turn.iter().map(|issue| 1 + issue.wait as usize).sum(),
                has_inner_loop: *has_inner_loop,
                bound: match bound {
                    Bound::Issue => None,
                    Bound::Chain(chain) => Some(chain.iter().map(mnemonic).collect::<Vec<_>>().join(" → ")),
                    Bound::Unit(user) => Some(format!("the unit of {}", mnemonic(user))),
                },
            }
        };
        self.loops.iter().map(cost).collect()
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let least = (self.shortest < self.instructions).then(|| format!("{} to ", self.shortest));
        write!(f, "each turn: {}{}", least.unwrap_or_default(), counted(self.instructions, "instruction"))?;
        let kinds = [(self.loads, "load"), (self.stores, "store"), (self.moves, "move")];
        let mut kinds: Vec<_> =
            kinds.iter().filter(|kind| kind.0 > 0).map(|&(count, noun)| counted(count, noun)).collect();
        kinds.extend((self.spills > 0).then(|| format!("{} for spills", self.spills)));
        if !kinds.is_empty() {
            write!(f, " ({})", kinds.join(", "))?;
        }
        write!(f, ", {}", counted(self.cycles, "cycle"))?;
        let calls = (self.calls > 0).then(|| counted(self.calls, "call"));
        let rest: Vec<_> =
            calls.into_iter().chain(self.has_inner_loop.then(|| "inner loops".into())).collect();
        if !rest.is_empty() {
            write!(f, " plus {}", rest.join(" and "))?;
        }
        self.bound.iter().try_for_each(|bound| write!(f, ", waiting on {bound}"))
    }
}
