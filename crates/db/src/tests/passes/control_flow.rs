//! The passes that remove dead code, and decide, join or replace branches.

use expect_test::expect;

use super::{check, check_idle, looping};

#[test]
fn expectations_weigh_only_the_branches_that_they_decide() {
    check(
        "expectations",
        "define void @f(i64 %x, i64 %y) {
          %likely = call i64 @llvm.expect(i64 %x, i64 0)
          %zero = icmp eq i64 %likely, 0
          br i1 %zero, label %on, label %done
        on:
          %same = icmp eq i64 %likely, %y
          br i1 %same, label %use, label %done
        use:
          call void @use()
          br label %done
        done:
          ret void
        }",
        expect![[r#"
            export fn f(x: i64, y: i64) @unwind_table {
                zero: i1 := x == 0
                if zero goto on else goto done  @branch_prob(2000/2001)
              on:
                same: i1 := x == y
                if same goto use else goto done
              use:
                call use()
              done:
                return
            }
        "#]],
    );
}

#[test]
fn dead_code_keeps_what_may_not_return_and_what_is_volatile() {
    check(
        "dead-code",
        "declare i32 @ends() memory(none) nounwind willreturn
        declare i32 @may_spin() memory(none) nounwind
        define void @f(ptr %p) {
          %a = call i32 @ends()
          %b = call i32 @may_spin()
          %c = load i32, ptr %p
          %d = load volatile i32, ptr %p
          ret void
        }",
        expect![[r#"
            export fn f(p: i64) @unwind_table {
                b: i32 := call may_spin()
                d: i32 := mem.i32[p; volatile]
                return
            }
        "#]],
    );
}

#[test]
fn control_flow_drops_only_the_handlers_that_have_nothing_to_do() {
    check(
        "control-flow",
        "define void @f() personality ptr @personality {
          invoke void @use(i64 1) to label %on unwind label %idle
        on:
          invoke void @use(i64 2) to label %done unwind label %busy
        done:
          ret void
        idle:
          %first = landingpad { ptr, i32 } cleanup
          resume { ptr, i32 } %first
        busy:
          %second = landingpad { ptr, i32 } cleanup
          call void @use(i64 3)
          resume { ptr, i32 } %second
        }",
        expect![[r#"
            export fn f() @unwind_table {
                personality &personality
                landing landing0(second: i64, second_3: i32) cleanup
                call use(1_i64)
                call use(2_i64) unwind b2 by landing0
              b1:
                return
              b2:
                call use(3_i64)
                call _Unwind_Resume(second, second_3 sext)
                unreachable
            }
        "#]],
    );
}

#[test]
fn constant_propagation_leaves_what_changes_on_some_turn() {
    let body = "%same = phi i64 [ 3, %entry ], [ %kept, %top ]
          %late = phi i64 [ 0, %entry ], [ %i, %top ]
          %square = mul i64 %same, %same
          %kept = add i64 %square, -6
          call void @use(i64 %same, i64 %late)";
    check(
        "constant-propagation",
        &looping("i64 %n", "i64", body, "add i64 %i, 1", "ne i64 %next, %n"),
        expect![[r#"
            export fn f(n: i64) -> i64 @unwind_table {
                i: i64, late: i64 := 0, 0
              top:
                square: i64 := 3 * 3
                kept: i64 := square + -6
                call use(3_i64, late)
                next: i64 := i + 1
                stays: i1 := next != n
                i, late := next, i
                if stays goto top
              done:
                return next
            }
        "#]],
    );
}

#[test]
fn jump_threading_takes_only_the_edge_that_decides_the_test() {
    check(
        "jump-threading",
        "define void @f(i1 %first) {
        entry:
          br i1 %first, label %ask, label %join
        ask:
          %second = call i1 @again()
          br label %join
        join:
          %both = phi i1 [ false, %entry ], [ %second, %ask ]
          br i1 %both, label %use, label %done
        use:
          call void @use()
          br label %done
        done:
          ret void
        }",
        expect![[r#"
            export fn f(first: i1 noext) @unwind_table {
                v11: i1 := false
                if first goto ask else goto b5
              ask:
                second: i1 := call again()
                both: i1 := second
              join:
                if both goto use else goto done
              use:
                call use()
              done:
                return
              b5:
                goto done
            }
        "#]],
    );
}

#[test]
fn test_merging_does_not_pass_an_effect() {
    let text = "define void @f(i8 %c) {
          %low = icmp slt i8 %c, 48
          br i1 %low, label %done, label %on
        on:
          %high = icmp sgt i8 %c, 57
          br i1 %high, label %done, label %use
        use:
          call void @use()
          br label %done
        done:
          ret void
        }";
    check(
        "test-merging",
        text,
        expect![[r#"
        export fn f(c: i8 noext) @unwind_table {
            low: i1 := c < 48
            high: i1 := c > 57
            if c + -48 >u 9 goto done
          use:
            call use()
          done:
            return
        }
    "#]],
    );
    check_idle("test-merging", &text.replace("%high =", "call void @use()\n%high ="));
}

#[test]
fn switch_tables_hold_only_constants() {
    let text = "define i64 @f(i64 %x) {
        entry:
          switch i64 %x, label %done [ i64 1, label %a i64 2, label %b i64 3, label %c i64 5, label %d ]
        a:\nbr label %done\nb:\nbr label %done\nc:\nbr label %done\nd:\nbr label %done
        done:
          %y = phi i64 [ 0, %entry ], [ 7, %a ], [ 2, %b ], [ 9, %c ], [ 4, %d ]
          ret i64 %y
        }";
    check(
        "switch-tables",
        text,
        expect![[r#"
        export fn f(x: i64) -> i64 @unwind_table {
            v3: i1 := x + -1 <u 5
            y: i64 := 0
            if v3 goto b2
          done:
            return y
          b2:
            y := (264487 >>u ((x + -1) * 4)) & 15
            goto done
        }
    "#]],
    );
    check_idle("switch-tables", &text.replace("[ 9,", "[ %x,"));
}

#[test]
fn an_edge_is_impossible_only_if_nothing_happens_on_it() {
    let text = "define void @f(i1 %wrong) {
          br i1 %wrong, label %never, label %done
        never:
          unreachable
        done:
          ret void
        }";
    check(
        "impossible-edges",
        text,
        expect![[r#"
        export fn f(wrong: i1 noext) @unwind_table {
          b0:
          done:
            return
        }
    "#]],
    );
    check_idle("impossible-edges", &text.replace("unreachable", "call void @use()\nunreachable"));
}

#[test]
fn if_conversion_runs_nothing_that_may_trap() {
    let text = "define i64 @f(i1 %which, i64 %x, ptr %p) {
        entry:
          br i1 %which, label %arm, label %done
        arm:
          %y = add i64 %x, 1
          br label %done
        done:
          %z = phi i64 [ %x, %entry ], [ %y, %arm ]
          ret i64 %z
        }";
    check(
        "if-conversion",
        text,
        expect![[r#"
        export fn f(which: i1 noext, x: i64, p: i64) -> i64 @unwind_table {
            y: i64 := x + 1
            z: i64 := which ? y : x
          done:
            return z
        }
    "#]],
    );
    check_idle("if-conversion", &text.replace("add i64 %x, 1", "load i64, ptr %p"));
    check_idle("if-conversion", &text.replace("add i64 %x, 1", "udiv i64 1, %x"));
}
