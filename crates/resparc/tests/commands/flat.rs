//! `-mflat`, beside GCC's.

use crate::Folder;
use crate::targets::DEBIANS_GCC;

/// Two copies call each other, with values in most registers across each call.
const HALF: &str = r#"
#include <stdarg.h>
typedef struct { long a, b, c, d, e; } Five;
typedef unsigned long Word;
Five OTHER(int, Word, Word, Word, Word, Word, Word, ...);
Five OWN(int depth, Word a, Word b, Word c, Word d, Word e, Word f, ...) {
    va_list rest;
    va_start(rest, f);
    Word g = va_arg(rest, Word), h = va_arg(rest, double), i = a * b, j = c ^ d, k = e * f, l = g - h, m = a * g;
    va_end(rest);
    if (depth == 0) return (Five){i, j, k, l, m};
    volatile char sized[depth % 3 ? depth : 5000];
    sized[depth - 1] = depth;
    Five got = OTHER(depth - 1, b + 1, c, d + i, e, f, g, j, 2.5 * depth);
    return (Five){got.a + a * i, got.b + b * j + sized[depth - 1], got.c + c * k + f, got.d + d * l + g, got.e + e * m + h};
}
#ifdef MAIN
int printf(const char *, ...);
int main(void) { Five got = OWN(20, 1, 2, 3, 4, 5, 6, 7ul, 8.0); printf("%lx %lx %lx %lx %lx", got.a, got.b, got.c, got.d, got.e); }
#endif
"#;

const THROWS: &str = r#"
extern "C" int printf(const char *, ...);
volatile int seed = 3;
struct Loud { int value; ~Loud() { printf("%d ", value); } };
__attribute__((noinline)) int inner(int n) { int kept = seed * n; if (n == 0) throw seed + 0; return inner(n - 1) * kept + seed; }
__attribute__((noinline)) int middle(int n) { Loud loud{seed * n}; return inner(n) + 1; }
int main() {
    int a = seed * 5, b = seed * 7, c = seed * 11;
    try { middle(12); } catch (int caught) { printf("%d %d %d %d", caught, a, b, c); }
}
"#;

#[test]
fn flat_code_and_gccs_call_each_other() {
    let folder = Folder::new();
    folder.write("half.c", HALF);
    let halves = ["-DOWN=one -DOTHER=two -DMAIN -c half.c -o 0.o", "-DOWN=two -DOTHER=one -c half.c -o 1.o"];
    for machine in ["-m32 -mcpu=v8", "-m64"] {
        let gcc = |words: &str| folder.run(DEBIANS_GCC, &format!("{machine} {words}"));
        let result = || {
            gcc("-static 0.o 1.o");
            folder.emulate("a.out")
        };
        halves.iter().for_each(|half| _ = gcc(half));
        let expected = result();
        for (ours, level) in [(0, "-O2"), (1, "-O2"), (1, "-O0")] {
            folder.cc(&format!("{machine} -mflat {level} --verify {}", halves[ours]));
            let listing = folder.run("sparc64-linux-gnu-objdump", &format!("-d {ours}.o"));
            assert!(!["save", "restore", "return"].iter().any(|word| listing.contains(word)), "{listing}");
            for theirs in ["-mflat", "-mno-flat"] {
                gcc(&format!("-O2 {theirs} {}", halves[1 - ours]));
                assert_eq!(result(), expected, "{machine} {level} {theirs}");
            }
        }
    }
}

#[test]
fn exceptions_pass_through_flat_frames() {
    let folder = Folder::new();
    folder.write("a.cpp", THROWS);
    for options in ["-m32 -O2", "-m32 -O0", "-m64 -O2", "-m32 -O2 -fno-integrated-as"] {
        folder.succeed(&format!("c++ -mflat -static {options} a.cpp"));
        assert_eq!(folder.emulate("a.out"), "36 3 15 21 33", "{options}");
    }
}
