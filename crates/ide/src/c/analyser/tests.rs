//! What an edit makes the analyser do again, and that the result always equals a fresh one's.

use std::fmt::Write;
use std::path::Path;

use db::{Database, Interrupt, Options, Retention, Stage};
use expect_test::expect;
use syntax::{TextRange, TextSize};

use super::Analyser;
use crate::c::fixture::{File, version};
use crate::fixture::hover_text;

const TEXT: &str = r#"#define STEP 3
#define NAME kept
#define BLOCK(body) body
double weigh(long);
void fill(char *);
static long cube(long side) {
  long square = side * side;
  return square * side + 11;
}
static long twice(long once) { return cube(once) + cube(once + 12); }
__attribute__((noinline)) static long apart(long value) {
  return value * 13;
}
static inline __attribute__((always_inline)) long forced(long given) { return given ^ 14; }
double total(long count, double scale) {
  double NAME = 0;
  for (long i = 0; i < count; i += STEP)
    NAME += weigh(twice(i)) * scale;
  return NAME;
}
long other(long a, long b) {
  BLOCK(long early = apart(a);
        long late = cube(b);)
  return late - early + forced(a);
}
double alone(double x) {
  char buffer[8000];
  fill(buffer);
  return __builtin_fmod(x, 15);
}
"#;

/// It gives the functions that were read, and those whose code was made again.
struct Session(Analyser);

impl Session {
    fn new() -> Session {
        Session(Analyser::new(Database::accounted(
            Options::default(),
            Retention::ForEdits,
            None,
            Path::new(""),
        )))
    }

    fn finish(&mut self, text: &str) -> String {
        self.0.load(version("-xc", text));
        self.0.finish(&Interrupt::default()).unwrap();
        self.work()
    }

    fn cover(&mut self, text: &str, part: &str) -> String {
        self.0.load(version("-xc", text));
        let range = TextRange::at(TextSize::new(text.find(part).unwrap() as u32), TextSize::of(part));
        self.0.cover(&[range], &Interrupt::default()).unwrap();
        self.work()
    }

    fn work(&mut self) -> String {
        let mut read = std::mem::take(&mut *self.0.known.reads.lock().unwrap());
        let compiled = self.0.db.settle().recomputed.into_iter().filter(|each| each.through == Stage::Code);
        let mut compiled: Vec<_> = compiled.map(|each| each.function).collect();
        read.sort();
        compiled.sort();
        format!("read [{}], compiled [{}]", read.join(" "), compiled.join(" "))
    }
}

