-- Works on the open file as a user would, and writes what it saw to $REPORT as JSON.
local seen = {}

local function await(what, condition)
  assert(vim.wait(30000, condition, 10), "timed out waiting for " .. what)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(keys, true, false, true), "mtx", false)
end

local function errors(count)
  await(count .. " diagnostics", function()
    return #vim.diagnostic.get(0) == count
  end)
  return vim.tbl_map(function(found)
    return { found.lnum, found.col, found.end_col, found.message }
  end, vim.diagnostic.get(0))
end

local function hover()
  local window = vim.api.nvim_get_current_win()
  press("K")
  await("the hover window", function()
    return #vim.api.nvim_list_wins() == 2
  end)
  local popup = vim.tbl_filter(function(other)
    return other ~= window
  end, vim.api.nvim_list_wins())[1]
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(popup), 0, -1, true)
  vim.api.nvim_win_close(popup, true)
  return table.concat(lines, "\n")
end

local function texts(items)
  return vim.tbl_map(function(item)
    return { item.lnum, item.col, item.text }
  end, items)
end

local function list_after(keys, get)
  local window = vim.api.nvim_get_current_win()
  vim.fn.setqflist({})
  press(keys)
  await(keys, function()
    return #get(window) > 0
  end)
  local items = texts(get(window))
  vim.api.nvim_set_current_win(window)
  vim.cmd("only")
  return items
end

local function ask(method, params)
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  local _, response = next(vim.lsp.buf_request_sync(0, method, params, 30000))
  return response.result
end

local function work()
  seen.filetype = vim.bo.filetype
  seen.opened = errors(1)
  seen.omnifunc = vim.bo.omnifunc
  seen.syntax = vim.tbl_map(function(column)
    return vim.fn.synIDattr(vim.fn.synID(1, column, true), "name")
  end, { 1, 6, 27 })

  press("G0fw")
  seen.hover = hover()
  press("gd")
  await("the jump", function()
    return vim.fn.line(".") == 1
  end)
  seen.definition = vim.api.nvim_win_get_cursor(0)
  seen.references = list_after("grr", function()
    return vim.fn.getqflist()
  end)
  seen.symbols = list_after("gO", function(window)
    return vim.list_extend(vim.fn.getqflist(), vim.fn.getloclist(window))
  end)

  press("G0fncwweights<Esc>")
  errors(0)
  vim.ui.input = function(_, answer)
    answer("weighted")
  end
  press("G0fwgrn")
  await("the rename", function()
    return vim.fn.getline(1):find("weighted")
  end)
  press("I   <Esc>")
  vim.cmd("BaglFormat")
  seen.edited = vim.fn.getline(1, "$")
  press("Gccsum(wei<Esc>")
  seen.unfinished = errors(1)
  local start, cursor = { line = 0, character = 0 }, { line = 1, character = 7 }
  seen.completion = ask("textDocument/completion", { position = cursor }).items[1]
  seen.hints = ask("textDocument/inlayHint", { range = { start = start, ["end"] = cursor } })
end

local ok, failure = xpcall(work, debug.traceback)
seen.failure = not ok and failure or nil
vim.fn.writefile({ vim.json.encode(seen) }, vim.env.REPORT)
vim.cmd("qall!")
