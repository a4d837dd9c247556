; Valid IR that has no meaning on SPARC.
define void @extended(x86_fp80 %x) {
  ret void
}

declare i64 @llvm.x86.rdtsc()

define i64 @foreign() {
  %time = call i64 @llvm.x86.rdtsc()
  ret i64 %time
}

define void @processor() "target-cpu"="pentium" {
  ret void
}
