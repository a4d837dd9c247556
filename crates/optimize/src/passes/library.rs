//! What is known of the C library's functions.

use std::sync::LazyLock;

use rtl::unit::Name;
use rtl::{Call, CallFlags, Effects, Function, Type};
use rustc_hash::FxHashMap;

use self::Routine::*;
use crate::fold::Elementary;

/// What the rules in `combining` can do with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Routine {
    Copy {
        may_overlap: bool,
        gives_end: bool,
    },
    Fill,
    Length,
    CopyString {
        gives_end: bool,
    },
    Append,
    CompareStrings,
    CompareBytes,
    FindInString {
        is_backwards: bool,
    },
    FindInBytes,
    Absolute,
    IsDigit,
    Math(Elementary),
    /// To a whole number, which a single's routine does as well for a single.
    Round {
        single: &'static str,
    },
    /// For `_FORTIFY_SOURCE`, with the destination's size as a further argument.
    Checked {
        plain: &'static str,
    },
    Other,
}

pub(crate) struct Entry {
    /// The result, and then the parameters. Among those, `r` is an address that is only read, `w` one that is not
    /// kept, and `p` any other. `z` is a word, `i` an `int`, `l` a `long long`, `f`, `d` and `q` are floats, and `v` is
    /// nothing. As a result, `m` is fresh memory. A dot ends the fixed parameters.
    signature: &'static str,
    effects: Effects,
    pub routine: Routine,
}

const PURE: Effects = Effects::RETURNS;
const READS: Effects = PURE.union(Effects::READS_ARGUMENTS);
const WRITES: Effects = READS.union(Effects::WRITES_ARGUMENTS);
/// A program may replace the allocator, and a failed check ends the program.
const ANY: Effects = Effects::all().difference(Effects::UNWINDS);
/// A thread may be cancelled in one that waits.
const WAITS: Effects = Effects::all();

const TABLE: &[(&str, &str, Effects, Routine)] = &[
    ("memcpy", "pprz", WRITES, Copy { may_overlap: false, gives_end: false }),
    ("memmove", "pprz", WRITES, Copy { may_overlap: true, gives_end: false }),
    ("mempcpy", "pprz", WRITES, Copy { may_overlap: false, gives_end: true }),
    ("memset", "ppiz", WRITES, Fill),
    ("memcmp", "irrz", READS, CompareBytes),
    ("bcmp", "irrz", READS, CompareBytes),
    ("memchr", "ppiz", READS, FindInBytes),
    ("strlen", "zr", READS, Length),
    ("strnlen", "zrz", READS, Other),
    ("strcpy", "ppr", WRITES, CopyString { gives_end: false }),
    ("stpcpy", "ppr", WRITES, CopyString { gives_end: true }),
    ("strncpy", "pprz", WRITES, Other),
    ("stpncpy", "pprz", WRITES, Other),
    ("strcat", "ppr", WRITES, Append),
    ("strncat", "pprz", WRITES, Append),
    ("strcmp", "irr", READS, CompareStrings),
    ("strncmp", "irrz", READS, CompareStrings),
    ("strchr", "ppi", READS, FindInString { is_backwards: false }),
    ("strrchr", "ppi", READS, FindInString { is_backwards: true }),
    ("strstr", "ppr", READS, Other),
    ("strpbrk", "ppr", READS, Other),
    ("strspn", "zrr", READS, Other),
    ("strcspn", "zrr", READS, Other),
    ("__memcpy_chk", "pprzz", ANY, Checked { plain: "memcpy" }),
    ("__memmove_chk", "pprzz", ANY, Checked { plain: "memmove" }),
    ("__mempcpy_chk", "pprzz", ANY, Checked { plain: "mempcpy" }),
    ("__memset_chk", "ppizz", ANY, Checked { plain: "memset" }),
    ("__strcpy_chk", "pprz", ANY, Checked { plain: "strcpy" }),
    ("__stpcpy_chk", "pprz", ANY, Checked { plain: "stpcpy" }),
    ("__strncpy_chk", "pprzz", ANY, Checked { plain: "strncpy" }),
    ("__stpncpy_chk", "pprzz", ANY, Checked { plain: "stpncpy" }),
    ("__strcat_chk", "pprz", ANY, Checked { plain: "strcat" }),
    ("__strncat_chk", "pprzz", ANY, Checked { plain: "strncat" }),
    ("malloc", "mz", ANY, Other),
    ("calloc", "mzz", ANY, Other),
    ("strdup", "mr", ANY, Other),
    ("free", "vp", ANY, Other),
    ("abs", "ii", PURE, Absolute),
    ("labs", "zz", PURE, Absolute),
    ("llabs", "ll", PURE, Absolute),
    ("isdigit", "ii", PURE, IsDigit),
    ("floor", "dd", PURE, Round { single: "floorf" }),
    ("ceil", "dd", PURE, Round { single: "ceilf" }),
    ("trunc", "dd", PURE, Round { single: "truncf" }),
    ("round", "dd", PURE, Round { single: "roundf" }),
    ("nearbyint", "dd", ANY, Round { single: "nearbyintf" }),
    ("floorf", "ff", PURE, Other),
    ("ceilf", "ff", PURE, Other),
    ("truncf", "ff", PURE, Other),
    ("roundf", "ff", PURE, Other),
    ("nearbyintf", "ff", ANY, Other),
    ("puts", "ir", WAITS, Other),
    ("fputs", "irp", WAITS, Other),
    ("printf", "ir.", WAITS, Other),
    ("fprintf", "ipr.", WAITS, Other),
    ("sprintf", "iwr.", ANY, Other),
    ("snprintf", "iwzr.", ANY, Other),
    ("fread", "zwzzp", WAITS, Other),
    ("fwrite", "zrzzp", WAITS, Other),
];

