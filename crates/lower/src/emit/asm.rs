//! Inline assembly: pairs LLVM's constraint string with a call's arguments and results.

mod constraint;

use base::Block;
use rtl::{Access, Align, Asm, AsmId, AsmOperand, Conversion, Edge, Op, Primitive, SlotRole, Type, Value};

use self::constraint::{Constraint, Given};
use super::Emitter;
use super::call::Site;
use crate::builder::Members;
use crate::ir::{Argument, Call, Callee, InlineAsm};
use crate::{Result, error};

/// Each takes a pass over the constraints, and GCC allows no more.
const MOST_ALTERNATIVES: usize = 35;

/// Where an output goes once the statement has left it in a register.
#[derive(Clone, Copy)]
enum Destination {
    /// A member of the call's result, of this type.
    Result(Type),
    Memory(Value, Access),
}

/// An operand, with its value or its address if it has one.
type Operand = (AsmOperand, Option<Value>);

struct Statement {
    asm: AsmId,
    inputs: Members,
    /// For each output.
    destinations: Vec<Destination>,
}

impl Emitter<'_> {
    pub(super) fn inline_asm(&mut self, asm: &InlineAsm, site: &Site) -> Result {
        let statement = self.add_asm(asm, site, 0)?;
        let source = self.rtl.effect(Op::Asm(statement.asm), &statement.inputs);
        self.receive_outputs(source, &statement, site);
        Ok(())
    }

    /// `callbr`
    pub(super) fn asm_goto(&mut self, call: &mut Call, targets: &[Block]) -> Result {
        let mut site = Site::new(call);
        self.evaluate(&mut site);
        let Callee::Asm(asm) = &site.callee else { unreachable!("the parser checks what `callbr` calls") };
        let ways_out: Vec<Block> = targets.iter().map(|_| self.rtl.new_block()).collect();
        let statement = self.add_asm(asm, &site, targets.len() - 1)?;
        let edges = ways_out.iter().copied().map(Edge::to);
        let source = self.rtl.exit(Op::AsmGoto(statement.asm), &statement.inputs, edges);
        for (block, &target) in ways_out.into_iter().zip(targets) {
            self.rtl.start(block);
            self.receive_outputs(source, &statement, &site);
            self.jump(target, &[]);
        }
        Ok(())
    }

    fn receive_outputs(&mut self, source: Value, statement: &Statement, site: &Site) {
        let (types, mut members) = (Vec::from_iter(self.rtl.asms[statement.asm].outputs()), Members::new());
        for (value, destination) in self.rtl.results(source, types).into_iter().zip(&statement.destinations) {
            match *destination {
                Destination::Memory(address, access) => self.rtl.store(address, value, access),
                Destination::Result(ty) => members.push(self.rtl.convert(Conversion::Bits, value, ty)),
            }
        }
        self.assign(site.result, members);
    }

    /// Of the alternatives in constraints such as `r|m`, the first that is sure to suit every operand.
    fn alternative(&self, constraints: &str, site: &Site) -> usize {
        let count = constraints.split(',').map(|text| text.split('|').count()).max().unwrap_or(1);
        let suits_all = |&alternative: &usize| {
            let mut arguments = site.arguments.iter();
            constraints.split(',').filter(|text| !text.starts_with(['~', '!'])).all(|text| {
                let constraint = Constraint::new(text, alternative);
                let is_result = constraint.is_output && !constraint.is_indirect;
                constraint.surely_suits(match (!is_result).then(|| arguments.next()).flatten() {
                    None => Given::Result,
                    Some(argument) if constraint.is_indirect => {
                        Given::Variable(self.variable_type(argument).map(|(ty, _)| ty))
                    }
                    Some(argument) => Given::Value {
                        ty: argument.ty.cell_type(),
                        is_constant: site
                            .values
                            .get(argument.first_value)
                            .is_some_and(|&value| matches!(self.rtl.op(value), Op::Int(_) | Op::Symbol(..))),
                    },
                })
            })
        };
        (0..count.min(MOST_ALTERNATIVES)).find(suits_all).unwrap_or(0)
    }

    /// How the variable that an indirect operand points to would be loaded.
    fn variable_type(&self, argument: &Argument) -> Option<(Type, Access)> {
        let element = argument.attributes.element?;
        let layout = self.types.layout(element);
        let as_integer = matches!(layout.bytes, 1 | 2 | 4 | 8).then(|| Type::int(layout.bytes as u32 * 8));
        Some((element.cell_type().or(as_integer)?, Access::aligned(layout.align)))
    }

    fn in_register_type(&mut self, constraint: &Constraint, value: Value) -> Value {
        let ty = self.rtl.ty(value);
        if ty.is_vector() {
            self.rtl.convert(Conversion::Bits, value, constraint.register_type(ty))
        } else {
            value
        }
    }

    fn add_asm(&mut self, asm: &InlineAsm, site: &Site, labels: usize) -> Result<Statement> {
        self.templates.push((self.rtl.origin, asm.template_range));
        let mismatch =
            |what| error(asm.constraints_range, format!("these constraints do not match the call's {what}"));
        let mut results = self.types.members(site.result).into_iter().map(|member| member.cell_type);
        let (mut arguments, mut labels) = (site.arguments.iter(), 0..labels);
        let (mut operands, mut clobbers, mut destinations) = (Vec::new(), Vec::new(), Vec::new());
        let alternative = self.alternative(&asm.constraints, site);
        for text in asm.constraints.split(',').filter(|text| !text.is_empty()) {
            let constraint = Constraint::new(text, alternative);
            if let Some(clobber) = text.strip_prefix('~') {
                clobbers.push(clobber.trim_matches(['{', '}']).into());
            } else if text.starts_with('!') {
                labels.next().ok_or_else(|| mismatch("labels"))?;
                operands.push((AsmOperand::Label, None));
            } else if constraint.letters.is_empty() {
                return Err(error(asm.constraints_range, format!("the constraint `{text}` names no place")));
            } else if constraint.is_output && !constraint.is_indirect {
                let ty = results.next().ok_or_else(|| mismatch("result"))?;
                destinations.push(Destination::Result(ty));
                operands.push(output(&constraint, ty));
            } else {
                let argument = arguments.next().ok_or_else(|| mismatch("arguments"))?;
                if argument.ty.cell_type().is_none()
                    || constraint.is_indirect && argument.ty != self.pointer()
                {
                    let wanted =
                        if constraint.is_indirect { "`ptr`" } else { "a number, pointer or vector type" };
                    return Err(self.wrong_argument(argument, wanted));
                }
                let value = site.values[argument.first_value];
                let operand = match constraint.is_indirect {
                    true if constraint.tie().is_some() => self
                        .tied_variable(&constraint, argument, value, &operands)
                        .ok_or_else(|| mismatch("outputs"))?,
                    true => self.indirect_operand(&constraint, argument, value, &mut destinations)?,
                    false => {
                        self.direct_input(&constraint, value, &operands).ok_or_else(|| mismatch("outputs"))?
                    }
                };
                operands.push(operand);
            }
        }
        let left_over =
            [(results.count(), "result"), (arguments.len(), "arguments"), (labels.len(), "labels")];
        match left_over.into_iter().find(|&(count, _)| count > 0) {
            Some((_, what)) => Err(mismatch(what)),
            None => {
                let inputs = operands.iter().filter_map(|operand| operand.1).collect();
                let operands = operands.into_iter().map(|operand| operand.0).collect();
                let asm = self.rtl.asms.push(Asm {
                    is_pure: false,
                    template: asm.template.clone(),
                    operands,
                    clobbers,
                    context: None,
                });
                Ok(Statement { asm, inputs, destinations })
            }
        }
    }

    /// Most SPARC instructions take only registers, so one is chosen wherever it is allowed.
    fn indirect_operand(
        &mut self,
        constraint: &Constraint,
        argument: &Argument,
        address: Value,
        destinations: &mut Vec<Destination>,
    ) -> Result<Operand> {
        let prefers_register = |ty: Type| {
            constraint.letters.contains('r') && !ty.is_vector() && ty.bits() <= self.rtl.word.bits()
        };
        match self
            .variable_type(argument)
            .filter(|&(ty, _)| !constraint.allows_memory() || prefers_register(ty))
        {
            Some((ty, access)) if constraint.is_output => {
                destinations.push(Destination::Memory(address, access));
                Ok(output(constraint, ty))
            }
            Some((ty, access)) => {
                Ok(input(constraint, self.rtl.load(constraint.register_type(ty), address, access)))
            }
            None if constraint.allows_memory() => Ok((AsmOperand::Memory, Some(address))),
            None => Err(error(argument.range, "this operand needs an `elementtype` that fits in a register")),
        }
    }

    /// `None` if the variable cannot start the output that it is tied to.
    fn tied_variable(
        &mut self,
        constraint: &Constraint,
        argument: &Argument,
        from: Value,
        earlier: &[Operand],
    ) -> Option<Operand> {
        let &(AsmOperand::Memory, Some(address)) = earlier.get(constraint.tie()? as usize)? else {
            let (ty, access) = self.variable_type(argument)?;
            let value = self.rtl.load(ty, from, access);
            return self.direct_input(constraint, value, earlier);
        };
        if address != from {
            let bytes = self.types.layout(argument.attributes.element?).bytes;
            let bytes = self.rtl.constant(self.rtl.word, bytes as i64);
            let copy = Primitive::CopyMemory {
                to: Align::BYTE,
                from: Align::BYTE,
                may_overlap: true,
                volatile: false,
                inline: false,
            };
            self.rtl.primitive(copy, &[address, from, bytes]);
        }
        Some((AsmOperand::Memory, Some(address)))
    }

    /// `None` if it is tied to something that is no output.
    fn direct_input(
        &mut self,
        constraint: &Constraint,
        value: Value,
        earlier: &[Operand],
    ) -> Option<Operand> {
        let bytes = u64::from(self.rtl.ty(value).bytes());
        let (address, align) = match constraint.tie() {
            Some(output) => match *earlier.get(output as usize)? {
                (AsmOperand::Output { ref constraint, .. }, _) => {
                    let value = self.in_register_type(&Constraint::new(constraint, 0), value);
                    return Some((AsmOperand::Tied { output }, Some(value)));
                }
                (AsmOperand::Memory, Some(address)) => (address, Align::BYTE),
                _ => return None,
            },
            None if constraint.needs_memory(self.rtl.ty(value)) => {
                let align = Align::of(bytes.next_power_of_two().min(16));
                (self.rtl.new_slot(bytes, align, SlotRole::Object), align)
            }
            None => {
                let value = self.in_register_type(constraint, value);
                return Some(input(constraint, value));
            }
        };
        self.rtl.store(address, value, Access::aligned(align));
        Some((AsmOperand::Memory, Some(address)))
    }
}

fn input(constraint: &Constraint, value: Value) -> Operand {
    (AsmOperand::Input { constraint: constraint.letters.into() }, Some(value))
}

fn output(constraint: &Constraint, ty: Type) -> Operand {
    let (ty, early) = (constraint.register_type(ty), constraint.is_early);
    (AsmOperand::Output { constraint: constraint.letters.into(), ty, early }, None)
}
