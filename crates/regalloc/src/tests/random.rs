//! Random functions: tangled cycles, overlapping widths and every kind of constraint.

use base::{Block, Dominators, Frequency, Graph};
use fastrand::Rng;

use super::builder::FunctionBuilder;
use super::machines::{INTEGER, SINGLE, class, sparc_like};
use super::{checked, checked_with};
use crate::function::Recipe;
use crate::liveness::bounded;
use crate::{Action, Class, Function, Machine, Operand, Reg, RegSet, Value, allocate, liveness};

/// `RESPARC_SEEDS` asks for a longer run.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RESPARC_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn random_functions_on_cramped_machines_pass_the_checker() {
    let edits = |seed| {
        let (function, machine) = cramped(seed);
        checked(&function, &machine).edits().len() as u64
    };
    assert!(seeds(600).map(edits).sum::<u64>() > seeds(600).end * 10, "the functions are too easy");
}

#[test]
fn random_functions_on_a_windowed_machine_pass_the_checker() {
    let slots = |seed| {
        let (function, machine) = windowed(seed);
        checked(&function, &machine).slots().len() as u64
    };
    assert!(seeds(150).map(slots).sum::<u64>() > seeds(150).end * 5, "the functions are too easy");
}

#[test]
fn random_functions_with_far_values_pass_the_checker() {
    let far = |seed: u64| {
        let (function, machine) = if seed.is_multiple_of(4) { windowed(seed) } else { cramped(seed) };
        let (exact, partial) = (liveness(&function), bounded(&function, seed as usize % 11));
        checked_with(&function, &partial, &machine);
        assert_eq!(partial.complete(&function), exact.complete(&function));
        for &(value, _) in &partial.far {
            let (life, &[interval]) = (exact.segments(value), partial.segments(value)) else {
                panic!("{value}")
            };
            assert!(
                interval.start <= life[0].start && life[life.len() - 1].end <= interval.end,
                "seed {seed}"
            );
        }
        partial.far.len() as u64
    };
    assert!(seeds(600).map(far).sum::<u64>() > seeds(600).end * 5, "the functions are too easy");
}

#[test]
fn random_functions_follow_costly_recipes() {
    let recomputations = |seed| {
        let (function, machine) = cramped(seed);
        let allocation = checked(&function, &machine);
        let recomputed =
            allocation.edits().iter().filter(|edit| matches!(edit.action, Action::Recompute { .. }));
        recomputed.filter(|edit| !function.is_recomputable(edit.value)).count()
    };
    assert!((0..100).map(recomputations).sum::<usize>() > 30);
}

#[test]
fn the_same_function_gets_the_same_allocation() {
    for seed in 0..20 {
        let [first, second] = [cramped(seed), cramped(seed)]
            .map(|(function, machine)| allocate(&function, &liveness(&function), &machine));
        assert_eq!(first, second);
    }
}

/// In no class's order, on either kind of machine.
const TEMPORARY: Reg = Reg(15);
const RESERVED: Reg = Reg(14);

/// Singles, doubles and quads start here, so that they straddle the two halves of a [`RegSet`].
const FLOATS: u8 = 56;

pub fn cramped(seed: u64) -> (Function, Machine) {
    let mut random = Rng::with_seed(seed);
    let machine = cramped_machine(&mut random);
    let style =
        Style { most_insts: 12, most_arguments: 3, call_clobbers: RegSet(0b11 | u128::MAX << FLOATS) };
    (generate(random, &machine, style), machine)
}

pub fn windowed(seed: u64) -> (Function, Machine) {
    let windowed = sparc_like();
    let style = Style { most_insts: 40, most_arguments: 7, call_clobbers: windowed.clobbers };
    (generate(Rng::with_seed(seed), &windowed.machine, style), windowed.machine)
}

struct Style {
    most_insts: usize,
    /// So few that registers for them always exist.
    most_arguments: usize,
    call_clobbers: RegSet,
}

