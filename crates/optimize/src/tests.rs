//! The algebraic rules, against the interpreter.
//!
//! Each shape is made at three bits with every constant, promise and choice of operator, both where that is the width
//! of a word and where it is not. What the passes make of it must then refine it on every input. The rules that ask
//! for real widths are reached by samples near the boundaries. `shape` describes the notation.

mod shape;

use rtl::interpret::{Interpreter, Lane, Stop, Value};
use rtl::unit::{Bindings, Name};
use rtl::{Block, Function, Os, Platform, Traits, Type};

use self::shape::{Choices, Instance, boundaries};
use crate::context::Context;
use crate::passes::{combining, control_flow, dead_code, test_merging};
use crate::unit::Alone;
use crate::{Body, Level, Settings, Standing};

const SMALL: u32 = 3;
/// A shape with more instances than this is sampled, unless `ALL_INSTANCES` is set.
const MOST_INSTANCES: u64 = 1024;
const SAMPLES: u64 = 24;

/// Tells whether the passes changed it.
fn check_instance(Instance { function, description }: Instance, word_bits: u32) -> bool {
    let platform = Platform { word_bits, os: Os::Linux };
    let settings = Settings { platform, level: Level::O2, limit: None, observer: None };
    let body = Body::new(Name::new("f"), function.clone(), Bindings::default(), Traits::PLAIN, 1);
    let standing = Standing::UNKNOWN;
    let mut context = Context::new(body, settings, &Alone, &standing);
    let passes = [test_merging::run, combining::run, dead_code::run, control_flow::run];
    for pass in &passes[if function.blocks.len() > 1 { 0..4 } else { 1..2 }] {
        pass(&mut context);
        context.draft.resolve_copies();
    }
    let optimized = context.draft.finish();
    let is_same = |block| {
        let contents =
            |function: &Function, value| (value, function[value].op, function.operands(value).to_vec());
        let code =
            |function| Function::instructions(function, block).map(move |value| contents(function, value));
        code(&function).eq(code(&optimized))
    };
    if function.blocks.indices().all(is_same) {
        return false;
    }

    let (mut interpreter, bindings) = (Interpreter::new(platform), Bindings::default());
    let before = interpreter.define_function(Name::new("before"), &function, &bindings);
    let after = interpreter.define_function(Name::new("after"), &optimized, &bindings);
    for arguments in inputs(&function) {
        let Ok(expected) = interpreter.run(before, arguments.clone()) else { continue };
        let found = interpreter.run(after, arguments.clone());
        assert!(
            refines(&found, &expected[0]),
            "{description}, with a word of {word_bits} bits, on {arguments:?}: {found:?} for {expected:?}"
        );
    }
    true
}

fn refines(found: &Result<Vec<Value>, Stop>, expected: &Value) -> bool {
    let is_nan = |value: &Value| match (&value.lanes()[0], value.ty()) {
        (Lane::Bits(bits), Type::F32) => f32::from_bits(bits.try_into().unwrap()).is_nan(),
        (Lane::Bits(bits), Type::F64) => f64::from_bits(bits.try_into().unwrap()).is_nan(),
        (lane, _) => *lane == Lane::Nan,
    };
    found.as_ref().is_ok_and(|found| {
        found[0] == *expected
            || expected.lanes() == [Lane::Unspecified]
            || is_nan(expected) && is_nan(&found[0])
    })
}

/// All of them at a small width. Where there are several wide parameters, not every combination.
fn inputs(function: &Function) -> Vec<Vec<Value>> {
    let types: Vec<Type> =
        function.block_params(Block::ENTRY).iter().map(|&param| function[param].ty).collect();
    let values: Vec<Vec<u64>> = types.iter().map(|&ty| boundaries(ty)).collect();
    let count: usize = values.iter().map(Vec::len).product();
    let input = |mut number: usize| {
        let pick = |(&ty, values): (&Type, &Vec<u64>)| {
            let bits = values[number % values.len()];
            number /= values.len();
            Value::from_bits(ty, bits.into())
        };
        types.iter().zip(&values).map(pick).collect()
    };
    let is_small = types.iter().all(|ty| ty.bits() <= SMALL);
    (0..count).step_by(if is_small { 1 } else { (count / 40) | 1 }).map(input).collect()
}

/// Tells whether any instance changed.
fn check_shape(shape: &str, bits: u32, word_bits: u32, most: u64) -> bool {
    let make = |number| {
        let mut choices = Choices::new(number);
        (Instance::new(shape, bits, word_bits, &mut choices), choices.count)
    };
    let count = make(0).1;
    let most = if bits == SMALL && std::env::var_os("ALL_INSTANCES").is_some() { count } else { most };
    // A step that has no factor in common with the count visits each instance once.
    let number = |position: u64| position * 1_000_003 % count;
    let changed =
        (0..count.min(most)).filter(|&position| check_instance(make(number(position)).0, word_bits));
    changed.count() > 0
}

