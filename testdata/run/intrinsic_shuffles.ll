; The intrinsics that rearrange or number lanes, and `va_arg` of vectors.
target triple = "sparc64-unknown-linux-gnu"

@format = private constant [21 x i8] c"%lld %lld %lld %lld\0A\00"
@low = global <4 x i16> <i16 1, i16 2, i16 3, i16 4>
@high = global <4 x i16> <i16 5, i16 6, i16 7, i16 8>
@almost = global i8 253

declare i32 @printf(ptr, ...)

define void @show(<4 x i16> %lanes) {
  %wide = zext <4 x i16> %lanes to <4 x i64>
  %a = extractelement <4 x i64> %wide, i32 0
  %b = extractelement <4 x i64> %wide, i32 1
  %c = extractelement <4 x i64> %wide, i32 2
  %d = extractelement <4 x i64> %wide, i32 3
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b, i64 %c, i64 %d)
  ret void
}

define void @variadic(i32 %unused, ...) {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %wide = va_arg ptr %list, <8 x i16>
  %narrow = va_arg ptr %list, <2 x i16>
  %middle = call <4 x i16> @llvm.vector.extract(<8 x i16> %wide, i64 4)
  %both = call <4 x i16> @llvm.vector.insert(<4 x i16> %middle, <2 x i16> %narrow, i64 2)
  call void @show(<4 x i16> %both)
  ret void
}

define i32 @main() {
  %low = load <4 x i16>, ptr @low
  %high = load <4 x i16>, ptr @high
  %reversed = call <4 x i16> @llvm.vector.reverse(<4 x i16> %low)
  call void @show(<4 x i16> %reversed)
; output: 4 3 2 1
  %left = call <4 x i16> @llvm.vector.splice.left(<4 x i16> %low, <4 x i16> %high, i32 1)
  call void @show(<4 x i16> %left)
; output: 2 3 4 5
  %right = call <4 x i16> @llvm.vector.splice.right(<4 x i16> %low, <4 x i16> %high, i32 1)
  call void @show(<4 x i16> %right)
; output: 4 5 6 7
  %back = call <4 x i16> @llvm.vector.splice(<4 x i16> %low, <4 x i16> %high, i32 -3)
  call void @show(<4 x i16> %back)
; output: 2 3 4 5
  %halves = call { <2 x i16>, <2 x i16> } @llvm.vector.deinterleave2(<4 x i16> %low)
  %odd = extractvalue { <2 x i16>, <2 x i16> } %halves, 1
  %woven = call <8 x i16> @llvm.vector.interleave2(<4 x i16> %low, <4 x i16> %high)
  call void (i32, ...) @variadic(i32 0, <8 x i16> %woven, <2 x i16> %odd)
; output: 3 7 2 4
  %steps = call <4 x i16> @llvm.stepvector()
  call void @show(<4 x i16> %steps)
; output: 0 1 2 3
  %almost = load i8, ptr @almost
  %active = call <4 x i1> @llvm.get.active.lane.mask(i8 %almost, i8 255)
  %flags = zext <4 x i1> %active to <4 x i16>
  call void @show(<4 x i16> %flags)
; output: 1 1 0 0
  ret i32 0
}
