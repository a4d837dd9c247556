//! The outline and the parser of LLVM IR.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| resparc_fuzz::check_parser(syntax::Language::Llvm, text));
