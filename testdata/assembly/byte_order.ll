; A load or a store takes in a byte swap, and a misaligned word is read from the two that it straddles.
target triple = "sparc64-unknown-linux-gnu"

define i16 @load16_align2(ptr %p) nounwind {
  %x = load i16, ptr %p, align 2
  %y = call i16 @llvm.bswap.i16(i16 %x)
  ret i16 %y
}

define i32 @load32_align1(ptr %p) nounwind {
  %x = load i32, ptr %p, align 1
  %y = call i32 @llvm.bswap.i32(i32 %x)
  ret i32 %y
}

define i32 @load32_align4(ptr %p) nounwind {
  %x = load i32, ptr %p, align 4
  %y = call i32 @llvm.bswap.i32(i32 %x)
  ret i32 %y
}

define i64 @load64_align1(ptr %p) nounwind {
  %x = load i64, ptr %p, align 1
  %y = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %y
}

define void @store32_align1(ptr %p, i32 %x) nounwind {
  %y = call i32 @llvm.bswap.i32(i32 %x)
  store i32 %y, ptr %p, align 1
  ret void
}

define void @store64_align8(ptr %p, i64 %x) nounwind {
  %y = call i64 @llvm.bswap.i64(i64 %x)
  store i64 %y, ptr %p, align 8
  ret void
}

define i32 @bswap32(i32 %x) nounwind {
  %y = call i32 @llvm.bswap.i32(i32 %x)
  ret i32 %y
}

define i64 @bswap64(i64 %x) nounwind {
  %y = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %y
}

define i64 @misaligned(ptr %p) nounwind {
  %x = load i64, ptr %p, align 1
  ret i64 %x
}

define void @copy(ptr %to, ptr %from) nounwind {
  %x = load i32, ptr %from, align 1
  store i32 %x, ptr %to, align 1
  ret void
}
