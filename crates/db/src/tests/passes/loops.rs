//! The passes on loops.

use expect_test::expect;

use super::{TAGS, check, check_idle, check_last, looping};

#[test]
fn rotation_does_not_copy_assembly() {
    let text = "define void @f(i64 %n) {
        entry:
          br label %top
        top:
          %i = phi i64 [ 0, %entry ], [ %next, %body ]
          %stays = icmp ult i64 %i, %n
          br i1 %stays, label %body, label %done
        body:
          call void @use(i64 %i)
          %next = add i64 %i, 1
          br label %top
        done:
          ret void
        }";
    check(
        "rotation",
        text,
        expect![[r#"
        export fn f(n: i64) @unwind_table {
            v11: i64 := 0
            goto b4
          top:
            stays: i1 := i <u n
            v6: i64 := i
            if stays goto body else goto done
          body:
            call use(v6)
            next: i64 := v6 +nuw 1
            i: i64 := next
            goto top
          done:
            return
          b4:
            v12: i1 := v11 <u n
            v6 := v11
            if v12 goto body else goto done
        }
    "#]],
    );
    check_idle("rotation", &text.replace("%stays =", "call void asm sideeffect \"here:\", \"\"()\n%stays ="));
}

#[test]
fn invariant_motion_passes_no_write_and_no_call_that_may_not_return() {
    let body = "%early = load i64, ptr %own
          %written = load i64, ptr %shared
          %quotient = udiv i64 %early, %n
          call void @use(i64 %quotient, i64 %written)
          %late = urem i64 7, %early
          call void @use(i64 %late)";
    let text =
        looping("ptr noalias %own, ptr %shared, i64 %n", "i64", body, "add i64 %i, 1", "ne i64 %next, %n");
    check(
        "invariant-motion",
        &text,
        expect![[r#"
        export fn f(own: i64, shared: i64, n: i64) -> i64 @unwind_table {
            early: i64 := mem.i64[own]
            quotient: i64 := early /u n
            i: i64 := 0
          top:
            written: i64 := mem.i64[shared]
            call use(quotient, written)
            late: i64 := 7 %u early
            call use(late)
            next: i64 := i + 1
            stays: i1 := next != n
            i := next
            if stays goto top
          done:
            return next
        }
    "#]],
    );
}

#[test]
fn a_store_does_not_sink_below_one_that_may_change_its_memory_s_type() {
    let (fixed, moving) = ("store i32 1, ptr %p, !tbaa !3", "store float 2.0, ptr %at, !tbaa !4");
    let text = |first, second| {
        let body = format!("%at = getelementptr float, ptr %q, i64 %i\n{first}\n{second}");
        looping("ptr %p, ptr %q, i64 %n", "i64", &body, "add i64 %i, 1", "ne i64 %next, %n") + TAGS
    };
    check(
        "invariant-motion",
        &text(moving, fixed),
        expect![[r#"
        export fn f(p: i64, q: i64, n: i64) -> i64 @unwind_table {
            i: i64 := 0
          top:
            at: i64 := q + (i << 2)
            mem.f32[at] := 2.0
            next: i64 := i + 1
            stays: i1 := next != n
            i := next
            if stays goto top else goto b3
          done:
            return next
          b3:
            mem.i32[p] := 1
            goto done
        }
    "#]],
    );
    check_idle("invariant-motion", &text(fixed, moving));
}

#[test]
fn closed_forms_need_a_count_and_arrays_that_are_apart() {
    let body = "%from = getelementptr i32, ptr %q, i64 %i
          %to = getelementptr i32, ptr %p, i64 %i
          %word = load i32, ptr %from
          store i32 %word, ptr %to";
    let copy = looping("ptr noalias %p, ptr %q, i64 %n", "i64", body, "add i64 %i, 1", "ne i64 %next, %n");
    check(
        "closed-forms",
        &copy,
        expect![[r#"
        export fn f(p: i64, q: i64, n: i64) -> i64 @unwind_table {
            v4: i64 := n + -1
            v6: i64 := (v4 + 1) * 4
            v8: i64 := q + (0 << 2)
            v10: i64 := p + (0 << 2)
            copy_memory(v10, v8, v6; to align 4, from align 4)
            i: i64 := v4
          top:
            v15: i64 := i << 2
            from: i64 := q + v15
            to: i64 := p + v15
            word: i32 := mem.i32[from]
            nothing
            next: i64 := i + 1
            stays: i1 := next != n
          done:
            return next
        }
    "#]],
    );
    check_idle("closed-forms", &copy.replace("noalias", ""));
    // It may step over its bound.
    check_idle("closed-forms", &looping("i8 %n", "i8", "", "add i8 %i, 2", "ult i8 %next, %n"));
}

#[test]
fn full_unrolling_follows_a_counter_that_wraps() {
    let counting = |stays| looping("", "i8", "call void @use(i8 %i)", "add i8 %i, 100", stays);
    check_last(
        &counting("sgt i8 %next, 0"),
        expect![[r#"
        export fn f() -> i8 noext @unwind_table {
            call use(0_i8 noext)
            call use(100_i8 noext; tail)
            return -56
        }
    "#]],
    );
    check_idle("full-unrolling", &counting("ne i8 %next, 1"));
}

#[test]
fn partial_unrolling_needs_a_whole_number_of_rounds() {
    let body = "store volatile i64 %i, ptr %p";
    let counting = |stays| looping("ptr %p", "i64", body, "add i64 %i, 1", stays);
    check(
        "partial-unrolling",
        &counting("ne i64 %next, 1002"),
        expect![[r#"
        export fn f(p: i64) -> i64 @unwind_table {
            v9: i64 := 0
            goto b3
          top:
            mem.i64[p; volatile] := i
            next: i64 := i + 1
            stays: i1 := next != 1002
            v9 := next
            if stays goto b3
          done:
            return 1002
          b3:
            mem.i64[p; volatile] := v9
            v11: i64 := v9 + 1
            v12: i1 := v11 != 1002
            i: i64 := v11
            goto top
        }
    "#]],
    );
    check_idle("partial-unrolling", &counting("ne i64 %next, 1001"));
}

#[test]
fn exit_tests_need_a_start_before_the_bound() {
    let body = "call void @use(i64 %i)";
    let text = looping("i64 %n", "i64", body, "add i64 %i, 1", "ult i64 %next, 1000");
    check(
        "exit-tests",
        &text,
        expect![[r#"
        export fn f(n: i64) -> i64 @unwind_table {
            i: i64 := 0
          top:
            call use(i)
            next: i64 := i + 1
            stays: i1 := next <u 1000
            v7: i1 := next != 1000
            i := next
            if v7 goto top
          done:
            return next
        }
    "#]],
    );
    check_idle("exit-tests", &text.replace("%next, 1000", "%next, %n"));
}

#[test]
fn widening_needs_a_counter_that_cannot_wrap() {
    let body = "%wide = zext i32 %i to i64\ncall void @use(i64 %wide)";
    let text = looping("i32 %n", "i32", body, "add nuw i32 %i, 1", "ne i32 %next, %n");
    check(
        "widening",
        &text,
        expect![[r#"
        export fn f(n: i32 noext) -> i32 noext @unwind_table {
            v2: i64 := zext.i64(n)
            v4: i32, wide: i64 := 0, 0
          top:
            i: i32 := trunc.i32(wide)
            call use(wide)
            v8: i64 := wide +nw 1
            next: i32 := trunc.i32(v8)
            stays: i1 := v8 != v2
            v4, wide := next, v8
            if stays goto top
          done:
            return next
        }
    "#]],
    );
    check_idle("widening", &text.replace("nuw", ""));
}
