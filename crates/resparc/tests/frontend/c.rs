//! Slices of C.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::Project;
use crate::support::{RESPARC, succeed, testdata};

const NOTHING: &str = "clang only preprocessed it";
const DECLARATIONS: &str = "something outside its function bodies changed";
const REACH: &str = "what else the file defines or describes";
const SLICE: &str = "function bodies, as the others had not changed";

const QUIET: &str = "-Wno-deprecated-non-prototype";

/// It makes the file large enough to be sliced. Nothing reaches the label, so it is quick to compile.
fn padding() -> String {
    format!(
        "void padding(volatile int n) {{\n    return;\nend: __attribute__((unused));\n{}}}\n",
        "    n;\n".repeat(11_000)
    )
}

fn unbuilt(options: &str) -> Project {
    let project = Project::new(&format!("{QUIET} {options} parts.c"));
    for name in ["parts.c", "parts.h"] {
        project.folder.write(name, fs::read(testdata("edits").join(name)).unwrap());
    }
    project.folder.write("padding.h", padding());
    project
}

fn built(options: &str) -> Project {
    let project = unbuilt(options);
    project.rebuild("no earlier build");
    project
}

/// `declares` is in every slice.
fn bodies(changed: usize) -> String {
    format!("clang read {} of its 14 function bodies", changed + 1)
}

const SETTINGS: [&str; 3] =
    ["-O2 -Wall -Wextra -MMD", "-O2 -g -fPIC -fdata-sections", "-O0 -g -fdebug-prefix-map=/=/else/"];

#[test]
fn an_edit_to_a_body_hands_clang_only_that() {
    for options in SETTINGS {
        let project = built(options);
        let first = |old, new, changed| project.edit("parts.c", old, new, &bodies(changed));
        first("puts(\"shared\");", "puts(\"new\"); puts(\"first\");", 1);
        first("{ int kept; } local = { n }", "{ char added; int kept; } local = { 0, n }", 1);
        first("static int calls;", "static int calls = 4, more; n += more++;", 1);
        first("{ static int calls = 2; counter += calls++; }", "", 1);
        first("a + b[0]", "a - b[1]", 1);
        first("zähler++", "++zähler", 1);
        first("n ^ 1", "n ^ 9", 1);
        project.edit("parts.h", "2 * n", "n + n + 1", &bodies(1));
        project.edit("parts.h", "SCALE 3", "SCALE 2", if options.contains("-g") { "" } else { SLICE });
        // `line` has another number in it.
        first("puts(\"new\");", "\n\n    puts(\"lower\");", 2);
        project.rebuild(NOTHING);
    }
}

#[test]
fn functions_come_and_go_with_their_users() {
    for options in ["-O0", "-O2 -g"] {
        let project = built(options);
        project.edit("parts.c", "n + counter", "idle(n) + counter", &bodies(3));
        project.edit("parts.c", "idle(n) + counter", "idle_table[n](n) + counter", &bodies(2));
        project.edit("parts.c", "n += helper(n);", "n += exported(n);", &bodies(1));
        project.edit("parts.c", "n += exported(n);", "(void)helper;", &bodies(2));
        // Whether clang still emits it depends on a use that the IR does not show.
        project.edit("parts.c", "(void)helper;", "", REACH);
    }
}

#[test]
fn types_that_only_a_cast_or_an_enumerator_names_are_described_as_in_a_whole_run() {
    let project = built("-O2 -g");
    project.edit("parts.c", "n + counter", "LARGE + !(struct later_cast *)&n + counter", &bodies(1));
    project.edit("parts.c", "p->x", "p->y", &bodies(1));
    project.edit("parts.c", "w->second", "w->first", &bodies(1));
    for gone in ["!(struct later_cast *)&n + ", "LARGE + ", " + FOLDED"] {
        project.edit("parts.c", gone, "", REACH);
    }
}

