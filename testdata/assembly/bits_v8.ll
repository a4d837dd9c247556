; A V8 has neither little-endian accesses nor conditional moves.
target triple = "sparc-unknown-linux-gnu"

define i32 @load32_align4(ptr %p) nounwind {
  %x = load i32, ptr %p, align 4
  %y = call i32 @llvm.bswap.i32(i32 %x)
  ret i32 %y
}

define i32 @bswap32(i32 %x) nounwind {
  %y = call i32 @llvm.bswap.i32(i32 %x)
  ret i32 %y
}

define i32 @ctlz32(i32 %x) nounwind {
  %y = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  ret i32 %y
}

define i32 @cttz32(i32 %x) nounwind {
  %y = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %y
}
