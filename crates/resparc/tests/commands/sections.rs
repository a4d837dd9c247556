//! Where things go in an object, and what the object says about itself.

use std::collections::BTreeMap;

use crate::Folder;

const GCC: &str = "sparc64-linux-gnu-gcc";

impl Folder {
    /// For each symbol that lies in a section, that section's name, type and flags.
    fn homes(&self, object: &str) -> BTreeMap<String, String> {
        let (headers, symbols) =
            (self.readelf(&format!("-S {object}")), self.readelf(&format!("-s {object}")));
        let section = |index: &str| {
            let (_, row) = headers.split_once(&format!("[{index:>2}]"))?;
            let columns: Vec<_> = row.lines().next()?.split_whitespace().collect();
            Some(format!(
                "{} {} {}",
                columns[0],
                columns[1],
                if columns.len() == 10 { columns[6] } else { "" }
            ))
        };
        let rows = symbols.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        let rows = rows.filter(|row| row.len() == 8 && row[4] == "GLOBAL");
        rows.filter_map(|row| Some((row[7].into(), section(row[6])?))).collect()
    }
}

#[test]
fn the_pragma_puts_each_definition_where_clang_does() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        r#"#pragma clang section bss="b" data="d" rodata="c" relro="r" text="t"
        int zero[1 << 18], one = 1, *const table[] = { &one };
        const int three = 3, none = 0;
        __thread int own;
        __attribute__((section("named"))) int chosen;
        int f(void) { return one; }
        #pragma clang section relro=""
        int *const second[] = { &one };"#,
    );
    for model in ["-fno-pic", "-fPIC"] {
        folder.run("clang-22", &format!("--target=sparc64-linux-gnu {model} -c a.c -o theirs.o"));
        for assembler in ["-fintegrated-as", "-fno-integrated-as"] {
            folder.cc(&format!("{model} {assembler} -c a.c"));
            assert_eq!(folder.homes("a.o"), folder.homes("theirs.o"), "{model} {assembler}");
        }
    }
    assert_eq!(folder.homes("a.o")["zero"], "b NOBITS WA");

    folder.write("old.ll", "define void @f() \"implicit-section-name\"=\"t\" {\n  ret void\n}\n");
    folder.cc("-c old.ll");
    assert_eq!(folder.homes("old.o")["f"], "t PROGBITS AX");
}

#[test]
fn named_sections_have_the_types_and_flags_that_gcc_gives_them() {
    let kinds = [
        ("int NAME;", "z .bss.x .bssx .bss..x .sbss.x .noinit .persistent.bss .gnu.linkonce.sb.x .sdata"),
        ("int NAME = 1;", ".init.data .text.w .rodata.w .persistent"),
        (
            "const int NAME = 1;",
            "c .init.rodata .fini.x .init .text.c .data.c .data1 .note.x .notes .ctors.x",
        ),
        ("void *const NAME = &x;", "p .init_array .fini_array.5 .preinit_array .ctors"),
        ("__thread int NAME;", "t .tdata.x .tbss.x .gnu.linkonce.tb.x .gnu.linkonce.td.x"),
        ("void NAME(void) {}", "f .init.text .data.f .rodata.f"),
    ];
    let cases =
        kinds.iter().flat_map(|(definition, names)| names.split(' ').map(move |name| (definition, name)));
    let lines = cases.enumerate().map(|(index, (definition, name))| {
        format!("__attribute__((section(\"{name}\"))) {}\n", definition.replace("NAME", &format!("s{index}")))
    });
    let folder = Folder::new();
    folder.write("a.c", format!("extern int x;\n{}", lines.collect::<String>()));
    for model in ["-fno-pic", "-fPIC"] {
        folder.run(GCC, &format!("{model} -w -c a.c -o theirs.o"));
        folder.cc(&format!("{model} -c a.c"));
        assert_eq!(folder.homes("a.o"), folder.homes("theirs.o"), "{model}");
    }
}

