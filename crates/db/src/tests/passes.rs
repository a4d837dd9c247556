//! What each pass does, and what it must not do.
//!
//! A test shows `@f` as its pass first changes it, or as the pass last saw it if it never does. Each function has a
//! part that the pass takes, and one like it that it must leave.

use expect_test::{Expect, expect};

use super::options;
use crate::{Database, Options, PassText, Retention};

const DECLARATIONS: &str = "declare void @use(...)\ndeclare i1 @again()\ndeclare i32 @personality(...)\n";

/// `!3` is for an `int`, and `!4` for a `float`.
const TAGS: &str = r#"
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"#;

fn passes(text: &str) -> Vec<PassText> {
    let mut db = Database::new(Options { optimize: true, ..options() }, Retention::ForEdits);
    db.set_text(DECLARATIONS.to_owned() + text);
    assert_eq!(db.object().err(), None);
    db.passes(Some("f")).unwrap()
}

#[track_caller]
fn check(pass: &str, text: &str, expected: Expect) {
    let runs = passes(text);
    let change = runs.windows(2).find(|pair| pair[1].pass == pass && pair[0].text != pair[1].text);
    let first = Some(&runs[0]).filter(|first| first.pass == pass);
    expected.assert_eq(&first.or(change.map(|pair| &pair[1])).expect("the pass does something").text);
}

/// For what no pass may do.
#[track_caller]
fn check_last(text: &str, expected: Expect) {
    expected.assert_eq(&passes(text).last().unwrap().text);
}

#[track_caller]
fn check_idle(pass: &str, text: &str) {
    let runs = passes(text);
    assert!(runs.iter().any(|run| run.pass == pass), "`{pass}` does not run");
    for pair in runs.windows(2).filter(|pair| pair[1].pass == pass) {
        assert_eq!(pair[0].text, pair[1].text);
    }
}

