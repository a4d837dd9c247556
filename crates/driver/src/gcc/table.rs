//! The table of GCC's options.
//!
//! clang accepts many options that only LLVM's back end acts on, and they leave no trace in the IR. So the `-f` and `-m`
//! options are listed, and one that has no row is refused.

use anstream::ColorChoice;
use db::{CodeModel, Options, RelocationModel, Target};
use rtl::{Os, Platform};
use sparc::isa::Features;

use self::Form::*;
use self::Program::*;
use super::{Flag, Goal, Request};
use crate::level::{LEVELS, Level};
use crate::llvm;
use crate::settings::is_back_end_warning;

/// Of two rows with the same spelling, the first whose guard holds counts.
#[rustfmt::skip]
pub(super) static TABLE: &[Row] = &[
    // What to make, and of what.
    row(JoinedOrSeparate, "-o").hidden().does(|r, flag| r.output = Some(flag.value().into())),
    row(JoinedOrSeparate, "-x").hidden().does(|r, flag| r.language = Some(flag.value_text().into())),
    row(Exact, "-c").hidden().does(|r, _| r.goal = r.goal.min(Goal::Object)),
    row(Exact, "-S").hidden().does(|r, _| r.goal = r.goal.min(Goal::Assembly)),
    row(Exact, "-E -M -MM -fsyntax-only").hidden().does(stop_after_front_end),
    row(Exact, "--help --version -dumpmachine -dumpversion").does(ask),
    row(Joined, "-print- --print-").does(ask),
    row(Exact, "-v --verbose").hidden().does(|r, _| r.is_verbose = true),
    row(Exact, "--verify").does(|r, _| r.settings.options.verify = true),
    row(Exact, "--explain").does(|r, _| r.explains = true),

    // Rules for make.
    row(Exact, "-MD -MMD").to(&[FrontEnd]).hidden().does(|r, _| r.dependencies.are_wanted = true),
    row(Joined, "-Wp,-MD, -Wp,-MMD,").hidden().does(write_dependencies),
    row(JoinedOrSeparate, "-MF").hidden().does(|r, flag| r.dependencies.file = Some(flag.value().into())),
    row(JoinedOrSeparate, "-MT -MQ").to(&[FrontEnd]).hidden().does(|r, _| r.dependencies.have_target = true),
    row(Exact, "-MG -MP").to(&[FrontEnd]).hidden(),

    // The preprocessor and the language.
    row(JoinedOrSeparate, "-D -U").to(&[FrontEnd]).editor(Editor::Macro),
    row(JoinedOrSeparate, "-I -isystem").to(&[FrontEnd]).editor(Editor::FolderOrInSysroot),
    row(JoinedOrSeparate, "-iquote -idirafter").to(&[FrontEnd]).editor(Editor::Folder),
    row(JoinedOrSeparate, "-isysroot").to(&[FrontEnd]).editor(Editor::Folder).does(choose_sysroot),
    row(EqualsOrSeparate, "--sysroot").to(&[FrontEnd, Linker]).editor(Editor::Folder).does(choose_sysroot),
    row(JoinedOrSeparate, "-include -imacros").to(&[FrontEnd]).editor(Editor::Header),
    row(JoinedOrSeparate, "-iprefix -iwithprefix -iwithprefixbefore").to(&[FrontEnd]),
    row(Separate, "-include-pch").to(&[FrontEnd]),
    row(Joined, "-std= --std=").to(&[FrontEnd]).editor(Editor::Standard),
    row(Exact, "-ansi -nostdinc -nostdinc++ -trigraphs -undef").to(&[FrontEnd]).editor(Editor::Word),
    row(Exact, "-pthread").to(&[FrontEnd, Linker]).editor(Editor::Word),
    row(Exact, "-stdlib=libc++ -stdlib=libstdc++").refused().editor(Editor::Word),
    row(Exact, "-C -CC -H -P -dD -dI -dM -Qunused-arguments").to(&[FrontEnd]),
    row(Exact, "-fno-trapping-math").to(&[FrontEnd]).editor(Editor::Word),
    row(Joined, "-Wp,").to(&[FrontEnd]).hidden().only_if(|flag| flag.value_text().split(',').all(is_for_preprocessor)),
    row(Separate, "-Xpreprocessor").to(&[FrontEnd]).hidden().only_if(|flag| is_for_preprocessor(&flag.value_text())),
    row(Separate, "-Xclang").to(&[FrontEnd]).hidden().only_if(is_for_precompiled_headers),

    // Messages.
    row(Joined, "-W").when(|flag| is_back_end_warning(&flag.value_text())).does(warn),
    row(Joined, "-W").to(&[FrontEnd]),
    row(Exact, "-w").to(&[FrontEnd, Assembler]).does(|r, _| r.settings.no_warnings = true),
    row(Exact, "-pedantic -pedantic-errors").to(&[FrontEnd]),
    row(Joined, "-fmax-errors=").does(|r, flag| r.front_end.push(format!("-ferror-limit={}", flag.value_text()).into())),
    row(Feature, "-fdiagnostics-color -fcolor-diagnostics").to(&[FrontEnd]).does(choose_colors),
    row(Negatable, "-fstack-usage").does(|r, flag| r.reports_stack = flag.is_on),

    // Debug information.
    row(Joined, "-g -ggdb -gdwarf").when(has_number).to(&[FrontEnd]).does(|r, flag| debug(r, flag, &flag.text())),
    row(Joined, "-gdwarf-").when(has_number).to(&[FrontEnd]).does(choose_dwarf_version),
    row(Joined, "-glldb -gline-tables-only -gmlt").when(has_number).to(&[FrontEnd]).hidden().does(|r, flag| debug(r, flag, "-g")),
    row(Exact, "-gstrict-dwarf").to(&[FrontEnd]).hidden().does(|r, _| r.is_dwarf_strict = true),
    row(Joined, "-gz").to(&[Linker]).hidden(),
    row(Joined, "-g").to(&[FrontEnd]).hidden(),
    row(Feature, "-fdebug-prefix-map -ffile-prefix-map").to(&[FrontEnd]).does(|r, flag| r.assembly_debugging.extend(flag.words())),

    // The machine.
    row(Joined, "--target=").does(choose_triple),
    row(JoinedOrSeparate, "-target").hidden().does(choose_triple),
    row(Exact, "-m32").machine(|options, _| options.architecture = Some("sparc".into())),
    row(Exact, "-m64").machine(|options, _| options.architecture = Some("sparc64".into())),
    row(Joined, "-mcpu=").machine(|options, flag| options.cpu = Some(flag.value_text().into())),
    row(Joined, "-mtune=").editor(Editor::Processor).does(tune),
    row(Exact, "-msoft-float -mno-fpu").editor(Editor::Word).machine(|options, _| options.features += ",+soft-float"),
    row(Exact, "-mhard-float -mfpu").editor(Editor::Word).machine(|options, _| options.features += ",-soft-float"),
    row(Exact, "-msoft-quad-float").editor(Editor::Word).machine(|options, _| options.features += ",-hard-quad-float"),
    row(Exact, "-mhard-quad-float").editor(Editor::Word).machine(set_feature),
    row(Negatable, "-mpopc -mvis -mvis2 -mvis3").to(&[FrontEnd]).editor(Editor::Word).machine(set_feature),
    row(Negatable, "-mfsmuld").editor(Editor::Word).machine(set_feature),
    row(Negatable, "-mv8plus").machine(set_feature),
    row(Exact, "-mfix-at697f -mfix-gr712rc -mfix-ut699 -mfix-ut700").machine(set_feature),

    // Code generation. IR and RTL never meet the front end, so the back end is told too.
    row(Joined, "-O").only_if(|flag| level(flag).is_some()).does(|r, flag| r.settings.level = level(flag)),
    row(Exact, "--optimize").hidden().does(|r, _| r.settings.options.optimize = true),
    row(Exact, "--clang-optimizer").hidden().does(|r, _| r.settings.clang_optimizes = true),
    row(EqualsOrSeparate, "--pass-limit").hidden().only_if(|flag| pass_limit(flag).is_some())
        .does(|r, flag| r.settings.options.pass_limit = pass_limit(flag)),
    row(Negatable, "-fpic -fPIC -fpie -fPIE").editor(Editor::Word).does(choose_relocation_model),
    row(Exact, "-mcmodel=medlow -mcmodel=medmid -mcmodel=medany").to(&[FrontEnd]).editor(Editor::Word).does(choose_code_model),
    row(Exact, "-mcmodel=small -mcmodel=medium -mcmodel=large").to(&[FrontEnd]).editor(Editor::Word).does(choose_code_model),
    row(Joined, "-ffixed-").when(names_register).to(&[FrontEnd]).editor(Editor::Word).does(reserve_register),
    row(Negatable, "-ffunction-sections").does(|r, flag| r.settings.options.function_sections = flag.is_on),
    row(Negatable, "-fdata-sections").does(|r, flag| r.settings.options.data_sections = flag.is_on),
    row(Negatable, "-fuse-init-array").does(|r, flag| r.settings.options.use_ctors = Some(!flag.is_on)),
    row(Negatable, "-fstack-clash-protection").does(|r, flag| r.probes_stack = flag.is_on),
    row(Negatable, "-funroll-loops").to(&[FrontEnd]).editor(Editor::Word).does(|r, flag| r.settings.options.no_unrolling = !flag.is_on),
    row(Negatable, "-fsemantic-interposition").to(&[FrontEnd]).editor(Editor::Word)
        .does(|r, flag| r.settings.options.no_interposition = !flag.is_on),
    row(Feature, "-fomit-frame-pointer").to(&[FrontEnd]).editor(Editor::Word).does(|r, flag| r.keeps_frame_pointer = !flag.is_on),
    row(Feature, "-fstack-protector -fstack-protector-all -fstack-protector-strong").to(&[FrontEnd]).editor(Editor::Word)
        .does(|r, flag| r.stack_protector = flag.is_on.then_some(flag.name)),
    row(Feature, "-finstrument-functions").to(&[FrontEnd]).editor(Editor::Word)
        .does(|r, flag| r.function_hooks = flag.is_on.then_some(flag.name)),
    row(EqualsOrSeparate, "--param").to(&[FrontEnd]).editor(Editor::Word).only_if(|flag| flag.value_text().starts_with("ssp-buffer-size=")),

    // Their whole effect is in the IR or in clang's messages.
    row(Feature, "-faccess-control -falign-functions -faligned-allocation -faligned-new -fasm -fassociative-math \
        -fasynchronous-unwind-tables -fbracket-depth -fbuiltin -fchar8_t -fcheck-new -fcommon \
        -fconstexpr-depth -fconstexpr-steps -fcoroutines -fcx-limited-range -fcxx-exceptions \
        -fdelete-null-pointer-checks -fdollars-in-identifiers -felide-constructors -fexceptions -ffast-math \
        -ffinite-loops -ffinite-math-only -ffp-contract -ffreestanding -fgnu-keywords -fgnu89-inline \
        -fgnuc-version -fhosted -finline -finline-functions -fjump-tables -flax-vector-conversions \
        -fmath-errno -fmerge-all-constants -fms-extensions -foperator-names -foptimize-sibling-calls \
        -fpack-struct -freciprocal-math -frtti -fshort-enums -fshort-wchar \
        -fsigned-char -fsigned-zeros -fsized-deallocation -fslp-vectorize -fstrict-aliasing -fstrict-enums \
        -fstrict-flex-arrays -fstrict-overflow -ftemplate-depth -fthreadsafe-statics -ftls-model -ftrapv \
        -ftree-vectorize -ftrigraphs -ftrivial-auto-var-init -funsafe-math-optimizations \
        -funsigned-char -funwind-tables -fuse-cxa-atexit -fvectorize -fvisibility \
        -fvisibility-inlines-hidden -fwrapv -fwrapv-pointer").to(&[FrontEnd]).editor(Editor::Word),
    row(Feature, "-fexcess-precision -fexec-charset -finput-charset -fpermissive -fsigned-bitfields \
        -ftree-slp-vectorize").to(&[FrontEnd]).editor(Editor::Word),
    row(Feature, "-fansi-escape-codes -fcaret-diagnostics -fconstexpr-backtrace-limit -ferror-limit -fident \
        -fmacro-backtrace-limit -fmacro-prefix-map -fmessage-length -fpch-instantiate-templates -fpch-preprocess \
        -frandom-seed -fshow-column -ftabstop -ftemplate-backtrace-limit").to(&[FrontEnd]),
    row(Family, "-fbuiltin- -ffixed-").to(&[FrontEnd]).editor(Editor::Word),
    row(Family, "-fdiagnostics- -ftemplate-depth-").to(&[FrontEnd]),

    // The assembler and the linker.
    row(Joined, "-Wa,").to(&[Assembler]).hidden().does(|r, _| r.has_assembler_options = true),
    row(Separate, "-Xassembler").to(&[Assembler]).hidden().does(|r, _| r.has_assembler_options = true),
    row(Negatable, "-fintegrated-as").does(|r, flag| r.prefers_gnu_as = !flag.is_on),
    row(JoinedOrSeparate, "-B").to(&[Assembler, Linker]).does(|r, flag| r.prefixes.push(flag.value().into())),
    row(JoinedOrSeparate, "-l -L -T -u -e -z").to(&[Linker]),
    row(Joined, "-Wl, -fuse-ld= -qbsp=").to(&[Linker]),
    row(Separate, "-Xlinker").to(&[Linker]).hidden(),
    row(EqualsOrSeparate, "-specs --specs").to(&[Linker]),
    row(Exact, "-no-pie -nodefaultlibs -nolibc -nostartfiles -nostdlib -pie -r -rdynamic -s -shared -shared-libgcc \
        -static -static-libgcc -static-libstdc++ -static-pie -qrtems -qnolinkcmds").to(&[Linker]),

    // They ask for what happens anyway. On SPARC, GCC and clang make the same calls with `-fno-plt` as without it.
    row(Exact, "-pipe -mstack-bias -mapp-regs -mno-flat -mno-unaligned-doubles -fplt -fno-plt -fno-lto \
        -fcf-protection=none -fno-stack-check -fno-rounding-math -fno-sanitize=all -fno-openmp -fzero-initialized-in-bss"),

    // They start like an option above, but need what resparc does not do.
    row(Joined, "-gsplit-dwarf -gcodeview -gdwarf64 -gembed-source -gmodules -gen- -emit- -unwindlib -Wlarger-than").refused(),
    // The server must not take their values for options.
    row(Separate, "-MJ -Xanalyzer -mllvm").refused(),
];

