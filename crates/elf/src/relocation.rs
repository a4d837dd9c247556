//! The SPARC relocations: one row each, read by the object writer, the listing and the assembler.

use serde::{Deserialize, Serialize};

use crate::ErrorKind;

/// The part of an instruction or datum that a relocation fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// So many bytes of data.
    Data(u8),
    /// The immediate of `sethi`.
    Imm22,
    /// An immediate of so many bits, which are the instruction's lowest.
    Signed(u8),
    Unsigned(u8),
    /// A distance in words, of so many bits.
    Displacement(u8),
    /// Nothing: the relocation only tells the linker what the instruction is for.
    Marker,
}

impl Field {
    /// The size of the instruction or datum.
    pub fn bytes(self) -> u8 {
        if let Field::Data(bytes) = self { bytes } else { 4 }
    }

    /// Merges a value into the bytes that start with the instruction or datum. A displacement is in bytes.
    pub fn fill(self, bytes: &mut [u8], value: i64) -> Result<(), ErrorKind> {
        let bits = self.encode(value)?.to_be_bytes();
        for (byte, bits) in bytes.iter_mut().zip(&bits[8 - usize::from(self.bytes())..]) {
            *byte |= bits;
        }
        Ok(())
    }

    /// The bits that stand for a value, in their place.
    pub fn encode(self, value: i64) -> Result<u64, ErrorKind> {
        let fit = |field: i64, bits: u8, may_be_unsigned: bool| {
            let fits = matches!(field >> (bits - 1), 0 | -1) || may_be_unsigned && field >> (bits - 1) == 1;
            if fits {
                Ok(field as u64 & u64::MAX >> (64 - bits))
            } else {
                Err(ErrorKind::OutOfRange { value, bits })
            }
        };
        match self {
            Field::Data(bytes) => fit(value, bytes * 8, true),
            Field::Imm22 => fit(value, 22, true),
            Field::Signed(bits) => fit(value, bits, false),
            Field::Unsigned(bits) if value < 0 => Err(ErrorKind::OutOfRange { value, bits }),
            Field::Unsigned(bits) => fit(value, bits, true),
            Field::Displacement(_) if value % 4 != 0 => Err(ErrorKind::Misaligned { value }),
            // A branch on a register keeps the two high bits apart.
            Field::Displacement(16) => fit(value / 4, 16, false).map(|d16| (d16 >> 14) << 20 | d16 & 0x3fff),
            Field::Displacement(10) => {
                fit(value / 4, 10, false).map(|d10| (d10 >> 8) << 19 | (d10 & 0xff) << 5)
            }
            Field::Displacement(bits) => fit(value / 4, bits, false),
            Field::Marker => Ok(0),
        }
    }
}

impl RelocationKind {
    /// For an address in a datum of 1, 2, 4 or 8 bytes.
    pub fn data(bytes: u8, aligned: bool) -> RelocationKind {
        match (bytes, aligned) {
            (1, _) => RelocationKind::Data8,
            (2, true) => RelocationKind::Data16,
            (2, false) => RelocationKind::Unaligned16,
            (4, true) => RelocationKind::Data32,
            (4, false) => RelocationKind::Unaligned32,
            (_, true) => RelocationKind::Data64,
            (_, false) => RelocationKind::Unaligned64,
        }
    }

    /// For the distance from a datum of 1, 2, 4 or 8 bytes to an address.
    pub fn distance(bytes: u8) -> RelocationKind {
        match bytes {
            1 => RelocationKind::Disp8,
            2 => RelocationKind::Disp16,
            4 => RelocationKind::Disp32,
            _ => RelocationKind::Disp64,
        }
    }

    /// Whether the field holds the whole distance from itself to the target.
    pub fn is_distance(self) -> bool {
        match self.field() {
            Field::Data(bytes) => self == RelocationKind::distance(bytes),
            field => matches!(field, Field::Displacement(_)),
        }
    }

    /// What it puts in its field for an absolute number, if it has a meaning for one.
    pub fn part_of(self, number: i64) -> Option<i64> {
        use RelocationKind::*;
        let bits = |lowest: u8, count: u8| number >> lowest & ((1 << count) - 1);
        Some(match self {
            Hi22 | Lm22 | Got22 => bits(10, 22),
            Lo10 | Got10 => bits(0, 10),
            Hh22 => bits(42, 22),
            Hm10 => bits(32, 10),
            H34 => bits(12, 22),
            H44 => bits(22, 22),
            M44 => bits(12, 10),
            L44 => bits(0, 12),
            Hix22 => bits(10, 22) ^ 0x3f_ffff,
            Lox10 => bits(0, 10) - 1024,
            _ if self.operator().is_none() && !self.is_distance() => number,
            _ => return None,
        })
    }

    pub fn is_thread_local(self) -> bool {
        (RelocationKind::TlsGdHi22 as u8..=RelocationKind::TlsDtpoff64 as u8).contains(&(self as u8))
    }

    /// Whether it marks a call to [`RelocationKind::TLS_HELPER`].
    pub fn calls_tls_helper(self) -> bool {
        matches!(self, RelocationKind::TlsGdCall | RelocationKind::TlsLdmCall)
    }

