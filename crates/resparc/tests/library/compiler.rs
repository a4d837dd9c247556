//! What an edit recompiles, and that the result always equals a new compiler's.

use std::collections::BTreeMap;

use resparc::BinaryOp::{Add, Mul};
use resparc::{Compiler, Data, Function, Operators, Options, Result, Symbol, Visibility};

use crate::{I64, compiler, function, on_words};

const NOTHING: [&str; 0] = [];

/// `name(x) = callee(x * factor) + x`, from this place in a client's source.
fn scaled(name: &str, callee: &str, factor: i64, at: usize) -> Function {
    function(&Symbol::function(name, on_words(&["x"])), |b| {
        b.locate(at..at + 1);
        let (x, product) = (b.params()[0], b.new_cell(I64));
        b.name_cell(product, "product")?;
        let value = b.binary(Mul, x, factor)?;
        b.locate(at + 2..at + 3);
        b.assign(product, value)?;
        let result = b.call(&Symbol::function(callee, on_words(&["x"])), [product])?[0];
        let sum = b.binary(Add, result, x)?;
        b.ret([sum])
    })
}

#[test]
fn a_built_function_is_compiled_again_only_if_its_code_would_change() -> Result<()> {
    let mut compiler = compiler();
    compiler.define("unit", scaled("f", "g", 3, 0))?;
    compiler.define("unit", scaled("g", "h", 5, 10))?;
    assert_eq!(compiler.recompiled("unit")?, ["f", "g"]);
    assert_eq!(compiler.recompiled("unit")?, NOTHING);

    compiler.define("unit", scaled("f", "other", 3, 50))?;
    compiler.define("unit", Data::new(&Symbol::data("h")).zeros(8))?;
    assert_eq!(compiler.recompiled("unit")?, NOTHING);
    assert!(compiler.assembly("unit")?.contains("other"));

    compiler.define("unit", scaled("g", "h", 7, 10))?;
    compiler.object("unit")?;
    assert_eq!(compiler.recompiled("unit")?, ["g"]);

    assert!(compiler.undefine("unit", "f") && !compiler.undefine("unit", "f"));
    assert!(!compiler.assembly("unit")?.contains("other"));
    assert!(compiler.remove("unit") && compiler.object("unit").is_err());
    Ok(())
}

#[test]
fn any_history_of_definitions_gives_a_new_compilers_object() -> Result<()> {
    let (mut random, mut warm, mut current) = (fastrand::Rng::with_seed(4), compiler(), BTreeMap::new());
    let names = ["a", "b", "c", "d", "e"];
    for _ in 0..60 {
        let [name, callee] = [(); 2].map(|()| names[random.usize(..names.len())]);
        if random.u8(..4) == 0 && current.len() > 1 {
            assert_eq!(warm.undefine("unit", name), current.remove(name).is_some());
        } else {
            current.insert(name, scaled(name, callee, random.i64(3..7), 0));
            warm.define("unit", current[name].clone())?;
        }
        let mut cold = compiler();
        current.values().rev().try_for_each(|function| cold.define("unit", function.clone()))?;
        assert_eq!(warm.object("unit")?, cold.object("unit")?);
    }
    Ok(())
}

#[test]
fn the_allocation_of_a_built_function_has_the_clients_names_and_spans() -> Result<()> {
    let mut compiler = compiler();
    compiler.define("unit", scaled("f", "g", 1000, 10))?;
    let allocation = compiler.allocation("unit", "f")?;
    let values = allocation
        .values()
        .iter()
        .map(|value| (value.name(), value.span(), value.registers().collect::<Vec<_>>()));
    assert_eq!(
        values.collect::<Vec<_>>(),
        [("x", Some(10..11), vec!["%i0"]), ("product", Some(12..13), vec!["%o0"])]
    );
    assert!(
        allocation.values()[0].explanation().contains("across 1 call: g")
            && !allocation.values()[0].is_spilled()
    );
    assert_eq!((allocation.is_leaf(), allocation.frame_bytes(), allocation.spill_count()), (false, 176, 0));
    assert_eq!(allocation.instruction_count(), 5);
    Ok(())
}

