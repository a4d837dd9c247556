//! From `.rtl` text to RTL and data, one item at a time.
//!
//! An item with syntax errors reports only those, so everything here reads whole trees. [`rtl::builder`] holds
//! the rules of RTL. This module resolves names, gives literals their types, and places the builder's errors.

mod annotation;
mod arguments;
mod data;
mod function;
mod global;
mod head;
mod literal;

use rtl::Platform;
use rtl::unit::Name;
use syntax::Namespace;
use syntax::rtl::{Node, SyntaxNode, unescape};

pub use self::annotation::annotations;
pub use self::function::{built_in_operators, computed_labels, function, is_built_in};
pub use self::global::{TargetInfo, global};
pub use self::head::{OperatorInfo, SymbolInfo, implies_local};
use crate::{Diagnostic, Result, error};

/// What lowering may ask about the rest of the file. Each answer comes from the text of one item.
pub trait Module {
    fn platform(&self) -> Platform;

    /// Whether the code is position-independent and not meant for an executable.
    fn is_shared_library(&self) -> bool;

    fn symbol(&self, name: &[u8]) -> Option<&SymbolInfo>;

    fn operator(&self, name: &[u8]) -> Option<&OperatorInfo>;

    /// A function's [`computed_labels`].
    fn labels(&self, function: &[u8]) -> Option<&[Name]>;

    fn has_region(&self, name: &[u8]) -> bool;

    /// Whether it stands at the top level. The name has no `@`.
    fn has_annotation(&self, name: &str) -> bool;

    /// The [`nearest`] name of an item.
    fn nearest(&self, namespace: Namespace, name: &str) -> Option<String>;
}

/// The candidate that a name is most likely a slip for. The order of the candidates does not matter.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let slack = (name.len() / 3).max(1);
    let close = candidates
        .into_iter()
        .filter(|other| name.len() <= LONGEST && other.len().abs_diff(name.len()) <= slack);
    let scored = close.map(|other| (strsim::osa_distance(name, other), other));
    scored.filter(|&(distance, _)| distance <= slack && distance < name.len()).min().map(|(_, other)| other)
}

fn fault(node: &SyntaxNode, message: impl Into<String>) -> Box<Diagnostic> {
    error(node.text_range(), message)
}

fn unknown_message(what: &str, name: &str, suggestion: Option<&str>) -> String {
    let suggestion = suggestion.map(|other| format!("; did you mean `{other}`?"));
    format!("there is no {what} `{name}`{}", suggestion.unwrap_or_default())
}

/// For a node that is one name.
fn unknown<'a>(what: &str, node: &SyntaxNode, known: impl IntoIterator<Item = &'a str>) -> Box<Diagnostic> {
    let token = node.token();
    fault(node, unknown_message(what, token.text(), nearest(token.text(), known)))
}

fn bytes(token: &syntax::rtl::SyntaxToken) -> Result<Vec<u8>> {
    if !token.text().starts_with(['"', '\'']) {
        return Ok(token.text().into());
    }
    unescape(token.text()).map_err(|at| {
        let range = syntax::TextRange::new((at.start as u32).into(), (at.end as u32).into());
        let message = r#"the escapes are `\n`, `\r`, `\t`, `\0`, `\\`, `\"`, `\'` and `\x` with two digits"#;
        error(range + token.text_range().start(), message)
    })
}

/// A word, or the contents of a string.
fn text(token: &syntax::rtl::SyntaxToken) -> Result<Box<str>> {
    let text =
        String::from_utf8(bytes(token)?).map_err(|_| error(token.text_range(), "this must be UTF-8"))?;
    Ok(text.into())
}

fn linker_name(token: &syntax::rtl::SyntaxToken) -> Result<Name> {
    let bytes = bytes(token)?;
    if bytes.is_empty() || bytes.contains(&0) {
        return Err(error(token.text_range(), "a name can neither be empty nor hold a zero byte"));
    }
    Ok(Name::new(bytes))
}

/// What a `SymbolRef` names.
fn symbol<'m>(module: &'m dyn Module, node: &SyntaxNode) -> Result<(Name, &'m SymbolInfo)> {
    let name = linker_name(&node.token())?;
    let Some(info) = module.symbol(name.bytes()) else {
        let name = name.to_string();
        let suggestion = module.nearest(Namespace::Symbol, &name);
        let advice = if suggestion.is_none() { "; one from another file needs `extern`" } else { "" };
        return Err(fault(node, unknown_message("function or data", &name, suggestion.as_deref()) + advice));
    };
    Ok((name, info))
}
