//! Chooses the registers in which values enter a join.
//!
//! Preferred registers come first, as every path that ends here aims for them. A value that all predecessors have in
//! the same other register stays there, except at the start of a loop; one with no preference follows the hottest.

use smallvec::SmallVec;

use super::{Assignment, Walk};
use crate::ranges::Piece;
use crate::{Point, Reg, RegSet};

/// A piece that enters the join, or a parameter.
struct Incoming {
    piece: Piece,
    /// Its place among the exits of each predecessor.
    column: usize,
    /// Where the hottest predecessor has it.
    usual: Option<Reg>,
    is_unanimous: bool,
    assignment: Assignment,
}

impl Walk<'_> {
    pub(super) fn assign_join(&mut self) {
        let (function, block, preferences) = (self.function, self.block, self.preferences);
        let is_header = !function.split_predecessors(block).1.is_empty();
        let start = Point::before(function.first_inst(block));
        let mut arrivals = SmallVec::new();
        self.list_arrivals(&mut arrivals);
        let (mut taken, mut unassigned) = (RegSet::EMPTY, arrivals.len());
        // The preferred one, unless all agree on another; the hottest's; the preferred one after all; any.
        for round in 0..4 {
            for incoming in arrivals.iter_mut().filter(|it| it.assignment.reg.is_none()).take(unassigned) {
                let Incoming { piece, usual, is_unanimous, .. } = *incoming;
                let class = self.registers.class(self.plan.renaming.value(piece));
                let free = class.avoiding(taken);
                let choice = match round {
                    0 => {
                        let lingers = is_unanimous && usual.is_some() && !is_header;
                        preferences.at(piece, start).filter(|&preferred| !lingers || usual == Some(preferred))
                    }
                    1 => usual.filter(|_| !is_header),
                    2 => preferences.at(piece, start),
                    _ => {
                        let lasting = preferences.most_lasting(class, free, piece, start);
                        usual.filter(|&usual| lasting.contains(usual)).or_else(|| class.preferred(lasting))
                    }
                };
                if let Some(reg) = choice.filter(|&reg| free.contains(reg)) {
                    incoming.assignment.reg = Some(reg);
                    taken |= class.span(reg);
                    unassigned -= 1;
                }
            }
        }

        let entries = self.plan.pieces.live_in.range(block);
        let parameters = function.blocks[block].parameters.range();
        for &Incoming { column, assignment, .. } in
            arrivals.iter().filter(|incoming| incoming.assignment.reg.is_some())
        {
            match column.checked_sub(entries.len()) {
                None => self.coloring.entry_assignments[entries.start + column] = assignment,
                Some(position) => {
                    self.coloring.parameter_assignments[parameters.start + position] =
                        Assignment { is_stored: false, ..assignment };
                }
            }
        }
    }

    fn list_arrivals(&self, arrivals: &mut SmallVec<[Incoming; 32]>) {
        let (function, pieces) = (self.function, &self.plan.pieces);
        let earlier = function.split_predecessors(self.block).0;
        let hottest = earlier.iter().max_by_key(|&&predecessor| function.frequency(predecessor));
        let usual = hottest.map_or(&[][..], |&hottest| self.coloring.exits(hottest));
        let (live_in, parameters) = (pieces.live_in(self.block), function.parameters(self.block));
        let incoming = |column: usize, piece: Piece| Incoming {
            piece,
            column,
            usual: usual[column].reg,
            is_unanimous: true,
            assignment: Assignment::MEMORY,
        };
        arrivals.extend(live_in.iter().enumerate().map(|(column, &piece)| incoming(column, piece)));
        let used =
            (live_in.len()..).zip(parameters).filter(|&(_, &parameter)| pieces.is_ever_live(parameter));
        arrivals.extend(used.map(|(column, &parameter)| incoming(column, parameter)));
        for &predecessor in earlier {
            let exits = self.coloring.exits(predecessor);
            for incoming in arrivals.iter_mut() {
                incoming.is_unanimous &= exits[incoming.column].reg == incoming.usual;
                incoming.assignment.is_stored &= exits[incoming.column].is_stored;
            }
        }
    }
}
