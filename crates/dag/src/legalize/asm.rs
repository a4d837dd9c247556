//! Inline assembly's operands. What they mean is for the target to say.

use base::{Block, List};
use rtl::{AsmId, AsmOperand, Type, Value};

use super::call::Outcome;
use super::{Legalizer, Parts, address_of};
use crate::{AsmOperandNodes, Op, Site};

impl Legalizer<'_> {
    pub(super) fn copy_asm(&mut self, value: Value, asm: AsmId) {
        let outputs = self.asm(value, asm, None);
        self.receive_outputs(&outputs);
    }

    pub(super) fn receive_outputs(&mut self, outputs: &[(Type, Parts)]) {
        self.results.clear();
        for &(ty, ref parts) in outputs {
            let parts = match parts.len() == self.part_count(ty) {
                true => parts.clone(),
                false => self.reinterpret(if ty == Type::F64 { Type::I64 } else { Type::F64 }, parts, ty),
            };
            self.results.push(self.handles.nodes.list(parts));
        }
    }

    /// The type that suits an operand's registers, where 64 bits take one of one kind and two of the other.
    fn asm_type(&self, sources: &[AsmOperand], source: &AsmOperand, ty: Type) -> Type {
        let may_change =
            matches!(ty, Type::I64 | Type::F64) && self.word_bits < 64 && self.machine.has_floats;
        match source {
            AsmOperand::Input { constraint, .. } | AsmOperand::Output { constraint, .. } if may_change => {
                if (self.machine.wants_float_register)(constraint, ty) {
                    Type::F64
                } else {
                    Type::I64
                }
            }
            &AsmOperand::Tied { output } => self.asm_type(sources, &sources[output as usize], ty),
            _ => ty,
        }
    }

    pub(super) fn copy_asm_goto(&mut self, block: Block, value: Value, asm: AsmId) {
        let outputs = self.asm(value, asm, Some(block));
        self.outcomes.insert(block, Outcome::Asm(outputs));
    }

    fn asm(&mut self, value: Value, asm: AsmId, ends: Option<Block>) -> Vec<(Type, Parts)> {
        let sources = &self.function.asms[asm].operands;
        let (mut inputs, mut values) = (Parts::new(), self.function.operands(value).iter().copied());
        let mut operands = Vec::new();
        for source in sources {
            let start = inputs.len();
            let ty = match source {
                AsmOperand::Output { ty, .. } => *ty,
                AsmOperand::Label => Type::NOTHING,
                _ => {
                    let input = values.next().expect("each input is an operand");
                    let (ty, parts) = (self.function[input].ty, self.asm_input(source, input));
                    match self.asm_type(sources, source, ty) {
                        other if other != ty && parts.len() == self.part_count(ty) => {
                            inputs.extend(self.reinterpret(ty, &parts, other))
                        }
                        _ => inputs.extend(parts),
                    }
                    ty
                }
            };
            operands.push(AsmOperandNodes { ty, inputs: start..inputs.len(), outputs: List::EMPTY });
        }

        let op = Op::Site(self.out.dag.sites.next_idx());
        let site = match ends {
            Some(block) => self.exit_like(block, op, &inputs),
            None => self.out.effect(op, Type::NOTHING, &inputs),
        };
        let mut outputs = Vec::new();
        for (source, operand) in sources
            .iter()
            .zip(&mut operands)
            .filter(|(source, _)| matches!(source, AsmOperand::Output { .. }))
        {
            let whole = self.asm_type(sources, source, operand.ty);
            let ty = self.part_type(whole);
            let parts: Parts =
                (0..self.part_count(whole)).map(|_| self.out.unique(Op::Output, ty, &[site])).collect();
            operand.outputs = self.out.dag.node_lists.list(parts.iter().copied());
            outputs.push((operand.ty, parts));
        }
        self.out.dag.sites.push(Site::Asm { asm, operands });
        outputs
    }

    /// Where the template may take a constant, an address stays symbolic and an integer keeps its sign.
    fn asm_input(&mut self, source: &AsmOperand, input: Value) -> Parts {
        let takes = |letters: &[char]| match source {
            AsmOperand::Input { constraint, .. } => {
                !constraint.starts_with('{') && constraint.contains(letters)
            }
            _ => false,
        };
        match self.function[input].op {
            op if let Some((reference, offset)) = address_of(op)
                && takes(&['i', 's', 'X'])
                && !takes(&['r']) =>
            {
                [self.out.pure(Op::TargetAddress(reference, offset), self.machine.word, &[])][..].into()
            }
            rtl::Op::Int(value) if takes(&['i', 'n']) => {
                [self.out.pure(Op::TargetConstant(value), self.machine.word, &[])][..].into()
            }
            rtl::Op::Int(value) if (2..=self.word_bits).contains(&self.function[input].ty.bits()) => {
                [self.out.constant(value)][..].into()
            }
            _ => self.parts(input),
        }
    }
}
