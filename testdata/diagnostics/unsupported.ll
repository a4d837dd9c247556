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

define i64 @unreserved() {
  %value = call i64 @llvm.read_register.i64(metadata !{!"g4"})
  ret i64 %value
}

define void @forwards(ptr %next, ...) {
  call void (ptr, ...) %next(ptr %next, ...)
  ret void
}

define float @trapping(float %x) {
  %root = call float @llvm.experimental.constrained.sqrt.f32(float %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret float %root
}

define <2 x i8> @outside(<4 x i8> %lanes) {
  %part = call <2 x i8> @llvm.vector.extract(<4 x i8> %lanes, i64 4)
  ret <2 x i8> %part
}
