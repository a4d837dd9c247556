//! Objects that GNU ld links with GCC's code, and that then run.

use elf::{Actions, CallSite, Exceptions, Handler};
use rtl::Clause;
use rtl::unit::{Global, Header, Initializer, Linkage, Name, Piece, SymbolKind};

use crate::sample::{Sample, global, header, in_comdat, long, pointer, symbol};
use crate::tools::Folder;

const LOAD_GOT: &str = "1: rd %pc, %l6
    sethi %hi(_GLOBAL_OFFSET_TABLE_+(.-1b)), %l7; add %l7, %lo(_GLOBAL_OFFSET_TABLE_+(.-1b)), %l7; add %l7, %l6, %l7";

/// `main` is C++.
#[track_caller]
fn run(samples: &[Sample], main: &str) -> String {
    let folder = Folder::new();
    let files: Vec<_> = (0..samples.len()).map(|index| format!("{index}.o")).collect();
    samples.iter().zip(&files).for_each(|(sample, file)| sample.write(&folder, file));
    folder.write("main.cpp", main);
    folder.run(&files.iter().map(String::as_str).chain(["main.cpp"]).collect::<Vec<_>>())
}

/// Prints C++ expressions of type `long`, given the declarations that they need.
#[track_caller]
fn evaluate(samples: &[Sample], declarations: &str, expressions: &[&str]) -> String {
    let prints: String =
        expressions.iter().map(|each| format!("printf(\"%ld \", (long)({each}));")).collect();
    let text =
        format!("extern \"C\" {{ int printf(const char *, ...); {declarations} }} int main() {{ {prints} }}");
    run(samples, &text).trim_end().into()
}

fn returning(value: i64) -> String {
    format!("retl; mov {value}, %o0")
}

#[test]
fn the_linker_keeps_the_first_copy_of_a_comdat() {
    let copy = |value| {
        let mut sample = Sample::new();
        sample.function(in_comdat("shared", "shared"), &returning(value));
        sample.variable(in_comdat("state", "shared"), vec![long(10 * value)]);
        sample.variable(in_comdat("member", "no symbol"), vec![pointer("state", 0)]);
        sample
    };
    let declarations = "long shared(); extern long state, *member;";
    assert_eq!(evaluate(&[copy(1), copy(2)], declarations, &["shared()", "state", "*member"]), "1 10 10");
}

#[test]
fn aliases_weak_symbols_and_commons() {
    let alias = |header, target, offset| Global::Alias { header, target: Name::new(target), offset };
    let function = |name| Header { kind: SymbolKind::Function, ..global(name) };
    let mut sample = Sample::new();
    sample.function(header("hidden", Linkage::Private), &returning(1));
    sample.function(header("replaced", Linkage::Weak), &returning(2));
    sample.function(global("caller"), "save %sp, -176, %sp; call replaced; nop; ret; restore %o0, 0, %o0");
    sample.variable(header("pair", Linkage::Internal), vec![long(4), long(5)]);
    sample.variable(header("common", Linkage::Common), vec![Piece::Zeros(8)]);
    sample.variable(global("optional"), vec![pointer("absent", 0)]);
    sample.globals.extend([
        alias(function("outer"), "inner", 0),
        alias(function("inner"), "hidden", 0),
        alias(global("second"), "pair", 8),
        Global::Declaration(header("absent", Linkage::Weak)),
    ]);
    let declarations = "long outer(), caller(); long replaced() { return 3; } extern long second, optional; long common = 6;";
    let expressions = ["outer()", "caller()", "second", "common", "optional"];
    assert_eq!(evaluate(&[sample], declarations, &expressions), "1 3 5 6 0");
}

#[test]
fn constructors_and_destructors_run_by_priority() {
    let mut sample = Sample::new();
    let mut entry = |letter: char, priority| {
        let name = format!("print_{letter}");
        let text = format!("save %sp, -176, %sp; call putchar; mov '{letter}', %o0; ret; restore");
        sample.function(header(&name, Linkage::Internal), &text);
        Initializer { priority, function: Name::new(name), associated: None }
    };
    let first = Global::Constructors(vec![entry('c', 65535), entry('b', 1000), entry('a', 200)]);
    let last = Global::Destructors(vec![entry('z', 200), entry('y', 65535)]);
    sample.globals.extend([first, last]);
    assert_eq!(evaluate(&[sample], "", &["0"]), "abc0 yz");
}

#[test]
fn equal_strings_merge_and_offsets_into_them_survive() {
    let unit = |name| {
        let mut sample = Sample::new();
        sample.string("padding", name);
        sample.string(".str", "shared text");
        sample.variable(global(name), vec![pointer(".str", 0), pointer(".str", 7), pointer(".str", 12)]);
        sample
    };
    let expressions = ["one[0] == two[0]", "*two[1]", "two[2] - two[0]"];
    assert_eq!(
        evaluate(&[unit("one"), unit("two")], "extern char *one[], *two[];", &expressions),
        "1 116 12"
    );
}

