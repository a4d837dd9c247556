//! Which front end made a file, where that decides what a type in it stands for.

use crate::Module;
use crate::module::MetadataOperand::{Node, Text};

/// The named metadata by which a driver states the language that clang compiled.
const C: &str = "resparc.c";
const CXX: &str = "resparc.cxx";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Producer {
    ClangForC,
    /// For C++, or a language that is not stated.
    Clang,
    Other,
}

/// What to append to clang's IR, which does not tell C from C++.
pub fn language_note(is_cxx: bool) -> String {
    format!("!{} = !{{}}\n", if is_cxx { CXX } else { C })
}

impl Producer {
    /// A function that asks depends on how metadata is numbered, so only rare types should lead here.
    pub(crate) fn of(module: &dyn Module) -> Producer {
        let operands = |name: &[u8]| module.metadata(name).map_or(&[][..], |node| &node.operands);
        let names_clang = |node: &_| {
            matches!(node, Node(node) if matches!(operands(node), [Text(name)]
                if String::from_utf8_lossy(name).contains("clang version")))
        };
        if module.metadata(C.as_bytes()).is_some() {
            Producer::ClangForC
        } else if module.metadata(CXX.as_bytes()).is_some() || operands(b"llvm.ident").iter().any(names_clang)
        {
            Producer::Clang
        } else {
            Producer::Other
        }
    }
}
