//! Statements, and the cells that they name for their results.

use std::collections::hash_map::Entry;

use super::exprs::Context::{self, Typed, Untyped};
use super::exprs::access_options;
use super::names::quoted;
use super::{Printer, Source, align, chosen, commas, parallel, spaced};
use crate::{AsmId, AsmOperand, Block, Op, Primitive, Type, Value};

impl Printer<'_> {
    /// For the instructions of one step.
    pub(super) fn statements(&mut self, block: Block, values: &[Value]) -> Vec<String> {
        let (function, mut statements, mut writes) = (self.function, Vec::new(), Vec::new());
        for &value in values {
            let operands = function.operands(value);
            match function[value].op {
                _ if self.plan.is_inline[value] => {}
                Op::Bind(_) | Op::Control | Op::Lifetime { .. } => {}
                Op::Nothing => statements.push("nothing".into()),
                Op::Assign(cell) => writes.push((self.assigned_cell(cell), self.expr(operands[0], Typed))),
                Op::Store(access, _) => {
                    let place = self.memory(function[operands[1]].ty, operands[0], access);
                    writes.push((place, self.expr(operands[1], Typed)));
                }
                Op::Call(call) => {
                    statements.extend(self.root_assignment(value));
                    statements.push(self.call(value, call) + &self.safepoint(call));
                }
                Op::Result(_) if let Some(root) = self.returned_root(block, value) => {
                    statements.push(format!("{} := freeze({})", self.defined(value), self.root_cell(root)));
                }
                Op::Asm(asm) => statements.push(self.asm(value, asm, &[])),
                Op::Primitive(op) => statements.push(self.primitive(value, op)),
                Op::Result(position) => {
                    let output = self.outputs[&(self.source(block, value), position)].clone();
                    if output != self.names.values[value] {
                        statements.push(format!("{} := {output}", self.defined(value)));
                    }
                }
                _ => statements.push(format!("{} := {}", self.defined(value), self.definition(value))),
            }
        }
        statements.extend(parallel(writes));
        statements
    }

    /// A statement names its result's own cell, unless several blocks take that result into different ones.
    pub(super) fn name_outputs(&mut self) {
        let function = self.function;
        for block in function.blocks.indices() {
            for &value in function.body(block) {
                let Op::Result(position) = function[value].op else { continue };
                if self.returned_root(block, value).is_some() {
                    continue;
                }
                let (source, name) = (self.source(block, value), &self.names.values[value]);
                match self.outputs.entry((source, position)) {
                    Entry::Vacant(entry) => _ = entry.insert(name.clone()),
                    Entry::Occupied(mut entry) if entry.get() != name => {
                        _ = entry.insert(self.names.fresh("out"))
                    }
                    Entry::Occupied(_) => {}
                }
            }
        }
    }

    fn source(&self, block: Block, result: Value) -> Source {
        let (function, source) = (self.function, self.function.operand(result, 0));
        let unwinds_here =
            |&from: &Block| function.blocks[from].exit == source && function.edges(from)[1].target == block;
        match function[source].op {
            Op::Invoke(_, landing) if function.flow().graph.predecessors(block).iter().any(unwinds_here) => {
                Source::Landing(landing)
            }
            _ => Source::Instruction(source),
        }
    }

    pub(super) fn output(&mut self, source: Source, position: u32, ty: Type) -> String {
        let name =
            self.outputs.get(&(source, position)).cloned().unwrap_or_else(|| self.names.fresh("unused"));
        self.assigned(name, ty)
    }

    pub(super) fn asm(&mut self, value: Value, asm: AsmId, labels: &[String]) -> String {
        let (function, asm) = (self.function, &self.function.asms[asm]);
        let (mut values, mut labels, mut outputs) = (function.operands(value).iter(), labels.iter(), 0);
        let mut next =
            |printer: &Self, context| printer.expr(*values.next().expect("each input has a value"), context);
        let operands = asm.operands.iter().map(|operand| match operand {
            AsmOperand::Input { constraint } => {
                format!("in({}) {}", quoted(constraint.as_bytes()), next(self, Untyped))
            }
            AsmOperand::Tied { output } => format!("tied({output}) {}", next(self, Untyped)),
            AsmOperand::Output { constraint, ty, early } => {
                let keyword = if *early { "early_out" } else { "out" };
                let cell = self.output(Source::Instruction(value), outputs, *ty);
                outputs += 1;
                format!("{keyword}({}) {cell}", quoted(constraint.as_bytes()))
            }
            AsmOperand::Memory => format!("mem[{}]", next(self, Typed)),
            AsmOperand::Label => format!("goto {}", labels.next().expect("each label has an edge")),
        });
        let operands = spaced(", ", &commas(operands));
        let clobbers =
            asm.clobbers.iter().map(|clobber| quoted(clobber.as_bytes())).collect::<Vec<_>>().join(" ");
        let clobbers = (!clobbers.is_empty()).then(|| format!("clobbers {clobbers}"));
        let options = commas(chosen([(asm.is_pure, "pure")]).chain(clobbers));
        format!("asm({}{operands}{})", quoted(asm.template.as_bytes()), spaced("; ", &options))
    }

    fn primitive(&mut self, value: Value, op: Primitive) -> String {
        let ty = self.function[value].ty;
        let receiver = if ty == Type::NOTHING { String::new() } else { self.defined(value) + " := " };
        let (name, options) = primitive_words(op, ty);
        let arguments = commas(self.exprs(self.function.operands(value), Typed));
        let separator = if arguments.is_empty() { "" } else { "; " };
        format!("{receiver}{name}({arguments}{})", spaced(separator, &commas(options)))
    }

    pub(super) fn exprs(&self, values: &[Value], context: Context) -> Vec<String> {
        values.iter().map(|&value| self.expr(value, context)).collect()
    }
}

