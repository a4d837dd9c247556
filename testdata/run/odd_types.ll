; Operations at types that C rarely reaches: i256, i33, a select of fp128, a narrow byte-swapped store, half.
; output: 2
; output: fffffffffffffffe
; output: ffffffffffffffff
; output: ffffffff80000000
; output: 4000800000000000
; output: 3412ffffffffffff
; output: 4300
target triple = "sparc64-unknown-linux-gnu"

@format = private constant [6 x i8] c"%llx\0A\00"
@big = global i256 u0x100000000000000000000000000000001
@odd = global i33 4294967295
@quads = global [2 x fp128] [fp128 0xL00000000000000003FFF000000000000, fp128 0xL00000000000000004000800000000000]
@bytes = global i64 -1
@short = global i16 4660
@small = global half 0xH3E00

declare i32 @printf(ptr, ...)

define void @show(i64 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %value)
  ret void
}

define i32 @main(i32 %argc) {
  %big = load volatile i256, ptr @big
  %square = mul i256 %big, %big
  %middle = lshr i256 %square, 128
  %middle.low = trunc i256 %middle to i64
  call void @show(i64 %middle.low)
  %negated = sub i256 0, %big
  %one = zext i32 %argc to i256
  %by = shl i256 %one, 7
  %shifted = ashr i256 %negated, %by
  %shifted.low = trunc i256 %shifted to i64
  call void @show(i64 %shifted.low)
  %negative = icmp slt i256 %shifted, %big
  %mask = sext i1 %negative to i64
  call void @show(i64 %mask)

  %odd = load volatile i33, ptr @odd
  %wrapped = add i33 %odd, 1
  %halved = sdiv i33 %wrapped, 2
  %extended = sext i33 %halved to i64
  call void @show(i64 %extended)

  %first = load volatile fp128, ptr @quads
  %second = load volatile fp128, ptr getelementptr (fp128, ptr @quads, i64 1)
  %chosen = select i1 %negative, fp128 %second, fp128 %first
  %bits = bitcast fp128 %chosen to i128
  %top = lshr i128 %bits, 64
  %top.low = trunc i128 %top to i64
  call void @show(i64 %top.low)

  %short = load volatile i16, ptr @short
  %swapped = call i16 @llvm.bswap.i16(i16 %short)
  store i16 %swapped, ptr @bytes
  %bytes = load volatile i64, ptr @bytes
  call void @show(i64 %bytes)

  %small = load volatile half, ptr @small
  %larger = fadd half %small, 0xH4000
  %larger.bits = bitcast half %larger to i16
  %larger.wide = zext i16 %larger.bits to i64
  call void @show(i64 %larger.wide)
  ret i32 0
}

; libgcc has no conversions for `half` on SPARC. These handle positive, normal numbers.
define hidden float @__extendhfsf2(i16 %half) {
  %wide = zext i16 %half to i32
  %shifted = shl i32 %wide, 13
  %bits = add i32 %shifted, 939524096
  %float = bitcast i32 %bits to float
  ret float %float
}

define hidden i16 @__truncsfhf2(float %float) {
  %bits = bitcast float %float to i32
  %rebiased = sub i32 %bits, 939524096
  %shifted = lshr i32 %rebiased, 13
  %half = trunc i32 %shifted to i16
  ret i16 %half
}
