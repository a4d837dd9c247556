//! The compiler's queries.
