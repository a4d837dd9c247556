//! Lives as runs of points in the order of the instructions.

use std::fmt;
use std::ops::Range;

use base::{Block, Groups, IndexVec, index_vec};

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
    pub fn new(function: &Function, live_in: &Groups<Block, Piece>, renaming: &Renaming) -> Ranges {
        let piece_count = renaming.piece_count(function);
        let mut scan = Scan {
            function,
            renaming,
            progress: index_vec![Progress::default(); piece_count],
            finished: Vec::with_capacity(piece_count * 2),
            ends: vec![false; function.operands.len()],
            reloads: &renaming.reloads,
        };
        for block in function.graph.blocks().rev() {
            scan.block(block, live_in);
        }
        let Scan { finished, ends, .. } = scan;
        Ranges { segments: Groups::from_pairs(piece_count, finished.iter().rev().copied()), ends }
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
}

/// Runs backwards through the function.
struct Scan<'a> {
    function: &'a Function,
    renaming: &'a Renaming,
    progress: IndexVec<Piece, Progress>,
    finished: Vec<(Piece, Segment)>,
    ends: Vec<bool>,
    reloads: &'a [(Point, Piece)],
}

impl Scan<'_> {
    fn block(&mut self, block: Block, live_in: &Groups<Block, Piece>) {
        let function = self.function;
        let last = Point::after(function.terminator(block));
        // What enters the next block is still open. It stays so if it all leaves this one, as it mostly does.
        let (next, successors) = (block + 1, function.graph.successors(block));
        let open = if next.index() < live_in.key_count() { &live_in[next] } else { &[] };
        let heir = successors.iter().find(|&&successor| successor == next || live_in[successor] == *open);
        if heir.is_none() {
            open.iter().for_each(|&piece| self.close(piece, last.next()));
        }
        for &successor in successors.iter().filter(|&successor| Some(successor) != heir) {
            live_in[successor].iter().for_each(|&piece| _ = self.open(piece, last.next()));
        }
        for &argument in self.renaming.arguments(function, block).iter().flatten() {
            self.open(argument, last);
        }
        for inst in function.insts(block).rev() {
            self.inst(inst);
        }
        for &piece in function.parameters(block) {
            self.close(piece, Point::before(function.first_inst(block)));
        }
    }

    #[inline]
    fn inst(&mut self, inst: Inst) {
        let (function, renaming) = (self.function, self.renaming);
        let (before, after) = (Point::before(inst), Point::after(inst));
        for (index, operand) in function.indexed_operands(inst) {
            if operand.is_use() {
                self.ends[index] = self.open(renaming.operand(index, operand.value), after);
                continue;
            }
            let is_unused = self.progress[operand.value].open_until == CLOSED;
            self.ends[index] = is_unused;
            if is_unused && !function.is_recomputable(operand.value) {
                self.open(operand.value, after.next());
            }
            // An input that outlives its reuse is copied into the definition's register beforehand.
            let is_early = match operand.constraint {
                Constraint::Reuse(input) => {
                    let index = function.operand_range(inst).start + usize::from(input);
                    let piece = renaming.operand(index, function.operands.items()[index].value);
                    self.progress[piece].open_until > after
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
    }

    /// Returns whether the piece was closed.
    #[inline]
    fn open(&mut self, piece: Piece, until: Point) -> bool {
        let open_until = &mut self.progress[piece].open_until;
        let was_closed = *open_until == CLOSED;
        *open_until = until.max(*open_until);
        was_closed
    }

    #[inline]
    fn close(&mut self, piece: Piece, start: Point) {
        let Progress { open_until, earliest: (earliest, place) } = &mut self.progress[piece];
        let end = std::mem::take(open_until);
        if end == CLOSED {
            return;
        }
        if std::mem::replace(earliest, start) == end {
            self.finished[*place as usize].1.start = start;
        } else {
            *place = self.finished.len() as u32;
            self.finished.push((piece, Segment { start, end }));
        }
    }
}
