if vim.fn.has("nvim-0.12") == 0 then
  vim.notify("The resparc plug-in needs Neovim 0.12 or later", vim.log.levels.WARN)
  return
end

vim.lsp.enable("resparc")

vim.api.nvim_set_hl(0, "ResparcLinked", { link = "DiffChange", default = true })

vim.api.nvim_create_user_command("ResparcView", function(command)
  require("resparc.view").show_stage(command.fargs[1] or "code")
end, {
  desc = "Show the assembly, or another stage, of the function under the cursor",
  nargs = "?",
  complete = function(prefix)
    return vim.tbl_filter(function(stage)
      return vim.startswith(stage, prefix)
    end, require("resparc.view").stages())
  end,
})
