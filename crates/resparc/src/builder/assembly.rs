//! Inline assembly.

use rtl::builder::AsmArgument;

use super::Builder;
use crate::{Block, Cell, Operand, Result};

/// Inline assembly with GCC's constraints, for [`Builder::asm_with`]. The template names the operands `$0`, `$1` and so on,
/// in the order in which they are added.
///
/// ```
/// # use resparc::{Asm, Builder, Compiler, Options, Signature, Symbol, Type};
/// # let compiler = Compiler::new(Options::new())?;
/// # let mut b = Builder::new(compiler.machine(), &Symbol::function("f", Signature::new().param("x", Type::I64)))?;
/// let (x, shifted) = (b.params()[0], b.new_cell(Type::I64));
/// b.asm_with(Asm::new("sllx $1, $2, $0").output("r", shifted).input("r", x).input("I", 2).pure())?;
/// # Ok::<(), resparc::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Asm<'a> {
    template: &'a str,
    operands: Vec<AsmOperand<'a>>,
    clobbers: Vec<Box<str>>,
    is_pure: bool,
}

#[derive(Clone, Copy, Debug)]
enum AsmOperand<'a> {
    Input(&'a str, Operand),
    Tied(u32, Operand),
    Output { constraint: &'a str, cell: Cell, early: bool },
    Memory(Operand),
    Label(Block),
}

impl<'a> Asm<'a> {
    /// It has no operands yet.
    pub fn new(template: &'a str) -> Asm<'a> {
        Asm { template, operands: Vec::new(), clobbers: Vec::new(), is_pure: false }
    }

    /// Adds an input, with a constraint such as `rI` or `{o0}`. A Rust integer is a word.
    pub fn input(self, constraint: &'a str, operand: impl Into<Operand>) -> Asm<'a> {
        self.with(AsmOperand::Input(constraint, operand.into()))
    }

    /// Adds an input that starts in the register of the output with this number.
    pub fn tied(self, output: u32, operand: impl Into<Operand>) -> Asm<'a> {
        self.with(AsmOperand::Tied(output, operand.into()))
    }

    /// Adds an output, which may share a register with an input.
    pub fn output(self, constraint: &'a str, cell: Cell) -> Asm<'a> {
        self.with(AsmOperand::Output { constraint, cell, early: false })
    }

    /// Adds an output that is written before the last input is read.
    pub fn early_output(self, constraint: &'a str, cell: Cell) -> Asm<'a> {
        self.with(AsmOperand::Output { constraint, cell, early: true })
    }

    /// Adds the memory at an address.
    pub fn memory(self, address: impl Into<Operand>) -> Asm<'a> {
        self.with(AsmOperand::Memory(address.into()))
    }

    /// Adds a block that it may jump to.
    pub fn label(self, block: Block) -> Asm<'a> {
        self.with(AsmOperand::Label(block))
    }

    /// Says that it changes `memory`, `cc`, or a register such as `o0`.
    pub fn clobber(mut self, name: &str) -> Asm<'a> {
        self.clobbers.push(name.into());
        self
    }

    /// Promises what [`Operators::set_pure`](crate::Operators::set_pure) does.
    pub fn pure(self) -> Asm<'a> {
        Asm { is_pure: true, ..self }
    }

    fn with(mut self, operand: AsmOperand<'a>) -> Asm<'a> {
        self.operands.push(operand);
        self
    }
}

/// # Inline assembly
impl Builder {
    /// Inline assembly in full. If it has a label it ends the block, and where it does not jump control goes on in a new one.
    pub fn asm_with(&mut self, Asm { template, operands, clobbers, is_pure }: Asm<'_>) -> Result<()> {
        let operands =
            operands.into_iter().map(|operand| self.asm_argument(operand)).collect::<Result<Vec<_>>>()?;
        if !operands.iter().any(|operand| matches!(operand, AsmArgument::Label(_))) {
            return self.statement(|inner| inner.asm(template, &operands, &clobbers, is_pure));
        } else if is_pure {
            return Err(self.error("pure assembly cannot jump"));
        }
        let next = self.new_block();
        self.exit(|inner| inner.asm_goto(template, &operands, &clobbers, next.inner))?;
        self.start(next)
    }

    fn asm_argument(&mut self, operand: AsmOperand<'_>) -> Result<AsmArgument> {
        Ok(match operand {
            AsmOperand::Input(constraint, value) => {
                AsmArgument::Input { constraint: constraint.into(), value: self.word(value)? }
            }
            AsmOperand::Tied(output, value) => AsmArgument::Tied { output, value: self.word(value)? },
            AsmOperand::Output { constraint, cell, early } => {
                AsmArgument::Output { constraint: constraint.into(), cell: self.cell(cell)?, early }
            }
            AsmOperand::Memory(address) => AsmArgument::Memory { address: self.word(address)? },
            AsmOperand::Label(block) => AsmArgument::Label(self.block(block)?),
        })
    }
}
