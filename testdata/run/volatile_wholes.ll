; A volatile vector, aggregate, copy or fill is moved as one integer, and each part must keep its place.
; output: 1 2 -3 4 5
; output: 1 -2 3 4
; output: 3fc00000 fffe0304
; output: 3 -2 4
; output: 5 2 1
; output: 3fc00000 40200000
; output: 4 5 0
; output: 9090909 9090909

@three = private constant [10 x i8] c"%d %d %d\0A\00"
@four = private constant [13 x i8] c"%d %d %d %d\0A\00"
@five = private constant [16 x i8] c"%d %d %d %d %d\0A\00"
@words = private constant [7 x i8] c"%x %x\0A\00"
@cell = global [8 x i8] c"\01\02\FD\04\05\06\07\08", align 8

declare i32 @printf(ptr, ...)

define internal i32 @byte(<8 x i8> %v, i32 %at) {
  %b = extractelement <8 x i8> %v, i32 %at
  %w = sext i8 %b to i32
  ret i32 %w
}

define internal i32 @half_word(i32 %at) noinline {
  %p = getelementptr i16, ptr @cell, i32 %at
  %h = load i16, ptr %p
  %w = sext i16 %h to i32
  ret i32 %w
}

define internal void @show_words() noinline {
  %high = load i32, ptr @cell
  %low = load i32, ptr getelementptr (i8, ptr @cell, i32 4)
  call i32 (ptr, ...) @printf(ptr @words, i32 %high, i32 %low)
  ret void
}

define i32 @main() {
  %v = load volatile <8 x i8>, ptr @cell, align 8
  %b0 = call i32 @byte(<8 x i8> %v, i32 0)
  %b1 = call i32 @byte(<8 x i8> %v, i32 1)
  %b2 = call i32 @byte(<8 x i8> %v, i32 2)
  %b3 = call i32 @byte(<8 x i8> %v, i32 3)
  %b4 = call i32 @byte(<8 x i8> %v, i32 4)
  call i32 (ptr, ...) @printf(ptr @five, i32 %b0, i32 %b1, i32 %b2, i32 %b3, i32 %b4)

  store volatile <4 x i16> <i16 1, i16 -2, i16 3, i16 4>, ptr @cell, align 8
  %h0 = call i32 @half_word(i32 0)
  %h1 = call i32 @half_word(i32 1)
  %h2 = call i32 @half_word(i32 2)
  %h3 = call i32 @half_word(i32 3)
  call i32 (ptr, ...) @printf(ptr @four, i32 %h0, i32 %h1, i32 %h2, i32 %h3)

  store volatile { float, i16, <2 x i8> } { float 1.5, i16 -2, <2 x i8> <i8 3, i8 4> }, ptr @cell, align 8
  call void @show_words()
  %s = load volatile { float, i16, <2 x i8> }, ptr @cell, align 8
  %f = extractvalue { float, i16, <2 x i8> } %s, 0
  %twice = fadd float %f, %f
  %m0 = fptosi float %twice to i32
  %h = extractvalue { float, i16, <2 x i8> } %s, 1
  %m1 = sext i16 %h to i32
  %pair = extractvalue { float, i16, <2 x i8> } %s, 2
  %last = extractelement <2 x i8> %pair, i32 1
  %m2 = zext i8 %last to i32
  call i32 (ptr, ...) @printf(ptr @three, i32 %m0, i32 %m1, i32 %m2)

  store volatile <2 x float> <float 1.5, float 2.5>, ptr @cell, align 8
  %floats = load volatile <2 x float>, ptr @cell, align 8
  %second = extractelement <2 x float> %floats, i32 1
  %first = extractelement <2 x float> %floats, i32 0
  %doubled = fadd float %second, %second
  %i0 = fptosi float %doubled to i32
  %i1 = fptosi float %second to i32
  %i2 = fptosi float %first to i32
  call i32 (ptr, ...) @printf(ptr @three, i32 %i0, i32 %i1, i32 %i2)
  call void @show_words()

  %odd = alloca [9 x i8], align 2
  store i64 1125921381679104, ptr @cell
  %to = getelementptr i8, ptr %odd, i32 1
  call void @llvm.memcpy(ptr %to, ptr align 8 @cell, i32 8, i1 true)
  %copied = load <8 x i8>, ptr %to, align 1
  %c0 = call i32 @byte(<8 x i8> %copied, i32 1)
  %c1 = call i32 @byte(<8 x i8> %copied, i32 3)
  %c2 = call i32 @byte(<8 x i8> %copied, i32 7)
  call i32 (ptr, ...) @printf(ptr @three, i32 %c0, i32 %c1, i32 %c2)

  call void @llvm.memset(ptr align 8 @cell, i8 9, i32 8, i1 true)
  call void @show_words()
  ret i32 0
}
