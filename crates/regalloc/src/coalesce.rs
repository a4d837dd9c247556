//! Joins values that would like to share a location into webs, unless their lives overlap.
//!
//! Only values that a chain of affinities connects can end up together, so overlaps are looked for only among
//! those. Most such families have none and become one web. In the others, the heaviest affinities go first.

use std::cmp::Reverse;

use base::{Frequency, IndexVec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::union_find::UnionFind;
use crate::{Liveness, Segment, Value};

/// A family with more members than this live at once leaves the rest out, which keeps the work linear.
const MOST_LIVE_RELATIVES: usize = 64;

/// A copy that disappears if its two ends share a location.
#[derive(Clone, Copy)]
pub(crate) struct Affinity {
    pub ends: [Value; 2],
    pub frequency: Frequency,
}

/// Names each value's web by its lowest member.
pub(crate) fn webs(
    count: usize,
    liveness: &Liveness,
    mut affinities: Vec<Affinity>,
) -> IndexVec<Value, Value> {
    let mut families = UnionFind::new(count);
    for &Affinity { ends: [a, b], .. } in &affinities {
        families.unite(a, b);
    }
    let families = families.into_names();
    if affinities.is_empty() {
        return families;
    }
    let mut overlaps = Overlaps::find(&families, liveness);
    if overlaps.rivals.is_empty() {
        return families;
    }

    let mut webs = UnionFind::new(count);
    affinities.sort_by_key(|affinity| Reverse(affinity.frequency));
    for Affinity { ends, .. } in affinities {
        let [a, b] = ends.map(|end| webs.find(end));
        if a != b && overlaps.allow(a, b, &mut webs) {
            webs.unite(a, b);
            overlaps.merge(a.min(b), a.max(b));
        }
    }
    webs.into_names()
}

#[derive(Default)]
struct Overlaps {
    /// For each web, the relatives that overlap one of its members.
    rivals: FxHashMap<Value, Vec<Value>>,
    left_out: FxHashSet<Value>,
}

impl Overlaps {
    fn find(families: &IndexVec<Value, Value>, liveness: &Liveness) -> Overlaps {
        let mut is_listed = vec![false; families.len()];
        let mut segments: Vec<(Value, Segment, Value)> = Vec::new();
        for (member, &family) in families.iter_enumerated().filter(|&(member, &family)| member != family) {
            for value in [family, member] {
                if !std::mem::replace(&mut is_listed[value.index()], true) {
                    segments.extend(liveness.segments(value).iter().map(|&segment| (family, segment, value)));
                }
            }
        }
        segments.sort_unstable_by_key(|&(family, segment, _)| {
            (family.index() as u64) << 32 | segment.start.index() as u64
        });

        let mut overlaps = Overlaps::default();
        let mut live: Vec<(Value, Segment, Value)> = Vec::new();
        for (family, segment, value) in segments {
            live.retain(|&(other_family, other, _)| other_family == family && other.end > segment.start);
            if live.len() == MOST_LIVE_RELATIVES {
                overlaps.left_out.insert(value);
                continue;
            }
            for &(_, _, other) in &live {
                overlaps.rivals.entry(value).or_default().push(other);
                overlaps.rivals.entry(other).or_default().push(value);
            }
            live.push((family, segment, value));
        }
        overlaps
    }

    fn allow(&mut self, a: Value, b: Value, webs: &mut UnionFind<Value>) -> bool {
        if self.left_out.contains(&a) || self.left_out.contains(&b) {
            return false;
        }
        let count = |web| self.rivals.get(&web).map_or(0, Vec::len);
        let (few, other) = if count(a) <= count(b) { (a, b) } else { (b, a) };
        let Some(rivals) = self.rivals.get_mut(&few) else { return true };
        let Some(position) = rivals.iter().position(|&rival| webs.find(rival) == other) else { return true };
        // The same two webs tend to be tried again.
        rivals.swap(0, position);
        false
    }

    fn merge(&mut self, into: Value, from: Value) {
        if let Some(mut moved) = self.rivals.remove(&from) {
            let kept = self.rivals.entry(into).or_default();
            if kept.len() < moved.len() {
                std::mem::swap(kept, &mut moved);
            }
            kept.extend(moved);
        }
    }
}
