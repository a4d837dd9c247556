//! SPARC registers, ABIs, selection, frames, delay slots and encoding.
