//! Chooses how narrow loads and block parameters fill their words, so that few extensions remain.
//!
//! Uses vote, by frequency, for the extension that they need, and the votes flow back to loads and
//! parameters. A parameter gets its choice if that costs less on its edges than it saves. This is only a
//! plan: the legaliser extends every argument that is not known to be so already.

use base::{Block, IndexVec, index_vec};
use rtl::{BinaryOp, Condition, Conversion, Extension, Function, Op, Param, UnaryOp, Value};

use crate::Machine;
use crate::analysis::{Analysis, EdgeId};

/// A comparison with zero is cheaper on an extended value, but not worth an instruction.
const WEAK_VOTE: f32 = 0.05;
const ROUNDS: usize = 4;

/// One amount for each [`Extension`].
type Tally = [f32; 2];

pub(super) fn plan(analysis: &Analysis<'_>, machine: &Machine<'_>) -> IndexVec<Value, Option<Extension>> {
    let function = analysis.function;
    let mut planner = Planner {
        function,
        word_bits: machine.word.bits(),
        votes: index_vec![[0.0; 2]; function.values.len()],
        choices: index_vec![None; function.values.len()],
        narrow: Vec::with_capacity(function.values.len() / 2),
        links: Vec::new(),
        arguments: Vec::new(),
    };
    for &block in &analysis.order {
        for &param in function.block_params(block).iter().filter(|&&param| analysis.uses[param] > 0) {
            planner.narrow.extend((block != Block::ENTRY && planner.is_narrow(param)).then_some(param));
        }
        let frequency = analysis.frequencies[block].get();
        analysis.used(block).for_each(|value| planner.count_votes(value, frequency));
        for (&edge, position) in analysis.edges(block).iter().zip(0..) {
            for (param, value) in analysis.passed(edge) {
                if planner.is_narrow(param) {
                    let frequency = analysis.edge_frequency(EdgeId { from: block, position });
                    planner.arguments.push(Argument { value, param, frequency });
                }
            }
        }
    }
    planner.spread_votes();
    planner.choose();
    planner.choices
}

struct Planner<'a> {
    function: &'a Function,
    word_bits: u32,
    votes: IndexVec<Value, Tally>,
    choices: IndexVec<Value, Option<Extension>>,
    narrow: Vec<Value>,
    /// Each value that takes its extension from its operands, in order.
    links: Vec<Value>,
    arguments: Vec<Argument>,
}

/// A narrow value that an edge passes.
struct Argument {
    value: Value,
    param: Value,
    frequency: f32,
}

impl<'a> Planner<'a> {
    fn is_narrow(&self, value: Value) -> bool {
        let ty = self.function[value].ty;
        ty.is_int() && !ty.is_vector() && (1..self.word_bits).contains(&ty.bits())
    }

