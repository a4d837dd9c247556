; `alignstack` holds at every depth of the stack, also after a dynamic `alloca`. `asm alignstack` asks only for what a
; call needs. Each function gives the low bits of its stack pointer, without the bias that makes it odd.
; output: 0 0 0 0

@format = private constant [13 x i8] c"%d %d %d %d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @misalignment(ptr %sp, i32 %mask) noinline {
  %bits = ptrtoint ptr %sp to i32
  %is_biased = trunc i32 %bits to i1
  %bias = select i1 %is_biased, i32 2047, i32 0
  %top = add i32 %bits, %bias
  %low = and i32 %top, %mask
  ret i32 %low
}

define internal i32 @plain() alignstack(64) {
  %sp = call ptr asm sideeffect "mov %sp, $0", "=r"()
  %low = tail call i32 @misalignment(ptr %sp, i32 63)
  ret i32 %low
}

define internal i32 @dynamic(i32 %bytes) #0 {
  %object = alloca i8, i32 %bytes
  store volatile i8 1, ptr %object
  %sp = call ptr asm sideeffect "mov %sp, $0", "=r"()
  %low = call i32 @misalignment(ptr %sp, i32 255)
  ret i32 %low
}

; The seventh argument comes on the stack.
define internal i32 @seventh(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) #0 {
  %difference = sub i32 %g, %a
  ret i32 %difference
}

define internal i32 @statement() noinline {
  %odd = alloca i8
  store volatile i8 1, ptr %odd
  %sp = call ptr asm sideeffect alignstack "mov %sp, $0", "=r"()
  %low = call i32 @misalignment(ptr %sp, i32 7)
  ret i32 %low
}

define i32 @main() {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 1, %entry ], [ %next, %loop ]
  %seen = phi <4 x i32> [ zeroinitializer, %entry ], [ %all, %loop ]
  %deeper = alloca i8, i32 %turn
  store volatile i8 1, ptr %deeper
  %a = call i32 @plain()
  %b = call i32 @dynamic(i32 %turn)
  %c = call i32 @seventh(i32 %turn, i32 0, i32 0, i32 0, i32 0, i32 0, i32 %turn)
  %d = call i32 @statement()
  %v0 = insertelement <4 x i32> poison, i32 %a, i32 0
  %v1 = insertelement <4 x i32> %v0, i32 %b, i32 1
  %v2 = insertelement <4 x i32> %v1, i32 %c, i32 2
  %v3 = insertelement <4 x i32> %v2, i32 %d, i32 3
  %all = or <4 x i32> %seen, %v3
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, 40
  br i1 %again, label %loop, label %done
done:
  %r0 = extractelement <4 x i32> %all, i32 0
  %r1 = extractelement <4 x i32> %all, i32 1
  %r2 = extractelement <4 x i32> %all, i32 2
  %r3 = extractelement <4 x i32> %all, i32 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0, i32 %r1, i32 %r2, i32 %r3)
  ret i32 0
}

attributes #0 = { noinline alignstack=256 "probe-stack"="inline-asm" }
