//! Leaves, operators, effects and data, by what they compute.

use resparc::BinaryOp::*;
use resparc::{
    AtomicOp, Builder, Condition, Conversion, Data, Linkage, Memory, Operand, Ordering, Place, Result,
    Signature, Symbol, Type, UnaryOp, Value,
};

use crate::{I64, compiler, function, on_words, print, run};

/// A number that the compiler cannot see through.
fn hidden(b: &mut Builder, ty: Type, number: impl Into<Operand>) -> Result<Value> {
    let memory = Memory::new(ty, b.stack_slot(16, 16)?).volatile();
    b.assign(memory, number)?;
    b.load(memory)
}

fn print_unsigned(b: &mut Builder, value: Value) -> Result<()> {
    let word = b.convert(Conversion::ZeroExtend, value, I64)?;
    print(b, word)
}

#[test]
fn arithmetic() {
    let output = run(&mut compiler(), |b| {
        let (int, float) = (hidden(b, I64, -7)?, hidden(b, Type::F64, -2.25)?);
        for op in [
            Add,
            Sub,
            Mul,
            MulHighU,
            DivS,
            RemS,
            DivFloor,
            RemFloor,
            RemU,
            AddTrap,
            DivFloorTrap,
            Eqv,
            Shl,
            ShrS,
        ] {
            let result = b.binary(op, int, 2)?;
            print(b, result)?;
        }
        for op in [FAdd, FSub, FMul, FDiv, FCopySign] {
            let result = b.binary(op, 9.0, float)?;
            print(b, result)?;
        }
        let magnitude = b.unary(UnaryOp::FAbs, float)?;
        let results = [
            b.unary(UnaryOp::FSqrt, magnitude)?,
            b.unary(UnaryOp::Not, int)?,
            b.convert(Conversion::FloatToSigned, float, I64)?,
        ];
        results.into_iter().try_for_each(|result| print(b, result))
    });
    assert_eq!(output, "-5 -9 -14 1 -3 -1 -4 1 1 -5 -4 4 -28 -2 6.75 11.25 -20.25 -4 -9 1.5 6 -2");
}

#[test]
fn each_comparison_accepts_its_outcomes_directly_and_through_flags() {
    use Condition::*;
    let ints = [Eq, Ne, LtS, LeS, GtS, GeS, LtU, LeU, GtU, GeU];
    let floats = [
        FEq,
        FGt,
        FGe,
        FLt,
        FLe,
        LessOrGreater,
        Ordered,
        Unordered,
        UnorderedOrEq,
        UnorderedOrGt,
        UnorderedOrGe,
        UnorderedOrLt,
        UnorderedOrLe,
        FNe,
    ];
    let output = run(&mut compiler(), |b| {
        let int_cases = [1, 2, 0, -1].map(|left| hidden(b, I64, left).unwrap());
        let float_cases = [1.0, 2.0, 0.0, f64::NAN].map(|left| hidden(b, Type::F64, left).unwrap());
        for (conditions, cases, one) in
            [(&ints[..], int_cases, Operand::from(1)), (&floats[..], float_cases, 1.0.into())]
        {
            for &condition in conditions {
                let mut mask = b.value(I64, 0)?;
                for (bit, left) in cases.into_iter().enumerate() {
                    let flags = b.set_flags(left, one)?;
                    let (direct, read) = (b.compare(condition, left, one)?, b.read_flags(condition, flags)?);
                    let weight = b.value(I64, 1 << bit)?;
                    let weight = b.select(direct, weight, 0)?;
                    let differ = b.binary(Xor, direct, read)?;
                    let weight = b.select(differ, 100, weight)?;
                    mask = b.binary(Add, mask, weight)?;
                }
                print(b, mask)?;
            }
        }
        Ok(())
    });
    assert_eq!(output, "1 14 12 13 2 3 4 5 10 11 1 2 3 4 5 6 7 8 9 10 11 12 13 14");
}

#[test]
fn constants_slices_and_vectors() {
    let output = run(&mut compiler(), |b| {
        let wide = b.bits(Type::int(136)?, &[0x1234, 0, 0xab])?;
        let sliced = b.slice(wide, [(135, 132), (15, 8), (131, 128)])?;
        print_unsigned(b, sliced)?;
        let negative = b.value(Type::int(200)?, -1)?;
        let top = b.slice(negative, [(199, 196)])?;
        print_unsigned(b, top)?;
        for (ty, conversion) in [(Type::F32, Conversion::FloatExtend), (Type::F128, Conversion::FloatRound)] {
            let number = hidden(b, ty, 0.375)?;
            let double = b.convert(conversion, number, Type::F64)?;
            print(b, double)?;
        }
        let byte = hidden(b, Type::I8, 250)?;
        let vector = b.vector([byte.into(), Operand::from(1), 2.into()])?;
        let vector = b.with_lane(vector, 2, 30)?;
        let vector = b.binary(Add, vector, 10)?;
        (0..3).try_for_each(|lane| b.lane(vector, lane).and_then(|lane| print_unsigned(b, lane)))
    });
    assert_eq!(output, format!("{} 15 0.375 0.375 4 11 40", 0xa12b));
}

