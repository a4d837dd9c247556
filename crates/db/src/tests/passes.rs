//! What each pass does, and what it must not do.
//!
//! A test shows `@f` as its pass first changes it, or as the pass last saw it if it never does. Each function has a
//! part that the pass takes, and one like it that it must leave.

mod calls;
mod control_flow;
mod loops;
mod memory;

use expect_test::Expect;

use super::options;
use crate::{Database, Options, PassText, Retention};

const DECLARATIONS: &str = "declare void @use(...)\ndeclare i1 @again()\ndeclare i32 @personality(...)\n";

/// `!3` is for an `int`, and `!4` for a `float`.
const TAGS: &str = r#"
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"#;

fn passes(text: &str) -> Vec<PassText> {
    let mut db = Database::new(Options { optimize: true, ..options() }, Retention::ForEdits);
    db.set_text(DECLARATIONS.to_owned() + text);
    assert_eq!(db.object().err(), None);
    db.passes(Some("f")).unwrap()
}

#[track_caller]
fn check(pass: &str, text: &str, expected: Expect) {
    let runs = passes(text);
    let change = runs.windows(2).find(|pair| pair[1].pass == pass && pair[0].text != pair[1].text);
    let first = Some(&runs[0]).filter(|first| first.pass == pass);
    expected.assert_eq(&first.or(change.map(|pair| &pair[1])).expect("the pass does something").text);
}

/// For what no pass may do.
#[track_caller]
fn check_last(text: &str, expected: Expect) {
    expected.assert_eq(&passes(text).last().unwrap().text);
}

#[track_caller]
fn check_idle(pass: &str, text: &str) {
    let runs = passes(text);
    assert!(runs.iter().any(|run| run.pass == pass), "`{pass}` does not run");
    for pair in runs.windows(2).filter(|pair| pair[1].pass == pass) {
        assert_eq!(pair[0].text, pair[1].text);
    }
}

/// `@f` with a loop on `%i`, from 0 by `%next`, that tests at its end.
fn looping(params: &str, ty: &str, body: &str, step: &str, stays: &str) -> String {
    format!(
        "define {ty} @f({params}) {{
        entry:
          br label %top
        top:
          %i = phi {ty} [ 0, %entry ], [ %next, %top ]
          {body}
          %next = {step}
          %stays = icmp {stays}
          br i1 %stays, label %top, label %done
        done:
          ret {ty} %next
        }}"
    )
}
