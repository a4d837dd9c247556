; Counts with no instruction for them, which call no routine.
target triple = "sparc64-unknown-linux-gnu"

define i64 @ctlz64(i64 %x) nounwind {
  %y = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  ret i64 %y
}

define i32 @cttz32(i32 %x) nounwind {
  %y = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %y
}

define i64 @ctpop64(i64 %x) nounwind {
  %y = call i64 @llvm.ctpop.i64(i64 %x)
  ret i64 %y
}

define i64 @leading_bytes(i64 %x) nounwind {
  %y = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  %z = lshr i64 %y, 3
  ret i64 %z
}

define i1 @is_power_or_zero(i64 %x) nounwind {
  %y = call i64 @llvm.ctpop.i64(i64 %x)
  %z = icmp ult i64 %y, 2
  ret i1 %z
}