/// `@f` with a loop on `%i`, from 0 by `%next`, that tests at its end.
fn looping(params: &str, ty: &str, body: &str, step: &str, stays: &str) -> String {
    format!(
        "define {ty} @f({params}) {{
        entry:
          br label %top
        top:
          %i = phi {ty} [ 0, %entry ], [ %next, %top ]
          {body}
          %next = {step}
          %stays = icmp {stays}
          br i1 %stays, label %top, label %done
        done:
          ret {ty} %next
        }}"
    )
}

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
fn scalar_replacement_leaves_an_object_with_a_variable_index() {
    check(
        "scalar-replacement",
        "define i8 @f(i16 %x, i64 %index) {
          %fixed = alloca i16
          %indexed = alloca i16
          store i16 %x, ptr %fixed
          store i16 %x, ptr %indexed
          %high = load i8, ptr %fixed
          %at = getelementptr i8, ptr %indexed, i64 %index
          %any = load i8, ptr %at
          %sum = add i8 %high, %any
          ret i8 %sum
        }",
        expect![[r#"
            export fn f(x: i16 noext, index: i64) -> i8 noext @unwind_table {
                slot slot0[2] align 2
                high: i8 := trunc.i8(x >>u 8)
                fixed_9: i8 := trunc.i8(x)
                mem.i16[slot0] := x
                at: i64 := slot0 + index
                any: i8 := mem.i8[at]
                sum: i8 := high + any
                return sum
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
fn constant_arguments_need_every_call_to_agree_and_to_be_seen() {
    let text = "define internal void @f(i64 %same, i64 %other) noinline {
          call void @use(i64 %same, i64 %other)
          ret void
        }
        define void @g() {
          call void @f(i64 1, i64 2)
          call void @f(i64 1, i64 3)
          ret void
        }\n";
    check(
        "constant-arguments",
        text,
        expect![[r#"
        fn f(v1: i64, other: i64) @unwind_table {
            call use(1_i64, other)
            return
        }
    "#]],
    );
    check_idle("constant-arguments", &format!("{text}@pointer = global ptr @f"));
    check_idle("constant-arguments", &text.replace("internal", ""));
}

#[test]
fn inlining_leads_a_callee_s_exceptions_to_the_caller_s_handler() {
    check(
        "inlining",
        "@type = external global i8
        define void @g() alwaysinline personality ptr @personality {
          invoke void @use(i64 1) to label %done unwind label %pad
        done:
          ret void
        pad:
          %caught = landingpad { ptr, i32 } cleanup
          call void @use(i64 2) nounwind
          resume { ptr, i32 } %caught
        }
        define i32 @f() personality ptr @personality {
          invoke void @g() to label %done unwind label %pad
        done:
          ret i32 0
        pad:
          %caught = landingpad { ptr, i32 } catch ptr @type
          %selector = extractvalue { ptr, i32 } %caught, 1
          ret i32 %selector
        }",
        expect![[r#"
            export fn f() -> i32 noext @unwind_table {
                personality &personality
                catch_types &type
                landing landing0(c3: i64, c4: i32) catch(&type), cleanup
                goto b6
              b1:
                return 0
              b2:
                return caught_1
              b3:
                call use(1_i64) unwind b5 by landing0
              b4:
                goto b1
              b5:
                call use(2_i64)
                caught: i64, caught_1: i32 := c3, c4
                goto b2
              b6:
                goto b3
            }
        "#]],
    );
}

#[test]
fn inlined_variadic_arguments_keep_their_alignment() {
    check_last(
        "define internal ptr @g(i64 %fixed, ...) {
          %list = alloca ptr
          call void @llvm.va_start(ptr %list)
          %first = load ptr, ptr %list
          call void @use(ptr %first)
          ret ptr null
        }
        define void @f() {
          call ptr (i64, ...) @g(i64 1, i64 2, i64 3)
          ret void
        }",
        expect![[r#"
            export fn f() @unwind_table {
                slot slot0[24] align 16
                c3: i64 := slot0 + 8
                mem.i64[c3] := 2
                mem.i64[slot0 + 16] := 3
                call use(c3)
                return
            }
        "#]],
    );
}

#[test]
fn callee_facts_come_only_from_the_definition_that_will_run() {
    check_last(
        "define i64 @exact() noinline {\nret i64 1\n}
        define linkonce_odr i64 @equivalent() noinline {\nret i64 2\n}
        define weak i64 @replaceable() {\nret i64 3\n}
        define void @f() {
          %a = call i64 @exact()
          %b = call i64 @equivalent()
          %c = call i64 @replaceable()
          call void @use(i64 %a, i64 %b, i64 %c)
          ret void
        }",
        expect![[r#"
            export fn f() @unwind_table {
                b: i64 := call equivalent()
                c: i64 := call replaceable()
                call use(1_i64, b, c; tail)
                return
            }
        "#]],
    );
}

#[test]
fn combining_forwards_a_store_only_past_what_cannot_alias_it() {
    check(
        "combining",
        &("define void @f(ptr noalias %own, ptr %int, ptr %float, ptr %any) {
          store i32 1, ptr %own
          store i32 2, ptr %int, !tbaa !3
          store float 0.0, ptr %float, !tbaa !4
          %a = load i32, ptr %int, !tbaa !3
          store i8 3, ptr %any
          %b = load i32, ptr %int, !tbaa !3
          %c = load i32, ptr %own
          call void @use(i32 %a, i32 %b, i32 %c)
          ret void
        }"
        .to_owned()
            + TAGS),
        expect![[r#"
            export fn f(own: i64, int: i64, float: i64, any: i64) @unwind_table {
                mem.i32[own] := 1
                mem.i32[int] := 2
                mem.f32[float] := 0.0
                mem.i8[any] := 3
                b: i32 := mem.i32[int]
                call use(2_i32 noext, b noext, 1_i32 noext)
                return
            }
        "#]],
    );
}

#[test]
fn a_choice_of_addresses_that_a_loop_widens_may_reach_any_of_them() {
    check_last(
        "define i32 @f(i1 %which, ptr %other) {
        entry:
          %local = alloca i32
          br label %top
        top:
          %p = phi ptr [ %local, %entry ], [ %other, %top ]
          %chosen = select i1 %which, ptr %p, ptr %local
          store i32 1, ptr %other
          store i32 2, ptr %chosen
          %result = load i32, ptr %other
          %more = call i1 @again()
          br i1 %more, label %top, label %done
        done:
          ret i32 %result
        }",
        expect![[r#"
            export fn f(which: i1 noext, other: i64) -> i32 noext @unwind_table {
                slot slot0[4] align 4
                p: i64 := slot0
              top:
                chosen: i64 := which ? p : slot0
                mem.i32[other] := 1
                mem.i32[chosen] := 2
                result: i32 := mem.i32[other]
                more: i1 := call again()
                p := other
                if more goto top
              done:
                return result
            }
        "#]],
    );
}

#[test]
fn a_choice_of_addresses_that_is_rewritten_still_reaches_its_object() {
    check_last(
        "define i32 @f(i1 %which) {
          %local = alloca [2 x i32]
          %second = getelementptr i32, ptr %local, i64 1
          %opposite = xor i1 %which, true
          %chosen = select i1 %opposite, ptr %local, ptr %second
          store i32 1, ptr %local
          store i32 2, ptr %chosen
          %result = load i32, ptr %local
          ret i32 %result
        }",
        expect![[r#"
            export fn f(which: i1 noext) -> i32 noext @unwind_table {
                slot slot0[8] align 4
                second: i64 := slot0 + 4
                chosen: i64 := which ? second : slot0
                mem.i32[slot0] := 1
                mem.i32[chosen] := 2
                result: i32 := mem.i32[slot0]
                return result
            }
        "#]],
    );
}

#[test]
fn a_library_function_is_not_made_to_call_itself() {
    let mut db = Database::new(Options { optimize: true, ..options() }, Retention::ForEdits);
    let function = |name| {
        format!(
            "define float @{name}(float %x) noinline {{
              %wide = fpext float %x to double
              %whole = call double @floor(double %wide)
              %narrow = fptrunc double %whole to float
              ret float %narrow
            }}\n"
        )
    };
    db.set_text(format!("declare double @floor(double)\n{}{}", function("floorf"), function("f")));
    let mut narrows = |name| db.show(crate::Stage::Rtl, Some(name)).unwrap().contains("call floorf");
    assert_eq!([narrows("f"), narrows("floorf")], [true, false]);
}

#[test]
fn a_name_in_rtl_says_nothing_of_its_function() {
    let options = Options { optimize: true, language: crate::Language::Rtl, ..options() };
    let mut db = Database::new(options, Retention::ForEdits);
    let text =
        "extern fn abs(x: i32) -> i32\nexport fn f(x: i32) -> i32 {\n y: i32 := call abs(x)\n return y\n}\n";
    db.set_text(text.to_owned());
    assert!(db.show(crate::Stage::Rtl, Some("f")).unwrap().contains("call abs"));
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
fn dead_stores_are_those_that_nothing_may_read() {
    check(
        "dead-stores",
        "define void @f(ptr %p, ptr %q) {
          store i32 1, ptr %p
          store i32 2, ptr %p
          %seen = load i32, ptr %q
          store i32 3, ptr %p
          call void @use(i32 %seen)
          store i32 4, ptr %p
          store i16 5, ptr %p
          ret void
        }",
        expect![[r#"
            export fn f(p: i64, q: i64) @unwind_table {
                nothing
                mem.i32[p] := 2
                seen: i32 := mem.i32[q]
                mem.i32[p] := 3
                call use(seen noext)
                mem.i32[p] := 4
                mem.i16[p] := 5
                return
            }
        "#]],
    );
}

#[test]
fn object_sizes_bound_a_choice_and_leave_an_unknown_object_open() {
    check(
        "object-sizes",
        "@small = global [4 x i8] zeroinitializer
        @large = global [9 x i8] zeroinitializer
        @replaceable = weak global [9 x i8] zeroinitializer
        define void @f(i1 %which) {
          %p = select i1 %which, ptr @small, ptr @large
          %most = call i64 @llvm.objectsize(ptr %p, i1 false, i1 true, i1 false)
          %least = call i64 @llvm.objectsize(ptr %p, i1 true, i1 true, i1 false)
          %open = call i64 @llvm.objectsize(ptr @replaceable, i1 false, i1 true, i1 false)
          call void @use(i64 %most, i64 %least, i64 %open)
          ret void
        }",
        expect![[r#"
            export fn f(which: i1 noext) @unwind_table {
                p: i64 := which ? &small : &large
                open: i64 := -1
                call use(9_i64, 4_i64, open)
                return
            }
        "#]],
    );
}

#[test]
fn the_stack_guard_goes_only_with_the_last_object() {
    let text = "define i8 @f(i8 %x) sspstrong {
          %buffer = alloca [16 x i8]
          store i8 %x, ptr %buffer
          %y = load i8, ptr %buffer
          ret i8 %y
        }";
    check_last(
        text,
        expect![[r#"
        export fn f(x: i8 noext) -> i8 noext @unwind_table {
            return x
        }
    "#]],
    );
    check_idle("stack-guard", &text.replace("ret i8", "call void @use(ptr %buffer)\nret i8"));
    check_idle("stack-guard", &text.replace("sspstrong", "sspreq"));
}

#[test]
fn tail_recursion_needs_an_associative_operator_and_a_frame_that_nothing_sees() {
    let text = "define i64 @f(i64 %n) {
          %local = alloca i64
          %last = icmp eq i64 %n, 0
          br i1 %last, label %done, label %again
        again:
          %less = add i64 %n, -1
          %rest = call i64 @f(i64 %less)
          %product = mul nsw i64 %n, %rest
          ret i64 %product
        done:
          ret i64 1
        }";
    check(
        "tail-recursion",
        text,
        expect![[r#"
        export fn f(v1: i64) -> i64 @unwind_table {
            n: i64, v8: i64 := v1, 1
            goto b3
          again:
            less: i64 := n + -1
            n, v8 := less, v8 * n
            goto b3
          done:
            return v8
          b3:
            last: i1 := n == 0
            if last goto done else goto again
        }
    "#]],
    );
    check_idle("tail-recursion", &text.replace("mul", "sub"));
    check_idle("tail-recursion", &text.replace("%last =", "call void @use(ptr %local)\n%last ="));
}

#[test]
fn tail_calls_end_where_the_frame_escapes() {
    check(
        "tail-calls",
        "define void @f(i1 %which) {
          %local = alloca i64
          br i1 %which, label %free, label %bound
        free:
          call void @use(i64 1)
          ret void
        bound:
          call void @use(ptr %local)
          call void @use(i64 2)
          ret void
        }",
        expect![[r#"
            export fn f(which: i1 noext) @unwind_table {
                slot slot0[8] align 8
                if which goto free else goto bound
              free:
                call use(1_i64; tail)
                return
              bound:
                call use(slot0)
                call use(2_i64)
                return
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
            nothing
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
            copy_memory(p + (0 << 2), v8, v6; to align 4, from align 4)
            i: i64 := v4
          top:
            v14: i64 := i << 2
            from: i64 := q + v14
            to: i64 := p + v14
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

#[test]
fn store_merging_needs_alignment_and_no_access_between() {
    let text = "define void @f(ptr %p, ptr %q) {
          %second = getelementptr i8, ptr %p, i64 1
          store i8 1, ptr %p, align 2
          store i8 2, ptr %second
          ret void
        }";
    check(
        "store-merging",
        text,
        expect![[r#"
        export fn f(p: i64, q: i64) @unwind_table {
            second: i64 := p + 1
            nothing
            mem.i16[p] := 258
            return
        }
    "#]],
    );
    check_idle("store-merging", &text.replace("align 2", "align 1"));
    check_idle("store-merging", &text.replace("store i8 2", "store i8 3, ptr %q\nstore i8 2"));
}

#[test]
fn variables_that_live_round_a_wide_switch_take_linear_room() {
    let size = |cases: usize| {
        let each =
            |line: &str| (0..cases).map(|case| line.replace('N', &case.to_string())).collect::<String>();
        let text = format!(
            "declare i64 @next(i64)\ndefine void @f(i64 %x) {{\n{}br label %top\ntop:
            %case = call i64 @next(i64 0)\nswitch i64 %case, label %top [{}]\n{}}}",
            each("%vN = alloca i64\nstore i64 %x, ptr %vN\n"),
            each(" i64 N, label %aN "),
            each(
                "aN:\n%oldN = load i64, ptr %vN\n%newN = call i64 @next(i64 %oldN)\nstore i64 %newN, ptr %vN\nbr label %top\n"
            ),
        );
        let mut db = Database::new(Options { optimize: true, ..Options::default() }, Retention::OneShot);
        db.set_text(text);
        let lowered = crate::queries::lowered(&db, db.function_named("f").unwrap().item);
        lowered.ok().unwrap().function.operands.len()
    };
    assert!(size(600) < 3 * size(300));
}
