//! Random C programs that are dense in what the errata concern. They print a checksum on a bare LEON3.

use fastrand::Rng;

const FUNCTIONS: usize = 40;

const PRELUDE: &str = r#"
typedef unsigned u;
typedef double loose __attribute__((aligned(4)));
void print_number(u number, u base);
#define OPAQUE __attribute__((noinline, weak))
struct memory { u u[4]; float f[4]; double d[4]; unsigned long long l[2]; unsigned char b[4]; short h[4]; };
struct memory m = {{1, 2, 3, 4}, {1, -2, 3.5, 4}, {-1, 2.25, 3, 7}};
volatile struct memory v = {{5, 0, 7, 8}, {9, 2, -3, .5}, {1, 6, -3, 4}};
struct triple { u a, b, c; };

OPAQUE u mix(u a, u b) { return a * 3 + b; }
OPAQUE double blend(double a, float b) { return a / 2 + b; }
OPAQUE struct triple spread(u a) { return (struct triple){a, a + 1, a + 2}; }
OPAQUE void fill(char *bytes, u a) { *bytes = a; }

// What libatomic would do for a processor without these instructions.
u exchange(u *, u, int) __asm__("__atomic_exchange_4");
OPAQUE u exchange(u *at, u new, int order) { u old = *at; *at = new; return old; }
_Bool replace(u *, u *, u, int, int) __asm__("__atomic_compare_exchange_4");
OPAQUE _Bool replace(u *at, u *old, u new, int success, int failure) {
    if (*at == *old) return *at = new, 1;
    return *old = *at, 0;
}

// Which NaN an operation gives is open.
OPAQUE u bits(double d) {
    union { double d; u u[2]; } both = {d == d ? d : 0};
    return both.u[0] ^ both.u[1];
}

OPAQUE u digest(volatile struct memory *p, u sum) {
    for (u at = 0; at < 4; at++) {
        sum = sum * 31 + p->u[at] + bits(p->f[at]) + bits(p->d[at]) + p->b[at] + p->h[at];
        sum += p->l[at / 2] >> 8 * at;
        p->f[at] = (int)(sum % 13) - 4, p->d[at] = (int)(sum % 17) - 5;
    }
    return sum;
}
"#;

/// `U`, `F` and `D` stand for a variable of each type, `P` for a structure, `N` for an index, `C` for a condition
/// and `S` for some statements.
const SIMPLE: &[&str] = &[
    "U = U + U;",
    "U = U * U;",
    "U = U / (U | 1);",
    "U = (int)U % (int)(U % 128 + 1);",
    "U = Pu[N];",
    "U = Pu[N] ^ Pb[N];",
    "U += Ph[U % 4];",
    "Pu[N] = U;",
    "Pu[N] = U; Pu[N] = U + 1;",
    "Pb[N] = U;",
    "Ph[N] = U;",
    "Pl[N / 2] += U;",
    "Pl[0] = (unsigned long long)U * U;",
    "F = Pf[N];",
    "F = Pf[N]; F = Pf[N];",
    "Pf[N] = F;",
    "F = F + F;",
    "F = F * F; F = F - F; Pf[N] = F;",
    "F = F / F;",
    "F = __builtin_sqrtf(__builtin_fabsf(F));",
    "F = D;",
    "F = (int)U;",
    "D = Pd[N];",
    "Pd[N] = D;",
    "D = D + D;",
    "D = D * D;",
    "D = D * *(volatile loose *)&p->d[N];",
    "D = -D;",
    "D = D / D;",
    "D = D / D; D = D + D; F = F * F; D = D / D;",
    "{ double a = D / 3, b = D + D, c = D * D; D = a + b / D; D = c; }",
    "{ double a = D / D; v.d[N] = v.d[N] / v.d[N]; D = a; }",
    "D = __builtin_sqrt(__builtin_fabs(D));",
    "D = (double)F * F;",
    "U = C ? U : U;",
    "F = C ? F : F;",
    "D = C ? D : D;",
    "U = __atomic_exchange_n(&p->u[N], Pu[N], __ATOMIC_RELAXED);",
    "{ u old = Pu[N]; __atomic_compare_exchange_n(&p->u[N], &old, U, 0, 0, 0); U = old; }",
    "__atomic_thread_fence(__ATOMIC_SEQ_CST);",
    r#"__asm__ volatile("st %1, %0" : "=m"(p->u[N]) : "r"(U));"#,
    r#"__asm__ volatile("ld %1, %0" : "=r"(U) : "m"(p->u[N]));"#,
    r#"__asm__ volatile("fadds %1, %2, %0" : "=f"(F) : "f"(F), "f"(F));"#,
    r#"__asm__ volatile("tst %0; be 1f; nop; inc %0; 1:" : "+r"(U) : : "cc");"#,
    r#"__asm__ volatile("");"#,
];

