//! Damaged LLVM IR and RTL, which lowering must refuse or the later stages compile.

#![no_main]

use resparc_fuzz::{check_build, mutate, text_and_options};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((text, options)) = text_and_options(input) {
        check_build(text, options);
    }
});

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, limit: usize, seed: u32| {
    mutate(buffer, length, limit, seed)
});
