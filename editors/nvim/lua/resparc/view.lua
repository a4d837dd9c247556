-- The side view: a read-only buffer with one stage of the function under the cursor.
-- docs/lsp.md defines the request and its answer. Lines count from 0, as they do there.

local api = vim.api
local M = {}

local namespace = api.nvim_create_namespace("resparc.view")

--- While the view is open: its `buffer`, the `source` buffer, and the server's last answer, `view`.
local shown
--- Counts requests, so that a slow answer cannot replace a later one.
local requests = 0

local function client_of(buffer)
  return vim.lsp.get_clients({ name = "resparc", bufnr = buffer })[1]
end

local function touches(range, line)
  return range.start.line <= line and line <= range["end"].line
end

local function cursor_line()
  return api.nvim_win_get_cursor(0)[1] - 1
end

--- The links of the source line that the cursor is on, or that the line under it came from. The hottest is first.
local function links_at_cursor()
  local buffer, line = api.nvim_get_current_buf(), cursor_line()
  local origin = buffer == shown.buffer
    and vim.iter(shown.view.links):find(function(link)
      return link.line == line
    end)
  local links = vim.tbl_filter(function(link)
    if origin then
      return link.range.start.line == origin.range.start.line
    end
    return buffer == shown.source
      and vim.iter({ link.range, unpack(link.calls or {}) }):any(function(range)
        return touches(range, line)
      end)
  end, shown.view.links)
  table.sort(links, function(one, other)
    local deeper = (one.loopDepth or 0) - (other.loopDepth or 0)
    return deeper > 0 or deeper == 0 and one.line < other.line
  end)
  return links
end

--- Marks the lines, and scrolls to them unless the cursor is in that buffer.
local function mark(buffer, lines)
  if not api.nvim_buf_is_loaded(buffer) then
    return
  end
  api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  -- Links lag behind an edit that shortens the source.
  lines = vim.tbl_filter(function(line)
    return line < api.nvim_buf_line_count(buffer)
  end, lines)
  for _, line in ipairs(lines) do
    api.nvim_buf_set_extmark(buffer, namespace, line, 0, { line_hl_group = "ResparcLinked" })
  end
  local window = vim.fn.bufwinid(buffer)
  if lines[1] and window ~= -1 and buffer ~= api.nvim_get_current_buf() then
    api.nvim_win_set_cursor(window, { lines[1] + 1, 0 })
  end
end

local function mark_links()
  local links = links_at_cursor()
  local is_in_source = api.nvim_get_current_buf() == shown.source
  local link = links[1]
  local is_call = link and is_in_source and not touches(link.range, cursor_line())
  mark(shown.source, { is_call and cursor_line() or link and link.range.start.line })
  mark(
    shown.buffer,
    vim.tbl_map(function(each)
      return each.line
    end, links)
  )
end

local function display(source, view)
  local last = shown.source == source and shown.view
  if shown.source ~= source then
    mark(shown.source, {})
  end
  shown.source, shown.view = source, view
  local options = vim.bo[shown.buffer]
  -- Half-typed code is broken most of the time, and a view that emptied would flicker.
  if not (view.error and last and last["function"] == view["function"] and last.stage == view.stage) then
    options.modifiable = true
    api.nvim_buf_set_lines(shown.buffer, 0, -1, true, vim.split(view.text:gsub("\n$", ""), "\n"))
    options.modifiable = false
  end
  options.syntax = view.stage == "rtl" and "resparc_rtl" or "resparc_stage"
  vim.b[shown.buffer].resparc_title = view.error or (view["function"] .. ": " .. view.stage)
  for _, window in ipairs(vim.fn.win_findbuf(shown.buffer)) do
    -- Through a variable, since the option would evaluate a `%{...}` in a name.
    vim.wo[window][0].winbar = (view.error and "%#DiagnosticError#" or "") .. "%{b:resparc_title}%<"
  end
  mark_links()
end

