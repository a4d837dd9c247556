; Each variable takes the value of the one before it, in one move.
target triple = "sparc64-unknown-linux-gnu"

define i64 @rounds(i64 %n, i64 %w, i64 %x, i64 %y, i64 %z) nounwind {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %left, %loop ]
  %a = phi i64 [ %w, %entry ], [ %next, %loop ]
  %b = phi i64 [ %x, %entry ], [ %a, %loop ]
  %c = phi i64 [ %y, %entry ], [ %b, %loop ]
  %d = phi i64 [ %z, %entry ], [ %c, %loop ]
  %t = xor i64 %a, %d
  %u = and i64 %b, %c
  %next = add i64 %t, %u
  %left = add i64 %i, -1
  %again = icmp ne i64 %left, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}
