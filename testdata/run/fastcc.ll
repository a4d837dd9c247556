; Internal calls: `fastcc`, results too wide for registers, `byval`, and a `musttail` loop that would
; overflow the stack as ordinary calls.
; output: 36 8.5
; output: 1 5 10 2.5
; output: 7 8
; output: 500000500000
target triple = "sparc64-unknown-linux-gnu"

@two = private constant [9 x i8] c"%lld %g\0A\00"
@four = private constant [19 x i8] c"%lld %lld %lld %g\0A\00"
@pair = private constant [11 x i8] c"%lld %lld\0A\00"
@one = private constant [6 x i8] c"%lld\0A\00"

declare i32 @printf(ptr, ...)

define internal fastcc { i64, double } @many(i64 %a, i8 %b, i16 %c, i32 %d, i64 %e, i64 %f, i64 %g, float %x, i1 %h) {
  %wide.b = sext i8 %b to i64
  %wide.c = zext i16 %c to i64
  %wide.d = sext i32 %d to i64
  %wide.h = select i1 %h, i64 12, i64 0
  %1 = add i64 %a, %wide.b
  %2 = add i64 %1, %wide.c
  %3 = add i64 %2, %wide.d
  %4 = add i64 %3, %e
  %5 = add i64 %4, %f
  %6 = add i64 %5, %g
  %sum = add i64 %6, %wide.h
  %real = fpext float %x to double
  %half = insertvalue { i64, double } poison, i64 %sum, 0
  %both = insertvalue { i64, double } %half, double %real, 1
  ret { i64, double } %both
}

define internal fastcc { [10 x i64], double } @wide(i64 %last) {
  %all = insertvalue { [10 x i64], double } { [10 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 0], double 2.5 }, i64 %last, 0, 9
  ret { [10 x i64], double } %all
}

define internal i64 @bump_copy(ptr byval([5 x i64]) align 8 %copy) {
  %last = getelementptr i64, ptr %copy, i64 4
  %old = load i64, ptr %last
  %new = add i64 %old, 1
  store volatile i64 %new, ptr %last
  ret i64 %new
}

define internal i64 @sum_to(i64 %n, i64 %sum) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %stop, label %again
again:
  %less = sub i64 %n, 1
  %more = add i64 %sum, %n
  %result = musttail call i64 @sum_to(i64 %less, i64 %more)
  ret i64 %result
stop:
  ret i64 %sum
}

define i32 @main() {
  %object = alloca [5 x i64]
  %many = call fastcc { i64, double } @many(i64 1, i8 -2, i16 3, i32 4, i64 5, i64 6, i64 7, float 8.5, i1 true)
  %sum = extractvalue { i64, double } %many, 0
  %real = extractvalue { i64, double } %many, 1
  call i32 (ptr, ...) @printf(ptr @two, i64 %sum, double %real)

  %wide = call fastcc { [10 x i64], double } @wide(i64 10)
  %first = extractvalue { [10 x i64], double } %wide, 0, 0
  %fifth = extractvalue { [10 x i64], double } %wide, 0, 4
  %tenth = extractvalue { [10 x i64], double } %wide, 0, 9
  %tail = extractvalue { [10 x i64], double } %wide, 1
  call i32 (ptr, ...) @printf(ptr @four, i64 %first, i64 %fifth, i64 %tenth, double %tail)

  %last = getelementptr i64, ptr %object, i64 4
  store i64 7, ptr %last
  %bumped = call i64 @bump_copy(ptr byval([5 x i64]) align 8 %object)
  %kept = load i64, ptr %last
  call i32 (ptr, ...) @printf(ptr @pair, i64 %kept, i64 %bumped)

  %total = call i64 @sum_to(i64 1000000, i64 0)
  call i32 (ptr, ...) @printf(ptr @one, i64 %total)
  ret i32 0
}
