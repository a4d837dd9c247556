; A landing pad, with its unwind rows and its table of call sites.
@type = external constant ptr

declare void @risky()
declare i32 @__gxx_personality_v0(...)

define i32 @guarded() personality ptr @__gxx_personality_v0 {
  invoke void @risky() to label %fine unwind label %caught
fine:
  ret i32 0
caught:
  %exception = landingpad { ptr, i32 } catch ptr @type
  %selector = extractvalue { ptr, i32 } %exception, 1
  ret i32 %selector
}
