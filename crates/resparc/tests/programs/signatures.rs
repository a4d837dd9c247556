//! Seeded random call signatures. The program is its own companion (see `testdata/run/both_ways.h`), so each
//! function is called from resparc's code into GCC's and from GCC's into resparc's. The receiver checks every
//! scalar of every argument and of the result.

use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Abi {
    V9,
    V8,
    /// Through `resparc cc`, which tells the back end that the language is C.
    V8FromDriver,
}

pub fn program(seed: u64, abi: Abi) -> String {
    let types = match abi {
        Abi::V9 => [&SCALARS[..], &SCALARS_64].concat(),
        Abi::V8 => [&SCALARS[..], &SCALARS_32].concat(),
        Abi::V8FromDriver => [&SCALARS[..], &SCALARS_32, &SCALARS_FROM_DRIVER].concat(),
    };
    let mut generator =
        Generator { abi, types, random: Rng::with_seed(seed), text: PRELUDE.to_owned(), structures: 0 };
    let calls: String = (0..FUNCTIONS).map(|number| generator.function(number)).collect();
    let done = format!("{FUNCTIONS} calls");
    format!(
        "{}EXERCISE {{\n{calls}    puts(\"{done}\");\n}}\n\n// output: {done}\n// output: {done}\n",
        generator.text
    )
}

const PRELUDE: &str = r#"// companion: signatures.c
#include <stdarg.h>

#include "both_ways.h"

#define CHECK(test) if (!(test)) printf("%s, line %d: %s\n", __func__, __LINE__, #test)

"#;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Integer,
    Wide,
    Pointer,
    Real,
    Complex,
    ComplexInteger,
}

