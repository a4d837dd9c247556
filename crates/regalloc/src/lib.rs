//! Liveness, spilling and colouring on SSA form, with an independent checker.
