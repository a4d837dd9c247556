//! Every predefined macro and integer type, beside GCC's.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::Folder;
use crate::support::{RESPARC, succeed};

/// By the name, with its parameters.
type Macros = BTreeMap<String, String>;

/// Parts of the names of macros that may differ.
const EXEMPT: &[&str] = &[
    // They describe the compiler.
    "__GNUC",
    "__GNUG__",
    "__GXX_ABI_VERSION",
    "__VERSION__",
    "__cpp_",
    "__GCC_IEC_559",
    "_IS_IEC_60559__",
    "__HAVE_SPECULATION_SAFE_VALUE",
    "_LONGLONG",
    // clang has these, and does not list them.
    "__FLT_EVAL_METHOD",
    // They promise types, built-in functions and instructions that clang or the assembler lacks.
    "__DEC",
    "__FLT32",
    "__FLT64",
    "__FLT128",
    "__FP_FAST_FMA",
    "__VIS",
    "__sparclite",
    "__sparclet__",
    // clang's IR stores 1 in an `atomic_flag`, and calls libatomic for 8 bytes in 32-bit code.
    "__GCC_ATOMIC_TEST_AND_SET_TRUEVAL",
    "__GCC_ATOMIC_LLONG_LOCK_FREE",
];

/// Parts of the names of macros that choose code, and so must not be defined unless GCC defines them.
const DECISIVE: [&str; 10] = [
    "__sparc_v",
    "arch64",
    "leon",
    "LEON",
    "_SOFT_FLOAT",
    "LONG_DOUBLE_128",
    "SYNC",
    "__PI",
    "__pi",
    "rtems",
];

const LINUX_ONLY: &str = "-Ulinux -U__linux -U__linux__ -U__gnu_linux__ -Uunix -U__unix -U__unix__";

impl Folder {
    fn macros(&self, program: &str, words: &str) -> Macros {
        let text = succeed(&mut self.command(program, &format!("{words} -nostdinc -dM -E /dev/null")));
        let definitions = text.lines().map(|line| line.strip_prefix("#define ").unwrap());
        let pairs = definitions.map(|line| line.split_once(' ').unwrap_or((line, "")));
        pairs.map(|(name, value)| (name.into(), value.into())).collect()
    }

    fn gccs_macros(&self, options: &str) -> Macros {
        self.macros("sparc64-linux-gnu-gcc", &format!("-xc {options}"))
    }

    /// Where the spelling differs, the compiler compares the types and values.
    fn compare_macros(&self, options: &str, expected: &Macros) {
        let ours = self.macros(RESPARC, &format!("cc -xc {options}"));
        for name in ours.keys().filter(|name| DECISIVE.iter().any(|part| name.contains(part))) {
            assert!(expected.contains_key(name), "only resparc defines {name} with `{options}`");
        }
        let mut checks = String::from("#define SAME __builtin_types_compatible_p\n");
        for (name, value) in
            expected.iter().filter(|(name, _)| !EXEMPT.iter().any(|part| name.contains(part)))
        {
            let own = ours.get(name).unwrap_or_else(|| panic!("only GCC defines {name} with `{options}`"));
            if own == value {
                continue;
            }
            let (own, gccs) = (name.replace("(c)", "(1)"), value.replace("c ## ", "1"));
            let test = match name.ends_with("_TYPE__") {
                true => format!("SAME({own}, {gccs})"),
                false => format!("SAME(__typeof__({own}), __typeof__({gccs})) && {own} == {gccs}"),
            };
            _ = writeln!(checks, "_Static_assert({test}, \"{name}\");");
        }
        self.write("checks.c", checks);
        self.cc(&format!("{options} -nostdinc -fsyntax-only checks.c"));
    }
}

/// Gives the signed and unsigned types of some kinds another C type.
fn retype(macros: &mut Macros, kinds: &str, ty: &str) {
    let (bits, suffix) = match ty {
        "int" => (32, ""),
        "long" => (8 * macros["__SIZEOF_LONG__"].parse::<u32>().unwrap(), "L"),
        _ => (64, "LL"),
    };
    for kind in kinds.split(' ') {
        for (name, value) in [
            (format!("__INT{kind}_TYPE__"), ty.into()),
            (format!("__UINT{kind}_TYPE__"), format!("unsigned {ty}")),
            (format!("__INT{kind}_MAX__"), format!("{}{suffix}", (1u128 << (bits - 1)) - 1)),
            (format!("__UINT{kind}_MAX__"), format!("{}U{suffix}", (1u128 << bits) - 1)),
            (format!("__INT{kind}_WIDTH__"), bits.to_string()),
            (format!("__INT{kind}_C(c)"), format!("c ## {suffix}")),
            (format!("__UINT{kind}_C(c)"), format!("c ## U{suffix}")),
        ] {
            macros.entry(name).and_modify(|old| *old = value);
        }
    }
}

