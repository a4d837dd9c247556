//! The outline and the parser of RTL.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| resparc_fuzz::check_parser(syntax::Language::Rtl, text));
