//! The routines that generated code calls in place of instructions, under the names that GCC's library gives them.
//!
//! Each is a file of RTL, to be optimised and compiled for the program's own processor, ABI and errata, and to be a member of
//! an archive. A routine may call others: a product of floats needs one of integers.

mod entry;
mod template;

use sparc::Target;
use sparc::isa::Features;

use self::entry::Value::{self, *};
use self::template::{DOUBLE, Format, HALF, QUAD, SINGLE, fill, integer};

/// Those for half precision, which no GCC for SPARC has.
pub const HALF_ROUTINES: [&str; 4] = ["__extendhfsf2", "__truncsfhf2", "__truncdfhf2", "__trunctfhf2"];

/// What `compare` gives, as each kind of routine gives it.
const GREATER_IF_UNORDERED: &str = "OUTCOME == 1 ? -1 : zext.i32(OUTCOME != 0)";
const LESS_IF_UNORDERED: &str = "OUTCOME == 2 ? 1 : sext.i32(OUTCOME != 0)";

pub struct Routine {
    pub name: String,
    pub text: String,
}

struct Library<'a> {
    target: &'a Target,
    routines: Vec<Routine>,
}

/// All that code for this target may call.
pub fn routines(target: &Target) -> Vec<Routine> {
    let mut library = Library { target, routines: Vec::new() };
    library.add_integers();
    library.add_conversions();
    for format in [SINGLE, DOUBLE, QUAD] {
        library.add_arithmetic(format);
        library.add_complex(format);
        for bits in [32, 64, 128].into_iter().filter(|&bits| bits <= 2 * target.platform.word_bits) {
            library.add_integer_conversions(format, bits);
        }
    }
    library.add("__clear_cache", include_str!("clear_cache.rtl.in"), "clear_cache", &[Word, Word], &[]);
    library.routines
}

