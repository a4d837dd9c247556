//! Finds the loops of the code in the source.

use report::{Allocation, Cost, StatementId};
use rustc_hash::FxHashMap;
use syntax::{TextRange, TextSize};

use super::reading::Reading;

/// A loop of the file, and what one copy of it costs.
#[derive(Clone)]
pub struct Loop {
    /// Its `for`, `while` or `do`.
    pub start: TextRange,
    /// The function that has the code.
    pub symbol: String,
    pub is_inlined: bool,
    /// Among that function's loops, in the order of the source, and how many those are.
    pub rank: (usize, usize),
    pub cost: Cost,
}

pub fn within(reading: &Reading) -> Vec<Loop> {
    let report = reading.report();
    let mut starts = FxHashMap::default();
    let mut placed = |code: &report::Loop| {
        // Delay slots and scheduling bring in a few instructions from outside.
        let mut counts = FxHashMap::<_, usize>::default();
        let operations =
            code.turn.iter().filter_map(|issue| report.instructions[issue.instruction].operation);
        operations.for_each(|it| *counts.entry(report.allocation.block_position(it)).or_default() += 1);
        let depth = |block: usize| report.allocation.blocks[block].loop_depth;
        let inside = counts.into_iter().filter(|&(block, _)| depth(block) > 0);
        let (block, _) = inside.max_by_key(|&(block, count)| (depth(block) == code.depth, count, block))?;
        *starts.entry(block).or_insert_with(|| start(reading, &blocks_around(&report.allocation, block)))
    };
    let costs = report.loops.iter().zip(report.costs());
    let mut found: Vec<_> = costs.filter_map(|(code, cost)| Some((placed(code)?, cost))).collect();
    found.sort_by_key(|(start, _)| start.start());
    let count = found.len();
    let loops = found.into_iter().enumerate().map(|(rank, (start, cost))| Loop {
        start,
        symbol: reading.symbol.to_string(),
        is_inlined: reading.extent().is_none_or(|own| !own.range.contains_range(start)),
        rank: (rank, count),
        cost,
    });
    loops.collect()
}

/// The blocks of the innermost loop that has this one.
pub fn blocks_around(allocation: &Allocation, block: usize) -> Vec<usize> {
    let (depth, mut blocks, mut next) = (allocation.blocks[block].loop_depth, vec![block], 0);
    let mut seen = rustc_hash::FxHashSet::from_iter([block]);
    while let Some(&block) = blocks.get(next) {
        let inside = allocation.blocks[block].successors.iter();
        blocks.extend(
            inside.filter(|&&other| allocation.blocks[other].loop_depth >= depth && seen.insert(other)),
        );
        next += 1;
    }
    blocks
}

/// Its `for`, `while` or `do`, which clang notes on the branches back. Where the optimiser has removed those, or the loop
/// is of `goto`s, it is the first of its lines in the innermost function that has all of it.
pub fn start(reading: &Reading, blocks: &[usize]) -> Option<TextRange> {
    let allocation = &reading.report().allocation;
    let statements = |block: usize| &allocation.operations[allocation.blocks[block].operations.clone()];
    let chains = |statements: &mut dyn Iterator<Item = &StatementId>| -> Vec<Vec<TextRange>> {
        let chains = statements.filter(|&&statement| statement != 0).map(|&it| reading.all_places(it));
        chains.filter(|chain| !chain.is_empty()).collect()
    };
    let depth = blocks.iter().map(|&block| allocation.blocks[block].loop_depth).min()?;
    let own = || blocks.iter().copied().filter(|&block| allocation.blocks[block].loop_depth == depth);
    let branches = || own().filter_map(|block| statements(block).last());

    // An inner loop that was unrolled leaves branches too, but they start later or were inlined.
    let calls = shared_calls(&chains(&mut branches()));
    let outer = branches().filter(|&&branch| reading.all_places(branch).len() <= calls + 1);
    let noted = outer.filter_map(|&branch| reading.noted_loop(branch));
    if let Some((_, token)) = noted.min_by_key(|&(depth, token)| (depth, token.start())) {
        return Some(token);
    }
    let chains = chains(&mut own().flat_map(statements));
    let calls = shared_calls(&chains);
    let first =
        chains.iter().map(|chain| chain[chain.len() - 1 - calls]).min_by_key(|place| place.start())?;
    Some(keyword_before(reading.source, first).unwrap_or(first))
}