    fn count_votes(&mut self, value: Value, frequency: f32) {
        use BinaryOp::*;
        let function = self.function;
        let (data, operands) = (&function[value], function.operands(value));
        if self.is_narrow(value) {
            self.narrow.push(value);
            self.links.extend((self.sources(value).1 != [false; 2]).then_some(value));
        }
        let has_own_instructions = || function[operands[0]].ty.bits() == 32;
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
            Op::Compare(Condition::Int(condition)) => match function.as_int(operands[1]) {
                Some(-1..=1) if has_own_instructions() => (Extension::Sign, operands, WEAK_VOTE),
                _ if has_own_instructions() => return,
                _ if condition.is_signed() => (Extension::Sign, operands, 1.0),
                _ => (Extension::Zero, operands, 0.5),
            },
            Op::Call(call) | Op::Invoke(call, _) => {
                let params = &function.params[function.calls[call].signature.params];
                return self.vote_as_passed(params, &operands[1..], frequency);
            }
            Op::Return => {
                return self.vote_as_passed(
                    &function.params[function.signature.results],
                    operands,
                    frequency,
                );
            }
            _ => return,
        };
        voters.iter().for_each(|&voter| self.votes[voter][extension as usize] += frequency * weight);
    }

    fn vote_as_passed(&mut self, params: &[Param], values: &[Value], frequency: f32) {
        for (param, &value) in params.iter().zip(values) {
            if let Some(extension) = param.extension {
                self.votes[value][extension as usize] += frequency;
            }
        }
    }

    /// Some operands, and the extensions that carry over to the result if all of those have them.
    fn sources(&self, value: Value) -> (&'a [Value], [bool; 2]) {
        use BinaryOp::*;
        let operands = self.function.operands(value);
        match self.function[value].op {
            Op::Select => (&operands[1..], [true; 2]),
            Op::Binary(And | Or | Xor, _) => (operands, [true; 2]),
            Op::Binary(Add | Sub | Mul | Shl, no_wrap) if self.function[value].ty.bits() == 32 => {
                (operands, [no_wrap.signed, no_wrap.unsigned])
            }
            _ => (&[], [false; 2]),
        }
    }

    fn spread_votes(&mut self) {
        let mut votes = std::mem::take(&mut self.votes);
        let mut pass = |from: Value, to: Value, carries: [bool; 2]| {
            let (given, held) = (votes[from], votes[to]);
            votes[to] =
                [0, 1].map(|way| if carries[way] && given[way] > held[way] { given[way] } else { held[way] });
        };
        for _ in 0..if self.arguments.is_empty() { 1 } else { 3 } {
            self.arguments.iter().rev().for_each(|argument| pass(argument.param, argument.value, [true; 2]));
            for &value in self.links.iter().rev() {
                let (sources, carries) = self.sources(value);
                sources.iter().for_each(|&source| pass(value, source, carries));
            }
        }
        self.votes = votes;
    }

    fn choose(&mut self) {
        for &value in &self.narrow {
            let [sign, zero] = self.votes[value];
            self.choices[value] = match self.function[value].op {
                Op::Load(..) | Op::Param if sign > zero => Some(Extension::Sign),
                Op::Load(..) => Some(Extension::Zero),
                Op::Param if zero > 0.0 => Some(Extension::Zero),
                _ => None,
            };
        }
        if self.arguments.iter().all(|argument| self.choices[argument.param].is_none()) {
            return;
        }
        self.arguments
            .sort_unstable_by_key(|argument| (argument.param, argument.value, argument.frequency.to_bits()));
        let mut extended = self.extended_from_the_start();
        for _ in 0..ROUNDS {
            for &value in &self.narrow {
                extended[value] = self.comes_extended(value, &extended);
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

    /// The constants, and the parameters that their caller extends.
    fn extended_from_the_start(&self) -> IndexVec<Value, [bool; 2]> {
        let function = self.function;
        let is_constant = |data: &rtl::ValueData| [matches!(data.op, Op::Int(_) | Op::Undefined); 2];
        let mut extended: IndexVec<Value, _> = function.values.iter().map(is_constant).collect();
        for (&param, declared) in
            function.block_params(Block::ENTRY).iter().zip(&function.params[function.signature.params])
        {
            extended[param] = only(declared.extension);
        }
        extended
    }

    /// The extensions that the legal value will have without an instruction for them.
    fn comes_extended(&self, value: Value, extended: &IndexVec<Value, [bool; 2]>) -> [bool; 2] {
        use BinaryOp::*;
        let function = self.function;
        let right = || function.as_int(function.operand(value, 1));
        match function[value].op {
            Op::Load(..) | Op::Param => only(self.choices[value]),
            Op::Result(position) => only(self.passed_as(function.operand(value, 0), position as usize)),
            Op::Convert(Conversion::ZeroExtend | Conversion::ExtendNonNegative) => [true; 2],
            Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros) => [true; 2],
            Op::Convert(Conversion::SignExtend) | Op::Binary(ShrS | DivS | RemS, _) => {
                only(Some(Extension::Sign))
            }
            Op::Compare(_) | Op::Binary(DivU | RemU, _) => only(Some(Extension::Zero)),
            Op::Binary(ShrU, _) => [right().is_some(), true],
            Op::Binary(And, _) if right().is_some_and(|mask| mask >= 0) => [true; 2],
            _ => {
                let (sources, carries) = self.sources(value);
                [0, 1].map(|way| carries[way] && sources.iter().all(|&source| extended[source][way]))
            }
        }
    }

    fn passed_as(&self, source: Value, position: usize) -> Option<Extension> {
        let call = &self.function.calls[self.function[source].op.call()?];
        self.function.params[call.signature.results].get(position)?.extension
    }
}

fn only(extension: Option<Extension>) -> [bool; 2] {
    [Extension::Sign, Extension::Zero].map(|way| extension == Some(way))
}
