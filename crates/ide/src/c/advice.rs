//! Remarks on slow code, at the C that caused it. A loop gets one for all its spills.

use std::collections::BTreeMap;

use report::{LifeId, Transfer, TransferKind};
use rustc_hash::FxHashMap;
use syntax::TextRange;

use super::reading::Reading;
use super::{distinct, homes, loops, plain_name};
use crate::{Advice, Burden, Diagnostic, Severity, advice};

const MOST_NAMED: usize = 6;

pub fn diagnostics(reading: &Reading) -> Vec<Diagnostic> {
    let report = reading.report();
    let remarks = advice::large_frame(report).into_iter().chain(advice::library_calls(report));
    let placed = remarks.filter_map(|remark| {
        let (range, severity) = (reading.places[remark.statement]?, Severity::Advice(remark.kind));
        let burden = remark.weight.map(|weight| burden(reading, weight));
        Some(Diagnostic { burden, ..Diagnostic::new(range, severity, remark.message) })
    });
    placed.chain(spills_in_loops(reading)).collect()
}

fn burden(reading: &Reading, weight: u64) -> Burden {
    Burden { function: reading.symbol.to_string(), weight }
}

fn spills_in_loops(reading: &Reading) -> Vec<Diagnostic> {
    let allocation = &reading.report().allocation;
    let (mut starts, mut by_loop) = (FxHashMap::default(), BTreeMap::<_, Vec<_>>::new());
    for (life, transfer) in allocation.spills_in_loops() {
        let block = allocation.block_position(transfer.before);
        if !starts.contains_key(&block) {
            let blocks = loops::blocks_around(allocation, block);
            let (start, depth) = (loops::start(reading, &blocks), allocation.blocks[block].loop_depth);
            let own = blocks.into_iter().filter(|&other| allocation.blocks[other].loop_depth == depth);
            starts.extend(own.map(|block| (block, start)));
        }
        if let Some(start) = starts[&block] {
            by_loop.entry((start.start(), start.end())).or_default().push((life, transfer));
        }
    }
    let names = if by_loop.is_empty() { FxHashMap::default() } else { homes::names(reading) };
    let remarks = by_loop.into_iter().map(|((start, end), transfers)| {
        let (range, spill) = (TextRange::new(start, end), allocation.lives[transfers[0].0].spill.as_ref());
        let pressure = spill.and_then(|spill| reading.operation_place(spill.pressure.operation));
        let is_inlined = reading.extent().is_none_or(|own| !own.range.contains_range(range));
        let host =
            is_inlined.then(|| format!(", where it is inlined into `{}`", plain_name(&reading.symbol)));
        Diagnostic {
            range,
            severity: Severity::Advice(Advice::SpillInLoop),
            message: format!("this loop {}{}", traffic(&transfers, &names), host.unwrap_or_default()),
            related: pressure.map(|place| (place, advice::HIGHEST_PRESSURE)),
            burden: Some(burden(reading, transfers.iter().map(|it| advice::weight(allocation, it.1)).sum())),
        }
    });
    remarks.collect()
}

/// Such as "spills `a`, `b` and reloads `c`, 2 temporaries".
fn traffic(transfers: &[(LifeId, &Transfer)], names: &FxHashMap<LifeId, &str>) -> String {
    let clause = |(kind, verb)| {
        let lives =
            distinct(transfers.iter().filter(|transfer| transfer.1.kind == kind).map(|transfer| transfer.0));
        let named = distinct(lives.iter().filter_map(|life| Some(format!("`{}`", names.get(life)?))));
        let unnamed = lives.iter().filter(|life| !names.contains_key(life)).count();
        let temporaries = match unnamed {
            0 => None,
            1 => Some("a temporary".into()),
            count => Some(format!("{count} temporaries")),
        };
        let objects: Vec<String> = match named.len().saturating_sub(MOST_NAMED) {
            0 => (!named.is_empty()).then(|| named.join(", ")).into_iter().chain(temporaries).collect(),
            more => vec![named[..MOST_NAMED].join(", "), format!("{} more", more + unnamed)],
        };
        (!lives.is_empty()).then(|| format!("{verb} {}", objects.join(" and ")))
    };
    let verbs = [(TransferKind::Store, "spills"), (TransferKind::Reload, "reloads")];
    verbs.into_iter().filter_map(clause).collect::<Vec<_>>().join(", and ")
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::c::fixture::check_marks;
    use crate::fixture::diagnostic_marks;

    fn check(fixture: Expect) {
        check_marks("-xc -fno-math-errno", fixture, |file| diagnostic_marks(file.shown().diagnostics()));
    }

    #[test]
    fn spills_are_on_their_own_loops() {
        check(expect![[r#"
            double weigh(long);
            double nested(long rows, long columns, double scale) {
                double total = 0;
                while (rows--) {
                ^^^^^ Advice(SpillInLoop): this loop spills `total` and a temporary, and reloads `total`
                    double row = 0;
                    for (long i = 0; i < columns; i++)
                    ^^^ Advice(SpillInLoop): this loop spills `row`, and reloads `scale`, `row`
                        row += weigh(i) * scale;
                               ^^^^^ pressure is highest here
                               ^^^^^ pressure is highest here
                    total += row * row;
                }
                return total;
            }
            static double product(long n) {
                double all = 1;
                do all *= weigh(n); while (--n);
                ^^ Advice(SpillInLoop): this loop spills `all`, and reloads `all`, where it is inlined into `host`
                          ^^^^^ pressure is highest here
                return all;
            }
            double host(long n) { return product(n); }
            double jumping(long n, double x) {
            again:
                x += weigh(n);
                  ^ Advice(SpillInLoop): this loop spills `x`, and reloads `x`
                     ^^^^^ pressure is highest here
                if (--n) goto again;
                return x;
            }
        "#]]);
    }

    #[test]
    fn a_loop_that_has_lost_its_branch_is_not_put_in_a_function_that_it_inlines() {
        check(expect![[r#"
            double weigh(long);
            static long width(long code) { return code < 128 ? 1 : code < 2048 ? 2 : 3; }
            double total(long *codes, long n) {
                double all = 0;
                for (long i = 0; i < n; i++) all += weigh(width(codes[i]));
                ^^^ Advice(SpillInLoop): this loop spills `all`, and reloads `all`
                                                    ^^^^^ pressure is highest here
                while (codes[n]) {
                ^^^^^ Advice(SpillInLoop): this loop spills `all`, and reloads `all`
                    all += weigh(width(codes[n++]));
                           ^^^^^ pressure is highest here
                }
                return all;
            }
        "#]]);
    }

    #[test]
    fn other_advice_and_what_the_back_end_refuses() {
        check(expect![[r#"
            void fill(char *);
            double large(double x) {
                   ^^^^^ Advice(LargeFrame): the frame has 8192 bytes, which is too many for 13-bit offsets
                char buffer[8000];
                fill(buffer);
                return __builtin_fmod(x, 3);
                       ^^^^^^^^^^^^^^ Advice(LibraryCall): this becomes a call to `fmod`
            }
            void refused(void) {
                fill(0);
                asm("frobnicate %o0");
                ^^^ Error: unknown instruction `frobnicate`
            }
        "#]]);
    }
}