impl Library<'_> {
    fn add(&mut self, name: &str, text: &str, function: &str, params: &[Value], results: &[Value]) {
        let entry = entry::entry(name, function, params, results, self.target.is_64_bit());
        self.routines.push(Routine { name: name.into(), text: format!("@no_unwind_table\n{text}\n{entry}") });
    }

    fn add_integers(&mut self) {
        let word = self.target.platform.word_bits;
        let signs = |bits| fill(include_str!("signs.rtl.in"), &integer("INTEGER", "", bits)[..1]);
        let has_divide = word == 32 && self.target.has(Features::MUL_DIV);
        let (step, own) = if has_divide {
            ("divide_by_instruction", include_str!("divide_v8.rtl.in"))
        } else {
            ("divide_by_bits", "")
        };
        let mut words = integer("HALF", "PLACES", word);
        words.extend([("INTEGER".into(), format!("i{}", 2 * word)), ("DIVIDE".into(), step.into())]);
        let text = fill(include_str!("divide.rtl.in"), &words) + own + &signs(2 * word);
        let pair = Signed(2 * word);
        for function in ["udiv", "umod", "div", "mod"] {
            self.add(
                &format!("__{function}{}3", integer_mode(2 * word)),
                &text,
                function,
                &[pair; 2],
                &[pair],
            );
        }
        if word == 32 && !has_divide {
            let text = include_str!("v7.rtl.in").to_owned() + &signs(32);
            for (name, function) in [(".udiv", "udiv"), (".urem", "umod"), (".div", "div"), (".rem", "mod")] {
                self.add(name, &text, function, &[Word; 2], &[Word]);
            }
            self.add(".umul", &text, "umul", &[Word; 2], &[Word; 2]);
            self.add(".mul", &text, "mul", &[Word; 2], &[Word; 2]);
            self.add("__muldi3", &text, "mul_pairs", &[pair; 2], &[pair]);
        }
    }

    /// How the ABI's own routines for quads start, unless the target has GCC's.
    fn quad_prefix(&self, format: Format) -> Option<&'static str> {
        let prefix = if self.target.is_64_bit() { (!self.is_soft()).then_some("_Qp_") } else { Some("_Q_") };
        prefix.filter(|_| format == QUAD)
    }

    fn is_soft(&self) -> bool {
        self.target.has(Features::SOFT_FLOAT)
    }

    fn add_arithmetic(&mut self, format: Format) {
        let (text, mode) = (arithmetic(format), format.mode);
        let own = |function: &str| format!("{function}.{mode}");
        if let Some(prefix) = self.quad_prefix(format) {
            for (function, count) in [("add", 2), ("sub", 2), ("mul", 2), ("div", 2), ("sqrt", 1), ("neg", 1)]
            {
                self.add(
                    &format!("{prefix}{function}"),
                    &text,
                    &own(function),
                    &[Address; 2][..count],
                    &[Address],
                );
            }
            for (name, answer) in [
                ("cmp", "OUTCOME"),
                ("cmpe", "OUTCOME"),
                ("feq", "zext.i32(OUTCOME == 0)"),
                ("fne", "zext.i32(OUTCOME != 0)"),
                ("flt", "zext.i32(OUTCOME == 1)"),
                ("fle", "zext.i32(OUTCOME <= 1)"),
                ("fgt", "zext.i32(OUTCOME == 2)"),
                ("fge", "~OUTCOME & 1"),
            ] {
                self.add(
                    &format!("{prefix}{name}"),
                    &text,
                    &own("compare"),
                    &[Address; 2],
                    &[Outcome(answer)],
                );
            }
        } else if self.is_soft() {
            for function in ["add", "sub", "mul", "div"] {
                self.add(
                    &format!("__{function}{mode}3"),
                    &text,
                    &own(function),
                    &[Bits(format); 2],
                    &[Bits(format)],
                );
            }
            let (greater, less) = (GREATER_IF_UNORDERED, LESS_IF_UNORDERED);
            let unordered = ("unord", "zext.i32(OUTCOME == 3)");
            for (name, answer) in [
                ("eq", greater),
                ("ne", greater),
                ("lt", greater),
                ("le", greater),
                ("gt", less),
                ("ge", less),
                unordered,
            ] {
                self.add(
                    &format!("__{name}{mode}2"),
                    &text,
                    &own("compare"),
                    &[Bits(format); 2],
                    &[Outcome(answer)],
                );
            }
        }
    }

    fn add_conversions(&mut self) {
        let pairs = [(HALF, SINGLE), (SINGLE, DOUBLE), (SINGLE, QUAD), (DOUBLE, QUAD)];
        let pairs = pairs.into_iter().flat_map(|(narrow, wide)| [(narrow, wide), (wide, narrow)]);
        for (from, to) in pairs.chain([(DOUBLE, HALF), (QUAD, HALF)]) {
            let words =
                [from.words("SOURCE_"), to.words(""), integer("WIDE", "WIDER", from.width.max(to.width))];
            let text = arithmetic(from)
                + &arithmetic(to)
                + &fill(include_str!("between_floats.rtl.in"), &words.concat());
            let has_half = from == HALF || to == HALF;
            if let Some(prefix) = self.quad_prefix(from).or(self.quad_prefix(to)).filter(|_| !has_half) {
                let [(first, param), (second, result)] = [from, to].map(|format| {
                    if format == QUAD { ("q", Address) } else { (&format.mode[..1], Bits(format)) }
                });
                self.add(&format!("{prefix}{first}to{second}"), &text, "convert", &[param], &[result]);
            } else if has_half || self.is_soft() {
                let stem = if from.width < to.width { "extend" } else { "trunc" };
                self.add(
                    &format!("__{stem}{}{}2", from.mode, to.mode),
                    &text,
                    "convert",
                    &[Bits(from)],
                    &[Bits(to)],
                );
            }
        }
    }

    fn add_integer_conversions(&mut self, format: Format, bits: u32) {
        let words = [
            format.words(""),
            integer("INTEGER", "PLACES", bits),
            integer("WIDE", "WIDER", bits.max(format.width)),
        ];
        let text = arithmetic(format) + &fill(include_str!("with_integers.rtl.in"), &words.concat());
        for (is_signed, value, from) in
            [(true, Signed(bits), "from_signed"), (false, Unsigned(bits), "from_unsigned")]
        {
            if let Some(prefix) = self.quad_prefix(format).filter(|_| bits <= 64) {
                let names =
                    if self.target.is_64_bit() { ["ui", "i", "ux", "x"] } else { ["u", "i", "ull", "ll"] };
                let name = names[2 * usize::from(bits == 64) + usize::from(is_signed)];
                self.add(&format!("{prefix}qto{name}"), &text, "to_integer", &[Address], &[value]);
                self.add(&format!("{prefix}{name}toq"), &text, from, &[value], &[Address]);
            } else if self.is_soft() || bits > self.target.platform.word_bits {
                let (float, int) = (format.mode, integer_mode(bits));
                let (uns, un) = if is_signed { ("", "") } else { ("uns", "un") };
                self.add(&format!("__fix{uns}{float}{int}"), &text, "to_integer", &[Bits(format)], &[value]);
                self.add(&format!("__float{un}{int}{float}"), &text, from, &[value], &[Bits(format)]);
            }
        }
    }

    fn add_complex(&mut self, format: Format) {
        let text = fill(include_str!("complex.rtl.in"), &format.words(""));
        let is_64_bit = self.target.is_64_bit();
        let is_copied = format == QUAD && !is_64_bit;
        let float = if is_copied { Copied } else { Float(format) };
        let part = if is_copied || format == SINGLE && is_64_bit { Packed(format) } else { Float(format) };
        for function in ["mul", "div"] {
            self.add(
                &format!("__{function}{}c3", &format.mode[..1]),
                &text,
                function,
                &[float; 4],
                &[part; 2],
            );
        }
        self.add(&format!("__powi{}2", format.mode), &text, "power", &[float, Signed(32)], &[float]);
    }
}

fn arithmetic(format: Format) -> String {
    fill(include_str!("float.rtl.in"), &format.words(""))
}

fn integer_mode(bits: u32) -> &'static str {
    ["si", "di", "ti"][bits.ilog2() as usize - 5]
}
