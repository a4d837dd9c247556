//! Reserves a register, its *home*, for each web of pieces.
//!
//! A table holds the units that are reserved at each point. Spilling has bounded the number of live pieces, so
//! scanning it for each web takes linear time in all. Webs choose in this order:
//!
//! 1. those that a fixed operand draws to a register, the most frequent first;
//! 2. those that cross calls, which have the fewest registers to choose from;
//! 3. others with several segments, the longest first;
//! 4. plain intervals by their start, the order that packs intervals best.
//!
//! A web for which no one register is free is divided. A piece for which none is free stays without a home.

use std::cmp::Reverse;

use base::{Frequency, IndexVec, index_vec};

use crate::coalesce::{self, Affinity};
use crate::groups::Groups;
use crate::ranges::Piece;
use crate::spill::Plan;
use crate::{Constraint, Function, Liveness, Machine, Point, Reg, RegSet, RegisterClass};

/// How many points ahead a piece looks when it cannot have its home.
const LOOKAHEAD: usize = 256;

#[derive(Clone, Copy, Default)]
pub(crate) struct Home {
    pub reg: Option<Reg>,
    /// Being anywhere else is likely to cost a move later.
    pub matters: bool,
}

pub(crate) struct Homes<'a> {
    pub of: IndexVec<Piece, Home>,
    pieces: &'a Liveness,
    /// For each point, the units that are some piece's home or are fixed by an operand.
    reserved: Vec<RegSet>,
    /// The instructions with clobbers.
    calls: Vec<Call>,
    /// For each instruction, how many calls come before it.
    calls_before: Vec<u32>,
}

/// What one or more calls destroy, and how often.
#[derive(Clone, Copy, Default)]
struct Call {
    clobbers: RegSet,
    frequency: f32,
}

/// A fixed operand.
#[derive(Clone, Copy)]
struct Hint {
    piece: Piece,
    reg: Reg,
    point: Point,
    frequency: f32,
}

pub(crate) fn choose<'a>(function: &Function, plan: &'a Plan, machine: &Machine) -> Homes<'a> {
    let piece_count = plan.renaming.piece_count(function);
    let mut homes = Homes {
        of: index_vec![Home::default(); piece_count],
        pieces: &plan.pieces,
        reserved: vec![RegSet::EMPTY; function.inst_count() * 2],
        calls: Vec::new(),
        calls_before: Vec::with_capacity(function.inst_count() + 1),
    };
    let (affinities, hints) = survey(function, plan, &mut homes);
    let webs = coalesce::webs(piece_count, &plan.pieces, affinities);
    let live = webs.iter_enumerated().filter(|&(piece, _)| plan.pieces.is_ever_live(piece));
    let members: Vec<(Piece, Piece)> = live.map(|(piece, &web)| (web, piece)).collect();
    let mut chooser =
        Chooser { function, plan, machine, homes, members: Groups::from_pairs(piece_count, &members) };
    chooser.follow_hints(&hints, &webs);
    chooser.place_the_rest();
    chooser.homes
}

/// Lists the copies, the fixed operands and the calls.
fn survey(function: &Function, plan: &Plan, homes: &mut Homes) -> (Vec<Affinity>, Vec<Hint>) {
    let (mut affinities, mut hints) = (Vec::new(), Vec::new());
    let items = function.operands.items();
    let piece = |index: usize| plan.renaming.operand(index, items[index].value);
    for block in function.graph.blocks() {
        let frequency = function.frequency(block);
        let mut relate = |a: Piece, b: Piece| {
            let [first, second] = [a, b].map(|piece| function.class(plan.renaming.value(piece)));
            if first == second && plan.pieces.is_ever_live(a) {
                affinities.push(Affinity { ends: [a, b], frequency });
            }
        };
        for inst in function.insts(block) {
            homes.calls_before.push(homes.calls.len() as u32);
            let data = function.insts[inst];
            let first = data.operands.range().start;
            if data.is_copy {
                relate(piece(first), piece(first + 1));
            }
            if !data.is_constrained {
                continue;
            }
            if data.clobber_set != 0 {
                homes.calls.push(Call { clobbers: function.clobbers(inst), frequency: frequency.get() });
            }
            for (index, operand) in function.indexed_operands(inst) {
                let point = if operand.is_use() { Point::before(inst) } else { Point::after(inst) };
                match operand.constraint {
                    Constraint::Any => {}
                    Constraint::Fixed(reg) => {
                        hints.push(Hint { piece: piece(index), reg, point, frequency: frequency.get() });
                    }
                    Constraint::Reuse(input) => relate(piece(index), piece(first + usize::from(input))),
                }
            }
        }
        if let &[successor] = function.graph.successors(block) {
            let arguments = plan.renaming.arguments(function, block);
            for (&parameter, argument) in function.parameters(successor).iter().zip(arguments) {
                argument.iter().for_each(|&argument| relate(parameter, argument));
            }
        }
    }
    homes.calls_before.push(homes.calls.len() as u32);
    (affinities, hints)
}

