//! Seeded random functions must give the same results before and after renaming and repair.

use base::Block;
use fastrand::Rng;

use super::{from_cells, repair};
use crate::builder::{Builder, Formula, Parameter, ParameterKind, Place, Prototype, Result};
use crate::interpret::{Interpreter, Stop, Value};
use crate::print::{self, Names};
use crate::unit::{Bindings, Name};
use crate::{
    BinaryOp, Cell, Condition, Draft, Edge, Function, IntCondition, NoWrap, Op, Os, Param, Platform, Type,
    verify,
};

const PLATFORM: Platform = Platform { word_bits: 64, os: Os::Linux };
const TYPE: Type = Type::I8;
const CELLS: usize = 4;

#[test]
fn renaming_and_repair_keep_a_functions_meaning() {
    let (mut returned, mut repaired) = (0, 0);
    for seed in 0..200 {
        let random = &mut Rng::with_seed(seed);
        let cell_form = random_function(random).unwrap();
        let renamed = from_cells(cell_form.clone(), PLATFORM.word()).unwrap();
        let mut draft = Draft::of(renamed.clone(), PLATFORM.word());
        (0..2).for_each(|_| cross_edges(&mut draft, random));
        repaired += usize::from(verify(&draft, PLATFORM).is_err());
        repair(&mut draft);

        let arguments = [random.u8(..), random.u8(..)];
        let expected = run(&cell_form, arguments);
        for function in [renamed, draft.finish()] {
            let mut instructions = function.blocks.indices().flat_map(|block| function.body(block));
            assert!(!instructions.any(|&value| matches!(function[value].op, Op::Read(_) | Op::Assign(_))));
            let (found, text) = (run(&function, arguments), print::function(&function, &Names::default()));
            // Folding may settle what was unspecified.
            let is_specified = expected.as_ref().is_ok_and(|all| all.iter().all(|it| it.bits().is_some()));
            assert!(found == expected || !is_specified, "seed {seed}: {found:?} for {expected:?} in\n{text}");
            returned += usize::from(is_specified);
        }
    }
    assert!(
        returned > 250 && repaired > 100,
        "{returned} runs returned, and {repaired} functions needed repair"
    );
}

fn run(function: &Function, arguments: [u8; 2]) -> std::result::Result<Vec<Value>, Stop> {
    verify(function, PLATFORM).unwrap();
    let (bindings, mut interpreter) = (Bindings::default(), Interpreter::new(PLATFORM));
    let address = interpreter.define_function(Name::new("f"), function, &bindings);
    interpreter.run(address, arguments.map(|bits| Value::from_bits(TYPE, bits.into())).into())
}

/// Any graph at all, in which each block burns fuel. A cell may have no value on some paths.
fn random_function(random: &mut Rng) -> Result<Function> {
    let param = Param::plain(TYPE);
    let params = vec![Parameter { name: "".into(), kind: ParameterKind::Argument, param }; 2];
    let mut b = Builder::new(PLATFORM, &Prototype { params, results: vec![param; CELLS], variadic: false })?;
    let mut cells = b.params().to_vec();
    cells.resize_with(CELLS, || b.new_cell(TYPE));
    for &cell in &cells[2..CELLS - usize::from(random.u8(..4) == 0)] {
        let value = formula(&mut b, random, &cells[..2], 1)?;
        b.assign(Place::Cell(cell), value)?;
    }
    let (full, zero, one) = (b.int(TYPE, 12)?, b.int(TYPE, 0)?, b.int(TYPE, 1)?);
    let (fuel, end) = (b.hold(full), b.new_block());
    let blocks: Vec<Block> = (0..random.u8(1..8)).map(|_| b.new_block()).collect();
    for &block in &blocks {
        b.start(block)?;
        random.shuffle(&mut cells);
        let left = b.read(fuel);
        let mut assignments = vec![(Place::Cell(fuel), b.binary(BinaryOp::Sub, NoWrap::NONE, left, one)?)];
        for &cell in &cells[..random.usize(..CELLS)] {
            assignments.push((Place::Cell(cell), formula(&mut b, random, &cells, 2)?));
        }
        b.parallel(&assignments)?;
        let (is_empty, rest) = (b.compare(Condition::Int(IntCondition::Eq), left, zero)?, b.new_block());
        b.branch(is_empty, end, rest)?;
        b.start(rest)?;
        let [first, second, third] = [(); 3].map(|()| blocks[random.usize(..blocks.len())]);
        let value = formula(&mut b, random, &cells, 1)?;
        let is_negative = b.compare(Condition::Int(IntCondition::LtS), value, zero)?;
        match random.u8(..4) {
            0 => b.jump(first),
            1 => b.switch(value, &[(0, first), (1, second), (2, first)], third)?,
            _ => b.branch(is_negative, first, second)?,
        };
    }
    b.start(end)?;
    let results: Vec<Formula> = cells.iter().map(|&cell| b.read(cell)).collect();
    b.ret(&results)?;
    Ok(b.finish()?.0)
}

fn formula(b: &mut Builder, random: &mut Rng, cells: &[Cell], depth: u32) -> Result<Formula> {
    use BinaryOp::*;
    match random.u32(..3 + 2 * depth) {
        0 => b.int(TYPE, random.i128(-1..3)),
        1 | 2 => Ok(b.read(cells[random.usize(..cells.len())])),
        _ => {
            let (left, right) =
                (formula(b, random, cells, depth - 1)?, formula(b, random, cells, depth - 1)?);
            b.binary(random.choice([Add, Sub, Mul, And, Or, Xor]).unwrap(), NoWrap::NONE, left, right)
        }
    }
}

/// Sends two edges through one block that parts them again. The paths stay, but dominance does not.
fn cross_edges(draft: &mut Draft, random: &mut Rng) {
    let edges =
        draft.blocks.indices().flat_map(|block| (0..draft.edges(block).len()).map(move |at| (block, at)));
    let chosen = random.choose_multiple(edges, 2);
    let crossing = draft.new_block();
    draft.add_params(crossing, [Type::BOOL]);
    let mut onward: Vec<Edge> = Vec::new();
    for ((block, position), is_first) in chosen.into_iter().zip([1, 0]) {
        let is_first = draft.int(Type::BOOL, is_first);
        let edge = draft.edge(crossing, &[is_first]);
        onward.push(std::mem::replace(&mut draft.edges_mut(block)[position], edge));
    }
    let is_first = draft.block_params(crossing)[0];
    draft.set_exit(crossing, Op::Branch, &[is_first], onward);
}
