//! `.rtl` files: what their edits recompute, how they may be saved, and that no damage breaks the compiler.

use expect_test::{Expect, expect};

use super::{Session, cold};
use crate::{
    BuiltFunction, BuiltUnit, Database, Diagnostic, Language, Novelty, Options, Retention, Stage, queries,
};

const FILE: &str = r#"extern fn puts(text: word) -> i32
data counter = i64(0)
region heap
operator twice(x: i64) -> i64 = x + x

fn add(a: i64, b: i64) -> i64 {
    sum: i64 := twice(a) + b
    return sum + 17
}

export fn greet() {
    call puts("hi") // A comment.
}

export fn count() -> i64 {
    new: i64 := call add(mem.i64[&counter; region heap], 1)
    return new
}
"#;

const SAMPLES: [&str; 4] = [
    include_str!("../../../../testdata/run/rtl_language.rtl"),
    include_str!("../../../../testdata/assembly/annotations.rtl"),
    include_str!("../../../../testdata/assembly/items.rtl"),
    include_str!("../../../../testdata/examples/matrix.rtl"),
];

fn options() -> Options {
    Options { language: Language::Rtl, ..super::options() }
}

fn object(text: &str) -> Result<Vec<u8>, Vec<Diagnostic>> {
    cold(text, options(), Retention::OneShot)
}

fn shown(text: &str, stage: Stage) -> Result<String, Vec<Diagnostic>> {
    let mut db = Database::new(options(), Retention::OneShot);
    db.set_text(text.to_owned());
    db.show(stage, None)
}

#[track_caller]
fn check(old: &str, new: &str, reruns: Expect) {
    assert!(FILE.contains(old));
    reruns.assert_eq(&Session::of(FILE, options()).build(FILE.replace(old, new)));
}