#[test]
fn text_is_edited_and_diagnosed_in_place() -> Result<()> {
    let ir = "define i64 @f(i64 %a) {\n  %r = add i64 %a, 11\n  ret i64 %r\n}\ndefine i64 @g() {\n  ret i64 22\n}\n";
    let rtl = "export fn f(a: i64) -> i64 {\n  return a + 11\n}\nexport fn g() -> i64 {\n  return 22\n}\n";
    for (unit, text, parameter) in [("unit.ll", ir, "%a"), ("unit.rtl", rtl, "a")] {
        let (mut warm, at) = (compiler(), text.find("22").unwrap());
        warm.set_text(unit, text)?;
        assert_eq!(warm.recompiled(unit)?, ["f", "g"]);

        warm.edit(unit, at..at + 2, "oh")?;
        assert_eq!(
            warm.diagnostics(unit).iter().map(|each| each.span()).collect::<Vec<_>>(),
            [Some(at..at + 2)]
        );
        assert_eq!(warm.recompiled(unit)?, NOTHING);
        let allocation = warm.allocation(unit, "f")?;
        let value = &allocation.values()[0];
        assert_eq!(
            (value.name(), &text[value.span().unwrap()], &*value.to_string()),
            (parameter, parameter, "%o0")
        );

        warm.edit(unit, at..at + 2, "333")?;
        warm.edit(unit, 0..0, "\n\n")?;
        assert_eq!(warm.recompiled(unit)?, ["g"]);
        let mut cold = compiler();
        cold.set_text(unit, warm.text(unit)?)?;
        assert_eq!(warm.object(unit)?, cold.object(unit)?);
        assert!(warm.assembly(unit)?.contains("333"));
    }
    Ok(())
}

#[test]
fn values_can_go_to_other_threads() {
    fn moved<T: Send + 'static>(value: T) -> T {
        std::thread::spawn(|| value).join().unwrap()
    }
    let (mut compiler, function, _): (Compiler, _, _) =
        moved((compiler(), scaled("f", "g", 3, 0), Operators::new()));
    compiler.define("unit", function).unwrap();
    assert_eq!(compiler.recompiled("unit").unwrap(), ["f"]);
}

#[test]
fn warnings_follow_edits_and_only_errors_stop_an_object() {
    let mut compiler = resparc::Compiler::new(resparc::Options::new()).unwrap();
    let text = "declare void @old() \"dontcall-warn\"=\"gone\"\ndefine void @f() {\n  call void @old()\n  ret void\n}\n";
    compiler.set_text("a.ll", text).unwrap();
    let [warning] = &compiler.warnings("a.ll")[..] else { panic!("one warning is expected") };
    assert_eq!(&text[warning.span().unwrap()], "call void @old()");
    assert!(warning.message().ends_with("gone") && compiler.object("a.ll").is_ok());

    compiler.set_text("a.ll", text.replace("-warn", "-error")).unwrap();
    assert_eq!((compiler.warnings("a.ll").len(), compiler.diagnostics("a.ll").len()), (0, 1));
}

#[test]
fn the_optimiser_inlines_among_built_functions_and_follows_their_edits() -> Result<()> {
    let new = || {
        Compiler::new(Options::new().optimize(true).features("+popc").position_independent(true).verify(true))
    };
    let times = |factor: i64| {
        function(&Symbol::function("g", on_words(&["x"])).visibility(Visibility::Hidden), |b| {
            let product = b.binary(Mul, b.params()[0], factor)?;
            b.ret([product])
        })
    };
    let (mut edited, mut fresh) = (new()?, new()?);
    edited.define("unit", scaled("f", "g", 3, 0))?;
    edited.define("unit", scaled("other", "labs", 9, 0))?;
    assert!(edited.assembly("unit")?.contains("call g"));
    edited.define("unit", times(5))?;
    assert!(!edited.assembly("unit")?.contains("call g"));
    edited.recompiled("unit")?;
    edited.define("unit", times(7))?;
    assert_eq!(edited.recompiled("unit")?, ["f", "g"]);

    for function in [times(7), scaled("other", "labs", 9, 0), scaled("f", "g", 3, 0)] {
        fresh.define("unit", function)?;
    }
    assert_eq!(edited.object("unit")?, fresh.object("unit")?);
    let printed = crate::run(&mut edited, |b| {
        let result = b.call(&Symbol::function("f", on_words(&["x"])), [2])?[0];
        crate::print(b, result)
    });
    assert_eq!(printed, "44");
    Ok(())
}
