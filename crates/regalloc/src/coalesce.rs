//! Joins values that would like to share a location into webs, unless their lives overlap.
//!
//! Only values that a chain of affinities connects can end up together, so overlaps are looked for only among
//! those. Most such families have none.

use base::{Frequency, Groups, IndexVec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::union_find::UnionFind;
use crate::{Segment, Value};

/// A family with more members than this live at once leaves the rest out, which keeps the work linear.
const MOST_LIVE_RELATIVES: usize = 64;

/// A copy that disappears if its two ends share a location.
#[derive(Clone, Copy)]
pub(crate) struct Affinity {
    pub ends: [Value; 2],
    pub frequency: Frequency,
}

/// Each web is named by its lowest member.
pub(crate) struct Webs {
    names: UnionFind<Value>,
    /// Links the members of each web in a ring.
    next: IndexVec<Value, Value>,
    overlaps: Overlaps,
}

impl Webs {
    /// Starts with each value alone. Only the ends of these affinities may be united.
    pub fn new(lives: &Groups<Value, Segment>, affinities: &[Affinity]) -> Webs {
        let count = lives.key_count();
        Webs {
            names: UnionFind::new(count),
            next: (0..count).map(Value::new).collect(),
            overlaps: Overlaps::find(lives, affinities),
        }
    }

    #[inline]
    pub fn find(&mut self, member: Value) -> Value {
        self.names.find(member)
    }

    #[inline]
    pub fn is_name(&self, member: Value) -> bool {
        self.names.is_name(member)
    }

    /// Returns the united web, unless the two are one already or overlap.
    pub fn unite(&mut self, a: Value, b: Value) -> Option<Value> {
        let (a, b) = (self.find(a), self.find(b));
        if a == b || !self.overlaps.allow(a, b, &mut self.names) {
            return None;
        }
        self.next.swap(a, b);
        self.overlaps.merge(a.min(b), a.max(b));
        Some(self.names.unite(a, b))
    }

    #[inline]
    pub fn members(&self, web: Value) -> impl Iterator<Item = Value> + Clone {
        std::iter::successors(Some(web), move |&member| Some(self.next[member]).filter(|&next| next != web))
    }

    pub fn into_names(self) -> IndexVec<Value, Value> {
        self.names.into_names()
    }
}

#[derive(Default)]
struct Overlaps {
    /// For each web, the relatives that overlap one of its members.
    rivals: FxHashMap<Value, Vec<Value>>,
    left_out: FxHashSet<Value>,
}

impl Overlaps {
    fn find(lives: &Groups<Value, Segment>, affinities: &[Affinity]) -> Overlaps {
        if affinities.is_empty() {
            return Overlaps::default();
        }
        let mut families = UnionFind::new(lives.key_count());
        for &Affinity { ends: [a, b], .. } in affinities {
            families.unite(a, b);
        }
        let mut is_listed = vec![false; lives.key_count()];
        let mut segments: Vec<(Value, Segment, Value)> = Vec::with_capacity(affinities.len() * 4);
        for value in affinities.iter().flat_map(|affinity| affinity.ends) {
            if !std::mem::replace(&mut is_listed[value.index()], true) {
                let family = families.find(value);
                segments.extend(lives[value].iter().map(|&segment| (family, segment, value)));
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
