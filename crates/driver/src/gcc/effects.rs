//! What the table's options do, and the guards on their values.

use anstream::ColorChoice;
use db::{CodeModel, Options, RelocationModel, Target};
use rtl::{Os, Platform};
use sparc::isa::Features;

use super::row::Program;
use super::{Flag, Goal, Request};
use crate::level::{LEVELS, Level};
use crate::llvm;

/// What GCC assumes of a processor, and llc does not.
pub fn implied_features(cpu: Option<&str>) -> &'static str {
    match cpu {
        Some("leon3" | "leon3v7") => "+hasleoncasa",
        // clang lacks these two, so its functions name the T4.
        Some("niagara7") => "+osa2015",
        Some("m8") => "+osa2015,+osa2017",
        _ => "",
    }
}

pub(super) fn stop_after_front_end(request: &mut Request, flag: &Flag) {
    request.goal = Goal::FrontEnd;
    request.front_end.extend(flag.words());
}

pub(super) fn ask(request: &mut Request, flag: &Flag) {
    request.question = Some(flag.word.clone());
}

pub(super) fn write_dependencies(request: &mut Request, flag: &Flag) {
    request.front_end.extend(flag.name.split(',').nth(1).map(Into::into));
    request.dependencies.are_wanted = true;
    request.dependencies.file = Some(flag.value().into());
}

pub(super) fn choose_sysroot(request: &mut Request, flag: &Flag) {
    request.sysroot.extend(flag.words());
}

/// clang gives these straight to its compiler, which would take a back end's option in silence.
pub(super) fn is_for_preprocessor(word: &str) -> bool {
    let flag = Flag::new(word.as_ref());
    !word.starts_with('-')
        || ["-M", "-v", "-w"].iter().any(|start| word.starts_with(start))
        || flag.name == "-W"
        || flag.row.programs == [Program::FrontEnd] && !word.starts_with("-X") && flag.is_supported()
}

/// Build systems pass these through `-Xclang`, with their values.
pub(super) fn is_for_precompiled_headers(flag: &Flag) -> bool {
    let word = flag.value_text();
    !word.starts_with('-')
        || matches!(&*word, "-emit-pch" | "-include-pch" | "-include" | "-fno-pch-timestamp")
}

pub(super) fn warn(request: &mut Request, flag: &Flag) {
    request.front_end.extend(llvm::warning_options(&flag.value_text()).into_iter().map(Into::into));
    request.settings.warnings.push(flag.value_text().into());
}

pub(super) fn choose_colors(request: &mut Request, flag: &Flag) {
    request.colors = Some(match (flag.is_on, &*flag.value_text()) {
        (false, _) | (_, "never") => ColorChoice::Never,
        (_, "auto") => ColorChoice::Auto,
        _ => ColorChoice::Always,
    });
}

