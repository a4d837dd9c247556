" SPARC assembly, and the stages that lead to it.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'resparc_stage'

syntax match stageNumber /\v-?<%(0x\x+|\d+%(\.\d+)?)>/
syntax match stageInstruction /\v%(^\s+%(\d+\s+)?|\= )@12<=\l[a-z0-9_.]*%(,%(a|pt|pn)>)*/
syntax match stageValue /\<[vt]\d\+\>/
syntax match stageSymbol /\v\@[[:keyword:].$]+|^[[:keyword:].$]+\ze:|^fn .*/
syntax match stageLabel /\v\.L[[:keyword:].$]+|<b\d+>/
syntax match stageDirective /^\s\+\zs\.\w\+/
syntax match stageRegister /%[[:keyword:].$]\+/
syntax match stageString /\v"%(\\.|[^"\\])*"|`[^`]*`/
syntax match stageComment /\v\S@1<![;!]%(\s.*|$)/

highlight default link stageNumber Number
highlight default link stageInstruction Statement
highlight default link stageValue Identifier
highlight default link stageSymbol Function
highlight default link stageLabel Label
highlight default link stageDirective PreProc
highlight default link stageRegister Special
highlight default link stageString String
highlight default link stageComment Comment
