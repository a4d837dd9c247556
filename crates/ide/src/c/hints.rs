//! Where each variable lives, after its name.
//!
//! ```text
//! for (long i /* %l2 */ = 0; i < count; i++)
//! ```

use std::sync::Arc;

use report::Location;
use syntax::{TextRange, TextSize};

use super::homes::{Home, Moment, Pieces, SOMEWHERE, pieces};
use super::reading::{Instance, Reading};
use super::text::name_length;
use super::{Shown, distinct, listed};
use crate::labels::{INLINED, shortened};
use crate::{Hint, HintKind};

/// How many places, pieces or copies a hint names. The hover has them all.
const MOST_NAMED: usize = 3;

const OPTIMISED_OUT: &str = "optimised out";

pub struct Variable {
    pub name: TextRange,
    kind: HintKind,
    label: String,
    /// The symbols of the functions that have a copy of it, the inlined copies last.
    pub hosts: Vec<Arc<str>>,
}

/// The hint for one copy of a variable.
pub struct Placement {
    pub name: TextRange,
    is_inlined: bool,
    kind: HintKind,
    label: String,
    host: Arc<str>,
}

impl Shown<'_> {
    /// In order.
    pub fn hints(&self, range: TextRange) -> Vec<Hint> {
        let (variables, start) = (&self.analysis.variables, self.drift.origin(range.start()));
        let rest = &variables[variables.partition_point(|variable| variable.name.end() < start)..];
        let hints = rest.iter().filter_map(|variable| {
            // The name may have grown or shrunk since.
            let start = self.drift.moved(variable.name)?.start();
            let length = Some(name_length(&self.text[start.into()..])).filter(|&length| length > 0)?;
            let offset = start + TextSize::new(length as u32);
            Some(Hint { offset, kind: variable.kind, label: variable.label.as_str().into() })
        });
        hints
            .skip_while(|hint| hint.offset < range.start())
            .take_while(|hint| hint.offset <= range.end())
            .collect()
    }
}

pub fn copies(reading: &Reading) -> Vec<Placement> {
    let copy = |instance: &Instance| {
        let (kind, label) = label(reading, &pieces(reading, instance));
        let (name, is_inlined) = (instance.name, !instance.calls.is_empty());
        Placement { name, is_inlined, kind, label, host: reading.symbol.clone() }
    };
    reading.instances().iter().map(copy).collect()
}

/// A function's own code speaks for it, or failing that its inlined copies.
pub fn merged(mut copies: Vec<&Placement>) -> Vec<Variable> {
    copies.sort_by_key(|copy| (copy.name.start(), copy.is_inlined));
    let variables = copies.chunk_by(|one, other| one.name == other.name).map(|copies| {
        let Placement { name, is_inlined, .. } = *copies[0];
        let shown = || copies.iter().filter(|copy| copy.is_inlined == is_inlined);
        let kind = shown().map(|copy| copy.kind).max().unwrap_or(HintKind::Dead);
        let labels = distinct(shown().filter(|copy| copy.kind != HintKind::Dead).map(|copy| &copy.label));
        let label = match listed(&labels, MOST_NAMED, " | ") {
            _ if labels.is_empty() => OPTIMISED_OUT.into(),
            labels if is_inlined => labels + INLINED,
            labels => labels,
        };
        Variable {
            name,
            kind,
            label: shortened(label),
            hosts: distinct(copies.iter().map(|copy| copy.host.clone())),
        }
    });
    variables.collect()
}

pub fn label(reading: &Reading, pieces: &Pieces) -> (HintKind, String) {
    let mut labels: Vec<_> = pieces.values().map(|homes| piece_label(reading, homes)).collect();
    // The pieces of a structure in memory are told by the place of the whole.
    if labels.iter().any(|(_, label)| label.starts_with("in [")) {
        labels.retain(|(_, label)| label != SOMEWHERE);
    }
    labels.dedup();
    let kind = labels.iter().map(|&(kind, _)| kind).max().unwrap_or(HintKind::Dead);
    let labels: Vec<String> = labels.into_iter().map(|(_, label)| label).collect();
    (kind, if kind == HintKind::Dead { OPTIMISED_OUT.into() } else { listed(&labels, MOST_NAMED, ", ") })
}

