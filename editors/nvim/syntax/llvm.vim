if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'llvm'

syntax keyword llvmItem define declare global constant alias ifunc type attributes comdat target source_filename
syntax keyword llvmInstruction ret br switch indirectbr invoke callbr resume unreachable call landingpad
      \ add sub mul udiv sdiv urem srem shl lshr ashr and or xor fneg fadd fsub fmul fdiv frem icmp fcmp
      \ phi select freeze va_arg alloca load store fence cmpxchg atomicrmw getelementptr
      \ extractvalue insertvalue extractelement insertelement shufflevector trunc zext sext fptrunc fpext
      \ fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast addrspacecast
syntax keyword llvmType void half bfloat float double fp128 ptr label metadata token opaque
syntax keyword llvmConstant true false null none undef poison zeroinitializer
syntax match llvmType /\<i\d\+\>/
syntax match llvmNumber /\v-?<%([us]?0x\w+|\d+%(\.\d*%([eE][-+]?\d+)?)?)/
syntax match llvmString /\<c"[^"]*"\|"[^"]*"/
syntax match llvmLabel /\v^\s*%([-[:keyword:].$]+|"[^"]*"):/
syntax match llvmLocal /\v\%%([-[:keyword:].$]+|"[^"]*")/
syntax match llvmGlobal /\v[@$]%([-[:keyword:].$]+|"[^"]*")/
syntax match llvmMetadata /[!#][-[:keyword:].]\+/
syntax match llvmComment /;.*/ contains=@Spell

highlight default link llvmItem Keyword
highlight default link llvmInstruction Statement
highlight default link llvmType Type
highlight default link llvmConstant Constant
highlight default link llvmNumber Number
highlight default link llvmString String
highlight default link llvmLabel Label
highlight default link llvmLocal Identifier
highlight default link llvmGlobal Function
highlight default link llvmMetadata PreProc
highlight default link llvmComment Comment
