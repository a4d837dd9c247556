//! Assignments, primitives and inline assembly.

use base::Block;
use rustc_hash::FxHashSet;

use super::error::{require, same_count, same_type, storable};
use super::{Builder, Error, ErrorKind, Result, Value};
use crate::{Access, Asm, AsmId, AsmOperand, Cell, Effect, Exit, Primitive, Statement};

/// What an assignment writes.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Cell(Cell),
    Memory(Value, Access),
}

/// As [`AsmOperand`], with values for expressions.
#[derive(Clone, Debug)]
pub enum AsmArgument {
    Input { constraint: Box<str>, value: Value },
    Tied { output: u32, value: Value },
    Output { constraint: Box<str>, cell: Cell, early: bool },
    Memory { address: Value },
    Label(Block),
}

impl Builder {
    pub fn nothing(&mut self) {
        self.emit(Effect::Nothing);
    }

    pub fn assign(&mut self, place: Place, value: Value) -> Result {
        self.parallel(&[(place, value)])
    }

    /// Evaluates a value now, into a cell of its own.
    pub fn hold(&mut self, value: Value) -> Cell {
        let (cell, expr) = (self.new_cell(self.ty(value)), self.tree(value));
        self.emit(Effect::Assign(cell, expr));
        cell
    }

    /// Reads everything before it writes anything. Of `n` pairs, an error counts the values as operands
    /// `0..n` and the places as `n..2n`.
    pub fn parallel(&mut self, assignments: &[(Place, Value)]) -> Result {
        let (mut roots, mut assigned) = (Vec::new(), FxHashSet::default());
        for (position, &(place, value)) in assignments.iter().enumerate() {
            let place_position = assignments.len() + position;
            match place {
                Place::Cell(cell) if !assigned.insert(cell) => {
                    return Err(Error::new("a cell is assigned twice at once").at(place_position));
                }
                Place::Cell(cell) => self.expect(value, self.cell_type(cell), position)?,
                Place::Memory(address, _) => {
                    self.expect(address, self.word, place_position)?;
                    storable(self.ty(value)).map_err(|error| error.at(position))?;
                    roots.push(address);
                }
            }
            roots.push(value);
        }
        let mut trees = self.trees(&roots).into_iter();
        let mut next = || trees.next().expect("each root has a tree");
        let effects = assignments.iter().map(|&(place, _)| match place {
            Place::Cell(cell) => Effect::Assign(cell, next()),
            Place::Memory(_, access) => Effect::Store { address: next(), value: next(), access },
        });
        let effect = match effects.collect::<Vec<_>>()[..] {
            [] => Effect::Nothing,
            [only] => only,
            ref several => Effect::Parallel(self.function.effects.list(several.iter().copied())),
        };
        self.emit(effect);
        Ok(())
    }

    /// An error counts the result after the arguments.
    pub fn primitive(&mut self, op: Primitive, result: Option<Cell>, arguments: &[Value]) -> Result {
        let value = result.map_or(self.word, |cell| self.cell_type(cell));
        let (takes, gives) = op.types(self.word, value);
        same_count("argument", arguments.len(), takes.len())?;
        same_count("result", result.iter().len(), gives.iter().len())?;
        arguments
            .iter()
            .zip(takes)
            .enumerate()
            .try_for_each(|(at, (&value, ty))| self.expect(value, ty, at))?;
        gives.map_or(Ok(()), |ty| same_type(value, ty, arguments.len()).and(storable(ty)))?;
        match op {
            Primitive::Atomic(..) | Primitive::CompareSwap(_) => {
                require!(value.is_int() && !value.is_vector(), "`{value}` has no atomic operations")
            }
            Primitive::CopyMemory { inline: true, .. } | Primitive::FillMemory { inline: true, .. }
                if !self.is_constant(arguments[2]) =>
            {
                return Err(Error::from(ErrorKind::NotConstant("bytes".into())).at(2));
            }
            Primitive::VariadicArguments => {
                require!(self.function.signature.fixed.is_some(), "this function has no variadic arguments")
            }
            _ => {}
        }
        let arguments = self.tree_list(arguments);
        let results = self.function.cell_lists.list(result);
        self.emit(Effect::Primitive { op, results, arguments });
        Ok(())
    }

    /// Inline assembly that jumps nowhere.
    pub fn asm(&mut self, template: &str, operands: &[AsmArgument], clobbers: &[Box<str>]) -> Result {
        if let Some(position) = operands.iter().position(|operand| matches!(operand, AsmArgument::Label(_))) {
            return Err(Error::new("only `asm goto` may name a label").at(position));
        }
        let asm = self.new_asm(template, operands, clobbers)?;
        self.emit(Effect::Asm(asm));
        Ok(())
    }

    pub fn asm_goto(
        &mut self,
        template: &str,
        operands: &[AsmArgument],
        clobbers: &[Box<str>],
        fallthrough: Block,
    ) -> Result<Block> {
        let asm = self.new_asm(template, operands, clobbers)?;
        Ok(self.end(Exit::AsmGoto { asm, fallthrough }))
    }

    fn new_asm(&mut self, template: &str, operands: &[AsmArgument], clobbers: &[Box<str>]) -> Result<AsmId> {
        let mut roots = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            let ty = match *operand {
                AsmArgument::Tied { output, .. }
                    if !matches!(operands.get(output as usize), Some(AsmArgument::Output { .. })) =>
                {
                    return Err(Error::new(format!("operand {output} is not an output")).at(position));
                }
                AsmArgument::Input { value, .. } | AsmArgument::Tied { value, .. } => {
                    roots.push(value);
                    self.ty(value)
                }
                AsmArgument::Memory { address } => {
                    roots.push(address);
                    self.expect(address, self.word, position).and(Ok(self.word))?
                }
                AsmArgument::Output { cell, .. } => self.cell_type(cell),
                AsmArgument::Label(_) => self.word,
            };
            storable(ty).map_err(|error| error.at(position))?;
        }
        let mut trees = self.trees(&roots).into_iter();
        let mut next = || trees.next().expect("each root has a tree");
        let operands = operands.iter().map(|operand| match operand.clone() {
            AsmArgument::Input { constraint, .. } => AsmOperand::Input { constraint, value: next() },
            AsmArgument::Tied { output, .. } => AsmOperand::Tied { output, value: next() },
            AsmArgument::Output { constraint, cell, early } => AsmOperand::Output { constraint, cell, early },
            AsmArgument::Memory { .. } => AsmOperand::Memory { address: next() },
            AsmArgument::Label(block) => AsmOperand::Label(block),
        });
        let asm = Asm { template: template.into(), operands: operands.collect(), clobbers: clobbers.into() };
        Ok(self.function.asms.push(asm))
    }

    pub(super) fn tree_list(&mut self, roots: &[Value]) -> base::List<crate::Expr> {
        let trees = self.trees(roots);
        self.function.expr_lists.list(trees)
    }

    pub(super) fn emit(&mut self, effect: Effect) {
        self.open_block();
        self.function.statements.push(Statement { origin: self.origin, effect });
    }
}
