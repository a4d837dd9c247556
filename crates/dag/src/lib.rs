//! The selection DAG: building, combining, legalising and placing.
