//! What holds for many inputs.

use resparc_lower::Definition;
use syntax::llvm::{ItemKind, parse};

use crate::file::File;
use crate::lower;

const SAMPLE: &str = r#"
%pair = type { i8, [2 x i32] }
@table = global [2 x ptr] [ptr getelementptr (i8, ptr @table, i64 8), ptr blockaddress(@f, %join)]
declare i32 @g(ptr, ...)
define i32 @f(i32 %x, ptr %p, <4 x i16> %v) personality ptr @g {
entry:
  %object = alloca %pair, align 8
  call void @llvm.lifetime.start.p0(ptr %object)
  %field = getelementptr %pair, ptr %object, i64 0, i32 1, i32 %x
  %both = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %x, i32 3)
  %wraps = extractvalue { i32, i1 } %both, 1
  %lane = extractelement <4 x i16> %v, i32 %x
  %mixed = shufflevector <4 x i16> %v, <4 x i16> splat (i16 1), <2 x i32> <i32 0, i32 7>
  %old = atomicrmw fadd ptr %p, double 1.0 seq_cst
  %swapped = cmpxchg ptr %p, i32 %x, i32 0 acquire monotonic
  %out = call i32 asm "", "=r,0,*m"(i32 %x, ptr elementtype(i32) %p)
  br i1 %wraps, label %call, label %jump, !prof !0
call:
  %got = invoke i32 (ptr, ...) @g(ptr %field, double %old) to label %join unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr @table
  switch i16 %lane, label %jump [ i16 1, label %join ]
jump:
  indirectbr ptr %p, [label %join]
join:
  %result = phi i32 [ %got, %call ], [ 1, %pad ], [ %out, %jump ]
  store %pair { i8 1, [2 x i32] zeroinitializer }, ptr %object
  ret i32 %result
}
!0 = !{!"branch_weights", i32 1, i32 9}
"#;

fn definitions(ir: &str) -> Vec<Definition> {
    let file = File::new(ir);
    let functions = file.items.iter().filter(|item| item.kind == ItemKind::Function);
    let lowered = functions.map(|item| resparc_lower::function(&parse(&ir[item.range]), &file));
    lowered.map(|it| it.definition.unwrap_or_else(|| panic!("{:?} in\n{ir}", it.diagnostics))).collect()
}

#[test]
fn rtl_does_not_depend_on_spelling() {
    let spellings = [
        format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n").replace("  ", "\t").trim_end()),
        SAMPLE.replace("\n  ", " "),
        SAMPLE.replace("double %old", "double nofpclass(nan sub) %old").replace("invoke", "invoke cc0"),
        SAMPLE.replace(", !prof", ", !my\\20note !0, !prof"),
        SAMPLE.replace("%x", "%\"größe\"").replace("!0", "!77").replace("%pair", "%0"),
        SAMPLE.replace("  %lane", "  #dbg_value(i32 %x, !1, !DIExpression(), !2) ; note\n  %lane"),
        SAMPLE.replace("  %old", "  call void @llvm.dbg.value(metadata i32 %x, metadata !1)\n  %old"),
    ];
    for spelling in spellings {
        assert!(definitions(&spelling) == definitions(SAMPLE), "{spelling}");
    }
}

