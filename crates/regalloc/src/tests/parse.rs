//! Reads a function in the notation of [`listing`](super::print::listing), without the instructions' numbers.
//!
//! A value's letter gives its class: `v` for an integer, and `s`, `d` or `q` for a float.

use base::{Block, Frequency};

use super::builder::FunctionBuilder;
use super::machines::{DOUBLE, INTEGER, QUAD, SINGLE, TestMachine};
use crate::function::Recipe;
use crate::{Function, Operand, Value};

pub fn parse(text: &str, machine: &TestMachine) -> Function {
    let mut builder = FunctionBuilder::default();
    make_values(text, &mut builder);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        if let Some((label, frequency)) = line.split_once(':') {
            let frequency = frequency.trim().strip_prefix('x').map_or(1.0, |count| count.parse().unwrap());
            builder.start_block(Frequency::new(frequency), words(label).skip(1).map(value));
            continue;
        }
        let (inst, edges) = line.split_once("->").unwrap_or((line, ""));
        push(inst, machine, &mut builder);
        if lines.peek().is_none_or(|next| next.contains(':')) {
            let (successors, arguments): (Vec<_>, Vec<_>) =
                words(edges).partition(|word| word.starts_with('b'));
            builder.end_block(
                successors.iter().map(|word| Block::new(word[1..].parse().unwrap())),
                arguments.iter().map(|&word| (word != "_").then(|| value(word))),
            );
        }
    }
    builder.finish()
}

fn make_values(text: &str, builder: &mut FunctionBuilder) {
    let mut classes = Vec::new();
    for word in words(text) {
        if let Some(letter) = "vsdq".find(&word[..1]) {
            let index = value(word).index();
            classes.resize(classes.len().max(index + 1), INTEGER);
            classes[index] = [INTEGER, SINGLE, DOUBLE, QUAD][letter];
        }
    }
    classes.into_iter().for_each(|class| _ = builder.new_value(class));
}

fn push(inst: &str, machine: &TestMachine, builder: &mut FunctionBuilder) {
    let (definitions, rest) = inst.split_once(" = ").unwrap_or(("", inst));
    let mut rest = rest.split_whitespace();
    let kind = rest.next().unwrap();
    let uses: Vec<Operand> = rest.map(|word| operand(word, Operand::read, machine)).collect();
    let definitions = definitions.split_whitespace().map(|word| operand(word, Operand::write, machine));
    let operands: Vec<Operand> = uses.into_iter().chain(definitions).collect();
    match kind {
        "op" => builder.push(operands),
        "call" => builder.push_clobbering(operands, machine.clobbers),
        "constant" | "costly" => {
            let recipe = if kind == "costly" { Recipe::Costly(4) } else { Recipe::Cheap(1) };
            builder.values[operands[operands.len() - 1].value].recipe = recipe;
            builder.push(operands)
        }
        _ => panic!("unknown instruction {kind}"),
    };
}

fn operand(word: &str, make: fn(Value) -> Operand, machine: &TestMachine) -> Operand {
    let value = value(words(word).next().unwrap());
    let operand = if word.contains('!') { Operand::write_early(value) } else { make(value) };
    match (word.split_once('@'), word.split_once('=')) {
        (Some((_, name)), _) => operand.fixed(machine.register(name)),
        (_, Some((_, input))) => operand.reusing(input.parse().unwrap()),
        _ => operand,
    }
}

fn value(word: &str) -> Value {
    Value::new(word[1..].parse().unwrap())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
