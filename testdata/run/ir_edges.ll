; Values that cross edges: phis that swap, outlive their loop or follow a computed jump, and a wide switch.
; output: 2 1
; output: 4 5
; output: 3 4
; output: 1 2
; output: 0 0
; output: 7 9
target triple = "sparc64-unknown-linux-gnu"

@format = private constant [11 x i8] c"%lld %lld\0A\00"
@targets = global [2 x ptr] [ptr blockaddress(@hop, %again), ptr blockaddress(@hop, %done)]
@four = global i64 4

declare i32 @printf(ptr, ...)

define void @show(i64 %first, i64 %second) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %first, i64 %second)
  ret void
}

define void @swap(i64 %turns) {
entry:
  br label %loop
loop:
  %a = phi i64 [ 1, %entry ], [ %b, %loop ]
  %b = phi i64 [ 2, %entry ], [ %a, %loop ]
  %turn = phi i64 [ 1, %entry ], [ %next, %loop ]
  %next = add i64 %turn, 1
  %again = icmp ult i64 %turn, %turns
  br i1 %again, label %loop, label %done
done:
  call void @show(i64 %a, i64 %b)
  call void @show(i64 %turn, i64 %next)
  ret void
}

define void @hop(i64 %end) {
entry:
  br label %again
again:
  %n = phi i64 [ 0, %entry ], [ %next, %again ]
  %next = add i64 %n, 1
  %is_last = icmp eq i64 %next, %end
  %index = zext i1 %is_last to i64
  %place = getelementptr ptr, ptr @targets, i64 %index
  %target = load ptr, ptr %place
  indirectbr ptr %target, [label %again, label %done]
done:
  %last = phi i64 [ %next, %again ]
  call void @show(i64 %n, i64 %last)
  ret void
}

define i64 @wide(i128 %x) {
entry:
  switch i128 %x, label %done [
    i128 -4, label %small
    i128 4, label %small
    i128 18446744073709551620, label %large
  ]
small:
  br label %done
large:
  br label %done
done:
  %kind = phi i64 [ 0, %entry ], [ 1, %small ], [ 2, %large ]
  ret i64 %kind
}

define { i64, [1 x i64] } @pick(i64 %x) {
entry:
  %made = insertvalue { i64, [1 x i64] } { i64 7, [1 x i64] poison }, i64 9, 1, 0
  switch i64 %x, label %other [ i64 3, label %done  i64 4, label %done ]
other:
  br label %done
done:
  %pair = phi { i64, [1 x i64] } [ %made, %entry ], [ %made, %entry ], [ zeroinitializer, %other ]
  ret { i64, [1 x i64] } %pair
}

define i32 @main() {
  %four = load volatile i64, ptr @four
  call void @swap(i64 %four)
  call void @hop(i64 %four)

  %small = zext i64 %four to i128
  %negative = sub i128 0, %small
  %large = add i128 %small, 18446744073709551616
  %larger = add i128 %large, 18446744073709551616
  %unsigned = and i128 %negative, 18446744073709551615
  %a = call i64 @wide(i128 %negative)
  %b = call i64 @wide(i128 %large)
  call void @show(i64 %a, i64 %b)
  %c = call i64 @wide(i128 %larger)
  %d = call i64 @wide(i128 %unsigned)
  call void @show(i64 %c, i64 %d)

  %pair = call { i64, [1 x i64] } @pick(i64 %four)
  %first = extractvalue { i64, [1 x i64] } %pair, 0
  %second = extractvalue { i64, [1 x i64] } %pair, 1, 0
  call void @show(i64 %first, i64 %second)
  ret i32 0
}
