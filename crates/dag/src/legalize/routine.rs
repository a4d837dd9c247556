//! Calls to the run-time routines that stand in for instructions.

use rtl::{Access, Align, Extension, Param, Type};

use super::call::Request;
use super::{Legalizer, Parts, Scalar};
use crate::Op;

impl Legalizer<'_> {
    /// Calls a run-time routine. With no result type, the scalar that it returns has no parts.
    pub(super) fn call_routine(
        &mut self,
        name: &str,
        arguments: &[(Param, Scalar)],
        result: Option<Type>,
    ) -> Scalar {
        let routine = self.external(name);
        let request = Request {
            callee: self.out.pure(Op::TargetAddress(routine, 0), self.machine.word, &[]),
            params: arguments.iter().map(|(param, _)| *param).collect(),
            arguments: arguments.iter().map(|(_, value)| value.clone()).collect(),
            fixed: arguments.len(),
            results: result.into_iter().map(Param::plain).collect(),
            returns_twice: false,
            source: None,
            carried: Vec::new(),
        };
        // The program does not see this call, so it must leave the pinned cells alone.
        let pinned = &self.machine.homes.volatile;
        let saved: Parts =
            pinned.iter().map(|&(number, ty)| self.out.unique(Op::ReadRegister(number), ty, &[])).collect();
        let returned = self.call(request, None);
        for (&(number, _), value) in pinned.iter().zip(saved) {
            self.out.effect(Op::WriteRegister(number), Type::NOTHING, &[value]);
        }
        self.returned_values(&returned).pop().unwrap_or(Scalar { bits: 0, parts: Parts::new() })
    }

    /// Calls a routine whose arguments all have one type.
    pub(super) fn call_on(&mut self, name: &str, ty: Type, values: &[&Scalar], result: Type) -> Scalar {
        let param = Param { extension: (ty == Type::F16).then_some(Extension::Zero), ..Param::plain(ty) };
        let arguments: Vec<_> = values.iter().map(|&value| (param, value.clone())).collect();
        self.call_routine(name, &arguments, Some(result))
    }

    /// Calls one of the machine's [`crate::QuadRoutines`]. An integer argument must fill its words.
    pub(super) fn call_quad(&mut self, name: &str, ty: Type, values: &[&Scalar], result: Type) -> Scalar {
        let access = Access::aligned(Align::of(self.machine.stack_align));
        let result_address = (result == Type::F128).then(|| self.scratch(0));
        let mut arguments: Vec<_> =
            result_address.map(|address| self.result_argument(address, result.bytes())).into_iter().collect();
        for (position, &value) in values.iter().enumerate() {
            arguments.push(if ty == Type::F128 {
                let address = self.scratch(position + 1);
                self.store(address, ty, &value.parts, access);
                self.word_argument(address)
            } else {
                (Param::plain(ty), value.clone())
            });
        }
        let returned = self.call_routine(name, &arguments, result_address.is_none().then_some(result));
        result_address.map_or(returned, |address| Scalar {
            bits: 128,
            parts: self.load(address, result, access, Extension::Zero),
        })
    }
}

/// GCC's name for a type, as the names of its run-time routines spell it.
pub(super) fn mode(ty: Type) -> &'static str {
    let names = if ty.is_float() { ["hf", "sf", "df", "tf"] } else { ["hi", "si", "di", "ti"] };
    names[ty.bits().ilog2() as usize - 4]
}
