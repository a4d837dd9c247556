//! An incremental SPARC compiler back end.
