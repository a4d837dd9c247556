//! Assembly text, at module level and inline, as far as the object and the listing.

#![no_main]

use db::{Language, Options};
use resparc_fuzz::{check_build, mutate, text_and_options};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((text, options)) = text_and_options(input) else { return };
    let escaped: String = text.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    let inline = format!(
        "define i32 @f(i32 %x, ptr %p) {{
           %y = call i32 asm sideeffect \"{escaped}\", \"=r,r,*m,i\"(i32 %x, ptr elementtype(i32) %p, i32 7)
           ret i32 %y
         }}"
    );
    for ir in [format!("module asm \"{escaped}\""), inline] {
        check_build(&ir, Options { language: Language::Llvm, ..options.clone() });
    }
});

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, limit: usize, seed: u32| {
    mutate(buffer, length, limit, seed)
});
