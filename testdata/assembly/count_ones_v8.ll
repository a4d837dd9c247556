; `+popc` only says that the instruction is fast. A V8 has none, and would trap.
; flags: --mattr=+popc
target triple = "sparc-unknown-linux-gnu"

define i8 @count(i8 %x) nounwind {
  %ones = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %ones
}
