//! What running a program cannot show: which instructions and registers are chosen, and what unwinders are told.

use crate::Folder;

const MACHINES: [&str; 5] =
    ["-m32 -mcpu=v8", "-m32 -mcpu=v8 -msoft-float", "-m32 -mcpu=v9", "-m64", "-m64 -msoft-float"];

impl Folder {
    /// With one space between words.
    fn instructions(&self, words: &str) -> Vec<String> {
        let assembly = self.succeed(&format!("{words} -o -"));
        let lines =
            assembly.lines().filter(|line| line.starts_with('\t') && !line.trim().starts_with(['.', '!']));
        lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    fn section(&self, object: &str, name: &str) -> Vec<u8> {
        self.run("sparc64-linux-gnu-objcopy", &format!("--dump-section {name}=section {object}"));
        self.read("section")
    }
}

fn uleb128(bytes: &mut &[u8]) -> usize {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    bytes.split_off(..length).unwrap().iter().rev().fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f))
}

/// The ranges of an exception table's call sites.
fn call_sites(table: &[u8]) -> Vec<std::ops::Range<usize>> {
    let mut rest = &table[2..];
    if table[1] != 0xff {
        uleb128(&mut rest);
    }
    rest = &rest[1..];
    let length = uleb128(&mut rest);
    let (mut rest, mut sites) = (&rest[..length], Vec::new());
    while !rest.is_empty() {
        let [start, length, _pad, _action] = [(); 4].map(|()| uleb128(&mut rest));
        sites.push(start..start + length);
    }
    sites
}

/// LLVM's libunwind takes a 32-bit call to return past its slot and past any `unimp`, and looks up the byte before.
#[test]
fn an_unwinder_that_steps_over_unimp_stays_in_the_call_site() {
    let folder = Folder::new();
    let prelude = "struct S { int a, b; }; S make(int); int plain(int); [[noreturn]] void fail();\n\
                   struct Guard { ~Guard(); };\n";
    for (body, fewest_unimps) in [
        ("try { return make(x).a; } catch (int) { return 0; }", 1),
        ("x = make(x).a; try { plain(x); } catch (int) {} return make(x).b;", 2),
        ("Guard guard; *q *= *q; plain(x); *q += 1; return make(x).a;", 3),
        ("Guard guard; plain(x); asm volatile(\"unimp 7\"); return 0;", 1),
        ("if (x) return 1; Guard guard; fail();", 0),
    ] {
        folder.write("f.cc", format!("{prelude}int f(int x, long double *q) {{ {body} }}"));
        for level in ["-O0", "-O2"] {
            folder.succeed(&format!("c++ -m32 -mcpu=v8 -fno-pic {level} -c f.cc"));
            let text = folder.section("f.o", ".text");
            let words: Vec<_> = text.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect();
            let (sites, mut unimps) = (call_sites(&folder.section("f.o", ".gcc_except_table")), 0);
            for call in (0..words.len()).filter(|&index| words[index] >> 30 == 1) {
                let next =
                    words.get(call + 2).unwrap_or_else(|| panic!("{body} {level}: it ends with a call"));
                let is_unimp = usize::from(next & 0xc1c0_0000 == 0);
                let site = sites.iter().find(|site| site.contains(&(4 * call))).unwrap();
                assert!(site.contains(&(4 * (call + 2 + is_unimp) - 1)), "{body} {level}: {call} {sites:?}");
                unimps += is_unimp;
            }
            assert!(unimps >= fewest_unimps, "{body} {level}");
        }
    }
}

#[test]
fn what_follows_a_32_bit_call_that_never_returns_is_in_its_function() {
    let folder = Folder::new();
    folder.write("f.cc", "[[noreturn]] void fail(int); void f() { fail(1); }");
    assert_eq!(folder.instructions("c++ -m32 -fno-pic -O2 -S f.cc").last().unwrap(), "unimp 0");
}

