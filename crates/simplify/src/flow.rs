//! Tidies the control flow.

use base::{Block, IndexVec, index_vec};
use rtl::{Cell, Effect, Exit, Expr, Statement};
use rustc_hash::FxHashMap;

use crate::draft::{Draft, Role};
use crate::value::{self, Value};
use crate::walk;

/// How many statements on either side of a jump may take part in deciding the test after it.
const REACH: usize = 8;

/// Appends each block to the one that jumps to it, if nothing else leads there, and empties those that nothing reaches.
pub(crate) fn join_runs(draft: &mut Draft) {
    let graph = draft.function.graph();
    let order = graph.reverse_postorder();
    let mut entrances: IndexVec<Block, u32> = index_vec![0; graph.block_count()];
    entrances[Block::ENTRY] = 1;
    order.iter().flat_map(|&block| graph.successors(block)).for_each(|&next| entrances[next] += 1);
    graph.blocks().filter(|&block| entrances[block] == 0).for_each(|block| draft.clear(block));

    let mut statements = Vec::new();
    for head in order {
        let mut tail = head;
        loop {
            let data = draft.function.blocks[tail];
            statements
                .extend(draft.function.statements[data.statements].iter().filter(|it| does_something(it)));
            let weights = draft.notes[tail].weights.take();
            if tail != head {
                draft.clear(tail);
            }
            match data.exit {
                Exit::Jump(next) if entrances[next] == 1 && draft.notes[next].frequency.is_none() => {
                    tail = next
                }
                exit => {
                    draft.fill(head, &mut statements, exit, data.exit_origin);
                    draft.notes[head].weights = weights;
                    break;
                }
            }
        }
    }
}

fn does_something(statement: &Statement) -> bool {
    statement.effect != Effect::Nothing
}

/// Where a block assigns a constant and jumps to a test of it, as after `&&` or an inlined `return`, sends it
/// straight to the outcome. Tells whether there was such a block.
pub(crate) fn skip_tests(draft: &mut Draft) -> bool {
    let mut readers: IndexVec<Cell, Readers> = index_vec![Readers::None; draft.function.cells.count()];
    for block in draft.function.blocks.indices() {
        walk::block(draft, block, &mut |draft: &mut Draft, expr| {
            draft.function.each_read(expr, &mut |cell| readers[cell].add(block));
            expr
        });
    }
    let mut has_skipped = false;
    for block in draft.function.blocks.indices() {
        let data = draft.function.blocks[block];
        let Exit::Jump(test) = data.exit else { continue };
        let Some((target, assignments)) = outcome(draft, block, test, &readers) else { continue };
        let mut statements = draft.function.statements[data.statements].to_vec();
        for (cell, value) in assignments {
            let value = value.spell(draft, draft.function.cells.ty(cell));
            statements.extend(
                value
                    .map(|value| Statement { effect: Effect::Assign(cell, value), origin: data.exit_origin }),
            );
        }
        draft.fill(block, &mut statements, Exit::Jump(target), data.exit_origin);
        has_skipped = true;
    }
    has_skipped
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Readers {
    None,
    Only(Block),
    Many,
}

impl Readers {
    fn add(&mut self, block: Block) {
        *self = if [Readers::None, Readers::Only(block)].contains(self) {
            Readers::Only(block)
        } else {
            Readers::Many
        };
    }
}

/// Where `test` goes when it follows `block`, and those of its assignments that matter afterwards.
fn outcome(
    draft: &Draft,
    block: Block,
    test: Block,
    readers: &IndexVec<Cell, Readers>,
) -> Option<(Block, Vec<(Cell, Value)>)> {
    let function = &draft.function;
    let [before, inside] = [block, test].map(|it| &function.statements[function.blocks[it].statements]);
    let exit = function.blocks[test].exit;
    // Searching a switch's cases for each jump to it would be quadratic.
    let is_short =
        inside.len() <= REACH && !matches!(exit, Exit::Switch { cases, .. } if cases.len() > REACH);
    let tested = value::tested(exit).filter(|_| is_short)?;

    let (mut values, mut assigned) = (FxHashMap::default(), Vec::new());
    let evaluate = |values: &FxHashMap<Cell, Option<Value>>, expr: Expr| {
        let value = value::evaluate(function, expr, &mut |cell| *values.get(&cell)?);
        value.filter(|_| walk::is_pure(function, expr))
    };
    for statement in &before[before.len().saturating_sub(REACH)..] {
        for &part in function.parts(&statement.effect) {
            let value = if let Effect::Assign(_, value) = part { evaluate(&values, value) } else { None };
            function.each_assigned(part, |cell| assigned.push((cell, value)));
        }
        values.extend(assigned.drain(..));
    }

    let (mut assignments, mut is_inherited) = (Vec::new(), Vec::new());
    for &statement in inside {
        let Effect::Assign(cell, value) = statement.effect else { return None };
        function.each_read(value, &mut |cell| is_inherited.push(cell));
        let value = evaluate(&values, value)?;
        values.insert(cell, Some(value));
        // What the test reads before it assigns it, it may read again on its next visit.
        let is_private = readers[cell] == Readers::Only(test) && !is_inherited.contains(&cell);
        if !is_private || draft.roles[cell] != Role::Temporary {
            assignments.push((cell, value));
        }
    }
    Some((value::destination(function, exit, evaluate(&values, tested))?, assignments))
}
