//! What an edit recomputes, counted where the passes run, and that the result always equals a cold build's.

mod differential;
mod front_end;
mod optimized;
mod passes;
mod reoptimized;
mod runs;
mod text;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use expect_test::{Expect, expect};
use salsa::plumbing::AsId;
use salsa::{Database as _, DatabaseKeyIndex, EventKind, Storage};
use syntax::llvm::ItemKind;

use crate::stage::Work;
use crate::{Database, Diagnostic, Options, RelocationModel, Retention, Stage, queries};

const FILE: &str = r#"target triple = "sparc64-unknown-linux-gnu"

%pair = type { i32, i32 }

@counter = global i64 0
@.str.1 = private constant [3 x i8] c"hi\00"

declare i32 @puts(ptr)
declare void @hook()

define i64 @add(i64 %a, i64 %b) #0 {
entry:
  %sum = add i64 %a, %b
  %more = add i64 %sum, 17
  ret i64 %more
}

define ptr @second(ptr %p) {
  %field = getelementptr %pair, ptr %p, i64 0, i32 1
  ret ptr %field
}

define void @greet() {
  call i32 @puts(ptr @.str.1)
  call void @hook()
  ret void
}

define i64 @count() {
  %old = load i64, ptr @counter
  %new = call i64 @add(i64 %old, i64 1)
  ret i64 %new
}

attributes #0 = { nounwind }
"#;

fn options() -> Options {
    Options { verify: true, ..Options::default() }
}

fn cold(text: &str, options: Options, retention: Retention) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let mut db = Database::new(options, retention);
    db.set_text(text.to_owned());
    db.object()
}

fn name(work: Work) -> &'static str {
    match work {
        Work::Stage(stage) => stage.name(),
        Work::Optimize => "optimize",
        Work::Finish => "finish",
    }
}

fn names_in_order(runs: impl Iterator<Item = Work>) -> Vec<&'static str> {
    let mut runs: Vec<Work> = runs.collect();
    runs.sort_by_key(|&work| match work {
        Work::Stage(stage) => (stage as u8, 0),
        Work::Optimize => (Stage::Rtl as u8, 1),
        Work::Finish => (Stage::Rtl as u8, 2),
    });
    runs.into_iter().map(name).collect()
}

struct Session {
    db: Database,
    options: Options,
    /// The queries that salsa ran.
    runs: Arc<Mutex<Vec<DatabaseKeyIndex>>>,
}

impl Session {
    fn new() -> Session {
        Session::of(FILE, options())
    }

    fn of(text: &str, options: Options) -> Session {
        let runs = Arc::<Mutex<Vec<_>>>::default();
        let log = runs.clone();
        let storage = Storage::new(Some(Box::new(move |event| {
            if let EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(database_key);
            }
        })));
        let mut session = Session {
            db: Database::with_storage(options.clone(), Retention::ForEdits, storage),
            options,
            runs,
        };
        session.build(text.to_owned());
        session
    }

    /// Lists the stages that ran for each function.
    fn build(&mut self, text: String) -> String {
        self.runs.lock().unwrap().clear();
        self.db.runs.lock().unwrap().clear();
        let expected = cold(&text, self.options.clone(), Retention::OneShot).unwrap();
        self.db.set_text(text);
        assert!(self.db.object().unwrap() == expected, "the object differs from a cold build's");

        let (db, runs) = (&self.db, self.db.runs.lock().unwrap().clone());
        let mut lines = BTreeMap::new();
        for entry in db.entries().iter().filter(|entry| entry.outline.kind == ItemKind::Function) {
            let keys = [entry.item.as_id(), queries::rtl(db, entry.item).as_ref().ok().unwrap().id.as_id()];
            let own = runs.iter().filter(|(_, subject)| keys.contains(subject));
            let stages = names_in_order(own.map(|&(work, _)| work));
            if !stages.is_empty() {
                let name = &db.text()[entry.outline.name];
                lines.insert(name, format!("{name}: {}\n", stages.join(" ")));
            }
        }
        lines.into_values().collect()
    }
}

