//! A function after instruction selection: SPARC instructions on values, in SSA form.
//!
//! The allocator sees each [`Operation`] as one instruction. An operation may hold several steps, and nothing
//! is put between them.

use base::{Block, IndexVec, List, Pool, Probability, id};
use dag::{Dag, Node};
use elf::JumpTable;
use regalloc::Value;
use rtl::{AsmId, CallId, Cell, LandingId, Origin, Slot, SlotData, UnaryOp};

use crate::Target;
use crate::cells::Pins;
use crate::isa::{Inst, Op, Reg, RegSet, Register, Symbolic, Test};

id! {
    pub struct StatementId = "asm{}"
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selected {
    /// With the function's own processor and features, and with the registers of `pins` reserved.
    pub(crate) target: Target,
    pub(crate) pins: Pins,
    pub(crate) function: regalloc::Function,
    pub(crate) machine: regalloc::Machine,
    pub(crate) operations: IndexVec<regalloc::Inst, Operation>,
    pub(crate) blocks: IndexVec<Block, BlockData>,
    pub(crate) steps: Pool<Step>,
    /// The operation that defines each value. For a parameter, the first of its block.
    pub(crate) definitions: IndexVec<Value, regalloc::Inst>,
    pub(crate) numbering: Numbering,
    /// Kept only if the function's annotations ask about its cells.
    pub(crate) cell_values: Vec<(Cell, Value)>,
    pub(crate) tables: Tables,
    pub(crate) frame: FrameNeeds,
}

impl Selected {
    pub fn origin(&self, operation: regalloc::Inst) -> Origin {
        self.operations[operation].origin
    }

    /// `None` for a node that is dead, or was taken into its users' instructions.
    pub fn node_value(&self, dag: &Dag, node: Node) -> Option<Value> {
        self.numbering.var(Value::from_raw(underlying(dag, node).raw()).into()).value()
    }
}

/// Leads from the selector's provisional values, which have the numbers of their nodes, to the final ones.
/// Physical registers lead to themselves, and undefined values to `%g0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Numbering(Vec<Var>);

impl Numbering {
    pub fn new(value_count: usize) -> Numbering {
        let length = usize::from(Reg::COUNT) + value_count;
        let mut vars = Vec::with_capacity(length);
        vars.extend((0..Reg::COUNT.into()).map(Var));
        vars.resize(length, Var::ZERO);
        Numbering(vars)
    }

    /// Returns `number`.
    #[inline]
    pub fn set(&mut self, provisional: Value, number: Value) -> Value {
        self.0[Var::from(provisional).0 as usize] = number.into();
        number
    }

    #[inline]
    pub fn var(&self, provisional: Var) -> Var {
        self.0[provisional.0 as usize]
    }

    #[inline]
    pub fn value(&self, provisional: Value) -> Value {
        self.var(provisional.into()).value().expect("a value is defined before it is used")
    }
}

/// What steps refer to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tables {
    /// Holds only names and constants.
    pub code: elf::Code,
    pub jump_tables: IndexVec<JumpTable, Vec<Block>>,
    pub statements: IndexVec<StatementId, Statement>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct FrameNeeds {
    /// `None` for an object that no instruction refers to.
    pub objects: IndexVec<Slot, Option<SlotData>>,
    /// `None` if the function makes no call.
    pub outgoing_bytes: Option<u32>,
    pub has_scratch: bool,
    pub moves_stack_pointer: bool,
    pub needs_window: bool,
    /// The function returns a structure, past the `unimp` that follows its call.
    pub skips_unimp: bool,
    pub address_is_taken: bool,
    /// Such a fence has no instruction, so every access in the function counts as ordered.
    pub has_compiler_fence: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operation {
    pub steps: List<Step>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockData {
    /// Follows the steps of the block's last operation, whose operands it shares.
    pub exit: Exit,
    /// The RTL block whose address leads here.
    pub label: Option<Block>,
    /// The RTL block that starts here.
    pub source: Option<Block>,
}

/// A physical register, or a value, numbered above them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Var(u32);

impl Var {
    pub const ZERO: Var = Var(0);

    pub fn value(self) -> Option<Value> {
        self.0.checked_sub(Reg::COUNT.into()).map(Value::from_raw)
    }

    /// A register's number, or a value's after all of those.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its register, given that of a value.
    #[inline]
    pub fn resolve(self, place: impl FnOnce(Value) -> Reg) -> Reg {
        self.value().map_or_else(|| Reg::new(self.0 as u8), place)
    }
}

impl From<Reg> for Var {
    fn from(register: Reg) -> Var {
        Var(register.number().into())
    }
}

impl From<Value> for Var {
    fn from(value: Value) -> Var {
        Var(value.raw() + u32::from(Reg::COUNT))
    }
}

impl Register for Var {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// In a plain `ldd` or `std`, `rs3` is the low word. If the two get no pair of registers, it becomes two steps.
    /// A conditional move, `fmovd`, `fnegd` or `fabsd` may stand here also for a processor that lacks it.
    Inst(Inst<Var>),
    /// A load, store or `add` whose base and offset are filled in once the frame is laid out.
    InFrame(Inst<Var>, Area, i32),
    Call {
        callee: Callee,
        returns_twice: bool,
        result_bytes: Option<u32>,
        source: Option<CallId>,
    },
    LoadAddress {
        target: elf::Target,
        rd: Var,
        scratch: Var,
    },
    LoadLabel {
        block: Block,
        rd: Var,
        scratch: Var,
    },
    /// [`probe::descent`](crate::probe::descent).
    Descend,
    Asm(StatementId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Area {
    Object(Slot),
    /// Counts from the frame pointer itself.
    Pointer,
    Incoming,
    Outgoing,
    /// Eight bytes that carry a value between integer and float registers.
    Scratch,
    /// What was last taken from the stack.
    Dynamic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Direct(elf::Target),
    Tls(Symbolic),
    Indirect(Var),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Jump,
    /// The chance is that of the first successor, to which the test leads.
    Branch(Test<Var>, Probability),
    Switch {
        base: Var,
        index: Var,
        table: JumpTable,
    },
    Computed(Var),
    Invoke(LandingId),
    AsmGoto,
    Return,
    TailCall(Callee),
    Unreachable,
}

/// A statement of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Statement {
    pub asm: AsmId,
    /// In the order in which the template numbers them.
    pub arguments: Vec<Argument>,
    pub clobbers: RegSet,
    /// Whether it names a register, which then cannot be renamed.
    pub pins_registers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    /// The operation's operand at this position; for a pair, the more significant register.
    Register(usize),
    /// A register that is never allocated, such as `%sp`. The statement copies the operation's operand at
    /// this position to it first, or from it last.
    Relayed {
        at: usize,
        register: Reg,
        is_output: bool,
    },
    /// The address in the operation's operand at this position.
    Memory(usize),
    Constant(i64),
    Address(elf::Target, i32),
    Label(Block),
}

impl Step {
    #[inline]
    pub fn rename(&mut self, rename: impl Fn(Var) -> Var) {
        match self {
            Step::Inst(inst) | Step::InFrame(inst, ..) => *inst = inst.map(rename),
            Step::Call { callee, .. } => *callee = callee.map(rename),
            Step::LoadAddress { rd, scratch, .. } | Step::LoadLabel { rd, scratch, .. } => {
                (*rd, *scratch) = (rename(*rd), rename(*scratch));
            }
            Step::Descend | Step::Asm(_) => {}
        }
    }
}

impl Inst<Var> {
    pub(crate) fn with_low_word(mut self, low: Var) -> Inst<Var> {
        self.rs3 = low;
        self
    }

    /// Whether it is an `ldd` or `std` whose two words each have a register of their own.
    pub(crate) fn is_word_pair(&self) -> bool {
        matches!(self.op, Op::Ldd | Op::Std) && !self.is_ordered
    }
}

impl From<Inst<Var>> for Step {
    fn from(inst: Inst<Var>) -> Step {
        Step::Inst(inst)
    }
}

impl Callee {
    fn map(self, rename: impl FnOnce(Var) -> Var) -> Callee {
        if let Callee::Indirect(address) = self { Callee::Indirect(rename(address)) } else { self }
    }
}

impl Exit {
    pub fn map(self, mut rename: impl FnMut(Var) -> Var) -> Exit {
        match self {
            Exit::Branch(test, chance) => Exit::Branch(test.map(rename), chance),
            Exit::Switch { base, index, table } => {
                Exit::Switch { base: rename(base), index: rename(index), table }
            }
            Exit::Computed(address) => Exit::Computed(rename(address)),
            Exit::TailCall(callee) => Exit::TailCall(callee.map(rename)),
            Exit::Jump | Exit::Invoke(_) | Exit::AsmGoto | Exit::Return | Exit::Unreachable => self,
        }
    }
}

/// Whether such a node has its operand's bits, and only says something about them.
pub(crate) fn only_promises(op: dag::Op) -> bool {
    matches!(op, dag::Op::Assert(..) | dag::Op::After | dag::Op::Unary(UnaryOp::Freeze))
}

/// The node that holds the same bits and takes an instruction.
#[inline]
pub(crate) fn underlying(dag: &Dag, mut node: Node) -> Node {
    while only_promises(dag[node].op) {
        node = dag.operand(node, 0);
    }
    node
}
