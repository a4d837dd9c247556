//! Every item but a function's definition.

use rtl::unit::{Global, Initializer, Name};
use syntax::rtl::{Node, Parse, SyntaxKind as K, SyntaxNode, parse};

use super::annotation::{Written, unannotated};
use super::head::{self, Head, Side};
use super::{Module, bytes, data, fault, function, linker_name, literal, text};
use crate::{Diagnostic, ModuleFlags, Result, error};

/// Checks an item, and gives what it adds to the object file.
pub fn global(parse: &Parse, module: &dyn Module) -> std::result::Result<Option<Global>, Vec<Diagnostic>> {
    if !parse.errors().is_empty() {
        return Err(parse.errors().to_vec());
    }
    item(&parse.syntax(), module).map_err(|fault| vec![*fault])
}

fn item(item: &SyntaxNode, module: &dyn Module) -> Result<Option<Global>> {
    let Some(first) = item.optional_token(K::Keyword) else {
        return Written::on(item).try_for_each(|written| on_unit(&written)).and(Ok(None));
    };
    let string = || item.optional_token(K::Quoted).expect("the grammar requires a string");
    let elements = || item.part(K::Value).all(K::Argument);
    let global = match first.text() {
        "target" => return TargetInfo::read(item).and(Ok(None)),
        "source" if bytes(&string())?.is_empty() => Global::SourceFile(Name::new("")),
        "source" => Global::SourceFile(linker_name(&string())?),
        "asm" => Global::Assembly(text(&string())?),
        "constructors" => {
            Global::Constructors(elements().map(|each| initializer(&each, module)).collect::<Result<_>>()?)
        }
        "destructors" => {
            Global::Destructors(elements().map(|each| initializer(&each, module)).collect::<Result<_>>()?)
        }
        "retain" => {
            let retained =
                |each: SyntaxNode| unannotated(&each).and(data::plain_symbol(&each.operand(), module));
            Global::Retained(elements().map(retained).collect::<Result<_>>()?)
        }
        "region" if item.optional(K::Value).is_some() => {
            return Err(fault(item, "a region is only a name"));
        }
        "region" => return unannotated(item).and(Ok(None)),
        "operator" => return function::check_operator(item, module).and(Ok(None)),
        _ if item.keyword("operator").or(item.keyword("region")).is_some() => {
            return Err(error(first.text_range(), format!("`{first}` does not apply to this item")));
        }
        _ => return named(item, module).map(Some),
    };
    unannotated(item).and(Ok(Some(global)))
}

fn on_unit(written: &Written) -> Result {
    if matches!(written.name(), "gc_info" | "no_unwind_table") {
        return written.bare(());
    }
    Err(written
        .fault("only `@gc_info` and `@no_unwind_table` apply to a whole file; a function's annotations come before its `{`"))
}

fn named(item: &SyntaxNode, module: &dyn Module) -> Result<Global> {
    let (head, name) = (Head::read(item)?, item.part(K::Name));
    let is_alias = item.keyword("alias").is_some();
    if let Some(params) = item.optional(K::Params) {
        head::prototype(item, Side::Caller, module.platform())?;
        params.all(K::Param).try_for_each(|param| unannotated(&param))?;
    }
    if let Some(written) = head.others.first().filter(|_| head.is_extern || is_alias) {
        return Err(written.misplaced());
    }
    match item.optional(K::Value).or(item.optional(K::Block)) {
        None if head.is_extern => Ok(Global::Declaration(head.header)),
        Some(_) if head.is_extern => Err(fault(&name, "what is `extern` is defined in another file")),
        Some(value) if is_alias => data::alias(head.header, &value, module),
        Some(value) => data::data(head, item.keyword("const").is_some(), &value, module),
        None => Err(fault(&name, "this needs `=` and a value, or else `extern`")),
    }
}

fn initializer(element: &SyntaxNode, module: &dyn Module) -> Result<Initializer> {
    let function = data::plain_symbol(&element.operand(), module)?;
    let mut entry = Initializer { priority: u16::MAX, function, associated: None };
    for written in Written::on(element) {
        match written.name() {
            "priority" => {
                entry.priority = literal::count(written.only(&[K::Number])?, u16::MAX.into())? as u16
            }
            "associated" => entry.associated = Some(linker_name(written.word_or_string()?)?),
            _ => return Err(written.misplaced()),
        }
    }
    Ok(entry)
}

/// What a `target` item says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetInfo {
    pub triple: Option<String>,
    pub flags: ModuleFlags,
}

/// By LLVM's numbers.
const CODE_MODELS: [(&str, u8); 3] = [("small", 1), ("medium", 3), ("large", 4)];

impl TargetInfo {
    /// Never fails: [`global`] reports what is wrong with the item.
    pub fn new(item: &str) -> TargetInfo {
        let parse = parse(item);
        match parse.errors() {
            [] => TargetInfo::read(&parse.syntax()).unwrap_or_default(),
            _ => TargetInfo::default(),
        }
    }

    fn read(item: &SyntaxNode) -> Result<TargetInfo> {
        let triple = item.optional_token(K::Quoted).map(|string| text(&string)).transpose()?;
        let mut flags = ModuleFlags::default();
        for written in Written::on(item) {
            match written.name() {
                "pic" => flags.pic = written.bare(true)?,
                "pie" => (flags.pic, flags.pie) = written.bare((true, true))?,
                "code_model" => {
                    flags.code_model =
                        Some(CODE_MODELS[written.choice(&CODE_MODELS.map(|(name, _)| name))?].1);
                }
                _ => return Err(written.misplaced()),
            }
        }
        Ok(TargetInfo { triple: triple.map(Into::into), flags })
    }
}
