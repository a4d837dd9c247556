//! A function after register allocation: the one form that [`rewrite`](crate::rewrite) writes, the passes of
//! [`finish`](crate::finish) edit, and the emitter encodes.
//!
//! A routine is written as if it had a window: arguments and results are in `%i` registers, locals are below `%fp`,
//! and outgoing arguments are at `%sp`. `%o7` is the assembler's temporary, and may appear in any instruction.
//! Blocks may be empty or unreachable, and the entry may have predecessors. Until finishing starts, it holds no
//! `save` or `restore`, its delay slots are empty, and condition codes and `%y` are never live between blocks.
//!
//! All steps lie in one pool, and a block is a range of it. So blocks are split and shortened without copying, and
//! one that grows moves to the pool's end. Each step carries its [`Effects`], which most passes ask for.

mod blocks;
mod effects;
pub mod trace;

use base::{Block, IndexVec, List, Pool, Probability, id};
use dag::Goal;
use elf::JumpTable;
use rtl::{LandingId, Origin, Symbol};

pub use self::blocks::{BlockData, DelaySlot, Reachability, Window};
pub use self::effects::{Effects, MEMORY, NEEDS_NO_WINDOW, callee_reads};
use self::trace::Trace;
use crate::Target;
use crate::isa::{Features, Inst, Reg, RegSet, Symbolic, Test};
use crate::target::Optimization;
use crate::timing::Timing;

id! {
    /// A place in [`Routine::steps`].
    pub struct StepId = "step{}"
}

id! {
    pub struct CallId = "call{}"
}

id! {
    pub struct FragmentId = "fragment{}"
}

#[derive(Clone)]
pub struct Routine {
    /// Where frequencies do not decide, blocks are laid out in this order. They keep their numbers when they
    /// become unreachable.
    pub blocks: IndexVec<Block, BlockData>,
    pub entry: Block,
    named_blocks: Vec<Block>,
    pub steps: Pool<Step>,
    pub block_lists: Pool<Block>,
    pub calls: IndexVec<CallId, Call>,
    pub fragments: IndexVec<FragmentId, Fragment>,
    /// Lists in `block_lists`.
    pub jump_tables: IndexVec<JumpTable, List<Block>>,
    /// Holds the `names` and `constants` that instructions refer to. Finishing fills in the rest.
    pub code: elf::Code,
    /// What `save` takes from the stack, aligned, with the window's save area and the outgoing arguments.
    /// Less than 2 GiB.
    pub frame_bytes: u32,
    pub flags: Flags,
    pub personality: Option<Symbol>,
    pub catch_types: Vec<Option<Symbol>>,
    pub landings: IndexVec<LandingId, elf::Actions>,
    pub target: Target,
    pub features: Features,
    timing: &'static Timing,
    /// Kept only for debug information. A pass that drops or speculates a step, or moves one other than by
    /// [`Routine::move_step`], must note that here.
    pub trace: Option<Trace>,
}

impl Routine {
    pub fn new(target: Target, flags: Flags) -> Routine {
        Routine {
            blocks: IndexVec::new(),
            entry: Block::ENTRY,
            named_blocks: Vec::new(),
            steps: Pool::default(),
            block_lists: Pool::default(),
            calls: IndexVec::new(),
            fragments: IndexVec::new(),
            jump_tables: IndexVec::new(),
            code: elf::Code::default(),
            frame_bytes: 0,
            flags,
            personality: None,
            catch_types: Vec::new(),
            landings: IndexVec::new(),
            target,
            features: target.features(),
            timing: target.timing(),
            trace: None,
        }
    }

    #[inline]
    pub fn is_v9(&self) -> bool {
        self.features.has(Features::V9)
    }

    #[inline]
    pub fn word_cost(&self) -> f32 {
        self.flags.goal.word_cost()
    }

    /// Whether no step may be shared, copied or started early, as a breakpoint on its line could then be missed.
    #[inline]
    pub fn follows_source(&self) -> bool {
        self.target.optimization == Optimization::Og
    }