#[test]
fn a_volatile_access_is_one_instruction_wherever_one_can_do_it() {
    let folder = Folder::new();
    let types = [
        (2, "<2 x i8>"),
        (2, "{ i8, i1 }"),
        (4, "<4 x i8>"),
        (4, "<2 x half>"),
        (4, "[2 x i16]"),
        (4, "float"),
        (8, "i64"),
        (8, "double"),
        (8, "<8 x i8>"),
        (8, "<2 x i32>"),
        (8, "<2 x float>"),
        (8, "{ float, i16, <2 x i8> }"),
    ];
    // Each comes with how many accesses it takes.
    let mut bodies = Vec::new();
    for (bytes, ty) in types {
        let load = |align| format!("%v = load volatile {ty}, ptr %p, align {align}\n");
        bodies.push((2, format!("{}store volatile {ty} %v, ptr %q, align {bytes}", load(bytes))));
        bodies.push((1, load(bytes)));
        bodies.push((1, format!("store volatile {ty} zeroinitializer, ptr %q, align {bytes}")));
    }
    for bytes in [2, 4, 8] {
        let copy = |to| {
            format!("call void @llvm.memcpy(ptr align {to} %q, ptr align {bytes} %p, i32 {bytes}, i1 true)")
        };
        bodies.extend([(2, copy(bytes)), (1 + bytes, copy(1))]);
        bodies.push((1, format!("call void @llvm.memset(ptr align {bytes} %q, i8 7, i32 {bytes}, i1 true)")));
    }
    bodies.push((2, "%v = load volatile i64, ptr %p, align 4".into()));
    bodies.push((2, "%v = load volatile <8 x i8>, ptr %p, align 4".into()));
    bodies.push((2, "%v = load volatile <4 x i32>, ptr %p, align 16".into()));
    let function = |(number, (_, body)): (usize, &(_, String))| {
        format!(
            "define void @f{number}(ptr %p, ptr %q) {{\n{body}\ncall void @llvm.debugtrap()\nret void\n}}\n"
        )
    };
    folder.write("f.ll", bodies.iter().enumerate().map(function).collect::<String>());
    for machine in MACHINES {
        for level in ["-O0", "-Og", "-O2"] {
            let all = folder.instructions(&format!("llc -verify {machine} {level} f.ll"));
            let functions: Vec<_> = all.split(|inst| inst.starts_with("ta ")).collect();
            assert_eq!(functions.len(), bodies.len() + 1);
            for (insts, (expected, body)) in functions.into_iter().zip(&bodies) {
                let is_access =
                    |inst: &&String| inst.contains('[') && !inst.contains("[%fp") && !inst.contains("[%sp");
                assert_eq!(
                    insts.iter().filter(is_access).count(),
                    *expected,
                    "{machine} {level}\n{body}\n{insts:#?}"
                );
            }
        }
    }
}

#[test]
fn vis_needs_a_v9() {
    let folder = Folder::new();
    folder.write("f.c", "double f(void) { return 0; }");
    for options in ["-mcpu=v8 -mvis", "-mvis2 -mcpu=leon3", "--target=sparc-elf -mvis3"] {
        folder.refuse(&format!("cc -m32 {options} -O2 -c f.c"), "need a V9 processor");
    }
    let has_vis = |words| folder.instructions(words).iter().any(|inst| inst.starts_with("fzero"));
    assert!(
        has_vis("cc -m32 -mcpu=v9 -mvis -O2 -S f.c")
            && !has_vis("cc -m32 -mcpu=v8 -mvis -mno-vis -O2 -S f.c")
    );

    folder.write("f.ll", "define double @f() {\n  ret double 0.0\n}\n");
    assert!(!has_vis("llc -m32 -mcpu=ultrasparc -mattr=-v9 f.ll"));
    folder.write("module.ll", "module asm \"fzero %f0\"\n");
    folder.refuse("llc -m32 -mcpu=v8 -mattr=+vis -filetype=obj module.ll", "fzero");
}

#[test]
fn soft_float_code_has_no_vis() {
    let folder = Folder::new();
    folder.write("f.c", "unsigned long f(unsigned long x) { return x / 7; }");
    let has_vis = |words| folder.instructions(words).iter().any(|inst| inst.starts_with("umulxhi"));
    assert!(has_vis("cc -mcpu=niagara4 -O2 -S f.c") && !has_vis("cc -mcpu=niagara4 -msoft-float -O2 -S f.c"));
}

