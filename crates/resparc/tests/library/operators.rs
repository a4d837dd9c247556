//! Client operators, and the kinds of parameter.

use resparc::BinaryOp::{Or, Shl, ShrU, Sub};
use resparc::{Argument, Builder, Operators, Result, Signature, Symbol, Type};

use crate::{I64, assembly, builder, compiler, on_words, print, run};

fn operators() -> Result<Operators> {
    let mut operators = Operators::new();
    operators.declare("rotate", &Signature::new().param("x", I64).immediate("by", I64).result(I64))?;
    operators.bind_expansion("rotate", |b, _, arguments| {
        let rest = b.binary(Sub, 64, arguments[1])?;
        let (high, low) = (b.binary(Shl, arguments[0], arguments[1])?, b.binary(ShrU, arguments[0], rest)?);
        Ok(vec![b.binary(Or, high, low)?])
    })?;
    let kinds = [Signature::param, Signature::immediate, Signature::operand];
    for (name, kind) in ["of_cell", "of_immediate", "of_operand"].into_iter().zip(kinds) {
        operators.declare(name, &kind(Signature::new(), "x", I64).result(I64))?;
        operators.bind_instruction(name, "popc")?;
    }
    operators.declare("from", &on_words(&["a", "b"]))?;
    operators.bind_instruction("from", "sub $1, $0, $2")?;
    operators.declare("root", &Signature::new().param("x", Type::F64).result(Type::F64))?;
    operators.bind_instruction("root", "fsqrtd")?;
    operators.declare("magnitude", &on_words(&["x"]))?;
    operators.bind_routine("magnitude", "labs")?;
    Ok(operators)
}

#[test]
fn each_binding_computes() -> Result<()> {
    let operators = operators()?;
    let uses: [(&str, Vec<Argument>); 6] = [
        ("rotate", vec![Argument::named("by", 4), (0xf_u64 << 60 | 1).into()]),
        ("of_immediate", vec![7.into()]),
        ("of_operand", vec![0xffff_0000_u32.into()]),
        ("from", vec![1.into(), 10.into()]),
        ("root", vec![6.25.into()]),
        ("magnitude", vec![(-8).into()]),
    ];
    let output = run(&mut compiler(), |b| {
        uses.into_iter().try_for_each(|(name, arguments)| {
            b.apply(&operators, name, arguments).and_then(|results| print(b, results[0]))
        })
    });
    assert_eq!(output, "31 3 16 9 2.5 8");
    Ok(())
}

#[test]
fn a_parameters_kind_decides_whether_a_constant_stays_one() -> Result<()> {
    let operators = operators()?;
    let is_immediate = |name| {
        let text = assembly(|b| b.apply(&operators, name, [5]).and_then(|results| b.ret(results)));
        text.replace('\t', " ").contains("popc 5,")
    };
    assert_eq!(["of_cell", "of_immediate", "of_operand"].map(is_immediate), [false, true, true]);

    let symbol = Symbol::function("f", Signature::new().immediate("n", I64));
    let mut b = builder(&symbol);
    let cell = b.params()[0];
    assert!(b.apply(&operators, "of_operand", [cell]).is_ok() && b.call(&symbol, [1]).is_ok());
    let refused = b.apply(&operators, "of_immediate", [cell]).unwrap_err();
    assert_eq!(refused.to_string(), "in `f`: `x` is an immediate, so it must be a constant");
    assert!(b.call(&symbol, [cell]).is_err());
    Ok(())
}

#[test]
fn operators_are_listed_and_cleared_and_must_be_bound() -> Result<()> {
    let (mut operators, mut b) = (Operators::new(), builder(&Symbol::function("f", Signature::new())));
    let refusal =
        |b: &mut Builder, operators: &Operators, name| b.apply(operators, name, [1]).unwrap_err().to_string();
    for name in ["unbound", "endless", "mute"] {
        operators.declare(name, &on_words(&["x"]))?;
    }
    operators
        .bind_expansion("endless", |b, operators, arguments| b.apply(operators, "endless", [arguments[0]]))?;
    operators.bind_expansion("mute", |_, _, _| Ok(Vec::new()))?;
    assert!(operators.names().eq(["unbound", "endless", "mute"]));
    assert!(
        operators.declare("mute", &Signature::new()).is_err()
            && operators.bind_routine("other", "f").is_err()
    );
    assert_eq!(
        ["unbound", "endless", "mute"].map(|name| refusal(&mut b, &operators, name)),
        [
            "in `f`: the operator `unbound` is not bound to an expansion, an instruction or a routine",
            "in `f`: expansions nest more than 64 deep at `endless`",
            "in `f`: in the expansion of `mute`: expected 1 result, found 0",
        ]
    );
    operators.clear();
    assert_eq!(operators.names().count(), 0);
    assert_eq!(refusal(&mut b, &operators, "mute"), "in `f`: no operator named `mute` is declared");
    Ok(())
}

#[test]
fn a_pure_operator_is_removed_shared_and_hoisted() {
    for (is_pure, expected) in [(false, [0, 3, 0, 3]), (true, [1, 0, 1, 0])] {
        let mut operators = resparc::Operators::new();
        for name in ["and_not", "routine"] {
            operators.declare(name, &crate::on_words(&["a", "b"])).unwrap();
            is_pure.then(|| operators.set_pure(name).unwrap());
        }
        operators.bind_instruction("and_not", "andn").unwrap();
        operators.bind_routine("routine", "slow").unwrap();
        let text = crate::assembly(|b| {
            let (a, total, again) = (b.params()[0], b.params()[1], b.new_block());
            b.start(again)?;
            b.annotate(again, resparc::Annotation::BlockNames(&["again"]))?;
            for name in ["and_not", "routine"] {
                b.apply(&operators, name, [a, total])?;
                for op in [resparc::BinaryOp::Add, resparc::BinaryOp::Mul] {
                    let next = b.binary(resparc::BinaryOp::Add, a, 1)?;
                    let result = b.apply(&operators, name, [next.into(), resparc::Operand::from(a)])?[0];
                    b.binary(op, total, result).and_then(|new| b.assign(total, new))?;
                }
            }
            b.compare(resparc::Condition::LtS, total, 1000).and_then(|goes_on| b.jump_if(goes_on, again))?;
            b.ret([total])
        });
        let (before, within) = text.split_once("again").unwrap();
        let counts =
            ["andn", "call slow"].map(|word| [before, within].map(|part| part.matches(word).count()));
        assert_eq!(counts.as_flattened(), expected, "{text}");
    }
}
