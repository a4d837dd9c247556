//! Blocks, and the statements that end them.

use base::Block;
use rtl::{Annotation, Subject, Type};
use syntax::TextRange;
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode};

use super::{At, Lowering};
use crate::bits::signed;
use crate::rtl_text::annotation::{Written, unannotated};
use crate::rtl_text::{fault, literal};
use crate::{LabelSource, Result, limits};

/// Where `break` and `continue` go in one `while`.
pub(super) struct Loop {
    end: Block,
    /// Made for the first `continue`.
    test: Option<Block>,
}

impl Lowering<'_> {
    /// Lowers what is in braces. Their annotations go on the open block.
    pub(super) fn block(&mut self, node: &SyntaxNode) {
        let open = self.open(node);
        self.attempt(|lowering| lowering.annotate(node, Subject::Block(open)));
        for statement in node.children().filter(|child| child.kind() != K::Annotation) {
            self.attempt(|lowering| lowering.statement(&statement));
            if let Err(fault) = limits::require_room(self.rtl.function(), 0, || statement.text_range()) {
                return self.attempt(|_| Err(fault));
            }
        }
    }

    fn statement(&mut self, node: &SyntaxNode) -> Result {
        if node.kind() == K::Label {
            return self.start_label(node);
        } else if node.kind().is_declaration() {
            return unannotated(node);
        }
        let must_stay_empty = self.kept_empty.is_some() && self.kept_empty == self.rtl.current_block();
        if must_stay_empty && node.kind() != K::Goto {
            self.start_new(node);
        }
        self.open(node);
        // The statements in braces have origins of their own.
        let head = node.optional(K::Block).and_then(|_| node.expressions().next());
        self.originate(
            head.map_or(node.text_range(), |head| node.token().text_range().cover(head.text_range())),
        );
        let subject = match node.kind() {
            K::If => return self.conditional(node),
            K::While => return self.repetition(node),
            K::Transfer => self.transfer(node)?,
            K::Asm => self.asm(node)?,
            K::Nothing => self.nothing(node),
            K::Goto => Subject::Exit(self.goto(node)?),
            K::Break | K::Continue => Subject::Exit(self.leave_turn(node)?),
            K::Switch => Subject::Exit(self.switch(node)?),
            K::Return => Subject::Exit(self.returned(node)?),
            _ => Subject::Exit(self.rtl.unreachable()),
        };
        self.annotate(node, subject)
    }

    fn nothing(&mut self, node: &SyntaxNode) -> Subject {
        if Written::on(node).any(|written| written.name() == "empty_block") {
            return Subject::Block(self.start_new(node));
        }
        self.rtl.nothing();
        Subject::Statement(self.rtl.origin())
    }

    fn start_label(&mut self, node: &SyntaxNode) -> Result {
        let name = node.part(K::Name);
        let (block, defined) = self.labels[name.token().text()];
        if defined != name.text_range() {
            return Err(self.already_reported());
        }
        let label = LabelSource { name: defined.cover(node.token().text_range()) };
        if block == Block::ENTRY {
            self.order[0].1 = label;
        } else {
            self.start(block, label.name);
        }
        self.annotate(node, Subject::Block(block))
    }

    fn start(&mut self, block: Block, name: TextRange) {
        self.rtl.start(block).expect("each block starts once");
        self.order.push((block, LabelSource { name }));
    }

    fn start_at(&mut self, block: Block, node: &SyntaxNode) {
        self.start(block, TextRange::empty(node.text_range().start()));
    }

    fn start_new(&mut self, node: &SyntaxNode) -> Block {
        let block = self.rtl.new_block();
        self.start_at(block, node);
        block
    }

    fn open(&mut self, node: &SyntaxNode) -> Block {
        self.rtl.current_block().unwrap_or_else(|| self.start_new(node))
    }

    /// Builds an exit that goes on to a label, or without one to whatever follows the statement.
    pub(super) fn with_successor<T>(
        &mut self,
        label: Option<SyntaxNode>,
        statement: &SyntaxNode,
        exit: impl FnOnce(&mut Self, Block) -> Result<T>,
    ) -> Result<T> {
        let follower = || statement.next_sibling().filter(|next| next.kind() == K::Label);
        if let Some(label) = label.or_else(|| follower().map(|next| next.part(K::Name))) {
            let block = self.label(&label)?;
            return exit(self, block);
        }
        let block = self.rtl.new_block();
        let outcome = exit(self, block);
        self.start(block, TextRange::empty(statement.text_range().end()));
        outcome
    }

    fn conditional(&mut self, node: &SyntaxNode) -> Result {
        let (condition, mut labels) = (node.operand(), node.all(K::LabelRef));
        if let Some(taken) = labels.next() {
            let (taken, annotations) = (self.label(&taken)?, self.annotations(node)?);
            return self.with_successor(labels.next(), node, |lowering, otherwise| {
                lowering.branch(&condition, [taken, otherwise], &annotations)
            });
        }
        let arms: Vec<_> = node.children().filter(|child| matches!(child.kind(), K::Block | K::If)).collect();
        let starts = [self.rtl.new_block(), self.rtl.new_block()];
        self.attempt(|lowering| lowering.annotated_branch(node, starts));
        let mut join = (arms.len() == 1).then_some(starts[1]);
        for (arm, start) in arms.iter().zip(starts) {
            self.start_at(start, arm);
            if arm.kind() == K::If {
                self.attempt(|lowering| lowering.statement(arm))
            } else {
                self.block(arm)
            }
            if self.rtl.current_block().is_some() {
                let join = *join.get_or_insert_with(|| self.rtl.new_block());
                self.rtl.jump(join);
            }
        }
        if let Some(join) = join {
            self.start(join, TextRange::empty(node.text_range().end()));
        }
        Ok(())
    }

    /// Tests before the loop and at its end, so that a turn takes one branch.
    fn repetition(&mut self, node: &SyntaxNode) -> Result {
        let (body, origin) = (node.part(K::Block), self.rtl.origin());
        let targets = [self.rtl.new_block(), self.rtl.new_block()];
        self.attempt(|lowering| lowering.annotated_branch(node, targets));
        self.start_at(targets[0], &body);
        self.loops.push(Loop { end: targets[1], test: None });
        self.block(&body);
        if let Some(test) = self.loops.pop().and_then(|this| this.test) {
            self.start_at(test, node);
        }
        if self.rtl.current_block().is_some() {
            self.originate(self.map.origins[origin]);
            self.attempt(|lowering| lowering.annotated_branch(node, targets));
        }
        self.start(targets[1], TextRange::empty(node.text_range().end()));
        Ok(())
    }

    fn leave_turn(&mut self, node: &SyntaxNode) -> Result<Block> {
        let this = self
            .loops
            .last_mut()
            .ok_or_else(|| fault(node, format!("`{}` is only for `while`", node.token())))?;
        let target = match node.kind() {
            K::Break => this.end,
            _ => *this.test.get_or_insert_with(|| self.rtl.new_block()),
        };
        Ok(self.rtl.jump(target))
    }

    fn annotated_branch(&mut self, statement: &SyntaxNode, targets: [Block; 2]) -> Result {
        let annotations = self.annotations(statement)?;
        self.branch(&statement.operand(), targets, &annotations)
    }

    /// `&&` and `||` become a branch for each side.
    fn branch(
        &mut self,
        condition: &SyntaxNode,
        [taken, otherwise]: [Block; 2],
        annotations: &[(Annotation, TextRange)],
    ) -> Result {
        if !is_compound(condition) {
            let value = self.typed(condition, Type::BOOL)?;
            let block = if condition.text() == "true" && annotations.is_empty() {
                self.rtl.jump(taken)
            } else {
                self.rtl.branch(value, taken, otherwise).at(condition, &[])?
            };
            return self.attach(Subject::Exit(block), annotations.to_vec());
        }
        let (sides, sign) = (condition.expressions().collect::<Vec<_>>(), condition.token());
        let annotations = match sign.text() {
            "(" => return self.branch(&sides[0], [taken, otherwise], annotations),
            "!" => {
                return self.branch(
                    &sides[0],
                    [otherwise, taken],
                    &with_chance(annotations, |chance| 1.0 - chance),
                );
            }
            "&&" => with_chance(annotations, f64::sqrt),
            _ => with_chance(annotations, |chance| 1.0 - (1.0 - chance).sqrt()),
        };
        let second = self.rtl.new_block();
        self.branch(
            &sides[0],
            if sign.text() == "&&" { [second, otherwise] } else { [taken, second] },
            &annotations,
        )?;
        self.start_at(second, &sides[1]);
        self.branch(&sides[1], [taken, otherwise], &annotations)
    }

    fn goto(&mut self, node: &SyntaxNode) -> Result<Block> {
        let Some(address) = node.optional(K::Paren) else {
            return Ok(self.rtl.jump(self.label(&node.part(K::LabelRef))?));
        };
        let mut targets = Vec::new();
        for label in node.all(K::LabelRef) {
            targets.push(self.label(&label)?);
            self.export_label(&label, &label)?;
        }
        let address = self.typed(&address, self.rtl.word())?;
        self.rtl.computed_jump(address, &targets).at(node, &[])
    }

    fn switch(&mut self, node: &SyntaxNode) -> Result<Block> {
        let mut operands = vec![node.operand()];
        let value = self.expression(&operands[0], None)?;
        let (ty, mut cases, mut default) = (self.rtl.ty(value), Vec::new(), None);
        for case in node.all(K::Case) {
            let label = case.part(K::LabelRef);
            let target = self.label(&label)?;
            if case.keyword("else").is_some() && default.replace(label).is_some() {
                return Err(fault(&case, "a switch has one `else`"));
            }
            for number in case.expressions() {
                let (found, bits) = literal::constant(&number, Some(ty), self.platform)?;
                if found != ty {
                    return Err(fault(&number, format!("expected `{ty}`, found `{found}`")));
                }
                cases.push((i128::try_from(signed(&bits, ty.bits())).unwrap_or_default(), target));
                operands.push(number);
            }
        }
        self.with_successor(default, node, |lowering, default| {
            lowering.rtl.switch(value, &cases, default).at(node, &operands)
        })
    }

    fn returned(&mut self, node: &SyntaxNode) -> Result<Block> {
        let function = self.rtl.function();
        let types: Vec<Type> =
            function.params[function.signature.results].iter().map(|result| result.ty).collect();
        let values = node.expressions().enumerate().map(|(position, value)| match types.get(position) {
            Some(&ty) => self.typed(&value, ty),
            None => self.expression(&value, None),
        });
        let values = values.collect::<Result<Vec<_>>>()?;
        self.rtl.ret(&values).at(node, &[])
    }
}

fn is_compound(condition: &SyntaxNode) -> bool {
    match condition.kind() {
        K::Paren => is_compound(&condition.operand()),
        K::Prefix => condition.token().text() == "!" && is_compound(&condition.operand()),
        K::Infix => matches!(condition.token().text(), "&&" | "||"),
        _ => false,
    }
}

/// The same annotations, with another chance that the branch is taken.
fn with_chance(
    annotations: &[(Annotation, TextRange)],
    change: fn(f64) -> f64,
) -> Vec<(Annotation, TextRange)> {
    const SCALE: u32 = 1 << 24;
    let mut annotations = annotations.to_vec();
    for (annotation, _) in &mut annotations {
        if let Annotation::BranchProb(weights) = annotation
            && let [taken, otherwise] = &mut **weights
        {
            let chance = change(f64::from(*taken) / (f64::from(*taken) + f64::from(*otherwise)));
            *taken = (chance * f64::from(SCALE)) as u32;
            *otherwise = SCALE - *taken;
        }
    }
    annotations
}
