if exists("b:current_syntax")
  finish
endif

syntax keyword baglKeyword let letrec in fn
syntax keyword baglConditional if then else
syntax keyword baglBoolean true false
syntax keyword baglType bool string tensor
syntax keyword baglFunction grad value_and_grad jvp jacobian hessian
syntax match baglInclude +\<import\ze\s*"+
syntax match baglType "\<\%(int\|float\|size\)\>"
syntax match baglType "'\h\w*"
syntax match baglFunction "\<\h\w*\ze("
syntax match baglNumber "\<\d\+\%(\.\d\+\)\=\%([eE][-+]\=\d\+\)\="
syntax match baglOperator "[-+*/%<>=!]\|&&\|||"
syntax match baglSpecialChar +\\[ntr\\"]+ contained
syntax region baglString start=+"+ end=+"\|$+ contains=baglSpecialChar
syntax match baglComment "//.*" contains=@Spell
syntax region baglComment start="/\*" end="\*/" contains=@Spell
syntax sync ccomment baglComment

for s:group in split("Keyword Include Conditional Boolean Type Function Number Operator SpecialChar String Comment")
  execute "highlight default link bagl" . s:group s:group
endfor

let b:current_syntax = "bagl"