const CALLS: &[&str] = &[
    "U = mix(U, Pu[N]);",
    "D = blend(D, F);",
    "U = spread(U).c;",
    "if (C) return mix(U, U);",
    "{ char bytes[U % 8 * 2000 + 1]; fill(bytes, U); U += *bytes; }",
    "{ char bytes[9000]; fill(bytes, U); U += *bytes; }",
];

const COMPOUND: &[&str] = &[
    "if (C) { S }",
    "if (C) { S } else { S }",
    "if (C) { S return U; }",
    "for (u turns = U % 4; turns; turns--) { S }",
    "switch (U % 8) { case 0: S case 1: S break; case 2: S break; case 3: S case 4: S break; case 5: S }",
    "{ __label__ a, b; void *volatile to = C ? &&a : &&b; goto *to; a: S b: S }",
];

const CONDITIONS: &[&str] = &["U < U", "U & 1", "(int)U > 2", "F < F", "D >= D", "D != 0"];

pub fn program(seed: u64) -> String {
    let mut writer = Writer { random: Rng::with_seed(seed), text: PRELUDE.into(), may_call: false };
    for number in 0..FUNCTIONS {
        writer.may_call = number % 2 == 0;
        writer.text += &format!(
            "OPAQUE u random{number}(struct memory *p, u u0, u u1, float f0, double d0) {{\n\
             u u2 = u0 ^ 5; float f1 = p->f[1], f2 = 3; double d1 = p->d[2], d2 = p->d[0];\n"
        );
        writer.expand("S S S S Pf[N] = F; Pd[N] = D; return U;", 0);
        writer.text += "\n}\n";
    }
    writer.text += "int main(void) {\nu sum = 0;\nfor (u turn = 0; turn < 16; turn++) {\n";
    for number in 0..FUNCTIONS {
        writer.text +=
            &format!("sum = digest(&m, digest(&v, random{number}(&m, sum, turn, m.f[0], m.d[1])));\n");
    }
    writer.text + "}\nprint_number(sum, 16);\n}\n"
}

struct Writer {
    random: Rng,
    text: String,
    may_call: bool,
}

impl Writer {
    fn expand(&mut self, template: &str, depth: u32) {
        let mut previous = ' ';
        for (at, letter) in template.char_indices() {
            let is_in_name = previous == '_'
                || previous.is_ascii_uppercase()
                || template[at + 1..].starts_with(|next: char| next.is_ascii_uppercase());
            previous = letter;
            match letter {
                _ if is_in_name => self.text.push(letter),
                'U' | 'F' | 'D' => {
                    self.text.extend([letter.to_ascii_lowercase(), self.random.digit(3)]);
                }
                'P' => self.choose(&["p->", "p->", "m.", "v."], depth),
                'N' => self.text.push(self.random.digit(4)),
                'C' => self.choose(CONDITIONS, depth),
                'S' => (0..self.random.u8(1..4)).for_each(|_| self.statement(depth)),
                _ => self.text.push(letter),
            }
        }
    }

    fn statement(&mut self, depth: u32) {
        match self.random.u32(..12) {
            0..3 if depth < 2 && self.random.u32(..=depth) == 0 => self.choose(COMPOUND, depth + 1),
            3 if self.may_call => self.choose(CALLS, depth),
            _ => self.choose(SIMPLE, depth),
        }
        self.text.push('\n');
    }

    fn choose(&mut self, templates: &[&str], depth: u32) {
        let template = templates[self.random.usize(..templates.len())];
        self.expand(template, depth);
    }
}
