//! What an item says before its body or value: its symbol and its prototype.

use rtl::builder::{Binding, Operator, Parameter, ParameterKind, Prototype};
use rtl::unit::{Comdat, Header, Linkage, SymbolKind, Visibility};
use rtl::{Align, Extension, Param, Passing, Platform, SymbolFacts, TlsModel, Type};
use syntax::rtl::{Node, Parse, SyntaxKind as K, SyntaxNode, parse, parse_head};

use super::annotation::Written;
use super::arguments::Settings;
use super::{Module, fault, linker_name, literal, symbol, text};
use crate::symbol::with_cheapest_tls;
use crate::{Result, error};

/// What the users of a symbol may know. It does not depend on a body or a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SymbolInfo {
    facts: SymbolFacts,
    is_defined: bool,
    /// As a caller sees it. Without one, each call states its own.
    pub(super) prototype: Option<Prototype>,
    pub(super) is_data: bool,
    pub(super) is_broken: bool,
}

impl SymbolInfo {
    pub fn new(item: &str, platform: Platform) -> SymbolInfo {
        let parse = parse_head(item);
        let read = |item: SyntaxNode| -> Result<SymbolInfo> {
            let Head { header, facts, is_extern, .. } = Head::read(&item)?;
            let prototype = item.optional(K::Params).map(|_| prototype(&item, Side::Caller, platform));
            let is_data = matches!(header.kind, SymbolKind::Object | SymbolKind::ThreadLocal);
            Ok(SymbolInfo {
                facts,
                is_defined: !is_extern,
                prototype: prototype.transpose()?,
                is_data,
                is_broken: false,
            })
        };
        let info = parse.errors().is_empty().then(|| read(parse.syntax()).ok()).flatten();
        info.unwrap_or(SymbolInfo { is_broken: true, ..SymbolInfo::default() })
    }

    pub fn written_facts(&self) -> SymbolFacts {
        self.facts
    }

    pub(super) fn facts(&self, module: &dyn Module) -> SymbolFacts {
        let is_shared = module.is_shared_library();
        let local = self.facts.local || self.is_defined && !is_shared;
        with_cheapest_tls(SymbolFacts { local, ..self.facts }, is_shared)
    }
}

/// Whether a symbol resolves within the linked image even without `@local`.
pub fn implies_local(header: &Header, is_defined: bool, is_shared_library: bool) -> bool {
    let may_be_absent = !is_defined && header.linkage == Linkage::Weak;
    matches!(header.linkage, Linkage::Private | Linkage::Internal)
        || header.visibility != Visibility::Default && !may_be_absent
        || is_defined && !is_shared_library
}

/// A client operator's tree. Its meaning depends on other items, so each user works that out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OperatorInfo(Parse);

impl OperatorInfo {
    pub fn new(item: &str) -> OperatorInfo {
        OperatorInfo(parse(item))
    }

    pub(super) fn read(&self, module: &dyn Module) -> Result<Operator<SyntaxNode>> {
        match self.0.errors() {
            [] => operator(&self.0.syntax(), module),
            [first, ..] => Err(first.clone().into()),
        }
    }
}

pub(super) fn operator(item: &SyntaxNode, module: &dyn Module) -> Result<Operator<SyntaxNode>> {
    let name = text(&item.part(K::Name).token())?;
    let prototype = prototype(item, Side::Caller, module.platform())?;
    let binding = |value: SyntaxNode| -> Result<_> {
        if let Some(routine) = value.optional(K::SymbolRef) {
            let (name, info) = symbol(module, &routine)?;
            let params = |of: &Prototype| of.params.iter().map(|each| each.param).collect::<Vec<_>>();
            let agrees = |other: &Prototype| {
                (params(other), &other.results, other.variadic)
                    == (params(&prototype), &prototype.results, false)
            };
            if info.is_data || !info.prototype.as_ref().is_none_or(agrees) {
                return Err(fault(
                    &routine,
                    format!("`{name}` does not take and give what the operator does"),
                ));
            }
            return Ok(Binding::Routine(name, info.facts(module)));
        }
        let instruction = value.optional_token(K::Quoted);
        instruction.map_or(Ok(Binding::Expansion(value)), |string| Ok(Binding::Instruction(text(&string)?)))
    };
    let binding = item.optional(K::Value).map(binding).transpose()?;
    let mut is_pure = false;
    for written in Written::on(item) {
        is_pure =
            if written.name() == "pure" { written.bare(true)? } else { return Err(written.misplaced()) };
    }
    Ok(Operator { name, prototype, binding, is_pure })
}

