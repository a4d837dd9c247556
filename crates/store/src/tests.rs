//! Each build here is compared with a cold one. A new database stands for a new process.

use std::fs;
use std::path::Path;

use db::{
    Account, CacheError, Database, Language, Optimization, Options, Reason, RelocationModel, Retention, Stage,
};
use expect_test::{Expect, expect};
use tempfile::TempDir;

use crate::Cache;

const IR: &str = r#"target triple = "sparc64-unknown-linux-gnu"

%inner = type { i8, i32 }

%pair = type { %inner, i32 }

$shared = comdat any

@counter = global i64 0

@.str.1 = private constant [3 x i8] c"hi\00"

declare i32 @puts(ptr)

declare void @hook(i8 signext) #1

define i64 @add(i64 %a, i64 %b) #0 {
  %sum = add i64 %a, %b
  %more = add i64 %sum, 17
  ret i64 %more
}

define linkonce_odr ptr @second(ptr %p) comdat($shared) {
  %field = getelementptr %pair, ptr %p, i64 0, i32 1
  ret ptr %field
}

define void @greet(i8 %x, i1 %loud) {
  br i1 %loud, label %yes, label %no, !prof !0
yes:
  call i32 @puts(ptr @.str.1)
  ret void
no:
  call void @hook(i8 %x)
  call void asm sideeffect ".pushsection .notes; .word 1; .popsection", ""()
  ret void
}

define i64 @count() {
  %old = load i64, ptr @counter
  %new = call i64 @add(i64 %old, i64 1)
  ret i64 %new
}

attributes #0 = { nounwind }

attributes #1 = { nofree }

!0 = !{!"branch_weights", i32 2000, i32 1}

!llvm.module.flags = !{!1}

!1 = !{i32 7, !"PIE Level", i32 0}
"#;

/// Each changes the object, or the text alone, in a way of its own.
const IR_EDITS: &[(&str, &str)] = &[
    ("17", "4096"),
    ("%sum", "%total"),
    ("@add", "@plus"),
    (".str.1", ".str.2"),
    ("#0", "#7"),
    ("i64 %b) #", "i64 %b, i32 %c) #"),
    ("define i64 @add", "define internal i64 @add"),
    ("i8 signext", "i8 zeroext"),
    ("{ i8, i32 }", "{ i8, i64 }"),
    ("comdat any", "comdat nodeduplicate"),
    ("= global i64", "= thread_local global i64"),
    ("i64 0\n", "i64 5\n"),
    ("nounwind", "\"frame-pointer\"=\"all\""),
    ("nofree", "cold"),
    ("i32 2000, i32 1}", "i32 1, i32 2000}"),
    ("Level\", i32 0", "Level\", i32 2"),
    ("linux-gnu", "netbsd"),
];

/// `@outer` inlines `@middle` and so `@leaf`. Nothing inlines `@long`, nor `@even` and `@odd`, which call each other.
const INLINING: &str = r#"%cell = type { i8, i32 }

@.str.1 = private constant [3 x i8] c"hi\00"

declare i32 @puts(ptr)

define internal i32 @leaf(ptr %p) #0 {
  %copy = alloca ptr
  store ptr %p, ptr %copy
  %again = load ptr, ptr %copy
  %field = getelementptr %cell, ptr %again, i64 0, i32 1
  %value = load i32, ptr %field
  %more = add i32 %value, 17
  ret i32 %more
}

define available_externally i32 @middle(ptr %p) alwaysinline {
  call i32 @puts(ptr @.str.1)
  %got = call i32 @leaf(ptr %p)
  %mixed = xor i32 %got, 23
  ret i32 %mixed
}

define i32 @outer(ptr %p) {
  %got = call i32 @middle(ptr %p)
  ret i32 %got
}

define void @long(ptr %p) {
  call void @long(ptr %p)
  call void @long(ptr %p)
  call void @long(ptr %p)
  call void @long(ptr %p)
  store i32 29, ptr %p
  ret void
}

define void @bystander() {
  call void @long(ptr null)
  ret void
}

define i32 @even(i32 %n) {
  %less = sub i32 %n, 31
  %got = call i32 @odd(i32 %less)
  ret i32 %got
}

define i32 @odd(i32 %n) {
  %got = call i32 @even(i32 %n)
  ret i32 %got
}

attributes #0 = { nounwind }
"#;

