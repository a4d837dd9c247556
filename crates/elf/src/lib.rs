//! Sections, symbols, relocations and unwind tables.