fn generate(mut random: Rng, machine: &Machine, style: Style) -> Function {
    let graph = graph(&mut random);
    let class_count = random.choice([1, 1, 3, 4, 4]).unwrap();
    let mut generator =
        Generator { random, machine, style, builder: FunctionBuilder::default(), class_count };
    generator.function(&graph);
    generator.builder.finish()
}

/// Doubles and quads reach twice as far as singles.
fn cramped_machine(random: &mut Rng) -> Machine {
    let (integers, low) = (random.u8(3..10), random.choice([8, 8, 12]).unwrap());
    let has_temporary = random.bool();
    let mut shuffled = |width: u8, units: std::ops::Range<u8>| {
        let mut order: Vec<u8> = units.step_by(width.into()).collect();
        random.shuffle(&mut order);
        class(width, order)
    };
    let integer = shuffled(1, 0..integers);
    Machine::new([
        if has_temporary { integer.with_temporary(TEMPORARY) } else { integer },
        shuffled(1, FLOATS..FLOATS + low),
        shuffled(2, FLOATS..FLOATS + low * 2),
        shuffled(4, FLOATS..FLOATS + low * 2),
    ])
}

/// Every edge out of a branch gets a block of its own, and so do some others.
fn graph(random: &mut Rng) -> Graph {
    let count = random.usize(1..14);
    let mut edges: Vec<Vec<usize>> = vec![Vec::new(); count];
    for block in 1..count {
        edges[random.usize(block.saturating_sub(3)..block)].push(block);
        for _ in 0..random.usize(0..3) {
            edges[random.usize(0..count)].push(block);
        }
    }
    for block in 0..count {
        if edges[block].len() > 1 || random.u8(0..4) == 0 {
            for position in 0..edges[block].len() {
                let edge_block = edges.len();
                let target = std::mem::replace(&mut edges[block][position], edge_block);
                edges.push(vec![target]);
            }
        }
    }
    let unordered = Graph::new(edges.len(), |block, out| {
        out.extend(edges[block.index()].iter().map(|&to| Block::new(to)))
    });
    let order = if random.bool() {
        unordered.reverse_postorder()
    } else {
        Dominators::new(&unordered).preorder().to_vec()
    };
    let renumbered = |old: &Block| Block::new(order.iter().position(|block| block == old).unwrap());
    Graph::new(order.len(), |block, out| {
        out.extend(unordered.successors(order[block.index()]).iter().map(renumbered))
    })
}

struct Generator<'a> {
    random: Rng,
    machine: &'a Machine,
    style: Style,
    builder: FunctionBuilder,
    class_count: u8,
}

