//! How often the passes run in a one-shot build, which frees each function's stages as it goes.

use std::path::Path;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FILE, cold, name, options};
use crate::stage::Work;
use crate::{CacheError, Database, Key, Language, Optimization, Options, Retention, Stage, Store, queries};

const DESCRIBED: &str = r#"%pair = type { i8, i32 }
define ptr @f(ptr %p) !dbg !3 {
  %field = getelementptr %pair, ptr %p, i64 0, i32 1, !dbg !5
    #dbg_value(ptr %field, !4, !DIExpression(), !5)
  %next = load ptr, ptr %field, !dbg !5
  ret ptr %next, !dbg !5
}
!llvm.dbg.cu = !{!1}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "f.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, line: 1, unit: !1)
!4 = !DILocalVariable(name: "field", scope: !3)
!5 = !DILocation(line: 2, scope: !3)
"#;

/// `@inner` has a forbidden call, which `-Og` copies into `@outer`. `@twin` has the RTL of `@outer`.
const WARNED: &str = r#"declare void @old() "dontcall-warn"="it is old"
define internal void @inner() alwaysinline {
  call void @old()
  ret void
}
define void @outer() {
  call void @inner()
  call void asm sideeffect ".warning \22mind\22", ""()
  ret void
}
define void @twin() {
  call void @inner()
  call void asm sideeffect ".warning \22mind\22", ""()
  ret void
}
"#;

fn built(text: &str, options: Options) -> Database {
    let mut db = Database::new(options, Retention::OneShot);
    db.set_text(text.to_owned());
    db.object().unwrap();
    db
}

#[test]
fn no_pass_runs_twice() {
    let optimized = Options { optimization: Some(Optimization::Og), ..options() };
    let rtl = Options { language: Language::Rtl, debug_path: Some("f.rtl".into()), ..options() };
    for (text, options, warnings) in [
        (FILE, options(), 0),
        (DESCRIBED, options(), 0),
        (DESCRIBED, optimized.clone(), 0),
        (WARNED, options(), 3),
        (WARNED, optimized, 4),
        ("export fn f(x: i64) -> i64 {\n    y: i64 := x + 1\n    return y\n}\n", rtl, 0),
    ] {
        let mut db = built(text, options);
        assert_eq!(db.take_warnings().len(), warnings, "{text}");
        let runs = db.runs.lock().unwrap().clone();
        let distinct: FxHashSet<_> = runs.iter().map(|&(work, subject)| (name(work), subject)).collect();
        assert!(runs.iter().any(|&(work, _)| work == Work::Stage(Stage::Code)));
        assert_eq!(distinct.len(), runs.len(), "{runs:?} in\n{text}");
    }
}

#[test]
fn new_metadata_leaves_alone_a_function_that_looked_for_a_missing_symbol() {
    let text = "define double @f(double %x) {\n  %y = call double @llvm.floor.f64(double %x)\n  ret double %y\n}\n\
        declare double @llvm.floor.f64(double)\n";
    let mut db = Database::new(Options { optimize: true, ..options() }, Retention::ForEdits);
    let mut runs_after = |more: &str| {
        db.set_text(format!("{text}{more}"));
        db.object().unwrap();
        std::mem::take(&mut *db.runs.lock().unwrap()).len()
    };
    assert_ne!(runs_after(""), 0);
    assert_eq!(runs_after("!7 = !{}\n"), 0);
    assert_ne!(runs_after("!7 = !{}\ndeclare double @floor(double)\n"), 0);
}

#[test]
fn a_build_frees_the_rtl_and_a_report_makes_it_again() {
    let db = built(FILE, options());
    let lowerings = || db.runs.lock().unwrap().iter().filter(|run| run.0 == Work::Stage(Stage::Rtl)).count();
    let item = db.function_named("add").unwrap().item;
    assert!(queries::rtl(&db, item).is_ok());
    assert_eq!(lowerings(), 4);

    let mut fresh = Database::new(options(), Retention::ForEdits);
    fresh.set_text(FILE.to_owned());
    assert_eq!(db.report("add").unwrap().allocation, fresh.report("add").unwrap().allocation);
    assert_eq!(lowerings(), 5);
}