#[test]
fn macros_for_linux_are_gccs() {
    let folder = Folder::new();
    let narrow = "v7 cypress v8 supersparc hypersparc leon leon3 leon3v7 leon5 sparclite sparclet ultrasparc";
    let wide = "v9 ultrasparc ultrasparc3 niagara niagara2 niagara3 niagara4";
    let others = "-m64,-m32,-m32 -msoft-float,-msoft-float,-fno-pic,-fpic,-fPIC,-O2,-Os,-Og,-std=c11,-pthread,\
        -fshort-wchar,-funsigned-char,-m32 -mcpu=leon -mfix-at697f";
    let narrow = narrow.split(' ').map(|cpu| format!("-m32 -mcpu={cpu}"));
    let wide = wide.split(' ').map(|cpu| format!("-mcpu={cpu}"));
    for options in narrow.chain(wide).chain(others.split(',').map(String::from)) {
        folder.compare_macros(&options, &folder.gccs_macros(&options));
    }
}

/// Debian's GCC stands in, amended by what GCC 12's `config` folder says of each system.
#[test]
fn macros_for_other_systems_are_gccs() {
    let folder = Folder::new();
    let (narrow, wide) = ("-m32 -mcpu=v8 -mlong-double-64", "-m64");
    let (short_wchar, rtems) = ("-m64 -fshort-wchar", "-D__rtems__ -D__USE_INIT_FINI__");
    for (triple, machine, system) in [
        ("sparc-unknown-elf", narrow, ""),
        ("sparc-rtems6", narrow, rtems),
        ("sparc64-unknown-elf", short_wchar, ""),
        ("sparc64-rtems6", short_wchar, rtems),
        ("sparc-netbsd", narrow, "-D__NetBSD__ -D__unix__"),
        ("sparc64-netbsd", wide, "-D__NetBSD__ -D__unix__ -D__sparc64__ -D__sparcv9"),
        ("sparc64-freebsd13", wide, "-D__FreeBSD__=13 -D__unix__ -D__sparc64__ -D__sparcv9"),
        ("sparc64-openbsd", wide, "-D__OpenBSD__ -D__unix__ -D__sparc64__ -D__sparcv9__"),
    ] {
        let mut expected = folder.gccs_macros(&format!("{machine} -fno-pic {LINUX_ONLY} {system}"));
        retype(&mut expected, "_FAST8 _FAST16 _FAST32", "int");
        match triple {
            // GCC's `wchar_t` and `char32_t` are `long` too, but they must be the types of clang's literals.
            "sparc-unknown-elf" => retype(&mut expected, "32 _LEAST32", "long"),
            // `intptr_t` is clang's choice. GCC 12 has `int`.
            "sparc-netbsd" => {
                retype(&mut expected, "PTR", "long");
                let sizes = [
                    ("__SIZE_TYPE__", "unsigned long"),
                    ("__SIZE_MAX__", "0xffffffffUL"),
                    ("__PTRDIFF_TYPE__", "long"),
                    ("__PTRDIFF_MAX__", "0x7fffffffL"),
                ];
                expected.extend(sizes.map(|(name, value)| (name.into(), value.into())));
            }
            "sparc64-openbsd" => retype(&mut expected, "64 _LEAST64 _FAST64 MAX", "long long"),
            _ => {}
        }
        // For OpenBSD this is clang's choice too.
        if triple.contains("bsd") {
            let wint = [("TYPE", "int"), ("MAX", "0x7fffffff"), ("MIN", "(-0x7fffffff - 1)")];
            expected.extend(wint.map(|(part, value)| (format!("__WINT_{part}__"), value.into())));
        }
        folder.compare_macros(&format!("--target={triple} -fno-pic"), &expected);
    }
}

#[test]
fn assembly_is_told_of_the_leon3ft_workarounds_on_every_system() {
    let folder = Folder::new();
    folder.write("names.S", "__FIX_LEON3FT_B2BST __FIX_LEON3FT_TN0018");
    for triple in ["sparc-unknown-elf", "sparc-rtems6", "sparc-linux-gnu"] {
        let expand = |option| folder.cc(&format!("--target={triple} -mcpu=leon3 {option} -E -P names.S"));
        for option in ["-mfix-gr712rc", "-mfix-ut699", "-mfix-ut700", "-mcpu=ut699"] {
            assert_eq!(expand(option).trim(), "1 1", "{triple} {option}");
        }
        for option in ["", "-mfix-at697f"] {
            assert_eq!(expand(option).trim(), folder.text("names.S"), "{triple} {option}");
        }
    }
}
