//! Finds a loop's recurrences, and what they are used for.

use base::{Block, Loop};
use rtl::{BinaryOp, Condition, Conversion, IntCondition, NoWrap};
use smallvec::SmallVec;

use super::{Context, Recurrence, Shape, Sum};
use crate::{Node, Op};

/// A set of positions in [`Survey::computed`].
pub(super) type Set = u128;

/// How many additions may lie between a counter and its next value.
const LONGEST_STEP: usize = 8;
/// A loop with more uses is left alone, which bounds the work for each node.
const MOST_USES: usize = 96;

pub(super) struct Survey {
    pub shape: Shape,
    /// The counters come first.
    pub computed: Vec<Computed>,
    pub counters: usize,
    pub uses: Vec<Use>,
    /// What is computed as before, whatever the plan.
    pub pinned: Set,
    /// How many integers come into the loop or go round it.
    pub pressure: usize,
    pub has_call: bool,
    /// How many branches, calls and traps may end the loop.
    pub endings: usize,
}

/// A node of the loop that is a recurrence.
pub(super) struct Computed {
    pub node: Node,
    pub value: Recurrence,
    /// Itself, and all that it is computed from on this turn or the last.
    pub needs: Set,
    /// Its uses by other recurrences, as an address and in tests.
    understood: u32,
    /// Its other uses in the loop.
    as_data: u32,
}

pub(super) struct Use {
    /// The key of its [`super::Rewrite`].
    pub node: Node,
    pub kind: Kind,
    pub value: Recurrence,
    /// What it takes without a rewrite.
    pub needs: Set,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Address,
    Data,
    /// A branch that leaves the loop when the value is zero, with the condition of its comparison.
    Exit(IntCondition),
}

pub(super) fn survey(
    context: &Context<'_>,
    this: Loop,
    shape: Shape,
    blocks: impl Iterator<Item = Block>,
) -> Option<Survey> {
    let survey = Survey {
        shape,
        computed: Vec::new(),
        counters: 0,
        uses: Vec::new(),
        pinned: 0,
        pressure: 0,
        has_call: false,
        endings: 0,
    };
    let mut surveyor = Surveyor { context, this, survey, inputs: SmallVec::new() };
    surveyor.find_counters();
    if surveyor.survey.counters == 0 {
        return None;
    }
    for block in blocks {
        for &node in context.dag.schedule(block).iter().filter(|&&node| context.uses[node] > 0) {
            surveyor.visit(node);
        }
    }
    Some(surveyor.finish()).filter(|survey| (1..=MOST_USES).contains(&survey.uses.len()))
}

struct Surveyor<'a> {
    context: &'a Context<'a>,
    this: Loop,
    survey: Survey,
    /// The integers from outside that the loop reads, with repeats.
    inputs: SmallVec<[Node; 32]>,
}

