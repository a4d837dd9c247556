//! Chooses how narrow loads and block parameters fill their words, so that few extensions remain.
//!
//! Uses vote, by frequency, for the extension that they need, and the votes flow back to loads and
//! parameters. A parameter gets its choice if that costs less on its edges than it saves. This is only a
//! plan: the legaliser extends every argument that is not known to be so already.

use base::{IndexVec, index_vec};
use rtl::{BinaryOp, Condition, Conversion, Extension, Function, Param, UnaryOp};

use crate::{Dag, Machine, Node, Op};

/// A comparison with zero is cheaper on an extended value, but not worth an instruction.
const WEAK_VOTE: f32 = 0.05;
const ROUNDS: usize = 4;

/// One amount for each [`Extension`].
type Tally = [f32; 2];

pub(super) fn plan(
    function: &Function,
    dag: &Dag,
    uses: &IndexVec<Node, u32>,
    machine: &Machine<'_>,
) -> IndexVec<Node, Option<Extension>> {
    let mut planner = Planner {
        function,
        dag,
        word_bits: machine.word.bits(),
        votes: index_vec![[0.0; 2]; dag.nodes.len()],
        choices: index_vec![None; dag.nodes.len()],
        narrow: Vec::new(),
        arguments: Vec::new(),
    };
    for node in dag.nodes.indices().filter(|&node| uses[node] > 0) {
        planner.count_votes(node);
    }
    planner.arguments.retain(|argument| uses[argument.param] > 0);
    planner.spread_votes();
    planner.choose();
    planner.choices
}

struct Planner<'a> {
    function: &'a Function,
    dag: &'a Dag,
    word_bits: u32,
    votes: IndexVec<Node, Tally>,
    choices: IndexVec<Node, Option<Extension>>,
    narrow: Vec<Node>,
    arguments: Vec<Argument>,
}

/// A narrow value that a jump passes.
struct Argument {
    value: Node,
    param: Node,
    frequency: f32,
}

