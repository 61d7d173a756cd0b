-- Connects Bagl buffers to bagl-lsp. A program is one file, so one server does for them all.
local bagl = {}

local client_id

local function on_attach(_, buffer)
  vim.bo[buffer].omnifunc = "v:lua.vim.lsp.omnifunc"
  if vim.g.bagl_keymaps ~= false and vim.g.bagl_keymaps ~= 0 then
    for keys, action in pairs({ K = "hover", gd = "definition", grr = "references", gO = "document_symbol" }) do
      vim.keymap.set("n", keys, function()
        vim.lsp.buf[action]()
      end, { buffer = buffer, desc = "Bagl: " .. action })
    end
  end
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
  local config = { name = "bagl", cmd = { command }, on_attach = on_attach }
  if vim.lsp.start then
    vim.lsp.start(config, {
      bufnr = buffer,
      reuse_client = function(client)
        return client.name == config.name
      end,
    })
    return
  end
  -- Neovim 0.7
  if not (client_id and vim.lsp.get_client_by_id(client_id)) then
    client_id = vim.lsp.start_client(config)
  end
  vim.lsp.buf_attach_client(buffer, client_id)
end

return bagl