const INLINING_EDITS: &[(&str, &str)] = &[
    ("17", "18"),
    ("%again", "%same"),
    ("23", "24"),
    ("29", "30"),
    ("31", "32"),
    (".str.1", ".str.2"),
    ("{ i8, i32 }", "{ i64, i32 }"),
    ("nounwind", "noinline"),
    ("define internal", "define weak"),
];

const RTL: &str = "extern fn put(value: i64) -> i64

operator step(x: i64) -> i64 = x + 3

operator twice(x: i64) -> i64 = step(step(x))

data table = zeros(64)

fn walk(to: word) -> i64 {
    goto (to) in near, far
  near:
    return 1
  far:
    return 2
}

export fn start(x: i64) -> i64 {
    y: i64 := call put(twice(x) + mem.i64[&table])
    z: i64 := call walk(&&walk::far)
    return y + z
}
";

const RTL_EDITS: &[(&str, &str)] = &[
    ("x + 3", "x * 5"),
    ("data table", "export data table"),
    ("put(value: i64)", "put(value: i32)"),
    ("near, far", "near"),
    ("return 1", "return 7"),
    ("y + z", "y - z"),
];

struct Bench {
    cache: Cache,
    options: Options,
    _folder: TempDir,
}

impl Bench {
    fn new() -> Bench {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().join("cache"), limit: 1 << 30, compiler: vec![1] };
        Bench { cache, options: Options::default(), _folder: folder }
    }

    fn open(&self, retention: Retention) -> Database {
        Database::accounted(
            self.options.clone(),
            retention,
            Some(self.cache.clone().store()),
            Path::new("file"),
        )
    }

    fn build(&self, text: &str) -> Account {
        self.rebuild(&mut self.open(Retention::OneShot), text)
    }

    fn rebuild(&self, db: &mut Database, text: &str) -> Account {
        let mut cold = Database::new(self.options.clone(), Retention::OneShot);
        cold.set_text(text.to_owned());
        db.set_text(text.to_owned());
        assert!(db.object() == cold.object(), "the objects differ for:\n{text}");
        assert_eq!(db.assembly(), cold.assembly());
        db.settle()
    }
}

fn lines(account: Account) -> String {
    assert!(account.fault.is_none(), "{:?}", account.fault);
    let line = |each: &db::Recomputed| {
        format!(
            "{}: {}..{}, {}\n",
            each.function,
            each.reason.stage().name(),
            each.through.name(),
            each.reason
        )
    };
    account.recomputed.iter().map(line).collect()
}

fn compiled(account: &Account) -> usize {
    account.recomputed.iter().filter(|each| each.through == Stage::Code).count()
}

/// A new process and one that stays must give the same account of each edit.
fn check(options: Options, text: &str, edits: &[(&str, &str)], expected: Expect) {
    let mut found = String::new();
    for (old, new) in edits {
        let [mut anew, mut staying] = [Bench::new(), Bench::new()];
        (anew.options, staying.options) = (options.clone(), options.clone());
        let first = anew.build(text);
        assert_eq!(compiled(&first), first.functions);
        staying.build(text);
        let mut db = staying.open(Retention::ForEdits);
        assert_eq!(lines(staying.rebuild(&mut db, text)), "");

        let edited = text.replace(old, new);
        let account = lines(anew.build(&edited));
        assert_eq!(account, lines(staying.rebuild(&mut db, &edited)));
        assert_eq!(lines(anew.build(&edited)), "");
        found += &format!("-- {}\n{account}", new.trim());
    }
    expected.assert_eq(&found);
}

#[test]
fn an_edit_to_ir_recomputes_only_what_it_reaches() {
    check(
        Options::default(),
        IR,
        IR_EDITS,
        expect![[r#"
        -- 4096
        add: parse..code, its text changed
        -- %total
        add: parse..rtl, its text changed
        -- @plus
        plus: parse..rtl, it is new
        count: parse..rtl, its text changed
        -- .str.2
        greet: parse..rtl, its text changed
        -- #7
        add: parse..rtl, its text changed
        count: rtl..rtl, it uses `@add`, which changed
        -- i64 %b, i32 %c) #
        add: parse..code, its text changed
        count: rtl..rtl, it uses `@add`, which changed
        -- define internal i64 @add
        add: parse..rtl, its text changed
        count: rtl..code, it uses `@add`, which changed
        -- i8 zeroext
        greet: rtl..code, it uses `@hook`, which changed
        -- { i8, i64 }
        second: rtl..code, it uses `%pair`, which changed
        -- comdat nodeduplicate
        second: rtl..rtl, it uses `$shared`, which changed
        -- = thread_local global i64
        count: rtl..code, it uses `@counter`, which changed
        -- i64 5
        -- "frame-pointer"="all"
        add: rtl..code, it uses `#0`, which changed
        count: rtl..rtl, it uses `#0`, which changed
        -- cold
        greet: rtl..code, it uses `#1`, which changed
        -- i32 1, i32 2000}
        greet: rtl..code, it uses `!0`, which changed
        -- Level", i32 2
        -- netbsd
        add: rtl..code, the target or the options changed
        second: rtl..code, the target or the options changed
        greet: rtl..code, the target or the options changed
        count: rtl..code, the target or the options changed
    "#]],
    );
}