/// A primitive's name and its options.
fn primitive_words(op: Primitive, result: Type) -> (String, Vec<String>) {
    let (name, options) = match op {
        Primitive::Atomic(op, access) => {
            return (format!("atomic_{}", op.name()), access_options(result, access));
        }
        Primitive::CompareSwap(access) => ("compare_swap", access_options(result, access)),
        Primitive::Fence(ordering) => ("fence", vec![ordering.name().into()]),
        Primitive::CompilerFence => ("compiler_fence", vec![]),
        Primitive::CopyMemory { to, from, may_overlap, volatile, inline } => {
            let aligns = [format!("to {}", align(to)), format!("from {}", align(from))];
            let options = aligns.into_iter().chain(chosen([(volatile, "volatile"), (inline, "inline")]));
            (if may_overlap { "move_memory" } else { "copy_memory" }, options.collect())
        }
        Primitive::FillMemory { to, volatile, inline } => {
            let options = [align(to)].into_iter().chain(chosen([(volatile, "volatile"), (inline, "inline")]));
            ("fill_memory", options.collect())
        }
        Primitive::AllocateStack(to) => ("allocate_stack", vec![align(to)]),
        Primitive::SaveStack => ("save_stack", vec![]),
        Primitive::RestoreStack => ("restore_stack", vec![]),
        Primitive::VariadicArguments => ("variadic_arguments", vec![]),
        Primitive::NextArgument => ("next_argument", vec![]),
        Primitive::FrameAddress(depth) => ("frame_address", vec![depth.to_string()]),
        Primitive::ReturnAddress(depth) => ("return_address", vec![depth.to_string()]),
        Primitive::CycleCounter => ("cycle_counter", vec![]),
        Primitive::ThreadPointer => ("thread_pointer", vec![]),
        Primitive::Prefetch { write } => ("prefetch", chosen([(write, "write")]).collect()),
        Primitive::Trap => ("trap", vec![]),
        Primitive::Breakpoint => ("breakpoint", vec![]),
    };
    (name.into(), options)
}