impl Planner<'_> {
    fn is_narrow(&self, node: Node) -> bool {
        let ty = self.dag[node].ty;
        ty.is_int() && !ty.is_vector() && (1..self.word_bits).contains(&ty.bits())
    }

    fn count_votes(&mut self, node: Node) {
        use BinaryOp::*;
        let (dag, function) = (self.dag, self.function);
        let (data, operands) = (&dag[node], dag.operands(node));
        let frequency = dag.blocks[data.block].frequency.get();
        if self.is_narrow(node) {
            self.narrow.push(node);
        }
        let has_own_instructions = || dag[operands[0]].ty.bits() == 32;
        let (extension, voters, weight) = match data.op {
            Op::Convert(Conversion::SignExtend) | Op::Binary(DivS | RemS, _) => {
                (Extension::Sign, operands, 1.0)
            }
            Op::Convert(Conversion::ZeroExtend) | Op::Binary(DivU | RemU, _) => {
                (Extension::Zero, operands, 1.0)
            }
            Op::Convert(Conversion::ExtendNonNegative) => (Extension::Sign, operands, 0.9),
            Op::Binary(ShrS, _) if !has_own_instructions() => (Extension::Sign, &operands[..1], 1.0),
            Op::Binary(ShrU, _) if !has_own_instructions() => (Extension::Zero, &operands[..1], 1.0),
            Op::Branch | Op::Select | Op::Switch(_) => (Extension::Zero, &operands[..1], 1.0),
            Op::Compare(Condition::Int(condition)) => match dag.constant(operands[1]) {
                Some(-1..=1) if has_own_instructions() => (Extension::Sign, operands, WEAK_VOTE),
                _ if has_own_instructions() => return,
                _ if condition.is_signed() => (Extension::Sign, operands, 1.0),
                _ => (Extension::Zero, operands, 0.5),
            },
            Op::Call(call) | Op::Invoke(call, _) | Op::ReturnCall(call) => {
                let params = &function.params[function.calls[call].signature.params];
                return self.vote_as_passed(params, &operands[1..], frequency);
            }
            Op::Return => {
                return self.vote_as_passed(
                    &function.params[function.signature.results],
                    dag.returned(node),
                    frequency,
                );
            }
            Op::Jump => {
                for (&value, &param) in operands.iter().zip(dag.params(dag.successors(data.block)[0].target))
                {
                    self.arguments.extend(self.is_narrow(value).then_some(Argument {
                        value,
                        param,
                        frequency,
                    }));
                }
                return;
            }
            _ => return,
        };
        voters.iter().for_each(|&voter| self.votes[voter][extension as usize] += frequency * weight);
    }

    fn vote_as_passed(&mut self, params: &[Param], values: &[Node], frequency: f32) {
        for (param, &value) in params.iter().zip(values) {
            if let Some(extension) = param.extension {
                self.votes[value][extension as usize] += frequency;
            }
        }
    }

    /// The operands whose extension carries over to the result, if all of them have it.
    fn sources(&self, node: Node, extension: Extension) -> &[Node] {
        use BinaryOp::*;
        let operands = self.dag.operands(node);
        match self.dag[node].op {
            Op::Select => &operands[1..],
            Op::Binary(And | Or | Xor, _) => operands,
            Op::Binary(Add | Sub | Mul | Shl, no_wrap) if self.dag[node].ty.bits() == 32 => {
                if [no_wrap.signed, no_wrap.unsigned][extension as usize] { operands } else { &[] }
            }
            _ => &[],
        }
    }

    fn spread_votes(&mut self) {
        let mut votes = std::mem::take(&mut self.votes);
        let mut pass = |from: Node, to: Node, extension: Extension| {
            votes[to][extension as usize] =
                votes[to][extension as usize].max(votes[from][extension as usize]);
        };
        for _ in 0..if self.arguments.is_empty() { 1 } else { 3 } {
            for extension in [Extension::Sign, Extension::Zero] {
                self.arguments
                    .iter()
                    .rev()
                    .for_each(|argument| pass(argument.param, argument.value, extension));
                for &node in self.narrow.iter().rev() {
                    self.sources(node, extension).iter().for_each(|&source| pass(node, source, extension));
                }
            }
        }
        self.votes = votes;
    }

    fn choose(&mut self) {
        for &node in &self.narrow {
            let [sign, zero] = self.votes[node];
            self.choices[node] = match self.dag[node].op {
                Op::Load(_) | Op::Param if sign > zero => Some(Extension::Sign),
                Op::Load(_) => Some(Extension::Zero),
                Op::Param if zero > 0.0 => Some(Extension::Zero),
                _ => None,
            };
        }
        if self.arguments.is_empty() {
            return;
        }
        self.arguments
            .sort_unstable_by_key(|argument| (argument.param, argument.value, argument.frequency.to_bits()));
        let mut extended: IndexVec<Node, [bool; 2]> = index_vec![[false; 2]; self.dag.nodes.len()];
        for _ in 0..ROUNDS {
            for &node in &self.narrow {
                extended[node] =
                    [Extension::Sign, Extension::Zero].map(|way| self.comes_extended(node, way, &extended));
            }
            let mut changed = false;
            for arguments in self.arguments.chunk_by(|a, b| a.param == b.param) {
                let param = arguments[0].param;
                let Some(choice) = self.choices[param] else { continue };
                let lacking = arguments.iter().filter(|argument| !extended[argument.value][choice as usize]);
                if lacking.map(|argument| argument.frequency).sum::<f32>()
                    >= self.votes[param][choice as usize]
                {
                    self.choices[param] = None;
                    changed = true;
                }
            }
            if !changed {
                break;
            }
        }
    }

    /// Whether the legal value will need no instruction to be extended this way.
    fn comes_extended(&self, node: Node, extension: Extension, extended: &IndexVec<Node, [bool; 2]>) -> bool {
        use BinaryOp::*;
        let dag = self.dag;
        let is_zero = extension == Extension::Zero;
        match dag[node].op {
            Op::Constant(_) | Op::Undefined => true,
            Op::Load(_) | Op::Param => self.choices[node] == Some(extension),
            Op::Result(position) => {
                self.passed_as(dag.operand(node, 0), position as usize) == Some(extension)
            }
            Op::Convert(Conversion::ZeroExtend | Conversion::ExtendNonNegative) => true,
            Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros) => true,
            Op::Convert(Conversion::SignExtend) | Op::Binary(ShrS | DivS | RemS, _) => !is_zero,
            Op::Compare(_) | Op::Binary(DivU | RemU, _) => is_zero,
            Op::Binary(ShrU, _) => is_zero || dag.constant(dag.operand(node, 1)).is_some(),
            Op::Binary(And, _) if dag.constant(dag.operand(node, 1)).is_some_and(|mask| mask >= 0) => true,
            _ => {
                let sources = self.sources(node, extension);
                !sources.is_empty() && sources.iter().all(|&source| extended[source][extension as usize])
            }
        }
    }

    fn passed_as(&self, source: Node, position: usize) -> Option<Extension> {
        let params = match self.dag[source].op {
            Op::Start => self.function.signature.params,
            Op::Call(call) | Op::Invoke(call, _) => self.function.calls[call].signature.results,
            _ => return None,
        };
        self.function.params[params].get(position)?.extension
    }
}
