; A required tail call may give a result that is extended though its caller promises nothing, and the return after it
; may name no value. Only a jump gets this deep.
; output: -3
target triple = "sparc64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define i8 @ping(i32 %left) noinline {
  %result = musttail call signext i8 @pong(i32 %left)
  ret i8 %result
}

define signext i8 @pong(i32 %left) noinline {
  %done = icmp eq i32 %left, 0
  br i1 %done, label %stop, label %again
stop:
  ret i8 -3
again:
  %next = sub i32 %left, 1
  %result = musttail call signext i8 @pong(i32 %next)
  ret i8 poison
}

define i32 @main() {
  %result = call i8 @ping(i32 3000000)
  %wide = sext i8 %result to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 signext %wide)
  ret i32 0
}