#[test]
fn an_edit_reads_only_the_functions_that_it_changes() {
    let (mut session, mut text) = (Session::new(), TEXT.to_owned());
    let mut log = format!("opening: {}\n", session.finish(&text));
    for (what, old, new) in [
        ("a comment at the top", "#define STEP", "/* One\n   two */\n#define STEP"),
        ("a comment in a body", "  return square", "  // Nearly done.\n  return /* at last */ square"),
        ("spaces", "i < count", "i<count"),
        ("a body", "x, 15", "x, 25"),
        ("a body that is called", "value * 13", "value * 23"),
        ("a body that is inlined", "side + 11", "side + 21"),
        ("a macro", "STEP 3", "STEP 4"),
        ("a variable's name", "char buffer[8000];\n  fill(buffer)", "char bytes[8000];\n  fill(bytes)"),
    ] {
        assert!(text.contains(old));
        text = text.replace(old, new);
        writeln!(log, "{what}: {}", session.finish(&text)).unwrap();
    }
    expect![[r#"
        opening: read [alone apart other total], compiled [alone apart other total]
        a comment at the top: read [], compiled []
        a comment in a body: read [], compiled []
        spaces: read [], compiled []
        a body: read [alone], compiled [alone]
        a body that is called: read [apart], compiled [apart]
        a body that is inlined: read [other total], compiled [other total]
        a macro: read [total], compiled [total]
        a variable's name: read [alone], compiled []
    "#]]
    .assert_eq(&log);
}

#[test]
fn hints_compile_only_the_functions_that_they_are_about() {
    let parts = ["buffer[8000]", "return value", "side * side", "return given"];
    let log = parts.map(|part| format!("{part}: {}\n", Session::new().cover(TEXT, part)));
    expect![[r#"
        buffer[8000]: read [alone], compiled [alone]
        return value: read [apart], compiled [apart]
        side * side: read [other total], compiled [other total]
        return given: read [apart other], compiled [apart other]
    "#]]
    .assert_eq(&log.concat());
}

#[test]
fn findings_outlast_versions_that_were_not_finished() {
    let (mut session, raised) = (Session::new(), Interrupt::default());
    session.finish(TEXT);
    raised.raise();
    for lines in 1..4 {
        let text = "\n".repeat(lines) + TEXT;
        assert_eq!(session.cover(&text, "buffer"), "read [], compiled []");
        assert!(session.0.finish(&raised).is_none());
    }
    assert_eq!(session.finish(TEXT), "read [], compiled []");
}

/// Each swaps one text for the other.
const EDITS: &[(&str, &str)] = &[
    ("#define BLOCK", "// A comment.\n\n#define  BLOCK"),
    ("  return square", "  /* Nearly\n done. */ return  square"),
    ("i < count", "i<count"),
    ("for (long i = 0;", "for (long\n i = 0;"),
    ("STEP 3", "STEP 5000"),
    ("NAME kept", "NAME scale2"),
    ("side + 11", "side + weigh(side)"),
    ("static long cube", "extern long cube"),
    ("__attribute__((noinline)) static", "/**/ static"),
    ("weigh(twice(i))", "weigh(i)"),
    ("= cube(b);", "= b ? 1 : 2;"),
    ("char buffer[8000];", "volatile int added = 1;\n  char buffer[80];"),
    ("  fill(buffer);", "  fill(\"text\"); asm(\"frobnicate\");"),
    ("return value *", "asm(\"frobnicate\"); return value  *"),
    ("long other(", "long first(long only) { return cube(only); }\nlong  other("),
    ("double alone(", "double renamed("),
    ("long a, long b", "long b, long a"),
    ("double total(", "#line 3\ndouble  total("),
];

/// All that a client could ask.
fn everything(file: &File) -> String {
    let (shown, db) = (file.shown(), file.analyser.db());
    let (hints, lenses) = (shown.hints(TextRange::up_to(TextSize::of(&file.text))), shown.lenses(None));
    let mut all = format!("{hints:#?}\n{lenses:#?}\n{:#?}\n", shown.diagnostics());
    let heads = lenses.iter().map(|lens| lens.range.start());
    for offset in hints.iter().map(|hint| hint.offset - TextSize::new(1)).chain(heads) {
        all.extend(shown.hover(db, offset).map(|hover| hover_text(&file.text, &hover)));
    }
    for lens in &lenses {
        writeln!(all, "{:?}", shown.view(db, &lens.symbol, Stage::Code)).unwrap();
    }
    all
}

#[test]
fn any_history_gives_what_a_fresh_analyser_does() {
    for (seed, arguments) in ["-xc", "-xc", "-xc++", "-xc -O0", "-xc -O3"].into_iter().enumerate() {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let (mut analyser, mut text) = (Analyser::default(), TEXT.to_owned());
        for step in 0..20 {
            let (one, other) = EDITS[random.usize(..EDITS.len())];
            text =
                if text.contains(one) { text.replacen(one, other, 1) } else { text.replacen(other, one, 1) };
            let fresh = File::new(arguments, &text);
            analyser.load(version(arguments, &text));
            for _ in 0..random.usize(..3) {
                let start = random.usize(..text.len());
                let range = crate::text_range(&(start..text.len().min(start + random.usize(..80))));
                let analysis = analyser.cover(&[range], &Interrupt::default()).unwrap();
                let file = File::with(analyser, analysis, &text);
                assert_eq!(file.shown().uncovered(range), None);
                assert_eq!(file.shown().hints(range), fresh.shown().hints(range), "{seed}, {step}:\n{text}");
                analyser = file.analyser;
            }
            if random.u8(..3) > 0 {
                let file = File::finished(analyser, &text);
                assert_eq!(everything(&file), everything(&fresh), "{seed}, {step}:\n{text}");
                analyser = file.analyser;
            }
        }
    }
}
