; A leaf with a loop: phis, folded addresses, doubles and a filled delay slot.
define double @dot(ptr %a, ptr %b, i64 %n) nounwind {
entry:
  %empty = icmp eq i64 %n, 0
  br i1 %empty, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi double [ 0.0, %entry ], [ %more, %loop ]
  %pa = getelementptr double, ptr %a, i64 %i
  %pb = getelementptr double, ptr %b, i64 %i
  %x = load double, ptr %pa
  %y = load double, ptr %pb
  %product = fmul double %x, %y
  %more = fadd double %sum, %product
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi double [ 0.0, %entry ], [ %more, %loop ]
  ret double %result
}
