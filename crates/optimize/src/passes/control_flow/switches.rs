//! Gives a switch one edge for each place that it leads to, or makes a branch of it.

use base::Block;
use rtl::{Case, Draft, Op};
use rustc_hash::FxHashMap;

use crate::analysis::graph::exit_op;
use crate::analysis::range::Range;
use crate::edit;
use crate::passes::test_merging::Test;

pub(super) fn simplify(draft: &mut Draft, block: Block) -> bool {
    let exit = draft.blocks[block].exit;
    let Op::Switch(list) = exit_op(draft, block) else { return false };
    let old = draft.edges(block);
    let (mut edges, mut cases) = (vec![old[0]], Vec::with_capacity(list.len()));
    let mut positions = FxHashMap::from_iter([((old[0].target, draft.arguments(old[0])), 0)]);
    let mut renumbered = vec![None; old.len()];
    renumbered[0] = Some(0);
    for case in &draft.cases[list] {
        let edge = *renumbered[case.edge as usize].get_or_insert_with(|| {
            let edge = old[case.edge as usize];
            let position = *positions.entry((edge.target, draft.arguments(edge))).or_insert(edges.len());
            match edges.get_mut(position) {
                Some(twin) => {
                    twin.weight =
                        twin.weight.zip(edge.weight).map(|(first, second)| first.saturating_add(second))
                }
                None => edges.push(edge),
            }
            position as u32
        });
        cases.extend((edge != 0).then_some(Case { edge, ..*case }));
    }

    let (tested, old_count) = (draft.operand(exit, 0), old.len());
    draft.origin = draft[exit].origin;
    if cases.is_empty() {
        edit::keep_only_edge(draft, block, 0);
    } else if let (&[otherwise, taken], Some(range)) = (&edges[..], one_run(&cases, draft[tested].ty.bits()))
    {
        edit::reopen(draft, block);
        let condition = Test::Within(tested, range).emit(draft);
        draft.exit(Op::Branch, &[condition], [taken, otherwise]);
    } else if edges.len() < old_count || cases.len() < list.len() {
        let cases = draft.cases.list(cases);
        draft.set_exit(block, Op::Switch(cases), &[tested], edges);
    } else {
        return false;
    }
    true
}

/// The cases' values, if they have no gap and leave some out.
fn one_run(cases: &[Case], bits: u32) -> Option<Range> {
    let values = || cases.iter().map(|case| case.value);
    let range = Range::between(values().min()?, values().max()?, bits);
    (range.span == cases.len() as u64 - 1 && !range.is_full()).then_some(range)
}
