//! The checker must reject what is wrong, or the other tests show nothing.

use expect_test::{Expect, expect};
use fastrand::Rng;

use super::machines::{INTEGER, tiny};
use super::parse::parse;
use super::{checked, random};
use crate::verify::verify;
use crate::{Action, Allocation, Edit, Inst, Reg, Slot, Value, check};

/// Allocates for three integer registers, spoils the result and expects a fault.
#[track_caller]
fn rejects(text: &str, spoil: impl FnOnce(&mut Allocation), expected: Expect) {
    let machine = tiny(3);
    let function = parse(text, &machine);
    let mut allocation = checked(&function, &machine.machine);
    spoil(&mut allocation);
    expected.assert_eq(&check(&function, &machine.machine, &allocation).unwrap_err().to_string());
}

fn assign(units: &[u8]) -> impl FnOnce(&mut Allocation) {
    |allocation| {
        allocation.registers = units.iter().copied().map(Reg).collect();
        allocation.edits.clear();
    }
}

fn edit(before: usize, value: usize, action: Action) -> Edit {
    Edit { before: Inst::new(before), value: Value::new(value), class: INTEGER, action }
}

#[test]
fn rejects_wrong_registers() {
    rejects("b0:\n v0 = op\n op v0", assign(&[0, 1]), expect!["i0: nothing puts v0 in r1"]);
    rejects(
        "b0:\n v0 = op\n v1 = op\n op v0 v1",
        assign(&[0, 0, 0, 0]),
        expect!["i1: v1 in r0 overwrites v0 in r0"],
    );
    rejects("b0:\n v0 = op\n call\n op v0", assign(&[0, 0]), expect!["i1: this destroys v0 in r0"]);
    rejects(
        "b0:\n d0 = op\n s1 = op\n op d0",
        assign(&[8, 9, 8]),
        expect!["i1: v1 in r9 overwrites v0 in r8"],
    );
}

#[test]
fn rejects_broken_constraints() {
    rejects("b0:\n v0 = op\n op v0@r1", assign(&[0, 0]), expect!["i1: v0 may not be in r0"]);
    rejects("b0:\n s0 = op\n op s0", assign(&[12, 12]), expect!["i0: v0 may not be in r12"]);
    rejects("b0:\n d0 = op\n op d0", assign(&[9, 9]), expect!["i0: v0 may not be in r9"]);
    rejects("b0:\n v0 = op\n v1=0 = op v0", assign(&[0, 0, 1]), expect!["i1: v1 may not be in r1"]);
    rejects(
        "b0:\n v0 = op\n v1! = op v0",
        assign(&[0, 0, 0]),
        expect!["i1: an early definition overwrites an input"],
    );
    rejects("b0:\n v0 v1 = op", assign(&[0, 0]), expect!["i0: two definitions share r0"]);
}

#[test]
fn rejects_a_value_that_only_a_later_turn_of_a_loop_finds_overwritten() {
    let text = "b0:\n v0 = op\n op -> b1\n b1:\n op v0\n v1 = op\n op -> b1";
    rejects(text, assign(&[0, 0, 0]), expect!["i3: v1 in r0 overwrites v0 in r0"]);
}

#[test]
fn rejects_parameters_that_are_not_swapped() {
    let text = "b0:\n v0 v1 = op\n op -> b1(v0, v1)\n b1(v2, v3):\n op v2 v3\n op -> b1(v3, v2)";
    rejects(text, assign(&[0, 1, 0, 1]), expect!["i0: v0 in r0 overwrites v1 in r0"]);
}

#[test]
fn rejects_wrong_edits() {
    let spills = "b0:\n d0 d1 = op\n call\n op d0 d1";
    rejects(spills, |allocation| _ = allocation.edits.remove(0), expect!["i0: nothing puts v0 in slot0"]);
    rejects(
        spills,
        |allocation| allocation.slots[Slot::new(0)].size = 4,
        expect!["i1: slot0 cannot hold v0"],
    );
    let share = |allocation: &mut Allocation| {
        for edit in &mut allocation.edits {
            if let Action::Store { to: slot, .. } | Action::Reload { from: slot, .. } = &mut edit.action {
                *slot = Slot::new(0);
            }
        }
    };
    rejects(spills, share, expect!["i1: v1 in slot0 overwrites v0 in slot0"]);

    let plain = "b0:\n v0@r0 = op\n v1@r1 = op\n op v0 v1";
    let add = |edit| move |allocation: &mut Allocation| allocation.edits.push(edit);
    rejects(plain, add(edit(2, 0, Action::Recompute { to: Reg(0) })), expect!["i2: v0 cannot be recomputed"]);
    rejects(
        plain,
        add(edit(1, 0, Action::Move { from: Reg(0), to: Reg(1) })),
        expect!["i1: an edit overwrites what arrives in r1"],
    );
    rejects(
        plain,
        add(edit(2, 0, Action::Move { from: Reg(0), to: Reg(5) })),
        expect!["i2: an edit may not write v0 to r5"],
    );
    rejects(
        plain,
        |allocation| allocation.dropped.push(Inst::new(0)),
        expect!["i0: the instruction cannot be dropped"],
    );
}

#[test]
fn rejects_any_use_that_is_redirected_to_a_register_that_never_holds_its_value() {
    let mut tried = 0;
    for seed in random::seeds(200) {
        let (function, machine) = random::cramped(seed);
        let mut allocation = checked(&function, &machine);
        let mut random = Rng::with_seed(seed);
        let operands = function.operands.items();
        let Some((index, operand)) = random.choice(operands.iter().enumerate()) else { continue };
        let reg = *random.choice(&machine[function.class(operand.value)].order).unwrap();
        // Without parameters and edits in the way, only its definition puts a value anywhere.
        let is_settled = !function.parameters.items().contains(&operand.value)
            && allocation.edits.iter().all(|edit| edit.value != operand.value);
        if operand.is_use() && is_settled && allocation.registers[index] != reg {
            allocation.registers[index] = reg;
            assert!(check(&function, &machine, &allocation).is_err(), "seed {seed}");
            tried += 1;
        }
    }
    assert!(tried > 5);
}

#[test]
fn rejects_input_outside_the_contract() {
    let fault = |text| verify(&parse(text, &tiny(3)), &tiny(3).machine).unwrap_err().to_string();
    let faults = [
        "b0:\n v0 = op\n v0 = op",
        "b0:\n op -> b1 -> b2\n b1:\n v0 = op\n b2:\n op v0",
        "b0:\n op -> b1 -> b2\n b1:\n op -> b2\n b2:\n op",
        "b0:\n op -> b1\n b1(v0):\n op",
        "b0:\n s0 = op\n op -> b1(s0)\n b1(v1):\n op",
        "b0:\n op -> b0",
        "b0:\n op\n b1:\n op",
        "b0:\n d0@r9 = op",
        "b0:\n v0 = op\n s1=0 = op v0",
        "b0:\n v0@r0 = constant\n op",
    ];
    expect![[r#"
        i1: v0 is defined twice
        i2: no definition of v0 dominates this use
        i0: only a jump can lead to the join b2
        i0: b1 takes 1 arguments
        i1: v0 and v1 differ in class
        i0: the entry has a predecessor
        i1: b1 comes after no predecessor
        i0: r9 cannot hold v0
        i1: v1 reuses no input of its class
        i0: this cannot recompute v0"#]]
    .assert_eq(&faults.map(fault).join("\n"));
}
