-- The worst spills and frames, and what the last edit recomputed.

local M = {}

--- The last `resparc/recomputed` of each buffer.
local reports = {}

local function rank(diagnostic)
  return diagnostic.source == "resparc" and vim.tbl_get(diagnostic, "user_data", "lsp", "data", "rank")
end

function M.list_spills()
  local found = vim.tbl_filter(rank, vim.diagnostic.get(0))
  table.sort(found, function(one, other)
    return rank(one) < rank(other)
  end)
  -- One at a time, since the conversion sorts by line.
  local items = vim.tbl_map(function(diagnostic)
    return vim.diagnostic.toqflist({ diagnostic })[1]
  end, found)
  vim.fn.setqflist({}, " ", { title = "Spills in loops and large frames", items = items })
  if items[1] then
    vim.cmd.copen()
  else
    vim.notify("No spill in a loop, and no large frame")
  end
end

function M.note_recomputed(report)
  local buffer = vim.uri_to_bufnr(report.textDocument.uri)
  reports[buffer], vim.b[buffer].resparc_recomputed = report, report.message
  vim.cmd("redrawstatus")
end

function M.show_recomputed()
  local report = reports[vim.api.nvim_get_current_buf()]
  if not report then
    return vim.notify("resparc has not compiled this buffer", vim.log.levels.WARN)
  end
  local lines = { report.message, report.frontEnd }
  for _, each in ipairs(report.recomputed) do
    table.insert(lines, each.message)
  end
  vim.notify(table.concat(lines, "\n  "))
end

return M
