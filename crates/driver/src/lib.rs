//! What the command line and the language server share: GCC's options, the systems that programs are built for, and the
//! outside programs that parse C, assemble and link. Nothing here knows clap or the server's protocol.

pub mod compile_commands;
pub mod gcc;
pub mod language;
pub mod level;
pub mod llvm;
pub mod response;
pub mod scratch;
pub mod settings;
pub mod system;
pub mod tool;
