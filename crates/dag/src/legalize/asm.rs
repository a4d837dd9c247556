//! Inline assembly's operands. What they mean is for the target to say.

use base::{Block, List};
use rtl::{AsmId, AsmOperand, Type};

use super::call::Outcome;
use super::parts::following;
use super::{Legalizer, Parts};
use crate::{AsmOperandNodes, Node, Op, Site};

impl Legalizer<'_> {
    pub(super) fn copy_asm(&mut self, node: Node, asm: AsmId) {
        let outputs = self.asm(node, asm, None);
        following(node, outputs.len())
            .zip(&outputs)
            .for_each(|(result, parts)| self.define_output(result, parts));
    }

    pub(super) fn define_output(&mut self, result: Node, parts: &[Node]) {
        let ty = self.old[result].ty;
        match parts.len() == self.part_count(ty) {
            true => self.define(result, parts),
            false => {
                let parts = self.reinterpret(if ty == Type::F64 { Type::I64 } else { Type::F64 }, parts, ty);
                self.define(result, &parts);
            }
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
            &AsmOperand::Tied { output, .. } => self.asm_type(sources, &sources[output as usize], ty),
            _ => ty,
        }
    }

    pub(super) fn copy_asm_goto(&mut self, block: Block, node: Node, asm: AsmId) {
        let outputs = self.asm(node, asm, Some(block));
        self.outcomes.insert(node, Outcome::Asm(outputs));
    }

    fn asm(&mut self, node: Node, asm: AsmId, ends: Option<Block>) -> Vec<Parts> {
        let sources = &self.function.asms[asm].operands;
        let (mut inputs, mut old_inputs) = (Parts::new(), self.old.operands(node).iter().copied());
        let mut operands = Vec::new();
        for source in sources {
            let start = inputs.len();
            let ty = match source {
                AsmOperand::Output { cell, .. } => self.function.cells.ty(*cell),
                AsmOperand::Label(_) => Type::NOTHING,
                _ => {
                    let input = old_inputs.next().expect("each input is an operand");
                    let (ty, parts) = (self.old[input].ty, self.asm_input(source, input));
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
            outputs.push(parts);
        }
        self.out.dag.sites.push(Site::Asm { asm, operands });
        outputs
    }

    /// Where the template may take a constant, an address stays symbolic and an integer keeps its sign.
    fn asm_input(&mut self, source: &AsmOperand, input: Node) -> Parts {
        let takes = |letters: &[char]| match source {
            AsmOperand::Input { constraint, .. } => {
                !constraint.starts_with('{') && constraint.contains(letters)
            }
            _ => false,
        };
        match self.old[input].op {
            Op::Address(reference, offset) if takes(&['i', 's', 'X']) && !takes(&['r']) => {
                [self.out.pure(Op::TargetAddress(reference, offset), self.machine.word, &[])][..].into()
            }
            Op::Constant(value) if takes(&['i', 'n']) => {
                [self.out.pure(Op::TargetConstant(value), self.machine.word, &[])][..].into()
            }
            Op::Constant(value) if (2..=self.word_bits).contains(&self.old[input].ty.bits()) => {
                [self.out.constant(value)][..].into()
            }
            _ => self.parts(input),
        }
    }
}
