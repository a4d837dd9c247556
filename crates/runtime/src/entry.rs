//! The exported function that gives a template's function its name and its calling convention.

use crate::template::Format;

/// How a routine takes or gives what a template's function does.
#[derive(Clone, Copy)]
pub enum Value {
    Signed(u32),
    Unsigned(u32),
    Word,
    Float(Format),
    /// A float, of which the template has the bits.
    Bits(Format),
    /// The address of a quad, of which the template has the bits.
    Address,
    /// A quad that 32-bit code passes as a structure.
    Copied,
    /// A result that is a member of a structure in registers.
    Packed(Format),
    /// The outcome of `compare`, as the result of this expression of it.
    Outcome(&'static str),
}

impl Value {
    fn outer(self) -> String {
        match self {
            Value::Signed(bits @ ..=32) => format!("i{bits} sext"),
            Value::Unsigned(bits @ ..=32) => format!("i{bits} zext"),
            Value::Outcome(_) => "i32 sext".into(),
            Value::Bits(format) => format!("f{}", format.width),
            Value::Address => "word".into(),
            Value::Copied => "word copied(16; align 8)".into(),
            Value::Packed(format) => format!("f{} packed", format.width),
            _ => self.inner(),
        }
    }

    fn inner(self) -> String {
        match self {
            Value::Signed(bits) | Value::Unsigned(bits) | Value::Bits(Format { width: bits, .. }) => {
                format!("i{bits}")
            }
            Value::Word => "word".into(),
            Value::Float(format) | Value::Packed(format) => format!("f{}", format.width),
            Value::Address => "i128".into(),
            Value::Copied => "f128".into(),
            Value::Outcome(_) => "i32".into(),
        }
    }

    fn taken(self, cell: &str) -> String {
        match self {
            Value::Bits(_) => format!("bits.{}({cell})", self.inner()),
            Value::Address | Value::Copied => format!("mem.{}[{cell}; align 8]", self.inner()),
            _ => cell.into(),
        }
    }

    fn given(self, cell: &str) -> String {
        match self {
            Value::Bits(_) => format!("bits.{}({cell})", self.outer()),
            Value::Outcome(expression) => expression.replace("OUTCOME", cell),
            _ => cell.into(),
        }
    }
}

pub fn entry(name: &str, function: &str, params: &[Value], results: &[Value], is_64_bit: bool) -> String {
    let list = |values: &[Value], stem: &str, each: fn(Value, &str) -> String| {
        Vec::from_iter(
            values.iter().enumerate().map(|(index, &value)| each(value, &format!("{stem}{index}"))),
        )
        .join(", ")
    };
    let mut declared = list(params, "a", |value, cell| format!("{cell}: {}", value.outer()));
    let arguments = list(params, "a", Value::taken);
    let cells = list(results, "r", |value, cell| format!("{cell}: {}", value.inner()));
    let (types, start, end) = match results {
        [] => (String::new(), String::new(), String::new()),
        [Value::Address | Value::Copied] => {
            declared.insert_str(
                0,
                if is_64_bit { "result: word, " } else { "result: word result_address(16), " },
            );
            (String::new(), cells + " := ", format!("mem.{}[result; align 8] := r0", results[0].inner()))
        }
        _ => {
            let types = list(results, "", |value, _| value.outer());
            (format!(" -> {types}"), cells + " := ", format!("return {}", list(results, "r", Value::given)))
        }
    };
    format!(
        "export hidden fn \"{name}\"({declared}){types} {{\n    {start}call {function}({arguments})\n    {end}\n}}\n"
    )
}
