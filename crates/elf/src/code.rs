//! One function's machine code. It holds no position in the object and none of the unit's names, so it
//! stays valid while the rest of the unit changes. Offsets count bytes from the function's start.

use base::{Block, IndexVec};
use rtl::unit::Name;
use rtl::{Align, CallId, Clause, Origin, Symbol};
use serde::{Deserialize, Serialize};

use crate::assembly::{Directives, Reading, SymbolDirective, Text};
use crate::{Capabilities, ConstantId, FrameRow, JumpTable, NameId, Relocation, Runs, Target};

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
    /// Sorted by offset; [`Frame::ENTRY`](crate::Frame::ENTRY) holds until the first.
    pub frame_rows: Vec<FrameRow>,
    /// Whether the rows go into `.eh_frame`. If not, only a debugger gets them.
    pub has_unwind_table: bool,
    pub exceptions: Option<Box<Exceptions>>,
    /// What inline assembly put in other sections or said about symbols.
    pub directives: Option<Box<Directives>>,
    /// Sorted by offset. Together they made all of the directives, but for any fragment of stack maps.
    pub texts: Vec<Text>,
    /// Sorted by offset. Each origin holds until the next.
    pub origins: Runs<Origin>,
    /// Sorted by offset: where each word was before it was scheduled, as the producer numbers places.
    /// Each holds until the next.
    pub positions: Runs<u32>,
    /// The offset of each `call` or `jmpl` that the RTL asked for, in a function with stack maps.
    pub calls: Vec<(u32, CallId)>,
    /// Sorted by offset. Only a listing shows them.
    pub notes: Vec<(u32, Note)>,
    /// The fixed part of the frame.
    pub frame_bytes: u64,
    pub frame_growth: Option<FrameGrowth>,
    /// Sorted. The offset of each `call` or `jmpl` that gives up the frame.
    pub tail_calls: Vec<u32>,
    /// Whether any path takes a register window, or the flat frame that stands in for one.
    pub windowed: bool,
    pub windowless: Windowless,
    pub global_registers: GlobalRegisters,
    pub extension: Extension,
    pub capabilities: Capabilities,
}

/// What instructions need beyond V9, as far as an object's header can say. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Extension {
    #[default]
    None,
    /// VIS 1.
    UltraSparc1,
    /// VIS 2, and all that came later.
    UltraSparc3,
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

impl Windowless {
    pub fn stand_in(&self, register: u8) -> Option<u8> {
        self.stand_ins.iter().find(|&&(replaced, _)| replaced == register).map(|&(_, spare)| spare)
    }
}

impl Code {
    /// What [`Target::Fragment`] can number.
    pub const MAX_FRAGMENTS: usize = 1 << u16::BITS;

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

    pub fn fragment_count(&self) -> usize {
        self.directives.as_ref().map_or(0, |own| own.fragments.len())
    }

    /// If so, no distance within the code is known.
    pub fn has_unread_text(&self) -> bool {
        self.texts.iter().any(|text| text.reading == Reading::Unread)
    }

    /// Takes over all that an assembled statement holds but its words, which the caller puts at `offset`.
    /// `label_offset` says where each of its [`Target::Label`]s is.
    pub fn place(&mut self, statement: &Code, offset: u32, label_offset: impl Fn(u32) -> u32) {
        let first_name = self.names.len();
        let first_fragment = self.fragment_count();
        let retarget = |target| match target {
            Target::Named(name) => Target::Named(name + first_name),
            Target::Code(within) => Target::Code(offset + within),
            Target::Label(label) => Target::Code(label_offset(label)),
            Target::Fragment { fragment, offset } => {
                let fragment = (first_fragment + usize::from(fragment)).try_into();
                Target::Fragment { fragment: fragment.expect("the caller keeps to `MAX_FRAGMENTS`"), offset }
            }
            Target::Symbol(_) | Target::Constant(_) | Target::JumpTable(_) => target,
        };

        self.names.extend(statement.names.iter().cloned());
        self.align_log2 = self.align_log2.max(statement.align_log2);
        self.extension = self.extension.max(statement.extension);
        self.capabilities |= statement.capabilities;
        self.global_registers |= statement.global_registers;
        self.relocations.extend(statement.relocations.iter().map(|relocation| Relocation {
            offset: offset + relocation.offset,
            target: retarget(relocation.target),
            ..*relocation
        }));

        self.texts.extend(statement.texts.iter().map(|text| Text {
            addresses: text.addresses.iter().map(|&(at, target)| (at, retarget(target))).collect(),
            bytes: offset + text.bytes.start..offset + text.bytes.end,
            fragments: first_fragment as u32 + text.fragments.start
                ..first_fragment as u32 + text.fragments.end,
            ..text.clone()
        }));

        let Some(mut directives) = statement.directives.clone() else { return };
        for (relocation, minus) in directives.fragments.iter_mut().flat_map(|each| &mut each.relocations) {
            relocation.target = retarget(relocation.target);
            *minus = minus.map(retarget);
        }
        for (name, directive) in &mut directives.symbols {
            *name += first_name;
            match directive {
                SymbolDirective::Define { target, .. } => *target = retarget(*target),
                SymbolDirective::Version(versioned) => *versioned += first_name,
                _ => {}
            }
        }
        let own = self.directives.get_or_insert_default();
        own.fragments.append(&mut directives.fragments);
        own.symbols.append(&mut directives.symbols);
        own.registers.append(&mut directives.registers);
        own.identities.append(&mut directives.identities);
        own.data.extend(directives.data.iter().map(|range| offset + range.start..offset + range.end));
        own.cfi.extend(directives.cfi.iter().map(|&(within, step)| (offset + within, step)));
    }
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
    /// Past its delay slot, and past an `unimp` there that an unwinder steps over.
    pub end: u32,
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
