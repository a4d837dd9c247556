//! The text of inline and module-level assembly in assembly output.

use crate::Folder;

impl Folder {
    /// Gives the listing of `a.c`, once GNU as has made the same sections of it as the object has.
    #[track_caller]
    fn listing(&self, options: &str) -> String {
        self.cc(&format!("{options} -c a.c"));
        self.cc(&format!("{options} -Wa,--fatal-warnings -c a.c -o listed.o"));
        let [ours, theirs] = ["a", "listed"].map(|name| {
            self.run(
                "sparc64-linux-gnu-ld",
                &format!("{name}.o -e 0 -Ttext=0x100000 -Tdata=0x400000 --section-start=table=0x200000 --section-start=.eh_frame=0x300000 --unresolved-symbols=ignore-all -o program"),
            );
            let frames = self.readelf("--debug-dump=frames-interp,decodedline,aranges -A program");
            let contents =
                self.run("sparc64-linux-gnu-objdump", "-s -j .data -j table program");
            // GNU as pads the end of code to its alignment, with `nop`s and a branch over them.
            let code = self.run("sparc64-linux-gnu-objdump", "-d --no-addresses program");
            let code = code.lines().filter_map(|line| line.strip_prefix('\t')?.split_once('\t'));
            let code: String = code.map(|(bytes, _)| bytes).collect();
            let code = code.trim_end_matches("01 00 00 00 ");
            let padding = code.rsplit_once("30 68 00 0").filter(|(_, rest)| rest.len() == 2);
            let contents = contents + padding.map_or(code, |(code, _)| code);
            // Entries of the unwind table may be padded differently.
            let rows = frames.lines().filter(|line| !line.contains(" CIE") && !line.contains(" FDE"));
            contents + &rows.collect::<Vec<_>>().join("\n")
        });
        self.cc(&format!("{options} -S a.c"));
        assert!(ours == theirs, "{options}:\n{ours}\n{theirs}\n{}", self.text("a.s"));
        self.text("a.s")
    }
}

fn has_line(text: &str, wanted: &str) -> bool {
    text.lines().any(|line| line.trim() == wanted)
}

#[test]
fn the_text_is_kept_with_its_operands_and_assembles_to_the_same_program() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        r#"asm("! before all\n.macro twice r\nadd \\r, \\r, \\r\n.endm\n.global helper\nhelper: twice %o0; retl; nop\n.data");
        static int counter = 1;
        static inline long spin(long n) {
            asm volatile(".macro down r\ndec \\r\n.endm\n.Lagain%=: brgz %0, .Lagain%= /* again */\ndown %0" : "+r"(n));
            return n;
        }
        long twice(long n) { return spin(spin(n) + 9); }
        long leaf(long n) { asm("inc %0 ! one more in %0" : "+r"(n)); return n; }
        void data(void) { asm volatile("named: .word 0x01000000"); asm volatile(" # nothing"); }
        int choose(long n) {
            asm goto("1: brz %0, %l2\nnop\n.pushsection table, \"a\"\n.align 8\n.xword 1b, %c1\n.byte 1\n.popsection"
                     : : "r"(n), "i"(&counter) : : zero);
            asm volatile(".section table\n.byte 2\n.align 4\n.word 3\n.previous\n.L0_0: nop\n.align 32");
            asm volatile(".cfi_remember_state\nnop\n.cfi_undefined %l0\nnop\n.cfi_restore_state");
            return counter++;
        zero:
            return 0;
        }"#,
    );
    for options in ["-O2 -g", "-O1 -ffunction-sections"] {
        let text = folder.listing(&format!("{options} -w -fno-pic -fasynchronous-unwind-tables"));
        for line in [
            "! before all",
            "helper: twice %o0; retl; nop",
            "inc %o0 ! one more in %o0",
            ".xword 1b, counter",
            "named: .word 0x01000000",
            "# nothing",
        ] {
            assert!(has_line(&text, line), "{line}:\n{text}");
        }
        assert!(text.contains("\n.Lagain10000: brgz") && text.contains(".Lagain10001 /* again */"), "{text}");
    }
}

