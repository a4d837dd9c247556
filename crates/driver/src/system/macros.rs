//! The predefined macros on which clang differs from the system's GCC, as far as libraries and programs rely on them.
//!
//! Those that promise what clang lacks stay undefined, as `__VIS__` does for the `__builtin_vis` functions.

use rtl::Os;
use sparc::isa::{Features, Op};

use super::System;

/// What every GCC has, and clang lacks.
const MISSING: [(&str, &str); 7] = [
    ("__FLOAT_WORD_ORDER__", "__ORDER_BIG_ENDIAN__"),
    ("__SCHAR_WIDTH__", "8"),
    ("__LONG_LONG_WIDTH__", "64"),
    ("__SIG_ATOMIC_TYPE__", "int"),
    ("__SIG_ATOMIC_MIN__", "(-__SIG_ATOMIC_MAX__ - 1)"),
    // `-fshort-wchar` makes it unsigned.
    ("__WCHAR_MIN__", "(__SIZEOF_WCHAR_T__ == 2 ? 0 : -__WCHAR_MAX__ - 1)"),
    ("__WINT_MIN__", "(__WINT_MAX__ > __INT_MAX__ ? 0 : -__WINT_MAX__ - 1)"),
];

/// One of C's integer types, in both signs.
#[derive(Clone, Copy)]
struct Integer {
    name: &'static str,
    bits: u32,
    /// Of its constants.
    suffix: &'static str,
}

const INT: Integer = Integer { name: "int", bits: 32, suffix: "" };
const LONG_LONG: Integer = Integer { name: "long long int", bits: 64, suffix: "LL" };

/// Options for clang.
#[derive(Default)]
struct Macros(Vec<String>);

impl Macros {
    fn undefine(&mut self, names: &str) {
        self.0.extend(names.split(' ').map(|name| format!("-U{name}")));
    }

    /// A head may have parameters.
    fn define(&mut self, head: &str, value: &str) {
        self.undefine(head.split_once('(').map_or(head, |(name, _)| name));
        self.0.push(format!("-D{head}={value}"));
    }

    fn set(&mut self, names: &str) {
        names.split(' ').for_each(|name| self.define(name, "1"));
    }

    /// Everything about a type of `<stdint.h>` and its unsigned twin. `kind` follows `INT`, as `_FAST16` does.
    fn integer(&mut self, kind: &str, Integer { name, bits, suffix }: Integer) {
        let is_exact = !kind.starts_with('_');
        let signs = [
            ("INT", name.into(), u64::MAX >> (65 - bits), suffix.into(), "di"),
            ("UINT", format!("unsigned {name}"), u64::MAX >> (64 - bits), format!("U{suffix}"), "ouxX"),
        ];
        for (sign, name, max, constant_suffix, conversions) in signs {
            let stem = format!("__{sign}{kind}");
            self.define(&format!("{stem}_TYPE__"), &name);
            self.define(&format!("{stem}_MAX__"), &format!("{max}{constant_suffix}"));
            for conversion in conversions.chars() {
                let format = format!("\"{}{conversion}\"", suffix.to_lowercase());
                self.define(&format!("{stem}_FMT{conversion}__"), &format);
            }
            if is_exact {
                self.define(&format!("{stem}_C_SUFFIX__"), &constant_suffix);
                self.define(&format!("{stem}_C(c)"), &format!("c##{constant_suffix}"));
            }
        }
        if !is_exact {
            self.define(&format!("__INT{kind}_WIDTH__"), &bits.to_string());
        }
    }
}

impl System {
    pub(super) fn macro_options(&self) -> Vec<String> {
        let mut macros = Macros::default();
        MISSING.into_iter().for_each(|(name, value)| macros.define(name, value));
        if self.target.platform.os == Os::Rtems {
            macros.set("__rtems__ __USE_INIT_FINI__");
        }
        if self.has_short_long_double() {
            macros.undefine("__LONG_DOUBLE_128__");
        }
        self.describe_processor(&mut macros);
        self.describe_integers(&mut macros);
        macros.0
    }

    fn describe_processor(&self, macros: &mut Macros) {
        let has = |feature| self.target.has(feature);
        if has(Features::SOFT_FLOAT) {
            macros.set("_SOFT_FLOAT");
        }
        if has(Features::FLAT) {
            macros.set("_FLAT");
        }
        if has(Features::FIX_TN0009) {
            // They turn on the workarounds in hand-written assembly, on any system.
            macros.set("__FIX_LEON3FT_B2BST __FIX_LEON3FT_TN0018");
        }
        if has(Features::V9) {
            return;
        }
        if has(Features::MUL_DIV) {
            macros.set("__sparc_v8__");
        } else {
            macros.undefine("__sparcv8 __sparcv8__");
        }
        if has(Features::LEON) {
            macros.set("__leon__");
        }
        if let Some(name @ ("supersparc" | "hypersparc")) = self.cpu.as_deref() {
            macros.set(&format!("__{name}__"));
        }
        if self.target.may_emit(Op::Casa) {
            for bytes in [1, 2, 4] {
                macros.set(&format!("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_{bytes}"));
            }
        } else {
            for ty in "BOOL CHAR CHAR8_T CHAR16_T CHAR32_T WCHAR_T SHORT INT LONG POINTER".split(' ') {
                macros.set(&format!("__GCC_ATOMIC_{ty}_LOCK_FREE __CLANG_ATOMIC_{ty}_LOCK_FREE"));
            }
        }
    }

    /// The choices are each C library's. They show in the layout of structures and in C++ symbols.
    fn describe_integers(&self, macros: &mut Macros) {
        let long = Integer { name: "long int", bits: self.target.platform.word_bits, suffix: "L" };
        let mut choose = |kinds: &str, ty| kinds.split(' ').for_each(|kind| macros.integer(kind, ty));
        if self.is_linux() {
            return choose("_FAST16 _FAST32", if self.target.is_64_bit() { long } else { INT });
        }
        choose("_FAST8 _FAST16", INT);
        match self.target.platform.os {
            Os::None if !self.target.is_64_bit() => choose("32 _LEAST32", long),
            Os::OpenBsd => choose("_LEAST64 _FAST64", LONG_LONG),
            _ => {}
        }
        if self.is_embedded() {
            macros.define("__WINT_TYPE__", "unsigned int");
            macros.define("__WINT_MAX__", "4294967295U");
            macros.set("__WINT_UNSIGNED__");
        }
    }
}