impl Surveyor<'_> {
    fn find_counters(&mut self) {
        let (dag, Shape { entry, header, latch, .. }) = (self.context.dag, self.survey.shape);
        for (position, &param) in dag.params(header).iter().enumerate() {
            if self.context.uses[param] == 0 || !dag[param].ty.is_int() {
                continue;
            }
            self.survey.pressure += 1;
            let [first, next] = [entry, latch].map(|from| dag.operand(dag.blocks[from].exit, position));
            if let Some(stride) = self.stride(param, next).filter(|stride| !stride.is_zero())
                && let Some(start) = self.invariant(first)
            {
                self.record(param, Recurrence { start, stride }, 0);
            }
        }
        self.survey.counters = self.survey.computed.len();
    }

    /// What is added to a parameter on the way to its next value.
    fn stride(&self, param: Node, mut next: Node) -> Option<Sum> {
        let mut stride = Sum::default();
        for _ in 0..LONGEST_STEP {
            let (op, left, right) = self.exact_operation(next)?;
            (next, stride) = match (op, self.invariant(right)) {
                (BinaryOp::Add, Some(step)) => (left, stride.plus(1, &step)),
                (BinaryOp::Add, None) => (right, stride.plus(1, &self.invariant(left)?)),
                (BinaryOp::Sub, Some(step)) => (left, stride.plus(-1, &step)),
                _ => return None,
            };
            if next == param {
                return Some(stride);
            }
        }
        None
    }

    /// A binary operation that gives the same on the sign extensions of its operands.
    fn exact_operation(&self, node: Node) -> Option<(BinaryOp, Node, Node)> {
        use BinaryOp::*;
        let (dag, word) = (self.context.dag, self.context.machine.word);
        let (op, no_wrap) = match dag[node].op {
            Op::Binary(Or, NoWrap::BOTH) => (Add, NoWrap::BOTH),
            Op::Binary(op @ (Add | Sub | Mul | Shl), no_wrap) => (op, no_wrap),
            _ => return None,
        };
        (dag[node].ty == word || no_wrap.signed && self.fits_word(node))
            .then(|| (op, dag.operand(node, 0), dag.operand(node, 1)))
    }

    fn fits_word(&self, node: Node) -> bool {
        let ty = self.context.dag[node].ty;
        ty.is_int() && !ty.is_vector() && (8..=self.context.machine.word.bits()).contains(&ty.bits())
    }

    fn is_inside(&self, block: Block) -> bool {
        self.context.loops.innermost(block) == Some(self.this)
    }

    fn invariant(&self, node: Node) -> Option<Sum> {
        let data = &self.context.dag[node];
        match data.op {
            _ if !self.fits_word(node) || self.is_inside(data.block) => None,
            Op::Constant(value) => Some(Sum::constant(value)),
            Op::Undefined => None,
            _ => Some(Sum::node(node)),
        }
    }

    fn position(&self, node: Node) -> Option<usize> {
        self.survey.computed.iter().position(|each| each.node == node)
    }

    fn value(&self, node: Node) -> Option<Recurrence> {
        match self.position(node) {
            Some(position) => Some(self.survey.computed[position].value.clone()),
            None => self.invariant(node).map(Recurrence::invariant),
        }
    }

    fn evaluate(&self, node: Node) -> Option<Recurrence> {
        let dag = self.context.dag;
        if let Op::Convert(Conversion::SignExtend | Conversion::ExtendNonNegative) = dag[node].op {
            return self.value(dag.operand(node, 0)).filter(|_| self.fits_word(node));
        }
        let (op, left, right) = self.exact_operation(node)?;
        let left = self.value(left)?;
        match op {
            BinaryOp::Add => Some(left.plus(1, &self.value(right)?)),
            BinaryOp::Sub => Some(left.plus(-1, &self.value(right)?)),
            BinaryOp::Mul => left.times(&self.value(right)?),
            _ => {
                let count = dag.constant(right)?;
                (0..dag[node].ty.bits().into()).contains(&count).then(|| left.scaled(1 << count))
            }
        }
    }

    fn has_room(&self) -> bool {
        self.survey.computed.len() < Set::BITS as usize
    }

    fn record(&mut self, node: Node, value: Recurrence, needs: Set) {
        if self.has_room() {
            let needs = needs | 1 << self.survey.computed.len();
            self.survey.computed.push(Computed { node, value, needs, understood: 0, as_data: 0 });
        }
    }

    fn needs(&self, nodes: &[Node]) -> Set {
        let positions = nodes.iter().filter_map(|&node| self.position(node));
        positions.fold(0, |set, position| set | self.survey.computed[position].needs)
    }

    fn visit(&mut self, node: Node) {
        let dag = self.context.dag;
        let (data, operands) = (&dag[node], dag.operands(node));
        self.note_endings(node);
        // How many of the first operands are used in a way that a rewrite can replace.
        let understood = match data.op {
            Op::Load(_) | Op::Store(_) => usize::from(self.visit_access(node)),
            Op::Compare(_) if self.visit_test(node).is_some() => 2,
            Op::Jump if data.block == self.survey.shape.latch => return self.visit_latch(operands),
            _ => match self.evaluate(node).filter(|value| value.is_short() && self.has_room()) {
                Some(value) => {
                    self.record(node, value, self.needs(operands));
                    operands.len()
                }
                None => 0,
            },
        };
        for (index, &operand) in operands.iter().enumerate() {
            if self.is_inside(dag[operand].block) {
                if let Some(position) = self.position(operand) {
                    let computed = &mut self.survey.computed[position];
                    *if index < understood { &mut computed.understood } else { &mut computed.as_data } += 1;
                }
            } else if self.fits_word(operand) && dag.constant(operand).is_none() {
                self.inputs.push(operand);
            }
        }
    }

    fn note_endings(&mut self, node: Node) {
        let dag = self.context.dag;
        let op = dag[node].op;
        self.survey.has_call |= matches!(op, Op::Call(_) | Op::Invoke(..));
        self.survey.endings += match op {
            Op::Jump | Op::Branch | Op::Switch(_) => {
                dag.successors(dag[node].block).iter().filter(|edge| !self.is_inside(edge.target)).count()
            }
            Op::Store(memory) => usize::from(!memory.access.is_plain()),
            Op::Binary(op, _) if op.divides() => 1,
            _ => usize::from(op.has_effect()),
        };
    }

    fn visit_access(&mut self, node: Node) -> bool {
        let dag = self.context.dag;
        let address = dag.operand(node, 0);
        let Some(value) = self.value(address).filter(|value| !value.stride.is_zero()) else { return false };
        // The access itself does the last addition.
        let needs = match self.exact_operation(address) {
            Some((BinaryOp::Add, left, right)) => self.needs(&[left, right]),
            _ => self.needs(&[address]),
        };
        self.survey.uses.push(Use { node, kind: Kind::Address, value, needs });
        true
    }

    fn visit_test(&mut self, node: Node) -> Option<()> {
        let dag = self.context.dag;
        let (block, operands) = (dag[node].block, dag.operands(node));
        let exit = dag.blocks[block].exit;
        let Op::Compare(Condition::Int(condition)) = dag[node].op else { return None };
        if !condition.is_equality()
            || self.context.uses[node] != 1
            || dag[exit].op != Op::Branch
            || dag.operand(exit, 0) != node
            || self.is_inside(dag.successors(block)[usize::from(condition == IntCondition::Ne)].target)
        {
            return None;
        }
        let value = self.value(operands[0])?.plus(-1, &self.value(operands[1])?);
        let (kind, needs) = (Kind::Exit(condition), self.needs(operands));
        (!value.stride.is_zero()).then(|| self.survey.uses.push(Use { node: exit, kind, value, needs }))
    }

    /// Whatever needs a counter needs its step too.
    fn visit_latch(&mut self, arguments: &[Node]) {
        let params = self.context.dag.params(self.survey.shape.header);
        for (&param, &argument) in params.iter().zip(arguments) {
            let Some(next) = self.position(argument).filter(|_| self.context.uses[param] > 0) else {
                continue;
            };
            let Some(counter) = self.position(param) else {
                self.survey.computed[next].as_data += 1;
                continue;
            };
            self.survey.computed[counter].needs |= self.survey.computed[next].needs;
            self.survey.computed[next].understood += 1;
        }
    }

    fn finish(mut self) -> Survey {
        let Survey { computed, counters, uses, pinned, pressure, .. } = &mut self.survey;
        let counters = &computed[..*counters];
        let with_steps = |set: Set| {
            let needed = counters.iter().enumerate().filter(|(position, _)| set >> position & 1 != 0);
            needed.fold(set, |set, (_, counter)| set | counter.needs)
        };
        for each in computed.iter().filter(|each| !each.value.stride.is_zero()) {
            let is_derived = counters.iter().all(|counter| counter.value.stride != each.value.stride)
                && self.context.dag[each.node].ty == self.context.machine.word;
            let is_used_afterwards = self.context.uses[each.node] > each.understood + each.as_data;
            if is_used_afterwards || each.as_data > 0 && !is_derived {
                *pinned |= with_steps(each.needs);
            } else if each.as_data > 0 {
                uses.push(Use {
                    node: each.node,
                    kind: Kind::Data,
                    value: each.value.clone(),
                    needs: each.needs,
                });
            }
        }
        uses.iter_mut().for_each(|each| each.needs = with_steps(each.needs));
        self.inputs.sort_unstable();
        self.inputs.dedup();
        *pressure += self.inputs.len();
        self.survey
    }
}
