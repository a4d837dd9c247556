//! One file to a pass. Each has a `run`, which tells whether it may have made work for another pass.

pub(crate) mod block_merging;
pub(crate) mod constant_propagation;
pub(crate) mod dead_code;
pub(crate) mod dominated_tests;
pub(crate) mod expectations;
pub(crate) mod inlining;
pub(crate) mod inquiries;
pub(crate) mod jump_threading;
pub(crate) mod redundant_loads;
pub(crate) mod scalar_replacement;
pub(crate) mod simplification;
