//! A build's errors and warnings, and advice on the functions that have no error.

use std::cmp::Reverse;

use db::{Database, Entry, Warning};
use syntax::TextRange;

use crate::digest::digest;
use crate::{Advice, functions, text_range};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub range: TextRange,
    pub severity: Severity,
    pub message: String,
    pub related: Option<(TextRange, &'static str)>,
    /// Of a spill in a loop, or of a large frame.
    pub burden: Option<Burden>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Burden {
    /// The symbol of the function that has the code.
    pub function: String,
    /// A frame's bytes, or the stores and reloads, where each loop around one multiplies it by eight.
    pub weight: u64,
}

impl Diagnostic {
    pub fn new(range: TextRange, severity: Severity, message: String) -> Diagnostic {
        Diagnostic { range, severity, message, related: None, burden: None }
    }

    /// Sorts spills before frames, and the heaviest first. `None` for all else.
    pub fn gravity(&self) -> Option<impl Ord + use<>> {
        Some((self.severity != Severity::Advice(Advice::SpillInLoop), Reverse(self.burden.as_ref()?.weight)))
    }
}

/// The positions of those that have a burden.
pub fn worst_first(found: &[&Diagnostic]) -> Vec<usize> {
    let mut order: Vec<_> = (0..found.len()).filter(|&position| found[position].burden.is_some()).collect();
    order.sort_by_key(|&position| found[position].gravity());
    order
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning(Warning),
    /// The file may be sound, but it cannot be compiled here.
    Notice,
    /// What is shown may not be what the real build makes.
    Caveat,
    Advice(Advice),
}

/// Why nothing in the file can be compiled. It stands in for all other diagnostics.
pub fn target_notice(db: &Database) -> Option<Diagnostic> {
    let notice = db.target().err()?.into_iter().map(converted).next()?;
    Some(Diagnostic { severity: Severity::Notice, ..notice })
}

/// Compiles the entries, of a file that has no [`target_notice`].
pub fn diagnostics(db: &Database, entries: &[Entry]) -> Vec<Diagnostic> {
    let mut found: Vec<_> = db.faults(entries).into_iter().map(converted).collect();
    for function in functions(entries) {
        let start = function.outline.range.start();
        match db.guard(function, digest) {
            Ok(digest) => {
                found.extend(digest.iter().flat_map(|digest| &digest.remarks).map(|remark| Diagnostic {
                    range: remark.range + start,
                    severity: Severity::Advice(remark.kind),
                    message: remark.message.clone(),
                    related: remark.related.map(|(range, label)| (range + start, label)),
                    burden:
                        remark.weight.map(|weight| Burden { function: crate::name(db, function), weight }),
                }))
            }
            Err(bug) => found.extend(Some(converted(bug)).filter(|bug| !found.contains(bug))),
        }
    }
    found
}

/// The warnings, and the errors that belong to no one entry, such as aliases in a cycle.
pub fn unit_diagnostics(db: &Database) -> Vec<Diagnostic> {
    db.unit_diagnostics().into_iter().map(converted).collect()
}

pub(crate) fn converted(fault: db::Diagnostic) -> Diagnostic {
    Diagnostic {
        range: fault.range.as_ref().map(text_range).unwrap_or_default(),
        severity: match fault.severity {
            db::Severity::Warning(warning) => Severity::Warning(warning),
            db::Severity::Error | db::Severity::Internal => Severity::Error,
        },
        message: fault.message,
        related: fault.related.map(|(span, label)| (text_range(&span), label)),
        burden: None,
    }
}

#[cfg(test)]
mod tests {
    use db::Language;
    use expect_test::{Expect, expect};

    use super::*;
    use crate::fixture::{check_marks, diagnostic_marks};

    fn check(fixture: Expect) {
        check_marks(Language::Llvm, fixture, |db| {
            let all = || [diagnostics(db, db.entries()), unit_diagnostics(db)].concat();
            diagnostic_marks(target_notice(db).map_or_else(all, |notice| vec![notice]))
        });
    }

    #[test]
    fn errors_of_each_kind() {
        check(expect![[r#"
            define i64 @syntax(i64 %a) {
              %b = add i64 %a 1
                              ^ Error: expected `,`, found `1`
              ret i64 %b
            }
            define i64 @types(i32 %a) {
                                  ^^ defined here
                       ^^^^^^ first defined here
              ret i64 %a
                      ^^ Error: `%a` has type `i32`, but is used as `i64`
            }
            define i64 @types() {
                       ^^^^^^ Error: `@types` is defined more than once
              ret i64 %missing
                      ^^^^^^^^ Error: `%missing` is not defined in this function
            }
            define i64 @dominance(i1 %c, i64 %a) {
              br i1 %c, label %then, label %join
            then:
              %b = add i64 %a, 1
              ^^ defined here
              br label %join
            join:
              ret i64 %b
                      ^^ Error: `%b` is not defined on every path to this use
            }
            define void @unsupported(x86_fp80 %x) {
                                     ^^^^^^^^ Error: the type `x86_fp80` is not supported
              ret void
            }
        "#]]);
    }

    #[test]
    fn errors_of_the_unit() {
        check(expect![[r#"
            module asm "frobnicate %o0"
            ^^^^^^^^^^^^^^^^^^^^^^^^^^^ Error: unknown instruction `frobnicate`
        "#]]);
    }

    #[test]
    fn warnings_and_forbidden_calls_show_beside_other_errors() {
        check(expect![[r#"
            declare void @never() "dontcall-error"
            declare void @seldom() "dontcall-warn"="slow"
            define void @f() "warn-stack-size"="100" {
                        ^^ Warning(FrameSize): the frame of `f` has 176 bytes, and the limit is 100
              call void @seldom()
              ^^^^^^^^^^^^^^^^^^^ Warning(Attribute): call of `seldom`, which has the `warning` attribute: slow
              tail call void @never()
              ^^^^^^^^^^^^^^^^^^^^^^^ Error: call of `never`, which has the `error` attribute
              ret void
            }
            declare void @g() "warn-stack-size"="big"
                              ^^^^^^^^^^^^^^^^^^^^^^^ Error: `warn-stack-size` takes a number of bytes
        "#]]);
    }

    #[test]
    fn advice() {
        check(expect![[r#"
            declare double @weigh(ptr)
            define double @f(double %scale) {
                          ^^ Advice(LargeFrame): the frame has 8192 bytes, which is too many for 13-bit offsets
                                    ^^^^^^ Advice(SpillInLoop): `%scale` is spilled, and reloaded in a loop
              %buffer = alloca [8000 x i8]
              br label %loop
            loop:
              %weight = call double @weigh(ptr %buffer)
              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ pressure is highest here
              %again = fcmp olt double %weight, %scale
              br i1 %again, label %loop, label %done
            done:
              %rest = frem double %weight, 3.0
              ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ Advice(LibraryCall): this becomes a call to `fmod`
              ret double %rest
            }
        "#]]);
    }
}
