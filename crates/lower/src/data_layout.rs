//! `target datalayout`. The front end has worked out offsets by it, so types must be laid out as it says.
//!
//! SPARC's layouts differ in one thing: before LLVM 20 they did not mention `i128`, which then has the alignment of
//! `i64`. That is obeyed, and any other difference from the ABI is refused.

use rtl::{Align, Platform};

use crate::target::{first_string, for_another_target};

/// What holds where a layout is silent, as far as it may differ from the ABI.
const DEFAULTS: [&str; 3] = ["p:64:64", "i64:32", "f128:128"];

/// The alignment of integers beyond 64 bits, given the file's `target datalayout` item if it has one.
pub fn wide_integer_align(item: Option<&str>) -> Align {
    Align::of(item.and_then(first_string).map_or(16, |layout| wide_integer_bits(&layout) / 8))
}

fn wide_integer_bits(layout: &str) -> u64 {
    if layout.split('-').any(|part| part.starts_with("i128:128")) { 128 } else { 64 }
}

/// Why a data layout cannot be the platform's.
pub(crate) fn conflict(layout: &str, platform: Platform) -> Option<String> {
    if layout.is_empty() {
        return None;
    }
    if layout.split('-').rfind(|part| matches!(*part, "E" | "e")) != Some("E") {
        return Some(for_another_target("this data layout is little-endian"));
    }
    let subject = |part: &str| part.split(':').next().unwrap_or_default().replace("p0", "p");
    let is_stated = |default: &str| layout.split('-').any(|part| subject(part) == subject(default));
    let mut parts = DEFAULTS.into_iter().filter(|default| !is_stated(default)).chain(layout.split('-'));
    let (word_bits, widest) = (platform.word_bits.into(), wide_integer_bits(layout));
    let part = parts.find(|part| agrees(part, word_bits, widest) != Some(true))?;
    Some(match part.split(':').nth(1).filter(|bits| subject(part) == "p" && bits.parse() != Ok(word_bits)) {
        Some(bits) => {
            format!("this data layout has {bits}-bit pointers, but the target's have {word_bits} bits")
        }
        None => {
            let verb = if is_stated(part) { "has" } else { "implies" };
            for_another_target(&format!("this data layout {verb} `{part}`, unlike SPARC's"))
        }
    })
}

/// `None` if the part is not understood.
fn agrees(part: &str, word_bits: u64, widest: u64) -> Option<bool> {
    let (letter, rest) = part.split_at_checked(1)?;
    let numbers = rest.split(':').map(|number| if number.is_empty() { Some(0) } else { number.parse().ok() });
    let numbers: Option<Vec<u64>> = numbers.collect();
    let natural = |bits: u64| bits.max(8).checked_next_power_of_two();
    // Code may count on a variable having the preferred alignment, which comes second.
    let is_aligned =
        |stated: &[u64], bits| stated.first() == Some(&bits) && stated.iter().all(|&each| each <= bits);
    Some(match (letter, numbers.as_deref()) {
        // Native widths and the stack's alignment only guide optimisers.
        ("E" | "e" | "n" | "S", _) => true,
        ("m", _) => rest == ":e",
        ("A" | "G" | "P", Some([space])) => *space == 0,
        ("F", _) => rest.get(1..)?.parse::<u64>().ok()? <= 32,
        ("p", Some([_, stated @ ..])) => stated.len() > 1 && stated.iter().all(|&bits| bits == word_bits),
        ("i", Some([bits, stated @ ..])) => is_aligned(stated, natural(*bits)?.min(widest)),
        ("f", Some([bits, stated @ ..])) => is_aligned(stated, natural(*bits)?.min(2 * word_bits)),
        ("v", Some([bits, stated @ ..])) => is_aligned(stated, natural(*bits)?),
        ("a", Some([_, least, preferred @ ..])) => *least <= 8 && preferred.iter().all(|&bits| bits <= 64),
        _ => return None,
    })
}
