//! What an edit makes the optimiser do again, in memory and from the disk, and that the result equals a cold build's.

use std::path::Path;

use expect_test::{Expect, expect};
use salsa::plumbing::AsId;
use syntax::ItemKind;

use super::runs::Memory;
use super::{cold, names_in_order, options};
use crate::stage::Work;
use crate::{Database, Optimization, Options, RelocationModel, Retention, Stage};

const FILE: &str = r#"@limit = internal global i64 100

@table = constant [2 x i64] [i64 11, i64 22]

@total = global i64 0

declare i64 @outside(i64)

define i64 @small(i64 %x) !dbg !10 {
  %y = xor i64 %x, 17, !dbg !20
    #dbg_value(i64 %y, !30, !DIExpression(), !20)
  ret i64 %y, !dbg !20
}

define i64 @middle(i64 %x) !dbg !11 {
  %y = call i64 @small(i64 %x), !dbg !21
  ret i64 %y, !dbg !21
}

define i64 @top(i64 %x) !dbg !12 {
  %y = call i64 @middle(i64 %x), !dbg !22
  %z = call i64 @outside(i64 %y), !dbg !22
  ret i64 %z, !dbg !22
}

define i64 @apart(i64 %x) #0 {
  %y = mul i64 %x, 33
  ; More.
  ret i64 %y
}

define i64 @twice(i64 %x) {
  %y = call i64 @apart(i64 %x)
  %z = call i64 @apart(i64 %x)
  %sum = add i64 %y, %z
  ret i64 %sum
}

define internal i64 @scale(i64 %x, i64 %factor) #0 {
  %y = mul i64 %x, %factor
  ret i64 %y
}

define i64 @first(i64 %x) {
  %y = call i64 @scale(i64 %x, i64 5)
  ret i64 %y
}

define i64 @second(i64 %w) {
  %y = call i64 @scale(i64 %w, i64 5)
  ; Again.
  ret i64 %y
}

define i64 @read() {
  %limit = load i64, ptr @limit
  %entry = load i64, ptr @table
  %sum = add i64 %limit, %entry
  ret i64 %sum
}

define void @write(i64 %x) {
  store i64 %x, ptr @total
  ret void
}

attributes #0 = { noinline }
"#;

const DEBUG_INFORMATION: &str = r#"
!llvm.dbg.cu = !{!1}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "f.c", directory: "/")
!10 = distinct !DISubprogram(name: "small", file: !2, line: 1, unit: !1)
!11 = distinct !DISubprogram(name: "middle", file: !2, line: 4, unit: !1)
!12 = distinct !DISubprogram(name: "top", file: !2, line: 7, unit: !1)
!20 = !DILocation(line: 2, scope: !10)
!21 = !DILocation(line: 5, scope: !11)
!22 = !DILocation(line: 8, scope: !12)
!30 = !DILocalVariable(name: "y", scope: !10)
"#;

fn described() -> String {
    FILE.to_owned() + DEBUG_INFORMATION
}

fn plain() -> String {
    let strip = |line: &str| match line.split_once(" !dbg") {
        Some((header, rest)) if rest.ends_with('{') => format!("{header} {{\n"),
        Some((instruction, _)) => format!("{}\n", instruction.trim_end_matches(',')),
        None => format!("{line}\n"),
    };
    FILE.lines().filter(|line| !line.contains("#dbg")).map(strip).collect()
}

fn optimizing() -> Options {
    Options { optimize: true, ..options() }
}

/// One database that lasts, and the cache that a series of processes share.
struct Builders {
    options: Options,
    edited: Database,
    store: Memory,
}

impl Builders {
    fn new() -> Builders {
        let edited = Database::new(optimizing(), Retention::ForEdits);
        Builders { options: optimizing(), edited, store: Memory::default() }
    }

    /// Lists the work that each of the two did on each function, up to the back end. `None` if the text is refused.
    fn build(&mut self, text: &str) -> Option<[String; 2]> {
        let (options, store) = (self.options.clone(), Box::new(self.store.clone()));
        let expected = cold(text, options.clone(), Retention::OneShot);
        assert!(expected.as_ref().err().into_iter().flatten().all(|it| !it.is_internal()), "{expected:?}");
        let mut cached =
            Database::accounted(options.clone(), Retention::OneShot, Some(store), Path::new("file"));
        if *self.edited.options() != options {
            self.edited.set_options(options);
        }
        let work = [(&mut self.edited, "in memory"), (&mut cached, "from the disk")].map(|(db, place)| {
            db.set_text(text.to_owned());
            assert!(db.object() == expected, "{place}, this differs from a cold build:\n{text}");
            take_work(db)
        });
        expected.is_ok().then_some(work)
    }
}

