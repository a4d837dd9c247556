; Sums in the forms that optimisers leave, which need no large constant and no cleared register.
target triple = "sparc64-unknown-linux-gnu"

define i64 @masked(i64 %x) nounwind {
  %y = add i64 %x, 4294967294
  %z = and i64 %y, 4294967295
  ret i64 %z
}

define i64 @raised(i64 %x) nounwind {
  %a = shl i64 %x, 28
  %b = add i64 %a, -8589934592
  %c = ashr i64 %b, 32
  ret i64 %c
}

define i64 @wrapped_index(i64 %index, i64 %count) nounwind {
  %c = icmp slt i64 %index, 0
  %s = select i1 %c, i64 %count, i64 0
  %y = add i64 %s, %index
  ret i64 %y
}
