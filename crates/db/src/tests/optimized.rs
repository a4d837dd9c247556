//! The passes of `-Og`, with the queries that feed them.

use expect_test::{Expect, expect};
use syntax::ItemKind;

use crate::lowered::Lowered;
use crate::queries;
use crate::{Database, Optimization, Options, RelocationModel, Retention, Stage};

fn database(level: Optimization, text: &str) -> Database {
    let options = Options { optimization: Some(level), verify: true, ..Options::default() };
    let mut db = Database::new(options, Retention::ForEdits);
    db.set_text(text.to_owned());
    db
}

fn functions(db: &Database) -> Vec<Lowered<'_>> {
    let entries = db.entries().iter().filter(|entry| entry.outline.kind == ItemKind::Function);
    let lowered = |entry: &crate::Entry| match db.guard(entry, queries::lowered) {
        Ok(Ok(lowered)) => lowered,
        Ok(Err(faults)) => panic!("{:?} in\n{}", faults.0, entry.item.text(db) as &str),
        Err(bug) => panic!("{bug:?} in\n{}", db.text()),
    };
    entries.map(lowered).collect()
}

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&database(Optimization::Og, text).show(Stage::Rtl, Some("f")).unwrap());
}

#[test]
fn a_copied_structure_and_a_union_become_cells() {
    check(
        "define i32 @f(ptr %from, float %real) {
          %pair = alloca { i32, i32 }
          %union = alloca i32
          call void @llvm.memcpy(ptr align 4 %pair, ptr align 4 %from, i64 8, i1 false)
          store float %real, ptr %union
          %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
          %left = load i32, ptr %second
          %right = load i32, ptr %union
          %sum = add i32 %left, %right
          ret i32 %sum
        }",
        expect![[r#"
            export fn f(from: i64, real: f32) -> i32 noext @unwind_table {
                left: i32 := mem.i32[from + 4]
                right: i32 := bits.i32(real)
                sum: i32 := left + right
                return sum
            }
        "#]],
    );
}

#[test]
fn what_escapes_or_is_volatile_stays_in_memory_and_loses_its_redundant_loads() {
    check(
        "declare void @use(ptr)
        define i32 @f(i32 %x) {
          %escaped = alloca i32
          %volatile = alloca i32
          store volatile i32 %x, ptr %volatile
          store i32 %x, ptr %escaped
          %before = load i32, ptr %escaped
          call void @use(ptr %escaped)
          %after = load i32, ptr %escaped
          %unused = load volatile i32, ptr %volatile
          %sum = add i32 %before, %after
          ret i32 %sum
        }",
        expect![[r#"
            export fn f(x: i32 noext) -> i32 noext @unwind_table {
                slot slot0[4] align 4
                slot slot1[4] align 4
                mem.i32[slot0; volatile] := x
                mem.i32[slot1] := x
                call use(slot1)
                after: i32 := mem.i32[slot1]
                unused: i32 := mem.i32[slot0; volatile]
                sum: i32 := x + after
                return sum
            }
        "#]],
    );
}

#[test]
fn inquiries_wait_for_inlining() {
    check(
        "declare void @use(ptr, i64, i1)
        define available_externally void @ask(ptr %p, i32 %n) alwaysinline {
          %size = call i64 @llvm.objectsize(ptr %p, i1 false, i1 true, i1 false)
          %known = call i1 @llvm.is.constant(i32 %n)
          call void @use(ptr %p, i64 %size, i1 %known)
          ret void
        }
        define void @f(ptr %p, i32 %n) {
          %buffer = alloca [10 x i8]
          %inside = getelementptr i8, ptr %buffer, i64 3
          call void @ask(ptr %inside, i32 5)
          call void @ask(ptr %p, i32 %n)
          ret void
        }",
        expect![[r#"
            export fn f(p: i64, n: i32 noext) @unwind_table {
                slot slot0[10] align 1
                inside: i64 := slot0 + 3
                call use(inside, 7_i64, true noext)
                call use(p, -1_i64, false noext)
                return
            }
        "#]],
    );
}

#[test]
fn a_test_that_an_earlier_one_settles_is_removed() {
    check(
        "declare void @never()
        define void @f(i32 %x, double %real) {
          %positive = icmp sgt i32 %x, 0
          br i1 %positive, label %again, label %done
        again:
          %zero = icmp eq i32 %x, 0
          %size = call double @llvm.fabs(double %real)
          %negative = fcmp olt double %size, 0.0
          %either = or i1 %zero, %negative
          br i1 %either, label %impossible, label %done
        impossible:
          call void @never()
          br label %done
        done:
          ret void
        }",
        expect![[r#"
            export fn f(x: i32 noext, real: f64) @unwind_table {
                positive: i1 := x > 0
                if positive goto again else goto done
              again:
              done:
                return
            }
        "#]],
    );
}

#[test]
fn a_constant_that_goes_round_a_loop_is_found() {
    check(
        "declare i1 @again()
        declare void @never()
        define void @f() {
        entry:
          br label %top
        top:
          %flag = phi i1 [ false, %entry ], [ %next, %latch ]
          br i1 %flag, label %set, label %latch
        set:
          call void @never()
          br label %latch
        latch:
          %next = phi i1 [ %flag, %top ], [ true, %set ]
          %more = call i1 @again()
          br i1 %more, label %top, label %done
        done:
          ret void
        }",
        expect![[r#"
            export fn f() @unwind_table {
              top:
                more: i1 := call again()
                if more goto top
              done:
                return
            }
        "#]],
    );
}

#[test]
fn an_inlined_return_goes_straight_to_the_outcome_of_its_test() {
    check(
        "declare void @use(ptr)
        define internal ptr @next(ptr %node) {
          %is_last = icmp eq ptr %node, null
          br i1 %is_last, label %none, label %some
        none:
          ret ptr null
        some:
          %next = load ptr, ptr %node
          ret ptr %next
        }
        define void @f(ptr %node) {
          %found = call ptr @next(ptr %node)
          %is_found = icmp ne ptr %found, null
          %wide = zext i1 %is_found to i64
          %expected = call i64 @llvm.expect(i64 %wide, i64 1)
          %again = icmp ne i64 %expected, 0
          br i1 %again, label %use, label %done
        use:
          call void @use(ptr %found)
          br label %done
        done:
          ret void
        }",
        expect![[r#"
            export fn f(node: i64) @unwind_table {
                c7: i1 := node == 0
                if c7 goto b3 else goto b4
              use:
                call use(c8)
              done:
                return
              b3:
                goto done
              b4:
                c8: i64 := mem.i64[node]
                is_found: i1 := c8 != 0
                if is_found goto use else goto done  @branch_prob(2000/2001)
            }
        "#]],
    );
}

#[test]
fn a_variable_of_one_case_gives_the_loop_around_it_no_parameter() {
    let size = |cases: usize| {
        let each =
            |line: &str| (0..cases).map(|case| line.replace('N', &case.to_string())).collect::<String>();
        let text = format!(
            "declare i1 @g(i32)\ndefine void @f(i32 %x) {{\n{}br label %top\ntop:\nswitch i32 %x, label %top [{}]\n{}}}",
            each("%vN = alloca i32\n"),
            each(" i32 N, label %aN "),
            each(
                "aN:\nstore i32 N, ptr %vN\n%cN = call i1 @g(i32 0)\nbr i1 %cN, label %bN, label %dN
                bN:\nstore i32 %x, ptr %vN\nbr label %dN
                dN:\n%lN = load i32, ptr %vN\ncall i1 @g(i32 %lN)\nbr label %top\n"
            ),
        );
        database(Optimization::Og, &text).show(Stage::GenericDag, None).unwrap().split_whitespace().count()
    };
    assert!(size(100) < 11 * size(10));
}

/// Whether `@f` takes in `@g`, which is given with `BODY` in place of what it mostly does.
fn is_inlined(callee: &str, call: &str, model: RelocationModel) -> bool {
    let callee = callee.replace("BODY", "%y = add i32 %x, 1\n ret i32 %y");
    let text = format!(
        "declare i32 @setjmp(ptr) returns_twice\n{callee}\ndefine i32 @f() {{\n%r = {call}\nret i32 %r\n}}"
    );
    let mut db = database(Optimization::Og, &text);
    db.set_options(Options {
        optimization: Some(Optimization::Og),
        relocation_model: Some(model),
        ..Options::default()
    });
    assert_eq!(db.object().err(), None, "{text}");
    !functions(&db).last().unwrap().history.inlined.is_empty()
}

#[test]
fn only_what_is_safe_and_wanted_is_inlined() {
    let (call, absolute, shared) = ("call i32 @g(i32 1)", RelocationModel::Static, RelocationModel::Pic);
    let plain = "define i32 @g(i32 %x) {\nBODY\n}";
    let long = "store volatile i32 0, ptr null\n".repeat(200);
    let (tall, forced) =
        (plain.replace("BODY", &format!("{long}BODY")), plain.replace(") {", ") alwaysinline {"));
    let spread = format!(
        "{}BODY",
        "call void @llvm.dbg.value(metadata i32 %x, metadata !0, metadata !0)\n".repeat(200)
    );
    let tall_and_forced = tall.replace("@g(i32 %x)", "@h(i32 %x) alwaysinline");
    let starting = |callee: &str, line: &str| callee.replace("BODY", &format!("{line}\nBODY"));
    for (callee, call, model, expected) in [
        (plain.to_owned(), call, absolute, true),
        (plain.to_owned(), call, shared, false),
        (plain.replace("define", "define hidden"), call, shared, true),
        (plain.replace("define", "define linkonce_odr"), call, shared, true),
        (plain.replace("define", "define available_externally"), call, shared, true),
        (plain.replace("define", "define weak"), call, absolute, false),
        (plain.replace(") {", ") noinline {"), call, absolute, false),
        (plain.replace(") {", ", ...) {"), "call i32 (i32, ...) @g(i32 1)", absolute, true),
        (plain.to_owned(), "call i32 @g(i32 1) noinline", absolute, false),
        (plain.to_owned(), "call i32 @g(i64 1)", absolute, false),
        (tall.replace(") {", ") alwaysinline {"), call, shared, true),
        (tall, call, absolute, false),
        (format!("{}\n{}", tall_and_forced, starting(plain, "call i32 @h(i32 2)")), call, absolute, false),
        // Debug records do not count.
        (plain.replace("BODY", &spread), call, absolute, true),
        (starting(plain, "%p = alloca i8, i32 %x"), call, absolute, false),
        (starting(&forced, "%p = alloca i8, i32 %x"), call, absolute, true),
        (
            starting(plain, "%p = call ptr @llvm.returnaddress(i32 0)\nstore volatile ptr %p, ptr %p"),
            call,
            absolute,
            false,
        ),
        (starting(plain, "call void asm sideeffect \"here:\", \"\"()"), call, absolute, false),
        (starting(&forced, "call i32 @setjmp(ptr null)"), call, absolute, false),
        (starting(&forced, "indirectbr ptr blockaddress(@g, %on), [label %on]\non:"), call, absolute, false),
        (starting(&forced, "call i32 @g(i32 2)\ncall i32 @f()"), call, absolute, true),
    ] {
        assert_eq!(is_inlined(&callee, call, model), expected, "{callee}\n{call}");
    }
}

const CONSTANT_OPERAND: &str = "define internal void @emit(i32 %n) alwaysinline {
  call void asm sideeffect \"ta $0\", \"i\"(i32 %n)
  ret void
}
define void @f(i32 %x) {
  call void @emit(i32 5)
  ret void
}";

#[test]
fn a_function_that_nothing_uses_any_more_is_left_out() {
    let assembly = database(Optimization::Og, CONSTANT_OPERAND).assembly().unwrap();
    assert!(assembly.contains("ta") && !assembly.contains("emit"), "{assembly}");
    for user in [
        "@llvm.compiler.used = appending global [1 x ptr] [ptr @g]",
        "@p = global ptr @g",
        "@a = alias void (), ptr @g",
    ] {
        let text = format!("{user}\ndefine internal void @g() {{\n  ret void\n}}");
        assert!(database(Optimization::Og, &text).assembly().unwrap().contains("g:"), "{user}");
    }
}

#[test]
fn a_fault_in_inlined_code_is_at_the_call() {
    let text = CONSTANT_OPERAND.replace("i32 5", "i32 %x");
    let faults = database(Optimization::Og, &text).object().unwrap_err();
    let places: Vec<&str> = faults.iter().map(|fault| &text[fault.range.clone().unwrap()]).collect();
    assert_eq!(places, ["call void @emit(i32 %x)"]);
}

const UNSUPPORTED: &str = "define internal i64 @ticks(i1 %wanted) alwaysinline {
  br i1 %wanted, label %yes, label %no
yes:
  %count = call i64 @llvm.x86.rdtsc()
  ret i64 %count
no:
  ret i64 0
}
define internal double @unused(double %x) {
  %y = call double @llvm.experimental.constrained.sqrt(double %x, metadata !\"round.dynamic\", metadata !\"fpexcept.strict\")
  ret double %y
}
define i64 @f(i1 %unknown) {
  %r = call i64 @ticks(i1 false)
  ret i64 %r
}";

#[test]
fn an_unsupported_intrinsic_is_refused_only_if_the_object_needs_it() {
    let refusals = |level, text: &str| {
        let place = |range: std::ops::Range<usize>| text[range].to_owned();
        let faults = database(level, text).object().err().unwrap_or_default().into_iter();
        faults
            .map(|it| (it.message, place(it.range.unwrap()), it.related.map(|it| place(it.0))))
            .collect::<Vec<_>>()
    };
    let plain = refusals(Optimization::O0, UNSUPPORTED);
    let [ticks, sqrt] = &plain[..] else { panic!("{plain:?}") };
    assert_eq!(
        (&*ticks.0, &*ticks.1),
        ("the intrinsic `llvm.x86.rdtsc` is not supported", "@llvm.x86.rdtsc")
    );

    assert_eq!(refusals(Optimization::Og, UNSUPPORTED), []);
    let exported = UNSUPPORTED.replace("internal double", "double");
    assert_eq!(refusals(Optimization::Og, &exported), std::slice::from_ref(sqrt));
    let inlined = (ticks.0.clone(), ticks.1.clone(), Some("%r = call i64 @ticks(i1 %unknown)".into()));
    assert_eq!(refusals(Optimization::Og, &UNSUPPORTED.replace("i1 false", "i1 %unknown")), [inlined]);
}

#[test]
fn a_report_charges_inlined_code_to_the_call() {
    let text = "define i64 @g(i64 %x) {\n  %y = xor i64 %x, 77\n  ret i64 %y\n}
define i64 @f(i64 %x) {\n  %r = call i64 @g(i64 %x)\n  ret i64 %r\n}";
    let report = database(Optimization::Og, text).report("f").unwrap();
    let xor = report.instructions.iter().find(|instruction| instruction.text.starts_with("xor")).unwrap();
    assert_eq!(&text[report.statements[xor.statement].span.clone()], "%r = call i64 @g(i64 %x)");
    assert_eq!(report.statements.len(), 3);
}
