//! The figures of each loop, against the instructions that QEMU runs.

use std::collections::BTreeSet;

use crate::report::reports;
use crate::support::folder::Folder;
use crate::support::{RESPARC, qemu, succeed};

/// Each function is called once, has no loop inside another, and takes every path through its loops.
const PROGRAM: &str = r#"
#define KEPT __attribute__((weak))
KEPT double weigh(double x) { return x + 1; }
KEPT long loop_sum(const long *p, long n) { long all = 0; while (n--) all += *p++ * 3; return all; }
KEPT void loop_copy(char *to, const char *from) { while ((*to++ = *from++)); }
KEPT long loop_collatz(long x) { long steps = 0; while (x != 1) x = x & 1 ? 3 * x + 1 : x / 2, steps++; return steps; }
KEPT void loop_paths(volatile long *p, long n) { for (long i = 0; i < n; i++) if (p[i] & 1) p[i] = p[i] / n + p[1]; }
KEPT double loop_spills(const long *p, long n, double by) { double all = 0; while (n--) all += weigh(p[n]) * by; return all; }
long cells[40];
char copy[40];
int main(void) {
    for (int i = 0; i < 40; i++) cells[i] = i;
    loop_sum(cells, 39), loop_copy(copy, "a text of some length"), loop_collatz(27), loop_paths(cells, 39);
    return loop_spills(cells, 39, 2) < 0;
}
"#;

#[test]
fn the_shortest_and_longest_turns_are_those_that_run() {
    for flags in ["-O2", "-Os -m32", "-O2 -mcpu=niagara"] {
        let folder = Folder::new();
        let source = folder.write("a.c", PROGRAM);
        folder.run(RESPARC, &format!("cc {flags} -static a.c -o a"));
        let mut emulator = qemu::emulator(&folder.path("a"));
        emulator.env("QEMU_SINGLESTEP", "1").env("QEMU_ONE_INSN_PER_TB", "1").env("QEMU_LOG", "exec,nochain");
        succeed(emulator.env("QEMU_LOG_FILENAME", folder.path("log")).arg(folder.path("a")));
        let log = String::from_utf8(folder.read("log")).unwrap();

        let mut checked = 0;
        for report in reports(&source, flags) {
            let name = report["function"].as_str().unwrap();
            let lines = log.lines().filter(|line| name.starts_with("loop_") && line.ends_with(name));
            let addresses =
                lines.map(|line| usize::from_str_radix(line.split('/').nth(1).unwrap(), 16).unwrap());
            let addresses: Vec<_> = addresses.collect();
            let run: Vec<_> = addresses.iter().map(|address| (address - addresses[0]) / 4).collect();
            let text = |at: usize| report["instructions"][at]["text"].as_str().unwrap();
            for each in report["loops"].as_array().unwrap() {
                let starts: Vec<_> = (0..run.len()).filter(|&step| each["header"] == run[step]).collect();
                // An annulled slot takes its cycle, but QEMU passes over it.
                let annulled =
                    |step: &usize| text(run[*step]).contains(",a") && run[step + 1] != run[*step] + 1;
                let figures = starts.windows(2).map(|turn| {
                    let count =
                        |start| (turn[0]..turn[1]).filter(|&step| text(run[step]).starts_with(start)).count();
                    [
                        turn[1] - turn[0] + (turn[0]..turn[1]).filter(annulled).count(),
                        count("ld"),
                        count("st"),
                    ]
                });
                let figures: BTreeSet<_> = figures.collect();
                let (Some(shortest), Some(longest)) = (figures.first(), figures.last()) else { continue };
                let number = |field: &str| each[field].as_u64().unwrap() as usize;
                let claimed = [each["turn"].as_array().unwrap().len(), number("loads"), number("stores")];
                assert_eq!((shortest[0], *longest), (number("shortest"), claimed), "{name} {flags}");
                checked += 1;
            }
        }
        assert!(checked >= 5, "{flags}: {checked}");
    }
}

#[test]
fn a_loop_after_data_in_assembly_has_its_own_instructions() {
    let folder = Folder::new();
    let text = "export fn f(p: word, n: i64) {
        asm(\"ba,a 1f\\n.skip 4000\\n1:\")
        while n != 0 { mem.i64[p; volatile], n := n, n - 1 }
    }";
    let file = folder.write("data.rtl", text);
    let report: serde_json::Value = serde_json::from_str(&crate::show(&file, "--format json")).unwrap();
    assert_eq!(report["loops"][0]["stores"], 1, "{report}");
    let graph = crate::show(&file, "--format dot --stage code");
    assert!(graph.lines().any(|node| node.contains("stx") && !node.contains("ba,a")), "{graph}");
    assert!(crate::show(&file, "--format html").contains("stx"));
}
