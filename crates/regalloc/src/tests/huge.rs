//! Functions that are huge in one dimension. Their edits and slots must stay in proportion.

use std::fmt::Write;

use super::checked;
use super::machines::sparc_like;
use super::parse::parse;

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
