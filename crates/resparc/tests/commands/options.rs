//! Each option that is accepted is obeyed by every step that it bears on.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{RESPARC, outcome, succeed};
use crate::{Folder, GOOD};

#[test]
fn specs_change_the_compile_as_with_gcc() {
    let folder = Folder::new();
    folder.write("own/board.h", "FOUND");
    folder.write("a.c", "#if __has_include(<board.h>)\n#include <board.h>\n#endif\n__PIE__ __SSP__ MARK\n");
    for (specs, options) in [
        ("*cc1:\n+ -fno-PIE", ""),
        ("*cc1:\n+ -fno-PIE", "-fpie"),
        ("*self_spec:\n+ %{!fpie:-fno-PIE} -fstack-protector", "-O2"),
        ("*self_spec:\n+ %{!fpie:-fno-PIE}", "-fpie"),
        ("*self_spec:\n+ %<fstack-protector", "-fstack-protector -DMARK=1"),
        ("*self_spec:\n+ -m32 -DMARK=__SIZEOF_LONG__", ""),
        ("*cpp:\n+ -isystem own -DMARK=\"a,$\"", "-g"),
        ("*cc1plus:\n+ -DMARK=2", ""),
        ("*cc1plus:\n+ -DMARK=2", "-xc++"),
        ("*link:\n+ -z now", ""),
    ] {
        folder.write("a.specs", format!("{specs}\n"));
        let words = format!("-specs=a.specs -E -P {options} a.c");
        let ours = folder.cc(&format!("-fcolor-diagnostics -Wno-gnu -gline-tables-only {words}"));
        let gccs = folder.run("sparc64-linux-gnu-gcc", &words);
        assert!(ours.split_whitespace().eq(gccs.split_whitespace()), "{specs} {options}: {ours} and {gccs}");
    }
}

#[test]
fn specs_reach_the_back_end_the_assembler_and_the_linker() {
    let folder = Folder::with_project();
    folder.write(
        "board/a.specs",
        "*cc1_options:\n+ -fdata-sections\n\n*asm:\n+ --defsym marker=1\n\n*link:\n+ -z now\n",
    );
    folder.write("empty.s", "");
    folder.cc("-B board -specs a.specs -fno-data-sections -c part.c empty.s");
    assert!(folder.readelf("-S part.o").contains(".data.base"));
    assert!(
        ["part.o", "empty.o"].iter().all(|name| folder.readelf(&format!("-s {name}")).contains("marker"))
    );
    folder.cc("--specs=board/a.specs main.c part.c");
    assert!(folder.readelf("-d a.out").contains("NOW"));
    assert_eq!(folder.emulate("a.out"), "42\n");
}

#[test]
fn specs_that_cannot_be_obeyed_are_refused() {
    let folder = Folder::with_project();
    for (specs, cause) in [
        (
            "*cc1:\n+ -fsplit-stack",
            "`-specs=` changes the compile: resparc does not support the option `-fsplit-stack`",
        ),
        ("*asm:\n-64", "specs that take away"),
        ("*invoke_as:\n-o %|.s |\n other %m.s", "change which programs compile"),
        ("%include <absent.specs>", "absent.specs"),
    ] {
        folder.write("a.specs", format!("{specs}\n"));
        folder.refuse("cc -specs=a.specs -c part.c", cause);
    }
}

#[test]
fn a_prefix_gives_headers_and_the_assembler() {
    let folder = Folder::new();
    folder.write("board/include/board.h", "int board;");
    folder.write("a.c", "#include <board.h>\n");
    folder.write("a.s", "");
    let wrapper = folder.write("board/as", "#!/bin/sh\nexec sparc64-linux-gnu-as --defsym marker=1 \"$@\"\n");
    fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(folder.cc("-Bboard -E a.c").contains("int board;"));
    folder.cc("-B board/ -c a.s");
    assert!(folder.readelf("-s a.o").contains("marker"));
}

#[test]
fn handwritten_assembly_gets_debug_information() {
    let folder = Folder::new();
    for name in ["start.s", "start.S"] {
        folder.write(name, ".global main\nmain: retl\nclr %o0\n");
        let lines = |options: &str| {
            folder.cc(&format!("-c {options} {name}"));
            folder.readelf("--debug-dump=decodedline,info start.o")
        };
        let mapped = lines(&format!("-g -ffile-prefix-map={}=/mapped", folder.root().display()));
        assert!(mapped.contains(name) && mapped.contains("/mapped"), "{mapped}");
        assert_eq!(lines("-g -g0"), "");
    }
    folder.succeed("build -g --relocation-model static start.s");
    let program = folder.readelf("-h --debug-dump=decodedline a.out");
    assert!(program.contains("start.s") && program.contains("EXEC"), "{program}");
}

