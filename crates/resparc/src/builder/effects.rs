//! Blocks of memory, the stack, variadic arguments, and the machine's other effects.

use rtl::{Align, Primitive};

use super::Builder;
use crate::{Cell, Length, Memory, Operand, Result, Type, symbol};

/// # Machine effects
///
/// Each that has a result gives a fresh cell.
impl Builder {
    /// Copies between places that do not overlap, unless they are the same. Each [`Memory`] gives an address, its
    /// alignment and whether it is volatile.
    pub fn copy_memory(&mut self, to: Memory, from: Memory, bytes: impl Into<Length>) -> Result<()> {
        self.copy(to, from, bytes.into(), false)
    }

    /// As [`Builder::copy_memory`], for places that may overlap.
    pub fn move_memory(&mut self, to: Memory, from: Memory, bytes: impl Into<Length>) -> Result<()> {
        self.copy(to, from, bytes.into(), true)
    }

    /// Sets each byte to an `i8`.
    pub fn fill_memory(
        &mut self,
        to: Memory,
        byte: impl Into<Operand>,
        bytes: impl Into<Length>,
    ) -> Result<()> {
        let (Length { bytes, is_inline }, align) = (bytes.into(), self.block_align(to)?);
        let op = Primitive::FillMemory { to: align, volatile: to.volatile, inline: is_inline };
        self.effect(op, None, &[to.address, byte.into(), bytes])
    }

    /// The address of so many new bytes in the frame, which last until the function returns.
    pub fn allocate_stack(&mut self, bytes: impl Into<Operand>, align: u64) -> Result<Cell> {
        let align = symbol::alignment(align).map_err(|error| self.error(error))?;
        self.giving(Primitive::AllocateStack(align), self.machine.word(), &[bytes.into()])
    }

    /// A mark for [`Builder::restore_stack`].
    pub fn save_stack(&mut self) -> Result<Cell> {
        self.giving(Primitive::SaveStack, self.machine.word(), &[])
    }

    /// Frees what was allocated since the mark.
    pub fn restore_stack(&mut self, mark: impl Into<Operand>) -> Result<()> {
        self.effect(Primitive::RestoreStack, None, &[mark.into()])
    }

    /// In a variadic function, a `va_list`: a word that stands for the arguments after the parameters.
    pub fn variadic_arguments(&mut self) -> Result<Cell> {
        self.giving(Primitive::VariadicArguments, self.machine.word(), &[])
    }

    /// Takes an argument from the `va_list` that is stored at an address.
    pub fn next_argument(&mut self, ty: Type, list: impl Into<Operand>) -> Result<Cell> {
        self.giving(Primitive::NextArgument, ty, &[list.into()])
    }

    /// The address of the frame so many callers up.
    pub fn frame_address(&mut self, callers: u32) -> Result<Cell> {
        self.giving(Primitive::FrameAddress(self.callers(callers)?), self.machine.word(), &[])
    }

    /// The address of the call that led to the frame so many callers up.
    pub fn return_address(&mut self, callers: u32) -> Result<Cell> {
        self.giving(Primitive::ReturnAddress(self.callers(callers)?), self.machine.word(), &[])
    }

    /// The address from which this thread's variables are found.
    pub fn thread_pointer(&mut self) -> Result<Cell> {
        self.giving(Primitive::ThreadPointer, self.machine.word(), &[])
    }

    /// An `i64`, which is zero on a processor that counts no cycles.
    pub fn cycle_counter(&mut self) -> Result<Cell> {
        self.giving(Primitive::CycleCounter, Type::I64, &[])
    }

    /// Says that an address will soon be read.
    pub fn prefetch(&mut self, address: impl Into<Operand>) -> Result<()> {
        self.effect(Primitive::Prefetch { write: false }, None, &[address.into()])
    }

    /// Says that an address will soon be written.
    pub fn prefetch_for_write(&mut self, address: impl Into<Operand>) -> Result<()> {
        self.effect(Primitive::Prefetch { write: true }, None, &[address.into()])
    }

    /// Orders memory for this thread's signal handlers, which takes no instruction.
    pub fn compiler_fence(&mut self) -> Result<()> {
        self.effect(Primitive::CompilerFence, None, &[])
    }

    /// Stops in a debugger, which may go on.
    pub fn breakpoint(&mut self) -> Result<()> {
        self.effect(Primitive::Breakpoint, None, &[])
    }

    fn copy(&mut self, to: Memory, from: Memory, length: Length, may_overlap: bool) -> Result<()> {
        let op = Primitive::CopyMemory {
            to: self.block_align(to)?,
            from: self.block_align(from)?,
            may_overlap,
            volatile: to.volatile || from.volatile,
            inline: length.is_inline,
        };
        self.effect(op, None, &[to.address, from.address, length.bytes])
    }

    fn block_align(&self, memory: Memory) -> Result<Align> {
        if memory.atomic.is_some() {
            return Err(self.error("a block of memory has no atomic accesses"));
        }
        symbol::alignment(memory.align).map_err(|error| self.error(error))
    }

    fn callers(&self, count: u32) -> Result<u32> {
        let most = lower::limits::CALLERS_UP;
        if count <= most {
            Ok(count)
        } else {
            Err(self.error(format!("a frame may be at most {most} callers up")))
        }
    }

    pub(super) fn giving(&mut self, op: Primitive, ty: Type, operands: &[Operand]) -> Result<Cell> {
        let result = self.inner.new_cell(ty.0);
        self.effect(op, Some(result), operands)?;
        Ok(self.adopt(result))
    }

    fn effect(&mut self, op: Primitive, result: Option<rtl::Cell>, operands: &[Operand]) -> Result<()> {
        let word = self.inner.word();
        let (types, _) = op.types(word, result.map_or(word, |cell| self.inner.cell_type(cell)));
        let values = operands.iter().zip(types).map(|(&operand, ty)| self.operand(operand, Some(ty)));
        let values = values.collect::<Result<Vec<_>>>()?;
        self.statement(|inner| inner.primitive(op, result, &values))
    }
}