#[test]
fn operands_get_the_registers_that_gccs_constraints_name() {
    let folder = Folder::new();
    // In a function with a window, where the arguments arrive in `%i` registers.
    let operands = |template: &str, constraints: &str, arguments: &str| {
        let parameters = "i32 %a, i32 %b, i64 %l, double %d, ptr %p";
        let statement = format!("call void asm sideeffect \"{template}\", \"{constraints}\"({arguments})");
        folder.write(
            "f.ll",
            format!("define void @f({parameters}) {{\n{statement}\ncall void %p()\nret void\n}}\n"),
        );
        folder.succeed("llc -verify -m32 -mcpu=ultrasparc -filetype=obj f.ll");
        let listing = folder.run("sparc64-linux-gnu-objdump", "-d f.o");
        let mnemonic = format!("\t{} ", template.split(' ').next().unwrap());
        let (_, rest) = listing.split_once(&mnemonic).unwrap_or_else(|| panic!("{listing}"));
        rest.lines().next().unwrap().split(',').map(|operand| operand.trim().to_owned()).collect::<Vec<_>>()
    };
    let full_width = |register: &String| register.starts_with("%g") || register.starts_with("%o");
    assert!(operands("mulx $0, $1, ${2:L}", "h,h,h", "i32 %a, i32 %b, i64 %l").iter().all(full_width));
    let crowded = "i64 %l, i64 %l, i64 %l, i64 %l, i64 %l, i64 %l";
    assert!(operands("mulx $3, $4, $5", "r,r,r,h,h,h", crowded).iter().all(full_width));
    let even = |register: &String| register.ends_with(['0', '2', '4', '6']);
    assert!(operands("mulx $0, $1, $1", "U,U", "i32 %b, i32 %a").iter().all(even));
    let doubles = operands("faddd $0, $1, $1", "d,b", "double %d, double %d");
    assert!(
        doubles[0].strip_prefix("%f").unwrap().parse::<u8>().unwrap() < 32 && doubles[1].starts_with("%f")
    );
    for (letter, fits, too_large) in [("q", 3, 4), ("t", 31, 32), ("A", 15, 16)] {
        let second =
            |value| operands("mulx %g0, $0, %g0", &format!("r{letter}"), &format!("i32 {value}")).remove(1);
        assert!(!second(fits).starts_with('%') && second(too_large).starts_with('%'), "{letter}");
    }
    for letter in ["T", "W", "w"] {
        assert!(
            operands("ldx $0, %g0", &format!("*{letter}"), "ptr elementtype(i64) %p")[0].starts_with('[')
        );
    }
}

#[test]
fn the_cycle_counter_is_read_where_the_processor_has_one() {
    let folder = Folder::new();
    folder.write("f.c", "long long f(void) { return __builtin_readcyclecounter(); }");
    let reads = |words: &str| {
        let mut reads = folder.instructions(words).into_iter().filter(|inst| inst.starts_with("rd "));
        reads.next().unwrap_or_default()
    };
    assert_eq!(reads("cc -O2 -S f.c -m32 -mcpu=gr740"), "rd %asr23, %o1");
    assert_eq!(reads("build -S f.c -m32 --mcpu leon3 --mattr=+leoncyclecounter"), "rd %asr23, %o1");
    assert_eq!(reads("cc -O2 -S f.c -m32 -mcpu=leon3"), "");
    assert_eq!(reads("cc -O2 -S f.c"), "rd %tick, %o0");
    assert_eq!(reads("cc -O2 -S f.c -m32 -mcpu=v9"), "rd %tick, %g1");

    folder.write(
        "main.c",
        "int main(void) {
             unsigned long long start = __builtin_readcyclecounter();
             for (volatile int turn = 0; turn < 1000; turn++) (void)__builtin_readcyclecounter();
             return __builtin_readcyclecounter() <= start;
         }",
    );
    for options in ["-m32 -O0", "-m32 -O2", "-O2"] {
        folder.succeed(&format!("run --verify {options} main.c"));
    }
}

#[test]
fn an_impossible_stack_alignment_is_refused() {
    let folder = Folder::new();
    for bytes in [24, 512] {
        folder.write("f.ll", format!("define void @f() alignstack({bytes}) {{\n  ret void\n}}\n"));
        folder.refuse("check f.ll", "a power of two, at most 256");
    }
}
