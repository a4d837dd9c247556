//! The attributes that ask for diagnostics about the final code, and never change it.

use syntax::llvm::parse_shallow;

use crate::Module;
use crate::attributes::Setting;
use crate::parser::{NoLocals, Parser};
use crate::types::Types;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    /// What to say of each call of the function.
    pub call_error: Option<String>,
    pub call_warning: Option<String>,
    /// The most bytes that its frame may have without a warning.
    pub frame_limit: Option<u64>,
}

impl Checks {
    /// A file that has none of these asks for no check.
    pub const MARKERS: [&str; 2] = ["\"dontcall-", "\"warn-stack-size"];

    /// Takes a function's definition or declaration. One with a faulty header asks for nothing.
    pub fn new(item: &str, module: &dyn Module) -> Checks {
        let parse = parse_shallow(item);
        let types = Types::new(module);
        let Ok(header) = Parser::new(module, &types, parse.header(), NoLocals).function_header() else {
            return Checks::default();
        };
        let written = |setting| header.attributes.written(setting);
        Checks {
            call_error: written(Setting::CallError).map(Into::into),
            call_warning: written(Setting::CallWarning).map(Into::into),
            frame_limit: written(Setting::FrameLimit).and_then(|bytes| bytes.parse().ok()),
        }
    }
}
