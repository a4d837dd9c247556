//! What an edit changed, which slice that needs, and whether the slice's results can stand for a whole run's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Body;
use super::positions::line_map;
use super::record::State;
use super::slice::Slice;
use super::tokens::word_id;
use super::unit::Unit;
use crate::Reason;
use crate::files::Files;
use crate::ir::{Doubts, LineMap, Module};
use crate::messages::{self, Message};

pub struct Edit<'a> {
    old: &'a State,
    unit: &'a Unit,
    /// The positions of the bodies, which are the same in both units.
    pub changed: Vec<usize>,
    old_messages: Vec<Message>,
}

impl<'a> Edit<'a> {
    pub fn new(old: &'a State, unit: &'a Unit) -> Result<Edit<'a>, Reason> {
        let is_moved = old.module.has_debug_information() && old.unit.layout != unit.layout;
        if old.unit.tokens != unit.tokens || old.unit.bodies.len() != unit.bodies.len() || is_moved {
            return Err(Reason::Declarations);
        }
        let differs = |&at: &usize| {
            let (before, now) = (&old.unit.bodies[at], &unit.bodies[at]);
            (before.tokens, before.layout) != (now.tokens, now.layout)
        };
        let edit = Edit::of(old, unit, (0..unit.bodies.len()).filter(differs).collect());
        let is_pinned =
            |&&at: &&usize| old.unit.bodies[at].facts.is_pinned || unit.bodies[at].facts.is_pinned;
        if let Some(&at) = edit.changed.iter().find(is_pinned) {
            return Err(Reason::Body(unit.bodies[at].name.clone()));
        }
        let may_be_first_use = |&(name, bodies): &(u32, usize)| {
            let earlier = edit.changed.iter().filter(|&&at| at < bodies);
            earlier.flat_map(|&at| [&old.unit.bodies[at], &unit.bodies[at]]).any(|body| body.mentions(name))
        };
        if unit.redeclared.iter().any(may_be_first_use) { Err(Reason::Reach) } else { Ok(edit) }
    }

    /// From the source alone, so that a slice can start before the preprocessor has finished.
    pub fn guess(old: &'a State, files: &Files) -> Option<Edit<'a>> {
        let mut outlines =
            old.sources.iter().zip(&files.sources).map(|(old, new)| (&old.outline, &new.outline));
        outlines
            .all(|(old, new)| (old.layout, old.candidates.len()) == (new.layout, new.candidates.len()))
            .then_some(())?;
        let bodies = old.unit.bodies.iter().enumerate();
        let changed = bodies
            .filter(|(_, it)| files.sources[it.file].outline.candidates[it.candidate].layout != it.layout);
        Some(Edit::of(old, &old.unit, changed.map(|(at, _)| at).collect()))
            .filter(|edit| !edit.changed.is_empty())
    }

    fn of(old: &'a State, unit: &'a Unit, changed: Vec<usize>) -> Edit<'a> {
        Edit { old, unit, changed, old_messages: messages::parse(&old.messages) }
    }

    pub fn names(&self) -> Vec<&'a str> {
        self.changed.iter().map(|&at| &*self.unit.bodies[at].name).collect()
    }

    /// It also keeps the `extra` bodies, and each that had a message: clang then gives all the messages itself.
    pub fn slice(&self, extra: &[usize]) -> Slice {
        let (bodies, names) = (&self.unit.bodies, self.names());
        let mut is_kept: Vec<_> = bodies.iter().map(|body| body.facts.is_pinned).collect();
        let warned = self.old_messages.iter().flat_map(|it| self.old.unit.bodies_at(&it.file, it.line));
        warned.chain(self.changed.iter().chain(extra).copied()).for_each(|at| is_kept[at] = true);

        // A function that had no user may have one now.
        let emitted: FxHashSet<_> = self.old.module.functions().collect();
        let mut idle: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, body) in bodies.iter().enumerate().filter(|(_, body)| !emitted.contains(&body.name)) {
            idle.entry(word_id(body.name.as_bytes())).or_default().push(at);
        }
        let mut users: Vec<_> = self.changed.iter().chain(extra).copied().collect();
        while let Some(user) = users.pop() {
            for at in bodies[user].facts.mentions.iter().filter_map(|word| idle.remove(word)).flatten() {
                is_kept[at] = true;
                users.push(at);
            }
        }

        // A mention may be of a local that has the same name. So where the edit may have taken away the last use of
        // something, only the IR can show another.
        let certain = self.old.module.used_without(&names);
        let stubs = bodies.iter().zip(&is_kept).filter(|(_, is_kept)| !**is_kept);
        let mentioned: FxHashSet<_> = stubs.flat_map(|(body, _)| &body.facts.mentions).collect();
        let doubtful: FxHashSet<_> =
            self.changed.iter().flat_map(|&at| &self.old.unit.bodies[at].facts.mentions).collect();
        let unused: FxHashSet<_> = self.old_messages.iter().filter_map(Message::unused_name).collect();
        let is_used = |name: &&String| {
            let id = word_id(name.as_bytes());
            certain.contains(*name)
                || mentioned.contains(&id) && !doubtful.contains(&id) && !unused.contains(name.as_str())
        };
        let mut used: Vec<_> = self.unit.statics.iter().filter(is_used).cloned().collect();
        used.sort_unstable();
        used.dedup();
        let pinned = bodies.iter().filter(|body| body.facts.is_pinned).map(|body| &*body.name);
        let forced = names
            .into_iter()
            .chain(pinned)
            .filter(|&name| certain.contains(name))
            .map(String::from)
            .collect();
        Slice { is_kept, forced, used }
    }

    /// Whether the warnings that are not the edit's own are as before. If so, leaving bodies out has neither added one
    /// nor taken one away.
    pub fn keeps_other_warnings(&self, messages: &[Message]) -> bool {
        let others = |messages: &[Message], unit: &Unit| {
            let is_own = |it: &Message| {
                let is_about_a_function =
                    it.text.starts_with("unused function") || it.text.contains("' is not needed");
                !is_about_a_function
                    && unit.bodies_at(&it.file, it.line).any(|at| self.changed.binary_search(&at).is_ok())
            };
            messages
                .iter()
                .filter(|it| !it.is_note && !is_own(it))
                .map(|it| it.text.clone())
                .collect::<Vec<_>>()
        };
        // The slice ends elsewhere.
        !messages.iter().any(|message| message.text.starts_with("no newline at end of file"))
            && others(messages, self.unit) == others(&self.old_messages, &self.old.unit)
    }

    pub fn line_map(&self) -> Option<LineMap> {
        let (old, new) = (&self.old.unit, self.unit);
        let bodies = old.bodies.iter().zip(&new.bodies).enumerate();
        let bodies = bodies.filter(|(at, _)| self.changed.binary_search(at).is_err());
        let moves = bodies
            .flat_map(|(_, (old, new))| old.lines.iter().zip(&new.lines))
            .chain(old.lines.iter().zip(&new.lines));
        line_map(&old.file_names, moves.map(|(&old, new)| (old, new.number)))
    }

    /// Whether no body can have made clang emit what the splice dropped, or stopped it from emitting what it kept.
    pub fn settles(&self, doubts: &Doubts, module: &Module) -> bool {
        let [before, now]: [FxHashSet<_>; 2] = [&self.old.module, module].map(|it| it.functions().collect());
        let is_changed = |at: &usize| self.changed.binary_search(at).is_ok();
        let bodies =
            || self.old.unit.bodies.iter().enumerate().filter(|(_, body)| before.contains(&body.name));
        let (gone, staying): (Vec<_>, Vec<_>) =
            bodies().partition(|(at, body)| is_changed(at) || !now.contains(&body.name));
        let is_in = |bodies: &[(usize, &Body)], name: &str| {
            let id = word_id(name.as_bytes());
            bodies.iter().any(|(_, body)| body.name != name && body.mentions(id))
        };
        let is_in_declarations =
            |name: &str| self.unit.mentions.binary_search(&word_id(name.as_bytes())).is_ok();
        let loses_other =
            self.unit.other_functions.iter().any(|name| before.contains(name) && !now.contains(name));
        !doubts.lost.iter().any(|name| is_in(&staying, name) || is_in_declarations(name))
            && !doubts.orphans.iter().any(|name| is_in(&gone, name) || loses_other)
    }
}