#[test]
fn comments_and_unused_parts_of_a_header_compile_nothing() {
    for options in SETTINGS {
        let project = built(options);
        for (file, old, new) in [
            ("parts.c", "// The tests", "// All the tests"),
            ("parts.c", "    return n + counter", "    /* A\n       comment. */\n\n    return n + counter"),
            ("parts.h", "#pragma once", "#pragma once\n\n// More lines.\n"),
            ("parts.h", "    int x, y;", "    // In a type.\n    int x, y;"),
            ("parts.h", "NEVER_USED 1", "NEVER_USED \\\n    2"),
            ("parts.h", "return 1;", "return 2;"),
        ] {
            project.edit(file, old, new, NOTHING);
        }
        // These move tokens whose places the preprocessor does not tell.
        project.edit("parts.c", "twice(n) +\n", "twice(n) +\n\n", &bodies(1));
        project.edit("parts.c", "    puts(\"second\")", "      puts(\"second\")", &bodies(1));
        project.edit(
            "parts.h",
            "int first;\n",
            "int first;\n\n",
            if options.contains("-g") { DECLARATIONS } else { SLICE },
        );
    }
}

#[test]
fn what_can_change_other_functions_takes_the_whole_run() {
    let project = built("-O2 -std=gnu89");
    for (file, old, new, work) in [
        ("parts.h", "int x, y;", "int y, x;", DECLARATIONS),
        ("parts.c", "int tentative;", "int tentative = 1;", DECLARATIONS),
        ("parts.c", "return n ^ 1;", "\n#pragma pack(1)\nreturn n ^ 1;", "`in_table` changed, and has"),
        ("parts.c", "return elsewhere;", "return -elsewhere;", "`declares` changed, and has"),
        ("parts.c", "a + b[0]", "undeclared(a)", "`old_style` changed, and has"),
        ("parts.c", "n + counter", "row_a + counter", ""),
        (
            "parts.c",
            "#include \"parts.h\"",
            "#include \"parts.h\"\n#include <limits.h>",
            "the files that it includes",
        ),
        ("parts.c", "__LINE__", "__builtin_LINE()", "uses `__builtin_LINE`"),
        ("parts.c", "// The tests", "\n// The tests", "uses `__builtin_LINE`"),
        ("parts.c", "__builtin_LINE()", "__COUNTER__", ""),
        ("parts.c", "p->x", "__COUNTER__", "uses `__COUNTER__`"),
    ] {
        project.edit(file, old, new, work);
    }
    let project = built("-O0");
    project.edit(
        "parts.h",
        "static inline int twice",
        "__attribute__((always_inline)) static inline int twice",
        "",
    );
    project.edit("parts.h", "2 * n", "3 * n", "uses `always_inline` at `-O0`");
    let project = built("-O2");
    project.edit(
        "parts.c",
        "static int helper(int n)",
        "static int helper(int) __asm__(\"other\");\nstatic int helper(int n)",
        "",
    );
    project.edit("parts.c", "n + calls++", "n - calls++", "uses `other` as the symbol");
}

/// Builds the file with more text near its end, and then edits it.
#[track_caller]
fn check_with(options: &str, added: &str, (old, new): (&str, &str), work: &str) {
    let project = unbuilt(options);
    project.replace("parts.c", "int exported(int n) {", &format!("{added}\nint exported(int n) {{"));
    project.rebuild("");
    project.edit("parts.c", old, new, work);
}

#[test]
fn what_the_preprocessor_does_not_show_takes_the_whole_run() {
    let packed = "#define PACKING 4\n#pragma pack(PACKING)\nstruct s { char a; int b; };\nint size = sizeof(struct s);";
    check_with("-O2", packed, ("PACKING 4", "PACKING 1"), "the macro `PACKING` in a pragma");
    check_with("-O2", "const char raw[] = R\"(a\n z)\";", (" z)", "  z)"), "a raw string");
}

#[test]
fn what_a_first_use_decides_takes_the_whole_run() {
    let prototype = "struct ops { long (*find)(); };\nvoid f(void) {\nlong find(); find();\n}\nlong g(void) { return find(); }";
    check_with("-O2 -std=gnu89", prototype, ("long find(); find();", ""), "`f` changed, and has");
    let late = "extern int a, b;\nint f(void) { return b; }\nint g(void) { return a; }\n\
                __attribute__((section(\"late\"))) int a = 1, b = 2;";
    check_with("-O2", late, ("return b;", "return 0;"), REACH);
    check_with(
        "-O2 -g",
        "static const int low = 2;\nint f(int i) { return i-->low; }",
        ("i-->low", "i"),
        REACH,
    );
}