/// Or no value at all.
pub(super) fn has_number(flag: &Flag) -> bool {
    flag.value_text().bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn debug(request: &mut Request, flag: &Flag, for_gcc: &str) {
    request.settings.debug = !flag.text().ends_with('0');
    request.assembly_debugging.push(for_gcc.into());
}

pub(super) fn choose_dwarf_version(request: &mut Request, flag: &Flag) {
    request.dwarf_version = flag.value_text().parse().ok();
    debug(request, flag, &flag.text());
}

pub(super) fn choose_triple(request: &mut Request, flag: &Flag) {
    request.settings.options.triple = Some(flag.value_text().into());
}

/// One table of latencies serves every processor before V9, and clang lacks some of their names.
pub(super) fn tune(request: &mut Request, flag: &Flag) {
    let target = Target::new(Platform { word_bits: 32, os: Os::None }).with_cpu(&flag.value_text());
    let is_before_v9 = target.is_ok_and(|target| !target.has(Features::V9));
    if !is_before_v9 {
        request.front_end.push(format!("-mtune={}", llvm::processor(&flag.value_text())).into());
    }
}

/// The feature has the option's name.
pub(super) fn set_feature(options: &mut Options, flag: &Flag) {
    options.features += if flag.is_on { ",+" } else { ",-" };
    options.features += &flag.name["-m".len()..];
}

pub(super) fn level(flag: &Flag) -> Option<Level> {
    level_named(&flag.value_text())
}

fn level_named(name: &str) -> Option<Level> {
    match (name, name.parse::<u32>()) {
        (_, Ok(0)) => Some(Level::O0),
        ("", _) | (_, Ok(1)) => Some(Level::O1),
        (_, Ok(2)) => Some(Level::O2),
        (_, Ok(_)) => Some(Level::O3),
        ("fast", _) => Some(Level::Ofast),
        _ => LEVELS.iter().find(|level| level.0 == name).map(|level| level.1),
    }
}

pub(super) fn pass_limit(flag: &Flag) -> Option<u64> {
    flag.value_text().parse().ok()
}

pub(super) fn choose_relocation_model(request: &mut Request, flag: &Flag) {
    let model = if flag.is_on { RelocationModel::Pic } else { RelocationModel::Static };
    request.settings.options.relocation_model = Some(model);
    request.front_end.extend(flag.words());
    request.addressing = Some(flag.word.clone());
}

pub(super) fn choose_code_model(request: &mut Request, flag: &Flag) {
    request.settings.options.code_model = Some(match &flag.name["-mcmodel=".len()..] {
        "medlow" | "small" => CodeModel::Small,
        "medmid" | "medium" => CodeModel::Medium,
        _ => CodeModel::Large,
    });
}

pub(super) fn names_register(flag: &Flag) -> bool {
    matches!(flag.value().as_encoded_bytes(), [b'g' | b'o' | b'l' | b'i', b'0'..=b'7'])
}

pub(super) fn reserve_register(request: &mut Request, flag: &Flag) {
    request.settings.options.features += &format!(",+reserve-{}", flag.value_text());
}

/// No value is kept in a `%g`, `%o` or float register across a call anyway.
pub(super) fn let_calls_clobber(request: &mut Request, flag: &Flag) {
    if flag.value_text().starts_with(['l', 'i']) {
        reserve_register(request, flag);
    }
}

/// A global register that is never used is preserved too, and the window keeps the others.
pub(super) fn let_calls_preserve(request: &mut Request, flag: &Flag) {
    if flag.value_text().starts_with('g') {
        reserve_register(request, flag);
    }
}

pub(super) fn can_be_preserved(flag: &Flag) -> bool {
    names_register(flag) && !flag.value_text().starts_with('o')
}

pub(super) fn choose_long_double(options: &mut Options, flag: &Flag) {
    options.features += ",-long-double-64,-long-double-128";
    set_feature(options, flag);
}

/// The checks of undefined behaviour, which clang's front end adds by itself.
pub(super) fn is_for_undefined_behavior(flag: &Flag) -> bool {
    let checks = "undefined alignment bool bounds array-bounds builtin enum float-cast-overflow float-divide-by-zero \
        integer-divide-by-zero nonnull-attribute null object-size pointer-overflow return returns-nonnull-attribute shift \
        shift-base shift-exponent signed-integer-overflow unreachable unsigned-integer-overflow vla-bound undefined-trap";
    !flag.is_on || flag.value_text().split(',').all(|name| checks.split(' ').any(|check| check == name))
}

pub(super) fn sanitize(request: &mut Request, flag: &Flag) {
    if flag.is_on || ["all", "undefined"].contains(&&*flag.value_text()) {
        request.sanitizes = flag.is_on;
    }
}

/// LLVM's passes add the counters, and read them.
pub(super) fn profile(request: &mut Request, flag: &Flag) {
    request.profiling.retain(|&name| name != flag.name);
    request.profiling.extend(flag.is_on.then_some(flag.name));
}

/// What rustc tells a linker's LLVM, as in `-Wl,-plugin-opt=O3,-plugin-opt=mcpu=v9`.
fn plugin_options(flag: &Flag) -> Vec<String> {
    flag.value_text().split(",-plugin-opt=").map(String::from).collect()
}

pub(super) fn has_known_plugin_options(flag: &Flag) -> bool {
    let is_level = |option: &str| option.strip_prefix('O').and_then(level_named).is_some();
    plugin_options(flag)
        .iter()
        .all(|option| is_level(option) || option.starts_with("mcpu=") && !option.contains(','))
}

pub(super) fn take_plugin_options(request: &mut Request, flag: &Flag) {
    for option in plugin_options(flag) {
        match option.strip_prefix("mcpu=") {
            Some(cpu) => _ = request.settings.options.cpu.get_or_insert(cpu.into()),
            None => request.bitcode_level = level_named(&option[1..]),
        }
    }
}
