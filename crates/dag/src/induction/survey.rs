//! Finds a loop's recurrences, and what they are used for.

use base::{Block, Loop};
use rtl::{BinaryOp, Condition, Conversion, IntCondition, NoWrap, Op, Value};
use smallvec::SmallVec;

use super::{Context, Recurrence, Shape, Sum};

/// A set of positions in [`Survey::computed`].
pub(super) type Set = u128;

/// How many additions may lie between a counter and its next value.
const LONGEST_STEP: usize = 8;
/// A loop with more uses is left alone, which bounds the work for each instruction.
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

/// An instruction of the loop that is a recurrence.
pub(super) struct Computed {
    pub inst: Value,
    pub value: Recurrence,
    /// Itself, and all that it is computed from on this turn or the last.
    pub needs: Set,
    /// An earlier one is the same operation, so the two will be one node.
    pub is_repeat: bool,
    /// Its uses by other recurrences, as an address and in tests.
    understood: u32,
    /// Its other uses in the loop.
    as_data: u32,
}

pub(super) struct Use {
    /// The key of its [`super::Rewrite`].
    pub inst: Value,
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
        context.analysis.used(block).for_each(|inst| surveyor.visit(inst));
        surveyor.visit_edges(block);
    }
    Some(surveyor.finish()).filter(|survey| (1..=MOST_USES).contains(&survey.uses.len()))
}

struct Surveyor<'a> {
    context: &'a Context<'a>,
    this: Loop,
    survey: Survey,
    /// The integers from outside that the loop reads, with repeats.
    inputs: SmallVec<[Value; 32]>,
}

