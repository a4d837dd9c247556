//! Signatures and calls.

use super::exprs::Context::{Typed, Untyped};
use super::{Printer, Source, align, chosen, commas, spaced};
use crate::{CallId, Extension, Function, Op, Param, Passing, Signature, Subject, Tail, Type, Value};

/// What the text declares a symbol to be, which decides how a call to it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Declared {
    /// A function with no prototype.
    #[default]
    Open,
    Function {
        params: Vec<Param>,
        results: Vec<Param>,
        variadic: bool,
    },
    /// Data or a label.
    Other,
}

impl Declared {
    pub fn function(function: &Function, signature: Signature) -> Declared {
        let params = &function.params[signature.params];
        Declared::Function {
            params: params[..signature.fixed.map_or(params.len(), |fixed| fixed as usize)].to_vec(),
            results: function.params[signature.results].to_vec(),
            variadic: signature.fixed.is_some(),
        }
    }
}

impl Printer<'_> {
    /// A call that agrees with its callee's prototype does not repeat it. One that disagrees goes by address.
    pub(super) fn call(&mut self, value: Value, id: CallId) -> String {
        let (function, call) = (self.function, self.function.calls[id]);
        let (callee, arguments) = (function.operand(value, 0), function.call_operands(value).0);
        let declared = match function[callee].op {
            Op::Symbol(symbol, 0) => self.context.declared.get(symbol).unwrap_or(&Declared::Open),
            _ => &Declared::Other,
        };
        let params = &function.params[call.signature.params];
        let fixed = call.signature.fixed.map_or(params.len(), |fixed| fixed as usize);
        let agrees = *declared == Declared::function(function, call.signature)
            && params[fixed..].iter().all(|param| !matches!(param.ty, Type::F16 | Type::F32));
        let address = self.expr(callee, Typed);
        let callee =
            if agrees || *declared == Declared::Open { address[1..].into() } else { format!("({address})") };
        let receivers = self.receivers(value, id);
        let (arguments, results) = if agrees {
            (self.checked_arguments(params, arguments, fixed), String::new())
        } else {
            self.own_signature(call.signature, arguments, !receivers.is_empty())
        };
        let options = commas(chosen([
            (call.tail == Tail::Allowed, "tail"),
            (call.tail == Tail::Required, "must_tail"),
            (call.returns_twice, "returns_twice"),
            (call.is_pure, "pure"),
        ]));
        format!("{receivers}call {callee}({arguments}{}){results}", spaced("; ", &options))
    }

    /// A call names all of its results, or none.
    fn receivers(&mut self, value: Value, call: CallId) -> String {
        let (function, source) = (self.function, Source::Instruction(value));
        let own = function.params[function.calls[call].signature.results].iter().map(|result| result.ty);
        let further = function.further_results(Subject::Statement(function[value].origin));
        let mut results: Vec<_> =
            (0..).zip(own.clone().chain(further.map(|cell| function.cells.ty(cell)))).collect();
        let is_taken = |&(position, _): &(u32, Type)| self.outputs.contains_key(&(source, position));
        let Some(last) = results.iter().rposition(is_taken) else { return String::new() };
        results.truncate(own.len().max(last + 1));
        commas(results.into_iter().map(|(position, ty)| self.output(source, position, ty))) + " := "
    }

    fn checked_arguments(&self, params: &[Param], arguments: &[Value], fixed: usize) -> String {
        let arguments = arguments.iter().zip(params);
        commas(arguments.enumerate().map(|(position, (&argument, param))| match position < fixed {
            true => self.expr(argument, Typed),
            false => self.expr(argument, Untyped) + &self.passing(param, true),
        }))
    }

    fn own_signature(
        &self,
        signature: Signature,
        arguments: &[Value],
        has_receivers: bool,
    ) -> (String, String) {
        let is_implied = |result: &Param| has_receivers && *result == Param::plain(result.ty);
        let are_implied = self.function.params[signature.results].iter().all(is_implied);
        let results = if are_implied { String::new() } else { self.results(signature, false) };
        (self.params(signature, self.exprs(arguments, Untyped)), results)
    }

    /// Parameters or arguments, each with how it is passed. The variadic ones follow `...`.
    pub(super) fn params(&self, signature: Signature, mut values: Vec<String>) -> String {
        for (value, param) in values.iter_mut().zip(&self.function.params[signature.params]) {
            value.push_str(&self.passing(param, true));
        }
        if let Some(fixed) = signature.fixed {
            values.insert(fixed as usize, "...".into());
        }
        commas(values)
    }

    pub(super) fn results(&self, signature: Signature, are_sent: bool) -> String {
        let results = self.function.params[signature.results].iter();
        spaced(
            " -> ",
            &commas(results.map(|result| format!("{}{}", result.ty, self.passing(result, are_sent)))),
        )
    }

    /// A narrow integer is sent extended unless the text says otherwise.
    fn passing(&self, param: &Param, is_sent: bool) -> String {
        let extension = match param.extension {
            None if is_sent && param.is_narrow(self.context.word.unwrap_or(Type::I64)) => " noext",
            None => "",
            Some(Extension::Sign) => " sext",
            Some(Extension::Zero) => " zext",
        };
        match param.passing {
            Passing::Plain => extension.into(),
            Passing::Packed => format!("{extension} packed"),
            Passing::ResultAddress { bytes } => format!("{extension} result_address({bytes})"),
            Passing::Copied { bytes, align: to } => format!("{extension} copied({bytes}; {})", align(to)),
            Passing::StaticChain => format!("{extension} static_chain"),
        }
    }
}
