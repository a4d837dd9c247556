if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'resparc_rtl'

syntax iskeyword @,48-57,_,.,$
syntax keyword rtlControl if else while break continue switch goto call return unwind by in as asm unreachable nothing
syntax keyword rtlBoolean true false
syntax match rtlFunction /\<\k\+\ze(/
syntax match rtlFunction /\<mem\%(\.\w\+\)\?\ze\[/
" These words are keywords only before a name, so a cell may be called `data`.
syntax match rtlKeyword /\v<%(fn|operator|data|region|cell|slot|guard|landing|personality|catch_types|target|source|constructors|destructors|retain|instruction|label)\ze\s+%(\k|["%&{])/
syntax match rtlModifier /\v<%(export|extern|private|weak|common|hidden|protected|const|thread_local|alias|indirect|immediate|operand|align|clobbers)\ze\s+%(\k|")/
syntax match rtlModifier /\v<%(sext|zext|noext|packed|static_chain|volatile|inline|relaxed|acquire|release|acq_rel|seq_cst|tail|must_tail|returns_twice|cleanup)>%(\s*[(:])@!/
syntax match rtlType /\v<%([if]\d+%(x\d+)?|word|[if]cc\d+)>/
syntax match rtlConstant /\v<undefined%(\.\w+)?>/
syntax match rtlNumber /\v<%(0x\w+|\d\k*%([eE]@1<=[-+]\w+)?)/
syntax match rtlLabel /\v^\s*\zs\k+\ze:\s*%($|\@|\/\/)/
syntax match rtlAnnotation /@\k\+/
syntax match rtlRegister /\v%(\k|[)\]])@1<!\%\l\w*/
syntax match rtlOperator /\v:\=|\s@1<=%([<>]\=?u|%([/%]|\>\>)u?%(n[su]?w)?|%([-+*|]|\<\<)n[su]?w)\ze\s/
syntax match rtlCharacter /\v'%(\\.|[^'\\])*'/
syntax match rtlEscape /\v\\%(x\x\x|.)/ contained
syntax region rtlString start=/"/ end=/"/ end=/$/ contains=rtlEscape
syntax match rtlComment "//.*" contains=@Spell

highlight default link rtlControl Statement
highlight default link rtlBoolean Boolean
highlight default link rtlFunction Function
highlight default link rtlKeyword Keyword
highlight default link rtlModifier StorageClass
highlight default link rtlType Type
highlight default link rtlConstant Constant
highlight default link rtlNumber Number
highlight default link rtlLabel Label
highlight default link rtlAnnotation PreProc
highlight default link rtlRegister Special
highlight default link rtlOperator Operator
highlight default link rtlCharacter Character
highlight default link rtlEscape SpecialChar
highlight default link rtlString String
highlight default link rtlComment Comment
