; The same body for speed, for size and for the least size.
target triple = "sparc64-unknown-linux-gnu"

define i64 @fast(i64 %x, ptr %to, ptr %from) nounwind {
  %a = mul i64 %x, 24
  %b = sdiv i64 %a, 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 48, i1 false)
  ret i64 %b
}

define i64 @small(i64 %x, ptr %to, ptr %from) nounwind optsize {
  %a = mul i64 %x, 24
  %b = sdiv i64 %a, 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 48, i1 false)
  ret i64 %b
}

define i64 @smallest(i64 %x, ptr %to, ptr %from) nounwind minsize {
  %a = mul i64 %x, 24
  %b = sdiv i64 %a, 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 48, i1 false)
  ret i64 %b
}