#[derive(Clone, Default)]
pub(super) struct Memory(Arc<Mutex<FxHashMap<Key, Vec<u8>>>>);

impl Store for Memory {
    fn compiler(&self) -> &[u8] {
        &[]
    }

    fn get(&self, key: Key) -> Option<Vec<u8>> {
        self.0.lock().unwrap().get(&key).cloned()
    }

    fn put(&self, key: Key, value: Vec<u8>) {
        self.0.lock().unwrap().insert(key, value);
    }

    fn save(&self) -> Result<(), CacheError> {
        Ok(())
    }
}

impl Memory {
    fn build(&self, text: &str) -> Database {
        let store = Box::new(self.clone());
        let mut db = Database::accounted(options(), Retention::OneShot, Some(store), Path::new("file"));
        db.set_text(text.to_owned());
        assert!(db.object() == cold(text, options(), Retention::OneShot));
        db
    }
}

#[test]
fn debug_information_is_rebuilt_without_lowering_or_compiling() {
    let memory = Memory::default();
    let ran = |text: &str| {
        let runs = memory.build(text).runs.lock().unwrap().clone();
        [Stage::Parse, Stage::Dag].map(|stage| runs.iter().any(|run| run.0 == Work::Stage(stage)))
    };
    assert_eq!(ran(DESCRIBED), [true, true]);
    assert_eq!(ran(&DESCRIBED.replace("line: 2", "line: 9")), [false, false]);
    assert_eq!(ran(&DESCRIBED.replace("!5", "!6")), [true, false]);
    assert_eq!(ran(&DESCRIBED.replace("i8, i32", "i64, i32")), [true, true]);
}

#[test]
fn a_cached_function_still_asks_for_its_checks() {
    let text = "define void @old() \"dontcall-warn\" {\n  ret void\n}\n\
                define void @f() {\n  call void @old()\n  ret void\n}\n";
    let memory = Memory::default();
    let (first, second) = (memory.build(text).take_warnings(), memory.build(text).take_warnings());
    assert_eq!((first.len(), &first), (1, &second));
}

const TAGGED: &str = r#"define void @f(ptr %p) {
  store i16 1, ptr %p, !tbaa !4
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"between", !0, i64 0}
!3 = !{!"short", !2, i64 0}
!4 = !{!3, !3, i64 0}
"#;

#[test]
fn a_function_is_lowered_again_exactly_when_a_tag_means_something_else() {
    let (memory, options) =
        (Memory::default(), Options { optimization: Some(Optimization::Og), ..options() });
    let mut edited = Database::new(options.clone(), Retention::ForEdits);
    let with_parent = |parent| TAGGED.replace("between\", !0", &format!("between\", {parent}"));
    for (text, is_lowered) in [
        (TAGGED.to_owned(), true),
        (TAGGED.replace("!2", "!7"), false),
        (with_parent("!1"), true),
        // A type that contains itself says nothing, and nor does an unknown one.
        (with_parent("!3"), true),
        (with_parent("!9"), false),
        (TAGGED.to_owned(), true),
    ] {
        let store = Box::new(memory.clone());
        let mut cached =
            Database::accounted(options.clone(), Retention::OneShot, Some(store), Path::new("file"));
        for db in [&mut cached, &mut edited] {
            db.set_text(text.clone());
            assert!(db.object() == cold(&text, options.clone(), Retention::OneShot), "{text}");
            let runs = std::mem::take(&mut *db.runs.lock().unwrap());
            assert_eq!(runs.iter().any(|run| run.0 == Work::Stage(Stage::Rtl)), is_lowered, "{text}");
        }
    }
}
