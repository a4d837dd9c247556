//! Effects and exits. There is one thread, and nothing throws.

use base::Block;

use super::integer::{self, wrapped};
use super::{Frame, Next, Run, Stop, Value};
use crate::{Align, AtomicOp, CallId, Op, Primitive, Subject, ValueData};

impl Frame<'_, '_> {
    pub(super) fn instruction(&mut self, value: crate::Value) -> Run<Option<Value>> {
        let (function, ValueData { op, ty, .. }) = (self.function, self.function[value]);
        let operands = function.operands(value);
        match op {
            Op::Nothing | Op::Control | Op::Bind(_) => {}
            Op::Read(cell) => return Ok(self.cells[cell].clone().or_else(|| Some(Value::unspecified(ty)))),
            Op::Assign(cell) => self.cells[cell] = Some(self.value(operands[0])?),
            Op::Store(access, _) => {
                let (address, value) = (self.value(operands[0])?.word()?, self.value(operands[1])?);
                self.interpreter.memory.store(address, &value, access)?;
            }
            Op::Lifetime { slot, .. } => self.interpreter.memory.forget(self.slots[slot]),
            Op::Call(call) => self.call(call, value)?,
            Op::Result(position) => return Ok(Some(self.results[position as usize].clone())),
            Op::Asm(_) => return Err(Stop::External("inline assembly")),
            Op::Primitive(op) => return self.values(operands).and_then(|values| self.primitive(op, &values)),
            _ => return self.computation(op, ty, operands).map(Some),
        }
        Ok(None)
    }

    pub(super) fn exit(&mut self, block: Block) -> Run<Next> {
        let (function, exit) = (self.function, self.function.blocks[block].exit);
        let (operands, edges) = (function.operands(exit), function.edges(block));
        let position = match function[exit].op {
            Op::Jump => 0,
            Op::Branch => usize::from(self.value(operands[0])?.word()? == 0),
            Op::Switch(cases) => {
                let value = self.value(operands[0])?;
                let (bits, width) = (value.word()?.into(), value.ty().bits());
                let case =
                    function.cases[cases].iter().find(|case| wrapped(&case.value.into(), width) == bits);
                case.map_or(0, |case| case.edge as usize)
            }
            Op::ComputedJump => {
                let address = self.value(operands[0])?.word()?;
                let position = edges.iter().position(|edge| self.label(edge.target) == address);
                position.ok_or(Stop::Undefined("a computed jump to none of its targets"))?
            }
            Op::Invoke(call, _) => self.call(call, exit).and(Ok(0))?,
            Op::AsmGoto(_) => return Err(Stop::External("inline assembly")),
            Op::Return => return self.values(operands).map(Next::Return),
            _ => return Err(Stop::Undefined("reaching `unreachable`")),
        };
        Ok(Next::Edge(edges[position]))
    }

    /// No collector runs, so a safepoint gives its roots back as they are.
    fn call(&mut self, call: CallId, source: crate::Value) -> Run<()> {
        let (function, signature) = (self.function, self.function.calls[call].signature);
        if function.return_args(Subject::Statement(function[source].origin)).next().is_some() {
            return Err(Stop::External("what a callee leaves in a register"));
        }
        let mut arguments = self.values(function.operands(source))?;
        let (callee, roots) = (arguments.remove(0).word()?, arguments.split_off(signature.params.len()));
        self.results = self.interpreter.call(callee, arguments)?;
        let expected = &function.params[signature.results];
        if expected.is_empty() {
            self.results.clear();
        } else if !self.results.iter().map(Value::ty).eq(expected.iter().map(|result| result.ty)) {
            return Err(Stop::Undefined("a call whose results are not of its callee's types"));
        }
        self.results.extend(roots);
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