/// Takes each statement's places, the innermost first, and counts the inlined calls that have them all.
fn shared_calls(chains: &[Vec<TextRange>]) -> usize {
    let shared = |chain: &Vec<TextRange>| {
        let pairs = chain[1..].iter().rev().zip(chains[0][1..].iter().rev());
        pairs.take_while(|(own, first)| own == first).count()
    };
    chains.iter().map(shared).min().unwrap_or(0)
}

/// The last on the line of this place, up to the place itself.
fn keyword_before(source: &str, place: TextRange) -> Option<TextRange> {
    let start = source[..place.start().into()].rfind('\n').map_or(0, |end| end + 1);
    let words = source[start..place.end().into()].split(|it: char| !it.is_alphanumeric() && it != '_');
    let word = words.rev().find(|word| matches!(*word, "for" | "while" | "do"))?;
    let offset = word.as_ptr().addr() - source.as_ptr().addr();
    Some(TextRange::at(TextSize::new(offset as u32), TextSize::of(word)))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::c::fixture::{File, check_marks};

    fn check(arguments: &str, fixture: Expect) {
        check_marks(arguments, fixture, |file| {
            let lenses =
                file.shown().lenses(None).into_iter().filter(|lens| lens.title.contains("each turn"));
            lenses.map(|lens| (lens.range, lens.title)).collect()
        });
    }

    #[test]
    fn each_loop_has_the_cost_of_a_turn() {
        check(
            "-xc",
            expect![[r#"
                double weigh(long);
                struct node { struct node *next; long count; };
                long length(struct node *list) {
                    long count = 0;
                    while (list) count++, list = list->next;
                    ^^^^^ each turn: 3 instructions (1 load), 5 cycles, waiting on ldx → brnz
                    return count;
                }
                double table(const double *cells, long rows, long columns) {
                    double total = 0;
                    for (long row = 0; row < rows; row++) {
                    ^^^ each turn: 8 to 14 instructions (2 loads, 2 moves, 1 for spills), 14 cycles plus 1 call and inner loops
                        for (long i = 0; i < columns; i++) total += cells[i] * cells[row];
                        ^^^ each turn: 5 instructions (1 load), 10 cycles, waiting on ldd → fmuld → faddd
                        if (total > 9) total = weigh(row);
                    }
                    return total;
                }
                static void halve(double *p, double by, long n) {
                    do p[n] /= by, p[n + 9] /= by; while (--n);
                    ^^ in host, each turn: 14 instructions (4 loads, 4 stores), 150 cycles, waiting on ldd → fdivd → std
                }
                void host(double *p, double by) { halve(p, by, 1000); }
            "#]],
        );
    }

    #[test]
    fn the_processor_decides_the_cycles() {
        check(
            "-xc -mcpu=ultrasparc",
            expect![[r#"
                long digits(long n, long base) {
                    long count = 0;
                    for (; n; n /= base) count++;
                    ^^^ each turn: 3 instructions, 70 cycles, waiting on the unit of sdivx
                    return count;
                }
            "#]],
        );
    }

    #[test]
    fn a_loops_lens_counts_from_the_saved_file() {
        let text = "double weigh(double);\ndouble sum(double *p, long n) {\n  double all = 0;\n  \
                    while (n--) all += weigh(p[n]);\n  return all;\n}";
        let (saved, file) = (File::new("-xc", text), File::new("-xc", &text.replace("weigh(p", "(p")));
        expect!["each turn: 4 instructions (1 load), 6 cycles, waiting on faddd → faddd (since saving: -4 instructions, -2 for spills, -8 cycles)"].assert_eq(&file.shown().lenses(Some(&saved.analysis))[1].title);
    }
}
