; Corners of the intrinsics: the order of zeros, a result wider than `long`, and inline copies of any length.
; output: -0 -0 0 0 -0 0
; output: 5000000000
; output: xxxxx--- abc-----
target triple = "sparc64-unknown-linux-gnu"

@zeros_format = private constant [19 x i8] c"%g %g %g %g %g %g\0A\00"
@number_format = private constant [6 x i8] c"%lld\0A\00"
@text_format = private constant [7 x i8] c"%s %s\0A\00"
@letters = private constant [8 x i8] c"abcdefgh"
@filled = global [9 x i8] c"--------\00"
@copied = global [9 x i8] c"--------\00"

declare i32 @printf(ptr, ...)

define void @zeros(double %plus, double %minus) noinline {
  %least = call double @llvm.minnum.f64(double %plus, double %minus)
  %least_swapped = call double @llvm.minnum.f64(double %minus, double %plus)
  %greatest = call double @llvm.maxnum.f64(double %plus, double %minus)
  %greatest_swapped = call double @llvm.maxnum.f64(double %minus, double %plus)
  %least_lane = call double @llvm.vector.reduce.fmin.v2f64(<2 x double> <double 0.0, double -0.0>)
  %greatest_lane = call double @llvm.vector.reduce.fmax.v2f64(<2 x double> <double -0.0, double 0.0>)
  call i32 (ptr, ...) @printf(ptr @zeros_format, double %least, double %least_swapped, double %greatest,
                              double %greatest_swapped, double %least_lane, double %greatest_lane)
  ret void
}

define void @nearest(double %large) noinline {
  %rounded = call i64 @llvm.lround.i64.f64(double %large)
  call i32 (ptr, ...) @printf(ptr @number_format, i64 %rounded)
  ret void
}

define void @move(i32 %fill, i32 %copy) noinline {
  call void @llvm.memset.inline.p0.i32(ptr @filled, i8 120, i32 %fill, i1 false)
  call void @llvm.memcpy.inline.p0.p0.i32(ptr @copied, ptr @letters, i32 %copy, i1 false)
  ret void
}

define i32 @main() {
  call void @zeros(double 0.0, double -0.0)
  call void @nearest(double 5.0e9)
  call void @move(i32 0, i32 0)
  call void @move(i32 5, i32 3)
  call i32 (ptr, ...) @printf(ptr @text_format, ptr @filled, ptr @copied)
  ret i32 0
}