--- Calls back with the view or nil. The position goes first, since it still finds a function that is being renamed.
local function request(source, subject, callback)
  local client = client_of(source)
  if not client then
    return callback(nil)
  end
  requests = requests + 1
  local number = requests
  local params = { textDocument = { uri = vim.uri_from_bufnr(source) }, stage = subject.stage }
  params.position = subject.position
  params["function"] = not subject.position and subject["function"] or nil
  client:request("resparc/view", params, function(failure, view)
    if number ~= requests then
      return
    elseif not view and not failure and subject.position and subject["function"] then
      request(source, { ["function"] = subject["function"], stage = subject.stage }, callback)
    else
      callback(view, failure)
    end
  end, source)
end

--- The function under the cursor, or else the one that is already shown.
local function subject_in(source, stage)
  local client = source == api.nvim_get_current_buf() and client_of(source)
  return {
    position = client and vim.lsp.util.make_position_params(0, client.offset_encoding).position or nil,
    ["function"] = shown and shown.source == source and shown.view["function"] or nil,
    stage = stage,
  }
end

local function update(source)
  request(source, subject_in(source, shown.stage), function(view)
    if view and shown then
      display(source, view)
    end
  end)
end

local function follow_cursor()
  mark_links()
  local buffer = api.nvim_get_current_buf()
  if client_of(buffer) and not (buffer == shown.source and touches(shown.view.range, cursor_line())) then
    update(buffer)
  end
end

local function go_to_source()
  local link, client = links_at_cursor()[1], client_of(shown.source)
  if link and client then
    local location = { uri = vim.uri_from_bufnr(shown.source), range = link.range }
    if vim.fn.bufwinid(shown.source) == -1 then
      api.nvim_open_win(shown.source, true, { split = "left" })
    end
    vim.lsp.util.show_document(location, client.offset_encoding, { reuse_win = true })
  end
end

local function create_buffer()
  local buffer = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(buffer, "resparc://view")
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].undolevels = -1
  vim.bo[buffer].modifiable = false
  vim.keymap.set("n", "<CR>", go_to_source, { buffer = buffer, desc = "Go to the source of this line" })
  vim.keymap.set("n", "q", "<Cmd>quit<CR>", { buffer = buffer, desc = "Close the view" })

  local group = api.nvim_create_augroup("resparc.view", {})
  api.nvim_create_autocmd({ "CursorMoved", "CursorMovedI" }, { group = group, callback = follow_cursor })
  api.nvim_create_autocmd("BufWipeout", {
    group = group,
    buffer = buffer,
    callback = function()
      api.nvim_del_augroup_by_id(group)
      mark(shown.source, {})
      shown = nil
    end,
  })
  return buffer
end

--- Opens the view beside the current window. `subject` has a `position` or a `function`, and perhaps a `stage`.
function M.open(source, subject)
  if not client_of(source) then
    return vim.notify("resparc is not running for this buffer: see :checkhealth vim.lsp", vim.log.levels.WARN)
  end
  if shown then
    -- An update that overtakes this request must ask for the same stage.
    shown.stage = subject.stage
  end
  request(source, subject, function(view, failure)
    if not view then
      local message = failure and failure.message or "Put the cursor in a function to see its code"
      return vim.notify(message, vim.log.levels.WARN)
    end
    shown = shown or { buffer = create_buffer(), source = source, view = view, stage = view.stage }
    if vim.fn.bufwinid(shown.buffer) == -1 then
      local window = api.nvim_open_win(shown.buffer, false, { split = "right" })
      vim.wo[window][0].wrap = false
    end
    display(source, view)
  end)
end

--- The server's stages, in order.
function M.stages()
  local client = client_of(nil)
  return client and client.server_capabilities.experimental.resparcView.stages or {}
end

function M.show_stage(stage)
  local buffer = api.nvim_get_current_buf()
  if not client_of(buffer) then
    require("resparc.c").attach(buffer)
  end
  local stages = M.stages()
  if stages[1] and not vim.list_contains(stages, stage) then
    return vim.notify("The stages are " .. table.concat(stages, ", "), vim.log.levels.WARN)
  end
  local source = shown and buffer == shown.buffer and shown.source or buffer
  M.open(source, subject_in(source, stage))
end

function M.refresh(uri)
  if shown and api.nvim_buf_is_loaded(shown.source) and vim.uri_from_bufnr(shown.source) == uri then
    update(shown.source)
  end
end

return M
