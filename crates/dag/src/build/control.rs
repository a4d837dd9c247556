//! Control cells. A definition leaves a token, and what a use reads is tied to that token.

use rtl::{Annotation, Control, Subject, Type};
use rustc_hash::FxHashMap;

use super::Translator;
use crate::{Node, Op};

#[derive(Default)]
pub(super) struct Controls {
    /// How many definitions each has, and the last token that one left.
    cells: FxHashMap<Control, (u32, Option<Node>)>,
    /// What the statement that is being translated must stay below.
    pub tokens: Vec<Node>,
}

impl Controls {
    pub fn new(function: &rtl::Function) -> Controls {
        let mut controls = Controls::default();
        for (_, annotation) in function.annotations.iter() {
            if let Annotation::CtrlDef(control) = annotation {
                controls.cells.entry(*control).or_default().0 += 1;
            }
        }
        controls
    }
}

impl Translator<'_> {
    pub(super) fn define_controls(&mut self, subject: Subject) {
        if self.controls.cells.is_empty() {
            return;
        }
        for annotation in self.function.annotations.on(subject) {
            if let Annotation::CtrlDef(control) = annotation {
                let token = self.out.effect(Op::Control, Type::NOTHING, &[]);
                self.controls.cells.entry(*control).or_default().1 = Some(token);
            }
        }
    }

    /// Ties the coming reads to the definitions that a block, and a statement or exit in it, depend on.
    pub(super) fn use_controls(&mut self, subjects: [Subject; 2]) {
        if self.controls.cells.is_empty() {
            return;
        }
        self.controls.tokens.clear();
        for annotation in subjects.into_iter().flat_map(|subject| self.function.annotations.on(subject)) {
            let Annotation::CtrlUse(control) = annotation else { continue };
            let token = match self.controls.cells.get(control) {
                None => continue,
                Some(&(1, Some(token))) if self.out.is_available(token) => token,
                // Any of the definitions may be the last before here.
                Some(_) => self.out.effect(Op::Control, Type::NOTHING, &[]),
            };
            self.controls.tokens.push(token);
        }
    }
}