#[test]
fn verifying_tells_the_traced_code_from_any_other() {
    let db = &Session::new().db;
    for entry in db.entries().iter().filter(|entry| entry.outline.kind == ItemKind::Function) {
        let lowered = queries::lowered(db, entry.item).ok().unwrap();
        let selected = queries::result_of(queries::select, db, lowered.id).unwrap();
        let allocation = queries::result_of(queries::color, db, lowered.id).unwrap();
        let function = lowered.id.function(db);
        let check = |code: &elf::Code| sparc::check_traced_code(&function, &selected, &allocation, code);
        let mut code = elf::Code::clone(queries::code(db, lowered.id).as_ref().unwrap());
        assert_eq!(check(&code), Ok(()));
        code.words.swap(0, 1);
        assert!(check(&code).is_err());
    }
}

#[track_caller]
fn check(replacements: &[(&str, &str)], reruns: Expect) {
    let edited = replacements.iter().fold(FILE.to_owned(), |text, (old, new)| {
        assert!(text.contains(old));
        text.replace(old, new)
    });
    reruns.assert_eq(&Session::new().build(edited));
}

#[test]
fn a_report_runs_the_freed_stages_once_and_follows_its_function() {
    let mut session = Session::new();
    let reports = |session: &Session| {
        let runs = std::mem::take(&mut *session.runs.lock().unwrap());
        let names = runs.iter().map(|run| session.db.ingredient_debug_name(run.ingredient_index()));
        names.filter(|name| ["report", "color"].contains(&&**name)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(reports(&session), "color color color color");
    let passes = |session: &Session| {
        let runs = std::mem::take(&mut *session.db.runs.lock().unwrap());
        runs.iter().map(|&(work, _)| name(work)).collect::<Vec<_>>().join(" ")
    };
    passes(&session);
    let before = session.db.report("add").unwrap();
    assert_eq!(reports(&session), "report");
    assert_eq!(passes(&session), "parse rtl dag select liveness color");

    session.db.set_text(FILE.replace("@counter = global i64 0", "@counter = global i64 100"));
    let after = session.db.report("add").unwrap();
    assert_eq!(reports(&session) + &passes(&session), "");
    assert_eq!(after.allocation, before.allocation);
    assert_eq!(&session.db.text()[after.values[2].span.clone()], "%sum");
}

#[test]
fn renumbering_changes_no_fingerprint_and_runs_no_stage() {
    let text = |round: usize| -> String {
        let constant = |n| if n == 0 { 1000 + round } else { n };
        let function = |n| {
            format!(
                "define i64 @f{n}(i64 %a) !dbg !{} {{\n  %b = xor i64 %a, {}\n  ret i64 %b\n}}\n",
                n + round,
                constant(n)
            )
        };
        (0..100).map(function).collect()
    };
    let mut session = Session::of("", options());
    let mut before = Vec::new();
    for round in 0..6 {
        session.db.set_text(text(round));
        let (db, entries) = (&session.db, session.db.entries());
        let digests = db.in_parallel(entries, |db, entry| {
            crate::function_fingerprint(db, entry.item).map(|fingerprint| fingerprint.digest).unwrap()
        });
        let same = digests.iter().zip(&before).filter(|(new, old)| new == old).count();
        assert_eq!(same, if round == 0 { 0 } else { 99 });
        before = digests;
    }
    let runs = session.db.runs.lock().unwrap();
    assert!(runs.iter().all(|run| matches!(run.0, Work::Stage(Stage::Parse | Stage::Rtl))));
}

#[test]
fn an_interrupt_stops_the_work_and_keeps_what_was_done() {
    let (mut db, interrupt) = (Database::new(options(), Retention::ForEdits), crate::Interrupt::default());
    db.set_text(FILE.to_owned());
    let compiled = || db.runs.lock().unwrap().iter().filter(|run| run.0 == Work::Stage(Stage::Code)).count();
    let stopped = db.unless(&interrupt, |db| {
        assert!(db.faults(&[*db.function_named("add").unwrap()]).is_empty());
        interrupt.raise();
        db.diagnostics()
    });
    let within_a_query = db.unless(&interrupt, |db| db.faults(db.entries()));
    assert_eq!((stopped.is_none(), within_a_query.is_none(), compiled()), (true, true, 1));
    assert_eq!((db.diagnostics().len(), compiled()), (0, 4));
}

#[test]
fn editing_a_body_reruns_that_function_and_not_its_caller() {
    check(
        &[("%sum, 17", "%sum, 18")],
        expect![[r#"
        @add: parse rtl dag select liveness color code
    "#]],
    );
}

#[test]
fn a_comment_between_items_reruns_nothing() {
    check(&[("define ptr", "; The second field.\n\ndefine ptr")], expect![""]);
}

#[test]
fn a_comment_in_a_body_stops_at_rtl() {
    check(
        &[("  ret i64 %more", "  ; All done.\n  ret i64 %more")],
        expect![[r#"
        @add: parse rtl
    "#]],
    );
}

#[test]
fn moving_a_function_reruns_nothing() {
    let second = &FILE[FILE.find("define ptr").unwrap()..FILE.find("define void").unwrap()];
    check(&[(second, ""), ("attributes #0", &format!("{second}attributes #0"))], expect![""]);
}

#[test]
fn renaming_locals_stops_at_rtl() {
    check(
        &[("%sum", "%total"), ("entry", "start")],
        expect![[r#"
        @add: parse rtl
    "#]],
    );
}

#[test]
fn renumbering_strings_and_attribute_groups_stops_at_rtl() {
    check(
        &[("@.str.1", "@.str.2"), ("#0", "#7")],
        expect![[r#"
            @add: parse rtl
            @count: parse rtl
            @greet: parse rtl
        "#]],
    );
}

#[test]
fn renaming_a_function_stops_at_rtl() {
    check(
        &[("@add", "@plus")],
        expect![[r#"
        @count: parse rtl
        @plus: parse rtl
    "#]],
    );
}

#[test]
fn a_changed_type_reruns_only_its_users() {
    check(
        &[("{ i32, i32 }", "{ i64, i32 }")],
        expect![[r#"
        @second: parse rtl dag select liveness color code
    "#]],
    );
}

#[test]
fn a_changed_declaration_reruns_only_its_users() {
    check(
        &[("declare void @hook", "declare extern_weak void @hook")],
        expect![[r#"
        @greet: parse rtl dag select liveness color code
    "#]],
    );
}

#[test]
fn a_changed_initialiser_reruns_no_function() {
    check(&[("global i64 0", "global i64 5")], expect![""]);
}

#[test]
fn a_new_function_disturbs_no_other_and_shares_equal_code() {
    let twin =
        "define ptr @twin(ptr %q) {\n  %r = getelementptr %pair, ptr %q, i64 0, i32 1\n  ret ptr %r\n}\n";
    check(
        &[("attributes #0", &format!("{twin}attributes #0"))],
        expect![[r#"
        @twin: parse rtl
    "#]],
    );
}

#[test]
fn undoing_an_edit_stops_at_rtl() {
    let mut session = Session::new();
    session.build(FILE.replace("%sum, 17", "%sum, 18"));
    assert_eq!(session.build(FILE.to_owned()), "@add: parse rtl\n");
}

#[test]
fn code_survives_the_eviction_of_the_stages_before_it() {
    let function = |number| format!("define i32 @f{number}(i32 %x) {{\n  ret i32 {number}\n}}\n");
    let mut text: String = (0..40).map(function).collect();
    let mut session = Session::new();
    session.build(text.clone());
    for number in 0..40 {
        text = text.replace(&format!("@f{number}(i32 %x"), &format!("@f{number}(i32 %y"));
        assert_eq!(session.build(text.clone()), format!("@f{number}: parse rtl\n"));
    }
}

#[test]
fn the_inputs_of_removed_items_are_used_again() {
    let mut session = Session::new();
    let mut items = rustc_hash::FxHashSet::default();
    for version in 0..20 {
        session.build(FILE.replace("@add", &format!("@add{version}")));
        items.extend(session.db.entries().iter().map(|entry| entry.item));
    }
    assert_eq!(items.len(), session.db.entries().len() + 1);
}

/// Replaces only the part that differs.
fn edit_into(db: &mut Database, text: &str) {
    let (old, new) = (db.text().as_bytes(), text.as_bytes());
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let kept = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let deleted = syntax::TextRange::new((start as u32).into(), ((old.len() - kept) as u32).into());
    db.edit(deleted, &text[start..new.len() - kept]);
}

#[test]
fn any_history_of_edits_equals_a_cold_build() {
    const SWAPS: [(&str, &str); 10] = [
        ("17", "4096"),
        ("@add", "@plus"),
        ("define i64 @add", "define internal i64 @add"),
        ("@hook()\n\n", "@puts()\n\n"),
        ("%pair =", "%other ="),
        ("{ i32, i32 }", "{ i8, i64 }"),
        ("global i64", "thread_local global i64"),
        ("nounwind", "\"frame-pointer\"=\"all\""),
        ("sparc64-unknown-linux-gnu", "sparc64-unknown-netbsd"),
        ("@counter = global", "@counter = hidden global"),
    ];
    let (mut random, mut objects, mut refusals) = (fastrand::Rng::with_seed(1), 0, 0);
    for retention in [Retention::ForEdits, Retention::OneShot] {
        let (mut db, mut options, mut text) =
            (Database::new(options(), retention), options(), FILE.to_owned());
        for _ in 0..300 {
            let mut items: Vec<_> = text.split("\n\n").collect();
            let (here, there) = (random.usize(..items.len()), random.usize(..items.len()));
            let (old, new) = SWAPS[random.usize(..SWAPS.len())];
            match random.u8(..10) {
                0 => items.swap(here, there),
                1 => _ = items.remove(here),
                2 => items.insert(there, items[here]),
                3 => items[here] = &items[here][..random.usize(..=items[here].len())],
                4 => {
                    options.relocation_model = random.bool().then_some(RelocationModel::Pic);
                    db.set_options(options.clone());
                }
                5 | 6 => items = vec![FILE],
                _ => {}
            }
            text = items.join("\n\n");
            if random.bool() {
                text = text.replace(old, new);
            }
            if random.bool() {
                db.set_text(text.clone());
            } else {
                edit_into(&mut db, &text);
            }
            let warm = db.object();
            assert!(warm == cold(&text, options.clone(), Retention::OneShot), "after an edit to:\n{text}");
            assert!(warm.as_ref().err().into_iter().flatten().all(|fault| !fault.is_internal()), "{warm:?}");
            *(if warm.is_ok() { &mut objects } else { &mut refusals }) += 1;
        }
    }
    assert!(objects > 100 && refusals > 100, "{objects} objects and {refusals} refusals");
}

#[test]
fn threads_do_not_change_the_object() {
    let padding = "x".repeat(20_000);
    let function = |number: u32| {
        let (factor, callee) = (number % 50, number / 2);
        format!(
            "define i64 @f{number}(i64 %x) {{\n  ; {padding}\n  %y = mul i64 %x, {factor}\n  \
             %z = call i64 @f{callee}(i64 %y)\n  ret i64 %z\n}}\n"
        )
    };
    let text: String = (0..300).map(function).collect();
    let build = |threads, retention| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| cold(&text, options(), retention).unwrap())
    };
    let whole = build(1, Retention::ForEdits);
    assert!(build(1, Retention::OneShot) == whole && build(4, Retention::OneShot) == whole);
}

#[test]
fn a_panic_names_its_function_and_stage_and_spares_the_others() {
    let mut db = Database::new(options(), Retention::OneShot);
    db.set_text(FILE.replace("ret i64 %new", "ret i64 %missing"));
    let entries = db.entries().to_vec();
    let outcome = crate::build::for_each(&db, &entries, |db, item| {
        Stage::Code.run(|| Stage::Color.run(|| assert!(**item.name(db) != *b"second", "out of colours")));
        queries::compile(db, item).map(drop)
    });
    let [bug, fault] = &outcome.unwrap_err()[..] else { panic!("two diagnostics are expected") };
    assert_eq!(bug.message, "internal error in `@second` at stage `color`: out of colours");
    assert!(bug.is_internal() && !fault.is_internal());
    assert_eq!(&db.text()[fault.range.clone().unwrap()], "%missing");
}

#[test]
fn types_that_contain_themselves_are_refused_alike_after_any_edits() {
    let user = "@g = global %b zeroinitializer\n";
    let (a, b) = ("%a = type { i8, %b }\n", "%b = type { %c, %a }\n");
    let chain = String::from_iter((1..300).map(|link| format!("%c{link} = type {{ %c{} }}\n", link - 1)));
    let mut db = Database::new(options(), Retention::ForEdits);
    for (types, is_sound) in [
        (format!("%a = type i8\n{b}%c = type i8\n"), true),
        (format!("{a}{b}%c = type i8\n"), false),
        (format!("{b}{a}%c = type i8\n"), false),
        (format!("{a}%c = type i8\n"), false),
        (format!("%a = type i8\n{b}%c = type %c299\n%c0 = type i8\n{chain}"), false),
        (format!("%a = type i8\n{b}%c = type %c250\n%c0 = type i8\n{chain}"), true),
    ] {
        let text = types + user;
        db.set_text(text.clone());
        assert_eq!(db.object().is_ok(), is_sound);
        assert_eq!(db.object(), cold(&text, options(), Retention::OneShot));
    }
}
