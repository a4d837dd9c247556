//! Which machine and system a file is for.

use rtl::{Os, Platform};
use syntax::llvm::{SyntaxKind, parse};

use crate::Module;
use crate::module::MetadataOperand;

/// The string in a `target triple` item.
pub fn triple(item: &str) -> Option<String> {
    first_string(item)
}

/// `None` if it is empty.
pub(crate) fn first_string(item: &str) -> Option<String> {
    let parse = parse(item);
    let mut cursor = parse.header();
    while !matches!(cursor.peek(), SyntaxKind::Quoted | SyntaxKind::End) {
        cursor.advance();
    }
    let string = cursor.string().ok().filter(|string| !string.is_empty())?;
    Some(String::from_utf8_lossy(&string).into_owned())
}

/// The platform that a triple names, or else a message that says what to do.
pub fn platform(triple: &str) -> Result<Platform, String> {
    let mut parts = triple.split('-');
    let word_bits = match parts.next() {
        Some("sparc64" | "sparcv9") => 64,
        Some("sparc") => 32,
        _ => return Err(for_another_target(&format!("this IR is for `{triple}`"))),
    };
    let mut os = Os::None;
    for part in parts {
        match part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "linux" => os = Os::Linux,
            "freebsd" => os = Os::FreeBsd,
            "netbsd" => os = Os::NetBsd,
            "openbsd" => os = Os::OpenBsd,
            "rtems" => os = Os::Rtems,
            "solaris" => {
                return Err("Solaris is not supported; Linux, the BSDs, RTEMS and bare metal are".to_owned());
            }
            _ => {}
        }
    }
    Ok(Platform { word_bits, os })
}

pub(crate) fn for_another_target(finding: &str) -> String {
    format!(
        "{finding}, and IR is specific to its target; make it again with \
         `clang --target=sparc64-linux-gnu -S -emit-llvm` or \
         `rustc --target=sparc64-unknown-linux-gnu --emit=llvm-ir`"
    )
}

/// What `!llvm.module.flags` says about the code to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModuleFlags {
    /// The front end was asked for position-independent code.
    pub pic: bool,
    /// That code is for an executable.
    pub pie: bool,
    /// LLVM's number: 0 for tiny, then small, kernel, medium and large.
    pub code_model: Option<u8>,
}

impl ModuleFlags {
    /// Asks only for [`Module::metadata`].
    pub fn new(module: &dyn Module) -> ModuleFlags {
        use MetadataOperand::{Int, Node, Text};
        let operands = |name: &[u8]| module.metadata(name).map_or(&[][..], |node| &node.operands);
        let mut flags = ModuleFlags::default();
        for flag in operands(b"llvm.module.flags") {
            let Node(flag) = flag else { continue };
            let [_, Text(name), Int(value)] = operands(flag) else { continue };
            match &**name {
                b"PIC Level" => flags.pic = *value != 0,
                b"PIE Level" => flags.pie = *value != 0,
                b"Code Model" => flags.code_model = u8::try_from(*value).ok(),
                _ => {}
            }
        }
        flags
    }
}