impl Generator<'_> {
    fn function(&mut self, graph: &Graph) {
        self.builder.keeps_slots_apart = self.random.u8(0..8) == 0;
        let dominators = Dominators::new(graph);
        let (most_insts, most_parameters) =
            (self.random.usize(1..self.style.most_insts), self.random.choice([2, 4, 12]).unwrap());
        let mut parameters: Vec<Vec<Value>> = Vec::new();
        for block in graph.blocks() {
            let count =
                if graph.predecessors(block).len() > 1 { self.random.usize(0..most_parameters) } else { 0 };
            parameters.push((0..count).map(|_| self.new_value()).collect());
        }
        let mut available_after: Vec<Vec<Value>> = Vec::new();
        for block in graph.blocks() {
            let mut available =
                available_after.get(dominators.parent(block).index()).cloned().unwrap_or_default();
            available.extend(&parameters[block.index()]);
            let frequency = Frequency::new(self.random.choice([0.01, 0.5, 1.0, 1.0, 8.0, 100.0]).unwrap());
            self.builder.start_block(frequency, parameters[block.index()].iter().copied());
            for _ in 0..self.random.usize(0..=most_insts) {
                self.body_inst(&mut available);
            }
            let successors = graph.successors(block);
            let mut arguments = Vec::new();
            if let &[join] = successors
                && graph.predecessors(join).len() > 1
            {
                self.builder.push([]);
                for &parameter in &parameters[join.index()] {
                    let argument = self.pick(&available, self.builder.class(parameter));
                    arguments.push(argument.filter(|_| self.random.u8(0..16) != 0));
                }
            } else {
                self.inst(&mut available);
            }
            self.builder.end_block(successors.iter().copied(), arguments);
            available_after.push(available);
        }
    }

    fn new_value(&mut self) -> Value {
        self.builder.new_value(Class(self.random.u8(0..self.class_count)))
    }

    fn pick(&mut self, available: &[Value], class: Class) -> Option<Value> {
        let suitable: Vec<Value> =
            available.iter().copied().filter(|&value| self.builder.class(value) == class).collect();
        self.random.choice(suitable)
    }

    fn body_inst(&mut self, available: &mut Vec<Value>) {
        if self.random.u8(0..8) > 0 {
            return self.inst(available);
        }
        let value = self.new_value();
        let (cost, is_cheap) = (self.random.u8(1..4), self.random.u8(0..3) > 0);
        let last = available.last().copied();
        let input = last.filter(|&input| !is_cheap && self.builder.values[input].recipe != Recipe::None);
        self.builder.values[value].recipe = if is_cheap { Recipe::Cheap(cost) } else { Recipe::Costly(cost) };
        self.builder.push(input.map(Operand::read).into_iter().chain([Operand::write(value)]));
        available.push(value);
    }

    fn inst(&mut self, available: &mut Vec<Value>) {
        let is_constrained = self.random.u8(0..3) == 0;
        let (mut operands, mut fixed) = (Vec::new(), [RegSet::EMPTY; 2]);
        for _ in 0..self.random.usize(0..=if is_constrained { self.style.most_arguments } else { 3 }) {
            if let Some(&value) = self.random.choice(available.iter()) {
                operands.push(self.maybe_fixed(Operand::read(value), is_constrained, &mut fixed[0]));
            }
        }
        let use_count = operands.len();
        let kind = if is_constrained { self.random.u8(0..4) } else { 0 };
        if kind == 1 && use_count > 0 {
            let input = self.random.usize(0..use_count);
            let value = self.builder.new_value(self.builder.class(operands[input].value));
            operands.push(Operand::write(value).reusing(input as u8));
        } else if kind == 2 && use_count < 3 {
            let early = Operand::write_early(self.new_value());
            operands.push(self.maybe_fixed(early, true, &mut fixed[0]));
        } else {
            for _ in 0..self.random.choice([0, 1, 1, 1, 2, 3]).unwrap() {
                let definition = Operand::write(self.new_value());
                operands.push(self.maybe_fixed(definition, is_constrained, &mut fixed[1]));
            }
        }
        available.extend(operands[use_count..].iter().map(|operand| operand.value));
        let clobbers = match self.random.u8(0..6) {
            _ if !is_constrained => RegSet::EMPTY,
            0 => RegSet::ALL,
            1 | 3 => self.style.call_clobbers,
            2 => RegSet(self.random.u128(..)),
            _ => RegSet::EMPTY,
        };
        self.builder.push_clobbering(operands, clobbers);
    }

    fn maybe_fixed(&mut self, operand: Operand, is_allowed: bool, taken: &mut RegSet) -> Operand {
        let class = self.builder.class(operand.value);
        let reg = match self.random.u8(0..12) {
            0 if class == INTEGER => TEMPORARY,
            1 if class == INTEGER => RESERVED,
            _ => *self.random.choice(&self.machine[class].order).unwrap(),
        };
        let span = self.machine[class].span(reg);
        let leaves_singles = (self.machine[SINGLE].units - *taken - span).len() >= 2;
        if !is_allowed || self.random.bool() || taken.overlaps(span) || !leaves_singles {
            return operand;
        }
        *taken |= span;
        operand.fixed(reg)
    }
}
