//! One function's machine code. It holds no position in the object and none of the unit's names, so it
//! stays valid while the rest of the unit changes. Offsets count bytes from the function's start.

use base::{Block, IndexVec, id};
use rtl::unit::Name;
use rtl::{Align, CallId, Clause, Origin, Symbol};
use serde::{Deserialize, Serialize};

use crate::RelocationKind;
use crate::assembly::Directives;

id! {
    /// An entry of [`Code::names`].
    #[derive(Serialize, Deserialize)]
    pub struct NameId = "name{}"
}

id! {
    /// An entry of a function's constant pool.
    #[derive(Serialize, Deserialize)]
    pub struct ConstantId = "const{}"
}

id! {
    #[derive(Serialize, Deserialize)]
    pub struct JumpTable = "table{}"
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Code {
    /// A field that a relocation fills is zero.
    #[serde(with = "base::as_bytes")]
    pub words: Vec<u32>,
    /// In any order.
    pub relocations: Vec<Relocation>,
    /// The least alignment of the first word, as a power of two, if inline assembly asks for one.
    pub align_log2: u8,
    /// Run-time routines, well-known symbols and names written in inline assembly.
    #[serde(with = "base::as_vec")]
    pub names: IndexVec<NameId, Name>,
    #[serde(with = "base::as_vec")]
    pub constants: IndexVec<ConstantId, Constant>,
    /// The offset that each entry leads to. In memory an entry is 32 bits: its target's address minus the
    /// table's.
    #[serde(with = "base::as_vec")]
    pub jump_tables: IndexVec<JumpTable, Vec<u32>>,
    /// The offsets of the RTL blocks whose addresses are taken.
    pub block_offsets: Vec<(Block, u32)>,
    /// Sorted by offset; [`Frame::ENTRY`] holds until the first.
    pub frame_rows: Vec<FrameRow>,
    /// Whether the rows go into `.eh_frame`. If not, only a debugger gets them.
    pub has_unwind_table: bool,
    pub exceptions: Option<Box<Exceptions>>,
    /// What inline assembly put in other sections or said about symbols.
    pub directives: Option<Box<Directives>>,
    /// Sorted by offset. Each origin holds until the next.
    pub origins: Vec<(u32, Origin)>,
    /// Sorted by offset: where each word was before it was scheduled, as the producer numbers places.
    /// Each holds until the next.
    pub positions: Vec<(u32, u32)>,
    /// The offset of each `call` or `jmpl` that the RTL asked for, in a function with stack maps.
    pub calls: Vec<(u32, CallId)>,
    /// Sorted by offset. Only a listing shows them.
    pub notes: Vec<(u32, Note)>,
    /// The fixed part of the frame.
    pub frame_bytes: u64,
    pub frame_growth: Option<FrameGrowth>,
    /// Sorted. The offset of each `call` or `jmpl` that gives up the frame.
    pub tail_calls: Vec<u32>,
    /// Whether any path takes a register window.
    pub windowed: bool,
    pub windowless: Windowless,
    pub global_registers: GlobalRegisters,
}

/// How a frame may come to take more than its fixed part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FrameGrowth {
    Dynamic,
    /// Inline assembly moves `%sp`, changes the window or jumps through a register.
    ByAssembly,
}

/// How the producer's registers were renamed where the code runs without a window, for those who explain it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Windowless {
    /// The numbers of a register that only a window has, and of the one that stands in for it.
    pub stand_ins: Vec<(u8, u8)>,
    /// If only some paths take a window, the positions that run before it, each with whether it also runs after.
    pub positions: Vec<(u32, bool)>,
}

impl Code {
    pub fn bytes(&self) -> u32 {
        self.words.len() as u32 * 4
    }

    /// The target for a symbol that RTL does not number, such as `memcpy` or `_GLOBAL_OFFSET_TABLE_`.
    pub fn named(&mut self, name: impl AsRef<[u8]>) -> Target {
        let known = self.names.position(|other| other.bytes() == name.as_ref());
        Target::Named(known.unwrap_or_else(|| self.names.push(Name::new(name))))
    }

    /// The source instruction of the word at an offset.
    pub fn origin_at(&self, offset: u32) -> Origin {
        let after = self.origins.partition_point(|&(start, _)| start <= offset);
        self.origins[..after].last().map_or(Origin::HEADER, |&(_, origin)| origin)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// Named by [`rtl::unit::Bindings`].
    Symbol(Symbol),
    Named(NameId),
    Constant(ConstantId),
    JumpTable(JumpTable),
    /// An offset in this function.
    Code(u32),
    /// An offset in one of [`Directives::fragments`].
    Fragment {
        fragment: u16,
        offset: u32,
    },
    /// A label operand of `asm goto`, until [`Code::place`] makes it an offset.
    Label(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Note {
    Comment(Box<str>),
    Label(Box<str>),
}

/// Read-only bytes, which equal constants of other functions may share.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constant {
    pub bytes: Vec<u8>,
    pub align: Align,
}

/// From `offset` on, the unwinder finds the caller as `frame` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FrameRow {
    pub offset: u32,
    pub frame: Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Frame {
    /// In the caller's window, with `%sp` lowered by `stack_bytes` and the call's address in the integer
    /// register of this number.
    Leaf { stack_bytes: u32, return_register: u8 },
    /// After `save`.
    Window,
}

impl Frame {
    /// As on entry: `%sp` is the caller's, and `%o7` holds the call's address.
    pub const ENTRY: Frame = Frame::Leaf { stack_bytes: 0, return_register: 15 };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Exceptions {
    pub personality: Symbol,
    /// Every call, with a handler or without, sorted by offset.
    pub calls: Vec<CallSite>,
    pub actions: Vec<Actions>,
    /// As [`rtl::Function::catch_types`].
    pub catch_types: Vec<Option<Symbol>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallSite {
    /// Of the `call` or `jmpl` itself.
    pub offset: u32,
    pub handler: Option<Handler>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Handler {
    /// The offset at which the unwinder resumes, which is never zero.
    pub landing_pad: u32,
    /// An index into [`Exceptions::actions`].
    pub actions: u32,
}

/// What a landing pad is entered for, as in [`rtl::Landing`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Actions {
    pub clauses: Vec<Clause>,
    pub cleanup: bool,
}

/// A set of `%g` registers: bit `n` stands for `%gn`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GlobalRegisters(pub u8);

impl GlobalRegisters {
    /// Takes the number of any integer register, and ignores those that are not global.
    pub fn insert(&mut self, number: u8) {
        self.0 |= 1u8.checked_shl(number.into()).unwrap_or(0);
    }

    /// The members that the V9 ABI wants declared, each with whether it belongs to the application. Only
    /// those reach the symbol table; the system's own are declared as ignored.
    pub fn declarations(self) -> impl Iterator<Item = (u8, bool)> {
        [2, 3, 6, 7]
            .into_iter()
            .filter(move |number| self.0 >> number & 1 != 0)
            .map(|number| (number, number < 6))
    }
}

impl std::ops::BitOrAssign for GlobalRegisters {
    fn bitor_assign(&mut self, other: GlobalRegisters) {
        self.0 |= other.0;
    }
}
