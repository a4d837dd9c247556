//! The passes on objects, loads and stores.

use expect_test::expect;

use super::{TAGS, check, check_idle, check_last};
use crate::{Database, Options, Retention};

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