pub(super) static UNKNOWN: Row = row(Exact, "").refused();

/// The options that are spelled, routed and applied alike.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub form: Form,
    /// With spaces between them.
    pub names: &'static str,
    /// Where it fails, the row does not match.
    pub guard: fn(&Flag) -> bool,
    pub is_supported: fn(&Flag) -> bool,
    /// Those that get the option as it was given.
    pub programs: &'static [Program],
    pub effect: Effect,
    pub editor: Editor,
    pub is_shown_to_gcc: bool,
}

/// How an option takes a value.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// `-c`
    Exact,
    /// `-fpic` or `-fno-pic`
    Negatable,
    /// `-fpack-struct`, `-fno-pack-struct` or `-fpack-struct=4`
    Feature,
    /// `-fbuiltin-abs` or `-fno-builtin-abs`
    Family,
    /// `-O2`
    Joined,
    /// `-Xlinker VALUE`
    Separate,
    /// `-IVALUE` or `-I VALUE`
    JoinedOrSeparate,
    /// `--sysroot=VALUE` or `--sysroot VALUE`
    EqualsOrSeparate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Program {
    FrontEnd,
    Assembler,
    Linker,
}

#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// Every command takes such an option.
    Machine(fn(&mut Options, &Flag)),
    Request(fn(&mut Request, &Flag)),
}

