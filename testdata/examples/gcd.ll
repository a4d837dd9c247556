; Euclid's algorithm.
; output: gcd(1071, 462) = 21
target triple = "sparc64-unknown-linux-gnu"

@format = private constant [24 x i8] c"gcd(%llu, %llu) = %llu\0A\00"

declare i32 @printf(ptr, ...)

define i64 @gcd(i64 %first, i64 %second) {
entry:
  br label %loop
loop:
  %a = phi i64 [ %first, %entry ], [ %b, %step ]
  %b = phi i64 [ %second, %entry ], [ %rest, %step ]
  %finished = icmp eq i64 %b, 0
  br i1 %finished, label %done, label %step
step:
  %rest = urem i64 %a, %b
  br label %loop
done:
  ret i64 %a
}

define i32 @main() {
  %divisor = call i64 @gcd(i64 1071, i64 462)
  call i32 (ptr, ...) @printf(ptr @format, i64 1071, i64 462, i64 %divisor)
  ret i32 0
}