impl Surveyor<'_> {
    fn find_counters(&mut self) {
        let (function, Shape { entry, header, back_edge, .. }) = (self.context.function, self.survey.shape);
        for (position, &param) in function.block_params(header).iter().enumerate() {
            if self.context.analysis.uses[param] == 0 || !function[param].ty.is_int() {
                continue;
            }
            self.survey.pressure += 1;
            let [first, next] =
                [entry, back_edge].map(|id| function.arguments(self.context.analysis.edge(id))[position]);
            if let Some(stride) = self.stride(param, next).filter(|stride| !stride.is_zero())
                && let Some(start) = self.invariant(first)
            {
                self.record(param, Recurrence { start, stride }, 0);
            }
        }
        self.survey.counters = self.survey.computed.len();
    }

    /// What is added to a parameter on the way to its next value.
    fn stride(&self, param: Value, mut next: Value) -> Option<Sum> {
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
    fn exact_operation(&self, inst: Value) -> Option<(BinaryOp, Value, Value)> {
        use BinaryOp::*;
        let (function, word) = (self.context.function, self.context.machine.word);
        let (op, no_wrap) = match function[inst].op.as_binary()? {
            (Or, NoWrap::BOTH) => (Add, NoWrap::BOTH),
            (op @ (Add | Sub | Mul | Shl), no_wrap) => (op, no_wrap),
            _ => return None,
        };
        (function[inst].ty == word || no_wrap.signed && self.fits_word(inst))
            .then(|| (op, function.operand(inst, 0), function.operand(inst, 1)))
    }

    fn fits_word(&self, inst: Value) -> bool {
        let ty = self.context.function[inst].ty;
        ty.is_int() && !ty.is_vector() && (8..=self.context.machine.word.bits()).contains(&ty.bits())
    }

    fn is_inside(&self, block: Block) -> bool {
        self.context.analysis.flow.loops.innermost(block) == Some(self.this)
    }

    fn invariant(&self, inst: Value) -> Option<Sum> {
        let data = &self.context.function[inst];
        match data.op {
            _ if !self.fits_word(inst) || self.is_inside(self.context.blocks[inst]) => None,
            Op::Int(value) => Some(Sum::constant(value)),
            Op::Undefined => None,
            _ => Some(Sum::value(inst)),
        }
    }

    fn position(&self, inst: Value) -> Option<usize> {
        self.survey.computed.iter().position(|each| each.inst == inst)
    }

    fn value(&self, inst: Value) -> Option<Recurrence> {
        match self.position(inst) {
            Some(position) => Some(self.survey.computed[position].value.clone()),
            None => self.invariant(inst).map(Recurrence::invariant),
        }
    }

    fn evaluate(&self, inst: Value) -> Option<Recurrence> {
        let function = self.context.function;
        if let Op::Convert(Conversion::SignExtend | Conversion::ExtendNonNegative) = function[inst].op {
            return self.value(function.operand(inst, 0)).filter(|_| self.fits_word(inst));
        }
        let (op, left, right) = self.exact_operation(inst)?;
        let left = self.value(left)?;
        match op {
            BinaryOp::Add => Some(left.plus(1, &self.value(right)?)),
            BinaryOp::Sub => Some(left.plus(-1, &self.value(right)?)),
            BinaryOp::Mul => left.times(&self.value(right)?),
            _ => {
                let count = function.as_int(right)?;
                (0..function[inst].ty.bits().into()).contains(&count).then(|| left.scaled(1 << count))
            }
        }
    }

    fn has_room(&self) -> bool {
        self.survey.computed.len() < Set::BITS as usize
    }

    fn record(&mut self, inst: Value, value: Recurrence, needs: Set) {
        if self.has_room() {
            let function = self.context.function;
            let is_same = |other: &Computed| {
                function[other.inst].op == function[inst].op
                    && function.operands(other.inst) == function.operands(inst)
            };
            // Two counters may agree in everything, and still be two parameters.
            let original = self
                .survey
                .computed
                .iter()
                .filter(|_| function[inst].op != Op::Param)
                .find(|other| other.value == value && is_same(other));
            let is_repeat = original.is_some();
            let needs = needs | original.map_or(0, |it| it.needs) | 1 << self.survey.computed.len();
            self.survey.computed.push(Computed { inst, value, needs, is_repeat, understood: 0, as_data: 0 });
        }
    }

    fn needs(&self, insts: &[Value]) -> Set {
        let positions = insts.iter().filter_map(|&inst| self.position(inst));
        positions.fold(0, |set, position| set | self.survey.computed[position].needs)
    }

    fn visit(&mut self, inst: Value) {
        let function = self.context.function;
        let (data, operands) = (&function[inst], function.operands(inst));
        self.note_endings(inst);
        // How many of the first operands are used in a way that a rewrite can replace.
        let understood = match data.op {
            Op::Load(..) | Op::Store(..) => usize::from(self.visit_access(inst)),
            Op::Compare(_) if self.visit_test(inst).is_some() => 2,
            _ => match self.evaluate(inst).filter(|value| value.is_short() && self.has_room()) {
                Some(value) => {
                    self.record(inst, value, self.needs(operands));
                    operands.len()
                }
                None => 0,
            },
        };
        operands.iter().enumerate().for_each(|(index, &operand)| self.note_use(operand, index < understood));
    }

    fn note_use(&mut self, operand: Value, is_understood: bool) {
        if self.is_inside(self.context.blocks[operand]) {
            if let Some(position) = self.position(operand) {
                let computed = &mut self.survey.computed[position];
                *if is_understood { &mut computed.understood } else { &mut computed.as_data } += 1;
            }
        } else if self.fits_word(operand) && self.context.function.as_int(operand).is_none() {
            self.inputs.push(operand);
        }
    }

    fn visit_edges(&mut self, block: Block) {
        let analysis = self.context.analysis;
        for &edge in analysis.edges(block) {
            if edge.target == self.survey.shape.header {
                self.visit_back_edge(edge);
            } else if self.is_inside(edge.target) {
                analysis.passed(edge).for_each(|(_, argument)| self.note_use(argument, false));
            }
        }
    }

    fn note_endings(&mut self, inst: Value) {
        let function = self.context.function;
        let op = function[inst].op;
        self.survey.has_call |= matches!(op, Op::Call(_) | Op::Invoke(..));
        self.survey.endings += match op {
            Op::Jump | Op::Branch | Op::Switch(_) => function
                .edges(self.context.blocks[inst])
                .iter()
                .filter(|edge| !self.is_inside(edge.target))
                .count(),
            Op::Store(access, _) => usize::from(!access.is_plain()),
            Op::Binary(op, _) if op.divides() => 1,
            _ => usize::from(op.has_effect()),
        };
    }

    fn visit_access(&mut self, inst: Value) -> bool {
        let function = self.context.function;
        let address = function.operand(inst, 0);
        let Some(value) = self.value(address).filter(|value| !value.stride.is_zero()) else { return false };
        // The access itself does the last addition.
        let needs = match self.exact_operation(address) {
            Some((BinaryOp::Add, left, right)) => self.needs(&[left, right]),
            _ => self.needs(&[address]),
        };
        self.survey.uses.push(Use { inst, kind: Kind::Address, value, needs });
        true
    }

    fn visit_test(&mut self, inst: Value) -> Option<()> {
        let function = self.context.function;
        let (block, operands) = (self.context.blocks[inst], function.operands(inst));
        let exit = function.blocks[block].exit;
        let Op::Compare(Condition::Int(condition)) = function[inst].op else { return None };
        if !condition.is_equality()
            || self.context.analysis.uses[inst] != 1
            || function[exit].op != Op::Branch
            || function.operand(exit, 0) != inst
            || self.is_inside(function.edges(block)[usize::from(condition == IntCondition::Ne)].target)
        {
            return None;
        }
        let value = self.value(operands[0])?.plus(-1, &self.value(operands[1])?);
        let (kind, needs) = (Kind::Exit(condition), self.needs(operands));
        (!value.stride.is_zero()).then(|| self.survey.uses.push(Use { inst: exit, kind, value, needs }))
    }

    /// Whatever needs a counter needs its step too.
    fn visit_back_edge(&mut self, edge: rtl::Edge) {
        for (param, argument) in self.context.analysis.passed(edge) {
            let Some(next) = self.position(argument) else { continue };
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
                && self.context.function[each.inst].ty == self.context.machine.word;
            let is_used_afterwards = self.context.analysis.uses[each.inst] > each.understood + each.as_data;
            if is_used_afterwards || each.as_data > 0 && !is_derived {
                *pinned |= with_steps(each.needs);
            } else if each.as_data > 0 {
                uses.push(Use {
                    inst: each.inst,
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