#[test]
fn every_model_of_thread_local_storage_finds_its_variable() {
    let mut sample = Sample::new();
    let per_thread = |name, linkage| Header { kind: SymbolKind::ThreadLocal, ..header(name, linkage) };
    sample.variable(per_thread("zero", Linkage::Global), vec![Piece::Zeros(8)]);
    sample.variable(per_thread("own", Linkage::Private), vec![long(7)]);
    let dynamic = |model: &str, name: &str| {
        format!(
            "sethi %{model}_hi22({name}), %o0; add %o0, %{model}_lo10({name}), %o0
             add %l7, %o0, %o0, %{model}_add({name}); call __tls_get_addr, %{model}_call({name}); nop"
        )
    };
    let offset =
        "sethi %tldo_hix22(own), %o1; xor %o1, %tldo_lox10(own), %o1; add %o0, %o1, %o0, %tldo_add(own)";
    let initial = "sethi %tie_hi22(theirs), %o0; add %o0, %tie_lo10(theirs), %o0
                   ldx [%l7+%o0], %o0, %tie_ldx(theirs); add %g7, %o0, %o0, %tie_add(theirs)";
    for (name, text) in [
        ("general", dynamic("tgd", "zero")),
        ("local", format!("{}; {offset}", dynamic("tldm", "own"))),
        ("initial", initial.into()),
        ("exec", "sethi %tle_hix22(own), %o0; xor %o0, %tle_lox10(own), %o0; add %g7, %o0, %o0".into()),
    ] {
        sample.function(
            global(name),
            &format!("save %sp, -176, %sp; {LOAD_GOT}; {text}; ret; restore %o0, 0, %o0"),
        );
    }
    let declarations = "long *general(), *local(), *initial(), *exec(); extern __thread long zero; __thread long theirs = 9;";
    let expressions = ["general() == &zero", "*local()", "*initial()", "exec() == local()"];
    assert_eq!(evaluate(&[sample], declarations, &expressions), "1 7 9 1");
}

#[test]
fn exceptions_are_caught_by_type_or_pass_through() {
    let mut sample = Sample::new();
    // It returns the selector of the clause that caught, or else zero.
    let (_, bindings, code) = sample.function(
        global("guard"),
        "save %sp, -176, %sp; call raise_kind; mov %i0, %o0; ret; restore %g0, 0, %o0
         call __cxa_begin_catch; mov %i0, %o0; call __cxa_end_catch; nop; ret; restore %i1, 0, %o0",
    );
    let [personality, int, double] =
        ["__gxx_personality_v0", "_ZTIi", "_ZTId"].map(|name| bindings.symbols.push(symbol(name)));
    let handler = Some(Handler { landing_pad: 20, actions: 0 });
    code.exceptions = Some(Box::new(Exceptions {
        personality,
        calls: [(4, handler), (20, None), (28, None)]
            .map(|(offset, handler)| CallSite { offset, end: offset + 8, handler })
            .into(),
        actions: vec![Actions { clauses: vec![Clause::Catch(0), Clause::Catch(1)], cleanup: false }],
        catch_types: vec![Some(int), Some(double)],
    }));
    sample
        .function(global("plain"), "save %sp, -176, %sp; call guard; mov %i0, %o0; ret; restore %o0, 0, %o0");
    let declarations = "long plain(long);
        void raise_kind(long kind) { if (kind == 1) throw 1; if (kind == 2) throw 2.0; if (kind == 3) throw 'c'; }
        long outer(long kind) { try { return plain(kind); } catch (char) { return -1; } }";
    assert_eq!(
        evaluate(&[sample], declarations, &["outer(0)", "outer(1)", "outer(2)", "outer(3)"]),
        "0 1 2 -1"
    );
}

#[test]
fn inline_assembly_shares_names_with_the_module() {
    let mut sample = Sample::new();
    sample.assembly("answer = 42; big = 0x12345678; double: retl; add %o0, %o0, %o0");
    sample.function(global("small"), "step = 1; ba double; mov answer + step, %o0");
    sample.function(
        global("large"),
        "step = 2; set big, %o0; ba,a 1f; .subsection 1; 1: retl; inc step, %o0; .previous",
    );
    assert_eq!(evaluate(&[sample], "long small(), large();", &["small()", "large() - 0x12345678"]), "86 2");
}

#[test]
fn set_builds_every_kind_of_number() {
    let numbers = [
        0,
        -1,
        4096,
        -4097,
        i32::MIN.into(),
        1 << 31,
        0xffff_ffff,
        1 << 32,
        -0x1234_5678_9abc_def1,
        i64::MAX,
    ];
    let mut sample = Sample::new();
    let stores = numbers.map(|number| format!("setx {number}, %g1, %o1; stx %o1, [%o0]; inc 8, %o0\n"));
    sample.function(global("fill"), &format!("{} retl; nop", stores.concat()));
    let reads: Vec<_> = (0..numbers.len()).map(|index| format!("fill(all), all[{index}]")).collect();
    let printed = evaluate(
        &[sample],
        "void fill(long *); long all[10];",
        &reads.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    assert_eq!(printed, numbers.map(|number| number.to_string()).join(" "));
}

#[test]
fn more_sections_than_a_symbol_can_number() {
    let mut sample = Sample { function_sections: true, ..Sample::new() };
    let (_, bindings, mut code) = sample.function(global("f0"), &returning(0)).clone();
    code.has_unwind_table = false;
    let function = |index| Header { kind: SymbolKind::Function, ..global(&format!("f{index}")) };
    sample.functions.extend((1..66_000).map(|index| (function(index), bindings.clone(), code.clone())));
    sample.function(header("private", Linkage::Private), &returning(5));
    sample.function(
        in_comdat("last", "last"),
        "save %sp, -176, %sp; call private; nop; ret; restore %o0, 1, %o0",
    );

    let folder = Folder::new();
    folder.write("many.o", elf::object(&sample.unit()).unwrap());
    folder.write(
        "main.cpp",
        "extern \"C\" long f65999(), last(); int main() { __builtin_printf(\"%ld %ld\", f65999(), last()); }",
    );
    assert_eq!(folder.run(&["many.o", "main.cpp"]), "0 6");
}
