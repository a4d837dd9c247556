//! Disjoint sets, each named by its lowest member.

use base::IndexVec;
use index_vec::Idx;

pub(crate) struct UnionFind<T: Idx> {
    parents: IndexVec<T, T>,
}

impl<T: Idx> UnionFind<T> {
    pub fn new(count: usize) -> Self {
        UnionFind { parents: (0..count).map(T::from_usize).collect() }
    }

    #[inline]
    pub fn find(&mut self, mut member: T) -> T {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    #[inline]
    pub fn is_name(&self, member: T) -> bool {
        self.parents[member] == member
    }

    /// Returns the name of the united set.
    #[inline]
    pub fn unite(&mut self, a: T, b: T) -> T {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b)] = a.min(b);
        a.min(b)
    }

    /// The name of each member's set.
    pub fn into_names(mut self) -> IndexVec<T, T> {
        for member in self.parents.indices() {
            self.parents[member] = self.parents[self.parents[member]];
        }
        self.parents
    }
}
