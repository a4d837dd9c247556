//! Forms the webs and chooses their registers, in this order:
//!
//! 1. copies and fixed operands, the most frequent first, unite webs or draw them to registers;
//! 2. operands that would like a pair of registers take one;
//! 3. webs that cross calls take one of the few registers that they can;
//! 4. other webs with several segments follow, the longest first;
//! 5. plain intervals go by their start, the order that packs intervals best.
//!
//! A web for which no one register is free is divided. A piece for which none is free gets no preference.

use std::cmp::Reverse;

use base::{Frequency, IndexVec, index_vec};

use super::{Call, Hint, Preferences};
use crate::coalesce::{Affinity, Webs};
use crate::ranges::Piece;
use crate::spill::Plan;
use crate::{Function, Inst, Machine, Point, Reg, RegSet, RegisterClass};

/// A move to a fixed input counts for less than others: it never needs a block of its own.
const SHARE_OF_INPUT_MOVE: f32 = 0.6;

/// A register that a call clobbers costs a move out and a move back, and as much again for their size.
const COST_OF_CROSSING: f32 = 4.0;

const EVEN_UNITS: RegSet = RegSet(u128::from_ne_bytes([0b0101_0101; 16]));

pub(super) fn choose<'p>(
    function: &Function,
    plan: &'p Plan,
    machine: &Machine,
    preferences: Preferences<'p>,
    affinities: &[Affinity],
    hints: &[Hint],
) -> Preferences<'p> {
    let webs = Webs::new(&preferences.splits.segments, affinities);
    let refused = index_vec![RegSet::EMPTY; preferences.of.len()];
    let mut chooser = Chooser { function, plan, machine, preferences, webs, refused };
    chooser.grant_wishes(affinities, hints);
    for (inst, _) in function.insts.iter_enumerated().filter(|(_, data)| data.wants_pair) {
        chooser.try_pair(inst);
    }
    chooser.place_the_rest();
    chooser.preferences
}

struct Chooser<'a, 'p> {
    function: &'a Function,
    plan: &'p Plan<'p>,
    machine: &'a Machine,
    preferences: Preferences<'p>,
    webs: Webs,
    /// For each web, the registers that it has been found not to fit.
    refused: IndexVec<Piece, RegSet>,
}

#[derive(Clone, Copy)]
enum Wish {
    Together([Piece; 2]),
    In(Piece, Reg),
}

