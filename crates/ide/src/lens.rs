//! A line of figures above each function and each loop.
//!
//! ```text
//! 14 instructions, windowed, 176 frame bytes, 0 spills, integer pressure 3/26 (since saving: +2 instructions)
//! ```

use std::fmt::Display;

use db::{Database, Entry};
use report::{Cost, Pressure, Summary};
use syntax::TextRange;

use crate::digest::digest;
use crate::name;

/// What the file had for a function when it was last saved.
pub(crate) enum Before {
    Absent,
    /// There is no saved file, or the function did not compile there.
    Unknown,
    Compiled(Summary),
}

impl From<Option<Summary>> for Before {
    fn from(summary: Option<Summary>) -> Before {
        summary.map_or(Before::Unknown, Before::Compiled)
    }
}

/// `saved` is the file as it was last saved, if it has been edited since.
pub fn lens(db: &Database, function: &Entry, saved: Option<&Database>) -> String {
    let before = saved.map_or(Before::Unknown, |saved| {
        saved.function_named(&name(db, function)).map_or(Before::Absent, |old| summary(saved, old).into())
    });
    title(summary(db, function), before)
}

pub(crate) fn title(now: Option<Summary>, before: Before) -> String {
    let Some(now) = now else { return "not compiled".into() };
    match before {
        Before::Absent => format!("{now} (new since saving)"),
        Before::Unknown => now.to_string(),
        Before::Compiled(before) => {
            let window = (before.window != now.window).then(|| format!("was {}", before.window.name()));
            with_changes(now, changes(figures(before), figures(now)).chain(window))
        }
    }
}

fn summary(db: &Database, function: &Entry) -> Option<Summary> {
    Some(db.guard(function, digest).ok()??.summary)
}

/// Where each of a function's loops starts.
pub fn loops(db: &Database, function: &Entry) -> Vec<TextRange> {
    let start = function.outline.range.start();
    costs(db, function).iter().map(|(range, _)| TextRange::empty(range.start() + start)).collect()
}

/// `rank` is a position in [`loops`].
pub fn loop_lens(db: &Database, function: &Entry, rank: usize, saved: Option<&Database>) -> Option<String> {
    let now = costs(db, function);
    let before = saved.and_then(|saved| Some(costs(saved, saved.function_named(&name(db, function))?)));
    // Once a loop has come or gone, nothing tells which is which.
    let before = before.filter(|before| before.len() == now.len()).and_then(|before| before.get(rank));
    Some(loop_title(&now.get(rank)?.1, before.map(|(_, cost)| cost)))
}

fn costs<'a>(db: &'a Database, function: &Entry) -> &'a [(TextRange, Cost)] {
    db.guard(function, digest).ok().flatten().map_or(&[], |digest| &digest.loops)
}

pub(crate) fn loop_title(now: &Cost, before: Option<&Cost>) -> String {
    let figures = |cost: &Cost| {
        [
            (cost.instructions as i64, "instruction", "instructions"),
            (cost.spills as i64, "for spills", "for spills"),
            (cost.cycles as i64, "cycle", "cycles"),
        ]
    };
    with_changes(now, changes(figures(before.unwrap_or(now)), figures(now)))
}

/// A count, and its noun for one and for more.
type Figure = (i64, &'static str, &'static str);

fn figures(summary: Summary) -> [Figure; 5] {
    let needed = |peak: Option<Pressure>| peak.map_or(0, |peak| i64::from(peak.needed));
    [
        (summary.instructions as i64, "instruction", "instructions"),
        (summary.frame_bytes as i64, "frame byte", "frame bytes"),
        (summary.spills as i64, "spill", "spills"),
        (needed(summary.integer_peak), "integer pressure", "integer pressure"),
        (needed(summary.float_peak), "float pressure", "float pressure"),
    ]
}

fn changes<const N: usize>(before: [Figure; N], now: [Figure; N]) -> impl Iterator<Item = String> {
    let changed = before.into_iter().zip(now).filter(|(old, new)| old != new);
    changed.map(|((old, one, many), (new, ..))| {
        format!("{:+} {}", new - old, if new.abs_diff(old) == 1 { one } else { many })
    })
}

fn with_changes(title: impl Display, changes: impl Iterator<Item = String>) -> String {
    match changes.collect::<Vec<_>>().join(", ") {
        changes if changes.is_empty() => title.to_string(),
        changes => format!("{title} (since saving: {changes})"),
    }
}

#[cfg(test)]
mod tests {
    use db::Language;
    use expect_test::expect;

    use super::*;
    use crate::fixture::{check_marks, database};

    #[test]
    fn a_loop_has_the_cost_of_a_turn() {
        let saved = "export fn sum(p: word, n: i64) -> i64 {\n while n != 0 { n := n - 1 }\n return n }";
        let fixture = expect![[r#"
            export fn sum(p: word, n: i64) -> i64 {
                total: i64 := 0
                while n != 0 {
                ^ each turn: 4 instructions (1 load), 4 cycles (since saving: +2 instructions, +2 cycles)
                    n := n - 1
                    total := total + mem.i64[p + 8 * n]
                }
                return total
            }
        "#]];
        check_marks(Language::Rtl, fixture, |db| {
            let (saved, function) = (database(Language::Rtl, saved), &db.entries()[0]);
            let title = |rank| loop_lens(db, function, rank, Some(&saved)).unwrap();
            let marked =
                |(rank, range): (_, TextRange)| (TextRange::at(range.start(), 1.into()), title(rank));
            loops(db, function).into_iter().enumerate().map(marked).collect()
        });
    }

    #[test]
    fn figures_and_their_changes() {
        let saved = "define void @same() { ret void }\ndefine void @grown() { ret void }";
        let fixture = expect![[r#"
            define void @same() { ret void }
                        ^^^^^ 2 instructions, leaf, 0 spills
            define void @grown() { call void @same() ret void }
                        ^^^^^^ 5 instructions, windowed, 176 frame bytes, 0 spills (since saving: +3 instructions, +176 frame bytes, was leaf)
            define void @added() { ret void }
                        ^^^^^^ 2 instructions, leaf, 0 spills (new since saving)
            define void @broken() { ret }
                        ^^^^^^^ not compiled
        "#]];
        check_marks(Language::Llvm, fixture, |db| {
            let saved = database(Language::Llvm, saved);
            db.entries().iter().map(|function| (function.head(), lens(db, function, Some(&saved)))).collect()
        });
    }
}
