//! Lives as runs of points in the order of the instructions.

use std::fmt;
use std::ops::Range;

use base::{Block, Groups, IndexVec};

use crate::{Constraint, Function, Inst, Role, Value};

/// A moment: just before an instruction, when its edits have run, or just after it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(u32);

impl Point {
    #[inline]
    pub fn before(inst: Inst) -> Point {
        Point(inst.raw() * 2)
    }

    #[inline]
    pub fn after(inst: Inst) -> Point {
        Point(inst.raw() * 2 + 1)
    }

    #[inline]
    pub fn inst(self) -> Inst {
        Inst::from_raw(self.0 / 2)
    }

    #[inline]
    pub fn is_after(self) -> bool {
        !self.0.is_multiple_of(2)
    }

    #[inline]
    pub fn next(self) -> Point {
        Point(self.0 + 1)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.inst(), if self.is_after() { "'" } else { "" })
    }
}

/// The points from `start` up to, and without, `end`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Segment {
    pub start: Point,
    pub end: Point,
}

impl Segment {
    #[inline]
    pub fn contains(self, point: Point) -> bool {
        self.start <= point && point < self.end
    }

    #[inline]
    pub fn indices(self) -> Range<usize> {
        self.start.index()..self.end.index()
    }

    /// The instructions that have both of their points inside.
    #[inline]
    pub fn crossed(self) -> Range<Inst> {
        let first = self.start.next().inst();
        first..self.end.inst().max(first)
    }
}

impl fmt::Debug for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}..{:?}", self.start, self.end)
    }
}

/// A connected part of a value's life that it spends in registers. The piece that holds the definition has
/// the value's number, and the others are numbered after all values. So until something is spilled, the two
/// are the same.
pub(crate) type Piece = Value;

/// Which piece each mention of a value refers to. By default, each value is in one piece.
#[derive(Default)]
pub(crate) struct Renaming {
    pub operands: Vec<Piece>,
    /// `None` for an argument that is in no register.
    pub arguments: Vec<Option<Piece>>,
    /// The value of each piece.
    pub values: IndexVec<Piece, Value>,
    /// Where pieces begin without a definition, in order.
    pub reloads: Vec<(Point, Piece)>,
}

impl Renaming {
    pub fn is_identity(&self) -> bool {
        self.values.is_empty()
    }

    pub fn piece_count(&self, function: &Function) -> usize {
        self.values.len().max(function.value_count())
    }

    #[inline]
    pub fn value(&self, piece: Piece) -> Value {
        self.values.get(piece).copied().unwrap_or(piece)
    }

    /// The piece for the operand at `index`, which names `value`.
    #[inline]
    pub fn operand(&self, index: usize, value: Value) -> Piece {
        self.operands.get(index).copied().unwrap_or(value)
    }

    #[inline]
    pub fn arguments<'a>(&'a self, function: &'a Function, block: Block) -> &'a [Option<Piece>] {
        self.arguments.get(function.blocks[block].arguments.range()).unwrap_or(function.arguments(block))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ranges {
    pub segments: Groups<Piece, Segment>,
    /// For each operand, whether its piece ends there.
    pub ends: Vec<bool>,
}

impl Ranges {
    /// Each of `far` is in no list, and has one segment from its definition to the given point.
    pub fn new(
        function: &Function,
        live_in: &Groups<Block, Piece>,
        renaming: &Renaming,
        far: &[(Piece, Point)],
    ) -> Ranges {
        let piece_count = renaming.piece_count(function);
        let mut ends = vec![false; function.operands.len()];
        let mut scan = Scan {
            function,
            renaming,
            progress: &mut vec![Progress::default(); piece_count],
            finished: Vec::with_capacity(piece_count * 2),
            ends: &mut ends,
            reloads: &renaming.reloads,
        };
        far.iter().for_each(|&(piece, end)| _ = scan.open(piece, end));
        for block in function.graph().blocks().rev() {
            scan.block(block, live_in);
        }
        let counts = scan.progress.iter().map(|progress| progress.count);
        Ranges { segments: Groups::with_sizes(counts, scan.finished.iter().rev().copied()), ends }
    }
}

/// No segment ends at the first point, so as an end it means that there is none.
const CLOSED: Point = Point(0);

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The end of the segment whose start the scan has yet to reach.
    open_until: Point,
    /// The start of the segment found last, which the next may extend, and its place among the finished.
    earliest: (Point, u32),
    /// How many segments it has so far.
    count: u32,
    /// The end of the block that it was last found to leave.
    leaves_at: Point,
}

/// Runs backwards through the function.
struct Scan<'a> {
    function: &'a Function,
    renaming: &'a Renaming,
    /// For each piece.
    progress: &'a mut [Progress],
    finished: Vec<(Piece, Segment)>,
    ends: &'a mut [bool],
    reloads: &'a [(Point, Piece)],
}