#[test]
fn a_value_is_evaluated_by_each_statement_and_parallel_reads_come_first() {
    let output = run(&mut compiler(), |b| {
        let (x, y, memory) = (b.new_cell(I64), b.new_cell(I64), Memory::new(I64, b.stack_slot(8, 8)?));
        let (sum, stored) = (b.binary(Add, x, y)?, b.load(memory)?);
        b.parallel([(x, 1), (y, 20)])?;
        b.assign(memory, 300)?;
        let held = b.hold(sum)?;
        b.parallel([
            (Place::from(x), Operand::from(y)),
            (memory.into(), sum.into()),
            (y.into(), stored.into()),
        ])?;
        [x.into(), y.into(), stored.into(), sum.into(), Operand::from(held)]
            .into_iter()
            .try_for_each(|each| print(b, each))
    });
    assert_eq!(output, "20 300 21 320 21");
}

#[test]
fn formulas_may_share_parts_and_nest_deeply() {
    let output = run(&mut compiler(), |b| {
        let one = hidden(b, I64, 1)?;
        let doubled = (0..60).try_fold(one, |value, _| b.binary(Add, value, value))?;
        print(b, doubled)?;
        let chain =
            (0..5000).try_fold(one, |value, step| b.binary([Xor, Add][step % 2], value, step as i64))?;
        print(b, chain)
    });
    let chain = (0..5000).fold(1, |value, step| if step % 2 == 0 { value ^ step } else { value + step });
    assert_eq!(output, format!("{} {chain}", 1_i64 << 60));
}

#[test]
fn control_flow() {
    let output = run(&mut compiler(), |b| {
        let (index, [top, two, other, next, done]) =
            (b.new_cell(I64), std::array::from_fn(|_| b.new_block()));
        b.assign(index, 0)?;
        b.start(top)?;
        b.switch(index, [(2, two), (1, next)], other)?;
        b.start(two)?;
        print(b, 22)?;
        b.start(other)?;
        let is_zero = b.compare(Condition::Eq, index, 0)?;
        b.if_else(is_zero, |b| print(b, -1), |b| print(b, index))?;
        b.start(next)?;
        let following = b.binary(Add, index, 1)?;
        b.assign(index, following)?;
        let (is_over, labels) = (b.compare(Condition::GeS, index, 4)?, [b.label(done)?, b.label(top)?]);
        let target = b.select(is_over, labels[0], labels[1])?;
        b.computed_jump(target, [done, top])?;
        print(b, 999)?;
        b.start(done)
    });
    assert_eq!(output, "-1 22 2 3");
}

#[test]
fn data_externals_and_calls() -> Result<()> {
    let mut compiler = compiler();
    let (text, table) = (Symbol::data("text").linkage(Linkage::Internal), Symbol::data("table"));
    let (counter, absent) = (Symbol::thread_local("counter"), Symbol::data("absent").linkage(Linkage::Weak));
    let signature = on_words(&["a", "b"]).result(Type::I8).unsigned();
    let difference = Symbol::function("difference", signature.clone()).section(".text.own").align(32);
    compiler.define("unit", Data::new(&text).bytes("resparc\0").read_only())?;
    compiler.define("unit", Data::new(&table).address(&text, 2).zeros(8).address(&difference, 0))?;
    compiler.define("unit", Data::new(&counter).bytes(40_u64.to_be_bytes()))?;
    let body = function(&difference, |b| {
        let result = b.binary(Sub, b.params()[0], b.params()[1])?;
        b.ret([Operand::from(result), 200.into()])
    });
    compiler.define("unit", body)?;

    let output = run(&mut compiler, |b| {
        let table = b.address(&table)?;
        let string = b.load(Memory::new(I64, table))?;
        let length = b.call(&Symbol::function("strlen", on_words(&["s"])), [string])?[0];
        print(b, length)?;
        let entry = b.binary(Add, table, 16)?;
        let callee = b.load(Memory::new(I64, entry))?;
        let results = b.call_indirect(callee, &signature, [resparc::Argument::named("b", 1), 10.into()])?;
        print(b, results[0])?;
        let byte = b.value(Type::I8, results[1])?;
        print_unsigned(b, byte)?;
        let absent = b.address(&absent)?;
        print(b, absent)?;
        let magnitude = Symbol::function("labs", Signature::new().param("n", Type::I16).result(I64));
        let narrow = hidden(b, Type::I16, -5)?;
        let magnitude = b.call(&magnitude, [narrow])?[0];
        print(b, magnitude)?;

        let counter = Memory::new(I64, b.address(&counter)?);
        let olds = [
            b.atomic(AtomicOp::Add, counter, 2)?,
            b.compare_swap(counter, 42, 7)?,
            b.compare_swap(counter, 0, 1)?,
        ];
        b.fence(Ordering::Sequential)?;
        olds.into_iter().try_for_each(|old| print(b, old))
    });
    assert_eq!(output, "5 9 200 0 5 40 42 7");
    Ok(())
}
