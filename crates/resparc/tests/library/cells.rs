//! Each thing that is offered for cells.

use expect_test::expect;
use resparc::BinaryOp::{Add, FAdd, Mul, Sub};
use resparc::{
    Annotation, Cell, CellKind, CellSet, Compiler, Condition, Memory, Operand, Options, Result, Symbol, Type,
};

use crate::{I64, assembly, builder, compiler, function, on_words, print, run};

fn of_one_word() -> resparc::Builder {
    builder(&Symbol::function("f", on_words(&["a"])))
}

#[test]
fn kinds_have_descriptions_and_ranges_below_every_pseudo() {
    let row =
        |kind: &CellKind| format!("{}: {:?}, ids {:?}\n", kind.description(), kind.encodings(), kind.ids());
    expect![[r#"
        integer register: 0..32, ids 0..32
        float register: 0..64, ids 32..96
        integer condition code: 0..2, ids 96..98
        float condition code: 0..4, ids 98..102
        special register: 0..32, ids 102..134
        memory region: 0..0, ids 134..134
        control dependence: 0..0, ids 134..134
    "#]]
    .assert_eq(&CellKind::ALL.iter().map(row).collect::<String>());
    let pseudo = of_one_word().params()[0];
    assert_eq!((pseudo.id(), pseudo.number()), (Cell::FIRST_PSEUDO_ID, None));
    assert!(CellKind::ALL.iter().all(|kind| kind.ids().end <= pseudo.id()));
}

#[test]
fn a_physical_cell_is_the_same_by_number_by_id_and_in_a_run() -> Result<()> {
    for &kind in CellKind::ALL {
        let run = Cell::run(kind, kind.encodings(), 1)?;
        for (number, id) in kind.encodings().zip(kind.ids()) {
            let cell = Cell::physical(kind, number)?;
            assert_eq!((cell.kind(), cell.number(), cell.id()), (kind, Some(number), id));
            assert_eq!([Cell::from_id(id)?, run[number as usize]], [cell; 2]);
        }
        assert!(Cell::physical(kind, kind.encodings().end).is_err());
        assert!(Cell::run(kind, 0..kind.encodings().end + 1, 1).is_err());
    }
    assert_eq!([Cell::int(9)?, Cell::float(9)?], [Cell::from_id(9)?, Cell::from_id(41)?]);
    assert_eq!(format!("{:?}", Cell::run(CellKind::Int, 6..32, 8)?), "[%g6, %sp, %l6, %fp]");
    let state = [96, 97, 101, 102, 106, 119].map(|id| Cell::from_id(id).unwrap());
    assert_eq!(format!("{state:?}"), "[%icc, %xcc, %fcc3, %y, %tick, %asr17]");
    assert_eq!(Cell::float(64).unwrap_err().to_string(), "there is no physical float register 64");
    assert!(Cell::from_id(Cell::FIRST_PSEUDO_ID).is_err() && Cell::run(CellKind::Int, 0..4, 0).is_err());
    Ok(())
}

#[test]
fn physical_and_pinned_cells_are_their_registers() {
    let output = run(&mut compiler(), |b| {
        let (l3, f4, seen) = (Cell::int(19)?, Cell::float(4)?, b.new_cell(I64));
        b.assign(l3, 40)?;
        b.asm("add %l3, 2, $0", Operand::NONE, [seen], &CellSet::new())?;
        print(b, seen)?;
        b.assign(f4, 1.25)?;
        b.asm("faddd %f4, %f4, %f4", Operand::NONE, [], &CellSet::new())?;
        print(b, f4)?;
        let narrow = b.new_pinned(Type::I8, Cell::int(20)?)?;
        b.assign(narrow, 7)?;
        b.asm("and %l4, 255, $0", Operand::NONE, [seen], &CellSet::new())?;
        print(b, seen)?;
        let (y, xcc) = (Cell::physical(CellKind::Special, 0)?, Cell::physical(CellKind::IntFlags, 1)?);
        b.assign(y, 99)?;
        b.asm("rd %y, $0", Operand::NONE, [seen], &CellSet::new())?;
        let flags = b.set_flags(l3, seen)?;
        b.assign(xcc, flags)?;
        let is_less = b.read_flags(Condition::LtS, xcc)?;
        let chosen = b.select(is_less, seen, 0)?;
        print(b, chosen)
    });
    assert_eq!(output, "42 2.5 7 99");
}

#[test]
fn a_dedicated_cell_is_never_spilled_or_shared() -> Result<()> {
    let register_uses = |is_dedicated| {
        let text = assembly(|b| {
            let [address, seed] = [b.params()[0], b.params()[1]];
            let kept = if is_dedicated { b.new_dedicated(I64) } else { b.new_cell(I64) };
            let start = b.binary(Add, seed, 1234)?;
            b.assign(kept, start)?;
            let load = b.load(Memory::new(I64, address).volatile())?;
            let crowd = (0..40).map(|_| b.hold(load)).collect::<Result<Vec<_>>>()?;
            crowd.into_iter().try_for_each(|cell| b.assign(Memory::new(I64, address).volatile(), cell))?;
            b.ret([kept])
        });
        text.lines()
            .filter(|line| line.contains("%l7"))
            .map(|line| line.trim().to_owned())
            .collect::<Vec<_>>()
    };
    let touches_memory = |lines: &[String]| lines.iter().any(|line| line.contains('['));
    let dedicated = register_uses(true);
    assert!(dedicated.len() == 2 && !touches_memory(&dedicated), "{dedicated:?}");
    assert!(touches_memory(&register_uses(false)));
    Ok(())
}

#[test]
fn pseudos_are_counted_by_kind_and_by_function_until_a_reset() -> Result<()> {
    let counts =
        |b: &resparc::Builder| CellKind::ALL.iter().map(|&kind| b.cell_count(kind)).collect::<Vec<_>>();
    let mut b = of_one_word();
    let next = b.next_cell_id();
    let cells = [
        b.new_cell(Type::I8),
        b.new_dedicated(Type::F32),
        b.new_cell(I64.flags()?),
        b.new_cell(Type::F64.flags()?),
        b.new_region()?,
        b.new_control(),
    ];
    b.assign(Cell::int(16)?, 1)?;
    assert!(cells.iter().map(|cell| cell.id()).eq(next..b.next_cell_id()));
    assert_eq!(counts(&b), [2, 1, 1, 1, 0, 1, 1]);
    assert_eq!(counts(&of_one_word()), [1, 0, 0, 0, 0, 0, 0]);

    b.reset();
    assert_eq!((counts(&b), b.next_cell_id()), (vec![1, 0, 0, 0, 0, 0, 0], next));
    let again = b.new_cell(Type::I8);
    assert!(again.id() == cells[0].id() && b.assign(again, 1).is_ok() && b.assign(cells[0], 1).is_err());
    Ok(())
}

#[test]
fn a_new_variable_has_the_properties_and_a_clone_has_the_storage() {
    let output = run(&mut compiler(), |b| {
        for original in [b.new_cell(I64), Cell::int(18)?] {
            let (count, next) = (b.cell_count(CellKind::Int), b.next_cell_id());
            let (variable, clone) = (b.new_variable(original)?, b.clone_cell(original)?);
            assert_eq!(
                [variable, clone].map(|cell| (cell.kind(), cell.id())),
                [next, next + 1].map(|id| (CellKind::Int, id))
            );
            assert_eq!(b.cell_count(CellKind::Int), count);
            b.assign(original, 1)?;
            b.assign(variable, 2)?;
            b.assign(clone, 3)?;
            [original, variable, clone].into_iter().try_for_each(|cell| print(b, cell))?;
        }
        Ok(())
    });
    assert_eq!(output, "3 2 3 3 2 3");

    let text = assembly(|b| {
        b.annotate(resparc::Subject::Function, Annotation::PrintCellInfo)?;
        let model = b.new_cell(I64);
        b.annotate(model, Annotation::MarkReg("boxed"))?;
        let variable = b.new_variable(model)?;
        let product = b.binary(Mul, b.params()[0], b.params()[1])?;
        b.assign(variable, product)?;
        b.ret([variable])
    });
    assert!(text.contains("boxed"), "{text}");
}

#[test]
fn memory_in_different_regions_does_not_alias() {
    let loads = |other: fn(&mut resparc::Builder, Cell) -> Result<Cell>| {
        let text = assembly(|b| {
            let region = b.new_region()?;
            let read = b.load(Memory::new(I64, b.params()[0]).region(region))?;
            let (before, other) = (b.hold(read)?, other(b, region)?);
            b.assign(Memory::new(I64, b.params()[1]).region(other), 0)?;
            let product = b.binary(Mul, before, read)?;
            b.ret([product])
        });
        text.matches("ldx").count()
    };
    assert_eq!([loads(|b, _| b.new_region()), loads(|b, region| b.new_variable(region))], [1, 1]);
    assert_eq!([loads(|_, region| Ok(region)), loads(|b, region| b.clone_cell(region))], [2, 2]);
    let mut b = of_one_word();
    assert_eq!((0..300).filter(|_| b.new_region().is_ok()).count(), 255);
}

#[test]
fn a_set_is_persistent_and_works_by_kind() -> Result<()> {
    let pseudo = of_one_word().params()[0];
    let empty = CellSet::new();
    let full = empty.with(Cell::float(2)?).with(pseudo).with(Cell::int(16)?).with(Cell::int(16)?);
    let fewer = full.without(Cell::int(16)?);
    let replaced = full.with_kind(CellKind::Int, Cell::run(CellKind::Int, 8..10, 1)?)?;
    assert_eq!(
        format!("{empty:?} {full:?} {fewer:?} {replaced:?}"),
        "{} {%l0, c256, %f2} {c256, %f2} {%o0, %o1, %f2}"
    );
    assert!(empty.is_empty() && full.len() == 3 && full.contains(pseudo) && !replaced.contains(pseudo));
    assert!(
        full.of_kind(CellKind::Int).eq([Cell::int(16)?, pseudo]) && full.of_kind(CellKind::Special).eq([])
    );
    assert_eq!(full, full.iter().collect());
    assert!(full.with_kind(CellKind::Float, [pseudo]).is_err());
    Ok(())
}

#[test]
fn the_machines_facts_hold_when_code_runs() -> Result<()> {
    let mut compiler = compiler();
    let machine = compiler.machine();
    let cells = [
        machine.zero(),
        machine.stack_pointer(),
        machine.frame_pointer(),
        machine.int_temporary(),
        machine.float_temporary(),
    ];
    assert_eq!(format!("{cells:?}"), "[%g0, %sp, %fp, %o7, %f30]");
    assert_eq!(cells.map(|cell| machine.fixed_value(cell)), [Some(0), None, None, None, None]);
    assert_eq!((machine.word(), machine.cell_bytes(), machine.stack_bias()), (I64, 8, 2047));
    let v8 = Compiler::new(Options::new().triple("sparc-unknown-linux-gnu"))?.machine();
    assert_eq!((v8.word(), v8.cell_bytes(), v8.stack_bias()), (Type::I32, 4, 0));

    // A leaf with every float register full, so both temporaries would otherwise hold something.
    let crowded = Symbol::function("crowded", resparc::Signature::new().param("p", I64).result(Type::F64));
    let body = function(&crowded, |b| {
        let load = b.load(Memory::new(Type::F64, b.params()[0]).volatile())?;
        let crowd = (0..32).map(|_| b.hold(load)).collect::<Result<Vec<_>>>()?;
        let template =
            format!("mov 0, {}\nfsubd {1}, {1}, {1}", machine.int_temporary(), machine.float_temporary());
        b.asm(&template, Operand::NONE, [], &CellSet::new())?;
        let zero = b.value(Type::F64, 0.0)?;
        let sum = crowd.into_iter().try_fold(zero, |sum, cell| b.binary(FAdd, sum, cell))?;
        b.ret([sum])
    });
    compiler.define("unit", body)?;
    let output = run(&mut compiler, |b| {
        print(b, machine.zero())?;
        let unbiased = b.binary(Add, machine.stack_pointer(), machine.stack_bias())?;
        let misalignment = b.binary(resparc::BinaryOp::And, unbiased, 15)?;
        print(b, misalignment)?;
        let frame = b.binary(Sub, machine.frame_pointer(), machine.stack_pointer())?;
        let has_save_area = b.compare(Condition::GeS, frame, 176)?;
        let has_save_area = b.convert(resparc::Conversion::ZeroExtend, has_save_area, I64)?;
        print(b, has_save_area)?;
        let slot = b.stack_slot(8, 8)?;
        b.assign(Memory::new(Type::F64, slot), 1.0)?;
        let sum = b.call(&crowded, [slot])?[0];
        print(b, sum)
    });
    assert_eq!(output, "0 0 1 32");
    Ok(())
}