impl<'a> Chooser<'a, '_> {
    #[inline]
    fn class(&self, piece: Piece) -> &'a RegisterClass {
        &self.machine[self.function.class(self.plan.renaming.value(self.preferences.splits.owner(piece)))]
    }

    /// Goes from the most frequent move to the least, and avoids each that it still can.
    fn grant_wishes(&mut self, affinities: &[Affinity], hints: &[Hint]) {
        let mut merged = hints.to_vec();
        merged.sort_by_key(|hint| hint.piece.index() * Reg::LIMIT + hint.reg.index());
        merged.dedup_by(|next, kept| {
            let is_same = (next.piece, next.reg) == (kept.piece, kept.reg);
            kept.frequency += if is_same { next.frequency } else { 0.0 };
            is_same
        });
        let mut wishes: Vec<(f32, Wish)> = Vec::with_capacity(merged.len() + affinities.len());
        for hint in merged {
            let share = if hint.point.is_after() { 1.0 } else { SHARE_OF_INPUT_MOVE };
            wishes.push((hint.frequency * share, Wish::In(hint.piece, hint.reg)));
        }
        wishes.extend(affinities.iter().map(|each| (each.frequency.get(), Wish::Together(each.ends))));
        wishes.sort_by_key(|&(frequency, _)| Reverse(frequency.to_bits()));
        for (frequency, wish) in wishes {
            match wish {
                Wish::In(piece, reg) => self.try_register(piece, reg, frequency),
                Wish::Together([a, b]) => match [a, b].map(|end| self.preferences.of[end].reg) {
                    [Some(_), Some(_)] => {}
                    [Some(reg), None] => self.try_register(b, reg, frequency),
                    [None, Some(reg)] => self.try_register(a, reg, frequency),
                    [None, None] => {
                        let refused = self.refused[self.webs.find(a)] | self.refused[self.webs.find(b)];
                        self.webs.unite(a, b).into_iter().for_each(|web| self.refused[web] = refused);
                    }
                },
            }
        }
        for affinity in affinities {
            affinity.ends.into_iter().for_each(|end| self.preferences.of[end].matters = true);
        }
        for hint in hints {
            let span = self.class(hint.piece).span(hint.reg);
            self.preferences.reserved[hint.point.index()] |= span;
            self.preferences.of[hint.piece].matters = true;
        }
    }

    fn try_register(&mut self, piece: Piece, reg: Reg, frequency: f32) {
        let (web, class) = (self.webs.find(piece), self.class(piece));
        if self.preferences.of[web].reg.is_some() || !(class.starts - self.refused[web]).contains(reg) {
            return;
        }
        let (members, span) = (self.webs.members(web), class.span(reg));
        let crossed = self.preferences.crossed(members.clone());
        let pays = !crossed.clobbers.overlaps(span) || frequency > COST_OF_CROSSING * crossed.frequency;
        let unfit = if pays { self.preferences.taken(members.clone()) } else { crossed.clobbers };
        if unfit.overlaps(span) {
            self.refused[web] |= !class.avoiding(unfit);
        } else {
            self.preferences.reserve(members, class, reg);
        }
    }

    fn try_pair(&mut self, inst: Inst) {
        let (operands, end) =
            (self.function.operands.items(), self.function.insts[inst].operands.range().end);
        let webs = [end - 2, end - 1].map(|index| {
            let point = if operands[index].is_use() { Point::before(inst) } else { Point::after(inst) };
            let piece = self.plan.renaming.operand(index, operands[index].value);
            self.webs.find(self.preferences.splits.at(piece, point))
        });
        let class = self.class(webs[0]);
        let [even, odd] = webs.map(|web| match self.preferences.of[web].reg {
            Some(reg) => RegSet::span(reg, 1),
            None => {
                let members = self.webs.members(web);
                class.avoiding(
                    self.preferences.taken(members.clone()) | self.preferences.crossed(members).clobbers,
                )
            }
        });
        let starts = even & RegSet(odd.0 >> 1) & EVEN_UNITS;
        let Some(first) = class.preferred(starts).filter(|_| webs[0] != webs[1]) else { return };
        for (web, reg) in webs.into_iter().zip([first, Reg(first.0 + 1)]) {
            if self.preferences.of[web].reg.is_none() {
                self.preferences.reserve(self.webs.members(web), class, reg);
            }
        }
    }

    fn place_the_rest(&mut self) {
        let lives = &self.preferences.splits.segments;
        let (mut webs, mut intervals) = (Vec::new(), Vec::with_capacity(self.preferences.of.len()));
        for web in self.preferences.of.indices() {
            if self.preferences.of[web].reg.is_some() || lives[web].is_empty() || !self.webs.is_name(web) {
                continue;
            }
            let members = self.webs.members(web);
            if let (&[segment], None) = (&lives[web], members.clone().nth(1))
                && self.preferences.calls_across(segment).is_empty()
            {
                intervals.push((segment, web));
                continue;
            }
            let segments = members.clone().flat_map(|piece| &lives[piece]);
            let length: usize = segments.map(|segment| segment.indices().len()).sum();
            webs.push((web, self.preferences.crossed(members), length));
            self.preferences.of[web].matters = true;
        }
        webs.sort_by_key(|&(_, crossed, length)| Reverse((crossed.frequency.to_bits(), length)));
        for (web, crossed, _) in webs {
            self.place_web(web, crossed);
        }
        intervals.sort_by_key(|&(segment, _)| segment.start);
        for (segment, piece) in intervals {
            let (class, reserved) = (self.class(piece), &mut self.preferences.reserved[segment.indices()]);
            let taken = reserved.iter().fold(RegSet::EMPTY, |taken, &units| taken | units);
            if let Some(reg) = class.preferred(class.avoiding(taken)) {
                let span = class.span(reg);
                reserved.iter_mut().for_each(|units| *units |= span);
                self.preferences.of[piece].reg = Some(reg);
            }
        }
    }

    fn place_web(&mut self, web: Piece, crossed: Call) {
        let (members, class) = (self.webs.members(web), self.class(web));
        let taken = self.preferences.taken(members.clone());
        let crosses_rarely =
            || COST_OF_CROSSING * crossed.frequency < self.hottest_start(members.clone()).get();
        let reg = class
            .preferred(class.avoiding(taken | crossed.clobbers))
            .or_else(|| class.preferred(class.avoiding(taken)).filter(|_| crosses_rarely()));
        if let Some(reg) = reg {
            return self.preferences.reserve(members, class, reg);
        }
        drop(members);
        self.divide(web);
    }

    fn hottest_start(&self, pieces: impl IntoIterator<Item = Piece>) -> Frequency {
        let starts = pieces.into_iter().map(|piece| self.preferences.splits.segments[piece][0].start.inst());
        starts
            .map(|inst| self.function.frequency(self.function.block_of(inst)))
            .max()
            .unwrap_or(Frequency::ONCE)
    }

    /// Repeatedly gives the register that suits the most frequent members to all that it suits.
    fn divide(&mut self, web: Piece) {
        let class = self.class(web);
        let options = |piece: Piece| {
            let unsuitable = self.preferences.taken([piece]) | self.preferences.crossed([piece]).clobbers;
            (piece, class.avoiding(unsuitable), self.hottest_start([piece]).get())
        };
        let mut left: Vec<(Piece, RegSet, f32)> = self.webs.members(web).map(options).collect();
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
                self.preferences.reserve([piece], class, best);
            }
        }
    }
}
