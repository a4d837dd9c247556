//! Valid LLVM IR and RTL through the optimiser, with the verifier after each pass. The back end must take what it gives.

#![no_main]

use db::{Optimization, Options};
use libfuzzer_sys::Corpus;
use resparc_fuzz::{check_build, mutate, text_and_options};

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    let compiles = text_and_options(input).is_some_and(|(text, options)| {
        // The choice of no optimiser stands for that of small code.
        let optimization =
            options.optimization.map(|it| if it == Optimization::O0 { Optimization::O1 } else { it });
        check_build(text, Options { optimization, optimize: true, for_size: !options.optimize, ..options })
    });
    if compiles { Corpus::Keep } else { Corpus::Reject }
});

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, limit: usize, seed: u32| {
    mutate(buffer, length, limit, seed)
});
