; Every fate that a value can have, in a leaf, a windowed function and a shrink-wrapped one.
declare double @weigh(ptr, i64)
declare void @fill(ptr)
declare i64 @next(i64)

define double @total(ptr %items, i64 %count, double %scale) nounwind {
entry:
  %buffer = alloca [4 x i64]
  %unused = mul i64 %count, %count
  call void @fill(ptr %buffer)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %after, %loop ]
  %sum = phi double [ 1.0, %entry ], [ %more, %loop ]
  %place = getelementptr ptr, ptr %items, i64 %i
  %item = load ptr, ptr %place
  %weight = call double @weigh(ptr %item, i64 %i)
  %scaled = fmul double %weight, %scale
  %more = fadd double %sum, %scaled
  %after = add i64 %i, 1
  %again = icmp ult i64 %after, %count
  br i1 %again, label %loop, label %done
done:
  %rest = frem double %more, %scale
  %result = fadd double %rest, %rest
  ret double %result
}

define i128 @leaf(i128 %wide, ptr %base) nounwind {
  %eight = add i64 3, 5
  %first = getelementptr i8, ptr %base, i64 %eight
  %second = getelementptr i8, ptr %first, i64 8
  %word = load i64, ptr %second
  %grown = zext i64 %word to i128
  %mixed = xor i128 %wide, %grown
  ret i128 %mixed
}

define i64 @guarded(i64 %n, i64 %bias) nounwind {
  %small = icmp ult i64 %n, 2
  br i1 %small, label %quick, label %slow
quick:
  %near = add i64 %n, %bias
  ret i64 %near
slow:
  %step = call i64 @next(i64 %n)
  %far = add i64 %step, %bias
  ret i64 %far
}

define i64 @forward(i64 %n) nounwind {
  %answer = tail call i64 @next(i64 %n)
  ret i64 %answer
}
