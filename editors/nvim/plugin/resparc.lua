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

vim.api.nvim_create_user_command("ResparcSpills", function()
  require("resparc.tuning").list_spills()
end, { desc = "List the spills in loops and the large frames, worst first" })

vim.api.nvim_create_user_command("ResparcRecomputed", function()
  require("resparc.tuning").show_recomputed()
end, { desc = "Say what the last edit recomputed" })
