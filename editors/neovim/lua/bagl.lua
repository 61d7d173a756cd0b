-- Connects Bagl buffers to bagl-lsp. Each Git repository gets a server, which searches it for the
-- importers of a library, and the files outside any repository share one more.
local bagl = {}

local KEYS = { K = "hover", gd = "definition", grr = "references", grn = "rename", gO = "document_symbol" }

local client_ids = {} -- by root folder, for Neovim 0.7

local function find_root(buffer)
  local folder = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ":p:h")
  while not vim.loop.fs_stat(folder .. "/.git") do
    local parent = vim.fn.fnamemodify(folder, ":h")
    if parent == folder then
      return nil
    end
    folder = parent
  end
  return folder
end

local function format()
  local request = vim.lsp.buf.format or vim.lsp.buf.formatting_sync
  request()
end

local function on_attach(_, buffer)
  vim.bo[buffer].omnifunc = "v:lua.vim.lsp.omnifunc"
  if vim.g.bagl_keymaps ~= false and vim.g.bagl_keymaps ~= 0 then
    for keys, action in pairs(KEYS) do
      vim.keymap.set("n", keys, function()
        vim.lsp.buf[action]()
      end, { buffer = buffer, desc = "Bagl: " .. action })
    end
    vim.keymap.set("i", "<C-s>", function()
      vim.lsp.buf.signature_help()
    end, { buffer = buffer, desc = "Bagl: signature_help" })
  end
  vim.api.nvim_buf_create_user_command(buffer, "BaglFormat", format, { desc = "Format this file" })
  if vim.fn.has("nvim-0.10") == 1 then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
end

function bagl.attach(buffer)
  -- Hover windows and the like hold no program.
  if vim.bo[buffer].buftype ~= "" then
    return
  end
  local command = vim.fn.expand(vim.g.bagl_lsp or "bagl-lsp")
  if vim.fn.executable(command) == 0 then
    vim.notify_once(command .. " was not found: put it on PATH, or set vim.g.bagl_lsp", vim.log.levels.WARN)
    return
  end
  local config = { name = "bagl", cmd = { command }, on_attach = on_attach, root_dir = find_root(buffer) }
  if vim.lsp.start then
    vim.lsp.start(config, {
      bufnr = buffer,
      reuse_client = function(client)
        return client.name == config.name and client.config.root_dir == config.root_dir
      end,
    })
    return
  end
  -- Neovim 0.7
  local root = config.root_dir or ""
  if not (client_ids[root] and vim.lsp.get_client_by_id(client_ids[root])) then
    client_ids[root] = vim.lsp.start_client(config)
  end
  vim.lsp.buf_attach_client(buffer, client_ids[root])
end

return bagl
