//! The templates are RTL in which words in capitals stand for a format's types and numbers.

pub type Words = Vec<(String, String)>;

/// An IEEE 754 binary format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub width: u32,
    fraction: u32,
    /// GCC's name for it.
    pub mode: &'static str,
}

pub const HALF: Format = Format { width: 16, fraction: 10, mode: "hf" };
pub const SINGLE: Format = Format { width: 32, fraction: 23, mode: "sf" };
pub const DOUBLE: Format = Format { width: 64, fraction: 52, mode: "df" };
pub const QUAD: Format = Format { width: 128, fraction: 112, mode: "tf" };

impl Format {
    /// Each word starts with the prefix.
    pub fn words(self, prefix: &str) -> Words {
        let Format { width, fraction, mode } = self;
        let (sign, implicit) = (1u128 << (width - 1), 1u128 << fraction);
        let bits = |value: u128| format!("{value:#x}_i{width}");
        let words = [
            ("MODE", mode.into()),
            ("FLOAT", format!("f{width}")),
            ("BITS", format!("i{width}")),
            ("DOUBLE", format!("i{}", 2 * width)),
            ("WIDTH", width.to_string()),
            ("FRACTION", fraction.to_string()),
            ("EXTRA", (width - 2 - fraction).to_string()),
            ("BIAS", ((sign >> (fraction + 1)) - 1).to_string()),
            ("SIGN", bits(sign)),
            ("IMPLICIT", bits(implicit)),
            ("INFINITY", bits(sign - implicit)),
            ("QUIET", bits(implicit / 2)),
            ("ZERO", format!("0.0_f{width}")),
            ("ONE", format!("1.0_f{width}")),
        ];
        words.into_iter().map(|(word, value)| (format!("{prefix}{word}"), value)).collect()
    }
}

/// The words for an integer type and for its width.
pub fn integer(ty: &str, width: &str, bits: u32) -> Words {
    vec![(ty.into(), format!("i{bits}")), (width.into(), bits.to_string())]
}

pub fn fill(template: &str, words: &[(String, String)]) -> String {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let pieces = template.split_inclusive(|character| !is_in_word(character)).flat_map(|piece| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|character| !is_in_word(character)).len());
        [words.iter().find(|each| each.0 == word).map_or(word, |each| &each.1), rest]
    });
    pieces.collect()
}
