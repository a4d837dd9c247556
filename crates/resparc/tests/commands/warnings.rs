//! The back end's warnings, and the places of its diagnostics in C.

use std::fs::File;

use serde_json::{Value, json};

use crate::Folder;
use crate::support::{RESPARC, outcome};

const DECLARATIONS: &str = r#"void never(void) __attribute__((error("too big")));
void seldom(void) __attribute__((warning("slow")));
void use(char *);
"#;

const IR: &str = r#"declare void @"\01seldom"() #0
define void @f() {
  call void @"\01seldom"()
  ret void
}
attributes #0 = { "dontcall-warn"="slow" }
"#;

impl Folder {
    /// `a.c` includes [`DECLARATIONS`] on its first line.
    fn with_c(text: &str) -> Folder {
        let folder = Folder::new();
        folder.write("a.h", DECLARATIONS);
        folder.write("a.c", format!("#include \"a.h\"\n{text}"));
        folder
    }

    /// The status, and the place and kind of each diagnostic.
    fn headings(&self, words: &str) -> String {
        let outcome = outcome(&mut self.command(RESPARC, words));
        let heading = |line: &str| {
            let (place, rest) = line.split_once(": ").filter(|(place, _)| place.contains(':'))?;
            Some(format!(", {place} {}", rest.split_once(':')?.0))
        };
        let headings = outcome.stderr.lines().filter(|line| !line.starts_with(' ')).filter_map(heading);
        format!("{}{}", outcome.status.unwrap(), headings.collect::<String>())
    }
}

