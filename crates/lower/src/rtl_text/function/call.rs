//! Calls. One to a function with a prototype is checked against it, and any other states its own.

use base::Block;
use rtl::builder::{Argument, CallSite, Formula, Parameter, ParameterKind, Prototype};
use rtl::{Cell, Param, RETURN_TWICE, Subject, Tail, Type};
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};

use super::{At, Lowering, declare};
use crate::Result;
use crate::rtl_text::arguments::Settings;
use crate::rtl_text::head::{self, Side};
use crate::rtl_text::{fault, symbol, unknown};

/// The parameter that each argument names, if it does.
pub(super) fn names(arguments: &[SyntaxNode]) -> Vec<Option<SyntaxToken>> {
    arguments.iter().map(|argument| argument.optional(K::ParamRef).map(|name| name.token())).collect()
}

impl Lowering<'_> {
    /// Returns what the call's annotations go on.
    pub(super) fn call(
        &mut self,
        node: &SyntaxNode,
        places: &[SyntaxNode],
        statement: &SyntaxNode,
    ) -> Result<Subject> {
        let results = places.iter().map(|place| self.receiver(place)).collect::<Result<Vec<Cell>>>()?;
        let (callee, declared) = self.callee(node)?;
        let list = node.part(K::Arguments);
        let (dots, nodes): (Vec<_>, Vec<_>) =
            list.all(K::Argument).partition(|each| each.first_child().is_none());
        let names = names(&nodes);
        let (prototype, arguments) = match declared {
            Some(prototype) => {
                if let Some(stated) = dots.first().cloned().or(node.optional(K::Results)) {
                    return Err(fault(&stated, "the function's prototype already says this"));
                }
                let arguments = self.arguments(&prototype, &nodes, &names)?;
                self.check_promoted(&arguments, &nodes, prototype.params.len())?;
                (prototype, arguments)
            }
            None => self.own_prototype(node, &dots, &nodes, &results)?,
        };
        let extras = nodes.iter().zip(&arguments).skip(prototype.params.len());
        let variadic = extras
            .map(|(node, argument)| head::param(node, self.rtl.ty(argument.value), true, self.platform));
        let variadic = variadic.collect::<Result<Vec<Param>>>()?;

        let mut settings = Settings::of(&list);
        let tail = settings.one_of([("tail", Tail::Allowed), ("must_tail", Tail::Required)])?;
        let is_setjmp =
            node.optional(K::SymbolRef).is_some_and(|name| RETURN_TWICE.contains(&name.token().text()));
        let site = CallSite {
            variadic: &variadic,
            tail: tail.unwrap_or(Tail::Never),
            returns_twice: settings.flag("returns_twice")? || is_setjmp,
            is_pure: settings.flag("pure")?,
            ..CallSite::new(callee, &prototype, &arguments, &results)
        };
        settings.finish()?;

        let operands = [&nodes[..], places].concat();
        let Some(unwind) = node.optional(K::Unwind) else {
            return self.rtl.call(site).at(node, &operands).and(Ok(Subject::Statement(self.rtl.origin())));
        };
        let handler = self.label(&unwind.part(K::LabelRef))?;
        let landing = declare::find(&self.landings, "landing", &unwind.part(K::LandingRef))?;
        let block: Block =
            self.with_successor(node.optional(K::LabelRef), statement, |lowering, normal| {
                lowering.rtl.invoke(site, normal, handler, landing).at(node, &operands)
            })?;
        Ok(Subject::Exit(block))
    }

    fn callee(&mut self, call: &SyntaxNode) -> Result<(Formula, Option<Prototype>)> {
        let Some(node) = call.optional(K::SymbolRef) else {
            return Ok((self.typed(&call.operand(), self.rtl.word())?, None));
        };
        let (name, info) =
            symbol(self.module, &node).map_err(|unknown| match self.values.get(node.token().text()) {
                Some(_) => fault(&node, format!("a call through a cell is written `call ({node})(...)`")),
                None => unknown,
            })?;
        if info.is_broken {
            return Err(fault(&node, format!("`{name}` cannot be called, as its declaration has an error")));
        } else if info.is_data {
            return Err(fault(&node, format!("`{name}` is data, and not a function")));
        }
        let symbol = self.symbol_named(&node)?;
        Ok((self.rtl.symbol_address(symbol), info.prototype.clone()))
    }

    /// Lowers each argument with the type of the parameter that it goes to.
    pub(super) fn arguments<'n>(
        &mut self,
        prototype: &Prototype,
        nodes: &[SyntaxNode],
        names: &'n [Option<SyntaxToken>],
    ) -> Result<Vec<Argument<'n>>> {
        let params = &prototype.params;
        let (mut is_given, mut first_free, mut arguments) = (vec![false; params.len()], 0, Vec::new());
        for (node, name) in nodes.iter().zip(names) {
            let name = name.as_ref().map(SyntaxToken::text);
            first_free += is_given[first_free..].iter().take_while(|&&is_given| is_given).count();
            let index = name.map_or(Ok(first_free), |name| {
                let known = params.iter().map(|parameter| &*parameter.name);
                known
                    .clone()
                    .position(|other| other == name)
                    .ok_or_else(|| unknown("parameter", &node.part(K::ParamRef), known))
            })?;
            let operand = node.expressions().next().ok_or_else(|| fault(node, "expected a value"))?;
            let value = match (params.get(index), node.optional(K::Passing)) {
                (Some(_), Some(passing)) => {
                    return Err(fault(&passing, "the prototype says how this is passed"));
                }
                (Some(parameter), None) => {
                    is_given[index] = true;
                    self.typed(&operand, parameter.param.ty)?
                }
                (None, _) => self.expression(&operand, None)?,
            };
            arguments.push(Argument { name, value });
        }
        Ok(arguments)
    }

    fn check_promoted(&self, arguments: &[Argument], nodes: &[SyntaxNode], fixed: usize) -> Result {
        let is_short = |argument: &Argument| matches!(self.rtl.ty(argument.value), Type::F16 | Type::F32);
        let short = arguments.iter().zip(nodes).skip(fixed).find(|(argument, _)| is_short(argument));
        short.map_or(Ok(()), |(_, node)| {
            Err(fault(node, "C takes a variadic float as an `f64`; convert it with `fext.f64(...)`"))
        })
    }

    fn own_prototype(
        &mut self,
        call: &SyntaxNode,
        dots: &[SyntaxNode],
        nodes: &[SyntaxNode],
        results: &[Cell],
    ) -> Result<(Prototype, Vec<Argument<'static>>)> {
        if let Some(second) = dots.get(1) {
            return Err(fault(second, "`...` is given twice"));
        }
        let mut prototype = Prototype { variadic: !dots.is_empty(), ..Prototype::default() };
        prototype.results = match call.optional(K::Results) {
            Some(_) => head::results(call, Side::Caller, self.platform)?,
            None => results.iter().map(|&cell| Param::plain(self.rtl.cell_type(cell))).collect(),
        };
        let mut arguments = Vec::new();
        for node in nodes {
            if let Some(name) = node.optional(K::ParamRef) {
                return Err(fault(&name, "without a prototype, parameters have no names"));
            }
            let value = self.expression(&node.operand(), None)?;
            if dots.first().is_none_or(|dots| node.text_range().start() < dots.text_range().start()) {
                let param = head::param(node, self.rtl.ty(value), true, self.platform)?;
                prototype.params.push(Parameter { name: "".into(), kind: ParameterKind::Argument, param });
            }
            arguments.push(value.into());
        }
        Ok((prototype, arguments))
    }
}