#[test]
fn the_linker_keeps_associated_data_with_its_symbol_and_drops_excluded_data() {
    let folder = Folder::new();
    folder.write(
        "a.ll",
        r#"@unused = global i32 1
        @about_main = global [9 x i8] c"kept data", section "facts", !associated !0
        @about_unused = global [9 x i8] c"lost data", section "facts", !associated !{ptr @unused}
        @orphan = global i8 1, !associated !{ptr null}
        @excluded = constant [9 x i8] c"side data", section "side", !exclude !{}
        define i32 @main() {
          ret i32 0
        }
        !0 = !{ptr @main}
        "#,
    );
    for assembler in ["-fintegrated-as", "-fno-integrated-as"] {
        folder.cc(&format!("{assembler} -c a.ll"));
        let homes = folder.homes("a.o");
        assert_eq!([&homes["about_main"], &homes["excluded"]], ["facts PROGBITS WAL", "side PROGBITS E"]);
        for (option, expected) in [("", [true, true, false]), ("-Wl,--gc-sections", [true, false, false])] {
            folder.cc(&format!("a.o {option}"));
            let program = String::from_utf8_lossy(&folder.read("a.out")).into_owned();
            assert_eq!(["kept data", "lost data", "side data"].map(|text| program.contains(text)), expected);
        }
    }
    folder.write("bad.ll", "@x = global i8 0, !associated !{i32 1}\n");
    folder.refuse("check bad.ll", "`!associated` needs a node");
}

#[test]
fn an_object_records_the_capabilities_of_compiled_and_written_instructions() {
    let folder = Folder::new();
    folder.write("a.c", "int f(int a, int b) { asm(\"fzero %f0\"); return a * b + __builtin_popcount(a); }");
    folder.cc("-m32 -mcpu=niagara2 -O2 -c a.c");
    folder.cc("-m32 -mcpu=niagara2 -O2 -fno-integrated-as -c a.c -o theirs.o");
    assert!(folder.readelf("-A a.o").contains("popc|vis"));
    assert_eq!(folder.readelf("-A a.o"), folder.readelf("-A theirs.o"));
}

#[test]
fn a_data_layout_is_obeyed_or_refused() {
    let folder = Folder::new();
    let write = |layout: &str| {
        let body = "%field = getelementptr { i8, i128 }, ptr %p, i32 0, i32 1\n  ret ptr %field";
        let data = "@pair = global { i8, i128 } zeroinitializer";
        folder.write(
            "a.ll",
            format!("target datalayout = \"{layout}\"\n{data}\ndefine ptr @f(ptr %p) {{\n  {body}\n}}\n"),
        );
    };
    for (option, layout, offset) in [
        ("-m64", "E-m:e-i64:64-i128:128-n32:64-S128", 16),
        ("-m64", "E-m:e-i64:64-n32:64-S128", 8),
        ("-m64", "", 16),
        ("-m32", "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64", 16),
        ("-m32", "E-m:e-p:32:32-i64:64-f128:64-n32-S64", 8),
    ] {
        write(layout);
        let mut build = folder.command(crate::RESPARC, &format!("cc -O2 -S {option} a.ll"));
        crate::succeed(build.env_remove("RESPARC_NO_CACHE").env("RESPARC_CACHE_DIR", folder.path("cache")));
        let text = folder.text("a.s");
        assert!(text.contains(&format!("add %o0, {offset}, %o0")), "{layout}:\n{text}");
        assert!(text.contains(&format!(".size pair, {}", offset + 16)), "{layout}:\n{text}");
    }
    for (layout, cause) in [
        ("E", "implies `i64:32`"),
        ("E-i64:64-f64:32", "has `f64:32`"),
        ("E-i64:64-v128:64", "has `v128:64`"),
        ("E-i64:64-a:32", "has `a:32`"),
        ("E-i64:64-i8:8:32", "has `i8:8:32`"),
        ("E-i64:64-i128:128-i256:256", "has `i256:256`"),
        ("E-i64:64-p:64:64:64:32", "has `p:64:64:64:32`"),
        ("E-i64:64-m:o", "has `m:o`"),
        ("E-i64:64-p:32:32", "has 32-bit pointers"),
    ] {
        write(layout);
        folder.refuse("check a.ll", cause);
    }
}
