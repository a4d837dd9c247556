//! What `check --advice` lists: spills in loops and large frames, and which of them a baseline lacks.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use driver::settings::Settings;
use ide::{Burden, Diagnostic, Severity};
use line_index::LineIndex;
use report::plain_name;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::project::relative;
use crate::source::Source;
use crate::traced;

pub struct Remark {
    diagnostic: Diagnostic,
    key: Key,
    weight: u64,
    span: Value,
}

/// Lines move with every edit, so a baseline goes by functions.
#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
struct Key {
    file: String,
    code: String,
    function: String,
}

pub struct Baseline(HashMap<Key, u64>);

pub fn of_file(file: &Path, settings: &Settings) -> Result<Vec<Remark>> {
    if traced::is_c(file, settings) {
        return traced::compile(file, settings, |db, text| {
            let found = ide::c::advice_by_file(db, text, &traced::read).into_iter().enumerate();
            let path =
                |position, text: &ide::c::Text| relative(if position == 0 { file } else { &text.path });
            Ok(found
                .flat_map(|(position, (text, found))| remarks(&path(position, &text), &text.text, found))
                .collect())
        });
    }
    let compiled = Source::load(file, settings)?.compile_quietly(settings, |db| {
        let found = db.in_parallel(&db.needed_entries(), |db, entry| ide::diagnostics(db, &[*entry]));
        Ok(remarks(&relative(file), db.text(), found.concat()))
    });
    Ok(compiled?.product)
}

fn remarks(file: &Path, text: &str, found: Vec<Diagnostic>) -> Vec<Remark> {
    let lines = LineIndex::new(text);
    let remark = |diagnostic: Diagnostic| {
        let (Severity::Advice(kind), Burden { function, weight }) =
            (diagnostic.severity, diagnostic.burden.clone()?)
        else {
            return None;
        };
        let key = Key { file: file.display().to_string(), code: kind.code().into(), function };
        let span = pictures::json::span(&diagnostic.range.into(), &lines);
        Some(Remark { diagnostic, key, weight, span })
    };
    found.into_iter().filter_map(remark).collect()
}

/// Worst first, and each once, since many files may have a header's function.
pub fn sort(remarks: &mut Vec<Remark>) {
    let mut seen = std::collections::HashSet::new();
    remarks.retain(|it| seen.insert((it.key.clone(), it.diagnostic.range, it.diagnostic.message.clone())));
    remarks.sort_by_key(|remark| remark.diagnostic.gravity());
}

impl Baseline {
    /// Takes what `--format json` wrote.
    pub fn read(path: &Path) -> Result<Baseline> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read `{}`", path.display()))?;
        let mut weights = HashMap::new();
        for object in
            serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter::<Value>()
        {
            let fault =
                || format!("`{}` is not the output of `check --advice --format json`", path.display());
            let object = object.with_context(fault)?;
            if let Some(weight) = object["weight"].as_u64() {
                *weights.entry(Key::deserialize(object).with_context(fault)?).or_default() += weight;
            }
        }
        Ok(Baseline(weights))
    }

    /// For each remark, whether its function has more weight of its kind than it had.
    pub fn exceeded(&self, remarks: &[Remark]) -> Vec<bool> {
        let mut weights = HashMap::<_, u64>::new();
        remarks.iter().for_each(|remark| *weights.entry(&remark.key).or_default() += remark.weight);
        remarks.iter().map(|remark| Some(&weights[&remark.key]) > self.0.get(&remark.key)).collect()
    }
}

impl Remark {
    pub fn text(&self) -> String {
        let (Key { file, code, function }, start) = (&self.key, &self.span["start"]);
        let (line, column, function) = (&start["line"], &start["column"], plain_name(function));
        let (message, weight) = (&self.diagnostic.message, self.weight);
        let line = format!("{file}:{line}:{column}: in `{function}`, {message} [{code}, weight {weight}]");
        line.replace(char::is_control, "\u{fffd}") + "\n"
    }

    /// `is_new` is `None` without a baseline.
    pub fn json(&self, is_new: Option<bool>) -> String {
        let Key { file, code, function } = &self.key;
        let object = json!({
            "file": file, "severity": "advice", "code": code, "message": self.diagnostic.message, "span": self.span,
            "related": [], "function": function, "weight": self.weight, "new": is_new,
        });
        format!("{object}\n")
    }
}