/// Whether the server gives clang an option from a project's files, and what its value must then be.
///
/// Those files cannot be trusted. So an option that runs or loads a program, reads more options or writes a file must
/// stay `Dropped`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Editor {
    Dropped,
    /// A plain word, or no value.
    Word,
    Macro,
    Folder,
    /// A leading `=` stands for the sysroot.
    FolderOrInSysroot,
    Header,
    /// One of the file's own language.
    Standard,
    /// A 64-bit one.
    Processor,
}

/// An option that is accepted, goes to no program and does nothing.
const fn row(form: Form, names: &'static str) -> Row {
    Row {
        form,
        names,
        guard: |_| true,
        is_supported: |_| true,
        programs: &[],
        effect: Effect::Request(|_, _| {}),
        editor: Editor::Dropped,
        is_shown_to_gcc: true,
    }
}

impl Row {
    const fn when(self, guard: fn(&Flag) -> bool) -> Row {
        Row { guard, ..self }
    }

    const fn only_if(self, is_supported: fn(&Flag) -> bool) -> Row {
        Row { is_supported, ..self }
    }

    const fn refused(self) -> Row {
        self.only_if(|_| false)
    }

    const fn to(self, programs: &'static [Program]) -> Row {
        Row { programs, ..self }
    }

    const fn does(self, effect: fn(&mut Request, &Flag)) -> Row {
        Row { effect: Effect::Request(effect), ..self }
    }

