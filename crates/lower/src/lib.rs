//! From LLVM IR to RTL and data, one item at a time.
//!
//! [`function`] lowers a definition and [`global`] any other item. They see the rest of the file only through
//! [`Module`], so each depends on just the names that it uses.

mod module;
mod source_map;
mod target;

pub use module::*;
pub use source_map::{LabelSource, SourceMap, ValueSource};
pub use syntax::Diagnostic;
pub use target::{ModuleFlags, platform, triple};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoweredFunction {
    /// Present exactly when there are no diagnostics.
    pub definition: Option<Definition>,
    pub source_map: SourceMap,
    /// In the order of the text, syntax errors included.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub function: rtl::Function,
    pub header: rtl::unit::Header,
    pub bindings: rtl::unit::Bindings,
}

/// Lowers an item of kind `Function`.
pub fn function(parse: &syntax::llvm::Parse, _module: &dyn Module) -> LoweredFunction {
    let diagnostics = vec![*parse.header().error("functions are not supported")];
    LoweredFunction { definition: None, source_map: SourceMap::default(), diagnostics }
}

/// Checks any other item, and gives what it adds to the object file.
pub fn global(
    _kind: syntax::llvm::ItemKind,
    text: &str,
    _module: &dyn Module,
) -> Result<Option<rtl::unit::Global>, Diagnostic> {
    Err(*syntax::llvm::parse(text).header().error("this item is not supported"))
}
