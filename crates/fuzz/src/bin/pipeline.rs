//! Valid LLVM IR and RTL through every stage, with the checkers on. Only mutants that compile are mutated further.

#![no_main]

use libfuzzer_sys::Corpus;
use resparc_fuzz::{check_build, mutate, text_and_options};

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    let compiles = text_and_options(input).is_some_and(|(text, options)| check_build(text, options));
    if compiles { Corpus::Keep } else { Corpus::Reject }
});

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, limit: usize, seed: u32| {
    mutate(buffer, length, limit, seed)
});
