//! Where each value lives, after its name.
//!
//! ```text
//! %sum /* %l3 */ = add i64 %a, %b
//! ```

use db::Database;
use syntax::TextRange;

use crate::digest::digest;
use crate::functions;
use crate::labels::Hint;

/// In order. A function with an error has none.
pub fn hints(db: &Database, range: TextRange) -> Vec<Hint> {
    let mut found = Vec::new();
    for function in functions(db.entries_in(range)) {
        let Ok(Some(digest)) = db.guard(function, digest) else { continue };
        let start = function.outline.range.start();
        let rest = &digest.hints[digest.hints.partition_point(|hint| hint.offset + start < range.start())..];
        let within = rest.iter().take_while(|hint| hint.offset + start <= range.end());
        found.extend(within.map(|hint| Hint { offset: hint.offset + start, ..hint.clone() }));
    }
    found
}

#[cfg(test)]
mod tests {
    use db::Language;
    use expect_test::{Expect, expect};
    use syntax::TextSize;

    use super::*;
    use crate::fixture::{SPILLING, check_marks, database, hint_marks};

    fn check(language: Language, fixture: Expect) {
        check_marks(language, fixture, |db| hint_marks(hints(db, TextRange::up_to(TextSize::of(db.text())))));
    }

    #[test]
    fn every_kind() {
        check(
            Language::Llvm,
            expect![[r#"
                declare i64 @fill(ptr, i64)
                define double @f(ptr %p, i64 %n, double %x) {
                                      ^ %i0 (Register)
                                              ^ %i1 → %o1 (Split)
                                                         ^ %f4+%f5 → spill → %f34 (Spill)
                  %buffer = alloca i64
                        ^ address of [%fp+2031] (Rematerialized)
                  %unused = mul i64 %n, %n
                        ^ dead (Dead)
                  call i64 @fill(ptr %buffer, i64 %n)
                  %place = getelementptr double, ptr %p, i64 %n
                       ^ folded into an address (Folded)
                  %item = load double, ptr %place
                      ^ %f32 (Register)
                  %sum = fadd double %item, %x
                     ^ %f0+%f1 (Register)
                  ret double %sum
                }
            "#]],
        );
    }

    #[test]
    fn each_assignment_to_a_cell() {
        check(
            Language::Rtl,
            expect![[r#"
                export fn f(a: i64, b: i64) -> i64 {
                            ^ %o0 (Register)
                                    ^ %o1 (Register)
                    sum: i64 := a + b
                      ^ %g1 (Register)
                    sum := sum * a
                      ^ %o0 (Register)
                    return sum
                }
            "#]],
        );
    }

    #[test]
    fn a_hint_is_on_the_name_that_is_assigned() {
        check(
            Language::Rtl,
            expect![[r#"
                export fn push(sp: word, x: i64) -> word {
                                ^ %o0 (Register)
                                         ^ %o1 (Register)
                    old: word := sp
                      ^ %o0 (Register)
                    mem.i64[sp], sp := x, sp + 8
                                  ^ %g1 (Register)
                    mem.word[old + 16] := old
                    return sp + mem.word[sp]
                }
            "#]],
        );
    }

    #[test]
    fn a_loop_variable_starts_in_its_register() {
        check(
            Language::Rtl,
            expect![[r#"
                export fn f(n: i64) -> i64 {
                            ^ %o0 (Register)
                    sum: i64 := 9
                      ^ constant (Rematerialized)
                    n := n + sum
                    ^ %g1 (Register)
                    sum := 1
                      ^ %o0 (Register)
                    while n != 0 {
                        sum, n := sum * n, n >>u 1
                          ^ %o0 (Register)
                             ^ %g1 (Register)
                    }
                    return sum
                }
            "#]],
        );
    }

    #[test]
    fn a_broken_function_leaves_the_others() {
        check(
            Language::Llvm,
            expect![[r#"
                define i64 @before(i64 %a) {
                                        ^ %o0 (Register)
                  ret i64 %a
                }
                define i64 @broken(i64 %a) {
                  %b = add i64 (%a, "
                define i64 @after(i64 %a) {
                                       ^ %o0 (Register)
                  ret i64 %a
                }
            "#]],
        );
    }

    #[test]
    fn only_those_in_the_range() {
        let offset = |text| TextSize::new(SPILLING.find(text).unwrap() as u32);
        let found =
            hints(&database(Language::Llvm, SPILLING), TextRange::new(offset("%weight"), offset("fmul")));
        assert_eq!(
            found.iter().map(|hint| hint.offset).collect::<Vec<_>>(),
            [offset(" = call"), offset(" = fmul")]
        );
    }
}