#[test]
fn ir_and_rtl_obey_the_back_ends_options() {
    let folder = Folder::with_samples();
    folder.write("good.rtl", folder.succeed("show --stage rtl good.ll"));
    for (option, mark) in
        [("-mcmodel=medlow", "%hi(x)"), ("-mcmodel=medany", "%hh(x)"), ("-fno-omit-frame-pointer", "save")]
    {
        for input in ["good.ll", "good.rtl"] {
            let assembly = |option| folder.cc(&format!("-O2 -fno-pic -S {input} -o - {option}"));
            assert!(!assembly("").contains(mark) && assembly(option).contains(mark), "{option} {input}");
        }
    }
    folder.refuse("cc -c -fstack-protector-all good.rtl", "`-fstack-protector-all` works only on C");
    folder.cc("-c -fstack-protector-all -fno-stack-protector good.rtl");
}

#[test]
fn options_shape_the_messages() {
    let folder = Folder::with_samples();
    folder.write("a.c", "int a = first;\nint b = second;\n");
    let messages = |words| outcome(&mut folder.command(RESPARC, words)).stderr;
    assert!(
        messages("cc -c a.c").contains("second") && !messages("cc -c -fmax-errors=1 a.c").contains("second")
    );
    assert!(!messages("cc -c bad.ll").contains('\x1b'));
    assert!(messages("cc -c -fdiagnostics-color=always bad.ll").contains('\x1b'));
}

#[test]
fn no_family_lets_through_what_is_not_done() {
    let folder = Folder::with_project();
    for option in [
        "-Wp,-DA,-ffunction-sections",
        "-Xpreprocessor -fsplit-stack",
        "-Wlarger-than=100",
        "-gcodeview",
        "-gdwarf64",
        "-gembed-source",
        "-gmodules",
        "-emit-ast",
        "-unwindlib=libunwind",
        "-integrated-as",
        "-pthreads",
        "-mcmodel=embmedany",
    ] {
        folder.refuse(&format!("cc -c part.c {option}"), &format!("the option `{option}`"));
    }
    folder.refuse("cc -c -gdwarf-2 -gstrict-dwarf part.c", "`-gstrict-dwarf` before DWARF 5");
    folder.cc("-g -gz -gstrict-dwarf -Wp,-D_FORTIFY_SOURCE=0,-include,part.h main.c part.c");
    assert!(folder.readelf("-t a.out").contains("ZLIB"));
}

#[test]
fn the_linkers_side_files_name_the_real_output_and_a_failure_keeps_it() {
    let folder = Folder::with_project();
    folder.write("other.ll", GOOD);
    folder.write("options", "--dependency-file=rule");
    folder.cc("-c part.c");
    for option in [
        "-Wl,--dependency-file=rule",
        "-Wl,-dependency-file,rule",
        "-Xlinker --dependency-file -Xlinker rule",
        "-Wl,@options",
    ] {
        folder.write("rule", "");
        folder.cc(&format!("part.o main.c -o my$program {option}"));
        let rule = folder.text("rule");
        assert!(rule.starts_with("my$$program: \\\n") && rule.contains(" part.o \\\n"), "{rule}");
        assert!(
            rule.lines().skip(1).all(|line| folder.path(line.trim_matches([' ', '\\', ':'])).exists()),
            "{rule}"
        );

        folder.refuse(&format!("cc main.c other.ll -o my$program {option}"), "undefined reference");
        assert_eq!((folder.emulate("my$program"), folder.text("rule")), ("42\n".into(), rule));
    }
    fs::create_dir(folder.path("maps")).unwrap();
    for (map, file) in [("maps", "maps/out.map"), ("%", "out.map"), ("%.txt", "out.txt"), ("plain", "plain")]
    {
        folder.cc(&format!("main.c part.o -o out -Wl,-Map={map}"));
        assert!(folder.text(file).contains("part.o"), "{map}");
    }
}

#[test]
fn a_sysroot_gives_bare_metal_its_headers() {
    let folder = Folder::new();
    folder.write("root/usr/include/board.h", "int board;");
    folder.write("a.c", "#include <board.h>\n");
    let mut cc = folder.command(RESPARC, "cc --target=sparc-unknown-elf --sysroot=root -E a.c");
    assert!(succeed(cc.env("RESPARC_LINKER", "sparc64-linux-gnu-gcc")).contains("int board;"));
}
