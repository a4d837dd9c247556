//! What each of GCC's options means here.
//!
//! clang accepts many options that only LLVM's back end acts on, and they leave no trace in the IR. So the
//! `-f` and `-m` options are listed, and one that is not listed is refused.

/// Who gets an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    FrontEnd,
    Assembler,
    Linker,
    FrontEndAndLinker,
    /// It asks for what happens anyway.
    Nobody,
}

/// Options that may have their value in the next argument.
const WITH_VALUE: &str = "-o -x -D -U -I -include -imacros -isystem -iquote -idirafter -iprefix -iwithprefix \
    -iwithprefixbefore -isysroot -include-pch -MF -MT -MQ -Xpreprocessor -Xclang -Xassembler -Xlinker \
    -l -L -B -T -u -e -z --sysroot -target --param -specs --specs";

/// `-f` options whose whole effect is in the IR or in clang's messages. Each may also start with `no-`.
const FEATURES: &str = "access-control align-functions aligned-allocation aligned-new ansi-escape-codes asm \
    associative-math asynchronous-unwind-tables bracket-depth builtin caret-diagnostics char8_t check-new \
    color-diagnostics common constexpr-backtrace-limit constexpr-depth constexpr-steps coroutines \
    cx-limited-range cxx-exceptions debug-prefix-map delete-null-pointer-checks dollars-in-identifiers \
    elide-constructors error-limit exceptions excess-precision exec-charset fast-math file-prefix-map \
    finite-loops finite-math-only fp-contract freestanding gnu-keywords gnu89-inline gnuc-version hosted \
    ident inline inline-functions input-charset instrument-functions jump-tables lax-vector-conversions \
    macro-backtrace-limit macro-prefix-map math-errno merge-all-constants message-length \
    ms-extensions omit-frame-pointer operator-names optimize-sibling-calls pack-struct \
    pch-instantiate-templates pch-preprocess permissive random-seed reciprocal-math rtti \
    semantic-interposition short-enums short-wchar show-column signed-bitfields signed-char signed-zeros \
    sized-deallocation slp-vectorize stack-protector stack-protector-all stack-protector-strong \
    strict-aliasing strict-enums strict-flex-arrays strict-overflow tabstop template-backtrace-limit \
    template-depth threadsafe-statics tls-model trapv tree-slp-vectorize tree-vectorize trigraphs \
    trivial-auto-var-init unroll-loops unsafe-math-optimizations unsigned-char unwind-tables use-cxa-atexit \
    vectorize visibility visibility-inlines-hidden wrapv wrapv-pointer";

/// Families of such options, by how their names start.
const FEATURE_FAMILIES: &str = "builtin- diagnostics- fixed- template-depth-";

/// `-m` options that become attributes or module flags. Each may also start with `no-`.
const MACHINE: &str = "cmodel popc tune vis vis2 vis3";

const FRONT_END: &str = "-ansi -C -CC -H -P -dD -dI -dM -fno-trapping-math -nostdinc -nostdinc++ -pedantic \
    -pedantic-errors -trigraphs -undef -MG -MP -Qunused-arguments";
const FRONT_END_PREFIXES: &str = "-D -U -I -W -g -std= --std= -include -imacros -isystem -iquote -idirafter \
    -iprefix -iwithprefix -isysroot";

const LINKER: &str = "-no-pie -nodefaultlibs -nolibc -nostartfiles -nostdlib -pie -r -rdynamic -s -shared \
    -shared-libgcc -static -static-libgcc -static-libstdc++ -static-pie -qrtems -qnolinkcmds -specs --specs";
const LINKER_PREFIXES: &str = "-l -L -B -T -u -e -z -Wl, -Xlinker -fuse-ld= -specs= --specs= -qbsp= -gz";

/// On SPARC, GCC and clang also make the same calls with `-fno-plt` as without it.
const DEFAULTS: &str = "-pipe -mstack-bias -mapp-regs -mno-flat -mno-unaligned-doubles -fplt -fno-plt -fno-lto \
    -fcf-protection=none -fno-stack-check -fno-rounding-math \
    -fno-sanitize=all -fno-openmp -fzero-initialized-in-bss";

