//! Attaches annotations to what they apply to.

use super::error::{require, same_count};
use super::{Builder, Result};
use crate::{Annotation, Subject};

impl Builder {
    /// An exit is annotated once it is built, and a call before the next call is.
    pub fn annotate(&mut self, subject: Subject, annotation: Annotation) -> Result {
        use Annotation::*;
        let (applies, place) = annotation.placement(subject, self.last_call == Some(subject));
        require!(applies, "this annotation belongs on {place}");
        if let (Subject::Exit(block), BranchProb(weights)) = (subject, &annotation) {
            let mut successors = Vec::new();
            self.function.successors(block, &mut successors);
            same_count("weight", weights.len(), successors.len())?;
        }
        if matches!(annotation, Pin(_) | Dedicated) {
            let has_register = self.annotations_on(subject).any(|other| matches!(other, Pin(_) | Dedicated));
            require!(!has_register, "this cell already has a register");
        }
        self.annotations.entry(subject).or_default().push(annotation);
        Ok(())
    }

    pub fn annotations_on(&self, subject: Subject) -> impl Iterator<Item = &Annotation> {
        self.annotations.get(&subject).into_iter().flatten()
    }
}
