//! A line of figures above each function.
//!
//! ```text
//! 14 instructions, windowed, 176 frame bytes, 0 spills, integer pressure 3/26 (since saving: +2 instructions)
//! ```

use db::{Database, Entry};
use report::{Pressure, Summary};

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
    let changes = match before {
        Before::Absent => return format!("{now} (new since saving)"),
        Before::Unknown => Vec::new(),
        Before::Compiled(before) => changes(before, now),
    };
    if changes.is_empty() { now.to_string() } else { format!("{now} (since saving: {})", changes.join(", ")) }
}

fn summary(db: &Database, function: &Entry) -> Option<Summary> {
    Some(db.guard(function, digest).ok()??.summary)
}

fn changes(before: Summary, now: Summary) -> Vec<String> {
    let figures = |summary: Summary| {
        let needed = |peak: Option<Pressure>| peak.map_or(0, |peak| i64::from(peak.needed));
        [
            (summary.instructions as i64, "instruction", "instructions"),
            (summary.frame_bytes as i64, "frame byte", "frame bytes"),
            (summary.spills as i64, "spill", "spills"),
            (needed(summary.integer_peak), "integer pressure", "integer pressure"),
            (needed(summary.float_peak), "float pressure", "float pressure"),
        ]
    };
    let changed = figures(before).into_iter().zip(figures(now)).filter(|(old, new)| old != new);
    let changes = changed.map(|((old, ..), (new, one, many))| {
        format!("{:+} {}", new - old, if new.abs_diff(old) == 1 { one } else { many })
    });
    changes.chain((before.window != now.window).then(|| format!("was {}", before.window.name()))).collect()
}

#[cfg(test)]
mod tests {
    use db::Language;
    use expect_test::expect;

    use super::*;
    use crate::fixture::{check_marks, database};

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