    /// For a direct tail call without a window, a register to hold `%o7` while the `call` overwrites it.
    pub fn return_address_keeper(&self, call: CallId) -> Option<Reg> {
        (RegSet::run(Reg::g(1), 5) - self.target.reserved() - self.calls[call].reads).iter().next()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// It takes its window at its first instruction, whatever its registers would allow.
    pub needs_window: bool,
    /// No pointer into the frame exists, so a load through another register than `%fp` or `%sp` may
    /// happen after the frame is gone.
    pub frame_is_private: bool,
    /// It never takes a window, and its registers are named as they are.
    pub naked: bool,
    /// Its prologue has [probes](crate::probe).
    pub probes_stack: bool,
    pub no_optimization: bool,
    pub goal: Goal,
    pub unwind_table: bool,
}

/// What a step came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub origin: Origin,
    /// Any number. It comes back in [`elf::Code::positions`].
    pub position: u32,
}

impl Source {
    pub const HEADER: Source = Source { origin: Origin::HEADER, position: 0 };
}

/// Made by [`Routine::step`], which works out all that follows from the action.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub action: Action,
    pub source: Source,
    /// On registers and on [`MEMORY`].
    pub effects: Effects,
    /// It stays where it is, and nothing moves past it.
    pub is_barrier: bool,
    /// The cycles until its result can be used.
    pub latency: u8,
}

impl Step {
    #[inline]
    pub fn inst(&self) -> Option<&Inst> {
        if let Action::Inst(inst) = &self.action { Some(inst) } else { None }
    }

    #[inline]
    pub fn is_call(&self) -> bool {
        matches!(self.action, Action::Call(_))
    }
}

/// With a tag of its own, which is quicker to test than one packed into an [`Inst`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Action {
    /// Anything but a transfer of control. On V8, the delays after `wr %y` and `fcmp` are added later.
    Inst(Inst),
    Call(CallId),
    /// Computes from the program counter the address of something that the linker puts after the code, as it
    /// does the GOT. It may overwrite `scratch` and `%o7`.
    LoadAddress {
        target: elf::Target,
        rd: Reg,
        scratch: Reg,
    },
    /// The same for the address of a block.
    LoadLabel {
        block: Block,
        rd: Reg,
        scratch: Reg,
    },
    Fragment(FragmentId),
}

/// A call may overwrite every `%g`, `%o` and float register that is not reserved, but `%sp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub callee: Callee,
    /// The registers that hold its arguments.
    pub reads: RegSet,
    /// For a V8 call that returns a structure, the size to put in the `unimp` after it.
    pub result_bytes: Option<u32>,
    pub returns_twice: bool,
    /// If given, it comes back in [`elf::Code::calls`], and keeps the call from merging with another.
    pub source: Option<rtl::CallId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(elf::Target),
    /// `__tls_get_addr`, by a `TlsGdCall` or `TlsLdmCall` relocation.
    Tls(Symbolic),
    Register(Reg),
}

/// Words that are copied as they are: inline assembly, or a sequence with branches of its own.
/// Nothing moves past it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fragment {
    /// An [`elf::Target::Label`] in it holds the number of a block.
    pub code: elf::Code,
    pub reads: RegSet,
    pub writes: RegSet,
    /// Every word is an instruction, and `reads` and `writes` name all its registers, so it can be rewritten
    /// to run without a window.
    pub renamable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(Block),
    /// `chance` is that of `taken`. A compare is one of the block's steps.
    Branch {
        test: Test,
        taken: Block,
        otherwise: Block,
        chance: Probability,
    },
    /// Jumps to `base + index`, which was worked out from the table. `index` may be `%g0`.
    Switch {
        base: Reg,
        index: Reg,
        table: JumpTable,
    },
    /// Jumps to one of some blocks that have labels.
    Computed {
        address: Reg,
        targets: List<Block>,
    },
    /// The block's last step is a call, which may unwind to `unwind` with `%i0` and `%i1` set.
    Invoke {
        normal: Block,
        unwind: Block,
        landing: LandingId,
    },
    /// The block's last step is a fragment, which may jump to `targets`.
    AsmGoto {
        fallthrough: Block,
        targets: List<Block>,
    },
    /// `reads` holds the results. A V8 function that returns a structure skips its caller's `unimp`.
    Return {
        reads: RegSet,
        skips_unimp: bool,
    },
    /// The call's arguments are in `%i` registers, and an indirect callee is in a `%g` or `%i` register.
    TailCall(CallId),
    Unreachable,
}
