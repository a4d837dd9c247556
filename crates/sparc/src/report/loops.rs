//! What one turn of each loop of the final code costs.
//!
//! A turn is the longest path from the loop's header back to it, on which the inner loops count for nothing. Its cycles
//! are modelled: one instruction issues in each, in order, once its operands are ready. Every load hits the cache and
//! every branch is predicted.

use base::{Block, Dominators, Graph, Loops};
use report::{Bound, Issue, Loop, Work};

use super::{CodeBlock, Stages, code_blocks};
use crate::isa::{Bits, Inst, Kind, Op, decode};
use crate::timing::Timing;

/// The waits that one turn leaves to the next have settled by then.
const TURNS: usize = 3;

/// How many instructions of a dependence chain are named.
const LONGEST_CHAIN: usize = 5;

/// In the order of their headers.
pub fn loops(stages: Stages<'_>) -> Vec<Loop> {
    let blocks = code_blocks(stages);
    if blocks.is_empty() || stages.code.has_unread_text() {
        return Vec::new();
    }
    let graph = Graph::new(blocks.len(), |block, out| {
        out.extend(blocks[block.index()].successors.iter().map(|&next| Block::new(next)));
    });
    let nest = Loops::new(&graph, &Dominators::new(&graph));
    let mut members = vec![Vec::new(); nest.count()];
    for block in graph.reverse_postorder() {
        let around = std::iter::successors(nest.innermost(block), |&inner| nest.parent(inner));
        around.for_each(|each| members[each.index()].push(block));
    }
    let mut loops: Vec<_> = nest
        .iter()
        .filter_map(|each| {
            let members = &members[each.index()];
            let is_own = |block: Block| nest.innermost(block) == Some(each);
            let size = |block: Block| if is_own(block) { blocks[block.index()].words.len() } else { 0 };
            let (path, shortest) = longest_turn(&graph, members, size)?;
            let (turn, bound) = model(stages, &executed(stages, &blocks, &path, is_own));
            Some(Loop {
                header: blocks[nest.header(each).index()].words.start,
                depth: nest.depth(nest.header(each)),
                code: members.iter().map(|block| blocks[block.index()].words.clone()).collect(),
                has_inner_loop: !members.iter().all(|&block| is_own(block)),
                shortest,
                turn,
                bound,
            })
        })
        .collect();
    loops.sort_by_key(|each| each.header);
    loops
}

/// Takes a loop's blocks in reverse postorder. Gives its longest turn, and the size of its shortest.
fn longest_turn(
    graph: &Graph,
    members: &[Block],
    size: impl Fn(Block) -> usize,
) -> Option<(Vec<Block>, usize)> {
    struct Reach {
        longest: usize,
        shortest: usize,
        from: Option<Block>,
    }
    let mut reached = rustc_hash::FxHashMap::<Block, Reach>::default();
    let reach = |reached: &rustc_hash::FxHashMap<Block, Reach>, block, size| {
        let known = || graph.predecessors(block).iter().filter_map(|&from| Some((from, reached.get(&from)?)));
        let (from, longest) =
            known().map(|(from, it)| (from, it.longest)).max_by_key(|&(_, longest)| longest)?;
        let shortest = known().map(|(_, it)| it.shortest).min()?;
        Some(Reach { longest: longest + size, shortest: shortest + size, from: Some(from) })
    };
    let (&header, rest) = members.split_first()?;
    reached.insert(header, Reach { longest: size(header), shortest: size(header), from: None });
    for &block in rest {
        let found = reach(&reached, block, size(block));
        reached.extend(found.map(|found| (block, found)));
    }
    let back = reach(&reached, header, 0)?;
    let mut path: Vec<_> = std::iter::successors(back.from, |block| reached[block].from).collect();
    path.reverse();
    Some((path, back.shortest))
}

/// One word of a turn.
struct Slot {
    word: usize,
    /// `None` if it is annulled.
    inst: Option<Inst>,
    /// A call or an inner loop comes first, and outlasts every latency.
    follows_pause: bool,
}

