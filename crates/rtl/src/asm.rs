//! Inline assembly. RTL gives no meaning to templates, constraint letters or register names.

use base::{Block, id};

use crate::{Cell, Expr};

/// Starts a constraint such as `{global g7}`: the register holds a global variable, so it must be reserved.
pub const GLOBAL_REGISTER: &str = "{global ";

id! {
    pub struct AsmId = "asm{}"
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Asm {
    /// Names operands as LLVM does: `$0`, `${0:H}`, and `$$` for a dollar sign.
    pub template: Box<str>,
    /// In the order in which the template numbers them.
    pub operands: Vec<AsmOperand>,
    /// Without braces: `o0`, `memory`, `cc`.
    pub clobbers: Vec<Box<str>>,
}

/// A constraint is a string of alternative letters, such as `rI`, or a register in braces, such as `{o0}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AsmOperand {
    Input {
        constraint: Box<str>,
        value: Expr,
    },
    /// An input that starts in the register of the operand at position `output`.
    Tied {
        output: u32,
        value: Expr,
    },
    /// An `early` output is written before the last input is read.
    Output {
        constraint: Box<str>,
        cell: Cell,
        early: bool,
    },
    Memory {
        address: Expr,
    },
    Label(Block),
}

impl Asm {
    /// The values and addresses that it reads, in order.
    pub fn inputs(&self) -> impl Iterator<Item = Expr> {
        self.operands.iter().filter_map(|operand| match *operand {
            AsmOperand::Input { value, .. } | AsmOperand::Tied { value, .. } => Some(value),
            AsmOperand::Memory { address } => Some(address),
            AsmOperand::Output { .. } | AsmOperand::Label(_) => None,
        })
    }

    pub fn outputs(&self) -> impl Iterator<Item = Cell> {
        self.operands.iter().filter_map(|operand| match *operand {
            AsmOperand::Output { cell, .. } => Some(cell),
            _ => None,
        })
    }
}