    const fn machine(self, effect: fn(&mut Options, &Flag)) -> Row {
        Row { effect: Effect::Machine(effect), ..self }
    }

    const fn editor(self, editor: Editor) -> Row {
        Row { editor, ..self }
    }

    /// From GCC's driver, when it is asked what `-specs=` does: the option chooses what runs, or means nothing to it.
    const fn hidden(self) -> Row {
        Row { is_shown_to_gcc: false, ..self }
    }
}

/// What GCC assumes of a processor, and llc does not.
pub fn implied_features(cpu: Option<&str>) -> &'static str {
    if matches!(cpu, Some("leon3" | "leon3v7")) { "+hasleoncasa" } else { "" }
}

fn stop_after_front_end(request: &mut Request, flag: &Flag) {
    request.goal = Goal::FrontEnd;
    request.front_end.extend(flag.words());
}

fn ask(request: &mut Request, flag: &Flag) {
    request.question = Some(flag.word.clone());
}

fn write_dependencies(request: &mut Request, flag: &Flag) {
    request.front_end.extend(flag.name.split(',').nth(1).map(Into::into));
    request.dependencies.are_wanted = true;
    request.dependencies.file = Some(flag.value().into());
}

fn choose_sysroot(request: &mut Request, flag: &Flag) {
    request.sysroot.extend(flag.words());
}

