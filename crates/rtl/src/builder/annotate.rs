//! Attaches annotations to what they apply to.

use base::Block;

use super::error::{require, same_count};
use super::{Builder, Result};
use crate::{Annotation, Subject};

impl Builder {
    /// An exit is annotated once it is built, and a call before the next call is.
    pub fn annotate(&mut self, subject: Subject, annotation: Annotation) -> Result {
        use Annotation::*;
        let (applies, place) = annotation.placement(subject, self.last_call == Some(subject));
        require!(applies, "this annotation belongs on {place}");
        match (subject, &annotation) {
            (Subject::Exit(block), BranchProb(weights)) => return self.weigh(block, weights),
            (Subject::Block(block), ExecutionFreq(frequency)) => {
                self.draft.blocks[block].frequency = Some(*frequency);
                return Ok(());
            }
            _ => {}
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

    /// An edge gets the sum of the weights of the targets that share it.
    fn weigh(&mut self, block: Block, weights: &[u32]) -> Result {
        let (shared, count) = (self.shared_edges.get(&block), self.draft.edges(block).len());
        same_count("weight", weights.len(), shared.map_or(count, Vec::len))?;
        let mut sums = vec![0u64; count];
        for (target, &weight) in weights.iter().enumerate() {
            sums[shared.map_or(target, |edges| edges[target] as usize)] += u64::from(weight);
        }
        let scale = sums.iter().max().map_or(0, |most| most >> u32::BITS) + 1;
        for (edge, sum) in self.draft.edges_mut(block).iter_mut().zip(sums) {
            edge.weight.get_or_insert((sum / scale) as u32);
        }
        Ok(())
    }
}