#[test]
fn an_edit_to_rtl_recomputes_only_what_it_reaches() {
    check(
        Options { language: Language::Rtl, ..Options::default() },
        RTL,
        RTL_EDITS,
        expect![[r#"
        -- x * 5
        start: rtl..code, it uses `step`, which changed
        -- export data table
        start: rtl..rtl, it uses `table`, which changed
        -- put(value: i32)
        -- near
        walk: parse..code, its text changed
        -- return 7
        walk: parse..code, its text changed
        -- y - z
        start: parse..code, its text changed
    "#]],
    );
}

#[test]
fn an_edit_also_recomputes_the_functions_that_inlined_it() {
    let options = Options { optimization: Some(Optimization::Og), ..Options::default() };
    check(
        options,
        INLINING,
        INLINING_EDITS,
        expect![[r#"
            -- 18
            leaf: parse..rtl, its text changed
            outer: rtl..code, it inlines or inlined `@middle`, which changed
            -- %same
            leaf: parse..rtl, its text changed
            -- 24
            outer: rtl..code, it inlines or inlined `@middle`, which changed
            -- 30
            long: parse..code, its text changed
            -- 32
            even: parse..code, its text changed
            -- .str.2
            outer: rtl..rtl, it inlines or inlined `@middle`, which changed
            -- { i64, i32 }
            leaf: rtl..rtl, it uses `%cell`, which changed
            outer: rtl..code, it inlines or inlined `@middle`, which changed
            -- noinline
            leaf: rtl..code, it uses `#0`, which changed
            outer: rtl..code, it inlines or inlined `@middle`, which changed
            -- define weak
            leaf: parse..code, its text changed
            outer: rtl..code, it inlines or inlined `@middle`, which changed
        "#]],
    );
}

#[test]
fn edits_are_explained_without_a_cache_too() {
    let mut db = Database::accounted(Options::default(), Retention::ForEdits, None, Path::new("file"));
    let bench = Bench::new();
    assert_eq!(compiled(&bench.rebuild(&mut db, IR)), 4);
    let edited = IR.replace("17", "18").replace("i8 signext", "i8 zeroext");
    expect![[r#"
        add: parse..code, its text changed
        greet: rtl..code, something that it uses changed
    "#]]
    .assert_eq(&lines(bench.rebuild(&mut db, &edited)));
}

#[test]
fn any_history_of_edits_and_processes_equals_a_cold_build() {
    for (language, level, original, edits) in [
        (Language::Llvm, None, IR, IR_EDITS),
        (Language::Rtl, None, RTL, RTL_EDITS),
        (Language::Llvm, Some(Optimization::Og), INLINING, INLINING_EDITS),
    ] {
        let (mut random, mut bench) = (fastrand::Rng::with_seed(6), Bench::new());
        // Small enough that entries are dropped along the way.
        bench.cache.limit = 32 << 10;
        (bench.options.language, bench.options.optimization) = (language, level);
        let (mut db, mut text) = (bench.open(Retention::ForEdits), original.to_owned());
        let (mut made, mut reused, mut refusals) = (0, 0, 0);
        for _ in 0..120 {
            let mut items: Vec<_> = text.split("\n\n").collect();
            let (here, there) = (random.usize(..items.len()), random.usize(..items.len()));
            match random.u8(..16) {
                0 | 1 => items.swap(here, there),
                2 => _ = items.remove(here),
                3 => items.insert(there, items[here]),
                4 => bench.options.relocation_model = random.bool().then_some(RelocationModel::Pic),
                5 => bench.options.optimization = (random.u8(..3) == 0).then_some(Optimization::O0).or(level),
                6 => bench.options.cpu = random.bool().then(|| "niagara4".to_owned()),
                7 => bench.options.function_sections ^= true,
                8..12 if db.object().is_err() => items = vec![original],
                _ => {}
            }
            let (old, new) = edits[random.usize(..edits.len())];
            text = items.join("\n\n");
            text = if text.contains(new) { text.replace(new, old) } else { text.replace(old, new) };
            if random.u8(..4) > 0 {
                db = bench.open(if random.bool() { Retention::ForEdits } else { Retention::OneShot });
            }
            db.set_options(bench.options.clone());

            let account = bench.rebuild(&mut db, &text);
            assert!(account.fault.is_none(), "{:?}", account.fault);
            if db.object().is_ok() {
                made += compiled(&account);
                reused += account.functions - compiled(&account);
            } else {
                refusals += 1;
            }
        }
        assert!(
            made > 10 && reused > 25 && refusals > 10,
            "{made} made, {reused} reused, {refusals} refusals"
        );
    }
}

#[test]
fn another_build_of_the_compiler_shares_nothing() {
    let mut bench = Bench::new();
    bench.build(IR);
    bench.cache.compiler = vec![2];
    let account = bench.build(IR);
    assert_eq!(compiled(&account), 4);
    assert!(account.recomputed.iter().all(|each| each.reason == Reason::Compiler));
    bench.cache.compiler = vec![1];
    assert_eq!(lines(bench.build(IR)), "");
}

#[test]
fn a_failed_build_keeps_the_functions_that_compiled() {
    let bench = Bench::new();
    bench.build(&IR.replace("ret i64 %new", "ret i64 %missing"));
    assert_eq!(lines(bench.build(IR)), "count: parse..code, it is new\n");
}

#[test]
fn the_least_recently_used_entries_make_room() {
    let file = |seed: u32| -> String {
        let function = |number| format!("define i32 @f{number}() {{\n  ret i32 {number}\n}}\n");
        (seed * 20..seed * 20 + 20).map(function).collect()
    };
    let mut bench = Bench::new();
    bench.cache.limit = 64 << 10;
    bench.build(&file(0));
    for seed in 1..30 {
        bench.build(&file(seed));
        assert_eq!(lines(bench.build(&file(0))), "");
        assert!(fs::metadata(bench.cache.file()).unwrap().len() <= bench.cache.limit);
    }
    assert_eq!((compiled(&bench.build(&file(29))), compiled(&bench.build(&file(1)))), (0, 20));

    bench.cache.limit = 0;
    assert!(bench.build(&file(30)).fault.is_none());
    assert_eq!(bench.cache.usage().unwrap().entries, 0);
}

#[test]
fn a_damaged_entry_or_a_swapped_one_is_noticed() {
    for damage in [
        "UPDATE entries SET value = CAST(x'07' || substr(value, 2) AS BLOB)",
        "UPDATE entries SET value = x''",
        "UPDATE entries SET value = 5",
        "UPDATE entries SET value = (SELECT value FROM entries ORDER BY place LIMIT 1)",
        "DROP TABLE entries",
    ] {
        let bench = Bench::new();
        bench.build(IR);
        rusqlite::Connection::open(bench.cache.file()).unwrap().execute_batch(damage).unwrap();
        assert!(matches!(bench.build(IR).fault, Some(CacheError::Damaged(_))), "{damage}");
        assert_eq!(lines(bench.build(IR)), "", "{damage}");
    }
}

#[test]
fn random_damage_to_the_file_never_changes_the_object() {
    let (bench, mut random, mut noticed) = (Bench::new(), fastrand::Rng::with_seed(7), 0);
    bench.build(IR);
    let sound = fs::read(bench.cache.file()).unwrap();
    let in_use: Vec<_> = (0..sound.len()).filter(|&at| sound[at] != 0).collect();
    for turn in 0..60 {
        let mut bytes = sound.clone();
        match turn % 4 {
            0 => bytes.truncate(random.usize(..bytes.len())),
            1 => bytes[random.usize(..100)] = random.u8(..),
            _ => bytes[in_use[random.usize(..in_use.len())]] ^= 1 << random.u8(..8),
        }
        bench.cache.clean().unwrap();
        fs::write(bench.cache.file(), bytes).unwrap();
        noticed += usize::from(bench.build(&IR.replace("17", "18")).fault.is_some());
    }
    assert!(noticed > 20, "only {noticed} were noticed");
}