    /// The linker keeps a table entry for each symbol and ignores the addend, so a section and an offset
    /// cannot stand in for the symbol.
    pub(crate) fn needs_symbol(self) -> bool {
        use RelocationKind::*;
        self.is_thread_local()
            || matches!(self, Got22 | Got10 | Got13 | GotdataOpHix22 | GotdataOpLox10 | GotdataOp)
    }

    pub const TLS_HELPER: &str = "__tls_get_addr";
}

macro_rules! relocations {
    ($($(#[$attribute:meta])* $name:ident = $number:literal, $field:expr $(, $operator:literal)?;)*) => {
        /// The discriminants are the psABI's numbers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum RelocationKind {
            $($(#[$attribute])* $name = $number,)*
        }

        impl RelocationKind {
            pub const ALL: &[RelocationKind] = &[$(RelocationKind::$name),*];

            pub fn field(self) -> Field {
                use Field::*;
                match self {
                    $(RelocationKind::$name => $field,)*
                }
            }

            /// Its name in assembly, as the `hi` of `%hi(x)`. Without one, the bare address stands for it.
            pub fn operator(self) -> Option<&'static str> {
                match self {
                    $(RelocationKind::$name => None$(.or(Some($operator)))?,)*
                }
            }
        }
    };
}

relocations! {
    Data8 = 1, Data(1);
    Data16 = 2, Data(2);
    Data32 = 3, Data(4);
    Data64 = 32, Data(8);
    Unaligned16 = 55, Data(2);
    Unaligned32 = 23, Data(4);
    Unaligned64 = 54, Data(8);
    Plt32 = 24, Data(4), "r_plt32";
    Plt64 = 47, Data(8), "r_plt64";
    Disp8 = 4, Data(1), "r_disp8";
    Disp16 = 5, Data(2), "r_disp16";
    Disp32 = 6, Data(4), "r_disp32";
    Disp64 = 46, Data(8), "r_disp64";
    TlsDtpoff32 = 76, Data(4), "r_tls_dtpoff32";
    TlsDtpoff64 = 77, Data(8), "r_tls_dtpoff64";

    /// `call`, in absolute code.
    Wdisp30 = 7, Displacement(30);
    /// `call`, in position-independent code.
    Wplt30 = 18, Displacement(30);
    Wdisp22 = 8, Displacement(22);
    Wdisp19 = 41, Displacement(19);
    Wdisp16 = 40, Displacement(16);
    Wdisp10 = 88, Displacement(10);

    Imm22 = 10, Imm22;
    Simm13 = 11, Signed(13);
    Simm11 = 31, Signed(11);
    Simm10 = 30, Signed(10);
    Imm7 = 43, Unsigned(7);
    Imm6 = 45, Unsigned(6);
    Imm5 = 44, Unsigned(5);

    Hi22 = 9, Imm22, "hi";
    Lo10 = 12, Signed(13), "lo";
    Hh22 = 34, Imm22, "hh";
    Hm10 = 35, Signed(13), "hm";
    Lm22 = 36, Imm22, "lm";
    H34 = 85, Imm22, "h34";
    H44 = 50, Imm22, "h44";
    M44 = 51, Signed(13), "m44";
    L44 = 52, Signed(13), "l44";
    Hix22 = 48, Imm22, "hix";
    Lox10 = 49, Signed(13), "lox";
    Pc22 = 17, Imm22, "pc22";
    Pc10 = 16, Signed(13), "pc10";

    /// GNU as reads `%hi` as this under `-K PIC`, and has no other spelling for it.
    Got22 = 15, Imm22, "hi";
    Got10 = 13, Signed(13), "lo";
    /// In position-independent assembly, the bare address.
    Got13 = 14, Signed(13);
    GotdataOpHix22 = 82, Imm22, "gdop_hix22";
    GotdataOpLox10 = 83, Signed(13), "gdop_lox10";
    GotdataOp = 84, Marker, "gdop";

    TlsGdHi22 = 56, Imm22, "tgd_hi22";
    TlsGdLo10 = 57, Signed(13), "tgd_lo10";
    TlsGdAdd = 58, Marker, "tgd_add";
    /// The only relocation of a `call` to `__tls_get_addr`; its target is the variable.
    TlsGdCall = 59, Marker, "tgd_call";
    TlsLdmHi22 = 60, Imm22, "tldm_hi22";
    TlsLdmLo10 = 61, Signed(13), "tldm_lo10";
    TlsLdmAdd = 62, Marker, "tldm_add";
    /// As [`RelocationKind::TlsGdCall`].
    TlsLdmCall = 63, Marker, "tldm_call";
    TlsLdoHix22 = 64, Imm22, "tldo_hix22";
    TlsLdoLox10 = 65, Signed(13), "tldo_lox10";
    TlsLdoAdd = 66, Marker, "tldo_add";
    TlsIeHi22 = 67, Imm22, "tie_hi22";
    TlsIeLo10 = 68, Signed(13), "tie_lo10";
    TlsIeLd = 69, Marker, "tie_ld";
    TlsIeLdx = 70, Marker, "tie_ldx";
    TlsIeAdd = 71, Marker, "tie_add";
    TlsLeHix22 = 72, Imm22, "tle_hix22";
    TlsLeLox10 = 73, Signed(13), "tle_lox10";
}