/// clang gives these straight to its compiler, which would take a back end's option in silence.
fn is_for_preprocessor(word: &str) -> bool {
    let flag = Flag::new(word.as_ref());
    !word.starts_with('-')
        || ["-M", "-v", "-w"].iter().any(|start| word.starts_with(start))
        || flag.name == "-W"
        || flag.row.programs == [FrontEnd] && !word.starts_with("-X") && flag.is_supported()
}

/// Build systems pass these through `-Xclang`, with their values.
fn is_for_precompiled_headers(flag: &Flag) -> bool {
    let word = flag.value_text();
    !word.starts_with('-')
        || matches!(&*word, "-emit-pch" | "-include-pch" | "-include" | "-fno-pch-timestamp")
}

fn warn(request: &mut Request, flag: &Flag) {
    request.front_end.extend(llvm::warning_options(&flag.value_text()).into_iter().map(Into::into));
    request.settings.warnings.push(flag.value_text().into());
}

fn choose_colors(request: &mut Request, flag: &Flag) {
    request.colors = Some(match (flag.is_on, &*flag.value_text()) {
        (false, _) | (_, "never") => ColorChoice::Never,
        (_, "auto") => ColorChoice::Auto,
        _ => ColorChoice::Always,
    });
}

/// Or no value at all.
fn has_number(flag: &Flag) -> bool {
    flag.value_text().bytes().all(|byte| byte.is_ascii_digit())
}

fn debug(request: &mut Request, flag: &Flag, for_gcc: &str) {
    request.settings.debug = !flag.text().ends_with('0');
    request.assembly_debugging.push(for_gcc.into());
}

fn choose_dwarf_version(request: &mut Request, flag: &Flag) {
    request.dwarf_version = flag.value_text().parse().ok();
    debug(request, flag, &flag.text());
}

fn choose_triple(request: &mut Request, flag: &Flag) {
    request.settings.options.triple = Some(flag.value_text().into());
}

/// One table of latencies serves every processor before V9, and clang lacks some of their names.
fn tune(request: &mut Request, flag: &Flag) {
    let target = Target::new(Platform { word_bits: 32, os: Os::None }).with_cpu(&flag.value_text());
    let is_before_v9 = target.is_ok_and(|target| !target.has(Features::V9));
    if !is_before_v9 {
        request.front_end.extend(flag.words());
    }
}

/// The feature has the option's name.
fn set_feature(options: &mut Options, flag: &Flag) {
    options.features += if flag.is_on { ",+" } else { ",-" };
    options.features += &flag.name["-m".len()..];
}

fn level(flag: &Flag) -> Option<Level> {
    let name = flag.value_text();
    match (&*name, name.parse::<u32>()) {
        (_, Ok(0)) => Some(Level::O0),
        ("", _) | (_, Ok(1)) => Some(Level::O1),
        (_, Ok(2)) => Some(Level::O2),
        (_, Ok(_)) => Some(Level::O3),
        ("fast", _) => Some(Level::Ofast),
        _ => LEVELS.iter().find(|level| level.0 == name).map(|level| level.1),
    }
}

fn pass_limit(flag: &Flag) -> Option<u64> {
    flag.value_text().parse().ok()
}

fn choose_relocation_model(request: &mut Request, flag: &Flag) {
    let model = if flag.is_on { RelocationModel::Pic } else { RelocationModel::Static };
    request.settings.options.relocation_model = Some(model);
    request.front_end.extend(flag.words());
    request.addressing = Some(flag.word.clone());
}

fn choose_code_model(request: &mut Request, flag: &Flag) {
    request.settings.options.code_model = Some(match &flag.name["-mcmodel=".len()..] {
        "medlow" | "small" => CodeModel::Small,
        "medmid" | "medium" => CodeModel::Medium,
        _ => CodeModel::Large,
    });
}

fn names_register(flag: &Flag) -> bool {
    matches!(flag.value().as_encoded_bytes(), [b'g' | b'o' | b'l' | b'i', b'0'..=b'7'])
}

fn reserve_register(request: &mut Request, flag: &Flag) {
    request.settings.options.features += &format!(",+reserve-{}", flag.value_text());
}
