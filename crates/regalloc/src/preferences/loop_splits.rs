//! The live ranges for which registers are reserved: those of the pieces, with some loop variables split in two.
//!
//! A loop may compute a variable's next value while it still needs the present one. A move on the edge back would
//! need a block of its own, and `previous, current = current, next` would need two moves there. So the present
//! value hands its register over at that definition, and spends the overlap in a *copy* with a register of its own,
//! which can be that of `previous`. In a longer chain, such as `c, b, a = b, a, next`, each of the variables that are
//! passed on hands over at that same point, so that each moves once.

use std::borrow::Cow;

use base::{Block, Groups};
use rustc_hash::FxHashMap;

use crate::ranges::Piece;
use crate::spill::Plan;
use crate::{Function, Point, Segment};

/// A move on an edge may need a jump as well.
const COST_OF_EDGE_MOVE: f32 = 1.25;

/// In a loop with more variables, searching for chains could take quadratic time.
const MOST_CHAINED: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Handover {
    parameter: Piece,
    /// The parameter is in its copy while this lives.
    next: Piece,
    /// It makes way for another parameter, which moves before the instruction that defines `next`.
    is_early: bool,
}

impl Handover {
    fn cut(self, whole: &Groups<Piece, Segment>, keep_inside: bool, parts: &mut Groups<Piece, Segment>) {
        let mut during = Cow::Borrowed(&whole[self.next]);
        if self.is_early {
            during.to_mut()[0].start = Point::before(during[0].start.inst());
        }
        cut(&whole[self.parameter], &during, keep_inside, parts);
    }
}

pub(super) struct LoopSplits<'a> {
    /// Copies are numbered after all pieces.
    pub segments: Cow<'a, Groups<Piece, Segment>>,
    /// The parameter of each copy.
    owners: Vec<Piece>,
    copies: FxHashMap<Piece, Piece>,
}

impl<'a> LoopSplits<'a> {
    pub fn new(function: &Function, plan: &'a Plan) -> LoopSplits<'a> {
        let whole = &plan.pieces.ranges.segments;
        let mut handovers = Vec::new();
        function.graph().blocks().for_each(|block| add_handovers(function, plan, block, &mut handovers));
        if handovers.is_empty() {
            return LoopSplits {
                segments: Cow::Borrowed(whole),
                owners: Vec::new(),
                copies: FxHashMap::default(),
            };
        }
        handovers.sort_unstable();
        handovers.dedup_by_key(|it| it.parameter);

        let count = whole.key_count();
        let mut segments =
            Groups::with_capacity(count + handovers.len(), whole.item_count() + 4 * handovers.len());
        let mut pending = handovers.iter().peekable();
        for piece in (0..count).map(Piece::new) {
            match pending.next_if(|it| it.parameter == piece) {
                Some(handover) => handover.cut(whole, false, &mut segments),
                None => segments.extend_from_slice(&whole[piece]),
            }
            segments.close();
        }
        for handover in &handovers {
            handover.cut(whole, true, &mut segments);
            segments.close();
        }
        let owners: Vec<Piece> = handovers.iter().map(|it| it.parameter).collect();
        let copies = owners.iter().copied().zip((count..).map(Piece::new)).collect();
        LoopSplits { segments: Cow::Owned(segments), owners, copies }
    }

    /// The piece's copy if it is there at this point, or else the piece.
    #[inline]
    pub fn at(&self, piece: Piece, point: Point) -> Piece {
        let copy = self.copies.get(&piece).copied();
        copy.filter(|&copy| covers(&self.segments[copy], point)).unwrap_or(piece)
    }

    /// Undoes [`at`](Self::at).
    #[inline]
    pub fn owner(&self, piece: Piece) -> Piece {
        let first = self.segments.key_count() - self.owners.len();
        piece.index().checked_sub(first).map_or(piece, |position| self.owners[position])
    }
}

/// If the block closes a loop: each parameter that should make way for its argument.
fn add_handovers(function: &Function, plan: &Plan, block: Block, handovers: &mut Vec<Handover>) {
    let &[header] = function.graph().successors(block) else { return };
    if header > block {
        return;
    }
    let arguments = plan.renaming.arguments(function, block);
    for (&parameter, &argument) in function.parameters(header).iter().zip(arguments) {
        let Some(next) = argument.filter(|&next| next.index() < function.value_count()) else { continue };
        let start = plan.pieces.segments(next)[0].start;
        let life = plan.pieces.segments(parameter);
        let is_in_the_way = start.is_after() && covers(life, start);
        // If the parameter is itself passed on, the one move replaces two.
        let is_passed_on = covers(life, Point::before(function.terminator(block)));
        let saving = COST_OF_EDGE_MOVE + if is_passed_on { 1.0 } else { 0.0 };
        let cost = || function.frequency(function.block_of(start.inst())).get();
        if is_in_the_way && cost() <= saving * function.frequency(block).get() {
            handovers.push(Handover { parameter, next, is_early: false });
            if !is_passed_on || arguments.len() > MOST_CHAINED {
                continue;
            }
            let receiver = |&piece: &Piece| {
                Some(function.parameters(header)[arguments.iter().position(|&it| it == Some(piece))?])
            };
            let chain = std::iter::successors(receiver(&parameter), receiver).take(MOST_CHAINED);
            let is_dead = |piece| !covers(plan.pieces.segments(piece), Point::before(start.inst()));
            let links = chain.clone().take(chain.clone().position(is_dead).unwrap_or(0));
            handovers.extend(links.map(|parameter| Handover { parameter, next, is_early: true }));
        }
    }
}

fn covers(life: &[Segment], point: Point) -> bool {
    life.get(life.partition_point(|segment| segment.end <= point))
        .is_some_and(|segment| segment.contains(point))
}

/// Adds the parts of `life` that are inside `other`, or those that are outside.
fn cut(life: &[Segment], mut other: &[Segment], keep_inside: bool, parts: &mut Groups<Piece, Segment>) {
    for &Segment { mut start, end } in life {
        while start < end {
            other = &other[other.partition_point(|segment| segment.end <= start)..];
            let (is_inside, change) = match other.first() {
                Some(segment) if segment.contains(start) => (true, segment.end.min(end)),
                Some(segment) => (false, segment.start.min(end)),
                None => (false, end),
            };
            if is_inside == keep_inside {
                parts.push(Segment { start, end: change });
            }
            start = change;
        }
    }
}
