//! Tail calls, handlers, variadic functions and structures, against GCC's code where there are two sides.

use std::fs;

use resparc::BinaryOp::{Add, Sub};
use resparc::{
    Address, Alias, Argument, Call, Clause, Compiler, Condition, Data, Directive, Initializer, Length,
    Linkage, Memory, Operand, Optimization, Options, Passing, Result, Signature, Symbol, Type,
};

use crate::support::folder::Folder;
use crate::support::{RESPARC, testdata};
use crate::{I64, builder, compiler, function, on_words, print, run};

#[test]
fn a_required_tail_call_frees_its_frame_at_every_level() {
    let signature = Signature::new().param("n", I64).result(Type::I32);
    let [even, odd] = ["even", "odd"].map(|name| Symbol::function(name, signature.clone()));
    for level in [Optimization::O0, Optimization::O2] {
        let options = Options::new().position_independent(true).features("+popc").optimization(level);
        let mut compiler = Compiler::new(options.verify(true)).unwrap();
        for (own, other, at_zero) in [(&even, &odd, 1), (&odd, &even, -1)] {
            let mut b = resparc::Builder::new(compiler.machine(), own).unwrap();
            let (is_zero, less) = (
                b.compare(Condition::Eq, b.params()[0], 0).unwrap(),
                b.binary(Sub, b.params()[0], 1).unwrap(),
            );
            b.if_else(is_zero, |b| b.ret([at_zero]), |b| b.tail_call(Call::new(other, [less]))).unwrap();
            compiler.define("unit", b.finish().unwrap()).unwrap();
        }
        let mut b = resparc::Builder::new(
            compiler.machine(),
            &Symbol::function("main", Signature::new().result(Type::I32)),
        )
        .unwrap();
        let parity = b.call(&even, [3_000_001]).unwrap()[0];
        let wide = b.convert(resparc::Conversion::SignExtend, parity, I64).unwrap();
        print(&mut b, wide).and_then(|()| b.ret([0])).unwrap();
        compiler.define("unit", b.finish().unwrap()).unwrap();
        let folder = Folder::new();
        assert_eq!(crate::execute(&folder.write("unit.o", compiler.object("unit").unwrap())), "-1 ");
    }
}

/// What `testdata/library/peer.cpp` calls.
fn define_for_the_peer(compiler: &mut Compiler) -> Result<()> {
    let in_memory = (Signature::new().param("result", I64).passed(Passing::ResultAddress { bytes: 40 }))
        .param("from", I64)
        .passed(Passing::Copied { bytes: 40, align: 8 });
    let forward = function(&Symbol::function("forward", in_memory.clone()), |b| {
        let (result, from, local) = (b.params()[0], b.params()[1], b.allocate_stack(40, 8)?);
        b.call(&Symbol::function("reversed", in_memory.clone()), [local, from])?;
        b.copy_memory(Memory::new(I64, result), Memory::new(I64, local), Length::inline(40))?;
        b.fill_memory(Memory::new(I64, result), 0, 8)
    });

    let sum = function(&Symbol::function("sum", on_words(&["count"]).variadic()), |b| {
        let (list, start, total) = (b.stack_slot(8, 8)?, b.variadic_arguments()?, b.new_cell(I64));
        let ([again, done], count) = ([b.new_block(), b.new_block()], b.params()[0]);
        b.assign(Memory::new(I64, list), start)?;
        b.assign(total, 0)?;
        b.start(again)?;
        let is_over = b.compare(Condition::Eq, count, 0)?;
        b.jump_if(is_over, done)?;
        let item = b.next_argument(I64, list)?;
        let steps = [(total, b.binary(Add, total, item)?), (count, b.binary(Sub, count, 1)?)];
        b.parallel(steps)?;
        b.jump(again)?;
        b.start(done)?;
        b.ret([total])
    });

    let halves = Signature::new()
        .param("x", Type::F32)
        .passed(Passing::Packed)
        .param("y", Type::F32)
        .passed(Passing::Packed);
    let difference = function(&Symbol::function("difference", halves.result(Type::F32)), |b| {
        let difference = b.binary(resparc::BinaryOp::FSub, b.params()[0], b.params()[1])?;
        b.ret([difference])
    });

    let thrower = Symbol::function("thrower", on_words(&["kind"]));
    let passes = Symbol::function("passes", on_words(&["kind"])).linkage(Linkage::Internal);
    let passing = function(&passes, |b| {
        let result = b.call(&thrower, [b.params()[0]])?[0];
        let more = b.binary(Add, result, 1)?;
        b.ret([more])
    });
    let classify = function(&Symbol::function("classify", on_words(&["kind"])), |b| {
        let [int, double] = ["_ZTIi", "_ZTId"].map(Symbol::data);
        b.set_personality(&Symbol::function("__gxx_personality_v0", Signature::new()))?;
        let landing = b.new_landing([Clause::Catch(&int), Clause::Catch(&double), Clause::Cleanup])?;
        let [handler, is_int, is_double, other] = std::array::from_fn(|_| b.new_block());
        let results = b.call_with(Call::new(&passes, [b.params()[0]]).unwind(handler, landing))?;
        b.ret(results)?;
        b.start(handler)?;
        let cases = [(b.selector(Some(&int))?, is_int), (b.selector(Some(&double))?, is_double)];
        b.switch(landing.selector(), cases, other)?;
        for (block, result) in [(is_int, 100), (is_double, 200)] {
            b.start(block)?;
            b.call(&Symbol::function("__cxa_begin_catch", on_words(&["exception"])), [landing.exception()])?;
            b.call(&Symbol::function("__cxa_end_catch", Signature::new()), Operand::NONE)?;
            b.ret([result])?;
        }
        b.start(other)?;
        print(b, -1)?;
        b.call(&Symbol::function("_Unwind_Resume", on_words(&["exception"])), [landing.exception()])?;
        b.unreachable();
        Ok(())
    });
    [forward, sum, difference, passing, classify].into_iter().try_for_each(|it| compiler.define("unit", it))
}

