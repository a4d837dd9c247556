//! A function after register allocation, which [`finish`](crate::finish) turns into machine code.
//!
//! A routine is always written as if it had a window: arguments and results are in `%i` registers, locals
//! are below `%fp`, and outgoing arguments are at `%sp`. It holds no `save`, `restore`, branch or delay slot.
//! `%o7` is the assembler's temporary, and may appear in any instruction. Condition codes and `%y` are never
//! live from one block to the next. Blocks may be empty or unreachable, and the entry may have predecessors.

use base::{Block, Frequency, IndexVec, List, Pool, Probability, id};
use elf::JumpTable;
use rtl::{LandingId, Origin, Symbol};

use crate::isa::{Inst, Reg, RegSet, Symbolic, Test};

id! {
    pub struct CallId = "call{}"
}

id! {
    pub struct FragmentId = "fragment{}"
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Routine {
    /// Where frequencies do not decide, blocks are laid out in this order.
    pub blocks: IndexVec<Block, BlockData>,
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
    pub optimize_for_size: bool,
    pub unwind_table: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockData {
    pub steps: List<Step>,
    pub exit: Exit,
    pub exit_source: Source,
    pub frequency: Frequency,
    /// The RTL block that this one starts, if its address is taken.
    pub label: Option<Block>,
    /// Its steps stay as they are, and none moves into a delay slot.
    pub keep_order: bool,
    /// Jumps to it are not threaded through it, and it is neither copied nor merged.
    pub keep: bool,
}

impl BlockData {
    pub fn new(steps: List<Step>, exit: Exit, exit_source: Source, frequency: Frequency) -> BlockData {
        BlockData { steps, exit, exit_source, frequency, label: None, keep_order: false, keep: false }
    }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: Action,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
