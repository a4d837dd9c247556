//! The table of GCC's options.
//!
//! clang accepts many options that only LLVM's back end acts on, and they leave no trace in the IR. So the `-f` and `-m`
//! options are listed, and one that has no row is refused.

use super::Goal;
use super::effects::*;
use super::row::Form::*;
use super::row::Program::*;
use super::row::{Editor, Row, row};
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
    row(Exact, "--help --version -dumpmachine -dumpversion -dumpfullversion").does(ask),
    row(Joined, "-print- --print-").does(ask),
    row(Exact, "-v --verbose").hidden().does(|r, _| r.is_verbose = true),
    row(Exact, "-###").hidden().does(|r, _| r.is_dry_run = true),
    row(Exact, "-emit-llvm").hidden().does(|r, _| r.emits_llvm = true),
    row(Exact, "-save-temps -save-temps=obj -save-temps=cwd --save-temps").hidden().does(|r, flag| r.saves_temporaries = Some(flag.name)),
    row(Negatable, "-fverbose-asm").does(|r, flag| r.comments_assembly = flag.is_on),
    row(Negatable, "-frecord-gcc-switches -frecord-command-line").does(|r, flag| r.records_options = flag.is_on),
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
    row(JoinedOrSeparate, "-iprefix -iwithprefix -iwithprefixbefore").to(&[FrontEnd]).editor(Editor::Missed),
    row(EqualsOrSeparate, "-resource-dir").to(&[FrontEnd]).hidden(),
    row(Separate, "-include-pch").to(&[FrontEnd]).editor(Editor::Missed),
    row(Joined, "-fmodule-file= -fmodule-output -fprebuilt-module-path=").to(&[FrontEnd]).hidden().editor(Editor::Missed),
    row(Joined, "-std= --std=").to(&[FrontEnd]).editor(Editor::Standard),
    row(Exact, "-ansi -nostdinc -nostdinc++ -nostdlibinc -trigraphs -undef").to(&[FrontEnd]).editor(Editor::Word),
    row(Exact, "-pthread").to(&[FrontEnd, Linker]).editor(Editor::Word),
    row(Exact, "-stdlib=libc++ -stdlib=libstdc++").refused().editor(Editor::Word),
    row(Exact, "-C -CC -H -P -dD -dI -dM -Qunused-arguments -traditional-cpp").to(&[FrontEnd]),
    row(Negatable, "-fminimize-whitespace -frewrite-includes -fdirectives-only").to(&[FrontEnd]).hidden(),
    row(Exact, "-fno-trapping-math").to(&[FrontEnd]).editor(Editor::Word),
    row(Negatable, "-frounding-math").to(&[FrontEnd]).editor(Editor::Word).does(|r, flag| r.rounds_at_run_time = flag.is_on),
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
    row(Negatable, "-mflat -mapp-regs -muser-mode").machine(set_feature),
    row(Exact, "-mlong-double-64 -mlong-double-128").machine(choose_long_double),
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
    row(Joined, "-fcall-used-").only_if(names_register).does(let_calls_clobber),
    row(Joined, "-fcall-saved-").only_if(can_be_preserved).does(let_calls_preserve),
    row(Negatable, "-fzero-initialized-in-bss").does(|r, flag| r.settings.options.stores_zeros = !flag.is_on),
    row(Negatable, "-ftree-loop-distribute-patterns").does(|r, flag| r.keeps_loops = !flag.is_on),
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
    row(EqualsOrSeparate, "--param").to(&[FrontEnd]).editor(Editor::Word),

    // Instrumentation.
    row(Exact, "-pg").to(&[FrontEnd, Linker]).editor(Editor::Word).does(|r, flag| r.function_hooks = Some(flag.name)),
    row(Exact, "--coverage -coverage").to(&[FrontEnd]).editor(Editor::Missed).does(profile),
    row(Feature, "-fprofile-arcs -ftest-coverage -fprofile-generate -fprofile-instr-generate -fprofile-use -fprofile-instr-use")
        .to(&[FrontEnd]).editor(Editor::Missed).does(profile),
    row(Feature, "-fcoverage-mapping -fprofile-update -fprofile-exclude-files -fprofile-filter-files").to(&[FrontEnd]),
    row(Feature, "-fsanitize").to(&[FrontEnd]).editor(Editor::Word).only_if(is_for_undefined_behavior).does(sanitize),
    row(Feature, "-fsanitize-trap -fsanitize-recover -fsanitize-undefined-trap-on-error").to(&[FrontEnd]).editor(Editor::Word),
    row(Negatable, "-fopenmp").to(&[FrontEnd]).editor(Editor::Word).does(|r, flag| r.uses_openmp = flag.is_on),
    row(Negatable, "-fopenmp-simd").to(&[FrontEnd]).editor(Editor::Word),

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
        -ftree-slp-vectorize -fkeep-static-consts -fvisibility-ms-compat").to(&[FrontEnd]).editor(Editor::Word),
    row(Feature, "-fansi-escape-codes -fcaret-diagnostics -fconstexpr-backtrace-limit -ferror-limit -fident \
        -fmacro-backtrace-limit -fmacro-prefix-map -fmessage-length -fpch-instantiate-templates -fpch-preprocess \
        -feliminate-unused-debug-types -felide-type -frandom-seed -fshow-column -ftabstop -ftemplate-backtrace-limit").to(&[FrontEnd]),
    row(Family, "-fbuiltin- -ffixed-").to(&[FrontEnd]).editor(Editor::Word),
    row(Family, "-fdiagnostics- -ftemplate-depth-").to(&[FrontEnd]),

    // The assembler and the linker.
    row(Joined, "-Wa,").to(&[Assembler]).hidden().does(|r, _| r.has_assembler_options = true),
    row(Separate, "-Xassembler").to(&[Assembler]).hidden().does(|r, _| r.has_assembler_options = true),
    row(Negatable, "-fintegrated-as").does(|r, flag| r.prefers_gnu_as = !flag.is_on),
    row(Joined, "--prefix=").to(&[Assembler, Linker]).editor(Editor::Missed).does(|r, flag| r.prefixes.push(flag.value().into())),
    row(JoinedOrSeparate, "-B").to(&[Assembler, Linker]).editor(Editor::Missed).does(|r, flag| r.prefixes.push(flag.value().into())),
    row(JoinedOrSeparate, "-l -L -T -u -e -z").to(&[Linker]),
    row(Joined, "-Wl,-plugin-opt=").only_if(has_known_plugin_options).hidden().does(take_plugin_options),
    row(Joined, "-Wl, -fuse-ld= -qbsp=").to(&[Linker]),
    row(Separate, "-Xlinker").to(&[Linker]).hidden(),
    row(EqualsOrSeparate, "-specs --specs").to(&[Linker]).editor(Editor::Missed),
    row(Exact, "-no-pie -nodefaultlibs -nolibc -nostartfiles -nostdlib -pie -r -rdynamic -s -shared -shared-libgcc \
        -static -static-libgcc -static-libstdc++ -static-pie -qrtems -qnolinkcmds -mrelax -mno-relax").to(&[Linker]),

    // They ask for what happens anyway. On SPARC, GCC and clang make the same calls with `-fno-plt` as without it.
    row(Exact, "-pipe -mstack-bias -mno-unaligned-doubles -mno-std-struct-return -mglibc -fplt -fno-plt -fcf-protection=none \
        -fno-stack-check -fstack-check=no -fno-stack-limit -fno-split-stack -fstack-reuse=all -fzero-call-used-regs=skip \
        -fpatchable-function-entry=0 -fno-non-call-exceptions -fno-signaling-nans -fno-single-precision-constant \
        -fno-strict-volatile-bitfields -fno-leading-underscore -fno-keep-inline-functions -fno-keep-static-functions \
        -ftoplevel-reorder -ftrampolines -fno-trampolines -fsync-libcalls -finline-atomics -fweak -fno-gnu-tm -fno-analyzer \
        -fno-openacc -fextended-identifiers -fext-numeric-literals -fconcepts -fno-working-directory -no-canonical-prefixes"),

    // They only tune GCC's passes, or permit what resparc does not do.
    row(Family, "-falign-jumps -falign-labels -falign-loops -fdevirtualize -femit-struct-debug- -fgcse -fgraphite -fif-conversion \
        -finline-limit -fipa- -fira- -floop- -flto -fmodulo-sched -fmove-loop- -fpeephole -freorder- -frerun- -fsched \
        -fsel-sched- -fselective-scheduling -fshrink-wrap -fsplit-wide-types -fssa- -ftree- -fvar-tracking -fargument-"),
    row(Feature, "-faggressive-loop-optimizations -fallocation-dce -fallow-store-data-races -fauto-inc-dec -fbit-tests \
        -fbranch-count-reg -fbranch-probabilities -fbranch-target-load-optimize -fbranch-target-load-optimize2 \
        -fbtr-bb-exclusive -fcaller-saves -fcanonical-system-headers -fchecking -fcode-hoisting -fcombine-stack-adjustments \
        -fcompare-elim -fconserve-stack -fconstexpr-cache-depth -fconstexpr-loop-limit -fconstexpr-ops-limit -fcprop-registers \
        -fcrossjumping -fcse-follow-jumps -fcse-skip-blocks -fcx-fortran-rules -fdce -fdebug-types-section -fdeclone-ctor-dtor \
        -fdefault-inline -fdefer-pop -fdelayed-branch -fdelete-dead-exceptions -fdse -fdwarf2-cfi-asm -fearly-inlining \
        -feliminate-dwarf2-dups -feliminate-unused-debug-symbols -femit-class-debug-always -fenforce-eh-specs \
        -fexpensive-optimizations -fextern-tls-init -ffat-lto-objects -ffloat-store -ffold-simple-inlines -fforce-addr \
        -fforward-propagate -ffp-int-builtin-inexact -ffunction-cse -fgnu-unique -fguess-branch-probability \
        -fhoist-adjacent-loads -fimplement-inlines -fimplicit-inline-templates -fimplicit-templates -findirect-inlining \
        -finline-functions-called-once -finline-small-functions -fisolate-erroneous-paths-attribute \
        -fisolate-erroneous-paths-dereference -fivopts -flarge-source-files -flifetime-dse -flimit-function-alignment \
        -flive-range-shrinkage -flra-remat -fmerge-constants -fmerge-debug-strings -fnothrow-opt -foptimize-register-move \
        -foptimize-strlen -foptional-diags -fpartial-inlining -fpeel-loops -fpredictive-commoning -fprefetch-loop-arrays \
        -fpretty-templates -fprintf-return-value -fprofile-abs-path -fprofile-correction -fprofile-partial-training \
        -fprofile-reorder-functions -fprofile-reproducible -fprofile-values -free -fregmove -frename-registers -freport-bug \
        -freschedule-modulo-scheduled-loops -fsection-anchors -fsee -fsimd-cost-model -fsplit-ivs-in-unroller -fsplit-loops \
        -fsplit-paths -fstdarg-opt -fstore-merging -fstrength-reduce -fthread-jumps -ftracer -ftrack-macro-expansion \
        -funconstrained-commons -funit-at-a-time -funroll-all-loops -funroll-completely-grow-size -funsafe-loop-optimizations \
        -funswitch-loops -fuse-linker-plugin -fvariable-expansion-in-unroller -fvect-cost-model -fversion-loops-for-strides \
        -fvpt -fweb -fwhole-program -fzee"),
    row(Negatable, "-mcbcond -mfaster-structs -mfmaf -mlra -msubxc -mvis4 -mvis4b"),
    // GCC's default. As with clang, the flags that float operations raise are not kept exact.
    row(Exact, "-ftrapping-math"),
    // The barriers are those of the weakest model.
    row(Joined, "-mmemory-model="),
    // clang lacks these ways to shape messages and debug information.
    row(Feature, "-fdiagnostics-column-origin -fdiagnostics-column-unit -fdiagnostics-escape-format -fdiagnostics-path-format \
        -fdiagnostics-minimum-margin-width -fdiagnostics-plain-output -fdiagnostics-show-caret -fdiagnostics-show-cwe \
        -fdiagnostics-show-labels -fdiagnostics-show-path-depths -fdiagnostics-urls"),
    row(Negatable, "-gas-loc-support -gas-locview-support -gdescribe-dies -ginline-points -ginternal-reset-location-views \
        -gstatement-frontiers -gvariable-location-views"),

    // They start like an option above, but need what resparc does not do.
    row(Joined, "-gsplit-dwarf -gcodeview -gdwarf64 -gembed-source -gmodules -gbtf -gctf -gcoff -gstabs -gtoggle -gvms -gxcoff -gen- -emit- -unwindlib -Wlarger-than").refused(),
    // The server must not take their values for options.
    row(Separate, "-MJ -Xanalyzer -mllvm").refused(),
];

pub(super) static UNKNOWN: Row = row(Exact, "").refused();
