//! Values worked out from the definitions, and each way for a run to stop.

use super::{Interpreter, Lane, Stop, Value, float, integer};
use crate::builder::{self, Builder, Place, Prototype};
use crate::unit::Name;
use crate::{
    Access, Align, BinaryOp, Conversion, FloatCondition, NoWrap, Os, Platform, Region, SlotData, SlotRole,
    Type, UnaryOp,
};

fn on_bytes(op: BinaryOp, promises: NoWrap, left: i8, right: i8) -> Result<Option<i8>, Stop> {
    let result = integer::binary(op, promises, 8, &Lane::of(left as u8), &Lane::of(right as u8))?;
    Ok(result.bits().map(|bits| u8::try_from(bits).unwrap() as i8))
}

#[test]
fn bytes_give_what_rust_gives() {
    use BinaryOp::*;
    let bytes = || (i8::MIN..=i8::MAX).step_by(17).chain([-2, -1, 0, 1, 7, 8]);
    for (left, right) in bytes().flat_map(|left| bytes().map(move |right| (left, right))) {
        let result = |op| on_bytes(op, NoWrap::NONE, left, right);
        let trapping = |checked: Option<i8>| checked.map(Some).ok_or(Stop::Trap);
        assert_eq!(result(Mul), Ok(Some(left.wrapping_mul(right))));
        assert_eq!(result(MulHighS), Ok(Some(((i16::from(left) * i16::from(right)) >> 8) as i8)));
        assert_eq!(result(ShrS), Ok(left.checked_shr(right as u32)));
        assert_eq!(result(SubTrap), trapping(left.checked_sub(right)));
        assert_eq!(
            on_bytes(Add, NoWrap { signed: true, unsigned: false }, left, right),
            Ok(left.checked_add(right))
        );
        if right == 0 {
            assert_eq!(result(RemU), Err(Stop::Undefined("a division by zero")));
        } else {
            assert_eq!(result(DivS), Ok(left.checked_div(right)));
            assert_eq!(result(RemS), Ok(left.checked_rem(right)));
            assert_eq!(result(DivU), Ok(Some((left as u8 / right as u8) as i8)));
            assert_eq!(result(DivTrap), trapping(left.checked_div(right)));
        }
    }
}

#[test]
fn floor_division_gives_the_remainder_the_divisors_sign() {
    for (left, right, quotient, remainder) in [(7, 2, 3, 1), (-7, 2, -4, 1), (7, -2, -4, -1), (-7, -2, 3, -1)]
    {
        assert_eq!(on_bytes(BinaryOp::DivFloor, NoWrap::NONE, left, right), Ok(Some(quotient)));
        assert_eq!(on_bytes(BinaryOp::RemFloor, NoWrap::NONE, left, right), Ok(Some(remainder)));
    }
}

#[test]
fn floats_round_as_the_hosts_do() {
    let double = |value: f64| Lane::of(value.to_bits());
    for value in [2.0, 0.1, 5e-324, 1e-40, f64::MAX, -0.0, f64::INFINITY] {
        assert_eq!(float::unary(UnaryOp::FSqrt, 64, &double(value)), double(value.sqrt()));
        assert_eq!(float::resize(64, &double(value), 32), Lane::of((value as f32).to_bits()));
    }
    for whole in [0, -1, (1 << 53) + 1, (1 << 100) + (1 << 47) + 1, i128::MIN] {
        assert_eq!(float::from_integer(&whole.into(), 64), double(whole as f64));
    }
    assert_eq!(float::to_integer(64, &double(-2.9)), Some((-2).into()));
    assert_eq!(float::binary(BinaryOp::FDiv, 64, &double(0.0), &double(0.0)), Lane::Nan);
}

#[test]
fn half_of_the_float_conditions_hold_for_a_nan() {
    let flags = float::flags(32, &Lane::Nan, &Lane::of(0u8));
    let holding =
        FloatCondition::ALL.iter().filter(|&&condition| float::holds(condition, flags.bits().unwrap()));
    let names: Vec<&str> = holding.map(|condition| condition.name()).collect();
    assert_eq!(names, ["unordered", "fueq", "fugt", "fuge", "fult", "fule", "fne"]);
}

#[test]
fn an_unspecified_lane_spoils_only_the_lanes_that_it_overlaps() {
    let vector = Value::new(Type::I16.vector(2), vec![Lane::of(0x1234u16), Lane::Unspecified]);
    let expected = [Lane::of(0x12u8), Lane::of(0x34u8), Lane::Unspecified, Lane::Unspecified];
    assert_eq!(vector.reinterpreted(Type::I8.vector(4)).lanes(), expected);
}

/// Runs a function that is given the address of eight aligned bytes in its frame.
fn stop_of(body: impl FnOnce(&mut Builder, builder::Formula) -> builder::Result) -> Option<Stop> {
    let platform = Platform { word_bits: 64, os: Os::Linux };
    let mut builder = Builder::new(platform, &Prototype::default()).unwrap();
    let slot = builder.new_slot(SlotData { bytes: 8, align: Align::of(8), role: SlotRole::Object });
    let address = builder.slot_address(slot);
    body(&mut builder, address).unwrap();
    let (function, bindings) = builder.finish().unwrap();
    let mut interpreter = Interpreter::new(platform);
    let entry = interpreter.define_function(Name::new("f"), &function, &bindings);
    interpreter.run(entry, Vec::new()).err()
}

#[test]
fn memory_checks_bounds_alignment_and_regions() {
    let after_stores = |stores: &[(Type, Access)]| {
        stop_of(|builder, address| {
            stores.iter().try_for_each(|&(ty, access)| {
                let zero = builder.int(ty, 0)?;
                builder.assign(Place::Memory(address, access), zero)
            })
        })
    };
    let in_region = |number| (Type::I64, Access { region: Region(number), ..Access::default() });
    assert_eq!(after_stores(&[in_region(1), in_region(0), in_region(1)]), None);
    for (stores, fault) in [
        (&[in_region(1), in_region(2)][..], "an access to one byte through two regions"),
        (&[(Type::I128, Access::default())], "an access outside every object"),
        (&[(Type::I64, Access::aligned(Align::of(16)))], "an access with less alignment than it claims"),
    ] {
        assert_eq!(after_stores(stores), Some(Stop::Undefined(fault)));
    }
}

#[test]
fn a_branch_on_unwritten_memory_is_not_guessed() {
    let stop = stop_of(|builder, address| {
        let byte = builder.load(Type::I8, address, Access::default())?;
        let (condition, next) =
            (builder.convert(Conversion::Truncate, byte, Type::BOOL)?, builder.new_block());
        builder.branch(condition, next, next)?;
        builder.start(next)
    });
    assert_eq!(stop, Some(Stop::Unspecified));
}

#[test]
fn an_endless_loop_ends_the_run() {
    let stop = stop_of(|builder, _| {
        builder.jump(crate::Block::ENTRY);
        Ok(())
    });
    assert_eq!(stop, Some(Stop::Exhausted));
}