#[test]
fn gccs_code_passes_structures_variadic_arguments_and_exceptions() {
    let folder = Folder::new();
    folder.write("peer.cpp", fs::read(testdata("library").join("peer.cpp")).unwrap());
    folder.run("sparc64-linux-gnu-g++", "-O2 -c peer.cpp");
    for optimize in [false, true] {
        let options = Options::new().position_independent(true).features("+popc").optimize(optimize);
        let mut compiler = Compiler::new(options.verify(true)).unwrap();
        define_for_the_peer(&mut compiler).unwrap();
        folder.write("unit.o", compiler.object("unit").unwrap());
        folder.run(RESPARC, "c++ unit.o peer.o -o program");
        let program = folder.path("program");
        let output = crate::support::succeed(crate::support::qemu::emulator(&program).arg(&program));
        assert_eq!(output, "0 4 1 | 1 | 45 | 1.5 | 8 100 200 -1 text\n");
    }
}

#[test]
fn a_chain_an_unsigned_variadic_argument_and_setjmp() {
    let mut compiler = compiler();
    let nested =
        Symbol::function("nested", on_words(&["x"]).param("chain", I64).passed(Passing::StaticChain)).local();
    let definition = function(&nested, |b| {
        let outer = b.load(Memory::new(I64, b.params()[1]))?;
        let sum = b.binary(Add, outer, b.params()[0])?;
        b.ret([sum])
    });
    compiler.define("unit", definition).unwrap();
    let output = run(&mut compiler, |b| {
        let (frame, buffer, done) = (b.stack_slot(8, 8)?, b.stack_slot(1024, 16)?, b.new_block());
        b.assign(Memory::new(I64, frame), 40)?;
        let sum = b.call(&nested, [Operand::from(2), frame.into()])?[0];
        let jumped = b.call(
            &Symbol::function("_setjmp", Signature::new().param("to", I64).result(Type::I32)),
            [buffer],
        )?[0];
        let (format, byte) = (b.string("%ld:%d:%d "), b.value(Type::I8, -1)?);
        let arguments =
            [format.into(), sum.into(), Argument::from(byte).passed(Passing::ZeroExtended), jumped.into()];
        b.call(&Symbol::function("printf", on_words(&["format"]).variadic()), arguments)?;
        let has_jumped = b.compare(Condition::Ne, jumped, 0)?;
        b.jump_if(has_jumped, done)?;
        b.call(&Symbol::function("longjmp", on_words(&["to", "value"])), [Operand::from(buffer), 7.into()])?;
        b.start(done)
    });
    assert_eq!(output, "42:255:0 42:255:7");
}