/// A shape that starts with `word` has a rule that holds only at that width, and one with a number only at that.
fn check(shapes: &[&str]) {
    for line in shapes {
        let (prefix, shape) = line.split_at(line.find('(').unwrap());
        let is_reached = match prefix.trim() {
            "" => check_shape(shape, SMALL, 64, MOST_INSTANCES),
            "word" => check_shape(shape, SMALL, SMALL, MOST_INSTANCES),
            bits => check_shape(shape, bits.parse().unwrap(), 64, MOST_INSTANCES / 4),
        };
        assert!(is_reached, "no rule is about {line}");
        if matches!(prefix.trim(), "" | "word") {
            // It would have nothing wider to extend to.
            let bits = if shape.contains(".5") { 32 } else { 64 };
            check_shape(&shape.replace(".5", ".64"), bits, 64, SAMPLES);
        }
    }
}

#[test]
fn folding() {
    check(&[
        "(add?|sub?|mul?|shl?|and|or?|xor|shr_u|shr_s x C)",
        "(add|sub|mul|and|or|xor|shl|shr_u|shr_s|div_s|div_u|rem_s|rem_u|mul_high_s|mul_high_u C C)",
        "(add?|mul?|shl?|and|or|shr_u|shr_s|div_s|rem_u C x)",
        "(add?|sub?|mul|and|or|xor|shl|shr_s undefined x)",
        "(add?|sub?|mul|and|or|xor|shl|shr_s x undefined)",
        "(neg|not|freeze|count_ones|leading_zeros|trailing_zeros|reverse_bits C|x)",
        "32 (swap_bytes|reverse_bits|leading_zeros|trailing_zeros|count_ones C)",
        "32 (swap_bytes|reverse_bits (swap_bytes|reverse_bits x))",
        "8 (cmp (count_ones|leading_zeros|trailing_zeros (or x 0|1)) 0|7|8)",
        "(sub? (add x C) (add x C))",
        "(cmp (add x C) (add x 1))",
        "(cmp C x)",
        "(cmp (zext|sext b) C)",
        "(cmp (select b C 2) C)",
    ]);
}

#[test]
fn sums() {
    check(&[
        "(add? (add? x C) C)",
        "(add? (xor x -1) C)",
        "(add? (sub? C x) C)",
        "(add? x (sub? 0 y))",
        "(add? (sub? x y) y)",
        "word (add? (add? x 1|-3) y)",
        "(add (add x 1|-3) (add? y 2))",
        "(add (mul|shl x C) (mul|shl x C))",
        "(add? (mul?|shl? x C) x)",
        "(sub? (add? x y) x|y)",
        "(sub? x|y (add? x y))",
        "(sub? x (sub? 0|x y))",
        "(sub? (add? x y) (add x|y 3))",
        "(sub? (sub? x y) x)",
        "(sub? C (sub? C x))",
        "(sub? 0 (sub? x y))",
        "(sub? C (add? x C))",
        "(add?|mul|shl|div_s|rem_u|xor (select b C 3) C)",
        "word (offset (offset x C) C)",
        "word (offset x (add? y C))",
        "word (sub (offset x y) x)",
    ]);
}

#[test]
fn products_and_quotients() {
    check(&[
        "(mul? (mul? x C) C)",
        "(shl? (mul? x C) 1|2)",
        "(mul|shl (div_s! x C) C)",
        "word (mul?|shl? (add x C) C)",
        "(div_s!|div_u!|rem_s|rem_u x|R C)",
        "(rem_u R (or y 4))",
        "(div_u!|rem_u x (shl? 1 y))",
        "(div_s|div_u|rem_s|rem_u (mul?|shl? x C) 1|2|3|-2)",
    ]);
}

#[test]
fn logic() {
    check(&[
        "(and|or?|xor x x)",
        "(and|or|xor (and|or|xor x C) C)",
        "(and|or|xor (and|or?|xor x y) x|y)",
        "(and|or|xor x (xor x C))",
        "(and|or|xor (and x C) (and x C))",
        "(and|or|xor (ext n) (ext m))",
        "(and|or R C)",
        "(and|or (add?|or|xor x (shl|shr_u y 1|2)) 1|3|-4|-2)",
        "(and|or (add? x C) C)",
        "(xor (cmp x y) true)",
    ]);
}

#[test]
fn shifts() {
    check(&[
        "(shr_s R y)",
        "(shl?|shr_u|shr_s (shl?|shr_u|shr_s x 1|2) 1|2|3)",
        "(shl?|shr_u|shr_s (and|or|xor|add x C) 1|2)",
        "64 (shl?|shr_u|shr_s (shl?|shr_u|shr_s x 12|32|63) 12|32|63)",
    ]);
}

#[test]
fn comparisons() {
    check(&[
        "(cmp x|R C)",
        "(cmp b true|false)",
        "(cmp (ext n) (ext m))",
        "(cmp (ext n) C)",
        "(cmp (add? x y) x)",
        "(cmp x (add? x C))",
        "(cmp (add? x y) (add? x 1))",
        "word (cmp (offset x y) x)",
        "(cmp (select b (and x 1) (or y -2)) C)",
        "(cmp (add? x C) 0|1|3|-4)",
        "(cmp (sub? x y) 0)",
        "(cmp (mul?|shl?|div_s!|div_u! x C) 0)",
        "(cmp (shl? x y) 0)",
        "(eq|ne (and|xor|rem_s x C) C)",
        "(eq|ne (sub? C x) C)",
        "(eq|ne (xor x y) 0|1)",
        "(eq|ne (and (shr_u x 1|2) C) 0)",
        "32 (eq|ne (and x -2147483648) 0|-2147483648)",
        "8 (eq|ne (and (shr_u x 1|5|7) 1|15|127) 0)",
    ]);
}