fn take_work(db: &Database) -> String {
    let runs = std::mem::take(&mut *db.runs.lock().unwrap());
    let functions = db.entries().iter().filter(|entry| entry.outline.kind == ItemKind::Function);
    let lines = functions.filter_map(|entry| {
        let own = runs.iter().filter(|run| run.1 == entry.item.as_id() && run.0 != Work::Stage(Stage::Parse));
        let names = Some(names_in_order(own.map(|run| run.0))).filter(|names| !names.is_empty())?;
        Some(format!("{}: {}\n", &db.text()[entry.outline.name], names.join(" ")))
    });
    let compiled = runs.iter().filter(|run| run.0 == Work::Stage(Stage::Code)).count();
    lines.chain([format!("{compiled} compiled\n")]).collect()
}

#[track_caller]
fn check_in(text: &str, replacements: &[(&str, &str)], expected: Expect) {
    let mut builders = Builders::new();
    builders.build(text).unwrap();
    let edited = replacements.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old));
        text.replace(old, new)
    });
    let [in_memory, from_disk] = builders.build(&edited).unwrap();
    expected.assert_eq(&format!("{in_memory}-- from the disk\n{from_disk}"));
}

#[track_caller]
fn check(replacements: &[(&str, &str)], expected: Expect) {
    check_in(&plain(), replacements, expected);
}

#[test]
fn no_function_is_lowered_to_validate_a_hit() {
    for text in [plain(), described()] {
        let mut builders = Builders::new();
        builders.build(&text);
        assert_eq!(builders.build(&text).unwrap(), ["0 compiled\n"; 2]);
    }
}

