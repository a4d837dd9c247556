//! Inline assembly: pairs LLVM's constraint string with a call's arguments and results.

mod constraint;

use base::Block;
use rtl::{
    Access, Align, Asm, AsmId, AsmOperand, Cell, Conversion, Effect, Exit, Expr, ExprKind, Primitive,
    SlotRole, Tail, Type,
};
use syntax::TextRange;
use syntax::llvm::SyntaxKind as K;

use self::constraint::{Constraint, Given};
use super::call::{Argument, Callee, Site};
use crate::read::Reader;
use crate::{Result, error};

/// Each takes a pass over the constraints, and GCC allows no more.
const MOST_ALTERNATIVES: usize = 35;

pub(super) struct InlineAsm {
    template: Box<str>,
    constraints: Box<str>,
    constraints_range: TextRange,
}

/// Where an output goes once the statement has left it in a cell of its register's type.
enum Destination {
    Cell(Cell),
    Memory(Expr, Access),
}

type LateOutput = (Cell, Destination);

impl Reader<'_> {
    /// From `asm` to the arguments.
    pub(super) fn asm_value(&mut self) -> Result<InlineAsm> {
        self.cursor.advance();
        // Every statement is taken to have effects, and the stack is always aligned for a call.
        while matches!(self.cursor.text(), "sideeffect" | "alignstack") {
            self.cursor.advance();
        }
        if matches!(self.cursor.text(), "inteldialect" | "unwind") {
            return Err(self.cursor.error(format!("`asm {}` is not supported", self.cursor.text())));
        }
        self.body.source_map.templates.push((self.rtl.origin, self.cursor.range()));
        let template = self.text()?;
        self.cursor.expect(K::Comma)?;
        let constraints_range = self.cursor.range();
        Ok(InlineAsm { template, constraints: self.text()?, constraints_range })
    }

    pub(super) fn inline_asm(&mut self, asm: InlineAsm, site: &Site) -> Result {
        let (asm, stores) = self.add_asm(asm, site, &[])?;
        self.rtl.emit(Effect::Asm(asm));
        self.store_outputs(&stores);
        Ok(())
    }

    /// `callbr`
    pub(super) fn asm_goto(&mut self) -> Result<Exit> {
        let (callee, site) = self.call_site(Tail::Never)?;
        let Callee::Asm(asm) = callee else {
            return Err(error(site.callee_range, "`callbr` takes only inline assembly"));
        };
        self.cursor.expect(K::To)?;
        let mut targets = vec![self.next_edge()?];
        self.cursor.expect(K::OpenBracket)?;
        while self.cursor.list_continues(K::CloseBracket, targets.len() == 1)? {
            targets.push(self.next_edge()?);
        }
        let ways_out: Vec<Block> = targets.iter().map(|_| self.rtl.new_block()).collect();
        let (asm, stores) = self.add_asm(*asm, &site, &ways_out[1..])?;
        let exit = Exit::AsmGoto { asm, fallthrough: ways_out[0] };
        self.rtl.exit(exit);
        // The last of these blocks is ended like any other.
        for (&block, &target) in ways_out.iter().zip(&targets).rev() {
            self.rtl.start(block);
            self.store_outputs(&stores);
            self.rtl.exit(Exit::Jump(target));
        }
        Ok(Exit::Jump(targets[0]))
    }

    fn store_outputs(&mut self, stores: &[LateOutput]) {
        for (cell, destination) in stores {
            let value = self.rtl.read(*cell);
            match *destination {
                Destination::Memory(address, access) => self.rtl.store(address, value, access),
                Destination::Cell(result) => {
                    let value = self.rtl.convert(Conversion::Bits, value, self.rtl.ty(self.rtl.read(result)));
                    self.rtl.emit(Effect::Assign(result, value));
                }
            }
        }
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
                        is_constant: site.values.get(argument.first_value).is_some_and(|&value| {
                            matches!(self.rtl.kind(value), ExprKind::Int(_) | ExprKind::Symbol(_))
                        }),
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

    fn in_register_type(&mut self, constraint: &Constraint, value: Expr) -> Expr {
        let ty = self.rtl.ty(value);
        if ty.is_vector() {
            self.rtl.convert(Conversion::Bits, value, constraint.register_type(ty))
        } else {
            value
        }
    }

    fn add_asm(&mut self, asm: InlineAsm, site: &Site, labels: &[Block]) -> Result<(AsmId, Vec<LateOutput>)> {
        let mismatch =
            |what| error(asm.constraints_range, format!("these constraints do not match the call's {what}"));
        let first_result = self.result_cells(site.result);
        let mut results = self.cells(first_result, site.result);
        let (mut arguments, mut labels) = (site.arguments.iter(), labels.iter());
        let (mut operands, mut clobbers, mut stores) = (Vec::new(), Vec::new(), Vec::new());
        let alternative = self.alternative(&asm.constraints, site);
        for text in asm.constraints.split(',').filter(|text| !text.is_empty()) {
            let constraint = Constraint::new(text, alternative);
            if let Some(clobber) = text.strip_prefix('~') {
                clobbers.push(clobber.trim_matches(['{', '}']).into());
            } else if text.starts_with('!') {
                operands.push(AsmOperand::Label(*labels.next().ok_or_else(|| mismatch("labels"))?));
            } else if constraint.letters.is_empty() {
                return Err(error(asm.constraints_range, format!("the constraint `{text}` names no place")));
            } else if constraint.is_output && !constraint.is_indirect {
                let result = results.next().ok_or_else(|| mismatch("result"))?;
                let ty = self.rtl.ty(self.rtl.read(result));
                let mut cell = result;
                if constraint.register_type(ty) != ty {
                    cell = self.rtl.new_cell(constraint.register_type(ty));
                    stores.push((cell, Destination::Cell(result)));
                }
                operands.push(output(&constraint, cell));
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
                    true => self.indirect_operand(&constraint, argument, value, &mut stores)?,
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
                Ok((self.rtl.function.asms.push(Asm { template: asm.template, operands, clobbers }), stores))
            }
        }
    }

    /// Most SPARC instructions take only registers, so one is chosen wherever it is allowed.
    fn indirect_operand(
        &mut self,
        constraint: &Constraint,
        argument: &Argument,
        address: Expr,
        stores: &mut Vec<LateOutput>,
    ) -> Result<AsmOperand> {
        let address = self.rtl.share(address);
        let prefers_register = |ty: Type| {
            constraint.letters.contains('r') && !ty.is_vector() && ty.bits() <= self.rtl.word.bits()
        };
        match self
            .variable_type(argument)
            .filter(|&(ty, _)| !constraint.allows_memory() || prefers_register(ty))
        {
            Some((ty, access)) if constraint.is_output => {
                let cell = self.rtl.new_cell(constraint.register_type(ty));
                stores.push((cell, Destination::Memory(address, access)));
                Ok(output(constraint, cell))
            }
            Some((ty, access)) => Ok(AsmOperand::Input {
                constraint: constraint.letters.into(),
                value: self.rtl.load(constraint.register_type(ty), address, access),
            }),
            None if constraint.allows_memory() => Ok(AsmOperand::Memory { address }),
            None => Err(error(argument.range, "this operand needs an `elementtype` that fits in a register")),
        }
    }

    /// `None` if the variable cannot start the output that it is tied to.
    fn tied_variable(
        &mut self,
        constraint: &Constraint,
        argument: &Argument,
        from: Expr,
        earlier: &[AsmOperand],
    ) -> Option<AsmOperand> {
        let &AsmOperand::Memory { address } = earlier.get(constraint.tie()? as usize)? else {
            let (ty, access) = self.variable_type(argument)?;
            let value = self.rtl.load(ty, from, access);
            return self.direct_input(constraint, value, earlier);
        };
        if self.rtl.kind(address) != self.rtl.kind(from) {
            let bytes = self.types.layout(argument.attributes.element?).bytes;
            let bytes = self.rtl.constant(self.rtl.word, bytes as i64);
            let copy = Primitive::CopyMemory {
                to: Align::BYTE,
                from: Align::BYTE,
                may_overlap: true,
                volatile: false,
                inline: false,
            };
            self.rtl.primitive(copy, None, &[address, from, bytes]);
        }
        Some(AsmOperand::Memory { address })
    }

    /// `None` if it is tied to something that is no output.
    fn direct_input(
        &mut self,
        constraint: &Constraint,
        value: Expr,
        earlier: &[AsmOperand],
    ) -> Option<AsmOperand> {
        let bytes = u64::from(self.rtl.ty(value).bytes());
        let (address, align) = match constraint.tie() {
            Some(output) => match *earlier.get(output as usize)? {
                AsmOperand::Output { ref constraint, .. } => {
                    let value = self.in_register_type(&Constraint::new(constraint, 0), value);
                    return Some(AsmOperand::Tied { output, value });
                }
                AsmOperand::Memory { address } => (address, Align::BYTE),
                _ => return None,
            },
            None if constraint.needs_memory(self.rtl.ty(value)) => {
                let align = Align::of(bytes.next_power_of_two().min(16));
                (self.rtl.new_slot(bytes, align, SlotRole::Object), align)
            }
            None => {
                let value = self.in_register_type(constraint, value);
                return Some(AsmOperand::Input { constraint: constraint.letters.into(), value });
            }
        };
        self.rtl.store(address, value, Access::aligned(align));
        Some(AsmOperand::Memory { address })
    }
}

fn output(constraint: &Constraint, cell: Cell) -> AsmOperand {
    AsmOperand::Output { constraint: constraint.letters.into(), cell, early: constraint.is_early }
}