#[test]
fn a_table_of_static_variables_keeps_its_order() {
    let project = unbuilt("-O2 -S");
    let row = |name: &str, rest: &str| {
        format!("void {name}(void) {{ static int row __attribute__((used, section(\"rows\"))); {rest} }}\n")
    };
    let rows =
        format!("void later(void);\n{}{}int exported(int n) {{", row("early", "later();"), row("later", ""));
    project.edit("parts.c", "int exported(int n) {", &rows, "");
    project.edit("parts.c", "n ^ 1", "n ^ 7", "only their order tells apart");
    let text = String::from_utf8(project.folder.read("out.o")).unwrap();
    assert!(text.find("early.row:").unwrap() < text.find("later.row:").unwrap());
}

#[test]
fn stubs_suit_any_function_and_any_warnings() {
    let functions = "typedef int T;\nint unnamed(const T, int flattened) { return flattened; }\n\
        void unrolled(int *p) {\n#pragma GCC unroll 4\nwhile (*p) *p++ = 0;\n}\n\
        static void tagged(void) { static char tag[] __attribute__((used)) = \"tag\"; }\nvoid user(void) { tagged(); }";
    let project = unbuilt("-O0 -std=gnu23 -pedantic -Wmissing-noreturn -Werror");
    project.replace("parts.c", "(a, b) int a; char *b;", "(int a, char *b)");
    project.edit("parts.c", "int exported(int n) {", &format!("{functions}\nint exported(int n) {{"), "");
    project.edit("parts.c", "n ^ 1", "n ^ 7", SLICE);
}

#[test]
fn warnings_are_those_of_a_whole_run() {
    let project = built("-O2 -Wall -Wextra -fdiagnostics-color");
    assert!(
        project.edit("parts.c", "return a + b[0];", "return a;", &bodies(1)).contains("unused parameter 'b'")
    );
    // The body with the warning is read again, on its new lines.
    assert!(project.edit("parts.c", "p->x * SCALE", "p->y\n\n* SCALE", &bodies(3)).contains("parts.c:37:"));
    assert!(project.rebuild(NOTHING).contains("unused parameter 'b'"));
    assert!(
        project
            .edit("parts.c", "n += helper(n);", "", "warnings outside")
            .contains("unused function 'helper'")
    );
    assert!(project.edit("parts.c", "n ^ 1", "n ^ 3", SLICE).contains("unused function 'helper'"));
    assert!(
        project
            .edit("parts.c", "    puts(\"second\")", "/* /* */\n    puts(\"second\")", "")
            .contains("-Wcomment")
    );
    // A local of the same name is no use of it.
    project.edit("parts.c", "n + counter", "({ int FOLDED = n; FOLDED; }) + counter", SLICE);
    assert!(
        project
            .edit("parts.c", " + FOLDED + ", " + ", "warnings outside")
            .contains("unused variable 'FOLDED'")
    );
    // The note shows a line of a body that did not change.
    project.edit("parts.c", "int line(void)", "__attribute__((deprecated)) int line(void)", DECLARATIONS);
    assert!(project.edit("parts.c", "+ tentative", "+ line()", SLICE).contains("__LINE__"));
}

#[test]
fn a_broken_state_costs_the_next_edit_nothing() {
    let project = built("-O2 -g -Wall -Werror -MD");
    for (broken, error) in
        [("n ^ ", "expected expression"), ("{ n", "expected"), ("n / 0", "division by zero")]
    {
        project.edit("parts.c", "n ^ 1", broken, error);
        project.edit("parts.c", &format!("return {broken};"), "return n ^ 1 ^ 4;", "");
        project.edit("parts.c", "n ^ 1 ^ 4", "n ^ 1", &bodies(1));
    }
}