#[test]
fn text_that_gnu_as_would_read_differently_comes_out_assembled_under_a_comment() {
    let folder = Folder::new();
    for (statement, options) in [
        ("nop // later", ""),
        ("mov %asi, %g1", ""),
        (".subsection 1; 1: nop; .previous; ba 1b; nop", ""),
        (".pushsection .text; unimp 1; .popsection", ""),
        (".data; .word 1; .text; nop", "-ffunction-sections"),
        (".cfi_undefined %l0", "-fno-asynchronous-unwind-tables -fno-unwind-tables"),
        (".loc 1 99", "-g"),
        (".section table, #alloc; .word 1; .previous", ""),
        ("set small, %g1", ""),
    ] {
        let rest = "asm(\"small = 5\"); __attribute__((section(\"table\"))) int entry = 1; void g(void) {}";
        folder.write("a.c", format!("void f(void) {{ asm(\"{statement}\"); }} {rest}"));
        let text = folder.listing(&format!("-O2 -fno-pic {options}"));
        assert!(has_line(&text, &format!("! {statement}")), "{text}");
    }
}

#[test]
fn a_header_of_offsets_can_be_made_from_text_that_is_not_assembly() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        r#"struct task { long state; int flags; };
        asm("->FIRST");
        int main(void) {
            asm volatile("\n.ascii \"->STATE %0 abc\"" : : "i"(sizeof(long)));
            asm volatile("\n.ascii \"->FLAGS %0 ab\"" : : "i"(__builtin_offsetof(struct task, flags)));
            asm volatile("\n->SIZE %0 sizeof(struct task)" : : "i"(sizeof(struct task)));
            asm volatile("\n->#a comment");
            asm volatile("\n#define NEGATIVE %0" : : "i"(-1));
            return 0;
        }"#,
    );
    let marked = |text: String| -> Vec<String> {
        let lines =
            text.lines().map(str::trim).filter(|line| line.contains("->") || line.starts_with("#define"));
        lines.map(String::from).collect()
    };
    for options in ["-O0", "-O2 -g", "-Og -g -m32", "-O2 -m32 -mcpu=leon3 -mfix-gr712rc"] {
        let theirs = marked(folder.run("sparc64-linux-gnu-gcc", &format!("{options} -S a.c -o -")));
        assert_eq!(
            (theirs.len(), marked(folder.cc(&format!("{options} -S a.c -o -")))),
            (6, theirs),
            "{options}"
        );
    }
    assert_eq!(marked(folder.cc("-O2 -fverbose-asm -S a.c -o -")), marked(folder.cc("-O2 -S a.c -o -")));
    folder.refuse("cc -c a.c", "misaligned");
}

#[test]
fn text_that_only_gnu_as_takes_runs_whatever_its_size() {
    let folder = Folder::new();
    folder.write(
        "a.cpp",
        r#"extern "C" int printf(const char *, ...);
        asm(".macro bump r\n.irpc n, 123\nadd \\r, \\n, \\r\n.endr\n.endm");
        void fail(int n) { if (n > 20) throw n; }
        int main(int n, char **) {
            try {
                for (;;) {
                    asm volatile("bump %0" : "+r"(n));
                    fail(n);
                }
            } catch (int thrown) { printf("%d", thrown); }
        }"#,
    );
    folder.succeed("c++ -O2 -g -fno-integrated-as a.cpp");
    assert_eq!(folder.emulate("a.out"), "25");
    // Where its instructions lie is not known, so `main` is not described.
    let ranges = folder.run("sparc64-linux-gnu-objdump", "-WL a.out");
    let lines =
        ranges.lines().filter_map(|row| row.strip_prefix("a.cpp")?.split_whitespace().next()?.parse().ok());
    assert_eq!(lines.max(), Some(3), "{ranges}");

    // Here the distance to the label is part of an instruction.
    let jump = "void f(int n) { void *volatile to = n ? &&a : &&b; asm(\".print \\\"\\\"; .nops 8\"); goto *to; a: f(0); b:; }";
    folder.write("jump.c", jump);
    folder.refuse("cc -O2 -fPIC -S jump.c", "its size must be known");
}

#[test]
fn what_an_object_cannot_hold_is_refused() {
    let folder = Folder::new();
    for (template, cause) in
        [(".word %=", "not of a number"), (".asciz \\\"%c0\\\"; .align 4", "a string can hold")]
    {
        folder.write("a.c", format!("int x; void f(void) {{ asm(\"{template}\" : : \"i\"(&x)); }}"));
        folder.refuse("cc -fno-pic -c a.c", cause);
    }
    assert!(folder.cc("-fno-pic -S a.c -o -").contains(".asciz \"x\""));
    folder.write("a.c", "asm(\".register %g2, name\");");
    folder.refuse("cc -c a.c", "a register cannot be given a symbol");
}

#[test]
fn without_the_integrated_assembler_text_is_left_as_it_is() {
    let folder = Folder::new();
    folder.write("a.c", "void f(void) { asm(\"mov %asi, %g1 // later\"); }");
    assert!(has_line(&folder.cc("-fno-integrated-as -S a.c -o -"), "mov %asi, %g1 // later"));
}
