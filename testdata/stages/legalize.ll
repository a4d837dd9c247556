; What the machine lacks: a 128-bit sum, a vector, a misaligned load and a division by a constant.
define i128 @wide(i128 %a, i128 %b) nounwind {
  %sum = add i128 %a, %b
  ret i128 %sum
}

define void @lanes(ptr %p) nounwind {
  %v = load <2 x i32>, ptr %p
  %w = add <2 x i32> %v, <i32 1, i32 2>
  store <2 x i32> %w, ptr %p
  ret void
}

define i32 @tenth(ptr %p) nounwind {
  %x = load i32, ptr %p, align 2
  %tenth = udiv i32 %x, 10
  ret i32 %tenth
}