#[test]
fn another_clang_another_option_or_another_header_on_the_path_is_noticed() {
    let mut project = unbuilt("-O2 -Inear -Ifar");
    project.folder.write("far/found.h", "#define FOUND 1\n");
    project.replace("parts.c", "#include \"parts.h\"", "#include \"parts.h\"\n#include <found.h>");
    project.replace("parts.c", "n ^ 1", "n + FOUND > n");
    let clang = project.folder.write("clang", "#!/bin/sh\nexec clang-22 \"$@\"\n");
    fs::set_permissions(&clang, Permissions::from_mode(0o755)).unwrap();
    project.environment.push(("RESPARC_CLANG", clang.display().to_string()));
    project.rebuild("no earlier build");
    project.rebuild(NOTHING);
    project.edit("clang", "clang-22", "clang-22 -fwrapv", "clang or its settings changed");
    project.folder.write("near/found.h", "#define FOUND 0\n");
    project.rebuild("the files that it includes changed");
    project.words += " -fno-strict-aliasing";
    project.rebuild("no earlier build");
    project.words += " -fexceptions";
    project.rebuild("compiled with `-fexceptions`");
}

#[test]
fn a_rule_has_the_systems_headers_only_if_asked() {
    for (options, has_them) in [("-O2 -MMD", false), ("-O2 -Wp,-MD,out.d", true)] {
        let project = unbuilt(options);
        project.replace("parts.c", "#include \"parts.h\"", "#include <errno.h>\n#include \"parts.h\"");
        project.rebuild("no earlier build");
        project.edit("parts.c", "n ^ 1", "n ^ EDOM", &bodies(1));
        assert_eq!(String::from_utf8(project.folder.read("out.d")).unwrap().contains("errno.h"), has_them);
    }
}

#[test]
fn files_as_people_save_them_are_sliced_too() {
    let variants: [fn(String) -> String; 3] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{}", text.replace("    ", "\t")),
        |text| text.trim().into(),
    ];
    for variant in variants {
        let mut project = unbuilt("-O2 -g");
        let text = String::from_utf8(project.folder.read("parts.c")).unwrap();
        project.folder.write("größe.c", variant(text));
        project.words = project.words.replace("parts.c", "größe.c");
        project.rebuild("no earlier build");
        project.edit("größe.c", "n ^ 1", "n\n^ 7", &bodies(2));
    }
}

#[test]
fn lines_follow_line_directives() {
    let project = unbuilt("-O2 -g");
    project.replace("parts.c", "int old_style", "#line 100 \"other.y\"\nint old_style");
    project.replace("parts.c", "int declares", "#line 200 \"parts.c\"\nint declares");
    project.rebuild("no earlier build");
    project.edit("parts.c", "n ^ 1", "n\n^ 7", &bodies(1));
    project.edit("parts.c", "a + b[0]", "a\n+ b[2]", &bodies(2));
}

#[test]
fn a_small_file_or_a_small_cache_takes_the_whole_run() {
    let mut project = unbuilt("-O2");
    project.environment.push(("RESPARC_CACHE_SIZE", "600KiB".into()));
    project.rebuild("no earlier build");
    project.edit("parts.c", "n ^ 1", "n ^ 7", "no earlier build");
    project.folder.write("padding.h", "");
    project.rebuild("too small");
}

#[test]
fn a_sliced_program_runs_and_build_explains_in_json() {
    let project = unbuilt("");
    project
        .folder
        .write("main.c", "int elsewhere, größe(int);\nint main(void) { return größe(21) != 63; }\n");
    let build = || {
        let mut command = project.folder.command(RESPARC, "build parts.c main.c -w --explain --format json");
        let printed = succeed(command.env("RESPARC_CACHE_DIR", project.folder.path("cache")));
        serde_json::from_str::<serde_json::Value>(&printed).unwrap()["front_end"][0]["ran"].clone()
    };
    assert_eq!(build(), "whole");
    project.replace("parts.h", "2 * n", "3 * n");
    assert_eq!(build(), "slice");
    project.folder.run("qemu-sparc64", "-L /usr/sparc64-linux-gnu a.out");
}
