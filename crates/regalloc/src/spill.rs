//! Decides when each value is in a register, without saying which.
//!
//! `pressure` finds the places that need more registers than there are. If there are any, `outlook` estimates
//! how much each value gains from a register at each block, `residents` goes forwards and evicts those that
//! gain least, and `pieces` trims from the result every stay that leads to no use.

mod outlook;
mod pieces;
pub(crate) mod pressure;
mod residents;

use std::borrow::Cow;
use std::cell::OnceCell;

use base::Dominators;

use crate::ranges::Renaming;
use crate::{Function, Liveness, Machine};

pub(crate) struct Plan<'a> {
    /// Of pieces: a value is to be in a register exactly where one of its pieces is live.
    /// The lists of those that enter a block are in no order.
    pub pieces: Cow<'a, Liveness>,
    pub renaming: Renaming,
    /// Only spilling needs them.
    pub dominators: OnceCell<Dominators>,
}

pub(crate) fn plan<'a>(function: &Function, liveness: &'a Liveness, machine: &Machine) -> Plan<'a> {
    let limits = pressure::Limits::new(function, machine);
    let squeezes = pressure::squeezes(function, liveness, &limits);
    if squeezes.item_count() == 0 {
        return Plan {
            pieces: Cow::Borrowed(liveness),
            renaming: Renaming::default(),
            dominators: OnceCell::new(),
        };
    }
    let dominators = OnceCell::new();
    let outlook = outlook::Outlook::new(function, liveness, &dominators, &limits, &squeezes);
    let stays = residents::choose(function, liveness, &limits, &squeezes, &outlook);
    let (pieces, renaming) = pieces::connect(function, stays);
    Plan { pieces: Cow::Owned(pieces), renaming, dominators }
}
