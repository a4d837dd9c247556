//! Statements and exits. There is one thread, and nothing throws.

use base::List;

use super::integer::{self, wrapped};
use super::{Frame, Next, Run, Stop, Value};
use crate::{Align, AtomicOp, CallId, Cell, Effect, Exit, Primitive};

impl Frame<'_, '_> {
    pub(super) fn effect(&mut self, effect: Effect) -> Run<()> {
        match effect {
            Effect::Nothing => Ok(()),
            Effect::Assign(..) | Effect::Store { .. } => self.parallel(&[effect]),
            Effect::Parallel(effects) => self.parallel(&self.function.effects[effects]),
            Effect::Call(call) => self.call(call),
            Effect::Asm(_) => Err(Stop::External("inline assembly")),
            Effect::Primitive { op, results, arguments } => {
                let arguments = self.values(arguments)?;
                let result = self.primitive(op, &arguments)?;
                self.assign(results, result.into_iter().collect())
            }
        }
    }

    pub(super) fn exit(&mut self, exit: Exit) -> Run<Next> {
        let function = self.function;
        Ok(Next::Block(match exit {
            Exit::Jump(target) => target,
            Exit::Branch { condition, taken, otherwise } => match self.value(condition)?.word()? {
                0 => otherwise,
                _ => taken,
            },
            Exit::Switch { value, cases, default } => {
                let value = self.value(value)?;
                let (bits, width) = (value.word()?.into(), value.ty().bits());
                let case =
                    function.cases[cases].iter().find(|case| wrapped(&case.value.into(), width) == bits);
                case.map_or(default, |case| case.target)
            }
            Exit::ComputedJump { address, targets } => {
                let address = self.value(address)?.word()?;
                let target =
                    function.block_lists[targets].iter().find(|&&block| self.label(block) == address);
                *target.ok_or(Stop::Undefined("a computed jump to none of its targets"))?
            }
            Exit::Invoke { call, normal, .. } => self.call(call).and(Ok(normal))?,
            Exit::AsmGoto { .. } => return Err(Stop::External("inline assembly")),
            Exit::Return(values) => return self.values(values).map(Next::Return),
            Exit::Unreachable => return Err(Stop::Undefined("reaching `unreachable`")),
        }))
    }

    /// Does every read, and then every write in order.
    fn parallel(&mut self, effects: &[Effect]) -> Run<()> {
        let (mut assignments, mut stores) = (Vec::new(), Vec::new());
        for &effect in effects {
            match effect {
                Effect::Assign(cell, value) => assignments.push((cell, self.value(value)?)),
                Effect::Store { address, value, access } => {
                    stores.push((self.value(address)?.word()?, self.value(value)?, access));
                }
                _ => unreachable!("{effect:?} cannot happen in parallel"),
            }
        }
        assignments.into_iter().for_each(|(cell, value)| self.cells[cell] = Some(value));
        stores.iter().try_for_each(|(to, value, access)| self.interpreter.memory.store(*to, value, *access))
    }

    fn call(&mut self, call: CallId) -> Run<()> {
        let call = self.function.calls[call];
        let (callee, arguments) = (self.value(call.callee)?.word()?, self.values(call.arguments)?);
        let results = self.interpreter.call(callee, arguments)?;
        if call.results.is_empty() { Ok(()) } else { self.assign(call.results, results) }
    }

    fn assign(&mut self, cells: List<Cell>, values: Vec<Value>) -> Run<()> {
        let (function, cells) = (self.function, &self.function.cell_lists[cells]);
        if !values.iter().map(Value::ty).eq(cells.iter().map(|&cell| function.cells.ty(cell))) {
            return Err(Stop::Undefined("a call whose results are not of its callee's types"));
        }
        cells.iter().zip(values).for_each(|(&cell, value)| self.cells[cell] = Some(value));
        Ok(())
    }

    fn primitive(&mut self, op: Primitive, arguments: &[Value]) -> Run<Option<Value>> {
        let word = |position: usize| arguments[position].word();
        let memory = &mut self.interpreter.memory;
        match op {
            Primitive::Atomic(op, access) => {
                let (operand, ty) = (&arguments[1], arguments[1].ty());
                let old = memory.load(word(0)?, ty, access)?;
                let new = match (old.bits(), operand.bits()) {
                    _ if op == AtomicOp::Swap => operand.clone(),
                    (Some(old), Some(bits)) => {
                        Value::from_bits(ty, integer::atomic(op, ty.bits(), &old, &bits))
                    }
                    _ => Value::unspecified(ty),
                };
                memory.store(word(0)?, &new, access)?;
                return Ok(Some(old));
            }
            Primitive::CompareSwap(access) => {
                let old = memory.load(word(0)?, arguments[1].ty(), access)?;
                let (found, expected) = old.bits().zip(arguments[1].bits()).ok_or(Stop::Unspecified)?;
                if found == expected {
                    memory.store(word(0)?, &arguments[2], access)?;
                }
                return Ok(Some(old));
            }
            Primitive::CopyMemory { to, from, may_overlap, .. } => {
                if !may_overlap && (1..word(2)?).contains(&word(0)?.abs_diff(word(1)?)) {
                    return Err(Stop::Undefined("a copy between places that overlap in part"));
                }
                memory.copy((word(0)?, to), (word(1)?, from), word(2)?)?;
            }
            Primitive::FillMemory { to, .. } => {
                memory.fill((word(0)?, to), &arguments[1].lanes()[0], word(2)?)?
            }
            Primitive::AllocateStack(align) => {
                let address = self.allocate(word(0)?, align)?;
                return Ok(Some(self.word(address)));
            }
            // An empty object marks the place.
            Primitive::SaveStack => {
                let mark = self.allocate(0, Align::BYTE)?;
                return Ok(Some(self.word(mark)));
            }
            Primitive::RestoreStack => {
                let position = self.stack.binary_search(&word(0)?);
                self.free_stack(
                    position.or(Err(Stop::Undefined("restoring the stack to no live mark")))? + 1,
                );
            }
            Primitive::Fence(_) | Primitive::CompilerFence | Primitive::Prefetch { .. } => {}
            Primitive::Trap => return Err(Stop::Trap),
            Primitive::CycleCounter => return Err(Stop::External("the cycle counter")),
            Primitive::Breakpoint => return Err(Stop::External("a breakpoint")),
            Primitive::VariadicArguments | Primitive::NextArgument => {
                return Err(Stop::External("the layout of variadic arguments"));
            }
            Primitive::FrameAddress(_) | Primitive::ReturnAddress(_) | Primitive::ThreadPointer => {
                return Err(Stop::External("an address that the machine keeps"));
            }
        }
        Ok(None)
    }
}
