//! Clones, the client's own data, and liveness.

use resparc::BinaryOp::{Add, Mul, Sub};
use resparc::{
    Annotation, ArrivalKind, Builder, Call, Cell, CellSet, Clause, Condition, Operand, Result, Signature,
    Subject, Symbol,
};

use crate::{I64, assembly, builder, compiler, on_words, print, run};

#[derive(Debug, PartialEq)]
struct Shape(&'static str);

fn f() -> Builder {
    builder(&Symbol::function("f", on_words(&["a", "b"])))
}

fn collect(b: &mut Builder) -> Result<resparc::Statement> {
    b.call(&Symbol::function("collect", Signature::new()), Operand::NONE)?;
    b.annotate(Subject::Last, Annotation::GcSafepoint("collect"))?;
    Ok(b.last().unwrap())
}

#[test]
fn a_clone_starts_with_a_copy_of_the_properties_and_then_has_its_own() -> Result<()> {
    let mut b = f();
    let original = b.params()[0];
    b.attach(original, Shape("number"))?;
    let clone = b.clone_cell(original)?;
    assert_eq!(b.properties(clone)?.get(), Some(&Shape("number")));
    b.attach(clone, Shape("list"))?;
    b.name_cell(clone, "xs")?;
    b.annotate(clone, Annotation::MarkReg("pointer"))?;
    let (own, other) = (b.properties(original)?, b.properties(clone)?);
    assert_eq!((own.name(), own.mark(), own.get()), (Some("a"), None, Some(&Shape("number"))));
    assert_eq!(
        (other.name(), other.mark(), other.get()),
        (Some("xs"), Some("pointer"), Some(&Shape("list")))
    );
    assert!(b.parallel([(original, 1), (clone, 2)]).is_err());
    Ok(())
}

#[test]
fn one_storage_is_a_root_only_while_it_holds_the_marked_identitys_value() -> Result<()> {
    let mut b = f();
    let (number, pointer) = (b.params()[0], b.clone_cell(b.params()[0])?);
    b.annotate(pointer, Annotation::MarkReg("pointer"))?;
    let first = collect(&mut b)?;
    let object = b.call(&Symbol::function("allocate", on_words(&["size"])), [number])?[0];
    b.assign(pointer, object)?;
    let second = collect(&mut b)?;
    b.ret([number])?;
    let liveness = b.finish()?.liveness()?;
    assert_eq!(
        [liveness.roots(first)?, liveness.roots(second)?],
        [CellSet::new(), CellSet::new().with(pointer)].map(Some)
    );
    Ok(())
}

/// Random assignments and reads through three identities, in branches and loops, against the same through one.
#[test]
fn clones_compute_what_one_cell_would() {
    fn statements(b: &mut Builder, random: &mut fastrand::Rng, cells: [Cell; 3], depth: u32) -> Result<()> {
        for _ in 0..3 {
            let (to, from, number) = (cells[random.usize(..3)], cells[random.usize(..3)], random.i64(1..50));
            match random.u32(..if depth == 0 { 3 } else { 5 }) {
                0 => b.assign(to, number)?,
                1 => b.binary(Add, from, number).and_then(|sum| b.assign(to, sum))?,
                2 => print(b, from)?,
                3 => {
                    let (holds, mut other) = (b.compare(Condition::LtS, from, number)?, random.fork());
                    b.if_else(
                        holds,
                        |b| statements(b, random, cells, depth - 1),
                        |b| statements(b, &mut other, cells, depth - 1),
                    )?
                }
                _ => {
                    let (turns, again) = (b.new_cell(I64), b.new_block());
                    b.assign(turns, 2)?;
                    b.start(again)?;
                    statements(b, random, cells, depth - 1)?;
                    b.binary(Sub, turns, 1).and_then(|less| b.assign(turns, less))?;
                    b.compare(Condition::Ne, turns, 0).and_then(|goes_on| b.jump_if(goes_on, again))?;
                }
            }
        }
        Ok(())
    }
    let output = |is_cloned: bool| {
        run(&mut compiler(), |b| {
            for seed in 0..24 {
                let cell = if seed == 0 { b.new_dedicated(I64) } else { b.new_cell(I64) };
                let cells =
                    if is_cloned { [cell, b.clone_cell(cell)?, b.clone_cell(cell)?] } else { [cell; 3] };
                b.annotate(cells[1], Annotation::MarkReg("marked"))?;
                b.assign(cells[2], 0)?;
                statements(b, &mut fastrand::Rng::with_seed(seed), cells, 3)?;
                print(b, cell)?;
            }
            Ok(())
        })
    };
    assert_eq!(output(true), output(false));
}

/// More values than registers live across a call, and each is a copy of a cell that has a mark and data.
fn crowded(b: &mut Builder) -> Result<Vec<Cell>> {
    let mut copies = Vec::new();
    for factor in 3..23 {
        let (product, model) = (b.binary(Mul, b.params()[0], factor)?, b.new_cell(I64));
        b.annotate(model, Annotation::MarkReg("boxed"))?;
        b.attach(model, Shape("tree"))?;
        b.assign(model, product)?;
        b.call(&Symbol::function("keep", on_words(&["x"])), [model])?;
        copies.push(b.hold(model)?);
    }
    let results = b.call(&Symbol::function("g", on_words(&[]).variadic()), copies.clone())?;
    b.ret(results).and(Ok(copies))
}

#[test]
fn marks_and_data_reach_every_copy_spill_and_reload() -> Result<()> {
    let (mut compiler, mut b) = (compiler(), f());
    let copies = crowded(&mut b)?;
    compiler.define("unit", b.finish()?)?;
    let allocation = compiler.allocation("unit", "f")?;
    let arrivals = || allocation.arrivals().iter().filter(|arrival| copies.contains(&arrival.cell()));
    for properties in arrivals().map(|arrival| allocation.properties(arrival.cell())) {
        assert_eq!((properties.mark(), properties.get()), (Some("boxed"), Some(&Shape("tree"))));
    }
    let count = |kind| arrivals().filter(|arrival| arrival.kind() == kind).count();
    assert_eq!(count(ArrivalKind::Definition), copies.len());
    assert!([ArrivalKind::Copy, ArrivalKind::Spill, ArrivalKind::Reload].iter().all(|&kind| count(kind) > 0));
    for spill in arrivals().filter(|arrival| arrival.kind() == ArrivalKind::Spill) {
        let stores = |text: String| text.starts_with("stx") && text.ends_with(spill.place());
        assert!(
            allocation.instructions().iter().any(|instruction| stores(instruction.to_string())),
            "{spill:?}"
        );
    }
    Ok(())
}

#[test]
fn the_clients_printer_describes_each_place() {
    let text = assembly(|b| {
        b.print_cellinfo(|_, list| Some(format!("{} {}", list.mark()?, list.get::<Shape>()?.0)))?;
        crowded(b).map(drop)
    });
    let places: Vec<_> = text.lines().filter(|line| line.ends_with(": boxed tree")).collect();
    assert!(
        places.len() > 20 && places.iter().any(|line| line.contains("[%")) && !text.contains(": boxed\n"),
        "{text}"
    );
}

#[test]
fn data_on_blocks_and_statements_comes_back_and_compiles_nothing() -> Result<()> {
    let mut compiler = compiler();
    for (node, expected) in [(1, &["f"][..]), (2, &[])] {
        let mut b = f();
        let (body, product, result) =
            (b.new_block(), b.binary(Mul, b.params()[0], b.params()[1])?, b.new_cell(I64));
        b.start(body)?;
        b.name_cell(result, "result")?;
        b.assign(result, product)?;
        b.attach(Subject::Last, node)?;
        b.attach(body, Shape("body"))?;
        b.ret([result])?;
        compiler.define("unit", b.finish()?)?;
        assert_eq!(compiler.recompiled("unit")?, expected);

        let allocation = compiler.allocation("unit", "f")?;
        let multiply =
            allocation.instructions().iter().find(|it| it.to_string().starts_with("mulx")).unwrap();
        assert_eq!(allocation.properties(multiply.statement().unwrap()).get(), Some(&node));
        assert_eq!(allocation.properties(multiply.block().unwrap()).get(), Some(&Shape("body")));
        let placement = &allocation.values()[2];
        assert_eq!((placement.cell(), placement.statement()), (Some(result), multiply.statement()));
    }
    Ok(())
}

#[test]
fn liveness_and_roots_are_cell_sets() -> Result<()> {
    let mut b = f();
    let (pointer, count, entry) = (b.params()[0], b.params()[1], b.current_block().unwrap());
    let (copy, handler) = (b.new_cell(I64), b.new_block());
    b.annotate(pointer, Annotation::MarkReg("pointer"))?;
    b.assign(copy, pointer)?;
    let copying = b.last().unwrap();
    b.set_personality(&Symbol::function("personality", Signature::new()))?;
    let landing = b.new_landing([Clause::CatchAll])?;
    b.call_with(Call::new(&Symbol::function("g", on_words(&["n"])), [count]).unwind(handler, landing))?;
    b.annotate(Subject::Last, Annotation::GcSafepoint("g"))?;
    let call = b.last().unwrap();
    b.jump(entry)?;
    b.start(handler)?;
    b.ret([copy])?;

    let (liveness, set) =
        (b.finish()?.liveness()?, |cells: &[Cell]| CellSet::from_iter(cells.iter().copied()));
    assert_eq!(
        [liveness.live_in(entry)?, liveness.live_in(handler)?],
        [set(&[pointer, count]), set(&[copy])]
    );
    assert_eq!(
        vec![liveness.live_after(copying)?, liveness.live_after(call)?, liveness.live_out(entry)?],
        vec![set(&[pointer, count, copy]); 3]
    );
    assert_eq!([liveness.roots(call)?, liveness.roots(copying)?], [Some(set(&[pointer, copy])), None]);
    assert!(liveness.live_in(f().new_block()).is_err());
    Ok(())
}