pub(super) struct Head {
    pub header: Header,
    /// As they are in a shared library.
    pub facts: SymbolFacts,
    pub is_extern: bool,
    pub is_aligned: bool,
    /// The annotations that are not about the symbol.
    pub others: Vec<Written>,
}

impl Head {
    pub fn read(item: &SyntaxNode) -> Result<Head> {
        let is_extern = item.keyword("extern").is_some();
        let mut header = keywords(item, is_extern)?;
        let mut facts = SymbolFacts {
            local: implies_local(&header, !is_extern, true),
            weak: is_extern && header.linkage == Linkage::Weak,
            tls: (header.kind == SymbolKind::ThreadLocal).then_some(TlsModel::GeneralDynamic),
            align: Align::BYTE,
        };
        let (mut others, mut is_aligned) = (Vec::new(), false);
        for written in Written::on(item) {
            match written.name() {
                "align" => {
                    (facts.align, is_aligned) = (literal::alignment(written.only(&[K::Number])?)?, true)
                }
                "local" => facts.local = written.bare(true)?,
                "tls" if facts.tls.is_some() => {
                    let names: Vec<_> = TlsModel::ALL.iter().map(|model| model.name()).collect();
                    facts.tls = Some(TlsModel::ALL[written.choice(&names)?]);
                }
                "section" if !is_extern => header.section = Some(linker_name(written.word_or_string()?)?),
                kind @ ("comdat" | "group") if !is_extern => {
                    let signature = linker_name(written.word_or_string()?)?;
                    header.comdat = Some(Comdat { signature, deduplicate: kind == "comdat" });
                }
                _ => others.push(written),
            }
        }
        let is_code = header.kind == SymbolKind::Function && item.keyword("alias").is_none();
        header.align = facts.align.max(if is_code { Align::of(4) } else { Align::BYTE });
        Ok(Head { header, facts, is_extern, is_aligned, others })
    }
}

