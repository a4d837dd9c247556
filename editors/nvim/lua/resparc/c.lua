-- Keeps the server out of C and C++ buffers that are not for SPARC, and out of clangd's way in those that are.

local M = {}

local SERVED = { "inlayHint", "hover", "codeLens", "codeAction", "diagnostic", "did%u%l+" }

function M.is_c(buffer)
  return vim.list_contains({ "c", "cpp" }, vim.bo[buffer].filetype)
end

--- A rough test: the server makes the exact one, on the file's own entry.
local function is_in_a_sparc_project(path)
  for folder in vim.fs.parents(path) do
    for _, name in ipairs({ "compile_commands.json", "build/compile_commands.json" }) do
      local database = vim.fs.joinpath(folder, name)
      if vim.fn.filereadable(database) == 1 and vim.fn.getfsize(database) > 0 then
        local text = vim.fn.readblob(database)
        return text:find('[ /"=]sparc%w*%-') or text:find('[ /"]resparc[ "-]')
      end
    end
  end
end

function M.is_wanted(buffer)
  local files = vim.lsp.config.resparc.settings.resparc.cFiles
  return files == "all" or files == "sparc" and is_in_a_sparc_project(vim.api.nvim_buf_get_name(buffer))
end

--- For a buffer whose view the user asks for. Returns once the server is there, or has failed to start.
function M.attach(buffer)
  local id = M.is_c(buffer) and vim.lsp.start(vim.lsp.config.resparc, { bufnr = buffer })
  vim.wait(id and 5000 or 0, function()
    return vim.lsp.get_clients({ name = "resparc", bufnr = buffer })[1] ~= nil
  end)
end

--- A server's capabilities hold for all its buffers, so Neovim would ask this one to rename in C too.
function M.leave_the_rest_to_clangd(client)
  local supports = client.supports_method
  client.supports_method = function(self, method, buffer)
    local feature = method:match("^textDocument/(.*)")
    local is_clangds = feature
      and type(buffer) == "number"
      and vim.api.nvim_buf_is_valid(buffer)
      and M.is_c(buffer)
      and not vim.iter(SERVED):any(function(served)
        return feature:find("^" .. served .. "$")
      end)
    return not is_clangds and supports(self, method, buffer)
  end
end

return M
