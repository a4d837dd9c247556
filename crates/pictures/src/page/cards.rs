//! What the page says about the value that was clicked, or about the function while none is.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use report::{Callee, Fate, LifeId, StatementId, Transfer, TransferKind, ValueId};

use super::{Subject, Text, View};

impl View<'_> {
    pub(super) fn cards(&self, out: &mut String) {
        *out += r#"<section class="cards"><h2>allocation</h2><div class="scroll" aria-live="polite">"#;
        self.overview(out);
        let lives = &self.report.allocation.lives;
        // A cell also has the lives where its assignments join.
        let mut held = vec![Vec::new(); self.report.values.len()];
        for (id, life) in lives.iter().enumerate() {
            life.values.iter().for_each(|&value| held[value].push(id));
        }
        for (id, value) in self.report.values.iter().enumerate() {
            let values = self.namesakes.get(&*value.name).map_or(std::slice::from_ref(&id), Vec::as_slice);
            if values[0] == id {
                self.name_card(out, values, values.iter().flat_map(|&value| &held[value]).copied().collect());
            }
        }
        (0..lives.len()).for_each(|id| self.life_card(out, id));
        *out += "</div></section>";
    }

    fn overview(&self, out: &mut String) {
        let allocation = &self.report.allocation;
        *out += r#"<article data-card=""><p class="help">Click a value to follow it, or a line to see its code.</p><ul>"#;
        for (code, cost) in self.report.loops.iter().zip(self.report.costs()) {
            let line = self.line_link(self.report.first_statement(code).unwrap_or(0));
            _ = write!(out, "<li>The loop at {line}, {cost}.</li>");
        }
        let mut seen = HashSet::new();
        let is_new = |(life, transfer): &(LifeId, &Transfer)| {
            seen.insert((self.life_name(*life), transfer.kind == TransferKind::Store))
        };
        for (life, transfer) in allocation.spills_in_loops().filter(is_new) {
            let verb = if transfer.kind == TransferKind::Store { "stored" } else { "reloaded" };
            let line = self.line_link(allocation.operations[transfer.before]);
            _ = write!(out, "<li>{} is {verb} in a loop, at {line}.</li>", self.life_link(life));
        }
        for call in &allocation.calls {
            if let Callee::Library(name) = &call.callee {
                let line = self.line_link(allocation.operations[call.operation]);
                _ = write!(out, "<li>The library's <code>{}</code> is called for {line}.</li>", Text(name));
            }
        }
        *out += "</ul></article>";
    }

    fn name_card(&self, out: &mut String, values: &[ValueId], lives: BTreeSet<LifeId>) {
        let report = self.report;
        let related = lives.iter().map(|&life| Subject::Life(life));
        self.start_card(out, Subject::Value(values[0]), related);
        for (value, note) in values.iter().map(|&value| (&report.values[value], self.note(value))) {
            let (name, line) = (Text(&value.name), self.line_link(value.statement));
            _ = write!(out, "<h3><code>{name}</code> at {line}</h3>");
            if let Some(note) = note {
                note.story.iter().for_each(|text| _ = write!(out, "<p>{}</p>", Text(text)));
            } else if value.parts.iter().any(|fate| fate.life().is_none()) {
                _ = write!(out, "<p><code>{}</code></p>", Text(&report.hint(value)));
            }
            if let [Fate::Folded(user) | Fate::FoldedIntoAddress(user)] = value.parts[..] {
                _ = write!(out, "<p>The code for {} does its work.</p>", self.line_link(user));
            }
        }
        *out += "</article>";
    }

    fn life_card(&self, out: &mut String, id: LifeId) {
        let (report, life) = (self.report, &self.report.allocation.lives[id]);
        let related = life.values.iter().map(|&value| Subject::Value(value));
        self.start_card(out, Subject::Life(id), related);
        // A variable's card speaks for all its lives.
        if self.is_c() && !life.values.is_empty() {
            return *out += "</article>";
        }
        _ = write!(
            out,
            "<h3><a {}>v{id}</a> <code>{}</code></h3><ul>",
            self.link(Subject::Life(id)),
            life.hint()
        );
        if let ([], [first, ..]) = (&life.values[..], &life.extent[..]) {
            let line = self.line_link(report.allocation.operations[first.start / 2]);
            _ = write!(out, "<li>The compiler's temporary, for {line}.</li>");
        }
        report.explain(id).iter().for_each(|sentence| _ = write!(out, "<li>{}</li>", Text(sentence)));
        if let Some(spill) = &life.spill
            && spill.pressure.needed > spill.pressure.available
        {
            let line = self.line_link(report.allocation.operations[spill.pressure.operation]);
            _ = write!(out, "<li>The pressure is highest at {line}.</li>");
        }
        *out += "</ul></article>";
    }

    fn start_card(&self, out: &mut String, subject: Subject, related: impl Iterator<Item = Subject>) {
        let related: Vec<_> = related.map(|subject| self.key(subject)).collect();
        _ = write!(
            out,
            r#"<article data-card="{}" data-related="{}">"#,
            self.key(subject),
            related.join(" ")
        );
    }

    fn life_link(&self, life: LifeId) -> String {
        format!("<a {}>{}</a>", self.link(Subject::Life(life)), Text(&self.life_name(life)))
    }

    fn life_name(&self, life: LifeId) -> String {
        let is_unnamed = self.report.allocation.lives[life].values.is_empty();
        if self.is_c() && is_unnamed { "A temporary".into() } else { self.report.life_name(life) }
    }

    fn line_link(&self, statement: StatementId) -> String {
        let line = self.line_at(self.report.statements[statement].span.start);
        format!(r#"<button type="button" data-statement="{statement}">line {line}</button>"#)
    }
}