fn keywords(item: &SyntaxNode, is_extern: bool) -> Result<Header> {
    let (is_data, is_alias) = (item.keyword("data").is_some(), item.keyword("alias").is_some());
    let (mut linkage, mut visibility, mut kind) = (None, None, None);
    for token in item.tokens().filter(|token| token.kind() == K::Keyword) {
        let is_repeat = match token.text() {
            "export" if !is_extern => linkage.replace(Linkage::Global).is_some(),
            "private" if !is_extern => linkage.replace(Linkage::Private).is_some(),
            "common" if is_data && !is_extern && !is_alias => linkage.replace(Linkage::Common).is_some(),
            "weak" => linkage.replace(Linkage::Weak).is_some(),
            "hidden" => visibility.replace(Visibility::Hidden).is_some(),
            "protected" => visibility.replace(Visibility::Protected).is_some(),
            "thread_local" if is_data => kind.replace(SymbolKind::ThreadLocal).is_some(),
            "indirect" if is_alias && !is_data => kind.replace(SymbolKind::IndirectFunction).is_some(),
            "const" if is_data => false,
            "alias" if !is_extern => false,
            "extern" | "fn" | "data" => false,
            word => return Err(error(token.text_range(), format!("`{word}` does not apply to this item"))),
        };
        if is_repeat {
            return Err(error(token.text_range(), format!("`{token}` conflicts with a word before it")));
        }
    }
    Ok(Header {
        name: linker_name(&item.part(K::Name).token())?,
        kind: kind.unwrap_or(if is_data { SymbolKind::Object } else { SymbolKind::Function }),
        linkage: linkage.unwrap_or(if is_extern { Linkage::Global } else { Linkage::Internal }),
        visibility: visibility.unwrap_or(Visibility::Default),
        section: None,
        comdat: None,
        associated: None,
        is_excluded: false,
        align: Align::BYTE,
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Caller,
    Callee,
}

pub(super) fn prototype(item: &SyntaxNode, side: Side, platform: Platform) -> Result<Prototype> {
    let Some(params) = item.optional(K::Params) else {
        return Err(fault(&item.part(K::Name), "the parameters must follow, as in `(a: i64)` or `()`"));
    };
    let mut prototype = Prototype { results: results(item, side, platform)?, ..Prototype::default() };
    for (node, position) in params.all(K::Param).zip(1..) {
        if prototype.variadic {
            return Err(fault(&node, "nothing may follow `...`"));
        } else if node.optional(K::Type).is_none() {
            prototype.variadic = true;
            continue;
        }
        let kinds = [("immediate", ParameterKind::Immediate), ("operand", ParameterKind::Operand)];
        let kind = kinds.iter().find(|(word, _)| node.keyword(word).is_some());
        prototype.params.push(Parameter {
            name: node.optional(K::Name).map_or(format!("#{position}"), |name| name.to_string()).into(),
            kind: kind.map_or(ParameterKind::Argument, |&(_, kind)| kind),
            param: param(&node, literal::declared_type(&node, platform)?, side == Side::Caller, platform)?,
        });
    }
    Ok(prototype)
}

pub(super) fn results(node: &SyntaxNode, side: Side, platform: Platform) -> Result<Vec<Param>> {
    let results = node.all(K::Results).flat_map(|results| results.all(K::Param));
    results
        .map(|node| param(&node, literal::declared_type(&node, platform)?, side == Side::Callee, platform))
        .collect()
}

/// Reads a node's `Passing` words. Where they name no extension, the sender widens a narrow integer as C does
/// an `int` or a `bool`, and the receiver relies on nothing.
pub(super) fn param(node: &SyntaxNode, ty: Type, is_sent: bool, platform: Platform) -> Result<Param> {
    if !ty.is_int() && !ty.is_float() {
        return Err(fault(node, format!("`{ty}` is a condition code, which only a cell can hold")));
    }
    let (mut extension, mut passing) = (None, None);
    for word in node.all(K::Passing) {
        let (keyword, arguments) = (word.token(), word.optional(K::Arguments));
        let is_only_for = |what| Err(fault(&word, format!("`{keyword}` is for {what}")));
        let is_repeat = match (keyword.text(), arguments) {
            ("sext" | "zext", None) if !ty.is_int() => return is_only_for("integers"),
            ("static_chain", None) | ("result_address" | "copied", Some(_)) if ty != platform.word() => {
                return is_only_for("addresses");
            }
            ("sext", None) => extension.replace(Some(Extension::Sign)).is_some(),
            ("zext", None) => extension.replace(Some(Extension::Zero)).is_some(),
            ("noext", None) => extension.replace(None).is_some(),
            ("packed", None) => passing.replace(Passing::Packed).is_some(),
            ("static_chain", None) => passing.replace(Passing::StaticChain).is_some(),
            ("result_address" | "copied", Some(arguments)) => {
                passing.replace(in_memory(keyword.text(), &arguments)?).is_some()
            }
            (_, None) => return Err(fault(&word, format!("a size must follow, as in `{keyword}(24)`"))),
            (_, Some(arguments)) => return Err(fault(&arguments, format!("`{keyword}` takes no arguments"))),
        };
        if is_repeat {
            return Err(fault(&word, format!("`{keyword}` conflicts with a word before it")));
        }
    }
    let plain = Param { ty, extension: None, passing: passing.unwrap_or(Passing::Plain) };
    let usual = if ty == Type::BOOL { Extension::Zero } else { Extension::Sign };
    let default = (is_sent && plain.is_narrow(platform.word())).then_some(usual);
    Ok(Param { extension: extension.unwrap_or(default), ..plain })
}

fn in_memory(keyword: &str, arguments: &SyntaxNode) -> Result<Passing> {
    let sizes: Vec<_> = arguments.all(K::Argument).flat_map(|argument| argument.expressions()).collect();
    let [size] = &sizes[..] else { return Err(fault(arguments, "expected one size, in bytes")) };
    let (bytes, mut settings) = (literal::counted(size, i32::MAX as u64)? as u32, Settings::of(arguments));
    let passing = match keyword {
        "copied" => Passing::Copied { bytes, align: settings.align("align", Align::of(8))? },
        _ => Passing::ResultAddress { bytes },
    };
    settings.finish().and(Ok(passing))
}
