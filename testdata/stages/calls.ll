; The rules at calls: an integer that crosses one stays in the window, a float is spilled, and the seventh
; argument goes on the stack.
declare i64 @seven(i64, i64, i64, i64, i64, i64, i64)

define double @around(i64 %kept, double %lost) nounwind {
  %result = call i64 @seven(i64 %kept, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7)
  %sum = add i64 %result, %kept
  %real = sitofp i64 %sum to double
  %scaled = fmul double %real, %lost
  ret double %scaled
}