impl Scan<'_> {
    #[inline]
    fn block(&mut self, block: Block, live_in: &Groups<Block, Piece>) {
        let (function, data) = (self.function, self.function.blocks[block]);
        let last = Point::after(data.end - 1);
        self.open_live_out(block, last.next(), live_in);
        for &argument in self.renaming.arguments(function, block).iter().flatten() {
            self.open(argument, last);
        }
        let (operands, pieces) = (function.operands.items(), &self.renaming.operands[..]);
        let mut after = last;
        for inst in function.insts.raw[data.first.index()..data.end.index()].iter().rev() {
            let (before, range) = (Point(after.0 - 1), inst.operands.range());
            for (index, &operand) in range.clone().zip(&operands[range.clone()]) {
                let piece = |index: usize, value: Value| pieces.get(index).copied().unwrap_or(value);
                if operand.is_use() {
                    self.ends[index] = self.open(piece(index, operand.value), after);
                    continue;
                }
                let is_unused = self.progress[operand.value.index()].open_until == CLOSED;
                self.ends[index] = is_unused;
                if is_unused && !function.is_recomputable(operand.value) {
                    self.open(operand.value, after.next());
                }
                // An input that outlives its reuse is copied into the definition's register beforehand.
                let is_early = match operand.constraint {
                    Constraint::Reuse(input) => {
                        let index = range.start + usize::from(input);
                        self.progress[piece(index, operands[index].value).index()].open_until > after
                    }
                    _ => operand.role == Role::EarlyDef,
                };
                self.close(operand.value, if is_early { before } else { after });
            }
            while let [rest @ .., (point, piece)] = self.reloads
                && *point >= before
            {
                self.close(*piece, *point);
                self.reloads = rest;
            }
            after = Point(after.0.wrapping_sub(2));
        }
        for &piece in &function.parameters[data.parameters] {
            self.close(piece, Point::before(data.first));
        }
    }

    /// What enters the next block is still open. It stays so if it leaves this one too, as it mostly does.
    #[inline]
    fn open_live_out(&mut self, block: Block, end: Point, live_in: &Groups<Block, Piece>) {
        let (next, successors) = (block + 1, self.function.graph().successors(block));
        let open = if next.index() < live_in.key_count() { &live_in[next] } else { &[] };
        let mut all_stay = false;
        for &successor in successors {
            if successor == next || live_in[successor] == *open {
                all_stay = true;
                continue;
            }
            for &piece in &live_in[successor] {
                self.open(piece, end);
                self.progress[piece.index()].leaves_at = end;
            }
        }
        for &piece in if all_stay { &[] } else { open } {
            if self.progress[piece.index()].leaves_at != end {
                self.close(piece, end);
            }
        }
    }

    /// Returns whether the piece was closed.
    #[inline]
    fn open(&mut self, piece: Piece, until: Point) -> bool {
        let open_until = &mut self.progress[piece.index()].open_until;
        let was_closed = *open_until == CLOSED;
        *open_until = Point(until.0.max(open_until.0));
        was_closed
    }

    #[inline(always)]
    fn close(&mut self, piece: Piece, start: Point) {
        let Progress { open_until, earliest: (earliest, place), count, .. } =
            &mut self.progress[piece.index()];
        let end = std::mem::take(open_until);
        if end == CLOSED {
            return;
        }
        if std::mem::replace(earliest, start) == end {
            self.finished[*place as usize].1.start = start;
        } else {
            (*place, *count) = (self.finished.len() as u32, *count + 1);
            self.finished.push((piece, Segment { start, end }));
        }
    }
}
