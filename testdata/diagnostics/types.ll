; Every function gets its own errors.
define i64 @narrow(i32 %x) {
  %y = add i64 %x, 1
  ret i64 %y
}

define i32 @result(ptr %p) {
  ret ptr %p
}

@short = global [2 x i8] c"abc"
