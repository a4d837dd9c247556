//! Decides when each value is in a register, without saying which.
//!
//! This follows Braun and Hack's "Register Spilling and Live-Range Splitting for SSA-Form Programs", with chances
//! of a use in place of their next-use distances.
//!
//! `pressure` finds the places that need more registers than there are. If there are any, `columns` numbers the
//! values for the bit sets of the next three steps: `next_use` estimates how much each value gains from a register
//! at each block, `residents` goes forwards and evicts those that gain least, and `pieces` splits the live ranges
//! accordingly. So values are split around calls and loops by next use and frequency, and constants give way first.

mod columns;
mod next_use;
mod pieces;
pub(crate) mod pressure;
mod residents;

use std::borrow::Cow;

use crate::ranges::Renaming;
use crate::{Function, Liveness, Machine};

pub(crate) struct Plan<'a> {
    /// Of pieces: a value is to be in a register exactly where one of its pieces is live.
    /// The lists of those that enter a block are in no order.
    pub pieces: Cow<'a, Liveness>,
    pub renaming: Renaming,
}

pub(crate) fn plan<'a>(function: &Function, liveness: &'a Liveness, machine: &Machine) -> Plan<'a> {
    let limits = pressure::Limits::new(function, machine);
    let shortages = pressure::shortages(function, liveness, &limits);
    if shortages.item_count() == 0 && liveness.far.is_empty() {
        return Plan { pieces: Cow::Borrowed(liveness), renaming: Renaming::default() };
    }
    let columns = columns::Columns::new(function, liveness);
    let next_uses = next_use::NextUses::new(function, liveness, &columns, &limits, &shortages);
    let residency = residents::choose(function, liveness, &columns, &limits, &shortages, &next_uses);
    let (pieces, renaming) = pieces::connect(function, liveness, &columns, &residency);
    Plan { pieces: Cow::Owned(pieces), renaming }
}