impl Homes<'_> {
    /// For a piece that cannot be at home: those of the candidates that it can keep longest from this point.
    pub fn most_lasting(
        &self,
        class: &RegisterClass,
        mut candidates: RegSet,
        piece: Piece,
        from: Point,
    ) -> RegSet {
        let segments = self.pieces.segments(piece);
        let Some(segment) = segments.get(segments.partition_point(|segment| segment.end <= from)) else {
            return candidates;
        };
        let mut narrow = |taken: RegSet| {
            let left = candidates & class.avoiding(taken);
            candidates = if left.is_empty() { candidates } else { left };
            !left.is_empty()
        };
        let horizon = (from.index() + LOOKAHEAD).min(segment.end.index());
        let ahead = self.calls_before[from.inst().index()]..self.calls_before[segment.end.inst().index()];
        if !ahead.is_empty() {
            narrow(self.calls[ahead.start as usize].clobbers);
        } else if segments.len() <= LOOKAHEAD && self.of[piece].reg.is_none() {
            segments
                .iter()
                .find_map(|&segment| self.calls_across(segment).first())
                .map(|call| narrow(call.clobbers));
        }
        self.reserved[from.index()..horizon].iter().all(|&taken| narrow(taken));
        candidates
    }

    #[inline]
    fn calls_across(&self, segment: crate::Segment) -> &[Call] {
        let insts = segment.crossed();
        &self.calls
            [self.calls_before[insts.start.index()] as usize..self.calls_before[insts.end.index()] as usize]
    }

    fn crossed(&self, pieces: &[Piece]) -> Call {
        let mut sum = Call::default();
        for &piece in pieces {
            for call in self.pieces.segments(piece).iter().flat_map(|&segment| self.calls_across(segment)) {
                sum.clobbers |= call.clobbers;
                sum.frequency += call.frequency;
            }
        }
        sum
    }

    fn taken(&self, pieces: &[Piece]) -> RegSet {
        let mut taken = RegSet::EMPTY;
        for &piece in pieces {
            for segment in self.pieces.segments(piece) {
                self.reserved[segment.indices()].iter().for_each(|&units| taken |= units);
            }
        }
        taken
    }

    fn reserve(&mut self, pieces: &[Piece], class: &RegisterClass, reg: Reg) {
        let span = class.span(reg);
        for &piece in pieces {
            self.of[piece].reg = Some(reg);
            for segment in self.pieces.segments(piece) {
                self.reserved[segment.indices()].iter_mut().for_each(|units| *units |= span);
            }
        }
    }
}

struct Chooser<'a, 'p> {
    function: &'a Function,
    plan: &'p Plan<'p>,
    machine: &'a Machine,
    homes: Homes<'p>,
    members: Groups<Piece, Piece>,
}