fn piece_label(reading: &Reading, homes: &[(Home, Moment)]) -> (HintKind, String) {
    let homes = distinct(homes.iter().map(|(home, _)| home));
    let lesser = |home: &&Home| match home {
        Home::Derived(life) => Some((
            HintKind::Folded,
            format!("computed from {}", reading.report().allocation.lives[*life].hint()),
        )),
        Home::Address(place) => Some((HintKind::Rematerialized, format!("address of {place}"))),
        Home::Folded => Some((HintKind::Folded, "folded".into())),
        // A counter that the loop does without still starts as a constant.
        Home::Constant if homes.len() == 1 => Some((HintKind::Rematerialized, "constant".into())),
        _ => None,
    };
    places(reading, &homes)
        .or_else(|| homes.iter().find_map(lesser))
        .unwrap_or((HintKind::Dead, OPTIMISED_OUT.into()))
}

/// In the order that it has them. Of many, it names memory and the registers that it has for the most time.
fn places(reading: &Reading, homes: &[&Home]) -> Option<(HintKind, String)> {
    let allocation = &reading.report().allocation;
    let mut stays: Vec<(String, u64)> = Vec::new();
    let mut stay = |place: String, time: u64| match stays.iter_mut().find(|stay| stay.0 == place) {
        Some(stay) => stay.1 = stay.1.saturating_add(time),
        None => stays.push((place, time)),
    };
    for home in homes {
        match home {
            Home::Memory(place) => stay(place.clone(), u64::MAX),
            Home::Life(life) => {
                allocation.lives[*life].ranges.iter().for_each(|range| match &range.location {
                    Location::Slot(_) => stay(range.location.hint(), u64::MAX),
                    Location::Register(name) => {
                        let depth = allocation.block_of(range.points.start / 2).loop_depth.min(8);
                        stay(name.clone(), (range.points.len() as u64) << (3 * depth));
                    }
                })
            }
            _ => {}
        }
    }
    if stays.iter().any(|(place, _)| place.starts_with("in [")) {
        stays.retain(|(place, _)| place != SOMEWHERE);
    }
    let kind = match &stays[..] {
        [] => return None,
        stays if stays.iter().any(|(place, _)| place.starts_with("spill")) => HintKind::Spill,
        [_] => HintKind::Register,
        _ => HintKind::Split,
    };
    let mut order: Vec<usize> = (0..stays.len()).collect();
    order.sort_by_key(|&position| std::cmp::Reverse(stays[position].1));
    order[..stays.len().min(MOST_NAMED)].sort_unstable();
    let names: Vec<&str> = order.into_iter().map(|position| &*stays[position].0).collect();
    Some((kind, listed(&names, MOST_NAMED, " → ")))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::c::fixture::{File, check_marks};
    use crate::fixture::hint_marks;

    fn check(arguments: &str, fixture: Expect) {
        check_marks(arguments, fixture, |file| {
            hint_marks(file.shown().hints(TextRange::up_to(TextSize::of(&file.text))))
        });
    }

    /// The text, with each hint in angle brackets.
    fn hinted(file: &File) -> String {
        let mut text = file.text.clone();
        for hint in file.shown().hints(TextRange::up_to(TextSize::of(&file.text))).iter().rev() {
            text.insert_str(hint.offset.into(), &format!("<{}>", hint.label));
        }
        text
    }

    #[test]
    fn every_kind() {
        check(
            "-xc",
            expect![[r#"
                struct pair { long x, y; };
                double weigh(long, char *, int *);
                double total(long count, double scale, int unused) {
                                      ^ %i0 → %i3 (Split)
                                                    ^ %f2+%f3 → spill → %f32 (Spill)
                                                                ^ optimised out (Dead)
                    double acc = 0;
                             ^ %f0+%f1 → spill → %f34 (Spill)
                    long seven = 7, never;
                             ^ constant (Rematerialized)
                                        ^ optimised out (Dead)
                    char buffer[40], *start = buffer;
                              ^ in [%fp+1983] (Register)
                                          ^ address of [%fp+1983] (Rematerialized)
                    int escaped = 1;
                              ^ in [%fp+2027] (Register)
                    struct pair pair = { count, 2 };
                                   ^ %i0 → %i3 → %g2 and 1 more … (Split)
                    for (long i = 0; i < count; i++) {
                              ^ %i1 → %g1 (Split)
                        long next = i + 5;
                                ^ computed from %i1 → %g1 (Folded)
                        acc += weigh(seven + pair.x, start, &escaped) * scale;
                        pair = (struct pair) { pair.y * i, pair.x };
                    }
                    return acc;
                }
            "#]],
        );
    }

    #[test]
    fn a_counter_that_is_replaced_is_not_called_constant() {
        check(
            "-xc -fno-unroll-loops",
            expect![[r#"
                void double_all(long *items, long count) {
                                          ^ %o0 (Register)
                                                      ^ %o1 (Register)
                    for (long i = 0; i < count; i++) items[i] *= 2;
                              ^ optimised out (Dead)
                }
            "#]],
        );
    }

    #[test]
    fn unoptimised_variables_are_in_the_frame() {
        check(
            "-xc -O0",
            expect![[r#"
                long twice(long x) {
                                ^ in [%fp+2039] (Register)
                    long y = x + x;
                         ^ in [%fp+2031] (Register)
                    return y;
                }
            "#]],
        );
    }

    #[test]
    fn names_are_told_from_their_namesakes_and_from_macros() {
        check(
            "-xc",
            expect![[r#"
                #define SWAP(a, b) do { long tmp = a; a = b; b = tmp; } while (0)
                #define EACH(i, n) for (long i = 0; i < n; i++)
                #define BLOCK(body) body
                typedef struct node { long n; } node;
                long get(long);
                long n(node *node, long /* n */ n) {
                                ^ %i0 (Register)
                                                ^ %i1 → %i3 (Split)
                    long tmp = get(node->n);
                           ^ %o0 → %i2 (Split)
                    SWAP(n, node->n); get(tmp);
                    EACH(k, n) get(k);
                         ^ %i1 → %o0 (Split)
                    { long x = get(1); get(x); } { long x = get(2); node->n = get(0) + x; }
                           ^ %o0 (Register)
                                                        ^ %o0 → %i1 (Split)
                    BLOCK(get(3);
                          long late = get(4);)
                                  ^ %o0 (Register)
                    return late + tmp;
                }
            "#]],
        );
    }

    #[test]
    fn inlined_copies_and_instances_of_templates() {
        check(
            "-xc++",
            expect![[r#"
                long get(long);
                static long cube(long side) { return side * side * side; }
                                         ^ %i0 → %o0 | %o0 (inlined) (Split)
                long both(long a) { return cube(get(a)) + get(cube(a)); }
                               ^ %i0 → %o0 (Split)
                long shared(long own) { return own ^ 5; }
                                   ^ %o0 (Register)
                long user() { return shared(get(1)) * get(2); }
                template <class T> T larger(T one, T other) { return one < other ? other : one; }
                                                ^ %o0 | %f0+%f1 (Register)
                                                         ^ %o1 | %f2+%f3 (Register)
                template long larger(long, long);
                template double larger(double, double);
                struct Box { long size; long grown(long by) const; };
                long Box::grown(long by) const { return [&](long factor) { return get(size * factor); }(by); }
                                      ^ %o1 (Register)
                                                                      ^ %o1 (inlined) (Register)
            "#]],
        );
    }

    #[test]
    fn line_directives_move_nothing() {
        check(
            "-xc",
            expect![[r#"
                long unrelated(long first, long second) {
                                        ^ %o0 (Register)
                                                     ^ %o1 (Register)
                    return first * second;
                }
                #line 1
                double same_lines(double third) {
                                             ^ %f0+%f1 (Register)
                    return third + __LINE__;
                }
                #line 40 "other.c"
                long other_file(long fourth) { return -fourth; }
                                          ^ %o0 (Register)
            "#]],
        );
    }

    #[test]
    fn tabs_line_ends_and_wide_characters_move_nothing() {
        let text = "\u{feff}long f(long größe,\r\n\t/* 😀 é */\tlong b) {\r\n\treturn größe - b;\r\n}";
        assert_eq!(
            hinted(&File::new("-xc", text)),
            text.replacen("größe", "größe<%o0>", 1).replace(" b)", " b<%o1>)")
        );
    }

    #[test]
    fn hints_move_with_edits_until_the_next_analysis() {
        let mut file =
            File::new("-xc", "long f(long one,\n  long two,\n  long six) { return one * two * six; }");
        file.replace("long f", "// é\nlong f");
        file.replace("one,", "oneself,");
        file.replace("  long two,\n", "");
        file.replace("long six", "int six");
        file.replace("six)", "si )");
        expect![[r#"
            // é
            long f(long oneself<%o0>,
              int si<%o2> ) { return one * two * six; }"#]]
        .assert_eq(&hinted(&file));
    }
}