#[test]
fn an_edit_reaches_the_callers_that_took_in_the_body() {
    check(
        &[("%x, 17", "%x, 18")],
        expect![[r#"
            @small: rtl optimize finish
            @middle: optimize finish
            @top: optimize finish
            3 compiled
            -- from the disk
            @small: rtl optimize finish
            @middle: rtl optimize finish
            @top: rtl optimize finish
            3 compiled
        "#]],
    );
}

#[test]
fn an_edit_to_a_caller_leaves_its_callees_alone() {
    check(
        &[("@outside(i64 %y)", "@outside(i64 %x)")],
        expect![[r#"
            @top: rtl optimize finish
            1 compiled
            -- from the disk
            @top: rtl optimize finish
            1 compiled
        "#]],
    );
}

#[test]
fn an_edit_that_keeps_the_summary_reaches_no_caller() {
    check(
        &[("%x, 33", "%x, 34")],
        expect![[r#"
            @apart: rtl optimize finish
            1 compiled
            -- from the disk
            @apart: rtl optimize finish
            1 compiled
        "#]],
    );
}

#[test]
fn a_new_effect_reaches_the_callers() {
    check(
        &[("; More.", "store i64 1, ptr @total")],
        expect![[r#"
            @apart: rtl optimize finish
            @twice: optimize finish
            2 compiled
            -- from the disk
            @apart: rtl optimize finish
            @twice: rtl optimize finish
            2 compiled
        "#]],
    );
}

#[test]
fn another_argument_reaches_the_callee_that_counted_on_a_constant() {
    check(
        &[("i64 %w, i64 5", "i64 %w, i64 6")],
        expect![[r#"
            @scale: optimize finish
            @first: optimize finish
            @second: rtl optimize finish
            3 compiled
            -- from the disk
            @scale: rtl optimize finish
            @first: rtl optimize finish
            @second: rtl optimize finish
            3 compiled
        "#]],
    );
}

#[test]
fn an_initialiser_reaches_only_the_functions_that_read_it() {
    check(
        &[("i64 11,", "i64 12,"), ("global i64 0", "global i64 1")],
        expect![[r#"
            @read: optimize finish
            1 compiled
            -- from the disk
            @read: rtl optimize finish
            1 compiled
        "#]],
    );
}

#[test]
fn a_first_store_reaches_the_functions_that_took_the_variable_for_a_constant() {
    check(
        &[("%x, ptr @total", "%x, ptr @limit")],
        expect![[r#"
            @read: optimize finish
            @write: rtl optimize finish
            2 compiled
            -- from the disk
            @read: rtl optimize finish
            @write: rtl optimize finish
            2 compiled
        "#]],
    );
}

#[test]
fn renumbered_metadata_optimises_nothing() {
    check(
        &[("#0", "#3")],
        expect![[r#"
            @apart: rtl finish
            @twice: rtl finish
            @scale: rtl finish
            @first: rtl finish
            @second: rtl finish
            0 compiled
            -- from the disk
            @apart: rtl
            @twice: rtl
            @scale: rtl
            @first: rtl
            @second: rtl
            0 compiled
        "#]],
    );
    check_in(
        &described(),
        &[("!2", "!4")],
        expect![[r#"
            @small: rtl finish
            @middle: rtl finish
            @top: rtl finish
            0 compiled
            -- from the disk
            @small: rtl finish
            @middle: rtl finish
            @top: rtl finish
            0 compiled
        "#]],
    );
}

/// Each is also made backwards.
const EDITS: &[(&str, &str)] = &[
    ("%x, 17", "%x, 18"),
    ("%x, 33", "0, 33"),
    ("; More.", "store i64 1, ptr @total"),
    ("; More.", "call i64 @twice(i64 %y)"),
    ("; Again.", "call i64 @scale(i64 %y, i64 5)"),
    ("; Again.", "store ptr @scale, ptr @total"),
    ("; Again.", "store ptr @limit, ptr @total"),
    ("i64 %w, i64 5", "i64 %w, i64 6"),
    ("i64 %x, i64 5", "i64 %x, i64 %x"),
    ("xor i64 %x, 17", "call i64 @top(i64 %x)"),
    ("call i64 @outside(i64 %y)", "call i64 @small(i64 %y)"),
    ("global i64 100", "global i64 101"),
    ("i64 11,", "i64 ptrtoint (ptr @small to i64),"),
    ("@table = constant", "@table = weak constant"),
    ("@total = global", "@total = internal global"),
    ("%x, ptr @total", "%x, ptr @limit"),
    ("define i64 @small", "define internal i64 @small"),
    ("define i64 @middle", "define linkonce_odr i64 @middle"),
    ("define i64 @apart", "define weak i64 @apart"),
    ("{ noinline }", "{ alwaysinline }"),
    ("{ noinline }", "{ nounwind optsize }"),
    ("@outside(i64)\n", "@outside(i64) memory(none) nounwind willreturn\n"),
    ("@small", "@little"),
    ("!21", "!25"),
    ("line: 2,", "line: 3,"),
    ("name: \"y\"", "name: \"z\""),
    ("!20\n    #dbg_value(i64 %y", "!20\n    #dbg_value(i64 %x"),
];

/// `EDIT_ROUNDS=2000` makes a long run.
#[test]
fn any_history_of_edits_equals_a_cold_build_with_the_optimiser() {
    let rounds = std::env::var("EDIT_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(rounds);
    for file in [plain(), described()] {
        let (mut builders, mut text, mut objects) = (Builders::new(), file, 0);
        for _ in 0..rounds {
            let mut items: Vec<_> = text.split("\n\n").collect();
            let (here, there) = (random.usize(..items.len()), random.usize(..items.len()));
            let mut is_damaged = false;
            match random.u8(..16) {
                0 | 1 => items.swap(here, there),
                2 => is_damaged = !items.remove(here).is_empty(),
                3 => builders.options.relocation_model = random.bool().then_some(RelocationModel::Pic),
                4 => builders.options.optimization = random.choice([Optimization::Og, Optimization::O2]),
                _ => {}
            }
            let (old, new) = EDITS[random.usize(..EDITS.len())];
            let (old, new) = if text.contains(new) { (new, old) } else { (old, new) };
            let edited = items.join("\n\n").replace(old, new);
            if builders.build(&edited).is_some() && !is_damaged {
                (text, objects) = (edited, objects + 1);
            }
        }
        assert!(2 * objects > rounds, "only {objects} objects");
    }
}
