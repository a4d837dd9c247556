//! Each pass takes the function's context, and tells whether it has made work for the others.

pub(crate) mod callee_facts;
pub(crate) mod combining;
pub(crate) mod constant_arguments;
pub(crate) mod constant_propagation;
pub(crate) mod control_flow;
pub(crate) mod dead_code;
pub(crate) mod dead_stores;
pub(crate) mod expectations;
pub(crate) mod hints;
pub(crate) mod if_conversion;
pub(crate) mod inlining;
pub(crate) mod inquiries;
pub(crate) mod jump_threading;
pub(crate) mod library;
pub(crate) mod loops;
pub(crate) mod scalar_replacement;
pub(crate) mod simplification;
pub(crate) mod stack_guard;
pub(crate) mod store_merging;
pub(crate) mod switch_tables;
pub(crate) mod tail_calls;
pub(crate) mod test_merging;
