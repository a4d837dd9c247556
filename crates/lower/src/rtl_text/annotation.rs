//! The names and arguments of annotations.

use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};

use super::{nearest, unknown_message};
use crate::{Diagnostic, Result, error};

/// Those that become an [`rtl::Annotation`], each with an example of its arguments.
const OF_CODE: [(&str, &str); 19] = [
    ("block_names", "(first, \"second\")"),
    ("branch_prob", "(1/16)"),
    ("call_gc", ""),
    ("comment", "(\"text\")"),
    ("ctrl_def", "(name)"),
    ("ctrl_use", "(name)"),
    ("dedicated", ""),
    ("empty_block", ""),
    ("execution_freq", "(100)"),
    ("gc_info", ""),
    ("gc_safepoint", "(\"name\")"),
    ("mark_reg", "(\"pointer\")"),
    ("no_branch_chaining", ""),
    ("no_optimization", ""),
    ("noreorder", ""),
    ("pin", "(%l3)"),
    ("print_cellinfo", ""),
    ("return_arg", "(cell)"),
    ("uses_virtual_frame_pointer", ""),
];

/// Those that describe an item.
const OF_ITEMS: [(&str, &str); 25] = [
    ("align", "(16)"),
    ("align_stack", "(64)"),
    ("associated", "(symbol)"),
    ("code_model", "(medium)"),
    ("comdat", "(name)"),
    ("cpu", "(\"niagara2\")"),
    ("element_bytes", "(1)"),
    ("features", "(\"+popc\")"),
    ("group", "(name)"),
    ("keeps_frame_pointer", ""),
    ("local", ""),
    ("mergeable", ""),
    ("naked", ""),
    ("no_jump_tables", ""),
    ("no_unwind_table", ""),
    ("optimize_for_size", ""),
    ("minimize_size", ""),
    ("pic", ""),
    ("pie", ""),
    ("priority", "(101)"),
    ("probe_stack", ""),
    ("section", "(\".name\")"),
    ("tls", "(initial_exec)"),
    ("tune_cpu", "(\"niagara2\")"),
    ("unwind_table", ""),
];

/// These mean something only in their places. Elsewhere they are a client's, as are the names that resemble them.
const CONTEXTUAL: [(&str, &str); 7] = [
    ("cell_info", "(\"text\")"),
    ("debug_line", "(12, 5)"),
    ("debug_source", "(\"file\", 10)"),
    ("debug_stored", "(i64)"),
    ("debug_type", "(\"Name\", unsigned)"),
    ("debug_variable", "(\"name\")"),
    ("pure", ""),
];

/// Each known name, with an example of its arguments.
pub fn annotations() -> impl Iterator<Item = (&'static str, &'static str)> {
    OF_CODE.into_iter().chain(OF_ITEMS).chain(CONTEXTUAL)
}

/// Refuses any annotation on the node.
pub(super) fn unannotated(node: &SyntaxNode) -> Result {
    Written::on(node).next().map_or(Ok(()), |written| Err(written.misplaced()))
}

/// An annotation as it is written.
#[derive(Clone)]
pub(super) struct Written {
    token: SyntaxToken,
    pub node: SyntaxNode,
    /// Without the parentheses.
    pub arguments: Vec<SyntaxToken>,
}

impl Written {
    pub fn on(node: &SyntaxNode) -> impl Iterator<Item = Written> + use<> {
        node.all(K::Annotation).map(|node| {
            let mut arguments: Vec<_> =
                node.all(K::Tokens).flat_map(|tokens| tokens.tokens().skip(1)).collect();
            arguments.pop();
            Written { token: node.token(), node, arguments }
        })
    }

    pub fn name(&self) -> &str {
        &self.token.text()[1..]
    }

    /// Gives `value` if there are no arguments.
    pub fn bare<T>(&self, value: T) -> Result<T> {
        if self.arguments.is_empty() { Ok(value) } else { Err(self.malformed()) }
    }

    /// The one argument, which is of one of these kinds.
    pub fn only(&self, kinds: &[K]) -> Result<&SyntaxToken> {
        match &self.arguments[..] {
            [token] if kinds.contains(&token.kind()) => Ok(token),
            _ => Err(self.malformed()),
        }
    }

    pub fn word_or_string(&self) -> Result<&SyntaxToken> {
        self.only(&[K::Word, K::Quoted])
    }

    /// The position of the one argument among the choices.
    pub fn choice(&self, choices: &[&str]) -> Result<usize> {
        let token = self.only(&[K::Word])?;
        let wanted = || error(token.text_range(), format!("expected one of `{}`", choices.join("`, `")));
        choices.iter().position(|choice| *choice == token.text()).ok_or_else(wanted)
    }

    /// Single tokens between commas.
    pub fn list(&self, kinds: &[K]) -> Result<impl Iterator<Item = &SyntaxToken>> {
        let mut elements = self.arguments.split(|token| token.kind() == K::Comma);
        if !elements.all(|element| matches!(element, [token] if kinds.contains(&token.kind()))) {
            return Err(self.malformed());
        }
        Ok(self.arguments.iter().step_by(2))
    }

    pub fn malformed(&self) -> Box<Diagnostic> {
        let example = self.example().unwrap_or_default();
        self.fault(format!("this annotation is written like `@{}{example}`", self.name()))
    }

    /// For one that its reader does not know.
    pub fn misplaced(&self) -> Box<Diagnostic> {
        self.fault(match self.example() {
            Some(_) => format!("`@{}` does not apply here", self.name()),
            None => {
                let suggestion = self.nearest().map(|name| format!("@{name}"));
                unknown_message("annotation", self.token.text(), suggestion.as_deref())
            }
        })
    }

    /// Whether it is neither one of the compiler's nor a slip for one.
    pub fn is_clients(&self) -> bool {
        let reserved = OF_CODE.into_iter().chain(OF_ITEMS).map(|(name, _)| name);
        self.name().contains('.') || nearest(self.name(), reserved).is_none()
    }

    pub fn is_on_cell(&self) -> bool {
        self.node.parent().is_some_and(|subject| matches!(subject.kind(), K::Binding | K::Param))
    }

    fn nearest(&self) -> Option<&'static str> {
        nearest(self.name(), annotations().map(|(name, _)| name))
    }

    fn example(&self) -> Option<&'static str> {
        annotations().find(|&(name, _)| name == self.name()).map(|(_, example)| example)
    }

    pub fn fault(&self, message: impl Into<String>) -> Box<Diagnostic> {
        error(self.node.text_range(), message)
    }
}
