//! Statements and exits.

use base::List;

use super::exprs::Context::{self, Typed, Untyped};
use super::exprs::{access_options, integer};
use super::names::quoted;
use super::{Printer, align, chosen, commas, spaced};
use crate::{AsmId, AsmOperand, Block, Cell, Effect, Exit, Expr, Primitive, Type};

impl Printer<'_> {
    pub(super) fn effect(&mut self, effect: Effect) -> String {
        match effect {
            Effect::Nothing => "nothing".into(),
            Effect::Assign(..) | Effect::Store { .. } => self.transfers(&[effect]),
            Effect::Parallel(effects) => self.transfers(&self.function.effects[effects]),
            Effect::Call(call) => self.call(call),
            Effect::Asm(asm) => self.asm(asm),
            Effect::Primitive { op, results, arguments } => self.primitive(op, results, arguments),
        }
    }

    pub(super) fn exit(&mut self, block: Block, exit: Exit) -> String {
        let function = self.function;
        match exit {
            Exit::Jump(target) => format!("goto {}", self.label(target)),
            Exit::Branch { condition, taken, otherwise } => {
                let otherwise = self.unless_next(" else goto ", block, otherwise);
                format!("if {} goto {}{otherwise}", self.expr(condition, Typed), self.label(taken))
            }
            Exit::Switch { value, cases, default } => {
                let ty = function.exprs[value].ty;
                let cases = function.cases[cases].iter().map(|case| {
                    format!("        {} goto {}\n", integer(case.value, ty, Typed), self.label(case.target))
                });
                let (value, default) = (self.expr(value, Untyped), self.label(default));
                format!("switch {value} {{\n{}        else goto {default}\n    }}", cases.collect::<String>())
            }
            Exit::ComputedJump { address, targets } => {
                let targets = commas(function.block_lists[targets].iter().map(|&target| self.label(target)));
                format!("goto ({}) in{}", self.expr(address, Typed), spaced(" ", &targets))
            }
            Exit::Invoke { call, normal, unwind, landing } => {
                let (call, normal) = (self.call(call), self.unless_next(" goto ", block, normal));
                format!("{call}{normal} unwind {} by {landing}", self.label(unwind))
            }
            Exit::AsmGoto { asm, fallthrough } => {
                format!("{} goto {}", self.asm(asm), self.label(fallthrough))
            }
            Exit::Return(values) => format!("return{}", spaced(" ", &commas(self.exprs(values, Typed)))),
            Exit::Unreachable => "unreachable".into(),
        }
    }

    fn transfers(&mut self, effects: &[Effect]) -> String {
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for &effect in effects {
            let (place, value) = match effect {
                Effect::Assign(cell, value) => (self.assigned(cell), value),
                Effect::Store { address, value, access } => {
                    (self.memory(self.function.exprs[value].ty, address, access), value)
                }
                _ => continue,
            };
            places.push(place);
            values.push(self.expr(value, Typed));
        }
        if places.is_empty() { "nothing".into() } else { format!("{} := {}", commas(places), commas(values)) }
    }

    fn asm(&mut self, asm: AsmId) -> String {
        let asm = &self.function.asms[asm];
        let operands = asm.operands.iter().map(|operand| match operand {
            AsmOperand::Input { constraint, value } => {
                format!("in({}) {}", quoted(constraint.as_bytes()), self.expr(*value, Untyped))
            }
            AsmOperand::Tied { output, value } => format!("tied({output}) {}", self.expr(*value, Untyped)),
            AsmOperand::Output { constraint, cell, early } => {
                let keyword = if *early { "early_out" } else { "out" };
                format!("{keyword}({}) {}", quoted(constraint.as_bytes()), self.assigned(*cell))
            }
            AsmOperand::Memory { address } => format!("mem[{}]", self.expr(*address, Typed)),
            AsmOperand::Label(target) => format!("goto {}", self.label(*target)),
        });
        let operands = spaced(", ", &commas(operands));
        let clobbers =
            asm.clobbers.iter().map(|clobber| quoted(clobber.as_bytes())).collect::<Vec<_>>().join(" ");
        format!("asm({}{operands}{})", quoted(asm.template.as_bytes()), spaced("; clobbers ", &clobbers))
    }

    fn primitive(&mut self, op: Primitive, results: List<Cell>, arguments: List<Expr>) -> String {
        let result = self.function.cell_lists[results].first();
        let (name, options) =
            primitive_words(op, result.map_or(Type::I8, |&cell| self.function.cells.ty(cell)));
        let arguments = commas(self.exprs(arguments, Typed));
        let separator = if arguments.is_empty() { "" } else { "; " };
        format!("{}{name}({arguments}{})", self.receivers(results), spaced(separator, &commas(options)))
    }

    pub(super) fn receivers(&mut self, cells: List<Cell>) -> String {
        let cells = commas(self.function.cell_lists[cells].iter().map(|&cell| self.assigned(cell)));
        if cells.is_empty() { cells } else { cells + " := " }
    }

    pub(super) fn exprs(&self, list: List<Expr>, context: Context) -> Vec<String> {
        self.function.expr_lists[list].iter().map(|&expr| self.expr(expr, context)).collect()
    }

    fn label(&self, block: Block) -> &str {
        &self.names.blocks[block]
    }

    fn unless_next(&self, words: &str, from: Block, to: Block) -> String {
        if to == from + 1 { String::new() } else { format!("{words}{}", self.label(to)) }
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
