//! Chooses the registers in which values enter a join.
//!
//! Homes come first, as every path that ends here aims for them. A value that all predecessors have in the
//! same other register stays there, except at the start of a loop; one without a home follows the hottest.

use smallvec::SmallVec;

use super::{Seat, Walk};
use crate::ranges::Piece;
use crate::{Point, Reg, RegSet};

/// A piece that enters the join, or a parameter.
struct Guest {
    piece: Piece,
    /// Its place among the departures of each predecessor.
    column: usize,
    /// Where the hottest predecessor has it.
    usual: Option<Reg>,
    is_unanimous: bool,
    seat: Seat,
}

impl Walk<'_> {
    pub(super) fn choose_seats(&mut self) {
        let (function, block, homes) = (self.function, self.block, self.homes);
        let is_header = !function.split_predecessors(block).1.is_empty();
        let start = Point::before(function.first_inst(block));
        let mut guests = self.guests();
        let (mut taken, mut unseated) = (RegSet::EMPTY, guests.len());
        let mut offer = |choice: &dyn Fn(&Guest, RegSet) -> Option<Reg>| {
            for guest in guests.iter_mut().filter(|guest| guest.seat.reg.is_none()).take(unseated) {
                let class = self.registers.class(self.plan.renaming.value(guest.piece));
                let free = class.avoiding(taken);
                guest.seat.reg = choice(guest, free).filter(|&reg| free.contains(reg));
                if let Some(reg) = guest.seat.reg {
                    taken |= class.span(reg);
                    unseated -= 1;
                }
            }
        };
        // Home, unless all agree on another register; then the hottest's; then home after all; then any.
        offer(&|guest, _| {
            let lingers = guest.is_unanimous && guest.usual.is_some() && !is_header;
            homes.at(guest.piece, start).filter(|&home| !lingers || guest.usual == Some(home))
        });
        offer(&|guest, _| guest.usual.filter(|_| !is_header));
        offer(&|guest, _| homes.at(guest.piece, start));
        offer(&|guest, free| {
            let class = self.registers.class(self.plan.renaming.value(guest.piece));
            let lasting = homes.most_lasting(class, free, guest.piece, start);
            guest.usual.filter(|&usual| lasting.contains(usual)).or_else(|| class.preferred(lasting))
        });

        let entries = self.plan.pieces.live_in.range(block);
        let parameters = function.blocks[block].parameters.range();
        for Guest { column, seat, .. } in guests.into_iter().filter(|guest| guest.seat.reg.is_some()) {
            match column.checked_sub(entries.len()) {
                None => self.coloring.entry_seats[entries.start + column] = seat,
                Some(position) => {
                    self.coloring.parameter_seats[parameters.start + position] =
                        Seat { is_safe: false, ..seat };
                }
            }
        }
    }

    fn guests(&self) -> SmallVec<[Guest; 32]> {
        let (function, pieces) = (self.function, &self.plan.pieces);
        let earlier = function.split_predecessors(self.block).0;
        let hottest = earlier.iter().max_by_key(|&&predecessor| function.frequency(predecessor));
        let usual = hottest.map_or(&[][..], |&hottest| self.coloring.departures(hottest));
        let entering = pieces.live_in(self.block).iter().chain(function.parameters(self.block));
        let mut guests: SmallVec<[Guest; 32]> = SmallVec::new();
        for (column, (&piece, usual)) in entering.zip(usual).enumerate() {
            if pieces.is_ever_live(piece) {
                guests.push(Guest {
                    piece,
                    column,
                    usual: usual.reg,
                    is_unanimous: true,
                    seat: Seat::MEMORY,
                });
            }
        }
        for &predecessor in earlier {
            let departures = self.coloring.departures(predecessor);
            for guest in &mut guests {
                guest.is_unanimous &= departures[guest.column].reg == guest.usual;
                guest.seat.is_safe &= departures[guest.column].is_safe;
            }
        }
        guests
    }
}
