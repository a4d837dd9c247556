local c = require("resparc.c")

---@type vim.lsp.Config
return {
  cmd = { "resparc", "lsp" },
  filetypes = { "llvm", "resparc_rtl", "c", "cpp" },
  root_dir = function(buffer, attach)
    if not c.is_c(buffer) or c.is_wanted(buffer) then
      attach(nil)
    end
  end,
  get_language_id = function(_, filetype)
    return filetype == "resparc_rtl" and "resparc-rtl" or filetype
  end,
  settings = { resparc = { cFiles = "sparc" } },
  on_init = c.leave_the_rest_to_clangd,
  capabilities = { experimental = { resparcView = true, resparcRecomputed = true } },
  commands = {
    ["resparc.showView"] = function(command, context)
      require("resparc.view").open(context.bufnr, command.arguments[1])
    end,
  },
  handlers = {
    -- Neovim would draw the old hints again while it waits for the new, and then keep them.
    ["workspace/inlayHint/refresh"] = function(_, _, context)
      for buffer in pairs(vim.lsp.get_client_by_id(context.client_id).attached_buffers) do
        if vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
          vim.lsp.inlay_hint.enable(false, { bufnr = buffer })
          vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
        end
      end
      return vim.NIL
    end,
    ["resparc/recomputed"] = function(_, params)
      require("resparc.tuning").note_recomputed(params)
    end,
    ["resparc/viewsChanged"] = function(_, params)
      require("resparc.view").refresh(params.textDocument.uri)
    end,
  },
  on_attach = function(_, buffer)
    -- Any sooner, Neovim asks for the lenses twice, and the second answer can leave them blank.
    vim.defer_fn(function()
      if vim.api.nvim_buf_is_loaded(buffer) then
        vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
        vim.lsp.codelens.enable(true, { bufnr = buffer })
      end
    end, 0)
  end,
}