/// Each has a form for singles, doubles and quads.
const MATH: &[(&str, Elementary)] = &[
    ("sqrt", Elementary::Sqrt),
    ("exp", Elementary::Exp),
    ("log", Elementary::Log),
    ("log2", Elementary::Log2),
    ("log10", Elementary::Log10),
    ("pow", Elementary::Pow),
    ("sin", Elementary::Sin),
    ("cos", Elementary::Cos),
    ("tan", Elementary::Tan),
    ("asin", Elementary::Asin),
    ("acos", Elementary::Acos),
    ("atan", Elementary::Atan),
];

pub(crate) fn named(name: &[u8]) -> Option<&'static Entry> {
    static ENTRIES: LazyLock<FxHashMap<Vec<u8>, Entry>> = LazyLock::new(|| {
        let mut entries = FxHashMap::default();
        for &(name, signature, effects, routine) in TABLE {
            entries.insert(name.into(), Entry { signature, effects, routine });
        }
        for &(name, function) in MATH {
            for (suffix, letters) in [("f", "fff"), ("", "ddd"), ("l", "qqq")] {
                let signature = if function == Elementary::Pow { letters } else { &letters[1..] };
                entries.insert(
                    format!("{name}{suffix}").into(),
                    Entry { signature, effects: ANY, routine: Math(function) },
                );
            }
        }
        entries
    });
    ENTRIES.get(name)
}

pub(crate) fn find(name: &Name) -> Option<&'static Entry> {
    named(name.bytes())
}

/// Whether the passes or the back end may add calls of a function of this name.
pub(crate) fn may_be_called_unseen(name: &Name) -> bool {
    find(name).is_some_and(|entry| !matches!(entry.routine, Math(_)))
        || [&b"__"[..], b"_Q", b".", b"sin", b"cos", b"sqrt"]
            .iter()
            .any(|start| name.bytes().starts_with(start))
}

impl Entry {
    /// Whether a call has the function's types.
    pub fn fits(&self, function: &Function, word: Type, call: &Call) -> bool {
        let ty = |letter| match letter {
            b'v' | b'.' => None,
            b'i' => Some(Type::I32),
            b'l' => Some(Type::I64),
            b'd' => Some(Type::F64),
            b'q' => Some(Type::F128),
            b'f' => Some(Type::F32),
            _ => Some(word),
        };
        let (result, params) = self.signature.as_bytes().split_at(1);
        let types = |list| {
            function.params[list]
                .iter()
                .map(|it: &rtl::Param| Some(it.ty).filter(|_| it.passing == rtl::Passing::Plain))
        };
        let count = if params.ends_with(b".") { params.len() - 1 } else { usize::MAX };
        types(call.signature.results).eq(ty(result[0]).map(Some))
            && types(call.signature.params)
                .take(count)
                .eq(params.iter().filter_map(|&letter| ty(letter)).map(Some))
    }

    pub fn describe(&self, call: &mut Call) {
        let bits = |letters: &[u8]| {
            let params = self.signature.bytes().skip(1).zip(0..);
            params
                .filter(|(letter, _)| letters.contains(letter))
                .fold(0, |bits, (_, position)| bits | 1 << position)
        };
        call.effects &= self.effects;
        call.hints.uncaptured |= bits(b"rw");
        call.hints.unwritten |= bits(b"r");
        call.hints.flags |= CallFlags::BUILTIN;
        if self.signature.starts_with('m') {
            call.hints.flags |= CallFlags::FRESH_RESULT;
        }
    }
}
