//! Functions that are huge in one dimension. Their edits and slots must stay in proportion.

use std::fmt::Write;

use super::machines::sparc_like;
use super::parse::parse;
use super::{WORK, checked};
use crate::liveness::bounded;
use crate::{Action, Function, liveness, spill};

/// Returns the numbers of edits and slots.
fn allocate(text: &str) -> (usize, usize) {
    let machine = sparc_like();
    let allocation = checked(&parse(text, &machine), &machine.machine);
    (allocation.edits().len(), allocation.slots().len())
}

const COUNT: usize = 5000;

#[test]
fn a_long_block_reuses_its_slots() {
    let mut text = "b0:\n v0@%i0 = op\n".to_owned();
    for step in 1..=COUNT {
        writeln!(text, "v{step} = op v{} v{}", step - 1, step.saturating_sub(40)).unwrap();
    }
    let (edits, slots) = allocate(&text);
    assert!(edits < COUNT && slots <= 40, "{edits} edits, {slots} slots");
}

#[test]
fn values_that_are_all_live_at_once_are_stored_and_reloaded_once() {
    let mut text = "b0:\n".to_owned();
    (0..COUNT).for_each(|value| writeln!(text, "v{value} = op").unwrap());
    (0..COUNT).for_each(|value| writeln!(text, "op v{value}").unwrap());
    let spilled = COUNT - 23;
    assert_eq!(allocate(&text), (2 * spilled, spilled));
}

#[test]
fn a_chain_of_diamonds_with_calls_reuses_its_slots() {
    let mut text = "b0:\n v1@%i0 = op\n op -> b1(v1)\n".to_owned();
    let count = COUNT / 5;
    for step in 0..count {
        let (block, value, result) = (1 + 3 * step, 2 * step, 2 * step + 3);
        let (call, skip, next, old) = (block + 1, block + 2, block + 3, value.saturating_sub(60));
        writeln!(text, "b{block}(v{value}):\n op v{value} v{old} -> b{call} -> b{skip}").unwrap();
        writeln!(text, "b{call}: x0.5\n v{result}@%o0 = call v{value}@%o0\n op -> b{next}(v{result})")
            .unwrap();
        writeln!(text, "b{skip}: x0.5\n op -> b{next}(v{value})").unwrap();
    }
    writeln!(text, "b{}(v{last}):\n op v{last}@%i0", 1 + 3 * count, last = 2 * count).unwrap();
    let (edits, slots) = allocate(&text);
    assert!(edits < 6 * count && slots <= 32, "{edits} edits, {slots} slots");
}

#[test]
fn the_cases_of_a_wide_switch_need_no_moves() {
    let (join, result) = (COUNT + 1, COUNT + 1);
    let mut text = "b0:\n v0@%i0 = op\n op v0".to_owned();
    (1..=COUNT).for_each(|case| write!(text, " -> b{case}").unwrap());
    for case in 1..=COUNT {
        write!(text, "\nb{case}: x0.001\n v{case}@%o0 = call\n op -> b{join}(v{case})").unwrap();
    }
    write!(text, "\nb{join}(v{result}):\n op v{result}@%i0").unwrap();
    assert_eq!(allocate(&text), (1, 0));
}

/// Ways for many values to be live through many blocks.
#[derive(Clone, Copy, Debug)]
struct Chain {
    /// The letter of the values' class.
    class: char,
    /// The instruction that uses each.
    user: &'static str,
    is_loop: bool,
    /// The side of each fork returns, which makes a hole in every live range.
    has_exits: bool,
    /// Each value is defined half the chain before its use, and not at the start.
    is_staggered: bool,
}

const CHAINS: [Chain; 6] = {
    let plain = Chain { class: 'v', user: "op", is_loop: false, has_exits: false, is_staggered: false };
    [
        plain,
        Chain { is_loop: true, ..plain },
        Chain { user: "call", ..plain },
        Chain { class: 'd', user: "call", is_loop: true, ..plain },
        Chain { has_exits: true, ..plain },
        Chain { is_staggered: true, is_loop: true, ..plain },
    ]
};

impl Chain {
    /// Every fork also reads `v0`.
    fn function(self, count: usize) -> Function {
        let Chain { class, user, .. } = self;
        let lead = if self.is_staggered { count / 2 } else { count };
        let mut text = "b0:\n v0 = op\n".to_owned();
        (1..=lead).for_each(|value| writeln!(text, "{class}{value} = op").unwrap());
        text += "op -> b1\n";
        for value in 1..=count {
            let (side, straight, next) = (3 * value - 1, 3 * value, 3 * value + 1);
            writeln!(text, "b{}:", side - 1).unwrap();
            if value + lead <= count {
                writeln!(text, "{class}{} = op", value + lead).unwrap();
            }
            writeln!(text, "op v0 -> b{side} -> b{straight}\nb{side}: x0.5\n{user} {class}{value}").unwrap();
            text += &if self.has_exits { "op\n".into() } else { format!("op -> b{next}\n") };
            writeln!(text, "b{straight}: x0.5\nop -> b{next}").unwrap();
        }
        writeln!(text, "b{}:\nop{}", 3 * count + 1, if self.is_loop { " -> b1" } else { "" }).unwrap();
        parse(&text, &sparc_like())
    }
}

#[test]
fn values_that_are_live_through_many_blocks_take_linear_work() {
    // Each pass after liveness goes a few times through the tables that are counted here.
    let work = |function: Function| {
        WORK.set(0);
        let liveness = bounded(&function, 20);
        let plan = spill::plan(&function, &liveness, &sparc_like().machine);
        let tables =
            [&liveness, &plan.pieces].map(|it| it.live_in.item_count() + it.ranges.segments.item_count());
        WORK.get() + tables[0] + tables[1]
    };
    for chain in CHAINS {
        let [small, large] = [300, 1200].map(|count| work(chain.function(count)));
        assert!(large < small * 9 / 2, "{chain:?}: {small} steps, then {large}");
    }
}

#[test]
fn far_values_are_stored_and_reloaded_once_and_leave_a_busy_value_in_its_register() {
    for chain in CHAINS {
        let function = chain.function(if chain.is_staggered { 260 } else { 130 });
        assert!(!liveness(&function).far.is_empty(), "{chain:?}");
        let allocation = checked(&function, &sparc_like().machine);
        let mut accesses = vec![0; function.value_count()];
        for edit in allocation.edits().iter().filter(|edit| !matches!(edit.action, Action::Move { .. })) {
            accesses[edit.value.index()] += 1;
        }
        assert!(accesses[0] == 0 && accesses.iter().all(|&count| count <= 2), "{chain:?}: {accesses:?}");
    }
}
