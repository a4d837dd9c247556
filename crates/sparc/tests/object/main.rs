//! Objects, listings and the assembler, checked against GNU as, and by linking and running.

mod against_gnu_as;
mod digest;
mod listing;
mod programs;
mod sample;
mod tools;
