//! What is said of small allocations, and that it agrees with random ones.

use std::fmt::Write;

use expect_test::{Expect, expect};

use super::machines::{TestMachine, sparc_like, tiny};
use super::parse::parse;
use super::{checked, random};
use crate::explain::Reason;
use crate::function::Recipe;
use crate::{Action, Explanation, Location, Point, liveness};

#[track_caller]
fn check(machine: TestMachine, text: &str, expected: Expect) {
    let function = parse(text, &machine);
    let (liveness, allocation) = (liveness(&function), checked(&function, &machine.machine));
    let explanation = Explanation::new(&function, &liveness, &machine.machine, &allocation).unwrap();
    let mut out = String::new();
    for (value, neighbors) in explanation.interference().iter_enumerated() {
        let calls: Vec<_> = explanation.calls_crossed(value).collect();
        writeln!(out, "{value}: {:?}, crosses {calls:?}, meets {neighbors:?}", explanation.reason(value))
            .unwrap();
        for range in explanation.ranges(value) {
            writeln!(out, "  {:?} {}", range.segment, range.location).unwrap();
        }
        explanation.moves(value).for_each(|each| writeln!(out, "  {each:?}").unwrap());
        if let Some(spill) = explanation.spill(value) {
            let place = if spill.is_across_call { "across" } else { "at" };
            writeln!(out, "  loses to {:?} {place} {:?}", spill.winners, spill.peak).unwrap();
        }
    }
    for peak in machine.machine.classes().filter_map(|class| explanation.peak(class)) {
        writeln!(out, "{peak:?}").unwrap();
    }
    expected.assert_eq(&machine.with_names(&out));
}

#[test]
fn explains_the_rules_at_calls() {
    check(
        sparc_like(),
        "b0:
           v0@%i0 v1@%i1 d2@%f4 = op
           v3 = op v0
           v4 = op v0
           v5@%o0 = call v3@%o0 v1@%o1 v4@%o2
           call
           v6 = op v4 v5 d2
           op",
        expect![[r#"
            v0: DefinedThere, crosses [], meets [v1, v3]
              i0'..i2' %i0
            v1: DefinedThere, crosses [], meets [v0, v3, v4]
              i0'..i3 %i1
              i3..i3' %o1
              Move { before: i3, from: %i1, to: %o1, purpose: Operand(Some(FixedElsewhere(i0, %i1))) }
            v2: DefinedThere, crosses [i3, i4], meets []
              i0'..i1 %f4
              i1..i5 slot0
              i5..i5' %f32
              loses to [] across Peak { inst: i3, class: Class(2), needed: 2, available: 0 }
            v3: NeededThere(i3), crosses [], meets [v0, v1, v4]
              i1'..i3' %o0
            v4: Survives(i3), crosses [i3, i4], meets [v1, v3, v5]
              i2'..i5' %i0
              i3..i3' %o2
              Move { before: i3, from: %i0, to: %o2, purpose: Operand(Some(Call(i3))) }
            v5: DefinedThere, crosses [i4], meets [v4]
              i3'..i4 %o0
              i4..i5' %i1
              Move { before: i4, from: %o0, to: %i1, purpose: Survive(i4) }
            v6: Unused, crosses [], meets []
            Peak { inst: i1, class: Class(0), needed: 3, available: 23 }
            Peak { inst: i0, class: Class(2), needed: 2, available: 64 }
            Peak { inst: i0, class: Class(3), needed: 2, available: 64 }
        "#]],
    );
}

#[test]
fn explains_who_won_at_a_spill() {
    check(
        tiny(2),
        "b0:
           v0 = op
           v1 = constant
           v2 = op
           v3 = op
           op v2 v3
           op v0 v1",
        expect![[r#"
            v0: Free, crosses [], meets [v1, v2, v3]
              i0'..i1 r0
              i1..i5 slot0
              i5..i5' r0
              loses to [v2, v3] at Peak { inst: i3, class: Class(0), needed: 4, available: 2 }
            v1: Recomputed, crosses [], meets [v0, v2, v3]
              i5..i5' r1
              loses to [v2, v3] at Peak { inst: i3, class: Class(0), needed: 4, available: 2 }
            v2: Free, crosses [], meets [v0, v1, v3]
              i2'..i4' r0
            v3: Free, crosses [], meets [v0, v1, v2]
              i3'..i4' r1
            Peak { inst: i3, class: Class(0), needed: 4, available: 2 }
        "#]],
    );
}

#[test]
fn explains_a_loop_variable_that_overlaps_its_next_value() {
    check(
        tiny(3),
        "b0:
           v0 = op
           op -> b1(v0)
         b1(v1): x10
           v2 = op v1
           op v1 v2
           op -> b1(v2)",
        expect![[r#"
            v0: Coalesced(v1), crosses [], meets []
              i0'..i2 r0
            v1: Coalesced(v0), crosses [], meets [v2]
              i2..i2' r0
              i2..i3' r1
              Move { before: i2, from: r0, to: r1, purpose: MakeWay(v2) }
            v2: Coalesced(v1), crosses [], meets [v1]
              i2'..i5 r0
            Peak { inst: i2, class: Class(0), needed: 2, available: 3 }
        "#]],
    );
}

#[test]
fn explanations_agree_with_random_allocations() {
    for seed in random::seeds(100) {
        let (function, machine) = random::cramped(seed);
        let (liveness, allocation) = (liveness(&function), checked(&function, &machine));
        let explanation = Explanation::new(&function, &liveness, &machine, &allocation).unwrap();
        let interference = explanation.interference();
        for inst in function.insts.indices().filter(|&inst| !allocation.is_dropped(inst)) {
            let operands = function.operands(inst).iter().zip(allocation.registers(&function, inst));
            let uses = operands.filter(|(operand, _)| operand.is_use());
            for (operand, &reg) in uses.clone() {
                let mut ranges = explanation.ranges(operand.value).iter();
                let point = Point::before(inst);
                assert!(
                    ranges.any(|range| range.location == Location::Reg(reg) && range.segment.contains(point))
                );
                for (other, _) in uses.clone().filter(|(other, _)| other.value != operand.value) {
                    let is_rival = function.class(other.value) == function.class(operand.value);
                    assert!(!is_rival || interference[operand.value].contains(&other.value), "seed {seed}");
                }
            }
        }
        for value in function.values.indices() {
            let moves =
                explanation.edits(value).iter().filter(|edit| matches!(edit.action, Action::Move { .. }));
            assert_eq!(explanation.moves(value).count(), moves.count());
            if explanation.reason(value) == Reason::Recomputed {
                assert!(function.values[value].recipe != Recipe::None, "seed {seed}: {value}");
            }
            let spill = explanation.spill(value);
            assert!(spill.is_some() || !explanation.is_in_memory(value), "seed {seed}: {value}");
            for winner in spill.into_iter().flat_map(|spill| spill.winners) {
                let is_rival = interference[value].contains(&winner) || liveness.segments(winner).is_empty();
                assert!(is_rival || function.is_recomputable(winner), "seed {seed}: {value} and {winner}");
            }
        }
    }
}
