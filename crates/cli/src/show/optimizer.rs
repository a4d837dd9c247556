//! What `show` says of the optimiser's work.

use anyhow::{Result, ensure};
use db::{CallVerdict, PassText, plain_name};
use ide::c::Ir;
use line_index::LineIndex;
use serde_json::json;

use super::{Format, Show};
use crate::source::Source;

pub const EVERY_PASS: &str = "all";

impl Show {
    /// A pass may run many times. A run is left out if it gives the text that was printed last.
    pub(super) fn after(&self, pass: &str, function: Option<&str>) -> Result<String> {
        ensure!(matches!(self.format, Format::Text), "`--after` is only shown as text");
        let settings = &self.settings()?;
        let mut runs = Source::load(&self.file, settings)?.compile(settings, |db| db.passes(function))?;
        runs.retain(|run| pass == EVERY_PASS || run.pass == pass);
        ensure!(!runs.is_empty() || pass == EVERY_PASS, "the pass `{pass}` did not run with these options");
        runs.dedup_by(|later, earlier| later.text == earlier.text);
        let shown = runs.iter().map(|PassText { pass, text, .. }| format!("// after {pass}\n{text}"));
        Ok(shown.collect::<Vec<_>>().join("\n"))
    }

    pub(super) fn inlining(&self, function: Option<&str>) -> Result<String> {
        let is_json = matches!(self.format, Format::Json);
        ensure!(is_json || matches!(self.format, Format::Text), "`--inlining` is only shown as text or JSON");
        let settings = &self.settings()?;
        let source = Source::load(&self.file, settings)?;
        let (name, front_end) = (source.name.clone(), source.front_end.clone());
        let (verdicts, places) = source.compile(settings, |db| {
            let verdicts = db.verdicts(function)?;
            let ranges = verdicts.iter().map(|verdict| &verdict.range);
            let places: Vec<_> = match &front_end {
                Some(front_end) => {
                    let ir = Ir { text: db.text(), outline: db.outline() };
                    let places = front_end.places(ir, ranges.map(|range| range.start)).into_iter();
                    places.map(|place| place.map(|place| (place.file.clone(), place.span()))).collect()
                }
                None => {
                    let lines = LineIndex::new(db.text());
                    ranges.map(|range| Some((name.clone(), pictures::json::span(range, &lines)))).collect()
                }
            };
            Ok((verdicts, places))
        })?;

        let line = |(CallVerdict { caller, callee, verdict, .. }, place): (CallVerdict, Option<_>)| {
            let (file, span) = place.unwrap_or((name.clone(), json!(null)));
            let (is_inlined, reason) = (verdict.is_inlined(), verdict.to_string());
            if is_json {
                let object = json!({
                    "file": file, "span": span, "caller": caller, "callee": callee, "inlined": is_inlined, "reason": reason,
                });
                return format!("{object}\n");
            }
            let start = &span["start"];
            let place =
                if span.is_null() { file } else { format!("{file}:{}:{}", start["line"], start["column"]) };
            let [caller, callee] = [caller, callee].map(|it| plain_name(&it));
            let verb = if is_inlined { "is" } else { "is not" };
            let line = format!("{place}: `{callee}` {verb} inlined into `{caller}`, because {reason}");
            line.replace(char::is_control, "\u{fffd}") + "\n"
        };
        Ok(verdicts.into_iter().zip(places).map(line).collect())
    }
}
