; A jump table, a call that unwinds and a tail call.
declare void @risky()
declare void @recover()
declare void @finish()
declare i32 @__gxx_personality_v0(...)

define void @dispatch(i64 %kind, ptr %out) personality ptr @__gxx_personality_v0 {
  switch i64 %kind, label %done [
    i64 0, label %try
    i64 1, label %byte
    i64 2, label %half
    i64 3, label %word
    i64 4, label %long
    i64 5, label %last
  ]
try:
  invoke void @risky() to label %done unwind label %caught
caught:
  %exception = landingpad { ptr, i32 } catch ptr null
  call void @recover()
  br label %done
byte:
  store i8 0, ptr %out
  br label %done
half:
  store i16 0, ptr %out
  br label %done
word:
  store i32 0, ptr %out
  br label %done
long:
  store i64 0, ptr %out
  br label %done
last:
  tail call void @finish()
  ret void
done:
  ret void
}
