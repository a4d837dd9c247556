//! What the allocator makes of small functions, each of which has one point.

use expect_test::{Expect, expect};

use super::checked;
use super::machines::{INTEGER, TestMachine, sparc_like, tiny};
use super::parse::parse;
use super::print::listing;
use crate::{ErrorKind, Reg, RegSet, allocate, liveness};

#[track_caller]
fn check(machine: TestMachine, text: &str, expected: Expect) {
    let function = parse(text, &machine);
    let allocation = checked(&function, &machine.machine);
    expected.assert_eq(&machine.with_names(&listing(&function, Some(&allocation)).to_string()));
}

fn error(machine: TestMachine, text: &str) -> ErrorKind {
    let function = parse(text, &machine);
    allocate(&function, &liveness(&function), &machine.machine).unwrap_err().kind
}

#[test]
fn operands_that_cannot_all_have_registers_are_an_error() {
    assert_eq!(error(tiny(2), "b0:\n v0 v1 v2 = op\n op"), ErrorKind::TooFewRegisters(INTEGER));
    assert_eq!(
        error(tiny(3), "b0:\n v0 v1 = op\n op v0@r1 v1@r1"),
        ErrorKind::FixedConflict(RegSet::span(Reg(1), 1))
    );
}

#[test]
fn arguments_and_results_are_made_where_they_are_needed() {
    check(
        sparc_like(),
        "b0:
           v0@%i0 v1@%i1 = op
           v2 = op v0
           v3 = constant
           v4@%o0 = call v2@%o0 v3@%o1
           v5 = op v4 v1
           op v5@%i0",
        expect![[r#"
            b0: x1
              i0 v0@%i0 v1@%i1 = op
              i1 v2:%o0 = op v0:%i0
              i2 v3:%o1 = constant
              i3 v4@%o0 = call v2@%o0 v3@%o1
              i4 v5:%i0 = op v4:%o0 v1:%i1
              i5 op v5@%i0
        "#]],
    );
}

#[test]
fn integers_cross_calls_in_the_window_and_floats_in_memory() {
    check(
        sparc_like(),
        "b0:
           v0@%i0 d1@%f2 = op
           v2@%o0 = call v0@%o0
           d3@%f0 = call
           d4 = op d1 d3 v0 v2
           op d4@%f0",
        expect![[r#"
            b0: x1
              i0 v0@%i0 v1@%f2 = op
                  slot0 <- %f2  (v1)
                  %o0 <- %i0  (v0)
              i1 v2@%o0 = call v0@%o0
                  %i1 <- %o0  (v2)
              i2 v3@%f0 = call
                  %f32 <- slot0  (v1)
              i3 v4:%f0 = op v1:%f32 v3:%f0 v0:%i0 v2:%i1
              i4 op v4@%f0
        "#]],
    );
}

#[test]
fn a_loop_variable_keeps_one_register() {
    check(
        sparc_like(),
        "b0:
           v0@%i0 v1@%i1 = op
           v2 = constant
           op -> b1(v0, v2)
         b1(v3, v4): x10
           v5 = op v4 v3
           v6 = op v3
           op v6 v1 -> b2 -> b3
         b2: x9
           op -> b1(v6, v5)
         b3:
           op v5@%i0",
        expect![[r#"
            b0: x1
              i0 v0@%i0 v1@%i1 = op
              i1 v2:%g1 = constant
              i2 op -> b1(v0, v2)
            b1(v3, v4): x10
              i3 v5:%g1 = op v4:%g1 v3:%i0
              i4 v6:%i0 = op v3:%i0
              i5 op v6:%i0 v1:%i1 -> b2 -> b3
            b2: x9
              i6 op -> b1(v6, v5)
            b3: x1
                  %i0 <- %g1  (v5)
              i7 op v5@%i0
        "#]],
    );
}

#[test]
fn a_swap_goes_through_a_free_register() {
    check(
        tiny(3),
        "b0:
           v0@r0 v1@r1 = op
           op v1@r0 v0@r1",
        expect![[r#"
            b0: x1
              i0 v0@r0 v1@r1 = op
                  r2 <- r1  (v1)
                  r1 <- r0  (v0)
                  r0 <- r2  (v1)
              i1 op v1@r0 v0@r1
        "#]],
    );
}

#[test]
fn a_swap_goes_through_memory_if_it_must() {
    check(
        tiny(2),
        "b0:
           v0@r0 v1@r1 = op
           op v1@r0 v0@r1",
        expect![[r#"
            b0: x1
              i0 v0@r0 v1@r1 = op
                  slot0 <- r1  (v1)
                  r1 <- r0  (v0)
                  r0 <- slot0  (v1)
              i1 op v1@r0 v0@r1
        "#]],
    );
}

#[test]
fn the_value_needed_last_is_spilled() {
    check(
        tiny(2),
        "b0:
           v0 = op
           v1 = op
           v2 = op
           op v1 v2
           op v0",
        expect![[r#"
            b0: x1
              i0 v0:r0 = op
                  slot0 <- r0  (v0)
              i1 v1:r0 = op
              i2 v2:r1 = op
              i3 op v1:r0 v2:r1
                  r0 <- slot0  (v0)
              i4 op v0:r0
        "#]],
    );
}

#[test]
fn a_constant_is_recomputed_instead_of_stored() {
    check(
        tiny(2),
        "b0:
           v0 = constant
           v1 = op
           v2 = op
           op v1 v2
           op v0",
        expect![[r#"
            b0: x1
              i0 v0 = constant (dropped)
              i1 v1:r0 = op
              i2 v2:r1 = op
              i3 op v1:r0 v2:r1
                  r0 <- v0 again
              i4 op v0:r0
        "#]],
    );
}

#[test]
fn a_costly_constant_is_stored_only_if_it_is_reloaded_often() {
    check(
        tiny(2),
        "b0:
           v0 = constant
           v1 = costly v0
           v2 = costly
           op -> b1
         b1: x10
           call
           op v2 -> b2 -> b3
         b2: x9
           op -> b1
         b3:
           op v1",
        expect![[r#"
            b0: x1
              i0 v0 = constant (dropped)
              i1 v1 = costly v0 (dropped)
              i2 v2:r0 = costly
                  slot0 <- r0  (v2)
              i3 op -> b1
            b1: x10
              i4 call
                  r0 <- slot0  (v2)
              i5 op v2:r0 -> b2 -> b3
            b2: x9
              i6 op -> b1
            b3: x1
                  r0 <- v1 again
              i7 op v1:r0
        "#]],
    );
}

#[test]
fn what_a_loop_does_not_use_is_spilled_around_it() {
    check(
        tiny(3),
        "b0:
           v0 v1 = op
           op -> b1
         b1: x100
           v2 v3 = op v1
           op v2 v3 -> b2 -> b3
         b2: x99
           op -> b1
         b3:
           op v0",
        expect![[r#"
            b0: x1
              i0 v0:r0 v1:r1 = op
                  slot0 <- r0  (v0)
              i1 op -> b1
            b1: x100
              i2 v2:r0 v3:r2 = op v1:r1
              i3 op v2:r0 v3:r2 -> b2 -> b3
            b2: x99
              i4 op -> b1
            b3: x1
                  r0 <- slot0  (v0)
              i5 op v0:r0
        "#]],
    );
}

#[test]
fn a_cold_call_pays_for_its_own_spills() {
    check(
        sparc_like(),
        "b0:
           d0@%f0 = op
           op -> b1(d0)
         b1(d1): x100
           op d1 -> b2 -> b3
         b2: x0.1
           call
           op -> b4
         b3: x99.9
           op -> b4
         b4: x100
           d2 = op d1
           op d2 -> b5 -> b6
         b5: x99
           op -> b1(d2)
         b6:
           op d2@%f0",
        expect![[r#"
            b0: x1
              i0 v0@%f0 = op
              i1 op -> b1(v0)
            b1(v1): x100
              i2 op v1:%f0 -> b2 -> b3
            b2: x0.1
                  slot0 <- %f0  (v1)
              i3 call
                  %f0 <- slot0  (v1)
              i4 op -> b4
            b3: x99.9
              i5 op -> b4
            b4: x100
              i6 v2:%f0 = op v1:%f0
              i7 op v2:%f0 -> b5 -> b6
            b5: x99
              i8 op -> b1(v2)
            b6: x1
              i9 op v2@%f0
        "#]],
    );
}

#[test]
fn a_reused_input_is_copied_only_if_it_lives_on() {
    check(
        tiny(3),
        "b0:
           v0 = op
           v1=0 = op v0
           v2=0 = op v1 v0
           op v2",
        expect![[r#"
            b0: x1
              i0 v0:r1 = op
                  r0 <- r1  (v0)
              i1 v1=0:r0 = op v0:r0
              i2 v2=0:r0 = op v1:r0 v0:r1
              i3 op v2:r0
        "#]],
    );
}

#[test]
fn an_early_definition_avoids_the_inputs() {
    check(
        tiny(3),
        "b0:
           v0 v1 = op
           v2! = op v0 v1
           op v2",
        expect![[r#"
            b0: x1
              i0 v0:r0 v1:r1 = op
              i1 v2!:r2 = op v0:r0 v1:r1
              i2 op v2:r2
        "#]],
    );
}

#[test]
fn singles_move_aside_for_a_double() {
    check(
        tiny(2),
        "b0:
           s0@r8 s1@r10 d2@r12 d3@r14 = op
           d4 = op s0 s1
           op s0 s1 d2 d3 d4",
        expect![[r#"
            b0: x1
              i0 v0@r8 v1@r10 v2@r12 v3@r14 = op
                  r11 <- r8  (v0)
              i1 v4:r8 = op v0:r8 v1:r10
              i2 op v0:r11 v1:r10 v2:r12 v3:r14 v4:r8
        "#]],
    );
}

#[test]
fn what_a_terminator_defines_is_stored_on_its_edges() {
    check(
        tiny(2),
        "b0:
           v0@r0 = call -> b1 -> b2
         b1:
           call
           op v0
         b2: x0.01
           v1@r1 = op
           op v1",
        expect![[r#"
            b0: x1
              i0 v0@r0 = call -> b1 -> b2
            b1: x1
                  slot0 <- r0  (v0)
              i1 call
                  r0 <- slot0  (v0)
              i2 op v0:r0
            b2: x0.01
              i3 v1@r1 = op
              i4 op v1:r1
        "#]],
    );
}

#[test]
fn a_parameter_in_memory_shares_its_slot_with_its_arguments() {
    check(
        tiny(2),
        "b0:
           v0 v1 = op
           op -> b1 -> b2
         b1: x0.5
           call
           op -> b3(v0)
         b2: x0.5
           call
           op -> b3(v0)
         b3(v2):
           call
           op v2",
        expect![[r#"
            b0: x1
              i0 v0:r0 v1:r1 = op
                  slot0 <- r0  (v0)
              i1 op -> b1 -> b2
            b1: x0.5
              i2 call
              i3 op -> b3(v0)
            b2: x0.5
              i4 call
              i5 op -> b3(v0)
            b3(v2): x1
              i6 call
                  r0 <- slot0  (v2)
              i7 op v2:r0
        "#]],
    );
}

#[test]
fn walking_a_list_with_its_previous_link_takes_one_move() {
    check(
        sparc_like(),
        "b0:
           v0@%i0 v1@%i1 = op
           op -> b1(v0, v1)
         b1(v2, v3): x10
           op v2 v3
           v4 = op v3
           op v4 -> b2 -> b3
         b2: x9
           op -> b1(v3, v4)
         b3:
           op",
        expect![[r#"
            b0: x1
              i0 v0@%i0 v1@%i1 = op
              i1 op -> b1(v0, v1)
            b1(v2, v3): x10
              i2 op v2:%i0 v3:%i1
                  %i0 <- %i1  (v3)
              i3 v4:%i1 = op v3:%i1
              i4 op v4:%i1 -> b2 -> b3
            b2: x9
              i5 op -> b1(v3, v4)
            b3: x1
              i6 op
        "#]],
    );
}

#[test]
fn a_returned_value_does_not_push_an_argument_out_of_its_register() {
    check(
        sparc_like(),
        "b0:
           v0@%i0 v1@%i1 = op
           op v0 -> b1 -> b2
         b1: x0.25
           op -> b3(v1)
         b2: x0.75
           call
           v2 = op v0 v1
           op -> b3(v2)
         b3(v3):
           op v3@%i0",
        expect![[r#"
            b0: x1
              i0 v0@%i0 v1@%i1 = op
              i1 op v0:%i0 -> b1 -> b2
            b1: x0.25
                  %i0 <- %i1  (v1)
              i2 op -> b3(v1)
            b2: x0.75
              i3 call
              i4 v2:%i0 = op v0:%i0 v1:%i1
              i5 op -> b3(v2)
            b3(v3): x1
              i6 op v3@%i0
        "#]],
    );
}

#[test]
fn a_value_that_crosses_a_call_avoids_the_register_that_the_call_defines() {
    check(
        sparc_like(),
        "b0:
           v0@%i0 = op
           v1@%i0 = call
           op v0 v1
           v2@%i0 = call
           op v0 v2",
        expect![[r#"
            b0: x1
              i0 v0@%i0 = op
                  %i1 <- %i0  (v0)
              i1 v1@%i0 = call
              i2 op v0:%i1 v1:%i0
              i3 v2@%i0 = call
              i4 op v0:%i1 v2:%i0
        "#]],
    );
}

#[test]
fn an_inner_loop_keeps_what_the_loop_around_it_uses_next() {
    check(
        tiny(3),
        "b0:
           v0 v1 = op
           op -> b1
         b1: x100
           op v1
           op -> b2
         b2: x1000
           v2 v3 = op
           op v2 v3 -> b3 -> b4
         b3: x900
           op -> b2
         b4: x100
           op -> b5 -> b6
         b5: x99
           op -> b1
         b6:
           op v0",
        expect![[r#"
            b0: x1
              i0 v0:r0 v1:r1 = op
                  slot0 <- r0  (v0)
              i1 op -> b1
            b1: x100
              i2 op v1:r1
              i3 op -> b2
            b2: x1000
              i4 v2:r0 v3:r2 = op
              i5 op v2:r0 v3:r2 -> b3 -> b4
            b3: x900
              i6 op -> b2
            b4: x100
              i7 op -> b5 -> b6
            b5: x99
              i8 op -> b1
            b6: x1
                  r0 <- slot0  (v0)
              i9 op v0:r0
        "#]],
    );
}