/// A type, with whether it can be a variadic argument as it is.
type Scalar = (&'static str, Kind, bool);

const SCALARS: [Scalar; 13] = [
    ("signed char", Kind::Integer, false),
    ("unsigned char", Kind::Integer, false),
    ("short", Kind::Integer, false),
    ("unsigned short", Kind::Integer, false),
    ("int", Kind::Integer, true),
    ("unsigned", Kind::Integer, true),
    ("long", Kind::Integer, true),
    ("char *", Kind::Pointer, true),
    ("float", Kind::Real, false),
    ("float", Kind::Real, false),
    ("double", Kind::Real, true),
    ("double", Kind::Real, true),
    ("long double", Kind::Real, true),
];

const SCALARS_64: [Scalar; 1] = [("__int128", Kind::Wide, true)];

const SCALARS_32: [Scalar; 8] = [
    ("long long", Kind::Integer, true),
    ("unsigned long long", Kind::Integer, true),
    ("_Complex float", Kind::Complex, true),
    ("_Complex double", Kind::Complex, true),
    ("_Complex long double", Kind::Complex, true),
    ("_Complex signed char", Kind::ComplexInteger, false),
    ("_Complex short", Kind::ComplexInteger, false),
    ("_Complex long long", Kind::ComplexInteger, true),
];

const SCALARS_FROM_DRIVER: [Scalar; 2] =
    [("_Complex int", Kind::ComplexInteger, false), ("long double", Kind::Real, true)];

/// Which structures of a single 16-byte scalar clang's V9 IR lets a back end place rightly.
#[derive(Clone, Copy, PartialEq)]
enum Aligned {
    Any,
    /// Of the variadic arguments after clang has miscounted the slots.
    Quad,
    None,
}

struct Value {
    ty: String,
    /// Each scalar's path, such as `.m1`, and its constant.
    scalars: Vec<(String, String)>,
}

impl Value {
    fn define(&self, name: &str) -> String {
        let assignments = self.scalars.iter().map(|(path, constant)| format!(" {name}{path} = {constant};"));
        format!("    {} {name};{}\n", self.ty, assignments.collect::<String>())
    }

    fn check(&self, name: &str) -> String {
        self.scalars
            .iter()
            .map(|(path, constant)| format!("    CHECK({name}{path} == {constant});\n"))
            .collect()
    }
}

struct Generator {
    abi: Abi,
    types: Vec<Scalar>,
    random: Rng,
    text: String,
    structures: usize,
}

impl Generator {
    /// Defines a function, and gives the statement that calls the other side's.
    fn function(&mut self, number: usize) -> String {
        let most = if self.random.bool() { 6 } else { 22 };
        let count = self.random.usize(1..=most);
        let is_variadic = self.random.u8(..4) == 0;
        let named = if is_variadic { self.random.usize(1..=count) } else { count };
        let (mut arguments, mut is_miscounted) = (Vec::new(), false);
        for index in 0..count {
            let aligned = match is_miscounted {
                false => Aligned::Any,
                true if index >= named => Aligned::Quad,
                true => Aligned::None,
            };
            // `va_start` needs the last named parameter to be unpromoted too.
            let value = self.value(is_variadic && index + 1 >= named, aligned);
            is_miscounted |=
                self.abi == Abi::V9 && matches!(&*value.ty, "float" | "long double" | "__int128");
            arguments.push(value);
        }
        let result = self.value(false, Aligned::Any);

        let (mut parameters, mut body, mut call) = (String::new(), String::new(), String::new());
        for (index, argument) in arguments.iter().enumerate() {
            let (name, ty) = (format!("a{index}"), &argument.ty);
            if index == named {
                _ = writeln!(body, "    va_list rest;\n    va_start(rest, a{});", named - 1);
            }
            if index < named {
                _ = write!(parameters, ", {ty} {name}");
            } else {
                _ = writeln!(body, "    {ty} {name} = va_arg(rest, {ty});");
            }
            body += &argument.check(&name);
            call += &argument.define(&name);
        }
        let (ty, ellipsis) = (&result.ty, if is_variadic { ", ..." } else { "" });
        body += &result.define("result");
        _ = writeln!(
            self.text,
            "FUNCTION({ty}, f{number}{parameters}{ellipsis}) {{\n{body}    return result;\n}}\n"
        );

        let names: Vec<_> = (0..count).map(|index| format!("a{index}")).collect();
        _ = writeln!(call, "    {ty} result = THERE(f{number})({});", names.join(", "));
        _ = writeln!(self.text, "static void call{number}(void) {{\n{call}{}}}\n", result.check("result"));
        format!("    call{number}();\n")
    }

    fn value(&mut self, is_variadic: bool, aligned: Aligned) -> Value {
        match self.random.u8(..16) {
            0..4 => self.structure(aligned),
            4 if aligned != Aligned::None => {
                let member =
                    self.scalar(|ty, _| ty == "long double" || ty == "__int128" && aligned == Aligned::Any);
                self.wrap(vec![member])
            }
            _ => self.scalar(|_, unpromoted| unpromoted || !is_variadic),
        }
    }

    fn structure(&mut self, aligned: Aligned) -> Value {
        let count = self.random.usize(1..=5);
        let aligned = if count > 1 { Aligned::Any } else { aligned };
        let suits = |ty: &str, _| match ty {
            "long double" => aligned != Aligned::None,
            "__int128" => aligned == Aligned::Any,
            _ => true,
        };
        let member = |_| if self.random.u8(..8) == 0 { self.structure(aligned) } else { self.scalar(suits) };
        let members = (0..count).map(member).collect();
        self.wrap(members)
    }

    /// Defines a structure of these members.
    fn wrap(&mut self, values: Vec<Value>) -> Value {
        let (mut members, mut scalars) = (String::new(), Vec::new());
        for (index, member) in values.into_iter().enumerate() {
            _ = write!(members, " {} m{index};", member.ty);
            scalars.extend(
                member.scalars.into_iter().map(|(path, constant)| (format!(".m{index}{path}"), constant)),
            );
        }
        self.structures += 1;
        let ty = format!("struct s{}", self.structures);
        _ = writeln!(self.text, "{ty} {{{members} }};");
        Value { ty, scalars }
    }

    fn scalar(&mut self, suits: impl Fn(&str, bool) -> bool) -> Value {
        let choices: Vec<_> =
            self.types.iter().copied().filter(|&(ty, _, unpromoted)| suits(ty, unpromoted)).collect();
        let (ty, kind, _) = self.random.choice(choices).unwrap();
        let (high, low) = (self.random.u64(..), self.random.u64(..));
        let mut real = |bits: u64| format!("0x1.{bits:016x}{:08x}p{}L", low as u32, self.random.i8(-20..20));
        let constant = match kind {
            Kind::Wide => format!("({ty})((unsigned __int128){high:#x} << 64 | {low:#x})"),
            Kind::Integer | Kind::Pointer => format!("({ty}){low:#x}"),
            Kind::Real => format!("({ty}){}", real(high)),
            Kind::ComplexInteger => format!("({ty})({}LL + {}LLi)", high as i64, low as i64),
            Kind::Complex => format!("({ty})__builtin_complex({}, {})", real(high), real(low)),
        };
        Value { ty: ty.to_owned(), scalars: vec![(String::new(), constant)] }
    }
}
