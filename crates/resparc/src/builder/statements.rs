//! Assignments, atomic operations and inline assembly.

use rtl::Primitive;
use rtl::builder::{self as inner, AsmArgument};

use super::Builder;
use crate::{AtomicOp, Cell, CellKind, CellSet, Memory, Operand, Ordering, Place, Result};

/// # Statements
impl Builder {
    /// Writes a cell or memory.
    pub fn assign(&mut self, place: impl Into<Place>, operand: impl Into<Operand>) -> Result<()> {
        self.parallel([(place, operand)])
    }

    /// Several assignments that read everything before they write anything.
    pub fn parallel(
        &mut self,
        assignments: impl IntoIterator<Item = (impl Into<Place>, impl Into<Operand>)>,
    ) -> Result<()> {
        let assignments = assignments.into_iter().map(|(place, operand)| match place.into() {
            Place::Cell(cell) => {
                let cell = self.cell(cell)?;
                Ok((inner::Place::Cell(cell), self.operand(operand, Some(self.inner.cell_type(cell)))?))
            }
            Place::Memory(memory) => {
                let (address, access) = self.memory(memory)?;
                Ok((inner::Place::Memory(address, access), self.value(memory.ty, operand)?.inner))
            }
        });
        let assignments = assignments.collect::<Result<Vec<_>>>()?;
        self.statement(|inner| inner.parallel(&assignments))
    }

    /// Evaluates an operand now, into a fresh cell.
    pub fn hold(&mut self, operand: impl Into<Operand>) -> Result<Cell> {
        let value = self.operand(operand, None)?;
        self.statement(|inner| Ok(inner.hold(value))).map(|cell| self.adopt(cell))
    }

    /// A statement that does nothing, but can be annotated.
    pub fn nothing(&mut self) {
        self.next_statement();
        self.inner.nothing();
        self.note_last();
    }

    /// Updates an integer in memory as one step, and gives a fresh cell with the old value. It is sequentially
    /// consistent unless the memory has [another ordering](Memory::atomic).
    pub fn atomic(&mut self, op: AtomicOp, memory: Memory, operand: impl Into<Operand>) -> Result<Cell> {
        self.update(|access| Primitive::Atomic(op.inner(), access), memory, &[operand.into()])
    }

    /// As [`Builder::atomic`], but stores `new` if the old value is `expected`.
    pub fn compare_swap(
        &mut self,
        memory: Memory,
        expected: impl Into<Operand>,
        new: impl Into<Operand>,
    ) -> Result<Cell> {
        self.update(Primitive::CompareSwap, memory, &[expected.into(), new.into()])
    }

    /// Orders memory between threads.
    pub fn fence(&mut self, ordering: Ordering) -> Result<()> {
        self.statement(|inner| inner.primitive(Primitive::Fence(ordering.inner()), None, &[]))
    }

    /// Stops the program, which ends the block.
    pub fn trap(&mut self) -> Result<()> {
        self.statement(|inner| inner.primitive(Primitive::Trap, None, &[]))?;
        self.inner.unreachable();
        Ok(())
    }

    /// Inline assembly. `$0`, `$1` and so on are the registers of the inputs and then of the outputs, and no output
    /// shares one with an input. It may change memory, the condition codes, the physical cells in `clobbers` and the
    /// machine's two [temporaries](crate::Machine::int_temporary).
    pub fn asm(
        &mut self,
        template: &str,
        inputs: impl IntoIterator<Item = impl Into<Operand>>,
        outputs: impl IntoIterator<Item = Cell>,
        clobbers: &CellSet,
    ) -> Result<()> {
        let bank = |ty: rtl::Type| Box::from(if ty.is_float() { "e" } else { "r" });
        let mut operands = Vec::new();
        for input in inputs {
            let value = self.operand(input, Some(self.inner.word()))?;
            operands.push(AsmArgument::Input { constraint: bank(self.inner.ty(value)), value });
        }
        for output in outputs {
            let cell = self.cell(output)?;
            operands.push(AsmArgument::Output {
                constraint: bank(self.inner.cell_type(cell)),
                cell,
                early: true,
            });
        }
        let temporary = self.machine.float_temporary();
        let clobbers = clobbers.with(temporary).with(Cell::from_id(temporary.id + 1)?);
        // The compiler keeps nothing in a state register across the statement.
        let registers = clobbers.iter().filter(|cell| cell.kind != CellKind::Special);
        let names: Result<Vec<_>> = registers.map(|cell| cell.register_name().map(Box::from)).collect();
        let names = names.map_err(|error| self.error(error))?;
        self.statement(|inner| inner.asm(template, &operands, &names, false))
    }

    fn update(
        &mut self,
        op: impl FnOnce(rtl::Access) -> Primitive,
        memory: Memory,
        operands: &[Operand],
    ) -> Result<Cell> {
        let (_, access) = self.memory(memory.atomic(memory.atomic.unwrap_or(Ordering::Sequential)))?;
        self.giving(op(access), memory.ty, &[&[memory.address], operands].concat())
    }

    pub(super) fn statement<T>(
        &mut self,
        build: impl FnOnce(&mut inner::Builder) -> inner::Result<T>,
    ) -> Result<T> {
        self.next_statement();
        let built = self.step(build)?;
        self.note_last();
        Ok(built)
    }
}