/// [`lower`] verifies what it accepts.
#[test]
fn damaged_input_gives_diagnostics_or_sound_rtl() {
    let words: Vec<&str> = SAMPLE.split_inclusive([' ', '\n', ',', '(', ')']).collect();
    let seeds = std::env::var("DAMAGE_SEEDS").map_or(3000, |count| count.parse().unwrap());
    let refused = (0..seeds).filter(|&seed| {
        let (mut random, mut damaged) = (fastrand::Rng::with_seed(seed), words.clone());
        for _ in 0..random.u8(1..4) {
            let (here, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
            damaged[here] = if random.u8(..4) == 0 { "" } else { other };
        }
        lower(&damaged.concat()).contains('«')
    });
    assert!(refused.count() as u64 > seeds / 2);
}

#[test]
fn every_expansion_is_sound_at_every_type() {
    const INTEGER: [&str; 16] = [
        "T abs(T %x, i1 0)",
        "T ctlz(T %x, i1 0)",
        "T fshl(T %x, T %x, T %y)",
        "T fshr(T %x, T %y, T %y)",
        "T fshl(T %x, T %y, T ONE)",
        "T smin(T %x, T ONE)",
        "T ucmp(T %x, T %y)",
        "{T, B} sadd.with.overflow(T %x, T %y)",
        "{T, B} ssub.with.overflow(T %x, T ONE)",
        "{T, B} smul.with.overflow(T %x, T %y)",
        "{T, B} umul.with.overflow(T %x, T ONE)",
        "T ssub.sat(T %x, T %y)",
        "T uadd.sat(T %x, T ONE)",
        "T sshl.sat(T %x, T %y)",
        "T smul.fix.sat(T %x, T %y, i32 1)",
        "T udiv.fix(T %x, T %y, i32 1)",
    ];
    const FLOAT: [&str; 13] = [
        "T minnum(T %x, T ONE)",
        "T maximum(T %x, T %y)",
        "T canonicalize(T %x)",
        "B is.fpclass(T %x, i32 341)",
        "B is.fpclass(T %x, i32 1023)",
        "B fptosi.sat(T %x)",
        "B fptoui.sat(T %x)",
        "T fma(T %x, T ONE, T %y)",
        "T powi(T %x, i16 -2)",
        "T ldexp(T %x, i64 3)",
        "B lround(T %x)",
        "{T, T} modf(T %x)",
        "{T, B} frexp(T %x)",
    ];
    let integers = ["i1", "i8", "i24", "i32", "i64", "i128", "i300"].map(|ty| (ty, "1", &INTEGER[..]));
    let floats = ["half", "float", "double", "fp128"].map(|ty| (ty, "1.0", &FLOAT[..]));
    for (scalar, one, calls) in integers.into_iter().chain(floats) {
        let vector = [format!("<3 x {scalar}>"), "<3 x i1>".into(), format!("splat ({scalar} {one})")];
        for [ty, bools, one] in [[scalar, "i1", one].map(String::from), vector] {
            let call = |call: &&str| {
                let (head, arguments) = call.split_once('(').unwrap();
                let (result, name) = head.rsplit_once(' ').unwrap();
                format!("call {result} @llvm.{name}({arguments}\n")
            };
            let ir = format!(
                "define void @f(T %x, T %y) {{\n{}ret void }}",
                String::from_iter(calls.iter().map(call))
            );
            let lowered = lower(&ir.replace('T', &ty).replace('B', &bools).replace("ONE", &one));
            assert!(!lowered.contains('«'), "{lowered}");
        }
    }
}

#[test]
fn a_message_stays_short_when_a_type_doubles_with_each_line() {
    let doubled = (1..60).map(|next| format!("%t{next} = type [1 x {{ %t{0}, %t{0} }}]\n", next - 1));
    let message = lower(&format!("%t0 = type {{}} {} @g = global %t59 0", String::from_iter(doubled)));
    assert!(message.contains("...") && message.len() < 1000, "{message}");
}

#[test]
fn a_phi_compares_values_and_not_their_spelling() {
    for (ty, one, other, is_same) in [
        ("i8", "255", "-1", true),
        ("i1", "true", "1", true),
        ("double", "1.0", "0x3FF0000000000000", true),
        ("ptr", "%p", "%\"p\"", true),
        ("ptr", "@f", "@\"f\"", true),
        ("<2 x i8>", "zeroinitializer", "<i8 0, i8 0>", true),
        ("{ i8, ptr }", "zeroinitializer", "{i8 0,ptr null}", true),
        ("double", "0.0", "-0.0", false),
        ("ptr", "%p", "@f", false),
    ] {
        let lowered = lower(&format!(
            "define void @f(i1 %c, ptr %p) {{ a: br i1 %c, label %b, label %b
             b: %v = phi {ty} [{one}, %a], [{other}, %a] ret void }}"
        ));
        assert_eq!(lowered.contains("two values for one block"), !is_same, "{lowered}");
        assert_eq!(lowered.contains('«'), !is_same, "{lowered}");
    }
}

/// Only a member of a structure lacks `noundef`, so only one of these calls has padding to drop.
#[test]
fn a_comment_is_no_attribute() {
    let call = |attribute: &str| {
        lower(&format!(
            "define void @f() {{ call void (ptr, ...) @g(ptr null, float 0.0, i64 undef, i64 {attribute} 1, i64 2) ret void }}
             declare void @g(ptr, ...) !resparc.c = !{{}}"
        ))
    };
    assert_eq!(call("; noundef\n"), call(""));
    assert_eq!(call("noundef;\n"), call("noundef"));
    assert_ne!(call("noundef"), call(""));
}

/// The lexer works out the shorter ones, and the rest are read from the text.
#[test]
fn numbers_of_every_length_keep_their_values() {
    for number in [1, 9, 10, 65_534, 65_535, 65_536, 99_999, 100_000, 655_360, 4_000_000_000_i64] {
        let ir = format!(
            "define i64 @f(i64 %{number}) {{ a: %x = mul i64 %0{number}, {number} ret i64 {number} }}"
        );
        let function = crate::file::File::new(&ir).functions(&ir).remove(0);
        let returned = function.operand(function.blocks.raw[0].exit, 0);
        assert_eq!(function.as_int(returned), Some(number));
    }
}
