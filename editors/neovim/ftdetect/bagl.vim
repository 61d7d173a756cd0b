autocmd BufRead,BufNewFile *.bagl setfiletype bagl
