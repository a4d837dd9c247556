//! The section `resparc` of the client's configuration.

use db::{Language, Options, RelocationModel};
use driver::level::{LEVELS, Level};
use driver::settings::RELOCATION_MODELS;
use ide::{Advice, HintKind, Severity};
use serde_json::Value;

const HINTS: [(&str, HintKind); 6] = [
    ("inlayHints.register", HintKind::Register),
    ("inlayHints.split", HintKind::Split),
    ("inlayHints.spill", HintKind::Spill),
    ("inlayHints.rematerialized", HintKind::Rematerialized),
    ("inlayHints.folded", HintKind::Folded),
    ("inlayHints.dead", HintKind::Dead),
];

const ADVICE: [(&str, Advice); 3] = [
    ("advice.spillInLoop", Advice::SpillInLoop),
    ("advice.largeFrame", Advice::LargeFrame),
    ("advice.libraryCall", Advice::LibraryCall),
];

const C_FILES: [(&str, CFiles); 3] = [("all", CFiles::All), ("sparc", CFiles::Sparc), ("none", CFiles::None)];

/// Which C and C++ files are compiled.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CFiles {
    #[default]
    All,
    /// Those that are built for SPARC, and those whose views the user opens.
    Sparc,
    None,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Settings {
    pub c_files: CFiles,
    target: Option<String>,
    cpu: Option<String>,
    features: String,
    pub level: Option<Level>,
    pub clang_optimizes: bool,
    optimize: bool,
    relocation_model: Option<RelocationModel>,
    hidden_hints: Vec<HintKind>,
    hidden_advice: Vec<Advice>,
}

impl Settings {
    /// Passes over unknown names, which may be the client's own.
    pub fn parse(section: &Value) -> Result<Settings, String> {
        Ok(Settings {
            c_files: choice(section, "cFiles", &C_FILES)?.unwrap_or_default(),
            target: text(section, "target")?,
            cpu: text(section, "cpu")?,
            features: text(section, "features")?.unwrap_or_default(),
            level: choice(section, "optimization", &LEVELS)?,
            clang_optimizes: switch(section, "clangOptimizer")?.unwrap_or(false),
            optimize: switch(section, "optimize")?.unwrap_or(false),
            relocation_model: choice(section, "relocationModel", &RELOCATION_MODELS)?,
            hidden_hints: switched_off(section, &HINTS)?,
            hidden_advice: switched_off(section, &ADVICE)?,
        })
    }

    pub fn options(&self, language: Language) -> Options {
        let mut options = Options {
            language,
            triple: self.target.clone(),
            cpu: self.cpu.clone(),
            features: self.features.clone(),
            optimize: self.optimize,
            relocation_model: self.relocation_model,
            ..Options::default()
        };
        self.level.inspect(|level| level.apply(&mut options));
        options
    }

    pub fn shows_hint(&self, kind: HintKind) -> bool {
        !self.hidden_hints.contains(&kind)
    }

    pub fn shows_diagnostic(&self, severity: Severity) -> bool {
        !matches!(severity, Severity::Advice(kind) if self.hidden_advice.contains(&kind))
    }
}

/// `None` for one that is to have its default.
fn setting<'a>(section: &'a Value, name: &str) -> Option<&'a Value> {
    Some(name.split('.').fold(section, |value, key| &value[key]))
        .filter(|value| !value.is_null() && *value != "")
}

fn fault(name: &str, value: &Value, expected: &str) -> String {
    format!("the setting `resparc.{name}` is `{value}`, but must be {expected}")
}

fn text(section: &Value, name: &str) -> Result<Option<String>, String> {
    match setting(section, name) {
        None => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.clone())),
        Some(other) => Err(fault(name, other, "a string")),
    }
}

/// A choice that is a number may be written as one.
fn choice<T: Copy>(section: &Value, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
    let Some(value) = setting(section, name) else { return Ok(None) };
    let written = value.as_str().map_or_else(|| value.to_string(), String::from);
    let chosen = choices.iter().find(|choice| choice.0 == written).map(|choice| Some(choice.1));
    chosen.ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        fault(name, value, &format!("one of: {}", names.join(", ")))
    })
}

fn switch(section: &Value, name: &str) -> Result<Option<bool>, String> {
    let read = |value: &Value| value.as_bool().ok_or_else(|| fault(name, value, "true or false"));
    setting(section, name).map(read).transpose()
}

fn switched_off<T: Copy>(section: &Value, switches: &[(&str, T)]) -> Result<Vec<T>, String> {
    let mut off = Vec::new();
    for &(name, kind) in switches {
        off.extend((switch(section, name)? == Some(false)).then_some(kind));
    }
    Ok(off)
}