#[test]
fn conversions() {
    check(&[
        "(ext.5 (ext n))",
        "(trunc.1|trunc.2|trunc (ext.5 x))",
        "(trunc.1 (trunc.2 x))",
        "(ext|ext.5 (trunc.2 x|R))",
        "(ext (trunc.2 (ext.5 R)))",
        "word (ext (add? n C.2))",
        "(ext.5|trunc.2 (select b C C))",
        "(ext.5|trunc.2 undefined)",
        "(trunc.2 (and|or|xor|add x C))",
        "(trunc.2 (add?|sub?|mul?|and|or?|xor (ext n) (ext m)))",
        "(trunc.2 (add?|sub?|mul? (ext n) C))",
        "(lane.0|lane.1 (vector x y))",
        "(lane.0|lane.1 (with_lane.1 (vector x y) C))",
    ]);
}

#[test]
fn selections() {
    check(&[
        "(select b x|undefined y|undefined)",
        "(select (xor b true) x y)",
        "(select b (select b x 1) (select b 2 y))",
        "(select (eq|ne x 2) x|2 x|2)",
        "(select b C C)",
        "(cmp (select (cmp x 1) x 1) C)",
    ]);
}

#[test]
fn merged_tests() {
    check(&[
        "(and|or (cmp x C) (cmp x C))",
        "(and|or (lt_u|gt_s|ne (add? x 3) C) (cmp x 1))",
        "(and|or (eq|ne (and x C) 0|1|3) (eq|ne (and x 1|2|6) 0|2|6))",
        "(if (cmp x C) 1 (if (cmp x C) 1 2))",
        "(if (eq|ne (and x C) 0|3) (if (eq|ne (and x 2|6) 0|2|6) 1 2) 1)",
        "(if (eq x 0) 1 (if (eq x 2) 1 (if (eq x C) 1 (if (eq x C) 1 2))))",
    ]);
}

#[test]
fn what_branches_imply() {
    check(&[
        "(if (cmp x C) (zext (cmp x C)) x)",
        "(if (cmp x y) (zext (cmp x|y y|x)) 2)",
        "(if (cmp (add?|xor|and x 1|-1) 0|2) (zext (lt_s|lt_u x 1)) (and x 1))",
        "(if (cmp (ext n) C) (sext n) (zext n))",
        "(if (and|or (lt_u x C) (gt_s y 0)) (add x y) (mul x 3))",
        "(switch (add? x C) C 1 2)",
        "(switch (ext n) C 1 2)",
        "(switch R 0 1 2|3)",
    ]);
}

#[test]
fn floats() {
    check(&[
        "32 (fadd|fsub|fmul|fdiv|copy_sign f|F F)",
        "64 (fadd|fsub|fmul|fdiv F f|F)",
        "64 (fneg|fabs|sqrt (fneg|fabs f|F))",
        "64 (fadd|fsub (fneg|fabs f) (fneg|fabs g))",
        "64 (fcmp (fabs|fneg f) F)",
        "64 (fcmp f|F f|F)",
        "32 (fround.32 (fadd|fsub|fmul|fdiv (fext.64 f) (fext.64 g)))",
        "32 (fround.32 (fadd|fmul|fdiv (fext.64 f) F.64))",
        "32 (fround.32 (fneg|fabs|sqrt|freeze (fext.64 f)))",
        "32 (fround.32 (fext.64 f))",
        "32 (fext.128 (fext.64 f))",
        "32 (fcmp (fext.64 f) F.64)",
        "64 (s_to_float.32|u_to_float.32|s_to_float|u_to_float C|R)",
        "64 (float_to_s|float_to_u|float_to_s.8|float_to_u.8|fround.32|bits F)",
        // Rounding does not tell these from the operations on real numbers.
        "64 (fadd!|fsub!|fmul!|fdiv! (fadd!|fmul! (s_to_float (or n 1.2)) 4.0) 2.0|0.5)",
    ]);
}

#[test]
fn wide_integers() {
    let binary = "add|sub|mul|div_s|div_u|rem_s|rem_u|and|or|xor|shl|shr_u|shr_s";
    let (constant, variable) = ("(sext.100|zext.100 C)", "(sext.100 x)");
    let shapes = [(constant, constant), (variable, constant), (constant, variable)]
        .map(|(left, right)| format!("({binary} {left} {right})"));
    for shape in
        shapes.into_iter().chain([format!("(cmp {constant} {constant})"), format!("(trunc.2 {constant})")])
    {
        assert!(check_shape(&shape, SMALL, 64, MOST_INSTANCES), "no rule is about {shape}");
    }
}