#[test]
fn aliases_constructors_macros_and_relative_fields() {
    let mut compiler = compiler();
    let [numbers, second, distance] = ["numbers", "second", "distance"].map(Symbol::data);
    let [early, late] =
        ["early", "late"].map(|name| Symbol::function(name, Signature::new()).linkage(Linkage::Private));
    let relative = Address::of(&numbers).plus(8).minus(Address::of(&distance));
    compiler
        .define("unit", Data::new(&numbers).bytes(5_u64.to_be_bytes()).bytes(6_u64.to_be_bytes()))
        .unwrap();
    compiler.define("unit", Data::new(&distance).field(Type::I32, relative)).unwrap();
    compiler.define("unit", Alias::new(&second, &numbers, 8)).unwrap();
    compiler.define("unit", function(&early, |b| print(b, 1))).unwrap();
    compiler.define("unit", function(&late, |b| print(b, 2))).unwrap();
    let constructors =
        [Initializer::new(&late), Initializer::new(&early).priority(200)].map(Directive::Constructor);
    let shared = Directive::Assembly(".macro seven to\nmov 7, \\to\n.endm".into());
    compiler.set_directives("unit", constructors.into_iter().chain([shared])).unwrap();
    let output = run(&mut compiler, |b| {
        let (alias, field, seven) = (b.address(&second)?, b.address(&distance)?, b.new_cell(I64));
        let offset = b.load(Memory::new(Type::I32, field))?;
        let offset = b.convert(resparc::Conversion::SignExtend, offset, I64)?;
        for address in [alias, b.binary(Add, field, offset)?] {
            let value = b.load(Memory::new(I64, address))?;
            print(b, value)?;
        }
        b.asm_with(resparc::Asm::new("seven $0").output("r", seven))?;
        print(b, seven)
    });
    assert_eq!(output, "1 2 6 6 7");
}

#[test]
fn misuse_is_an_error() {
    let callee = Symbol::function("g", on_words(&["x"]));
    let mut b = builder(&Symbol::function("f", on_words(&["x"])));
    let mut other = builder(&callee);
    other.set_personality(&callee).unwrap();
    let (foreign, block) = (other.new_landing([Clause::CatchAll]).unwrap(), b.new_block());
    let odd = Symbol::function(
        "h",
        Signature::new().param("x", I64).passed(Passing::Copied { bytes: 8, align: 3 }),
    );
    let faults = [
        b.new_landing([Clause::CatchAll]).map(drop),
        b.call_with(Call::new(&callee, [1]).unwind(block, foreign)).map(drop),
        b.tail_call(Call::new(&callee, [1]).pure()),
        b.call(&callee, [Argument::from(1).passed(Passing::Packed)]).map(drop),
        b.call(&odd, [1]).map(drop),
        b.variadic_arguments().map(drop),
        b.binary_no_wrap(resparc::BinaryOp::Xor, resparc::NoWrap::Both, b.params()[0], 1).map(drop),
        b.annotate(block, resparc::Annotation::Naked),
        b.set_position(1, 1),
        b.describe("f", "", 1),
    ];
    let messages = faults.map(|fault| fault.unwrap_err().diagnostics()[0].message().to_owned()).join("\n");
    expect_test::expect![[r#"
        a function that catches needs a personality routine
        this landing belongs to another function
        a pure call returns here, and only once
        the signature says how this argument is passed
        an alignment is a power of two up to 2^32, not 3
        this function has no variadic arguments
        `xor` takes no such promise
        this annotation belongs on a function
        the function must first be described, by `Builder::describe`
        "" cannot be a name: it is empty or holds a zero byte"#]]
    .assert_eq(&messages);

    let mut compiler = compiler();
    let table = Data::new(&Symbol::data("table")).field(I64, Address::label(&callee, "here"));
    compiler.define("unit", table).unwrap();
    compiler.define("alias", Alias::new(&Symbol::data("a"), &Symbol::data("absent"), 0)).unwrap();
    compiler.set_directives("lines", [Directive::Assembly("nonsense".into())]).unwrap();
    let messages = ["unit", "alias", "lines"].map(|unit| compiler.object(unit).unwrap_err().to_string());
    expect_test::expect![[r#"
        in `table`: `g` is no function of this unit, so its labels are unknown
        in `a`: `absent` must be defined in this unit, and is not
        in the unit's assembly: unknown instruction `nonsense`"#]]
    .assert_eq(&messages.join("\n"));
}
