; An error in module-level assembly points at its line.
module asm ".text"
module asm "frobnicate %o0"
