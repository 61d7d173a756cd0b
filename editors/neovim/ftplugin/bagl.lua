vim.bo.commentstring = "// %s"
vim.bo.comments = "s1:/*,mb:*,ex:*/,://"
require("bagl").attach(vim.api.nvim_get_current_buf())
