//! `check --advice`, and the options that `check` and `show` take from `cc` and from a compilation database.

use expect_test::expect;
use serde_json::{Value, json};

use crate::support::folder::Folder;
use crate::support::{RESPARC, outcome};

const HEADER: &str = "NUMBER weigh(long);
__attribute__((noinline)) static NUMBER all(long n) {
  NUMBER sum = 0;
  while (n--) sum += weigh(n);
  return sum;
}
";

const SOURCE: &str = "#include \"all.h\"
void fill(char *);
void large(void) { char buffer[9000]; fill(buffer); }
NUMBER deep(long n) {
  NUMBER total = all(n);
  while (n--) for (long i = n; i; i--) total += weigh(i);
  return total;
}
";

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("include/all.h", HEADER);
    folder.write("src/a.c", SOURCE);
    folder.write("build/flags", "-DNUMBER=double");
    let command = "gcc -O2 -fno-such-pass -I ../include @flags -MD -MF a.d -o a.o -c ../src/a.c";
    let entries = json!([
        { "directory": ".", "file": "../src/a.c", "command": command },
        { "directory": ".", "file": "start.S", "command": "gcc -c start.S" },
    ]);
    folder.write("build/compile_commands.json", entries.to_string());
    folder
}

#[test]
fn the_worst_comes_first_and_a_headers_functions_count() {
    let folder = project();
    let listed = folder.succeed("check --advice -I include -D NUMBER=double -std=gnu11 -Wall -c src/a.c");
    expect![[r#"
        src/a.c:6:15: in `deep`, this loop spills `total`, and reloads `total` [spill-in-loop, weight 128]
        include/all.h:4:3: in `all`, this loop spills `sum`, and reloads `sum` [spill-in-loop, weight 16]
        src/a.c:3:6: in `large`, the frame has 9184 bytes, which is too many for 13-bit offsets [large-frame, weight 9184]
    "#]].assert_eq(&listed);
    let found = outcome(&mut folder.command(RESPARC, "check --advice -p build"));
    assert_eq!((found.status, found.stdout), (Some(0), listed));
    assert!(found.stderr.contains("`src/a.c` is compiled without `-fno-such-pass`"), "{}", found.stderr);
    assert_eq!(folder.names(), ["build", "include", "src"]);
}

#[test]
fn a_baseline_fails_only_on_what_is_new() {
    let folder = project();
    folder.write("old.json", folder.succeed("check --advice --format json -p build -UNUMBER -DNUMBER=long"));
    let found = outcome(&mut folder.command(RESPARC, "check -p build --baseline old.json --format json"));
    assert_eq!(found.status, Some(1));
    let rows = found.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut rows: Vec<_> = rows.map(|it| json!([it["function"], it["code"], it["new"]])).collect();
    rows.dedup();
    let spill = |function| json!([function, "spill-in-loop", true]);
    assert!(rows.contains(&spill("deep")) && rows.contains(&spill("all")), "{rows:?}");
    assert_eq!(rows.last(), Some(&json!(["large", "large-frame", false])));

    folder.write("old.json", format!("\u{feff}{}", found.stdout.replace('\n', "\r\n")));
    folder.write("src/a.c", format!("\n\n#line 70 \"a.y\"\n{SOURCE}"));
    assert_eq!(folder.succeed("check -p build --baseline old.json"), "");
    assert!(folder.succeed("check -p build --advice").starts_with("src/a.c:9:15: in `deep`"));
    folder.refuse("check -p build --baseline src/a.c", "is not the output of");
}

#[test]
fn ir_has_advice_too() {
    let folder = Folder::new();
    folder
        .write("a.rtl", "extern fn fill(p: word)\nexport fn f() {\n slot b[9000]\n call fill(b)\n return\n}");
    assert!(folder.succeed("check --advice a.rtl").starts_with("a.rtl:2:11: in `f`, the frame has "));
}

#[test]
fn show_gives_the_code_that_cc_does() {
    let folder = project();
    for flags in
        ["-O2 -fno-pic -mcmodel=medlow", "-Os -m32 -mcpu=leon3 -fstack-clash-protection", "-O -x c++ -fwrapv"]
    {
        let words = format!("{flags} -Iinclude @build/flags src/a.c");
        let (shown, built) = (
            folder.succeed(&format!("show --stage code {words}")),
            folder.succeed(&format!("cc -S -o - {words}")),
        );
        let instructions = shown.lines().filter(|line| line.starts_with('\t') && !line.contains(".L"));
        assert!(
            instructions.clone().count() > 20 && instructions.clone().all(|line| built.contains(line)),
            "{flags}"
        );
    }
    folder.refuse("show --stage code -fno-such-pass src/a.c", "does not support the option `-fno-such-pass`");
    folder.write("b.c", "");
    folder.refuse("show --stage code -p build b.c", "`b.c` has no entry");
    folder.refuse("check -p src", "cannot read `src/compile_commands.json`");
}
