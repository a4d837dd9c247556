//! Inline assembly. RTL gives no meaning to templates, constraint letters or register names.

use base::id;
use serde::{Deserialize, Serialize};

use crate::Type;

/// Starts a constraint such as `{global g7}`: the register holds a global variable, so it must be reserved.
pub const GLOBAL_REGISTER: &str = "{global ";

id! {
    #[derive(Serialize, Deserialize)]
    pub struct AsmId = "asm{}"
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Asm {
    /// Names operands as LLVM does: `$0`, `${0:H}`, and `$$` for a dollar sign.
    pub template: Box<str>,
    /// In the order in which the template numbers them.
    pub operands: Vec<AsmOperand>,
    /// Without braces: `o0`, `memory`, `cc`.
    pub clobbers: Vec<Box<str>>,
    /// Its outputs depend only on its inputs, and it may run at any time.
    pub is_pure: bool,
    /// What the template may need from outside itself.
    pub context: Option<Box<AsmContext>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AsmContext {
    /// The name and the definition of each macro that the unit's assembly leaves defined.
    pub macros: Vec<(String, String)>,
    /// The name and the contents of each file that it may include.
    pub files: Vec<(Vec<u8>, Vec<u8>)>,
}

/// A constraint is a string of alternative letters, such as `rI`, or a register in braces, such as `{o0}`.
///
/// Inputs, tied inputs and addresses take the instruction's operands in order, outputs its results, and labels its
/// block's edges after the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AsmOperand {
    Input {
        constraint: Box<str>,
    },
    /// An input that starts in the register of the operand at position `output`.
    Tied {
        output: u32,
    },
    /// An `early` output is written before the last input is read.
    Output {
        constraint: Box<str>,
        ty: Type,
        early: bool,
    },
    Memory,
    Label,
}

impl Asm {
    /// Whether a clobber or a constraint asks for a particular register.
    pub fn names_registers(&self) -> bool {
        let is_fixed = |operand: &AsmOperand| matches!(operand, AsmOperand::Input { constraint } | AsmOperand::Output { constraint, .. } if constraint.contains('{'));
        self.clobbers.iter().any(|clobber| &**clobber != "cc") || self.operands.iter().any(is_fixed)
    }

    pub fn outputs(&self) -> impl Iterator<Item = Type> {
        self.operands.iter().filter_map(|operand| match *operand {
            AsmOperand::Output { ty, .. } => Some(ty),
            _ => None,
        })
    }
}