#[test]
fn a_forbidden_call_is_shown_as_c_compilers_show_it() {
    let folder = Folder::with_c("void f(void) {\n\tseldom(); /* é */ never();\n}\n");
    folder.write("a.o", "earlier");
    expect_test::expect![[r#"
        a.c:3:2: warning: call of `seldom`, which has the `warning` attribute: slow [-Wattribute-warning]
            3 | 	seldom(); /* é */ never();
              | 	^~~~~~

        a.c:3:21: error: call of `never`, which has the `error` attribute: too big
            3 | 	seldom(); /* é */ never();
              | 	                  ^~~~~
    "#]]
    .assert_eq(&outcome(&mut folder.command(RESPARC, "cc -O2 -c a.c")).stderr);
    assert_eq!(folder.text("a.o"), "earlier");
    for words in
        ["cc -c -g", "cc -S -m32 -Og", "cc -O2 -Wa,-Av9b", "build -c", "build -c -j2 a.h.ll", "run", "check"]
    {
        folder.write("a.h.ll", "");
        assert_eq!(folder.headings(&format!("{words} a.c")), "1, a.c:3:2 warning, a.c:3:21 error", "{words}");
    }
}

#[test]
fn only_calls_that_reach_the_object_count() {
    let folder = Folder::with_c(
        "static void unused(void) { never(); }
static inline __attribute__((always_inline)) void check(int n) {
    if (n > 4)
        seldom();
}
void *address(void) { return never; }
void folded(void) { int n = 3; check(n); if (n == 4) unused(); }
void inlined(void) { check(5); use(0); }
void through_a_pointer(void) { void (*call)(void) = seldom; call(); }
",
    );
    for level in ["-Og", "-O2", "-O2 -g -fno-pic"] {
        let expected = "0, a.c:5:9 warning, a.c:9:22 note, a.c:10:61 warning";
        assert_eq!(folder.headings(&format!("cc -c {level} a.c")), expected, "{level}");
    }
}

#[test]
fn options_turn_warnings_off_or_into_errors() {
    let folder = Folder::with_c("void f(void) { char b[5000]; use(b); seldom(); }\n");
    for (options, expected) in [
        ("-Wframe-larger-than=9000", "0, a.c:2:38 warning"),
        ("-Wframe-larger-than=1024", "0, a.c:2:6 warning, a.c:2:38 warning"),
        ("-Wframe-larger-than=1024 -Werror", "1, a.c:2:6 error, a.c:2:38 error"),
        ("-Werror=frame-larger-than=1024", "1, a.c:2:6 error, a.c:2:38 warning"),
        (
            "-Wframe-larger-than=1024 -Wno-error=frame-larger-than= -Werror",
            "1, a.c:2:6 warning, a.c:2:38 error",
        ),
        ("-Wframe-larger-than=1024 -Wno-frame-larger-than -Werror -Wno-error", "0, a.c:2:38 warning"),
        ("-Wframe-larger-than=1024 -w -Werror", "0"),
        ("-Werror -Wno-attribute-warning", "0"),
        ("-Wno-attribute-warning -Werror=attribute-warning", "1, a.c:2:38 error"),
    ] {
        for command in ["cc -O2 -c", "check"] {
            assert_eq!(folder.headings(&format!("{command} {options} a.c")), expected, "{command} {options}");
        }
    }
}

#[test]
fn pragmas_win_over_options() {
    let folder = Folder::with_c(
        r#"#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattribute-warning"
#pragma GCC diagnostic ignored "-Wframe-larger-than="
void quiet(void) { char b[5000]; use(b); seldom(); }
#pragma GCC diagnostic pop
#define QUIETLY(x) _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wattribute-warning\"") x; _Pragma("GCC diagnostic pop")
void in_a_macro(void) { QUIETLY(seldom()) }
void loud(void) { seldom(); }
"#,
    );
    assert_eq!(folder.headings("cc -c -Werror -Wframe-larger-than=1024 a.c"), "1, a.c:9:19 error");
}

#[test]
fn ir_and_rtl_get_warnings_in_their_own_text() {
    let folder = Folder::new();
    folder.write("a.ll", IR);
    folder.write("a.rtl", folder.succeed("show --stage rtl a.ll"));
    let warned = outcome(&mut folder.command(RESPARC, "llc a.ll"));
    assert!(warned.status == Some(0) && warned.stderr.contains("a.ll:3:3"), "{}", warned.stderr);
    folder.refuse("llc -Werror a.ll", "slow [-Werror=attribute-warning]");
    folder.refuse("cc -c -Werror=frame-larger-than=100 a.rtl", "has 176 bytes, and the limit is 100");
    folder.refuse("llc -Wall a.ll", "no warning option `-Wall`");
    folder.cc("-c -Wall -w a.ll");
}

#[test]
fn a_warm_build_warns_as_a_cold_one_does() {
    let folder =
        Folder::with_c("static void in(void) { seldom(); }\nvoid f(void) { char b[500]; use(b); in(); }\n");
    let build = |cache: &str| {
        let mut command = folder.command(RESPARC, "build -c -Og -Wframe-larger-than=400 --format json a.c");
        let outcome =
            outcome(command.env_remove("RESPARC_NO_CACHE").env("RESPARC_CACHE_DIR", folder.path(cache)));
        (serde_json::from_str::<Value>(&outcome.stdout).unwrap()["compiled"].clone(), outcome.stderr)
    };
    let (_, cold) = build("cache");
    assert!(cold.contains("slow") && cold.contains("the limit is 400"), "{cold}");
    assert_eq!(build("cache"), (json!(0), cold));

    folder.write("a.h", DECLARATIONS.replace("slow", "sluggish"));
    folder.write("a.c", "\n".to_owned() + &folder.text("a.c"));
    let (_, cold) = build("other");
    assert!(cold.contains("a.c:3:24") && cold.contains("sluggish"), "{cold}");
    assert_eq!(build("cache"), (json!(0), cold));
}

#[test]
fn json_has_the_places_in_c() {
    let folder = Folder::with_c("#include \"b.h\"\nvoid f(void) { in(); }\n");
    folder.write("b.h", "static void in(void) { seldom(); }\n");
    let point = |offset, line, column| json!({ "offset": offset, "line": line, "column": column });
    let call = json!({ "start": point(45, 3, 16), "end": point(47, 3, 18) });
    let expected = json!({
        "file": "b.h",
        "severity": "warning",
        "code": "attribute-warning",
        "message": "call of `seldom`, which has the `warning` attribute: slow",
        "span": { "start": point(23, 1, 24), "end": point(29, 1, 30) },
        "related": [{ "file": "a.c", "message": "inlined here", "span": call }],
    });
    assert_eq!(serde_json::from_str::<Value>(&folder.succeed("check --format json a.c")).unwrap(), expected);
}

#[test]
fn errors_of_each_kind_of_item_name_their_lines() {
    for (text, place) in [
        ("void f(void) {\n  asm(\"nop\");\n  asm(\"nop\\n frob\");\n}", "a.c:4:3"),
        (
            "void f(void) { asm(\"nop\"); }\nasm(\"nop\");\n#define F \"frob\"\nasm(\"nop\\n\"\n  \"\\t\" F);",
            "a.c:6:3",
        ),
        ("int ok;\nchar huge[1L << 41] = {};", "a.c:3:6"),
        ("void f(void *p) {\n  __builtin_eh_return(0, p);\n}", "a.c:3:3"),
        ("void f(void) {}\n__attribute__((zero_call_used_regs(\"all\"))) void odd(void) {}", "a.c:3:50"),
        ("#line 70 \"made.y\"\nvoid f(void) { asm(\"frob\"); }", "made.y:70:16"),
    ] {
        let folder = Folder::with_c(text);
        for command in ["cc -c", "cc -c -O2 -g -ffile-prefix-map=a=b", "check"] {
            assert_eq!(
                folder.headings(&format!("{command} a.c")),
                format!("1, {place} error"),
                "{command}: {text}"
            );
        }
    }
}

#[test]
fn an_unsupported_builtin_is_refused_only_where_the_optimiser_leaves_it() {
    let text = "static void leave(int now, void *p) { if (now) __builtin_eh_return(0, p); }
void f(void *p) { leave(0, p); }";
    assert_eq!(Folder::with_c(text).headings("cc -c -O2 a.c"), "0");
    let folder = Folder::with_c(&text.replace("leave(0", "leave(!!p"));
    for build in ["cold", "cached"] {
        assert!(folder.headings("cc -c -O2 a.c").starts_with("1, a.c:2:48 error"), "{build}");
    }
}

#[test]
fn places_survive_every_form_of_input() {
    let folder = Folder::new();
    folder.write("größe.c", b"\xef\xbb\xbf\r\n/* \xe9 */ void f(void) { asm(\"nop\\n frob %g1\"); }");
    assert_eq!(folder.headings("show --stage code größe.c"), "1, größe.c:2:24 error");
    folder.cc("-E größe.c -o a.i");
    assert_eq!(folder.headings("cc -c a.i"), "1, größe.c:2:24 error");
    let mut piped = folder.command(RESPARC, "cc -c -xc -");
    let messages = outcome(piped.stdin(File::open(folder.path("größe.c")).unwrap())).stderr;
    assert!(
        messages.starts_with("<stdin>:2:24: error") && messages.contains("assembly `frob %g1`"),
        "{messages}"
    );

    folder.write(
        "a.cc",
        "namespace n { [[gnu::warning(\"no\")]] void old(int); }\nstruct S { ~S(); };\n\
         template <int N> void f() { S s; n::old(N); }\ntemplate void f<1>();\ntemplate void f<2>();\n",
    );
    assert_eq!(folder.headings("c++ -c a.cc"), "0, a.cc:3:34 warning");
    folder.refuse("c++ -c -Werror a.cc", "call of `n::old`");
}

#[test]
fn the_assemblers_warnings_obey_the_options() {
    let folder =
        Folder::with_c("void f(void) {\n  asm(\".if 0; .warning; .endif; .warning \\\"inner\\\"\");\n}\n");
    for (options, expected) in [
        ("-c", "0, a.c:3:3 warning"),
        ("-S -O2 -Werror", "1, a.c:3:3 error"),
        ("-c -Werror -Wno-inline-asm", "0"),
        ("-c -w", "0"),
    ] {
        assert_eq!(folder.headings(&format!("cc {options} a.c")), expected, "{options}");
    }
    folder.write("a.ll", "module asm \"nop\"\nmodule asm \".warning \\22outer\\22\"\n");
    folder.refuse("llc -Werror a.ll", "outer [-Werror=inline-asm]\n --> a.ll:2:1");
}
