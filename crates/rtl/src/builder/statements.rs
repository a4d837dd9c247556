//! Assignments, primitives and inline assembly.

use base::Block;
use rustc_hash::FxHashSet;

use super::error::{require, same_count, same_type, storable};
use super::{Builder, Error, ErrorKind, Formula, Result};
use crate::{Access, AliasTag, Asm, AsmId, AsmOperand, Cell, Op, Primitive, Type, Value};

/// What an assignment writes.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Cell(Cell),
    Memory(Formula, Access),
}

/// As [`AsmOperand`], with what it stands for.
#[derive(Clone, Debug)]
pub enum AsmArgument {
    Input { constraint: Box<str>, value: Formula },
    Tied { output: u32, value: Formula },
    Output { constraint: Box<str>, cell: Cell, early: bool },
    Memory { address: Formula },
    Label(Block),
}

impl Builder {
    pub fn nothing(&mut self) {
        self.open_block();
        self.draft.effect(Op::Nothing, &[]);
    }

    pub fn assign(&mut self, place: Place, value: Formula) -> Result {
        self.parallel(&[(place, value)])
    }

    /// Evaluates a value now, into a cell of its own.
    pub fn hold(&mut self, value: Formula) -> Cell {
        let (cell, operands) = (self.new_cell(self.ty(value)), self.evaluate(&[value]));
        self.draft.effect(Op::Assign(cell), &operands);
        cell
    }

    /// Reads everything before it writes anything. Of `n` pairs, an error counts the values as operands
    /// `0..n` and the places as `n..2n`.
    pub fn parallel(&mut self, assignments: &[(Place, Formula)]) -> Result {
        let (mut roots, mut assigned) = (Vec::new(), FxHashSet::default());
        for (position, &(place, value)) in assignments.iter().enumerate() {
            let place_position = assignments.len() + position;
            match place {
                Place::Cell(cell) if !assigned.insert(self.storage(cell)) => {
                    return Err(Error::new("a cell is assigned twice at once").at(place_position));
                }
                Place::Cell(cell) => self.expect(value, self.cell_type(cell), position)?,
                Place::Memory(address, _) => {
                    self.expect(address, self.word(), place_position)?;
                    storable(self.ty(value)).map_err(|error| error.at(position))?;
                    roots.push(address);
                }
            }
            roots.push(value);
        }
        let mut rest = &self.evaluate(&roots)[..];
        for &(place, _) in assignments {
            let (op, count) = match place {
                Place::Cell(cell) => (Op::Assign(cell), 1),
                Place::Memory(_, access) => (Op::Store(access, AliasTag::ANY), 2),
            };
            self.draft.effect(op, &rest[..count]);
            rest = &rest[count..];
        }
        if assignments.is_empty() {
            self.nothing();
        }
        Ok(())
    }

    /// An error counts the result after the arguments.
    pub fn primitive(&mut self, op: Primitive, result: Option<Cell>, arguments: &[Formula]) -> Result {
        let value = result.map_or(self.word(), |cell| self.cell_type(cell));
        let (takes, gives) = op.types(self.word(), value);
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
                require!(self.draft.signature.fixed.is_some(), "this function has no variadic arguments")
            }
            _ => {}
        }
        let operands = self.evaluate(arguments);
        let value = self.draft.emit(Op::Primitive(op), gives.unwrap_or(Type::NOTHING), &operands);
        result.into_iter().for_each(|cell| _ = self.draft.effect(Op::Assign(cell), &[value]));
        Ok(())
    }

    /// Inline assembly that jumps nowhere.
    pub fn asm(
        &mut self,
        template: &str,
        operands: &[AsmArgument],
        clobbers: &[Box<str>],
        is_pure: bool,
    ) -> Result {
        if let Some(position) = operands.iter().position(|operand| matches!(operand, AsmArgument::Label(_))) {
            return Err(Error::new("only `asm goto` may name a label").at(position));
        }
        let reads_memory = operands.iter().any(|operand| matches!(operand, AsmArgument::Memory { .. }))
            || clobbers.iter().any(|clobber| &**clobber == "memory");
        require!(!(is_pure && reads_memory), "pure assembly cannot touch memory");
        let (asm, values) = self.new_asm(template, operands, clobbers)?;
        self.draft.asms[asm].is_pure = is_pure;
        let source = self.draft.effect(Op::Asm(asm), &values);
        self.receive(source, &outputs(operands));
        Ok(())
    }

    pub fn asm_goto(
        &mut self,
        template: &str,
        operands: &[AsmArgument],
        clobbers: &[Box<str>],
        fallthrough: Block,
    ) -> Result<Block> {
        let (asm, values) = self.new_asm(template, operands, clobbers)?;
        let labels =
            operands.iter().filter_map(|it| if let AsmArgument::Label(to) = *it { Some(to) } else { None });
        let block = self.end(Op::AsmGoto(asm), &values, [fallthrough].into_iter().chain(labels));
        self.receivers
            .extend((0..self.draft.edges(block).len()).map(|edge| (block, edge, outputs(operands))));
        Ok(block)
    }

    /// Also evaluates its operands.
    fn new_asm(
        &mut self,
        template: &str,
        operands: &[AsmArgument],
        clobbers: &[Box<str>],
    ) -> Result<(AsmId, Vec<Value>)> {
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
                    self.expect(address, self.word(), position).and(Ok(self.word()))?
                }
                AsmArgument::Output { cell, .. } => self.cell_type(cell),
                AsmArgument::Label(_) => self.word(),
            };
            storable(ty).map_err(|error| error.at(position))?;
        }
        let operands = operands.iter().map(|operand| match operand.clone() {
            AsmArgument::Input { constraint, .. } => AsmOperand::Input { constraint },
            AsmArgument::Tied { output, .. } => AsmOperand::Tied { output },
            AsmArgument::Output { constraint, cell, early } => {
                AsmOperand::Output { constraint, ty: self.cell_type(cell), early }
            }
            AsmArgument::Memory { .. } => AsmOperand::Memory,
            AsmArgument::Label(_) => AsmOperand::Label,
        });
        let asm = Asm {
            template: template.into(),
            operands: operands.collect(),
            clobbers: clobbers.into(),
            is_pure: false,
            context: None,
        };
        Ok((self.draft.asms.push(asm), self.evaluate(&roots)))
    }

    /// Assigns the results of a call or of inline assembly.
    pub(super) fn receive(&mut self, source: Value, cells: &[Cell]) {
        let types: Vec<Type> = cells.iter().map(|&cell| self.cell_type(cell)).collect();
        for (&cell, result) in cells.iter().zip(self.draft.results(source, types)) {
            self.draft.effect(Op::Assign(cell), &[result]);
        }
    }
}

fn outputs(operands: &[AsmArgument]) -> Vec<Cell> {
    let cell = |it: &AsmArgument| if let AsmArgument::Output { cell, .. } = *it { Some(cell) } else { None };
    operands.iter().filter_map(cell).collect()
}
