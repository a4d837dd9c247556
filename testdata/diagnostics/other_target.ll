; IR for another machine gets one message, which says what to run.
target triple = "x86_64-pc-linux-gnu"

define x86_fp80 @f(x86_fp80 %x) {
  ret x86_fp80 %x
}
