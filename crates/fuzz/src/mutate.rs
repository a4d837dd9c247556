//! Changes whole words and lines. Unlike changed bytes, these mostly leave a valid program, which reaches the back end.

use std::ops::Range;

use fastrand::Rng;

/// Words that can stand in for each other.
const FAMILIES: &[&str] = &[
    "i1 i2 i7 i8 i16 i24 i31 i32 i33 i48 i63 i64 i65 i96 i128 i129 i256",
    "half float double fp128",
    "f16 f32 f64 f128",
    "0 1 2 3 4 5 7 8 16 31 32 33 63 64 255 4095 4096 65535 65536 2147483647 2147483648 4294967295 4294967296",
    "0 1 -1 -2 -128 -4096 -4097 -2147483648 9223372036854775807 -9223372036854775808 undef poison zeroinitializer",
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor",
    "fadd fsub fmul fdiv frem",
    "xchg nand max min umax umin uinc_wrap",
    "eq ne ugt uge ult ule sgt sge slt sle",
    "oeq ogt oge olt ole one ord ueq une uno",
    "zext sext",
    "fptoui fptosi",
    "uitofp sitofp",
    "smin smax umin umax",
    "ctlz cttz abs",
    "ctpop bswap bitreverse",
    "fshl fshr",
    "sadd uadd ssub usub smul umul",
    "signext zeroext inreg noundef",
    "tail musttail notail",
    "monotonic acquire release acq_rel seq_cst",
    "private internal weak linkonce_odr common hidden dso_local thread_local",
    "true false",
];

/// Follows libFuzzer's convention: `buffer[..length]` becomes a mutant of at most `limit` bytes, whose length is returned.
pub fn mutate(buffer: &mut [u8], length: usize, limit: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let mutant = buffer[..length].split_last().filter(|_| random.u8(..8) > 0).and_then(|(&options, text)| {
        let mut bytes = mutate_text(str::from_utf8(text).ok()?, &mut random)?.into_bytes();
        bytes.push(if random.u8(..4) == 0 { random.u8(..) } else { options });
        (bytes.len() <= limit).then_some(bytes)
    });
    let Some(mutant) = mutant else { return libfuzzer_sys::fuzzer_mutate(buffer, length, limit) };
    buffer[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
}

fn mutate_text(text: &str, random: &mut Rng) -> Option<String> {
    if random.u8(..6) == 0 {
        return mutate_lines(text, random);
    }
    let words = words(text);
    let chosen = random.choice(&words)?;
    let old = &text[chosen.clone()];
    let families: Vec<_> =
        FAMILIES.iter().filter(|family| family.split(' ').any(|word| word == old)).collect();
    let stand_ins: Vec<_> = match random.choice(families) {
        Some(family) => family.split(' ').collect(),
        // A name gives way to another with its sigil.
        None => words.iter().map(|word| &text[word.clone()]).filter(|word| word[..1] == old[..1]).collect(),
    };
    let (new, is_everywhere) = (random.choice(stand_ins)?, random.bool());
    let mut mutant = text.to_owned();
    for word in
        words.iter().rev().filter(|&word| word == chosen || is_everywhere && text[word.clone()] == *old)
    {
        mutant.replace_range(word.clone(), new);
    }
    Some(mutant)
}

fn mutate_lines(text: &str, random: &mut Rng) -> Option<String> {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let (from, to) = (random.choice(0..lines.len())?, random.usize(..lines.len()));
    match random.u8(..3) {
        0 => _ = lines.remove(from),
        1 => lines.insert(to, lines[from]),
        _ => lines.swap(from, to),
    }
    Some(lines.concat())
}

/// The parts of an intrinsic's name are words too, so its types change with the others.
fn words(text: &str) -> Vec<Range<usize>> {
    let words = text.split(|char: char| !char.is_ascii_alphanumeric() && !"%@!#_-".contains(char));
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    words.filter(|word| !word.is_empty()).map(|word| start(word)..start(word) + word.len()).collect()
}
