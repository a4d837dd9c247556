//! What only this builder decides. The library's tests run the rest.

use expect_test::{Expect, expect};

use super::*;
use crate::print::{self, Names};
use crate::{Access, BinaryOp, NoWrap, Os, Param};

const PLATFORM: Platform = Platform { word_bits: 64, os: Os::Linux };

fn prototype() -> Prototype {
    let param = Param::plain(Type::I64);
    let parameter = |name: &str| Parameter { name: name.into(), kind: ParameterKind::Argument, param };
    Prototype { params: vec![parameter("a"), parameter("b")], results: vec![param], variadic: false }
}

fn builder() -> (Builder, Formula) {
    let mut b = Builder::new(PLATFORM, &prototype()).unwrap();
    let first = b.read(b.params()[0]);
    (b, first)
}

#[track_caller]
fn check(b: Builder, expected: Expect) {
    let (function, _) = b.finish().unwrap();
    crate::verify(&function, PLATFORM).unwrap();
    expected.assert_eq(&print::function(&function, &Names::default()));
}

#[test]
fn a_shared_part_is_evaluated_once_and_overtakes_nothing_observable() -> Result {
    let (mut b, address) = builder();
    let volatile = Access { volatile: true, ..Access::default() };
    let (first, second) = (b.load(Type::I64, address, volatile)?, b.load(Type::I64, address, volatile)?);
    let square = b.binary(BinaryOp::Mul, NoWrap::NONE, second, second)?;
    let difference = b.binary(BinaryOp::Sub, NoWrap::NONE, first, square)?;
    b.ret(&[difference])?;
    check(
        b,
        expect![[r#"
        fn function(c0: i64, c1: i64) -> i64 {
            v6: i64 := mem.i64[c0; align 1, volatile]
            v7: i64 := mem.i64[c0; align 1, volatile]
            return v6 - v7 * v7
        }
    "#]],
    );
    Ok(())
}

#[test]
fn a_deep_formula_needs_no_deep_stack() -> Result {
    let (mut b, leaf) = builder();
    let deep = (0..100_000).try_fold(leaf, |left, _| b.binary(BinaryOp::Add, NoWrap::NONE, left, leaf))?;
    b.ret(&[deep])?;
    let (function, _) = b.finish()?;
    let text = print::function(&crate::ssa::from_cells(function, Type::I64).unwrap(), &Names::default());
    assert_eq!(text.lines().map(|line| line.matches('+').count()).max(), Some(64));
    assert_eq!(text.matches('+').count(), 100_000);
    Ok(())
}

#[test]
fn an_error_points_at_its_operand() {
    let (mut b, word) = builder();
    let (flag, cell, block, prototype) =
        (b.bool(true), Place::Cell(b.params()[1]), b.new_block(), prototype());
    let swapped = [Argument { name: Some("b"), value: flag }, word.into()];
    let errors = [
        b.binary(BinaryOp::Add, NoWrap::NONE, word, flag).err(),
        b.select(flag, word, flag).err(),
        b.parallel(&[(cell, word), (Place::Memory(flag, Access::default()), word)]).err(),
        b.call(CallSite::new(word, &prototype, &swapped, &[])).err(),
        b.switch(flag, &[(0, block), (2, block)], block).err(),
        b.asm("", &[AsmArgument::Memory { address: word }, AsmArgument::Label(block)], &[], false).err(),
    ];
    assert_eq!(errors.map(|error| error.unwrap().operand.unwrap()), [1, 2, 3, 0, 2, 1]);
}