/// They look like members of a family above, but need what resparc does not do.
const EXCEPTIONS: &str = "-gsplit-dwarf -gcodeview -gdwarf64 -gembed-source -gmodules -gen- -emit- -unwindlib \
    -Wlarger-than";

/// What build systems pass through `-Xclang` for precompiled headers.
const FOR_CLANG_ITSELF: &str = "-emit-pch -include-pch -include -fno-pch-timestamp";

pub fn takes_value(option: &str) -> bool {
    is_among(option, WITH_VALUE)
}

/// The register in `-ffixed-REG`.
pub fn fixed_register(option: &str) -> Option<&str> {
    option
        .strip_prefix("-ffixed-")
        .filter(|name| matches!(name.as_bytes(), [b'g' | b'o' | b'l' | b'i', b'0'..=b'7']))
}

/// `None` if the option says nothing of that, or only of its form.
pub fn asks_for_debug_information(option: &str) -> Option<bool> {
    let name = option.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_about_it = is_among(name, "-g -ggdb -glldb -gdwarf -gdwarf- -gline-tables-only -gmlt")
        && !starts_with_any(option, EXCEPTIONS);
    is_about_it.then(|| !option.ends_with('0'))
}

/// Whether GCC's driver knows an option that starts with `-g`, and takes it as clang does.
pub fn is_gccs_debug_option(option: &str) -> bool {
    is_among(option.trim_end_matches(|c: char| c.is_ascii_digit()), "-g -ggdb -gdwarf -gdwarf-")
}

/// llc's name for what follows `-mcmodel=`.
pub fn code_model(name: &str) -> Option<&'static str> {
    match name {
        "medlow" | "small" => Some("small"),
        "medmid" | "medium" => Some("medium"),
        "medany" | "large" => Some("large"),
        _ => None,
    }
}

/// `None` if resparc cannot honour the option.
pub fn route(option: &str, value: Option<&str>) -> Option<Route> {
    Some(match option {
        _ if starts_with_any(option, EXCEPTIONS) => return None,
        "-Xclang" => {
            value.filter(|value| !value.starts_with('-') || is_among(value, FOR_CLANG_ITSELF))?;
            Route::FrontEnd
        }
        "-Xpreprocessor" => value.filter(|value| is_for_preprocessor(value)).map(|_| Route::FrontEnd)?,
        _ if let Some(list) = option.strip_prefix("-Wp,") => {
            list.split(',').all(is_for_preprocessor).then_some(Route::FrontEnd)?
        }
        "--param" => value.filter(|value| value.starts_with("ssp-buffer-size=")).map(|_| Route::FrontEnd)?,
        _ if option.starts_with("--param=ssp-buffer-size=") => Route::FrontEnd,
        _ if option == "-pthread" || option.starts_with("--sysroot") => Route::FrontEndAndLinker,
        _ if starts_with_any(option, "-Wa, -Xassembler") => Route::Assembler,
        _ if is_among(option, DEFAULTS) => Route::Nobody,
        _ if is_among(option, FRONT_END) => Route::FrontEnd,
        _ if is_among(option, LINKER) || starts_with_any(option, LINKER_PREFIXES) => Route::Linker,
        _ if starts_with_any(option, FRONT_END_PREFIXES) || is_in_the_ir(option) => Route::FrontEnd,
        _ => return None,
    })
}

/// clang gives these straight to its compiler, which would take a back end's option in silence.
fn is_for_preprocessor(word: &str) -> bool {
    !word.starts_with('-') || starts_with_any(word, "-M -v -w") || route(word, None) == Some(Route::FrontEnd)
}

pub fn is_in_the_ir(option: &str) -> bool {
    let Some((family, name)) = option.split_at_checked(2) else { return false };
    let name = name.strip_prefix("no-").unwrap_or(name);
    let name = name.split_once('=').map_or(name, |(name, _)| name);
    match family {
        "-f" => is_among(name, FEATURES) || starts_with_any(name, FEATURE_FAMILIES),
        "-m" => is_among(name, MACHINE),
        _ => false,
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|each| each == word)
}

fn starts_with_any(word: &str, list: &str) -> bool {
    list.split(' ').any(|each| word.starts_with(each))
}
