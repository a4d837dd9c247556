//! Inline assembly: pairs LLVM's constraint string with a call's arguments and results.

use base::Block;
use rtl::{Access, Align, Asm, AsmId, AsmOperand, Cell, Effect, Exit, Expr, SlotRole, Type};
use syntax::TextRange;
use syntax::llvm::SyntaxKind as K;

use super::call::{Argument, Callee, Site};
use crate::read::Reader;
use crate::{Result, error};

const MEMORY_LETTERS: [char; 6] = ['m', 'o', 'V', '<', '>', 'X'];

pub(super) struct InlineAsm {
    template: Box<str>,
    constraints: Box<str>,
    constraints_range: TextRange,
}

struct Constraint<'c> {
    is_output: bool,
    is_early: bool,
    /// The call passes the operand's address.
    is_indirect: bool,
    /// Of several alternatives, the first.
    letters: &'c str,
}

impl<'c> Constraint<'c> {
    fn new(text: &'c str) -> Constraint<'c> {
        let letters = text.trim_start_matches(['=', '&', '*', '%']);
        let has = |modifier| text[..text.len() - letters.len()].contains(modifier);
        let letters = letters.split_once('|').map_or(letters, |(first, _)| first);
        Constraint { is_output: has('='), is_early: has('&'), is_indirect: has('*'), letters }
    }

    fn allows_memory(&self) -> bool {
        !self.letters.starts_with('{') && self.letters.contains(MEMORY_LETTERS)
    }

    fn allows_only_memory(&self) -> bool {
        self.letters.chars().all(|letter| letter != 'X' && MEMORY_LETTERS.contains(&letter))
    }

    /// The output whose place it shares.
    fn tie(&self) -> Option<u32> {
        self.letters.trim_matches(|letter: char| letter.is_ascii_alphabetic()).parse().ok()
    }
}

/// A register output that the call wants in memory: the address, and the cell.
type LateStore = (Expr, Cell, Access);

impl Reader<'_> {
    /// From `asm` to the arguments.
    pub(super) fn asm_value(&mut self) -> Result<InlineAsm> {
        self.cursor.advance();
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
        let (callee, site) = self.call_site()?;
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

    fn store_outputs(&mut self, stores: &[LateStore]) {
        for &(address, cell, access) in stores {
            self.rtl.store(address, self.rtl.read(cell), access);
        }
    }

    fn add_asm(&mut self, asm: InlineAsm, site: &Site, labels: &[Block]) -> Result<(AsmId, Vec<LateStore>)> {
        let mismatch =
            |what| error(asm.constraints_range, format!("these constraints do not match the call's {what}"));
        let first_result = self.result_cells(site.result);
        let mut results = self.cells(first_result, site.result);
        let (mut arguments, mut labels) = (site.arguments.iter(), labels.iter());
        let (mut operands, mut clobbers, mut stores) = (Vec::new(), Vec::new(), Vec::new());
        for text in asm.constraints.split(',').filter(|text| !text.is_empty()) {
            let constraint = Constraint::new(text);
            if let Some(clobber) = text.strip_prefix('~') {
                clobbers.push(clobber.trim_matches(['{', '}']).into());
            } else if text.starts_with('!') {
                operands.push(AsmOperand::Label(*labels.next().ok_or_else(|| mismatch("labels"))?));
            } else if constraint.letters.is_empty() {
                return Err(error(asm.constraints_range, format!("the constraint `{text}` names no place")));
            } else if constraint.is_output && !constraint.is_indirect {
                let cell = results.next().ok_or_else(|| mismatch("result"))?;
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
        stores: &mut Vec<LateStore>,
    ) -> Result<AsmOperand> {
        let address = self.rtl.share(address);
        let in_register = argument.attributes.element.and_then(|element| {
            let layout = self.types.layout(element);
            let as_integer =
                matches!(layout.bytes, 1 | 2 | 4 | 8).then(|| Type::int(layout.bytes as u32 * 8));
            Some((element.cell_type().or(as_integer)?, Access::aligned(layout.align)))
        });
        let prefers_register = |ty: Type| {
            constraint.letters.contains('r') && !ty.is_vector() && ty.bits() <= self.rtl.word.bits()
        };
        match in_register.filter(|&(ty, _)| !constraint.allows_memory() || prefers_register(ty)) {
            Some((ty, access)) if constraint.is_output => {
                let cell = self.rtl.new_cell(ty);
                stores.push((address, cell, access));
                Ok(output(constraint, cell))
            }
            Some((ty, access)) => Ok(AsmOperand::Input {
                constraint: constraint.letters.into(),
                value: self.rtl.load(ty, address, access),
            }),
            None if constraint.allows_memory() => Ok(AsmOperand::Memory { address }),
            None => Err(error(argument.range, "this operand needs an `elementtype` that fits in a register")),
        }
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
                AsmOperand::Output { .. } => return Some(AsmOperand::Tied { output, value }),
                AsmOperand::Memory { address } => (address, Align::BYTE),
                _ => return None,
            },
            None if constraint.allows_only_memory() => {
                let align = Align::of(bytes.next_power_of_two().min(16));
                (self.rtl.new_slot(bytes, align, SlotRole::Object), align)
            }
            None => return Some(AsmOperand::Input { constraint: constraint.letters.into(), value }),
        };
        self.rtl.store(address, value, Access::aligned(align));
        Some(AsmOperand::Memory { address })
    }
}

fn output(constraint: &Constraint, cell: Cell) -> AsmOperand {
    AsmOperand::Output { constraint: constraint.letters.into(), cell, early: constraint.is_early }
}
