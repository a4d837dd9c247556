//! Compiles programs into one executable with `driver.c` and `routines.c`, and runs their cases under QEMU.

use std::path::Path;
use std::process::Command;

use resparc_sparc::isa::{Features, decode};
use resparc_sparc::{self as sparc, Target};
use rtl::unit::{Bindings, Data, Global, Header, Linkage, Name, Piece, Reference, SymbolKind, Visibility};
use rtl::{Align, Function};

use crate::program::{Program, buffer_name, callee_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned,
    Trapped,
    Signal(u8),
}

/// Each run is a program's number and its buffer, and gives how it ended and what the buffer then held.
pub fn run(
    programs: &[Program],
    runs: &[(usize, &[u8])],
    target: &Target,
    label: &str,
) -> Vec<(Ending, Vec<u8>)> {
    let folder = tempfile::tempdir().unwrap();
    let write = |file, contents: &[u8]| std::fs::write(folder.path().join(file), contents).unwrap();
    write("programs.o", &object(programs, target, label));
    write("driver.c", include_bytes!("driver.c"));
    write("routines.c", include_bytes!("routines.c"));
    let records = runs.iter().flat_map(|&(number, buffer)| {
        [&(number as u32).to_be_bytes()[..], &(buffer.len() as u32).to_be_bytes(), buffer].concat()
    });
    write("cases", &records.collect::<Vec<u8>>());

    let placement = if target.is_pic() { "-pie" } else { "-no-pie" };
    let floats = if target.has(Features::SOFT_FLOAT) { "-DSOFT_FLOAT" } else { "-USOFT_FLOAT" };
    let (width, emulator, libraries) = match target.is_64_bit() {
        true => ("-m64", "qemu-sparc64", "lib"),
        false => ("-m32", "qemu-sparc32plus", "lib32"),
    };
    let gcc =
        [width, placement, floats, "driver.c", "routines.c", "programs.o", "-lm", "-latomic", "-Wl,-z,now"];
    output(folder.path(), "sparc64-linux-gnu-gcc", &gcc);
    let libraries = format!("/usr/sparc64-linux-gnu/{libraries}");
    let loader = if target.is_64_bit() { "/usr/sparc64-linux-gnu/lib64" } else { &libraries };
    let qemu = [&format!("{loader}/ld-linux.so.2"), "--library-path", &libraries, "./a.out"];
    let mut rest = &output(folder.path(), emulator, &qemu)[..];

    let outcomes = runs.iter().map(|(_, buffer)| {
        let record = rest.split_off(..1 + buffer.len()).expect("a record for each case");
        let ending = match record[0] {
            0 => Ending::Returned,
            u8::MAX => Ending::Trapped,
            signal => Ending::Signal(signal),
        };
        (ending, record[1..].to_vec())
    });
    outcomes.collect()
}

fn output(folder: &Path, program: &str, arguments: &[&str]) -> Vec<u8> {
    let output = Command::new(program).args(arguments).current_dir(folder).output().expect(program);
    assert!(
        output.status.success(),
        "{program}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

fn object(programs: &[Program], target: &Target, label: &str) -> Vec<u8> {
    let (mut functions, mut entries, target_bytes) = (Vec::new(), Vec::new(), target.word_bytes() as u8);
    for (index, program) in programs.iter().enumerate() {
        let own = |name: &Name| Name::new(format!("program{index}.{name}"));
        for (number, each) in program.functions.iter().enumerate() {
            let symbols = each.bindings.symbols.iter().map(|reference| match reference {
                Reference::Symbol(name) if *name != buffer_name() => Reference::Symbol(own(name)),
                _ => reference.clone(),
            });
            let bindings = Bindings { symbols: symbols.collect(), labels: Vec::new() };
            let code = std::panic::catch_unwind(|| compile(&each.function, target));
            let code =
                code.unwrap_or_else(|_| panic!("{label}: cannot compile f{number} of\n{}", program.text()));
            functions.push((header(own(&callee_name(number)), SymbolKind::Function), bindings, code));
        }
        let target = Reference::Symbol(own(&callee_name(program.functions.len() - 1)));
        entries.push(Piece::Address { bytes: target_bytes, target, minus: None, addend: 0 });
    }
    let table = Data { pieces: entries, ..Data::default() };
    let table = Global::Data(header(Name::new("entries"), SymbolKind::Object), table);
    let buffer = Global::Declaration(header(buffer_name(), SymbolKind::Object));
    let unit = elf::Unit {
        options: elf::Options {
            platform: target.platform,
            v9: target.has(Features::V9),
            position_independent: target.is_pic(),
            function_sections: false,
            data_sections: false,
            stores_zeros: false,
            use_ctors: false,
        },
        functions: functions
            .iter()
            .map(|(header, bindings, code)| elf::Function { header, bindings, code })
            .collect(),
        globals: vec![&table, &buffer],
        assembly: None,
        dwarf: None,
    };
    elf::object(&unit).unwrap()
}

fn header(name: Name, kind: SymbolKind) -> Header {
    let (linkage, visibility) = (Linkage::Global, Visibility::Default);
    Header {
        name,
        kind,
        linkage,
        visibility,
        section: None,
        comdat: None,
        associated: None,
        is_excluded: false,
        align: Align::of(8),
    }
}

fn compile(function: &Function, target: &Target) -> elf::Code {
    let function = &rtl::ssa::from_cells(function.clone(), target.word()).unwrap();
    rtl::verify(function, target.platform).unwrap();
    let dag = sparc::build_dag(function, target).unwrap();
    let selected = sparc::select(function, &dag, target).unwrap();
    let allocation = sparc::color(&selected, &sparc::liveness(&selected)).unwrap();
    sparc::check_allocation(&selected, &allocation).unwrap();
    let mut code = sparc::code(function, &selected, &allocation, target).unwrap();
    for &word in &code.words {
        let inst = decode(word, target.features());
        assert!(inst.is_some_and(|inst| target.may_emit(inst.op)), "the processor lacks {word:#010x}");
    }
    if target.has(Features::SOFT_FLOAT) {
        for name in code.names.iter_mut().filter(|name| passes_floats(&name.to_string())) {
            *name = Name::new(format!("soft_{name}"));
        }
    }
    code
}

/// The system's libraries expect floats in float registers, so such routines come from `routines.c`.
fn passes_floats(routine: &str) -> bool {
    let converts_quad = ["_stoq", "_dtoq", "_qtos", "_qtod"].iter().any(|end| routine.ends_with(end));
    converts_quad
        || ["hf", "sf", "df", "tf", "sin", "cos"].iter().any(|part| routine.contains(part))
        || routine.starts_with("sqrt")
}