#[test]
fn an_edit_to_a_body_reaches_no_caller() {
    check(
        "17",
        "18",
        expect![[r#"
        add: parse rtl dag select liveness color code
    "#]],
    );
}

#[test]
fn names_and_comments_stop_at_rtl() {
    check(
        "sum",
        "total",
        expect![[r#"
        add: parse rtl
    "#]],
    );
    check(
        "A comment",
        "Another",
        expect![[r#"
        greet: parse rtl
    "#]],
    );
    check("region heap\n", "// Moves every function.\nregion heap\nregion stack\n", expect![""]);
    check("i64(0)", "i64(1)", expect![""]);
}

#[test]
fn an_operator_or_a_prototype_reaches_only_its_users() {
    check(
        "x + x",
        "x * 3",
        expect![[r#"
        add: parse rtl dag select liveness color code
    "#]],
    );
    check(
        "-> i32",
        "-> i64",
        expect![[r#"
        greet: parse rtl dag select liveness color code
    "#]],
    );
}

#[test]
fn an_annotation_on_the_file_reaches_every_function() {
    check(
        "region heap\n",
        "region heap\n@gc_info\n",
        expect![[r#"
        add: parse rtl dag select liveness color code
        count: parse rtl dag select liveness color code
        greet: parse rtl dag select liveness color code
    "#]],
    );
}

#[test]
fn a_suggestion_follows_the_names_in_the_file() {
    let mut db = Database::new(options(), Retention::ForEdits);
    for data in ["", "data tablet = zeros(8)", "data tablet = zeros(8)\ndata cable = zeros(8)", ""] {
        let text = format!("fn f() -> word {{ return &table }}\n{data}");
        db.set_text(text.clone());
        assert_eq!(db.object().unwrap_err(), object(&text).unwrap_err());
    }
}

#[test]
fn the_language_can_change() {
    let mut db = Database::new(super::options(), Retention::ForEdits);
    db.set_text(FILE.to_owned());
    assert!(db.object().is_err());
    db.set_options(options());
    assert!(db.object() == object(FILE));
}

#[test]
fn a_file_may_be_saved_in_any_way() {
    for sample in [FILE, SAMPLES[1], SAMPLES[2]] {
        let clean = object(sample).unwrap();
        let saved = [
            sample.replace('\n', "\r\n"),
            format!("\u{feff}{sample}"),
            sample.replace("    ", "\t"),
            sample.trim_end().to_owned(),
            sample.replace("sum", "größe"),
        ];
        for text in saved {
            assert!(object(&text).unwrap() == clean, "{text}");
        }
    }
    let symbol = object("export fn größe() {}").unwrap();
    assert!(symbol.windows("größe".len()).any(|bytes| bytes == "größe".as_bytes()));
}

#[test]
fn printed_text_gives_the_same_object_and_prints_the_same() {
    for sample in SAMPLES {
        let printed = shown(sample, Stage::Rtl).unwrap();
        assert!(object(&printed).unwrap() == object(sample).unwrap(), "{printed}");
        let again = shown(&printed, Stage::Rtl).unwrap();
        assert_eq!(again, shown(&again, Stage::Rtl).unwrap());
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let returning = |value: String| format!("fn f(x: i64) -> i64 {{\nreturn {value}\n}}");
    let operators = |count: usize, body: fn(usize) -> String| {
        let each =
            (1..count).map(|number| format!("operator o{number}(x: i64) -> i64 = {}\n", body(number - 1)));
        each.collect::<String>() + "operator o0(x: i64) -> i64 = x"
    };
    let regions: String = (0..256).map(|number| format!("mem.i8[0; region {number}] := 0\n")).collect();
    let cases = [
        (returning("(".repeat(100_000)), "nest at most 256"),
        (returning("-".repeat(100_000)), "nest at most 256"),
        (returning("x + ".repeat(100_000)), "nest at most 256"),
        (returning(format!("x{}", "[63:0]".repeat(1000))), "nest at most 256"),
        (format!("fn f() {{\n{}", "if true {\n".repeat(10_000)), "nest at most 256"),
        (returning("9".repeat(100_000)), "longer than any type"),
        (returning("1_i16385".into()), "from 1 to 16384 bits"),
        (returning("undefined.i8x99999999999".into()), "from 1 to 16384 lanes"),
        (operators(19, |inner| format!("o{inner}(x)")), "nest at most 16"),
        (operators(5, |inner| vec![format!("o{inner}(x)"); 9].join(" + ")), "at most 4096 others"),
        (format!("fn f() {{\n{regions}}}"), "at most 255 regions"),
        ("data d = { zeros(1099511627776), i8(1) }".into(), "at most 1099511627776 bytes"),
    ];
    with_a_large_stack(|| {
        for (text, limit) in &cases {
            let faults = object(text).unwrap_err();
            assert!(faults[0].message.contains(limit), "{faults:?} does not say `{limit}`");
        }
        assert!(object(&returning(format!("{}x{}", "-(".repeat(120), ")".repeat(120)))).is_ok());
    });
}

/// As the command line has.
fn with_a_large_stack(work: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(32 << 20).build().unwrap().install(work);
}

/// `DAMAGE_SEEDS=N` lengthens it.
#[test]
fn damaged_text_gets_code_or_located_diagnostics() {
    let seeds = std::env::var("DAMAGE_SEEDS").map_or(200, |count| count.parse().unwrap());
    let words =
        |text: &'static str| text.split_inclusive([' ', '\n', '(', ')', '[', ']', ',']).collect::<Vec<_>>();
    let mut sessions = SAMPLES.map(|sample| (words(sample), Database::new(options(), Retention::ForEdits)));
    let mut compiled = 0;
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let (words, db) = &mut sessions[seed as usize % SAMPLES.len()];
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..3) {
            let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
            let alike = |word: &&&str| word.chars().last() == words[at].chars().last() && word.len() > 1;
            damaged[at] = match random.u8(..4) {
                0 => "",
                1 => other,
                _ => random.choice(words.iter().filter(alike).collect::<Vec<_>>()).unwrap_or(&other),
            };
        }
        let text = damaged.concat();
        db.set_options(Options { optimize: random.bool(), ..options() });
        db.set_text(text.clone());
        let faults = db.object().err().unwrap_or_default();
        compiled += u64::from(faults.is_empty());
        for fault in faults {
            let places = [fault.range.clone(), fault.related.clone().map(|(range, _)| range)];
            let is_placed =
                fault.range.is_some() && places.into_iter().flatten().all(|range| text.get(range).is_some());
            assert!(!fault.is_internal() && is_placed, "seed {seed}: {fault:?} in\n{text}");
        }
    }
    assert!(compiled > 0 && compiled < seeds);
}

#[test]
fn a_built_function_gets_the_object_of_its_text() {
    let (mut unit, mut novelty) = (BuiltUnit::new("unit", options()), Novelty::default());
    // The last has the RTL of the first, which nothing has held meanwhile.
    for (constant, is_new) in [(1, true), (2, true), (1, false)] {
        let mut db = Database::new(options(), Retention::OneShot);
        db.set_text(format!("export fn f(x: i64) -> i64 {{\n    return x + {constant}\n}}\n"));
        let lowered = queries::lowered(&db, db.entries()[0].item).ok().unwrap().contents;
        let built = BuiltFunction {
            function: *lowered.source_map.cell_form.clone().unwrap(),
            symbol: crate::BuiltSymbol { header: lowered.header.clone(), stated: Default::default() },
            marks: None,
            bindings: lowered.bindings.clone(),
            names: Default::default(),
            origins: lowered.source_map.origins.len(),
        };
        unit.set_function(built.into(), Vec::new());
        assert!(unit.object().ok() == Some(db.object().unwrap()));
        assert_eq!(unit.recompiled(&mut novelty).len(), usize::from(is_new));
        let report = unit.report(&lowered.header.name).ok().unwrap();
        assert_eq!(report.report.instructions.len(), db.report("f").unwrap().instructions.len());
    }
}
