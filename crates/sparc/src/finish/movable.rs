//! The steps of a block that could be its first, and so fill the delay slot of a branch to it.

use base::{Block, IndexVec};

use super::REACH;
use super::errata::Transfer;
use super::sink::{fits_slot, slot_filler};
use crate::isa::{Features, Inst, Kind, Op, Operand, RegSet, Test};
use crate::routine::{BlockData, Effects, NEEDS_NO_WINDOW, Routine, Step, Window};

/// How many of a block's steps a slot may choose from, if the block has no other entry.
const CHOICES: usize = 3;

pub struct Movable<'a> {
    steps: &'a [Step],
    window: Window,
    /// Bit `n` stands for step `n`.
    chosen: u32,
}

impl<'a> Movable<'a> {
    /// A block with several entries can give up only one step, since it is split after that.
    #[inline]
    pub fn choices(routine: &'a Routine, block: Block, entries: &IndexVec<Block, u32>) -> Movable<'a> {
        Movable::of(routine, &routine.blocks[block], if entries[block] > 1 { 1 } else { CHOICES })
    }

    /// At most so many.
    pub fn of(routine: &'a Routine, data: &BlockData, mut wanted: usize) -> Movable<'a> {
        // A flat prologue is many instructions, and copies the arguments as they then are.
        let opens_flat = data.window == Window::Opens && routine.features.has(Features::FLAT);
        let steps = if data.is_frozen() || opens_flat { &[] } else { &routine.steps[data.steps] };
        let (mut chosen, mut passed) = (0, Effects::default());
        for (index, step) in steps[..steps.len().min(REACH)].iter().enumerate() {
            if step.is_barrier {
                if !is_save(step) {
                    break;
                }
                passed.writes |= (RegSet::OUTS | RegSet::LOCALS | RegSet::INS) - NEEDS_NO_WINDOW;
                continue;
            }
            if step.effects.commutes_with(passed) && slot_filler(routine, step, Transfer::Branch).is_some() {
                (chosen, wanted) = (chosen | 1 << index, wanted - 1);
                if wanted == 0 {
                    break;
                }
            }
            passed.add(step.effects);
        }
        Movable { steps, window: data.window, chosen }
    }

    #[inline]
    pub fn first(&self) -> Option<usize> {
        if self.steps.first().is_some_and(is_save) { Some(0) } else { members(self.chosen).next() }
    }

    /// The first that may stand in the slot of a branch that annuls it.
    #[inline]
    pub fn first_annulled(&self, routine: &Routine, test: Test) -> Option<usize> {
        let fits = |&index: &usize| match (self.steps[index].inst(), test) {
            (Some(inst), Test::Int(..)) => fits_slot(routine, inst, Transfer::AnnullingIntegerBranch),
            _ => true,
        };
        self.first().filter(fits).or_else(|| members(self.chosen).find(fits))
    }

    /// The first that may also run on a path where these registers are live.
    #[inline]
    pub fn speculable(&self, routine: &Routine, live_elsewhere: RegSet) -> Option<usize> {
        members(self.chosen).find(|&index| {
            let step = &self.steps[index];
            !step.effects.writes.intersects(live_elsewhere)
                && step.inst().is_some_and(|inst| can_speculate(routine, inst, self.window))
        })
    }

    /// Where each has the same instruction.
    pub fn in_common(&self, other: &Movable) -> Option<(usize, usize)> {
        members(self.chosen).find_map(|index| {
            let is_same = |&at: &usize| other.steps[at].inst() == self.steps[index].inst();
            Some((index, members(other.chosen).find(is_same)?))
        })
    }
}

#[inline]
pub fn is_save(step: &Step) -> bool {
    step.inst().is_some_and(|inst| inst.op == Op::Save)
}

/// The numbers of the bits that are set, lowest first.
#[inline]
pub fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

/// Whether running an instruction needlessly does no harm and costs little, its result aside.
fn can_speculate(routine: &Routine, inst: &Inst, window: Window) -> bool {
    let is_aligned_in_frame = |bytes: i32| match inst.operand() {
        Operand::Imm(offset) if inst.rs1 == routine.target.frame_base && window != Window::Without => {
            let offset = offset.get() - routine.target.stack_bias();
            offset % bytes == 0 && (1..=routine.frame_bytes as i32).contains(&-offset)
        }
        _ => false,
    };
    match inst.op {
        _ if inst.is_ordered => false,
        Op::Mulx | Op::Umul | Op::Smul | Op::Umulcc | Op::Smulcc | Op::Umulxhi | Op::Popc => false,
        // The other path might have to wait for it.
        Op::WrY => false,
        Op::Ldx => is_aligned_in_frame(8),
        Op::Ld | Op::Ldsw => is_aligned_in_frame(4),
        // The linker may turn a marked `add` into a load.
        op => op.kind() == Kind::Pure && !inst.symbolic.is_some_and(|symbolic| symbolic.is_marker()),
    }
}
