//! The passes on calls: inlining, facts about callees and their arguments, and tail calls.

use expect_test::expect;

use super::{check, check_idle, check_last};
use crate::tests::options;
use crate::{Database, Options, Retention};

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