fn executed(
    stages: Stages<'_>,
    blocks: &[CodeBlock],
    path: &[Block],
    is_own: impl Fn(Block) -> bool,
) -> Vec<Slot> {
    let inst = |word: usize| decode(stages.code.words[word], stages.selected.target.features());
    let (mut slots, mut is_paused) = (Vec::new(), false);
    for (&block, next) in path.iter().zip(path.iter().cycle().skip(1)) {
        let words = blocks[block.index()].words.clone();
        let falls_through = blocks[next.index()].words.start == words.end;
        is_paused |= !is_own(block);
        for word in words.clone().filter(|_| is_own(block)) {
            let before = (word > words.start).then(|| inst(word - 1)).flatten();
            let annuls = |branch: Inst| {
                branch.displacement().is_some() && !branch.is_call() && branch.get(Bits::ANNUL) == 1
            };
            let is_annulled = falls_through && before.is_some_and(annuls);
            slots.push(Slot { word, inst: inst(word).filter(|_| !is_annulled), follows_pause: is_paused });
            is_paused = before.is_some_and(|before| before.is_call());
        }
    }
    slots.first_mut().into_iter().for_each(|first| first.follows_pause |= is_paused);
    slots
}

/// What an instruction waited for: a position in the turn.
#[derive(Clone, Copy)]
enum Cause {
    Operand(usize),
    Unit(usize),
}

fn model(stages: Stages<'_>, slots: &[Slot]) -> (Vec<Issue>, Bound) {
    let timing: &Timing = stages.selected.target.timing();
    // When each register is ready and what wrote it; when the float divider is free, and when anything can issue.
    let (mut ready, mut divider, mut held) = ([None::<(u64, usize)>; 128], None, None);
    let (mut now, mut waits) = (0, vec![(0, None); slots.len()]);
    for (at, slot) in (0..TURNS).flat_map(|_| slots.iter().enumerate()) {
        if slot.follows_pause {
            (ready, divider) = ([None; 128], None);
        }
        let is_division =
            slot.inst.is_some_and(|it| matches!(it.op, Op::Fdivs | Op::Fdivd | Op::Fsqrts | Op::Fsqrtd));
        let operands = slot.inst.iter().flat_map(|inst| inst.reads().iter());
        let operands = operands.filter_map(|register| ready[usize::from(register.number())]);
        let units = [divider.filter(|_| is_division), held.take()].into_iter().flatten();
        let causes = operands.map(|(time, from)| (time, Cause::Operand(from)));
        let causes = causes.chain(units.map(|(time, from)| (time, Cause::Unit(from))));
        let last = causes.filter(|&(time, _)| time > now).max_by_key(|&(time, _)| time);
        waits[at] = last.map_or((0, None), |(time, cause)| (time - now, Some(cause)));
        now += waits[at].0 + 1;
        let Some(inst) = slot.inst else { continue };
        let done = Some((now - 1 + u64::from(timing.latency(&inst)), at));
        inst.writes().iter().for_each(|register| ready[usize::from(register.number())] = done);
        divider = if is_division { done } else { divider };
        held = Some((now + u64::from(timing.hold(&inst)), at));
    }

    let work = |inst: Inst| match inst.kind() {
        _ if inst.is_call() => Work::Call,
        Kind::Load => Work::Load,
        Kind::Store => Work::Store,
        _ => Work::Other,
    };
    let issue = |(slot, wait): (&Slot, &(u64, _))| Issue {
        instruction: slot.word,
        work: slot.inst.map_or(Work::Annulled, work),
        wait: wait.0 as u32,
    };
    (slots.iter().zip(&waits).map(issue).collect(), bound(slots, &waits))
}

/// Follows the longest wait back, for as long as each instruction waited too.
fn bound(slots: &[Slot], waits: &[(u64, Option<Cause>)]) -> Bound {
    let worst = (0..slots.len()).rev().max_by_key(|&at| waits[at].0);
    let mut chain = Vec::from_iter(worst);
    while let Some(cause) =
        chain.last().and_then(|&last| waits[last].1).filter(|_| chain.len() < LONGEST_CHAIN)
    {
        match cause {
            Cause::Unit(from) if chain.len() == 1 => return Bound::Unit(slots[from].word),
            Cause::Operand(from) if chain.len() == 1 || !chain.contains(&from) => chain.push(from),
            _ => break,
        }
    }
    if chain.len() < 2 {
        Bound::Issue
    } else {
        Bound::Chain(chain.iter().rev().map(|&at| slots[at].word).collect())
    }
}
