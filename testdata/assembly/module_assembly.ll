; Module-level assembly may use the processor that the functions name.
module asm ".text"
module asm "clear: retl"
module asm "  fzero %f0"

define void @f() nounwind "target-features"="+vis" {
  ret void
}