impl<'a> Chooser<'a, '_> {
    fn class(&self, piece: Piece) -> &'a RegisterClass {
        &self.machine[self.function.class(self.plan.renaming.value(piece))]
    }

    fn follow_hints(&mut self, hints: &[Hint], webs: &IndexVec<Piece, Piece>) {
        let mut wishes: Vec<Hint> =
            hints.iter().map(|&hint| Hint { piece: webs[hint.piece], ..hint }).collect();
        wishes.sort_by_key(|wish| (wish.piece, wish.reg));
        wishes.dedup_by(|next, kept| {
            let is_same = (next.piece, next.reg) == (kept.piece, kept.reg);
            kept.frequency += if is_same { next.frequency } else { 0.0 };
            is_same
        });
        wishes.sort_by_key(|wish| Reverse(wish.frequency.to_bits()));
        for Hint { piece: web, reg, frequency, .. } in wishes {
            let (members, class) = (&self.members[web], self.class(web));
            if self.homes.of[web].reg.is_some() || !class.starts.contains(reg) {
                continue;
            }
            // In a clobbered register, each call costs a move out and a move back.
            let crossed = self.homes.crossed(members);
            let pays = !crossed.clobbers.overlaps(class.span(reg)) || frequency > 2.0 * crossed.frequency;
            if pays && !self.homes.taken(members).overlaps(class.span(reg)) {
                self.homes.reserve(members, class, reg);
            }
        }
        for hint in hints {
            let span = self.class(hint.piece).span(hint.reg);
            self.homes.reserved[hint.point.index()] |= span;
            self.homes.of[hint.piece].matters = true;
        }
    }

    fn place_the_rest(&mut self) {
        let pieces = self.homes.pieces;
        let (mut webs, mut intervals) = (Vec::new(), Vec::with_capacity(self.homes.of.len()));
        for web in self.homes.of.indices() {
            let members = &self.members[web];
            match members {
                [] => continue,
                &[piece] if self.homes.of[piece].reg.is_some() => {}
                &[piece]
                    if let &[segment] = pieces.segments(piece)
                        && self.homes.calls_across(segment).is_empty() =>
                {
                    intervals.push((segment.start, piece));
                    continue;
                }
                _ if self.homes.of[web].reg.is_some() => {}
                _ => {
                    let segments = members.iter().flat_map(|&piece| pieces.segments(piece));
                    let length: usize = segments.map(|segment| segment.indices().len()).sum();
                    webs.push((web, self.homes.crossed(members), length));
                }
            }
            members.iter().for_each(|&piece| self.homes.of[piece].matters = true);
        }
        webs.sort_by_key(|&(_, crossed, length)| Reverse((crossed.frequency.to_bits(), length)));
        for (web, crossed, _) in webs {
            self.place_web(web, crossed);
        }
        intervals.sort_by_key(|&(start, _)| start);
        for (_, piece) in intervals {
            let class = self.class(piece);
            if let Some(reg) = class.preferred(class.avoiding(self.homes.taken(&[piece]))) {
                self.homes.reserve(&[piece], class, reg);
            }
        }
    }

    fn place_web(&mut self, web: Piece, crossed: Call) {
        let (members, class) = (&self.members[web], self.class(web));
        let taken = self.homes.taken(members);
        let crosses_rarely = || 2.0 * crossed.frequency < self.hottest_start(members).get();
        let reg = class
            .preferred(class.avoiding(taken | crossed.clobbers))
            .or_else(|| class.preferred(class.avoiding(taken)).filter(|_| crosses_rarely()));
        match reg {
            Some(reg) => self.homes.reserve(members, class, reg),
            None if members.len() > 1 => self.divide(web),
            None => {}
        }
    }

    fn hottest_start(&self, pieces: &[Piece]) -> Frequency {
        let starts = pieces.iter().map(|&piece| self.homes.pieces.segments(piece)[0].start.inst());
        starts
            .map(|inst| self.function.frequency(self.function.block_of(inst)))
            .max()
            .unwrap_or(Frequency::ONCE)
    }

    /// Repeatedly gives the register that suits the most frequent members to all that it suits.
    fn divide(&mut self, web: Piece) {
        let class = self.class(web);
        let options = |&piece: &Piece| {
            let unsuitable = self.homes.taken(&[piece]) | self.homes.crossed(&[piece]).clobbers;
            (piece, class.avoiding(unsuitable), self.hottest_start(&[piece]).get())
        };
        let mut left: Vec<(Piece, RegSet, f32)> = self.members[web].iter().map(options).collect();
        left.retain(|(_, options, _)| !options.is_empty());
        while !left.is_empty() {
            let mut votes = [0.0f32; Reg::LIMIT];
            for &(_, options, frequency) in &left {
                options.iter().for_each(|reg| votes[reg.index()] += frequency);
            }
            let Some(&best) = class.order.iter().min_by_key(|reg| Reverse(votes[reg.index()].to_bits()))
            else {
                return;
            };
            for (piece, ..) in left.extract_if(.., |(_, options, _)| options.contains(best)) {
                self.homes.reserve(&[piece], class, best);
            }
        }
    }
}
