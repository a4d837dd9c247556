//! Calls of the maths library, which has scalar routines for three of the four float types.

use rtl::{Access, Align, Conversion, Effects, SlotRole, Type, Value};

use crate::builder::{Builder, Members};

impl Builder {
    /// The result has the first operand's type.
    pub(crate) fn math<const N: usize>(&mut self, name: &str, operands: [Value; N]) -> Value {
        self.lanewise(operands, |rtl, lane| rtl.call_math(name, &lane, None))
    }

    /// Calls the routine for the first argument's type, which is the result's too unless one is given.
    pub(crate) fn call_math(&mut self, name: &str, arguments: &[Value], result: Option<Type>) -> Value {
        let ty = self.ty(arguments[0]);
        let working = working_type(name, ty);
        let widen = |&argument| match self.ty(argument) == ty {
            true => self.convert(Conversion::FloatExtend, argument, working),
            false => argument,
        };
        let arguments: Members = arguments.iter().map(widen).collect();
        let (suffix, mode) = match working {
            Type::F32 => ("f", "sf"),
            Type::F64 => ("", "df"),
            _ => ("l", "tf"),
        };
        let routine = if name == "powi" { format!("__powi{mode}2") } else { format!("{name}{suffix}") };
        let value = self.call_routine(&routine, &arguments, result.or(Some(working)));
        if !matches!(name, "frexp" | "modf")
            && let Some(call) = self.calls.last_mut()
        {
            call.effects = Effects::RETURNS;
        }
        self.convert(Conversion::FloatRound, value.expect("it has a result"), result.unwrap_or(ty))
    }

    /// `frexp` or `modf`, which give a second result through a pointer: a float, unless its type is given.
    pub(crate) fn split_float(&mut self, name: &str, value: Value, second: Option<Type>) -> [Value; 2] {
        let ty = self.ty(value);
        let stored = second.unwrap_or(working_type(name, ty.element()));
        let access = Access::aligned(Align::of(stored.bytes().into()));
        let (slot, mut seconds) =
            (self.new_slot(stored.bytes().into(), access.align, SlotRole::Object), Members::new());
        let first = self.lanewise([value], |rtl, [lane]| {
            let first = rtl.call_math(name, &[lane, slot], None);
            let loaded = rtl.load(stored, slot, access);
            let narrowed = rtl.convert(Conversion::FloatRound, loaded, second.unwrap_or(ty.element()));
            seconds.push(narrowed);
            first
        });
        [first, self.gathered(ty, seconds)]
    }
}

/// Halves are computed with enough bits that rounding twice does no harm.
fn working_type(name: &str, ty: Type) -> Type {
    match ty {
        Type::F16 if name == "fma" => Type::F64,
        Type::F16 => Type::F32,
        _ => ty,
    }
}
